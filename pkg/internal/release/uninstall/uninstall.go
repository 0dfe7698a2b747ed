// Package uninstall carries out the deletion of an Operator's release, and previews it. Every reconcile runs the steps from the
// top, and each does only what is left to do, so a deletion can resume anywhere and follows a change of policy. What may be
// deleted is decided in package retention, through an apply.Review.
package uninstall

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
)

const whyStopped = "the Operator was deleted"

// Uninstall is the deletion of one Operator. The state that it keeps between reconciles is only a cache.
type Uninstall struct {
	release   *install.Release
	applier   *apply.Applier
	revisions *revisions.Store

	inventory manifest.Inventory
	// keptCRDs are the CRDs with a keep annotation in the chart, whether or not the release installs them.
	keptCRDs manifest.Inventory
	// operated are the kinds that the operator manages, whether or not the release installs their CRDs.
	operated sets.Set[string]
	// deleted and ownerRefsRemoved save repeating requests for objects that have been deleted or have lost their owner references.
	deleted, ownerRefsRemoved sets.Set[manifest.Ref]
	// anchored does the same for objects that have got the anchor as an owner.
	anchored sets.Set[manifest.Ref]
	// detached are the CRDs that do not need the release's conversion webhook. cursors hold the migration progress of the others.
	detached sets.Set[string]
	cursors  map[string]string
	// keptByOthers are the CRDs with a keep annotation in the charts of other Operators, by Operator UID.
	keptByOthers map[types.UID]sets.Set[manifest.Ref]

	// alsoDeleted is what a preview expects the deletion of other Operators to remove.
	alsoDeleted sets.Set[manifest.Ref]
	// keptSoFar accumulates the kept objects, because later reviews no longer find a dependent that has been orphaned.
	keptSoFar plan.Entries
	// deleteWarning is what BlockIfProtected last found that the policy Delete would do.
	deleteWarning deleteWarning
	// spared is set once SpareWhatStays has done its work under this policy.
	spared bool
	// preDeleteHooksPassed is remembered in case the records go with their namespace.
	preDeleteHooksPassed bool
	loggedPhases         []string

	// Every Prepare recomputes the fields below.
	policy v1.DeletionPolicy
	order  deletion.Order
	crds   []leavingCRD
	// hooksInUse are the objects of hooks that a post-delete hook may still need. The steps before those hooks leave them.
	hooksInUse manifest.Inventory
	// review is shallow until something has to be deleted, so that a deletion that waits for days sends few requests.
	review  *apply.Review
	shallow bool
}

// New returns the Uninstall for a release.
func New(r *install.Release) *Uninstall {
	return &Uninstall{
		release: r, applier: r.Applier, revisions: r.Revisions,
		operated: sets.New[string](), deleted: sets.New[manifest.Ref](), ownerRefsRemoved: sets.New[manifest.Ref](), anchored: sets.New[manifest.Ref](),
		detached: sets.New[string](), cursors: map[string]string{}, keptByOthers: map[types.UID]sets.Set[manifest.Ref]{},
	}
}

// Prepare stops the attempt in progress, and reviews what the policy deletes. Call it before the deletion steps in each reconcile.
func (u *Uninstall) Prepare(ctx context.Context, policy v1.DeletionPolicy) error {
	if u.policy != policy {
		u.policy, u.keptSoFar, u.spared = policy, nil, false
	}
	return steps.InOrder(
		func() error { return u.release.StopPending(ctx, whyStopped) },
		func() error { return u.takeInventory(ctx) },
		func() error { return u.findCRDUsers(ctx) },
		func() error {
			if policy == v1.DeletionOrphan {
				return nil
			}
			return steps.InOrder(func() error { return u.runReview(ctx, shallowReview) }, func() error { return u.detachKept(ctx) })
		},
	)
}

// KeepOperatorRunning restarts an operator that the pre-delete hooks have stopped. Call it while instances still need the operator.
func (u *Uninstall) KeepOperatorRunning(ctx context.Context) error {
	restarted, err := u.release.RestartOperator(ctx)
	if restarted {
		u.ForgetDeleted()
	}
	return err
}

// ForgetDeleted must be called if objects that the deletion has removed may be created again, so that it removes them again.
func (u *Uninstall) ForgetDeleted() { u.deleted.Clear() }

// Orphan leaves the whole release in place, and removes its owner references.
// If handOver is false, the CRDs keep their writer, which is for when all Operators are deleted at once.
func (u *Uninstall) Orphan(ctx context.Context, handOver bool) error {
	deployments := u.inventory.Where(func(item manifest.Item) bool { return item.GroupKind() == manifest.Deployment })
	return steps.InOrder(
		func() error { return u.release.UndoDeletion(ctx) },
		func() error {
			return steps.Each(deployments, func(item manifest.Item) error { return u.applier.LeaveRunning(ctx, item.Ref, v1.ReasonDeletionBlocked) })
		},
		func() error {
			return u.removeOwnerReferences(ctx, u.inventory.Without(u.order.CRDs).Without(deployments))
		},
		func() error {
			if !handOver {
				return nil
			}
			return u.handOverCRDs(ctx)
		},
	)
}

