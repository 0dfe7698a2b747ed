package uninstall

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/storagemigration"
)

// sparedAnnotation lists the UIDs of the Operators that must not delete a CRD. An Operator that shared the kind and kept its
// instances sets it when it is deleted first. Without it, the order of two deletions would decide whether the data survives.
const sparedAnnotation = v1.Group + "/spared-by"

// leavingCRD is a CRD that the Operator is about to stop using.
type leavingCRD struct {
	manifest.Item
	live *metav1.PartialObjectMetadata
	// staying are the other Operators that still need the kind. leaving are those that are being deleted with the policy Delete.
	staying, leaving []string
	// keptBy is an Operator in leaving whose chart has a keep annotation on the CRD.
	keptBy string
	// writer is the Operator that wrote the CRD last, if that one still exists.
	writer types.UID
}

// findCRDUsers finds out which other Operators use each CRD. It runs again in every reconcile.
func (u *Uninstall) findCRDUsers(ctx context.Context) error {
	u.crds = nil
	for _, item := range u.order.CRDs {
		// Read the users before the CRD. A user annotates the CRD before it disappears, so one of the two reads sees what it needs.
		c := leavingCRD{Item: item}
		c.staying, c.leaving = deletion.PartitionUsers(u.applier.Operators.OfKind(item.Name), u.applier.Operator.Name, u.applier.DefaultDeletionPolicy)
		if u.applier.Preview {
			c.staying, c.leaving = u.afterDependents(c.staying, c.leaving)
		}
		for _, name := range c.leaving {
			kept, err := u.keptByChartOf(ctx, name)
			if err != nil {
				return err
			}
			if kept.Has(item.Ref) {
				c.keptBy = name
			}
		}
		var err error
		if c.live, err = u.applier.AsManager.Get(ctx, item.Ref); err != nil {
			return kube.CauseOf(err, v1.ReasonDeletionBlocked, "read", item.Ref)
		}
		if c.live == nil {
			continue
		}
		if writer, found := u.applier.Operators.Get(ownership.HolderOf(c.live).Operator); found {
			c.writer = writer.UID
		}
		u.crds = append(u.crds, c)
	}
	return nil
}

// CRDUsersChanged reports whether another Operator has started or stopped using one of the CRDs since findCRDUsers ran.
func (u *Uninstall) CRDUsersChanged() bool {
	return slices.ContainsFunc(u.crds, func(c leavingCRD) bool {
		staying, _ := deletion.PartitionUsers(u.applier.Operators.OfKind(c.Name), u.applier.Operator.Name, u.applier.DefaultDeletionPolicy)
		return !slices.Equal(staying, c.staying)
	})
}

// keptByChartOf returns the CRDs that have a keep annotation in the chart of another Operator that is being deleted.
func (u *Uninstall) keptByChartOf(ctx context.Context, name string) (sets.Set[manifest.Ref], error) {
	operator, found := u.applier.Operators.Get(name)
	if !found {
		return nil, kube.ErrStale
	}
	if u.keptByOthers[operator.UID] == nil {
		items, err := u.release.ForOperator(operator).Revisions.KeptCRDs(ctx)
		if err != nil {
			return nil, err
		}
		u.keptByOthers[operator.UID] = items.Refs()
	}
	return u.keptByOthers[operator.UID], nil
}

// neededCRDs returns the CRDs that must be kept because of other Operators, each with the reason.
func (u *Uninstall) neededCRDs() map[manifest.Ref]string {
	needed := map[manifest.Ref]string{}
	for _, c := range u.crds {
		switch {
		case len(c.staying) > 0:
			needed[c.Ref] = "it is also used by Operator " + c.staying[0]
		case c.keptBy != "":
			needed[c.Ref] = "it is marked keep in the chart of Operator " + c.keptBy
		case u.isSpared(c):
			needed[c.Ref] = "it was also used by an Operator whose deletion kept the instances"
		}
	}
	return needed
}

// isSpared reports whether markSpared has named this Operator on the CRD, or the writer in whose place it might delete the CRD.
func (u *Uninstall) isSpared(c leavingCRD) bool {
	named := sets.New(strings.Fields(c.live.Annotations[sparedAnnotation])...)
	return named.HasAny(string(u.applier.Operator.UID), string(c.writer))
}

