package planner

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/dryrun"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
)

// planUnchanged plans a release that is up to date. Correcting drift may change a rendered Operator, or the values of another.
// An Operator whose failed upgrade is taken back becomes ready, which its dependents may be waiting for.
func (s *Session) planUnchanged(ctx context.Context, r *install.Release, withDrift bool) (*plan.Plan, error) {
	result, err := dryrun.PlanUnchanged(ctx, r, withDrift)
	if err != nil {
		return result, err
	}
	operator := r.Applier.Operator
	head, deployed, err := r.Revisions.Latest(ctx)
	if err != nil {
		return nil, err
	}
	// The status may still have the kinds of an upgrade that the change takes back.
	settled := operator.DeepCopy()
	settled.Status.CustomResourceDefinitions, settled.Status.OperatedKinds, settled.Status.ExpectedKinds = crd.Names(deployed.Note.CRDs), deployed.OperatedKinds, nil
	s.applied[operator.Name] = settled
	if len(result.Added)+len(result.Changed) > 0 {
		return result, s.includeFollowers(ctx, operator, result)
	}
	live, exists := s.Operators.Get(operator.Name)
	retry := operator.Annotations[v1.RetryAnnotation]
	if !withDrift && (!exists || live.UID != head.Progress.Operator || (retry != "" && retry != live.Status.LastHandledRetry)) {
		if err := s.includeRepair(ctx, operator, result); err != nil {
			return nil, err
		}
	}
	if operator.Status.Status != v1.StateReady {
		result.Warnings = append(result.Warnings, s.includeFreed(ctx, &result.Impact, remedy{ready: operator.Name})...)
	}
	return result, ctx.Err()
}

// planInherited plans a release that is up to date for the Operator that is about to inherit it.
func (s *Session) planInherited(ctx context.Context, r *install.Release) (*plan.Plan, error) {
	result := &plan.Plan{Operator: r.Applier.Operator.Name}
	if holder, found := s.Operators.Get(r.Applier.AnyHistory().Holder()); found {
		return result, s.includeRepair(ctx, holder, result)
	}
	return result, nil
}

// resumesCorrection reports whether an edit may let the manager correct drift that it has left alone so far.
func (s *Session) resumesCorrection(operator *v1.Operator) bool {
	live, exists := s.Operators.Get(operator.Name)
	return exists && !operator.Spec.Suspend && operator.Spec.Drift == v1.DriftCorrect &&
		(live.Spec.Suspend || live.Spec.Drift != v1.DriftCorrect || !equality.Semantic.DeepEqual(live.Spec.DriftIgnore, operator.Spec.DriftIgnore))
}

// includeRepair adds what follows when an Operator's deployed revision is applied again, as it is on a retry and by an Operator that
// takes the release over. That undoes drift under any drift policy.
func (s *Session) includeRepair(ctx context.Context, operator *v1.Operator, result *plan.Plan) error {
	_, deployed, err := s.engine.NewRelease(operator).Revisions.Latest(ctx)
	if deployed == nil || !slices.ContainsFunc(deployed.Inventory, func(item manifest.Item) bool {
		return item.GroupKind() == manifest.Operator || (isInput(item.Ref) && len(s.readersOf([]manifest.Ref{item.Ref})) > 0)
	}) {
		return err
	}
	fresh, err := s.nested(ctx, s.settings.expected)
	if err != nil {
		return err
	}
	r, err := fresh.release(ctx, operator)
	if err != nil {
		return err
	}
	repair, err := fresh.planUnchanged(ctx, r, true)
	if err == nil {
		merge(&result.Impact, repair.Impact, "when the deployed revision is applied again, which undoes changes by hand")
	}
	return err
}