// FinishedEarlier reports whether an earlier process has uninstalled the release and left data. Nothing more may be deleted then,
// because only the records told why that data stays.
func (u *Uninstall) FinishedEarlier() bool {
	return u.inventory == nil && len(u.applier.History()) == 0 && deletion.Annotated(u.applier.Operator, deletion.UninstalledAnnotation)
}

// Run uninstalls the release once its instances are gone, and returns nil when it has finished. If data stays, it calls
// markUninstalled before the records go.
func (u *Uninstall) Run(ctx context.Context, markUninstalled func(context.Context) error) error {
	phase := func(name string, step func(context.Context) error) func() error {
		return func() error {
			u.logPhase(ctx, name)
			return step(ctx)
		}
	}
	removing := func(name string, items manifest.Inventory) func() error {
		if len(items) == 0 {
			return func() error { return u.removeAll(ctx, nil) }
		}
		return phase(name, func(ctx context.Context) error { return u.removeAll(ctx, items) })
	}
	return steps.InOrder(
		func() error { return u.release.RewindAfterRestart(ctx) },
		func() error { return u.RunPreDeleteHooks(ctx) },
		phase("Review", u.reviewFully),
		func() error { return u.detachCRDs(ctx) },
		removing("Registrations", u.order.Registrations.Without(u.hooksInUse)),
		removing("Workloads", u.order.Workloads),
		removing("Objects", u.order.Rest),
		func() error { return u.runPostDeleteHooks(ctx) },
		removing("HookObjects", u.order.Hooks),
		removing("Volumes", u.order.Volumes),
		func() error { return u.handOverCRDs(ctx) },
		removing("CRDs", u.order.CRDs),
		func() error {
			if !u.leavesData() {
				return nil
			}
			return markUninstalled(ctx)
		},
		func() error { return u.deleteNamespaces(ctx) },
		phase("Records", u.deleteRecords),
	)
}

// logPhase logs a phase only once, although every reconcile runs the phases from the top.
func (u *Uninstall) logPhase(ctx context.Context, name string) {
	if !slices.Contains(u.loggedPhases, name) {
		u.loggedPhases = append(u.loggedPhases, name)
		logr.FromContextOrDiscard(ctx).Info("Entered a phase", "action", v1.ActionDelete, "phase", name)
	}
}

// removeAll deletes the objects that the review allows it to delete, and waits until they are gone.
func (u *Uninstall) removeAll(ctx context.Context, items manifest.Inventory) error {
	items = items.Where(func(item manifest.Item) bool { return !u.deleted.Has(item.Ref) })
	done, err := steps.Map(items, func(item manifest.Item) (bool, error) {
		terminating, err := u.review.Remove(ctx, item.Ref)
		switch {
		case terminating != nil:
			return false, cause.Poll("%s to go. It is held by the finalizers [%s].", item.Ref, cause.List(terminating.Finalizers))
		case err == nil && item.GroupKind() == manifest.CRD && u.willDelete(item.Ref):
			// The API server adds its own finalizer to a CRD when it accepts the delete request.
			return false, cause.Poll("%s to go.", item.Ref)
		default:
			return err == nil, err
		}
	})
	staying, found := sets.New[manifest.Ref](), u.review.Staying()
	u.keptSoFar = append(u.keptSoFar.Without(found), found...)
	for _, entry := range found {
		staying.Insert(entry.Ref)
	}
	for i, item := range items {
		// Check these again next time: a hook may be recreated, and the control plane may recreate an aggregated ClusterRole.
		if done[i] && !staying.Has(item.Ref) && !item.Hook && !item.Aggregated && item.GroupKind() != manifest.CRD {
			u.deleted.Insert(item.Ref)
		}
	}
	return err
}

// deleteNamespaces deletes the chart's Namespaces, the release namespace last, because the records are deleted with it.
// It does not wait: an Operator that needs one of them again reports NamespaceTerminating.
func (u *Uninstall) deleteNamespaces(ctx context.Context) error {
	own := u.order.Namespaces.Where(func(item manifest.Item) bool { return item.Ref == u.applier.NamespaceRef() })
	for _, item := range slices.Concat(u.order.Namespaces.Without(own), own) {
		u.logPhase(ctx, "Namespaces")
		if _, err := u.review.Remove(ctx, item.Ref); err != nil {
			return err
		}
	}
	return nil
}

// deleteRecords deletes the newest record last, because it lists everything that the others did.
func (u *Uninstall) deleteRecords(ctx context.Context) error {
	for _, head := range u.applier.History() {
		if err := u.applier.Records.Delete(ctx, head); err != nil {
			return err
		}
	}
	return nil
}
