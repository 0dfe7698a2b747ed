package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// EventKept is the reason of the warning Event about objects that were not deleted.
const EventKept = "Kept"

// setOwners writes an object's owner references if they differ from those that were read.
func setOwners(ctx context.Context, client *kube.Client, ref manifest.Ref, live *metav1.PartialObjectMetadata, owners []metav1.OwnerReference) error {
	if slices.EqualFunc(owners, live.OwnerReferences, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
		return nil
	}
	_, err := client.Patch(ctx, ref, kube.MetadataPatch{ResourceVersion: live.ResourceVersion, OwnerReferences: &owners}.Encode())
	return err
}

func ownersExcept(live metav1.Object, uids ...types.UID) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(live.GetOwnerReferences()), func(owner metav1.OwnerReference) bool { return slices.Contains(uids, owner.UID) })
}

// RemoveOwnerReferences removes the manager's owner references from an object, so that it is not garbage collected.
func (a *Applier) RemoveOwnerReferences(ctx context.Context, ref manifest.Ref, reason string) error {
	err := a.removeOwnerReferencesAs(ctx, a.AsServiceAccount, ref)
	if apierrors.IsForbidden(err) && a.AsServiceAccount != a.AsManager {
		// The manager added these references.
		// They must come off objects that hold data even if the service account has lost its permissions.
		err = a.removeOwnerReferencesAs(ctx, a.AsManager, ref)
	}
	return kube.CauseOf(err, reason, "remove the owner references of", ref)
}

func (a *Applier) removeOwnerReferencesAs(ctx context.Context, client *kube.Client, ref manifest.Ref) error {
	live, err := client.Get(ctx, ref)
	claimant := a.Claimant()
	if live == nil || (!claimant.Owns(live) && !claimant.KnowsOnlyByUID(live)) {
		return err
	}
	return setOwners(ctx, client, ref, live, claimant.OtherReferences(live))
}

// Anchor adds the anchor to an object that has the manager's owner references, so that it outlasts the release namespace.
func (a *Applier) Anchor(ctx context.Context, ref manifest.Ref) error {
	anchor, found := a.Cluster.Namespaces.Get("", ownership.AnchorNamespace)
	live, err := a.AsManager.Get(ctx, ref)
	if found && live != nil && live.DeletionTimestamp == nil && a.Claimant().Owns(live) && ownership.Referenced(live) &&
		!slices.ContainsFunc(live.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == anchor.UID }) {
		err = setOwners(ctx, a.AsManager, ref, live, append(live.OwnerReferences, ownership.AnchorReference(anchor.UID)))
	}
	return kube.CauseOf(err, v1.ReasonDeletionBlocked, "add an owner reference to", ref)
}

// removeOwners removes the references to the given owners from an object, which need not belong to the release.
func (a *Applier) removeOwners(ctx context.Context, ref manifest.Ref, owners []types.UID, reason string) error {
	live, err := a.AsManager.Get(ctx, ref)
	if live != nil {
		err = setOwners(ctx, a.AsManager, ref, live, ownersExcept(live, owners...))
	}
	return kube.CauseOf(err, reason, "remove the owner reference of", ref)
}

// OrphanOwnedData runs just before the Operator is removed. Someone may have made the Operator the direct or indirect owner of an
// instance or a PVC, which the garbage collector would then delete regardless of the deletion policy. last is the deletion's
// latest review, or nil.
func (a *Applier) OrphanOwnedData(ctx context.Context, policy v1.DeletionPolicy, last *Review) error {
	s := a.newSearch(retention.Describe, a.KindsWith(), v1.ReasonDeletionBlocked)
	namespaces := sets.New[string]()
	if a.Cluster.DataOwners.MayOwnData(manifest.NewRef(manifest.Operator, "", a.Operator.Name)) {
		namespaces.Insert(metav1.NamespaceAll)
	}
	err := steps.InOrder(
		func() error { return s.findInstances(ctx, s.kinds) },
		func() error { return s.findData(ctx, namespaces) },
		func() error { return s.findOwners(ctx) },
		func() error {
			if last != nil && last.listedAll {
				s.add(last.ownedByOperator...)
			} else if a.SearchesAllBeforeRemoval(policy) {
				return s.findAll(ctx, sets.New(metav1.NamespaceAll))
			}
			return nil
		},
	)
	graph := retention.NewGraph(s.found(), retention.Coverage{})
	// If the search failed partway, still orphan what it found.
	return cmp.Or(steps.Each(s.found(), func(o *retention.Object) error {
		if !o.IsTiedTo(a.Operator) || (!o.IsData() && o.Keep == retention.NotKept && !graph.OwnsData(o.Ref)) {
			return nil
		}
		return a.untie(ctx, o.Ref)
	}), err)
}

