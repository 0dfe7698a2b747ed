package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

const eventOwnerMissing = "OwnerMissing"

// dropLostOwners removes the chart's references to owners that do not exist, which exported manifests often have.
// Writing one would have the garbage collector delete the object, under any policy and without a preview.
func (a *Applier) dropLostOwners(ctx context.Context, object *unstructured.Unstructured) error {
	ref, references := manifest.RefOf(object), object.GetOwnerReferences()
	managers := a.OwnerOf(ref).References()
	var remaining []metav1.OwnerReference
	for _, reference := range references {
		if owner, followed := a.refOfOwner(ref, reference); followed && !slices.Contains(managers, reference) {
			live, err := a.AsManager.Get(ctx, owner)
			if err != nil {
				return kube.CauseOf(err, v1.ReasonApplyFailed, "read the owner of", ref)
			}
			if live == nil || live.UID != reference.UID || live.DeletionTimestamp != nil {
				a.Warn(eventOwnerMissing, "%s is applied without its owner reference to %s, because that owner does not exist with this UID, or is being deleted.", ref, owner)
				continue
			}
		}
		remaining = append(remaining, reference)
	}
	if len(remaining) < len(references) {
		object.SetOwnerReferences(remaining)
	}
	return nil
}

// isUncollectable reports whether an object has an owner reference that makes the garbage collector pass over it.
func (a *Applier) isUncollectable(ref manifest.Ref, live metav1.Object) bool {
	return ref.Namespace == "" && slices.ContainsFunc(live.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		_, followed := a.refOfOwner(ref, reference)
		return !followed
	})
}

// refOfOwner returns where the garbage collector looks for an owner. It never acts on a cluster-scoped object's reference to a namespaced one.
func (a *Applier) refOfOwner(dependent manifest.Ref, reference metav1.OwnerReference) (owner manifest.Ref, followed bool) {
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
	resource, served := a.Cluster.APIs.Catalog().Preferred(kind)
	if served && !resource.Namespaced {
		return manifest.NewRef(kind, "", reference.Name), true
	}
	return manifest.NewRef(kind, dependent.Namespace, reference.Name), !served || dependent.Namespace != ""
}
