// Package ownership sets the labels, annotations and owner references that tie a released object (one that a chart renders and the
// manager applies) to its Operator. It also works out who owns an object or a field, and whether an object is kept.
package ownership

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

const (
	// Label is on every released object, and names its Operator.
	Label = v1.OperatorLabel
	// FieldManager is the field manager name of the manager's writes.
	FieldManager = "operator-manager"
	// UpdateManager is the field manager name of a create or update that stands in for an apply. TakeOver then moves its fields to FieldManager.
	UpdateManager = FieldManager + "-update"
	// CreatedForAnnotation is on a release namespace that the manager created, so that a later chart version may take it over.
	CreatedForAnnotation = v1.Group + "/created-for"
	// StopAnnotation is on a Deployment that the manager has scaled to 0, so that its pods cannot make it the owner of data again.
	StopAnnotation = v1.Group + "/stop"
	// AnchorNamespace is a namespace that the API server refuses to delete, so the garbage collector never deletes what it owns.
	AnchorNamespace = metav1.NamespaceSystem

	// HelmReleaseAnnotation names the release that Helm sees as an object's owner.
	HelmReleaseAnnotation = "meta.helm.sh/release-name"
	// HelmNamespaceAnnotation names that release's namespace.
	HelmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	managedByLabel          = "app.kubernetes.io/managed-by"
)

// Owner identifies an Operator and its release in the metadata of released objects.
type Owner struct {
	Name         string
	UID          types.UID
	Release      string
	Namespace    string
	NamespaceUID types.UID
	// AnchorUID is the UID of AnchorNamespace. It is set only for an object that must outlast the release namespace.
	AnchorUID types.UID
}

// Reference returns an owner reference to the Operator. It is not a controller reference, so that the installed operator
// can still become the object's controller.
func (o Owner) Reference() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1.GroupVersion.String(), Kind: manifest.Operator.Kind, Name: o.Name, UID: o.UID}
}

// References returns owner references to the Operator, to the release namespace and, if it is set, to the anchor. A reference
// to a namespace stops the garbage collector from deleting the object if the Operator disappears before the uninstall has finished.
func (o Owner) References() []metav1.OwnerReference {
	references := []metav1.OwnerReference{o.Reference(), namespaceReference(o.Namespace, o.NamespaceUID)}
	if o.AnchorUID != "" && o.Namespace != AnchorNamespace {
		references = append(references, AnchorReference(o.AnchorUID))
	}
	return references
}

// AnchorReference returns an owner reference to AnchorNamespace.
func AnchorReference(uid types.UID) metav1.OwnerReference {
	return namespaceReference(AnchorNamespace, uid)
}

func namespaceReference(name string, uid types.UID) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "v1", Kind: manifest.Namespace.Kind, Name: name, UID: uid}
}

// Mark adds the Operator's label and owner references to a rendered object. An object that is kept, or whose kind holds
// data, gets no owner references, so that the garbage collector can never delete it.
func (o Owner) Mark(object *unstructured.Unstructured) {
	object.SetLabels(with(object.GetLabels(), map[string]string{v1.OperatorLabel: o.Name}))
	switch kind := object.GroupVersionKind().GroupKind(); {
	case NeedsStamp(kind):
		Stamp(object)
	case !manifest.IsDataKind(kind) && !manifest.Kept(object):
		object.SetOwnerReferences(append(o.References(), o.OtherReferences(object)...))
	}
}

// MarkForHelm adds Helm's ownership label and annotations, so that the Helm CLI accepts the object as part of the release.
func (o Owner) MarkForHelm(object *unstructured.Unstructured) {
	object.SetLabels(with(object.GetLabels(), map[string]string{managedByLabel: "Helm"}))
	Annotate(object, map[string]string{HelmReleaseAnnotation: o.Release, HelmNamespaceAnnotation: o.Namespace})
}

// IsMark reports whether a label or annotation is one that the manager adds.
func IsMark(key string) bool {
	return key == managedByLabel || key == HelmReleaseAnnotation || key == HelmNamespaceAnnotation || strings.HasPrefix(key, v1.Group+"/")
}

// Annotate merges annotations into the object's.
func Annotate(object metav1.Object, annotations map[string]string) {
	object.SetAnnotations(with(object.GetAnnotations(), annotations))
}

// OtherReferences returns the object's owner references without those that Mark adds.
func (o Owner) OtherReferences(object metav1.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), func(ref metav1.OwnerReference) bool {
		return (isOperator(ref) && ref.Name == o.Name) || (isNamespace(ref) && (ref.Name == o.Namespace || ref.Name == AnchorNamespace))
	})
}

// ForeignReferences returns the object's owner references without those that the manager adds for any Operator.
func ForeignReferences(object metav1.Object) []metav1.OwnerReference {
	released := object.GetLabels()[v1.OperatorLabel] != ""
	return slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), func(ref metav1.OwnerReference) bool {
		return isOperator(ref) || (released && isNamespace(ref))
	})
}

// LastingReferences is ForeignReferences plus the references to Namespaces that the manager cannot have added, and so will not remove.
func LastingReferences(kind schema.GroupKind, object metav1.Object) []metav1.OwnerReference {
	foreign, home := ForeignReferences(object), object.GetAnnotations()[HelmNamespaceAnnotation]
	for _, ref := range object.GetOwnerReferences() {
		// A hook does not name its release namespace.
		mayBeOurs := !manifest.IsDataKind(kind) && (home == "" || ref.Name == home || ref.Name == AnchorNamespace)
		if isNamespace(ref) && !mayBeOurs && !slices.ContainsFunc(foreign, func(other metav1.OwnerReference) bool { return other.UID == ref.UID }) {
			foreign = append(foreign, ref)
		}
	}
	return foreign
}

// Referenced reports whether the object has one of the manager's owner references.
func Referenced(object metav1.Object) bool {
	return len(ForeignReferences(object)) < len(object.GetOwnerReferences())
}

// ReferencedOperators returns the Operators that the object's owner references name.
func ReferencedOperators(object metav1.Object) (uids []types.UID) {
	for _, ref := range object.GetOwnerReferences() {
		if isOperator(ref) {
			uids = append(uids, ref.UID)
		}
	}
	return uids
}

func isOperator(ref metav1.OwnerReference) bool {
	return ref.Kind == manifest.Operator.Kind && ref.APIVersion == v1.GroupVersion.String()
}

func isNamespace(ref metav1.OwnerReference) bool {
	return ref.Kind == manifest.Namespace.Kind && ref.APIVersion == "v1"
}

func with(base, added map[string]string) map[string]string {
	if base == nil {
		return added
	}
	maps.Copy(base, added)
	return base
}
