package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// isInStorageVersion reports whether a write of the object cannot lose a field to another version of its CRD.
func (a *Applier) isInStorageVersion(ctx context.Context, object *unstructured.Unstructured) bool {
	resource, served := a.Cluster.APIs.Catalog().Exact(object.GroupVersionKind())
	if !served {
		return true
	}
	storage, err := a.AsManager.ForWriting(ctx, resource)
	return err == nil && storage.Version == resource.Version
}

// moveToStorageVersion changes a custom resource to its storage version if the chart's version lacks a field that somebody else has
// set, and reports whether it did. Without a conversion webhook, the API server would drop that field.
func (a *Applier) moveToStorageVersion(ctx context.Context, object *unstructured.Unstructured) (moved bool, err error) {
	if a.isInStorageVersion(ctx, object) {
		return false, nil
	}
	ref := manifest.RefOf(object)
	name := a.Cluster.APIs.CRDOf(ref.GroupKind())
	definition, err := a.AsManager.GetCRD(ctx, name)
	if definition == nil || crd.HasWebhook(definition) {
		return false, kube.CauseOf(err, v1.ReasonApplyFailed, "read", crd.Ref(name))
	}
	inStorage := object.DeepCopy()
	inStorage.SetGroupVersionKind(ref.GroupKind().WithVersion(crd.ReadVersion(definition)))
	stored, err := a.AsServiceAccount.GetInVersionOf(ctx, inStorage)
	if stored == nil {
		return false, kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
	}
	if moved, err = crd.LosesAddedFields(definition, object, fields.Merge(stored, object)); moved {
		object.SetAPIVersion(inStorage.GetAPIVersion())
	}
	return moved, err
}
