package manifest

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsDataKind reports whether every object of the kind holds data, so that deleting one can destroy what a chart cannot recreate.
// A new kind must also be listed by apply.search.findData, watched by kube.DataOwners, and given its place in deletion.NewOrder.
func IsDataKind(kind schema.GroupKind) bool {
	return kind == CRD || kind == Namespace || kind == PersistentVolume || kind == PersistentVolumeClaim
}

// GoesWith returns the object with which Kubernetes deletes this one although no owner reference says so: a token's
// ServiceAccount, or the Service of Endpoints. For any other object it returns the zero Ref.
func GoesWith(ref Ref, object metav1.Object) Ref {
	switch account := object.GetAnnotations()[corev1.ServiceAccountNameKey]; {
	case ref.GroupKind() == Secret && account != "":
		return Ref{Kind: "ServiceAccount", Namespace: ref.Namespace, Name: account}
	case ref.GroupKind() == schema.GroupKind{Kind: "Endpoints"}:
		return Ref{Kind: "Service", Namespace: ref.Namespace, Name: ref.Name}
	default:
		return Ref{}
	}
}
