package install

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// runsCode reports whether the hook is a Job or a Pod. No other hook can change anything but its own object.
func runsCode(hook record.Hook) bool {
	return readiness.RunsToCompletion(manifest.RefOf(hook.Object).GroupKind())
}

// FieldHistory returns what decides, when the content is deployed by the action, whether others' changes to its fields stand.
func (r *Release) FieldHistory(ctx context.Context, content *revisions.Content, action v1.Action) apply.FieldHistory {
	_, after := record.HookEvents(action)
	hooksRunAgain := slices.ContainsFunc(content.HooksToRun(&r.Applier.Operator.Spec, after), runsCode)
	history := r.Applier.FieldHistoryFor(ctx, content.Revision.Number(), r.Applier.AnyHistory().Latest().HookChanges(), hooksRunAgain)
	history.RollsBack = action == v1.ActionRollback
	return history
}

func (a *attempt) fieldHistory(ctx context.Context) apply.FieldHistory {
	if a.head.Status.IsPending() {
		return a.FieldHistory(ctx, a.Content, a.progress.Action)
	}
	// A repair runs no hooks.
	return a.Applier.FieldHistoryFor(ctx, a.head.Revision, a.progress.HookChanges, false)
}

// changesFields reports whether the hooks that are running now are those whose changes stand.
func (a *attempt) changesFields() bool {
	return a.progress.Phase == checkpoint.PhasePostHooks && a.progress.Action != v1.ActionDelete
}

// noteHookChanges finds the fields of the chart that were changed while the post hooks ran.
func (a *attempt) noteHookChanges(ctx context.Context) error {
	changes, err := steps.Map(a.Content.Objects, func(object *unstructured.Unstructured) ([]fields.HookChange, error) {
		live, err := a.Applier.AsServiceAccount.GetInVersionOf(ctx, object)
		if live == nil {
			return nil, kube.CauseOf(err, v1.ReasonApplyFailed, "read", manifest.RefOf(object))
		}
		// The manager's own labels are left out, because no hook may have the last word on them.
		desired := object.DeepCopy()
		manifest.FoldStringData(desired)
		fields.StateFailurePolicies(desired, live)
		return fields.HookChangesAt(a.Applier.DriftedPaths(ctx, desired, live), desired, live, a.progress.PostHooksStarted), nil
	})
	if err == nil {
		a.progress.HookChanges = slices.Concat(changes...)
	}
	return err
}
