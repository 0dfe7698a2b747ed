package uninstall

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
)

// takeInventory collects every object that the release may have in the cluster, and the release's kinds.
func (u *Uninstall) takeInventory(ctx context.Context) error {
	status := &u.applier.Operator.Status
	hadRecords := status.Revision > 0 || slices.ContainsFunc(status.History, func(outcome v1.Outcome) bool { return outcome.Revision > 0 })
	if len(u.applier.History()) == 0 && u.inventory == nil && hadRecords {
		var err error
		if u.inventory, err = u.revisions.FindByLabel(ctx); err != nil {
			return err
		}
	}
	listed, err := u.revisions.FullInventory(ctx, u.applier.History())
	if err != nil {
		return err
	}
	// The records are deleted with their namespace, so remember what they listed.
	u.inventory = append(manifest.Inventory{}, listed.Union(u.inventory)...)
	u.order = deletion.NewOrder(u.inventory, u.applier.Cluster.APIs.IsCustom)
	u.hooksInUse = nil
	if u.release.BetweenPostDeleteHooks() {
		u.hooksInUse = u.order.Hooks.Where(func(item manifest.Item) bool { return item.Hook })
	}

	kept, err := u.revisions.KeptCRDs(ctx)
	if err != nil {
		return err
	}
	u.keptCRDs = kept.Union(u.keptCRDs)

	u.operated.Insert(status.OperatedKinds...)
	_, summary, err := u.revisions.Latest(ctx)
	if summary != nil && !u.applier.ExpectedRelease().Upgraded {
		u.operated.Insert(summary.OperatedKinds...)
	}
	return err
}

// Kinds returns the Operator's kinds that may exist in the cluster, as CRD names.
func (u *Uninstall) Kinds() []string {
	kinds := sets.New[string]()
	for name := range u.operated {
		if _, exists := u.applier.Cluster.APIs.CRDs.Get("", name); exists {
			kinds.Insert(name)
		}
	}
	for _, c := range u.crds {
		kinds.Insert(c.Name)
	}
	return sets.List(kinds)
}

// reviewRequest builds the review request for the release. The deletion and its preview share it, so that they agree.
func (u *Uninstall) reviewRequest() apply.ReviewRequest {
	needed := u.neededCRDs()
	for _, item := range u.order.Namespaces {
		for _, other := range u.occupantsOf(item.Ref) {
			needed[item.Ref] = "it holds objects of Operator " + other.Name
		}
	}
	return apply.ReviewRequest{
		Request: retention.Request{Action: retention.Uninstall, Policy: u.policy, Kinds: u.Kinds(), KindsOfPeers: u.kindsOfPeers(), Needed: needed, AlsoDeleted: u.alsoDeleted},
		Items:   u.inventory.Where(func(item manifest.Item) bool { return !u.deleted.Has(item.Ref) }),
		Reason:  v1.ReasonDeletionBlocked, AlsoOwns: u.writerIsBeingDeleted,
		// These policies promise to leave all data, so they never skip the search.
		SearchAll: u.policy != v1.DeletionDelete,
	}
}

// occupantsOf returns the other Operators that have objects in a Namespace.
func (u *Uninstall) occupantsOf(namespace manifest.Ref) []*v1.Operator {
	return slices.DeleteFunc(slices.Clone(u.applier.Operators.Using(namespace)), func(other *v1.Operator) bool {
		theirs := ownership.Owner{Namespace: other.Spec.Namespace, Release: other.ReleaseName()}.ReleaseRef()
		return other.Name == u.applier.Operator.Name || other.Status.Revision == 0 || u.alsoDeleted.Has(theirs)
	})
}

// The values of runReview's shallow. See apply.ReviewRequest.Shallow.
const shallowReview, fullReview = true, false

// runReview replaces u.review with a review of the cluster's current state.
func (u *Uninstall) runReview(ctx context.Context, shallow bool) error {
	q := u.reviewRequest()
	q.Shallow, q.ReadAll = shallow, q.SearchAll && !shallow
	review, err := u.applier.Review(ctx, q)
	if err == nil {
		u.review, u.shallow = review, shallow
	}
	return err
}

// reviewFully replaces a shallow review with a full one. Call it right before deleting, after any hooks and waits, which take time.
func (u *Uninstall) reviewFully(ctx context.Context) error {
	if !u.shallow {
		return nil
	}
	return steps.InOrder(func() error { return u.findCRDUsers(ctx) }, func() error { return u.runReview(ctx, fullReview) }, func() error { return u.detachKept(ctx) })
}

// DeletesCRDs reports whether the current review would delete a CRD.
func (u *Uninstall) DeletesCRDs() bool {
	return slices.ContainsFunc(u.order.CRDs, func(item manifest.Item) bool { return u.willDelete(item.Ref) })
}

// deletesData reports whether the current review would delete a claim, a volume, a CRD or a Namespace.
func (u *Uninstall) deletesData() bool {
	return slices.ContainsFunc(slices.Concat(u.order.Volumes, u.order.CRDs, u.order.Namespaces), func(item manifest.Item) bool { return u.willDelete(item.Ref) })
}

// willDelete reports whether an object has been reviewed and is to be deleted.
func (u *Uninstall) willDelete(ref manifest.Ref) bool {
	verdict, judged := u.review.Verdict(ref)
	return judged && verdict.Stays() == ""
}
