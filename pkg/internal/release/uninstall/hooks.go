package uninstall

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// RunPreDeleteHooks runs the chart's pre-delete hooks, which can block the deletion by failing.
func (u *Uninstall) RunPreDeleteHooks(ctx context.Context) error {
	finished, err := u.release.RunDeleteHooks(ctx, checkpoint.PhasePreHooks, u.inventory)
	if err != nil {
		return err
	}
	u.preDeleteHooksPassed = u.preDeleteHooksPassed || finished || u.release.PassedPreDeleteHooks()
	return u.blockIfHooksWereSkipped(ctx)
}

// blockIfHooksWereSkipped blocks a deletion whose pre-delete hooks cannot run, if one of them might have refused to destroy data.
func (u *Uninstall) blockIfHooksWereSkipped(ctx context.Context) error {
	why, guards, err := u.skippedHooks(ctx)
	if why == "" {
		return err
	}
	atStake := u.dataAtStake(guards)
	if len(atStake) == 0 {
		// Only a full review shows what goes with its owner.
		if err := u.reviewFully(ctx); err != nil {
			return err
		}
		atStake = u.dataAtStake(guards)
	}
	if len(atStake) == 0 {
		return nil
	}
	return cause.New(v1.ReasonDeletionBlocked, "The chart's pre-delete hooks cannot run, because %s. They might refuse to destroy %s. "+
		"To keep that data, set deletionPolicy: KeepResources. To destroy it without the hooks, set disableHooks: true.", why, cause.List(atStake))
}

// skippedHooks returns why the chart's pre-delete hooks cannot run in a deletion that destroys data, or "". guards matches the
// data that they would have stood for.
func (u *Uninstall) skippedHooks(ctx context.Context) (why string, guards func(*retention.Object) bool, err error) {
	operator := u.applier.Operator
	_, deployed := u.applier.History().LastGood()
	recordsIntact := deployed && !u.applier.Terminating(operator.Spec.Namespace)
	if operator.Spec.DisableHooks || u.preDeleteHooksPassed || recordsIntact || u.policy != v1.DeletionDelete {
		return "", nil, nil
	}
	if _, runs, err := u.release.RunsDeleteHooks(ctx); err != nil || runs {
		return "", nil, err
	}
	if operator.Status.HasPreDeleteHooks {
		return "the namespace " + operator.Spec.Namespace + " or its Helm records have been deleted", func(*retention.Object) bool { return true }, nil
	}
	head, summary, err := u.revisions.Latest(ctx)
	if summary == nil || !summary.HasPreDeleteHooks || head.Status == record.Uninstalled {
		return "", nil, err
	}
	// What the install has made itself has never been in use.
	return "its install has not applied all objects", func(o *retention.Object) bool {
		decision := u.review.Decision
		return o.Created.Before(operator.CreationTimestamp.Time) || (o.IsInstance(decision.Kinds) && !decision.DerivedFromRelease(o))
	}, nil
}

// dataAtStake returns the data that this deletion destroys, and the instances of its kinds that another one may.
func (u *Uninstall) dataAtStake(guards func(*retention.Object) bool) []*retention.Object {
	decision, home := u.review.Decision, u.applier.Operator.Spec.Namespace
	ofPeers := slices.DeleteFunc(decision.Remaining(), func(instance *retention.Object) bool {
		_, leaving := deletion.PartitionUsers(u.applier.Operators.OfKind(instance.CRD), u.applier.Operator.Name, u.applier.DefaultDeletionPolicy)
		return len(leaving) == 0
	})
	return slices.DeleteFunc(append(decision.Destroyed(), ofPeers...), func(o *retention.Object) bool {
		// A CRD without instances is no loss.
		return o.Terminating || o.GroupKind() == manifest.CRD || (o.Namespace == home && u.applier.Terminating(home)) || !guards(o)
	})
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