// writerIsBeingDeleted reports whether the object is a CRD written by another Operator that is being deleted with the policy Delete,
// or by one that a preview expects to have handed it over.
func (u *Uninstall) writerIsBeingDeleted(live metav1.Object) bool {
	writer := ownership.HolderOf(live).Operator
	return slices.ContainsFunc(u.crds, func(c leavingCRD) bool {
		return c.live.UID == live.GetUID() && (slices.Contains(c.leaving, writer) || u.applier.Expected.GoneSharers.Has(writer))
	})
}

// Peers returns the other Operators that share a kind with this one, if both are being deleted with the policy Delete.
func (u *Uninstall) Peers() []string {
	peers := sets.New[string]()
	for _, name := range u.Kinds() {
		_, leaving := deletion.PartitionUsers(u.applier.Operators.OfKind(name), u.applier.Operator.Name, u.applier.DefaultDeletionPolicy)
		peers.Insert(leaving...)
	}
	if u.policy != v1.DeletionDelete {
		return nil
	}
	return sets.List(peers)
}

// kindsOfPeers returns retention.Request.KindsOfPeers.
func (u *Uninstall) kindsOfPeers() map[string][]string {
	kinds := map[string][]string{}
	for _, c := range u.crds {
		for _, name := range c.leaving {
			if peer, found := u.applier.Operators.Get(name); found && u.policy == v1.DeletionDelete {
				kinds[c.Name] = slices.Concat(kinds[c.Name], peer.Status.CustomResourceDefinitions, peer.Status.OperatedKinds)
			}
		}
	}
	return kinds
}

// copyKeepToSharedCRDs copies the chart's keep annotation to CRDs that another Operator writes, so that it
// outlives this Operator's records.
func (u *Uninstall) copyKeepToSharedCRDs(ctx context.Context) error {
	return steps.Each(u.keptCRDs, func(item manifest.Item) (err error) {
		var live *metav1.PartialObjectMetadata
		if i := slices.IndexFunc(u.crds, func(c leavingCRD) bool { return c.Ref == item.Ref }); i >= 0 {
			live = u.crds[i].live
		} else {
			live, err = u.applier.AsManager.Get(ctx, item.Ref)
		}
		if live != nil && !ownership.Kept(live) && ownership.HolderOf(live).Operator != "" {
			_, err = u.applier.AsManager.Patch(ctx, item.Ref, kube.MetadataPatch{Annotations: map[string]string{v1.KeepAnnotation: "true"}}.Encode())
		}
		return kube.CauseOf(err, v1.ReasonDeletionBlocked, "annotate", item.Ref)
	})
}

// handOverCRDs annotates and transfers the CRDs that outlive the Operator.
func (u *Uninstall) handOverCRDs(ctx context.Context) error {
	return steps.InOrder(
		func() error { return u.copyKeepToSharedCRDs(ctx) },
		func() error {
			return steps.Each(sets.List(u.kindsInUse().Insert(u.Kinds()...)), func(name string) error { return u.markSpared(ctx, name) })
		},
		func() error { return steps.Each(u.crds, func(c leavingCRD) error { return u.transferCRD(ctx, c) }) },
	)
}

// markSpared stops other deletions in progress from deleting a CRD that only this Operator's policy, or its kept instance, has protected so far.
func (u *Uninstall) markSpared(ctx context.Context, name string) error {
	if u.policy == v1.DeletionDelete && !u.review.Decision.KeepsInstances() {
		return nil
	}
	live, err := u.applier.AsManager.Get(ctx, crd.Ref(name))
	if live == nil || ownership.HolderOf(live).Operator == "" || !u.protects(live) {
		return kube.CauseOf(err, v1.ReasonDeletionBlocked, "read", crd.Ref(name))
	}
	others := u.applier.Operators.Using(crd.Ref(name))
	// The writer may have dropped the CRD from its chart. It then no longer uses the CRD, but its deletion would still remove it.
	if writer, found := u.applier.Operators.Get(ownership.HolderOf(live).Operator); found {
		others = append(others, writer)
	}
	uids := sets.New[string]()
	for _, other := range others {
		if u.isAlsoLeaving(other) {
			uids.Insert(string(other.UID))
		}
	}
	if len(uids) > 0 {
		uids.Insert(strings.Fields(live.Annotations[sparedAnnotation])...)
		patch := kube.MetadataPatch{ResourceVersion: live.ResourceVersion, Annotations: map[string]string{sparedAnnotation: strings.Join(sets.List(uids), " ")}}
		_, err = u.applier.AsManager.Patch(ctx, crd.Ref(name), patch.Encode())
	}
	return kube.CauseOf(err, v1.ReasonDeletionBlocked, "annotate", crd.Ref(name))
}