// untie removes an object's owner reference to the Operator. A copy of a released object also loses that to the release namespace,
// if that would be its last owner.
func (a *Applier) untie(ctx context.Context, ref manifest.Ref) error {
	live, err := a.AsManager.Get(ctx, ref)
	if live == nil {
		return kube.CauseOf(err, v1.ReasonDeletionBlocked, "read", ref)
	}
	others := ownersExcept(live, a.Operator.UID)
	if ownership.HolderOf(live).Operator == a.Operator.Name && len(a.Owner().OtherReferences(live)) == 0 {
		others = others[:0]
	}
	return kube.CauseOf(setOwners(ctx, a.AsManager, ref, live, others), v1.ReasonDeletionBlocked, "remove the owner references of", ref)
}

// SearchesAllBeforeRemoval reports whether OrphanOwnedData lists every kind. A release without kinds, under Delete, does not pay for that.
func (a *Applier) SearchesAllBeforeRemoval(policy v1.DeletionPolicy) bool {
	status := &a.Operator.Status
	return policy != v1.DeletionDelete || len(status.CustomResourceDefinitions)+len(status.OperatedKinds) > 0
}

// RemoveOwnershipLabels removes the Operator's label and Helm's annotations from an adopted object that the release gives back.
func (a *Applier) RemoveOwnershipLabels(ctx context.Context, ref manifest.Ref) error {
	// In a merge patch, null removes the key. Marshal cannot fail on this type.
	patch, _ := json.Marshal(map[string]map[string]map[string]*string{"metadata": {
		"labels":      {v1.OperatorLabel: nil},
		"annotations": {ownership.HelmReleaseAnnotation: nil, ownership.HelmNamespaceAnnotation: nil},
	}})
	_, err := a.AsServiceAccount.Patch(ctx, ref, patch)
	return kube.CauseOf(err, v1.ReasonApplyFailed, "hand back", ref)
}

// ProtectKept fixes objects that the cache shows to be at risk: a kept object that could be garbage collected, and a PVC,
// PersistentVolume or Namespace that `helm rollback` could delete. It sends no request while none is at risk.
func (a *Applier) ProtectKept(ctx context.Context, items manifest.Inventory) error {
	watchCtx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	for _, item := range items.Where(func(item manifest.Item) bool { return item.GroupKind() != manifest.CRD }) {
		state, err := a.Cluster.Released.State(watchCtx, item.Ref)
		switch {
		case err != nil && ctx.Err() == nil:
			// A kind that cannot be watched must not block the reconcile, so from here on only watches that have synced are read.
			// Its objects are still reviewed before any is deleted.
			stopWaiting()
			continue
		case err != nil:
		case state.Collectable:
			err = a.RemoveOwnerReferences(ctx, item.Ref, v1.ReasonApplyFailed)
		case state.UID != "" && !state.KeptForHelm && ownership.NeedsStamp(item.GroupKind()):
			stamp := kube.MetadataPatch{ResourceVersion: state.ResourceVersion, Annotations: ownership.StampAnnotations()}
			_, err = a.AsServiceAccount.Patch(ctx, item.Ref, stamp.Encode())
			err = kube.CauseOf(err, v1.ReasonApplyFailed, "annotate", item.Ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReportKept emits warning Events that name the objects that were not deleted, grouped by reason.
// It returns a sentence for status.history.
func (a *Applier) ReportKept(kept []retention.Entry) string {
	const namesPerEvent, eventsPerReason = 3, 10
	var reasons []string
	byReason := map[string][]manifest.Ref{}
	for _, entry := range kept {
		if byReason[entry.Reason] == nil {
			reasons = append(reasons, entry.Reason)
		}
		byReason[entry.Reason] = append(byReason[entry.Reason], entry.Ref)
	}
	for _, reason := range reasons {
		chunks := slices.Collect(slices.Chunk(byReason[reason], namesPerEvent))
		if len(chunks) > eventsPerReason {
			chunks = append(chunks[:eventsPerReason-1], slices.Concat(chunks[eventsPerReason-1:]...))
		}
		for _, refs := range chunks {
			a.Warn(EventKept, "Not deleted (%s): %s.", reason, cause.List(refs))
		}
	}
	if len(kept) == 0 {
		return ""
	}
	return a.Message(cause.New(EventKept, "Not deleted: %s.", cause.List(kept)))
}
