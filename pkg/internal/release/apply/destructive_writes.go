package apply

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// defuse changes what, once written, would have Kubernetes destroy data although the manager deletes nothing.
// retains is true if it has set whenScaled: Retain.
func (a *Applier) defuse(ctx context.Context, object *unstructured.Unstructured, othersWrote bool) (retains bool, err error) {
	retains, err = a.retainOnScaleDown(ctx, object, othersWrote)
	return retains, cmp.Or(err, a.dropLostOwners(ctx, object), a.preserveVolume(ctx, object), a.orphanBeforeExpiry(ctx, object))
}

func (a *Applier) preserveVolume(ctx context.Context, object *unstructured.Unstructured) error {
	if manifest.RefOf(object).GroupKind() != manifest.PersistentVolume {
		return nil
	}
	live, err := a.AsServiceAccount.GetInVersionOf(ctx, object)
	if live == nil {
		return kube.CauseOf(err, v1.ReasonApplyFailed, "read", manifest.RefOf(object))
	}
	if overruled := retention.PreserveVolume(object, live); len(overruled) > 0 {
		a.Warn(EventKept, retention.PreservedVolumeWarning, manifest.RefOf(object), cause.List(overruled))
	}
	return nil
}

// orphanBeforeExpiry takes an existing Job off the data that it owns, before ttlSecondsAfterFinished has Kubernetes delete it.
func (a *Applier) orphanBeforeExpiry(ctx context.Context, object *unstructured.Unstructured) error {
	item := manifest.ItemOf(object)
	ttl, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "ttlSecondsAfterFinished")
	if item.GroupKind() != manifest.Job || ttl == nil || object.GetAnnotations()[ownership.HelmHookAnnotation] != "" {
		return nil
	}
	live, err := a.AsServiceAccount.Get(ctx, item.Ref)
	if live == nil {
		return kube.CauseOf(err, v1.ReasonApplyFailed, "read", item.Ref)
	}
	review, _, err := a.ReviewReplacement(ctx, item, live)
	if err != nil || len(review.verdicts[item.Ref].Orphans) == 0 {
		return err
	}
	return review.orphanDependents(ctx, review.verdicts[item.Ref])
}

// retainOnScaleDown prevents the manager from deleting PVCs by lowering a StatefulSet's replicas: an upgrade, a rollback or a
// drift correction is not a request to destroy data. If othersWrote is true, the live object is always checked, because someone
// else may have set whenScaled: Delete on it.
func (a *Applier) retainOnScaleDown(ctx context.Context, object *unstructured.Unstructured, othersWrote bool) (bool, error) {
	if manifest.RefOf(object).GroupKind() != manifest.StatefulSet || (!othersWrote && !retention.DeletesClaimsWhenScaled(object)) {
		return false, nil
	}
	live, err := a.AsServiceAccount.GetInVersionOf(ctx, object)
	retains := live != nil && retention.RetainWhenScaled(object, live)
	if err == nil && retention.DeletesClaimsWhenScaled(object) {
		// A StatefulSet that is missing, or that its controller has not seen yet, does not show how many pods there are.
		var pods []string
		resource, _ := a.Cluster.APIs.Catalog().Preferred(manifest.Pod)
		err = a.AsManager.EachMetadata(ctx, resource, object.GetNamespace(), "", func(pod *metav1.PartialObjectMetadata) { pods = append(pods, pod.Name) })
		retains = retention.RetainSurplusPods(object, pods)
	}
	if retains {
		a.Warn(EventKept, retention.ScaleDownWarning, manifest.RefOf(object))
	}
	return retains, kube.CauseOf(err, v1.ReasonApplyFailed, "read", manifest.RefOf(object))
}