// kindsInUse returns the kinds whose CRDs other Operators leave for this one's sake, even if it has no release.
func (u *Uninstall) kindsInUse() sets.Set[string] {
	status := &u.applier.Operator.Status
	return u.operated.Clone().Insert(slices.Concat(status.CustomResourceDefinitions, status.OperatedKinds, status.ExpectedKinds)...)
}

// protects reports whether the Operator stands in the way of a CRD's deletion by another. It does not if its chart has dropped
// the CRD and the kind's instances, and another Operator has become the writer.
func (u *Uninstall) protects(live *metav1.PartialObjectMetadata) bool {
	return ownership.HolderOf(live).Operator == u.applier.Operator.Name || u.kindsInUse().Has(live.Name) ||
		slices.ContainsFunc(u.order.CustomResources, func(item manifest.Item) bool { return u.applier.Cluster.APIs.CRDOf(item.GroupKind()) == live.Name })
}

// transferCRD makes another Operator whose chart contains a shared CRD its writer.
func (u *Uninstall) transferCRD(ctx context.Context, c leavingCRD) error {
	candidates, _ := deletion.PartitionUsers(u.applier.Operators.Using(c.Ref), u.applier.Operator.Name, u.applier.DefaultDeletionPolicy)
	if !u.applier.Claimant().Owns(c.live) || len(candidates) == 0 {
		return nil
	}
	successor, found := u.applier.Operators.Get(candidates[0])
	if !found {
		return kube.ErrStale
	}
	patch := kube.MetadataPatch{Labels: map[string]string{v1.OperatorLabel: successor.Name}}
	if ownership.HolderOf(c.live).Release != "" {
		patch.Annotations = map[string]string{ownership.HelmReleaseAnnotation: successor.ReleaseName(), ownership.HelmNamespaceAnnotation: successor.Spec.Namespace}
	}
	_, err := u.applier.AsManager.Patch(ctx, c.Ref, patch.Encode())
	return kube.CauseOf(err, v1.ReasonDeletionBlocked, "hand over", c.Ref)
}

// detachCRDs removes the conversion webhook from each CRD that is kept while the webhook's Service is deleted. The instances are
// migrated to one version, the only one served from then on, so that they stay readable and their namespaces can be deleted.
func (u *Uninstall) detachCRDs(ctx context.Context) error {
	toDelete := u.order.Rest.Where(func(item manifest.Item) bool { return !item.Keep }).Refs()
	for _, name := range u.Kinds() {
		if u.willDelete(crd.Ref(name)) || u.detached.Has(name) {
			continue
		}
		live, err := u.applier.AsManager.GetCRD(ctx, name)
		if err != nil {
			return kube.CauseOf(err, v1.ReasonDeletionBlocked, "read", crd.Ref(name))
		}
		if live != nil && toDelete.Has(crd.WebhookService(live)) {
			m := &storagemigration.Migration{
				Cluster: u.applier.Cluster, Retirement: crd.WebhookRemoval(live), EndConversion: true, Reason: v1.ReasonDeletionBlocked,
				Cursor: u.cursors[name], OnProgress: func(cursor string) error { u.cursors[name] = cursor; return nil },
			}
			if err := m.Run(ctx); err != nil {
				return err
			}
			u.applier.Warn(apply.EventKept, "%s stays without its conversion webhook, and serves only %s until the operator is installed again.", crd.Ref(name), m.Storage)
		}
		u.detached.Insert(name)
	}
	return nil
}
