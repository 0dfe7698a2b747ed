package uninstall

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
)

// usersInstances returns the instances of the Operator's kinds, except the chart's own and those that derive from them.
func (u *Uninstall) usersInstances() []*retention.Object {
	return slices.DeleteFunc(u.review.Decision.Instances(u.review.Decision.Kinds), u.review.Decision.DerivedFromRelease)
}

// BlockIfProtected blocks the deletion while the policy is Protect and users have instances.
func (u *Uninstall) BlockIfProtected(ctx context.Context) error {
	users := u.usersInstances()
	if u.policy != v1.DeletionProtect || len(users) == 0 {
		return nil
	}
	if err := u.refreshDeleteWarning(ctx, refsOf(users)); err != nil {
		return err
	}
	return cause.New(v1.ReasonDeletionBlocked,
		"The policy is Protect, and users have instances: %s. The deletion goes on when there are none. "+
			"To cancel it, set deletionPolicy to Orphan, which leaves the operator running, and then apply the Operator again. KeepResources would uninstall the operator and keep the instances. %s",
		cause.List(retention.Roots(users)), u.deleteWarning.sentence)
}

// deleteWarning caches what the policy Delete would do to the instances that block a deletion under Protect.
type deleteWarning struct {
	sentence  string
	instances []manifest.Ref
	expires   time.Time
}

func (u *Uninstall) refreshDeleteWarning(ctx context.Context, users []manifest.Ref) error {
	if u.applier.Now().Before(u.deleteWarning.expires) && slices.Equal(users, u.deleteWarning.instances) {
		return nil
	}
	q := u.reviewRequest()
	q.Policy = v1.DeletionDelete
	underDelete, err := u.applier.Review(ctx, q)
	if err != nil {
		return err
	}
	u.deleteWarning = deleteWarning{sentence: "Under Delete they would be destroyed.", instances: users, expires: u.applier.Now().Add(time.Minute)}
	switch remaining := sets.New(refsOf(underDelete.Decision.Remaining())...); {
	case remaining.HasAll(users...):
		u.deleteWarning.sentence = "Under Delete they would stay too, and be left without an operator."
	case remaining.HasAny(users...):
		u.deleteWarning.sentence = "Under Delete some would be destroyed, and the others left without an operator."
	}
	return nil
}

// instancesToDelete returns the custom resources that the deletion removes: the users' instances, and the chart's own together
// with those that derive from them.
func (u *Uninstall) instancesToDelete() (ofUsers, ofChart []*retention.Object) {
	inUse := u.hooksInUse.Refs()
	for _, verdict := range u.review.Decision.Verdicts() {
		switch {
		case verdict.CRD == "" || verdict.Stays() != "" || verdict.GroupKind() == manifest.Operator || inUse.Has(verdict.Ref):
		case u.review.Decision.DerivedFromRelease(verdict.Object):
			ofChart = append(ofChart, verdict.Object)
		default:
			ofUsers = append(ofUsers, verdict.Object)
		}
	}
	return ofUsers, ofChart
}

// HasInstances reports whether DeleteInstances has anything to delete, and whether any of it needs the operator to finalize it.
func (u *Uninstall) HasInstances() (has, withFinalizers bool) {
	toDelete := slices.Concat(u.instancesToDelete())
	return len(toDelete) > 0, slices.ContainsFunc(toDelete, func(o *retention.Object) bool { return len(o.Finalizers) > 0 })
}

// DeleteInstances deletes the users' instances of the CRDs that will be deleted, and then the chart's own custom resources.
// It must finish before the operator's workloads are deleted.
func (u *Uninstall) DeleteInstances(ctx context.Context) error {
	usersOnly := func() []*retention.Object {
		users, _ := u.instancesToDelete()
		return users
	}
	if err := u.deleteAndAwait(ctx, usersOnly); err != nil {
		return err
	}
	return u.deleteAndAwait(ctx, func() []*retention.Object { return slices.Concat(u.instancesToDelete()) })
}

// deleteAndAwait deletes the picked instances that no other picked instance owns, and waits until all of them are gone.
func (u *Uninstall) deleteAndAwait(ctx context.Context, pick func() []*retention.Object) error {
	roots := func() []*retention.Object {
		return slices.DeleteFunc(retention.Roots(pick()), func(o *retention.Object) bool { return o.Terminating })
	}
	if len(roots()) == 0 {
		return u.awaitInstances(ctx, pick(), pick())
	}
	if err := u.reviewFully(ctx); err != nil {
		return err
	}
	u.logPhase(ctx, "Instances")
	deleted := pick()
	err := steps.Each(roots(), func(instance *retention.Object) error {
		_, err := u.review.Remove(ctx, instance.Ref)
		return err
	})
	if err == nil && len(deleted) > 0 {
		err = u.runReview(ctx, fullReview)
	}
	if err != nil {
		return err
	}
	return u.awaitInstances(ctx, deleted, pick())
}

func (u *Uninstall) awaitInstances(ctx context.Context, deleted, present []*retention.Object) error {
	left, finalizers := deletion.Awaited(deleted, present), sets.New[string]()
	for _, instance := range left {
		finalizers.Insert(instance.Finalizers...)
	}
	if len(left) == 0 {
		return nil
	}
	// Name the workloads that have no pods, since that explains why the finalizers are not removed.
	workloads := u.order.Workloads.Where(func(item manifest.Item) bool { return readiness.IsWorkload(item.GroupKind()) })
	idle, _ := u.applier.Cluster.Workloads.NotReady(ctx, workloads, func(state readiness.State) bool { return state.Available && !state.ScaledToZero })
	if len(idle) > 0 {
		return cause.Poll("the operator to finalize %s, held by [%s]; the operator is not running: %v.", cause.List(left), cause.List(sets.List(finalizers)), idle)
	}
	return cause.Poll("the operator to finalize %s, held by [%s].", cause.List(left), cause.List(sets.List(finalizers)))
}

func refsOf(objects []*retention.Object) (refs []manifest.Ref) {
	for _, o := range objects {
		refs = append(refs, o.Ref)
	}
	return refs
}
