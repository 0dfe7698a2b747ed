package dryrun

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/admission"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// dryRunResult is the result of a server-side dry run of one write.
type dryRunResult struct {
	// object is what was sent. after is what the API server would store, if it accepts the object unchanged.
	object, after *unstructured.Unstructured
	// rejection is the error that the real write would get too, in the cluster's current state.
	rejection error
	// skipped is true if no dry run was sent because the object's namespace does not exist yet.
	skipped bool
	// pruned is true if the dry run was repeated without the fields that the live CRD lacks.
	pruned bool
	// dropped are the fields that a built-in kind lacks.
	dropped []string
	// takesOver is true if another installer owns fields that the dry run keeps but the real write may remove.
	takesOver bool
	// keepReason is why the existing object may not be replaced. It is set only if the write was rejected.
	keepReason string
	// retains is true for a StatefulSet whose PVCs the manager retains while it scales it down.
	retains bool
	// preserved are the fields of a volume that stay as they are, against the chart.
	preserved []string
	exists    bool
	hook      bool
}

// dryRun dry-runs the apply of an object that already has its ownership metadata. live is nil for a new object.
// A rejection by the API server is part of the result; the error is for other failures.
func (c *comparison) dryRun(ctx context.Context, object *unstructured.Unstructured, live metav1.Object) (dryRunResult, error) {
	result := dryRunResult{object: object, exists: live != nil}
	if namespace := object.GetNamespace(); namespace != "" && (c.applier.Terminating(namespace) || c.createsNamespace(namespace)) {
		result.skipped = !c.applier.Terminating(namespace)
		return result, nil
	}
	// Leave out the manager's owner references: they point to an Operator and a namespace that may not exist yet.
	object.SetOwnerReferences(c.applier.Owner().OtherReferences(object))
	if live != nil {
		object.SetOwnerReferences(live.GetOwnerReferences())
		metadata := meta.AsPartialObjectMetadata(live).DeepCopy()
		if err := c.applier.PrepareTakeOver(object, metadata, c.fieldHistory); err != nil {
			return result, err
		}
		prepared := live
		if whole, isWhole := live.(*unstructured.Unstructured); isWhole {
			whole = whole.DeepCopy()
			whole.SetManagedFields(metadata.ManagedFields)
			prepared, result.preserved = whole, retention.PreserveVolume(object, whole)
		}
		if err := c.applier.Yield(ctx, object, prepared, c.fieldHistory); err != nil {
			return result, err
		}
		entries, _ := ownership.TakeOver(metadata)
		result.takesOver = entries != nil
	}
	after, err := c.applier.DryRun(ctx, object)
	// The plan may add the missing fields to the CRD, so this dry run does not show what will be stored.
	if result.pruned = len(after.Dropped) > 0 && c.applier.Cluster.APIs.IsCustom(manifest.RefOf(object).GroupKind()); !result.pruned {
		result.after, result.dropped = after.Object, after.Dropped
	}
	switch {
	case err == nil, meta.IsNoMatchError(err), kube.IsConflict(err):
	case !kube.IsRefused(err):
		return result, err
	case admission.DenialOf(err).By != admission.Authorizer || c.deniesServiceAccount(err):
		result.rejection = err
	}
	if live == nil {
		return result, nil
	}
	if result.rejection != nil {
		item, metadata := manifest.ItemOf(object), meta.AsPartialObjectMetadata(live)
		if object.GetAnnotations()[ownership.HelmHookAnnotation] != "" {
			_, result.keepReason, err = c.applier.ReviewHookReplacement(ctx, item, metadata, c.next.Inventory())
		} else {
			_, result.keepReason, err = c.applier.ReviewReplacement(ctx, item, metadata)
		}
		return result, err
	}
	if whole, isWhole := live.(*unstructured.Unstructured); isWhole {
		result.retains = retention.RetainWhenScaled(object, whole)
	}
	return result, nil
}

// deniesServiceAccount reports whether an authorization error is about spec.serviceAccountName.
// A permission that only the previewing user lacks does not affect the manager.
func (c *comparison) deniesServiceAccount(refusal error) bool {
	spec := &c.applier.Operator.Spec
	return spec.ServiceAccountName != "" && strings.Contains(refusal.Error(), `"system:serviceaccount:`+spec.Namespace+":"+spec.ServiceAccountName+`"`)
}

func (c *comparison) createsNamespace(name string) bool {
	if _, exists := c.applier.Cluster.Namespaces.Get("", name); exists {
		return false
	}
	return name == c.applier.Operator.Spec.Namespace || c.applier.Expected.Namespaces.Has(name) ||
		c.next.Inventory().Refs().Has(manifest.NewRef(manifest.Namespace, "", name))
}

// dryRunCRDs dry-runs the CRDs that are added or changed, one at a time, since each can take 10 MB of memory.
func (c *comparison) dryRunCRDs(ctx context.Context, d *install.Draft) error {
	for _, definition := range d.CRDs {
		listed := func(object plan.Object) bool { return object.Ref == crd.Ref(definition.Name) }
		if !slices.ContainsFunc(c.plan.Added, listed) && !slices.ContainsFunc(c.plan.Changed, listed) {
			continue
		}
		object, err := c.release.CRDObject(d, definition)
		if err != nil {
			return err
		}
		result, err := c.readAndDryRun(ctx, object)
		if err != nil {
			return err
		}
		c.addDryRun(result)
	}
	return nil
}

