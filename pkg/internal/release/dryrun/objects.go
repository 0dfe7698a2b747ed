package dryrun

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
)

// objectChange is what applying one object would do.
type objectChange struct {
	ref                          manifest.Ref
	fields                       []plan.Field
	added, regenerated, restarts bool
	dryRun                       dryRunResult
	// overwritten are the contents that others have set, and that the chart replaces.
	overwritten []string
}

// byRef indexes copies of the objects, normalized as they are for an apply.
func byRef(objects []*unstructured.Unstructured) map[manifest.Ref]*unstructured.Unstructured {
	found := make(map[manifest.Ref]*unstructured.Unstructured, len(objects))
	for _, object := range objects {
		object = object.DeepCopy()
		manifest.FoldStringData(object)
		found[manifest.RefOf(object)] = object
	}
	return found
}

// compareObjects lists the objects that are added and changed. again are the objects of a second render.
func (c *comparison) compareObjects(ctx context.Context, secondRender []*unstructured.Unstructured) error {
	first, second, recorded := byRef(c.next.Objects), byRef(secondRender), byRef(c.previous.Objects)
	items := c.next.Inventory().Where(func(item manifest.Item) bool { return first[item.Ref] != nil })
	objectChanges, err := steps.Map(items, func(item manifest.Item) (objectChange, error) {
		return c.compareObject(ctx, first[item.Ref], second[item.Ref], recorded[item.Ref])
	})
	for _, change := range objectChanges {
		c.listChange(change)
	}
	c.warnOfAutoscalers(first)
	if c.plan.Action == "" {
		c.reportRepairDryRuns()
	}
	return err
}

func (c *comparison) listChange(change objectChange) {
	switch object := (plan.Object{Ref: change.ref, Fields: change.fields}); {
	case change.added:
		c.plan.Added = append(c.plan.Added, object)
	case len(change.fields) > 0:
		c.plan.Changed = append(c.plan.Changed, object)
	case change.regenerated:
		c.plan.Regenerated = append(c.plan.Regenerated, change.ref)
	}
	if change.restarts {
		c.plan.Restarts = append(c.plan.Restarts, change.ref)
	}
	// A repair writes only the objects that differ.
	if change.dryRun.retains && (c.plan.Action != "" || len(change.fields) > 0) {
		c.plan.Warnings = append(c.plan.Warnings, cause.New("", retention.ScaleDownWarning, change.ref).Message(c.secrets))
	}
	if preserved := change.dryRun.preserved; len(preserved) > 0 {
		c.plan.Warnings = append(c.plan.Warnings, cause.New("", retention.PreservedVolumeWarning, change.ref, cause.List(preserved)).Message(c.secrets))
	}
	if len(change.overwritten) > 0 {
		c.plan.Warnings = append(c.plan.Warnings, cause.New("", "The chart writes over what somebody else has set in %s: %s. A rollback does not bring that back, so save what you need.",
			change.ref, cause.List(change.overwritten)).Message(c.secrets))
	}
	if dropped := change.dryRun.dropped; len(dropped) > 0 {
		c.plan.Warnings = append(c.plan.Warnings, cause.New("", apply.DroppedFieldsWarning, change.ref, cause.List(dropped)).Message(c.secrets))
	}
	c.addDryRun(change.dryRun)
}

// compareObject diffs the live object against a dry run. It diffs against the previous revision's manifest instead if the dry run
// cannot tell: the user may not write, the schema is not installed yet, or Helm still owns the fields.
func (c *comparison) compareObject(ctx context.Context, object, secondRender, recorded *unstructured.Unstructured) (objectChange, error) {
	change := objectChange{ref: manifest.RefOf(object)}
	live, err := c.applier.AsServiceAccount.GetInVersionOf(ctx, object)
	if err != nil {
		return change, kube.CauseOf(err, v1.ReasonApplyFailed, "read", change.ref)
	}
	if live == nil {
		_, random := plan.PinRandomValues(object, secondRender, nil)
		change.added, change.fields = true, plan.Diff(nil, object, slices.Concat(c.secrets, random))
		change.dryRun, err = c.dryRun(ctx, c.applier.WithOwnership(object), nil)
		return change, err
	}

	before := live
	pinned, random := plan.PinRandomValues(object, secondRender, live)
	if change.dryRun, err = c.dryRun(ctx, c.applier.WithOwnership(pinned), live); err != nil {
		return change, err
	}
	if apply.HasContents(object, live) {
		change.overwritten = fields.Overwritten(change.dryRun.object, live, recorded)
	}
	after := change.dryRun.after
	if change.dryRun.takesOver && recorded != nil {
		after = nil
	}
	if after == nil {
		if recorded != nil {
			before = recorded
		}
		after, random = plan.PinRandomValues(object, secondRender, before)
	}
	change.fields = plan.Diff(before, after, slices.Concat(c.secrets, random))
	change.regenerated = !reflect.DeepEqual(object.Object, pinned.Object)
	change.restarts = plan.Restarts(before, after) || plan.Restarts(pinned, object)
	if change.regenerated && change.dryRun.rejection == nil {
		// The real write has new random values, which are rejected if the field is immutable.
		change.dryRun, err = c.dryRun(ctx, c.applier.WithOwnership(object), live)
	}
	return change, err
}

// recreates reports whether spec.recreate replaces the object whose dry run was rejected.
func (c *comparison) recreates(result dryRunResult) bool {
	return c.applier.Operator.Spec.Recreate && result.keepReason == "" && len(c.immutableFields(result)) > 0
}

// immutableFields returns the fields for which a built-in object was rejected. A custom resource is never replaced.
func (c *comparison) immutableFields(result dryRunResult) []string {
	if result.rejection == nil || c.applier.Cluster.APIs.IsCustom(manifest.RefOf(result.object).GroupKind()) {
		return nil
	}
	return apply.ImmutableFields(result.rejection)
}

// immutableRefusal returns the cause for a change to an immutable field, or nil for any other rejection.
// If the object will be recreated, the cause is only a warning whose Reason is "".
func (c *comparison) immutableRefusal(result dryRunResult) *cause.Cause {
	ref := manifest.RefOf(result.object)
	switch immutable := c.immutableFields(result); {
	case len(immutable) == 0:
		return nil
	case result.keepReason != "":
		return cause.New(v1.ReasonApplyFailed, "The API server refuses %s, because %s cannot change, and recreate does not replace it: %s. Undo the change.", ref, cause.List(immutable), result.keepReason)
	case c.recreates(result):
		return cause.New("", "%s is deleted and made anew, because %s cannot change.", ref, cause.List(immutable))
	default:
		return cause.New(v1.ReasonApplyFailed, "The API server refuses %s, because %s cannot change. Undo the change, or see spec.recreate, which replaces nothing that holds data.", ref, cause.List(immutable))
	}
}
