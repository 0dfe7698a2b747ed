package uninstall

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
)

// DetachData removes the manager's owner references from everything that may hold data, as soon as a deletion is requested. An
// object that the first version of the manager wrote has no anchor, so a foreground deletion leaves the release namespace as its only
// owner, and it would be garbage collected with that namespace. This therefore runs even while the deletion is suspended or blocked.
func (u *Uninstall) DetachData(ctx context.Context) error {
	if err := u.takeInventory(ctx); err != nil {
		return err
	}
	exposed := u.inventory.Where(func(item manifest.Item) bool {
		return apply.MayHoldData(item.GroupKind()) && !manifest.IsDataKind(item.GroupKind())
	})
	if err := u.removeOwnerReferences(ctx, exposed); cause.From(err) == nil {
		return err
	}
	// A rejected write, for example because a webhook is down, must not block the deletion of objects that are deleted anyway.
	// For objects that are kept, a later step repeats the write and reports the error.
	return nil
}

// ProtectKept complements DetachData while a deletion waits.
// It covers objects that a user annotates with keep in the meantime, and objects of any kind that own an instance or may own a PVC.
func (u *Uninstall) ProtectKept(ctx context.Context) error {
	owners := u.inventory.Where(func(item manifest.Item) bool {
		ownsData := u.applier.Cluster.DataOwners.MayOwnData(item.Ref) || (u.review != nil && u.review.Decision.OwnsData(item.Ref))
		return ownsData && !u.deleted.Has(item.Ref) && !apply.MayHoldData(item.GroupKind())
	})
	if err := cmp.Or(u.removeOwnerReferences(ctx, owners), u.anchorOutsiders(ctx)); err != nil && cause.From(err) == nil {
		return err
	}
	return u.applier.ProtectKept(ctx, u.inventory.Where(func(item manifest.Item) bool { return !u.deleted.Has(item.Ref) && !apply.MayHoldData(item.GroupKind()) }))
}

// AnchorOutsiders is for a release whose namespace is being deleted, although its Operator is not. That leaves the Operator as the
// only owner of the other objects, and a foreground deletion would take them before the manager could act.
func (u *Uninstall) AnchorOutsiders(ctx context.Context) error {
	u.policy = deletion.Policy(u.applier.Operator, u.applier.DefaultDeletionPolicy)
	return steps.InOrder(func() error { return u.takeInventory(ctx) }, func() error { return u.anchorOutsiders(ctx) })
}

// anchorOutsiders keeps the objects outside the release namespace from going with it, since any of them may own data. After a
// foreground deletion, that namespace is their only owner. A release that is not searched for data does not pay for this.
func (u *Uninstall) anchorOutsiders(ctx context.Context) error {
	if !u.applier.SearchesAllBeforeRemoval(u.policy) {
		return nil
	}
	handled := u.deleted.Union(u.ownerRefsRemoved).Union(u.anchored)
	outside := u.inventory.Where(func(item manifest.Item) bool {
		return item.Namespace != u.applier.Operator.Spec.Namespace && !handled.Has(item.Ref) && !apply.MayHoldData(item.GroupKind())
	})
	err := steps.Each(outside, func(item manifest.Item) error { return u.applier.Anchor(ctx, item.Ref) })
	if err == nil {
		u.anchored = u.anchored.Union(outside.Refs())
	}
	return err
}

// OrphanOwnedData keeps data from going with the Operator object. Call it last.
func (u *Uninstall) OrphanOwnedData(ctx context.Context, policy v1.DeletionPolicy) error {
	if u.policy != policy || policy == v1.DeletionOrphan {
		return u.applier.OrphanOwnedData(ctx, policy, nil)
	}
	return u.applier.OrphanOwnedData(ctx, policy, u.review)
}

func (u *Uninstall) removeOwnerReferences(ctx context.Context, items manifest.Inventory) error {
	items = items.Where(func(item manifest.Item) bool { return !u.ownerRefsRemoved.Has(item.Ref) })
	err := steps.Each(items, func(item manifest.Item) error {
		return u.applier.RemoveOwnerReferences(ctx, item.Ref, v1.ReasonDeletionBlocked)
	})
	if err == nil {
		// Do not remember hooks: one may be applied again, with its owner references.
		u.ownerRefsRemoved = u.ownerRefsRemoved.Union(items.Where(func(item manifest.Item) bool { return !item.Hook }).Refs())
	}
	return err
}

// detachKept removes the owner references from the objects that are known to be kept, and copies keep annotations to shared CRDs.
func (u *Uninstall) detachKept(ctx context.Context) error {
	staying := slices.DeleteFunc(u.review.Decision.Verdicts(), func(verdict retention.Verdict) bool { return verdict.Stays() == "" })
	return steps.InOrder(
		func() error {
			return steps.Each(staying, func(verdict retention.Verdict) error { return u.review.Keep(ctx, verdict.Object) })
		},
		func() error { return u.copyKeepToSharedCRDs(ctx) },
	)
}

// staying returns the release's objects that are kept, each with its reason. Users' instances are in leftWithoutOperator.
func (u *Uninstall) staying() []retention.Entry {
	entries := append(u.review.Staying(), u.keptSoFar...)
	for _, c := range u.crds {
		if _, judged := u.review.Verdict(c.Ref); !judged {
			entries = append(entries, retention.Entry{Ref: c.Ref, Reason: "it was not installed by this Operator"})
		}
	}
	named, released := sets.New[manifest.Ref](), u.inventory.Refs()
	return slices.DeleteFunc(entries, func(entry retention.Entry) bool {
		repeated := named.Has(entry.Ref)
		named.Insert(entry.Ref)
		return repeated || u.willDelete(entry.Ref) || u.deleted.Has(entry.Ref) || (!released.Has(entry.Ref) && slices.Contains(u.review.Decision.Kinds, u.applier.Cluster.APIs.CRDOf(entry.GroupKind())))
	})
}

// leavesData reports whether an object that may hold data stays.
func (u *Uninstall) leavesData() bool {
	return slices.ContainsFunc(u.staying(), func(entry retention.Entry) bool { return apply.MayHoldData(entry.GroupKind()) })
}

// leftWithoutOperator returns the instances that are kept, unless a remaining Operator looks after them.
func (u *Uninstall) leftWithoutOperator(ctx context.Context) []*retention.Object {
	return u.release.WithoutOtherOperator(ctx, u.review.Decision.Remaining())
}

// Report emits warning Events that name what was not deleted, and returns a summary for status.history.
func (u *Uninstall) Report(ctx context.Context) string {
	report := u.applier.ReportKept(u.staying())
	if left := u.leftWithoutOperator(ctx); len(left) > 0 {
		const warning = "Left without an operator: %s. Nothing finalizes these instances until the operator is installed again."
		u.applier.Warn(install.EventLeftWithoutOperator, warning, cause.List(left))
		report += " " + u.applier.Message(cause.New(install.EventLeftWithoutOperator, warning, cause.List(left)))
	}
	return strings.TrimSpace(report)
}
