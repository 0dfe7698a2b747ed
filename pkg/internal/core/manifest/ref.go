// Package manifest parses rendered manifests, and has the helpers for identifying, listing and inspecting their objects.
package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref identifies an object. It has no API version, because a new chart may render the same object in another one.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// NewRef identifies an object by its kind, namespace and name.
func NewRef(kind schema.GroupKind, namespace, name string) Ref {
	return Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// RefOf identifies the object.
func RefOf(object *unstructured.Unstructured) Ref {
	return NewRef(object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName())
}

// GroupKind returns the object's kind.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// String formats the reference for messages.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Qualified is String with the kind's API group, which tells apart kinds of the same name.
func (r Ref) Qualified() string {
	r.Kind = r.GroupKind().String()
	return r.String()
}

// Selects reports whether a request for r returns the other object. In r, an empty namespace or name stands for all.
func (r Ref) Selects(other Ref) bool {
	return r.GroupKind() == other.GroupKind() && (r.Namespace == "" || r.Namespace == other.Namespace) && (r.Name == "" || r.Name == other.Name)
}
