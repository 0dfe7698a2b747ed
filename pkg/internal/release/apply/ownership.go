package apply

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// OwnershipCheck is the result of a successful check that the Operator may write an object. It carries what the write needs.
type OwnershipCheck struct {
	// live is the object's metadata, if it had to be read from the API server and exists.
	live *metav1.PartialObjectMetadata
	// unmodified is the object's state, if the cache shows it as the manager last wrote it.
	unmodified *kube.ReleasedState
}

// Exists reports whether the object existed at the time of the check.
func (s OwnershipCheck) Exists() bool { return s.live != nil || s.unmodified != nil }

// Adopts reports whether writing a checked object takes it over from someone else.
func (a *Applier) Adopts(item manifest.Item, check OwnershipCheck) bool {
	return check.live != nil && !a.owns(item, check.live)
}

// owns reports whether a live object belongs to the release, or will once the release's records are adopted.
func (a *Applier) owns(item manifest.Item, live metav1.Object) bool {
	claimant := a.Claimant()
	return claimant.OwnsItem(item, live) || claimant.Inherits(live)
}

// CheckOwnership returns an error if the object belongs to someone else. It sends no request if the cache shows the object
// unmodified. The write then has the cached UID and resourceVersion as preconditions, so a stale cache does no harm.
func (a *Applier) CheckOwnership(ctx context.Context, item manifest.Item) (OwnershipCheck, error) {
	if version := a.Cluster.Released.Unmodified(item.Ref, a.Operator.Name); version != nil {
		return OwnershipCheck{unmodified: version}, nil
	}
	live, err := a.GetOwned(ctx, item)
	return OwnershipCheck{live: live}, err
}

// ConfirmOwnership repeats a check against the API server if it relied on the cache, which may still hold a deleted object.
func (a *Applier) ConfirmOwnership(ctx context.Context, item manifest.Item, check OwnershipCheck) (OwnershipCheck, error) {
	if check.unmodified == nil {
		return check, nil
	}
	live, err := a.GetOwned(ctx, item)
	return OwnershipCheck{live: live}, err
}

// GetOwned reads the metadata of an object that is about to be written.
// It returns nil if the object does not exist, and an error if it belongs to someone else.
func (a *Applier) GetOwned(ctx context.Context, item manifest.Item) (*metav1.PartialObjectMetadata, error) {
	ref := item.Ref
	live, err := a.AsServiceAccount.Get(ctx, ref)
	if live == nil {
		return nil, kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
	}
	if release := ownership.ReleaseOf(live); a.Preview && release.Namespace != "" && release.Namespace != a.Operator.Spec.Namespace {
		// A preview has read only the records of the Operator's namespace.
		if err := a.Records.Snapshot(ctx, release.Namespace); err != nil {
			return nil, err
		}
	}
	if a.mayTake(item, live) {
		return live, nil
	}
	holder := a.Claimant().HolderOf(live)
	if leftover, err := a.mayAdoptLeftover(ctx, ref, holder); leftover || err != nil {
		return live, err
	}
	revision := a.deployedRecordOf(holder).UID
	conflict := ownership.Conflict(ref, holder)
	conflict.StillApplies = func(ctx context.Context) bool {
		current, err := a.AsServiceAccount.Get(ctx, ref)
		return err == nil && current != nil && a.Claimant().HolderOf(current) == holder && !a.Claimant().MayAdopt(current) && a.deployedRecordOf(holder).UID == revision
	}
	return nil, conflict
}

// mayTake reports whether the Operator may write an existing object, as far as the object itself shows.
func (a *Applier) mayTake(item manifest.Item, live metav1.Object) bool {
	claimant := a.Claimant()
	// `helm uninstall` leaves hooks behind, and the next `helm install` replaces them.
	leftByHelm := item.Hook && ownership.IsHelmHook(live) && !MayHoldData(item.GroupKind())
	lost := !item.Hook && item.GroupKind() != manifest.CRD && claimant.LostToRelease(live)
	return !lost && (claimant.OwnsItem(item, live) || claimant.MayAdopt(live) || leftByHelm)
}

// mayAdoptLeftover reports whether spec.adopt lets the Operator take an object that another Operator's chart no longer has.
func (a *Applier) mayAdoptLeftover(ctx context.Context, ref manifest.Ref, holder ownership.Holder) (bool, error) {
	head := a.deployedRecordOf(holder)
	if !a.Operator.Spec.Adopt || head.Progress == nil {
		return false, nil
	}
	revision, err := a.Records.Load(ctx, head)
	if errors.Is(err, record.ErrCorrupt) {
		return false, nil
	}
	return err == nil && revision.Note.Leftovers.Refs().Has(ref), err
}

// deployedRecordOf returns the newest record of the holder's Operator if that record is deployed, and otherwise the zero value.
func (a *Applier) deployedRecordOf(holder ownership.Holder) record.Head {
	if operator, found := a.Operators.Get(holder.Operator); found {
		if head := a.Records.History(operator.Spec.Namespace, operator.ReleaseName()).Latest(); head.Status == record.Deployed {
			return head
		}
	}
	return record.Head{}
}

// RecognizeWritten makes the objects that a revision's note lists count as the release's, even if they lose their labels.
func (a *Applier) RecognizeWritten(note record.Note) {
	a.written = a.written.Union(sets.New(slices.Collect(maps.Values(note.UIDs))...))
}

// WithOwnership returns a copy of a rendered object with the ownership metadata of the Operator and of Helm.
func (a *Applier) WithOwnership(object *unstructured.Unstructured) *unstructured.Unstructured {
	object, owner := object.DeepCopy(), a.OwnerOf(manifest.RefOf(object))
	owner.Mark(object)
	owner.MarkForHelm(object)
	return object
}
