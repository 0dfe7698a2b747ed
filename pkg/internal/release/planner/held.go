package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/status"
	"github.com/operatormanager/operator-manager/pkg/internal/store/operators"
)

// remedy is what a part of a change does that another Operator's held upgrade or deletion may be waiting for.
type remedy struct {
	// ready is the Operator that becomes ready, or "".
	ready string
	// goesBack is set if that Operator ends as RolledBack instead, which no dependent's upgrade takes for ready.
	goesBack bool
	// objects are those that are changed, deleted or let go of.
	objects sets.Set[manifest.Ref]
	crds    []crd.Definition
	// written is what templates then look up.
	written objectsByRef
}

func remedyOfUpgrade(result *plan.Plan) remedy {
	r := remedy{ready: result.Operator, objects: plan.Entries(result.Kept).Refs().Insert(result.Cascade...), crds: result.Rendered.WrittenCRDs, written: afterUpgrade(nil, result)}
	for _, object := range slices.Concat(result.Changed, result.Removed) {
		r.objects.Insert(object.Ref)
	}
	r.goesBack = result.Action == v1.ActionRollback
	return r
}

// remedyOfDeletion has the Operator itself among its objects, since a conflict over anything that it leaves names it as the holder.
func remedyOfDeletion(deletion *plan.Deletion) remedy {
	return remedy{objects: deletion.DataDestroyed.Refs().Insert(deletion.Cascade...).Insert(manifest.NewRef(manifest.Operator, "", deletion.Operator))}
}

// mends reports whether a refusal or a wait may end. The status keeps what is in the way only as a message, which names at least
// one obstacle. Nothing goes on while that one stays as it is.
func (r remedy) mends(reason, message string) bool {
	switch reason {
	case v1.ReasonMissingAPI:
		return slices.ContainsFunc(r.crds, func(definition crd.Definition) bool { return strings.Contains(message, " "+definition.Kind.Group+"/") })
	case v1.ReasonRenderFailed:
		// A template may ask for an API, and fail in words of its own.
		return len(r.crds) > 0
	case v1.ReasonOwnershipConflict, v1.ReasonUnsafeCRDChange, v1.ReasonPreconditionFailed, v1.ReasonInstancesDegraded, v1.ReasonDeletionBlocked:
		return slices.ContainsFunc(r.objects.UnsortedList(), func(ref manifest.Ref) bool { return cause.Mentions(message, ref.String()) })
	default:
		return false
	}
}

// frees returns the Operators that may go on, sorted by name: those that are upgrading, and those that are being deleted.
func (r remedy) frees(store *operators.Store) (upgrading, deleting []*v1.Operator) {
	freed := slices.DeleteFunc(store.All(), func(other *v1.Operator) bool {
		ready := status.Ready(&other.Status)
		awaitsIt := !r.goesBack && ready.Reason == v1.ReasonDependencyNotReady && slices.Contains(other.Spec.DependsOn, r.ready)
		// An install destroys nothing itself, but may be the next link in a chain of dependencies.
		hasRelease := other.Status.Chart != nil || other.Spec.Adopt
		return other.Name == r.ready || (!awaitsIt && (!hasRelease || !r.mends(ready.Reason, ready.Message)))
	})
	slices.SortFunc(freed, func(a, b *v1.Operator) int { return cmp.Compare(a.Name, b.Name) })
	for _, other := range freed {
		if other.DeletionTimestamp == nil {
			upgrading = append(upgrading, other)
		} else {
			deleting = append(deleting, other)
		}
	}
	return upgrading, deleting
}

// planFreed plans the held upgrades that a remedy sets going, unless the session has planned their Operators already.
func (s *Session) planFreed(ctx context.Context, r remedy, planned func(name string, result *plan.Plan, err error)) {
	upgrading, _ := r.frees(s.Operators)
	for _, held := range upgrading {
		if s.applied[held.Name] != nil {
			continue
		}
		result, err := s.planHeld(ctx, held, r)
		remains := func(refusal plan.Refusal) bool {
			// A dry run may fail for want of a namespace, a quota or a webhook that the dependency is about to bring.
			byServer := refusal.Reason == v1.ReasonApplyFailed || refusal.Reason == v1.ReasonHookFailed
			return (!byServer || !slices.Contains(held.Spec.DependsOn, r.ready)) && !r.mends(refusal.Reason, refusal.Message)
		}
		if _, failsToo := errors.AsType[*causeError](err); !failsToo && (err != nil || !slices.ContainsFunc(result.Refusals, remains)) {
			planned(held.Name, result, err)
		}
	}
}

// planHeld plans a held upgrade, whose templates may look up what the remedy writes, and fail without it.
func (s *Session) planHeld(ctx context.Context, held *v1.Operator, r remedy) (*plan.Plan, error) {
	options := Options{earlier: additions{crds: r.crds}}
	result, err := s.plan(ctx, held, options)
	if inVariant := s.settings.expected.Written != nil; inVariant || len(r.written) == 0 {
		return result, err
	}
	if err == nil {
		return result, s.includeLookups(ctx, held, result, options)
	}
	if failure, failed := errors.AsType[*causeError](err); !failed || failure.reason != v1.ReasonRenderFailed {
		return result, err
	}
	expected := s.settings.expected
	expected.Written = r.written
	fresh, err := s.nested(ctx, expected)
	if err != nil {
		return nil, err
	}
	return fresh.plan(ctx, held, options)
}

// includeFreed adds the impact of the held upgrades that a remedy sets going.
func (s *Session) includeFreed(ctx context.Context, impact *plan.Impact, r remedy) (warnings []string) {
	s.planFreed(ctx, r, func(name string, result *plan.Plan, err error) {
		warnings = append(warnings, include(impact, name, result, err)...)
	})
	return warnings
}

// freedByFiles returns the plans of the held upgrades that destroy data once the change's plain manifests have been applied.
func (s *Session) freedByFiles(ctx context.Context, manifests []Manifest) (plans []*plan.Plan) {
	s.planFreed(ctx, remedy{objects: sets.KeySet(s.files), crds: additionsIn(manifests).crds}, func(name string, result *plan.Plan, err error) {
		if err != nil {
			result = &plan.Plan{Operator: name}
			result.Warnings = include(&result.Impact, name, nil, err)
		}
		result.Refusals, result.AtRisk, result.AtRiskCount = nil, nil, 0
		if result.DataDestroyed = union(nil, result.DataDestroyed, "if the files mend what holds up this upgrade"); len(result.DataDestroyed)+len(result.Unplanned) > 0 {
			plans = append(plans, result)
		}
	})
	return plans
}
