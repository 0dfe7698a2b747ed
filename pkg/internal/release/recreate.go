package release

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
)

// The API server has no type for the change of an immutable field, only these words.
var immutableWords = []string{"immutable", "cannot change roleRef", "may not change", "may not be changed", "updates to statefulset spec", "pod updates may not", "are forbidden"}

// immutableFields gives the fields whose change was refused, or nil if anything else is wrong with the object too.
func immutableFields(refusal error) []string {
	status, _ := errors.AsType[*apierrors.StatusError](refusal)
	if !apierrors.IsInvalid(refusal) || status.ErrStatus.Details == nil {
		return nil
	}
	var fields []string
	for _, found := range status.ErrStatus.Details.Causes {
		if !slices.ContainsFunc(immutableWords, func(words string) bool { return strings.Contains(found.Message, words) }) {
			return nil
		}
		fields = append(fields, found.Field)
	}
	return fields
}

// recreate deletes an object whose immutable fields the chart changes, if the spec allows that and it holds no data.
func (r *Release) recreate(ctx context.Context, object *unstructured.Unstructured, fields []string) error {
	item := manifest.ItemOf(object)
	holdsData := item.HoldsData() || r.Cluster.APIs.Custom(item.GroupKind())
	if item.GroupKind() == manifest.StatefulSet {
		live, err := r.client.GetWhole(ctx, item.Ref)
		if live == nil {
			return orStale(err)
		}
		volumes, _, _ := unstructured.NestedString(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		holdsData = holdsData || volumes == "Delete"
	}
	switch {
	case holdsData:
		return cause.New(v1.ReasonApplyFailed, "The chart changes %s of %s, which is immutable. The object may hold data, so recreate does not replace it: undo the change, or replace it by hand.", cause.List(fields), item.Ref)
	case !r.operator.Spec.Recreate:
		return cause.New(v1.ReasonApplyFailed, "The chart changes %s of %s, which is immutable. Set recreate: true to have the object replaced, or undo the change.", cause.List(fields), item.Ref)
	}
	live, err := r.readOwn(ctx, item)
	if live == nil {
		return err
	}
	if live.DeletionTimestamp == nil {
		if err := r.client.Delete(ctx, item.Ref, live.UID); err != nil {
			return err
		}
		r.warn("Recreated", "%s is replaced, because the chart changes %s, which is immutable.", item.Ref, cause.List(fields))
	}
	return awaitGone(item.Ref, live)
}

// awaitGone waits for a deleted object, unless nothing can have held it.
func awaitGone(ref manifest.Ref, deleted *metav1.PartialObjectMetadata) error {
	if lingers(ref, deleted) {
		return cause.Poll("the old %s to go. It is held by the finalizers [%s].", ref, cause.List(deleted.Finalizers))
	}
	return nil
}