func (c *comparison) dryRunHooks(ctx context.Context, d *install.Draft) error {
	results, err := steps.Map(d.Content.HooksToRun(&c.applier.Operator.Spec, d.Events()...), func(hook record.Hook) (dryRunResult, error) {
		object := hook.Object.DeepCopy()
		manifest.FoldStringData(object)
		c.applier.OwnerOf(manifest.RefOf(object)).Mark(object)
		result, err := c.readAndDryRun(ctx, object)
		if result.hook = true; result.exists && result.keepReason == "" && result.rejection != nil && admission.DenialOf(result.rejection).By == admission.Server {
			// The object from an earlier run is replaced, so update validation does not apply.
			result.rejection = nil
		}
		return result, err
	})
	for _, result := range results {
		c.addDryRun(result)
	}
	return err
}

// readAndDryRun is dryRun for an object that has not been read yet.
func (c *comparison) readAndDryRun(ctx context.Context, object *unstructured.Unstructured) (dryRunResult, error) {
	ref := manifest.RefOf(object)
	if _, served := c.applier.Cluster.APIs.Catalog().Exact(object.GroupVersionKind()); !served {
		return dryRunResult{}, nil
	}
	live, err := c.applier.AsServiceAccount.Get(ctx, ref)
	switch {
	case kube.IsRefused(err):
		// A user who may not read the object may not dry-run it either.
		return dryRunResult{}, nil
	case err != nil:
		return dryRunResult{}, err
	case live == nil:
		return c.dryRun(ctx, object, nil)
	default:
		return c.dryRun(ctx, object, live)
	}
}

// addDryRun saves a dry run that was rejected or skipped, once per object.
func (c *comparison) addDryRun(result dryRunResult) {
	known := func(other dryRunResult) bool { return manifest.RefOf(other.object) == manifest.RefOf(result.object) }
	if (result.rejection != nil || result.skipped) && !slices.ContainsFunc(c.dryRuns, known) {
		result.after = nil
		c.dryRuns = append(c.dryRuns, result)
	}
}

// reportDryRuns adds each rejected dry run to the refusals, or to the warnings if the plan changes what rejected it.
// Call it after the CRDs and objects have been compared.
func (c *comparison) reportDryRuns(ctx context.Context, d *install.Draft, refusals []*cause.Cause) ([]*cause.Cause, error) {
	if err := steps.InOrder(func() error { return c.dryRunCRDs(ctx, d) }, func() error { return c.dryRunHooks(ctx, d) }); err != nil {
		return refusals, err
	}
	var skipped []manifest.Ref
	changes, checked := c.newChanges(d), len(refusals)
	for _, result := range c.dryRuns {
		if result.skipped {
			skipped = append(skipped, manifest.RefOf(result.object))
			continue
		}
		if c.recreates(result) {
			c.recreated = append(c.recreated, manifest.RefOf(result.object))
		}
		finding := c.describeRejection(result, changes.changedRejecter(ctx, result))
		if finding.Reason == "" {
			c.plan.Warnings = append(c.plan.Warnings, finding.Message(c.secrets))
			continue
		}
		// The API server may quote a secret of the previous revision, which only the comparison knows.
		refusal := cause.New(finding.Reason, "%s", finding.Message(c.secrets))
		if len(refusals) == checked {
			// Rechecking the first is enough, because the plan is recomputed when it clears.
			refusal.StillApplies = stillRefused(c.applier, result.object)
		}
		refusals = append(refusals, refusal)
	}
	if len(skipped) > 0 {
		c.plan.Warnings = append(c.plan.Warnings, cause.New("", "The API server cannot dry-run objects whose namespace is yet to be made: %s.", cause.List(skipped)).Message(c.secrets))
	}
	return refusals, nil
}

// reportRepairDryRuns is reportDryRuns for a release that matches its spec. Only a missing object is certain to be written.
func (c *comparison) reportRepairDryRuns() {
	for _, result := range c.dryRuns {
		if result.skipped {
			continue
		}
		if finding := c.describeRejection(result, ""); finding.Reason != "" && !result.exists {
			c.plan.Refusals = append(c.plan.Refusals, plan.Refusal{Reason: finding.Reason, Message: finding.Message(c.secrets)})
		} else {
			c.plan.Warnings = append(c.plan.Warnings, finding.Message(c.secrets))
		}
	}
}

// describeRejection returns the cause for a rejected dry run. Its Reason is "" if it is only a warning.
// changed names the object that rejected the write, if the plan changes that object.
func (c *comparison) describeRejection(result dryRunResult, changed string) *cause.Cause {
	ref, by := manifest.RefOf(result.object), admission.DenialOf(result.rejection).By
	if immutable := c.immutableRefusal(result); immutable != nil {
		return immutable
	}
	reason := v1.ReasonApplyFailed
	if result.hook {
		reason = v1.ReasonHookFailed
	}
	switch {
	case changed != "":
		return cause.New("", "The API server refuses %s now, but the plan changes %s: %v.", ref, changed, result.rejection)
	case by == admission.Server && result.takesOver:
		return cause.New("", "The API server may refuse %s, unless the error is about a field that its earlier installer set: %v.", ref, result.rejection)
	case by == admission.Server && (cause.Is(kube.CauseOf(result.rejection, reason, "apply", ref), cause.Waiting) || strings.Contains(result.rejection.Error(), "does not support dry run")):
		return cause.New("", "The API server could not dry-run %s: %v.", ref, result.rejection)
	default:
		return cause.New(reason, "The API server refuses %s: %v. Correct the values or the chart, or what refuses it in the cluster.", ref, result.rejection)
	}
}

func stillRefused(a *apply.Applier, object *unstructured.Unstructured) func(context.Context) bool {
	return func(ctx context.Context) bool {
		_, err := a.DryRun(ctx, object)
		return err != nil
	}
}
