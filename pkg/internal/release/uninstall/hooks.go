package uninstall

import (
	"context"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// RunPreDeleteHooks runs the chart's pre-delete hooks, which can block the deletion by failing.
func (u *Uninstall) RunPreDeleteHooks(ctx context.Context) error {
	finished, err := u.release.RunDeleteHooks(ctx, checkpoint.PhasePreHooks, u.inventory)
	// This is asked afterwards, because the namespace may be deleted at any moment, and the hooks are then skipped.
	if err == nil && !finished && (u.applier.Terminating(u.applier.Operator.Spec.Namespace) || len(u.applier.History()) == 0) {
		return u.blockWithoutPreDeleteHooks()
	}
	u.preDeleteHooksPassed = err == nil
	return err
}

// blockWithoutPreDeleteHooks blocks a deletion whose hooks can no longer run, if it would destroy data that the release namespace
// does not take along anyway. One of the hooks might have refused that.
func (u *Uninstall) blockWithoutPreDeleteHooks() error {
	operator := u.applier.Operator
	if !operator.Status.HasPreDeleteHooks || operator.Spec.DisableHooks || u.preDeleteHooksPassed {
		return nil
	}
	var atStake []manifest.Ref
	for _, verdict := range u.review.Decision.Verdicts() {
		goesAnyway := verdict.Terminating || (verdict.Namespace == operator.Spec.Namespace && u.applier.Terminating(verdict.Namespace))
		// A CRD without instances is no loss.
		if verdict.Stays() == "" && verdict.IsData() && verdict.GroupKind() != manifest.CRD && !goesAnyway {
			atStake = append(atStake, verdict.Ref)
		}
	}
	if len(atStake) == 0 {
		return nil
	}
	return cause.New(v1.ReasonDeletionBlocked, "The chart's pre-delete hooks cannot run, because the namespace %s or its Helm records have been deleted. They might refuse to destroy %s. "+
		"To keep that data, set deletionPolicy: KeepResources. To destroy it without the hooks, set disableHooks: true.", operator.Spec.Namespace, cause.List(atStake))
}

// runPostDeleteHooks runs the chart's post-delete hooks, and then repeats the review if it may be out of date: the hooks have
// created objects that it found missing, or it permits the deletion of data, and uninstalling the rest may have taken long.
func (u *Uninstall) runPostDeleteHooks(ctx context.Context) error {
	finished, err := u.release.RunDeleteHooks(ctx, checkpoint.PhasePostHooks, u.inventory)
	if err != nil || (!finished && !u.deletesData()) {
		return err
	}
	u.shallow = true
	return u.reviewFully(ctx)
}
