package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/compat"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/narrowing"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// checkCRDChanges plans the transition of each CRD that the draft changes, and checks the existing instances against it.
// Only one CRD and one page of instances are in memory at a time.
func (r *Release) checkCRDChanges(ctx context.Context, d *Draft) error {
	d.transitions, d.crdsToRecheck = map[string]crd.Transition{}, sets.New[string]()
	for _, definition := range d.CRDs {
		if d.CRDActions[definition.Name] != crd.Update {
			continue
		}
		live, next, err := r.readLiveAndNext(ctx, definition)
		if err != nil {
			return err
		}
		transition := crd.NewTransition(live, next)
		if d.transitions[definition.Name] = transition; transition.Retirement.Name != "" {
			d.Content.Revision.Note.Retire = append(d.Content.Revision.Note.Retire, transition.Retirement)
		}
		settings := crd.SettingsOf(live)
		settings.Narrowed = narrowing.Find(live.Spec.Versions, next.Spec.Versions)
		if len(settings.Narrowed) > 0 || transition.ChangesSettings(live, next) {
			d.previousSettings = append(d.previousSettings, settings)
		}
		for _, check := range compat.Checks(live, next) {
			d.crdsToRecheck.Insert(definition.Name)
			if err := r.checkInstances(ctx, d, kube.ResourceOf(live, check.Version), check, next, d.Safety.Add); err != nil {
				return err
			}
		}
	}
	return nil
}

// readLiveAndNext returns the live CRD and the chart's version of it.
func (r *Release) readLiveAndNext(ctx context.Context, definition crd.Definition) (live, next *apiextensionsv1.CustomResourceDefinition, err error) {
	if live, err = r.Applier.AsManager.GetCRD(ctx, definition.Name); live == nil {
		return nil, nil, kube.CauseOf(cmp.Or(err, kube.ErrStale), v1.ReasonApplyFailed, "read", crd.Ref(definition.Name))
	}
	next, err = definition.Typed()
	return live, next, err
}

func (r *Release) checkInstances(
	ctx context.Context, d *Draft, resource kube.Resource, check compat.Check, next *apiextensionsv1.CustomResourceDefinition, found func(compat.Finding),
) error {
	pruned, err := r.prunedOfKind(ctx, d, resource.Kind)
	if err != nil {
		return err
	}
	rendered := slices.DeleteFunc(slices.Clone(d.Content.Objects), func(object *unstructured.Unstructured) bool {
		return manifest.RefOf(object).GroupKind() != resource.Kind
	})
	judge := func(instance *unstructured.Unstructured) ([]compat.Violation, error) {
		ref := manifest.RefOf(instance)
		if i := slices.IndexFunc(rendered, func(object *unstructured.Unstructured) bool { return manifest.RefOf(object) == ref }); i >= 0 {
			return judgeChartInstance(ctx, check, compat.NewSchema(next, rendered[i].GroupVersionKind().Version), instance, rendered[i])
		}
		if pruned.Has(ref) {
			return nil, nil
		}
		return check.Judge(ctx, instance)
	}

	for cursor := ""; ; {
		instances, following, err := r.Applier.AsManager.Page(ctx, resource, cursor)
		if err != nil {
			return kube.CauseOf(err, v1.ReasonApplyFailed, "check the instances of", crd.Ref(next.Name))
		}
		for i := range instances {
			instance := &instances[i]
			violations, err := judge(instance)
			if err != nil && ctx.Err() == nil {
				return cause.New(v1.ReasonInvalidChart, "The schema of %s is not valid: %v. Use another version of the chart, or correct it.", crd.Ref(next.Name), err)
			} else if err != nil {
				return err
			}
			found(compat.Finding{Instance: manifest.RefOf(instance), UID: instance.GetUID(), Generation: instance.GetGeneration(), Violations: violations})
		}
		if cursor = following; cursor == "" {
			return nil
		}
	}
}

// judgeChartInstance judges an instance as the chart renders it now, and with the fields that others have added, since those outlast an apply.
func judgeChartInstance(ctx context.Context, check compat.Check, schema *compat.Schema, live, rendered *unstructured.Unstructured) ([]compat.Violation, error) {
	violations, err := schema.JudgeRendered(ctx, rendered)
	if err != nil || len(violations) > 0 {
		return violations, err
	}
	ofLive, err := check.Judge(ctx, live)
	if err != nil {
		return nil, err
	}
	ofApplied, err := schema.JudgeRendered(ctx, fields.WithAddedFields(live, rendered))
	if err != nil {
		return nil, err
	}
	// Only the check of the live instance knows which values are mere defaults.
	ofApplied = slices.DeleteFunc(ofApplied, func(violation compat.Violation) bool { return !slices.Contains(ofLive, violation) })
	replaced, err := check.JudgeApply(schema, rendered, fields.WithAddedFields(live, rendered))
	return append(ofApplied, replaced...), err
}

// enforceSafety fails if the draft's CRDs would break existing instances, unless spec.crdSafety is Warn.
func (r *Release) enforceSafety(d *Draft) error { return r.refuseViolations(d, &d.Safety) }

func (r *Release) refuseViolations(d *Draft, report *compat.Report) error {
	unsafe := &report.Unsafe
	if unsafe.Count() == 0 || r.Applier.Operator.Spec.CRDSafety == v1.CRDSafetyWarn {
		return nil
	}
	refusal := cause.New(v1.ReasonUnsafeCRDChange,
		"The CRDs of chart version %s would harm %s: %v. Edit what is named, and this goes on by itself. To accept the loss, set crdSafety: Warn.",
		d.Content.Revision.Chart().Version, countInstances(unsafe), unsafe)
	first := unsafe.Examples[0]
	refusal.StillApplies = func(ctx context.Context) bool {
		current, err := r.Applier.AsManager.Get(ctx, first.Instance)
		return err == nil && current != nil && current.UID == first.UID && current.Generation == first.Generation
	}
	return refusal
}

// warnOfViolations emits warning Events for the violations that did not stop the attempt.
func (r *Release) warnOfViolations(d *Draft) error {
	r.warnOf(d, &d.Safety)
	return nil
}

func (r *Release) warnOf(d *Draft, report *compat.Report) {
	for _, tally := range []*compat.Tally{&report.Unsafe, &report.Warnings} {
		if tally.Count() > 0 {
			r.Applier.Warn(v1.ReasonUnsafeCRDChange, "The CRDs of chart version %s are applied, although they affect %s: %v.", d.Content.Revision.Chart().Version, countInstances(tally), tally)
		}
	}
}

func countInstances(tally *compat.Tally) string {
	if tally.Count() == 1 {
		return "1 instance"
	}
	return fmt.Sprintf("%d instances", tally.Count())
}
