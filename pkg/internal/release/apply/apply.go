package apply

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

const (
	// DroppedFieldsWarning takes an object and a list of fields.
	DroppedFieldsWarning = "%s is applied without fields that its kind lacks: %s."
	eventFieldsDropped   = "FieldsDropped"
	// maxTakeOvers bounds the tries to rewrite managedFields while a controller is busy with the object's status.
	maxTakeOvers = 5
)

// ApplyChecked adds the ownership metadata to a rendered object that has passed CheckOwnership, and applies it.
func (a *Applier) ApplyChecked(ctx context.Context, object *unstructured.Unstructured, check OwnershipCheck, history FieldHistory) (_ *metav1.PartialObjectMetadata, err error) {
	if check.unmodified != nil && a.blanksOf(object) == (fields.Blanks{}) && !a.mayBeScaled(object, check.unmodified.HoldsReplicas) &&
		len(history.hookChangesOf(manifest.RefOf(object))) == 0 && a.isInStorageVersion(ctx, object) {
		conditional := a.WithOwnership(object)
		if _, err := a.defuse(ctx, conditional, false); err != nil {
			return nil, err
		}
		manifest.FoldStringData(conditional)
		fields.StateEmptyDirs(conditional)
		conditional.SetUID(check.unmodified.UID)
		conditional.SetResourceVersion(check.unmodified.ResourceVersion)
		written, err := a.AsServiceAccount.Apply(ctx, conditional)
		if !kube.IsRefused(err) {
			return written, kube.CauseOf(err, v1.ReasonApplyFailed, "apply", manifest.RefOf(object))
		}
	}
	if check, err = a.ConfirmOwnership(ctx, manifest.ItemOf(object), check); err != nil {
		return nil, err
	}
	return a.apply(ctx, a.WithOwnership(object), check.live, history)
}

// Apply writes one object, and may modify the argument. live is the object's metadata in the cluster, or nil.
func (a *Applier) Apply(ctx context.Context, object *unstructured.Unstructured, live *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
	return a.apply(ctx, object, live, FieldHistory{})
}

func (a *Applier) apply(ctx context.Context, object *unstructured.Unstructured, live *metav1.PartialObjectMetadata, history FieldHistory) (_ *metav1.PartialObjectMetadata, err error) {
	ref := manifest.RefOf(object)
	manifest.FoldStringData(object)
	fields.StateEmptyDirs(object)
	if live != nil && live.DeletionTimestamp != nil && ref.GroupKind() == manifest.Operator {
		// Its spec may be all that holds the deletion back, for example with a policy that somebody has set to Protect.
		return nil, waitForDeletion(ref, live.Finalizers)
	}
	if live, err = a.undoStop(ctx, ref, live); err != nil {
		return nil, err
	}
	if live != nil {
		live = live.DeepCopy()
		if err := a.PrepareTakeOver(object, live, history); err != nil {
			return nil, err
		}
		if live, err = a.takeOverFields(ctx, ref, live); err != nil {
			return nil, err
		}
	}
	retains, err := a.defuse(ctx, object, live != nil)
	if err != nil {
		return nil, err
	}
	moved := false
	if live != nil {
		if err := a.Yield(ctx, object, live, history); err != nil {
			return nil, err
		}
		if retains {
			// This one field is not yielded, not even to a hook.
			retention.SetRetain(object)
		}
		if moved, err = a.moveToStorageVersion(ctx, object); err != nil {
			return nil, err
		}
	}
	var written *metav1.PartialObjectMetadata
	if moved {
		// An apply would still pass through the version of the previous one.
		written, err = a.writeAsUpdate(ctx, object)
	} else {
		written, err = a.write(ctx, object, live)
	}
	if immutable := ImmutableFields(err); len(immutable) > 0 {
		if err = a.recreate(ctx, object, immutable); err == nil {
			written, err = a.write(ctx, object, nil)
		}
	}
	if err != nil {
		return nil, kube.CauseOf(err, v1.ReasonApplyFailed, "apply", ref)
	}
	if written.DeletionTimestamp != nil {
		return nil, waitForDeletion(ref, written.Finalizers)
	}
	return written, nil
}

// write uses server-side apply where that has the result that Helm 3 would have, and otherwise an update.
func (a *Applier) write(ctx context.Context, object *unstructured.Unstructured, live *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
	if !a.needsUpdate(object, live) {
		if written, err := a.AsServiceAccount.Apply(ctx, object); !mayPassAsUpdate(err) {
			return written, err
		}
	}
	return a.writeAsUpdate(ctx, object)
}

func (a *Applier) writeAsUpdate(ctx context.Context, object *unstructured.Unstructured) (*metav1.PartialObjectMetadata, error) {
	ref := manifest.RefOf(object)
	updated, err := a.updateLatest(ctx, object, false)
	if err != nil {
		return nil, err
	}
	if len(updated.Dropped) > 0 {
		a.Warn(eventFieldsDropped, DroppedFieldsWarning, ref, cause.List(updated.Dropped))
	}
	// From here on the object looks as if it had been applied, so ownership, drift and plans need no second way to treat it.
	live := meta.AsPartialObjectMetadata(updated.Object)
	for tries := 1; ; tries++ {
		if err := cmp.Or(fields.DisownDefaults(live, object), fields.HoldEmptied(live, object, &updated.before)); err != nil {
			return nil, err
		}
		written, err := a.takeOverFields(ctx, ref, live)
		if !kube.IsConflict(err) || tries == maxTakeOvers {
			return written, err
		}
		if live, err = a.AsServiceAccount.Get(ctx, ref); live == nil {
			return nil, cmp.Or(err, kube.ErrStale)
		}
	}
}

// takeOverFields moves an earlier installer's managed fields to the manager, and returns the object's new metadata.
func (a *Applier) takeOverFields(ctx context.Context, ref manifest.Ref, live *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
	entries, err := ownership.TakeOver(live)
	if entries == nil {
		return live, err
	}
	written, err := a.AsServiceAccount.Patch(ctx, ref, kube.MetadataPatch{ResourceVersion: live.ResourceVersion, ManagedFields: entries}.Encode())
	if written == nil {
		return nil, kube.CauseOf(cmp.Or(err, kube.ErrStale), v1.ReasonApplyFailed, "take over", ref)
	}
	return written, nil
}
