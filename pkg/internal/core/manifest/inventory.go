package manifest

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// The annotation with which a chart keeps an object from being deleted.
const (
	ResourcePolicyAnnotation = "helm.sh/resource-policy"
	KeepPolicy               = "keep"
)

// Item is an object that a release created, with the flags that decide whether and when it is deleted.
type Item struct {
	Ref
	Keep bool `json:"keep,omitempty"`
	Hook bool `json:"hook,omitempty"`
	// Aggregated is set for a ClusterRole with an aggregationRule.
	Aggregated bool `json:"aggregated,omitempty"`
	// Attached is set if Kubernetes deletes the object with another that does not own it. See GoesWith.
	Attached bool `json:"attached,omitempty"`
}

// ItemOf describes a rendered object.
func ItemOf(object *unstructured.Unstructured) Item {
	ref := RefOf(object)
	return Item{Ref: ref, Keep: Kept(object), Aggregated: object.Object["aggregationRule"] != nil, Attached: GoesWith(ref, object) != Ref{}}
}

// Kept reports whether a rendered object has either keep annotation. For a live object, see ownership.Kept.
func Kept(object metav1.Object) bool {
	return KeptForHelm(object) || KeptForManager(object)
}

// KeptForHelm reports whether the object has Helm's keep annotation. Like Helm, it ignores case and surrounding spaces.
func KeptForHelm(object metav1.Object) bool {
	return annotated(object, ResourcePolicyAnnotation, KeepPolicy)
}

// KeptForManager reports whether the object has the manager's keep annotation.
func KeptForManager(object metav1.Object) bool { return annotated(object, v1.KeepAnnotation, "true") }

func annotated(object metav1.Object, key, value string) bool {
	return strings.EqualFold(strings.TrimSpace(object.GetAnnotations()[key]), value)
}

// Inventory lists objects in the order in which they are applied, without duplicates.
type Inventory []Item

// Refs returns the set of the listed objects.
func (inv Inventory) Refs() sets.Set[Ref] {
	refs := make(sets.Set[Ref], len(inv))
	for _, item := range inv {
		refs.Insert(item.Ref)
	}
	return refs
}

// Where returns the items that match.
func (inv Inventory) Where(match func(Item) bool) Inventory {
	return slices.DeleteFunc(slices.Clone(inv), func(item Item) bool { return !match(item) })
}

// Without returns the items that other does not list.
func (inv Inventory) Without(other Inventory) Inventory {
	listed := other.Refs()
	return inv.Where(func(item Item) bool { return !listed.Has(item.Ref) })
}

// Union appends the items that inv lacks. Where both list an object, inv's item wins.
func (inv Inventory) Union(other Inventory) Inventory {
	union, listed := slices.Clone(inv), inv.Refs()
	for _, item := range other {
		if !listed.Has(item.Ref) {
			listed.Insert(item.Ref)
			union = append(union, item)
		}
	}
	return union
}

// Namespaces returns the items' namespaces and the release namespace, sorted.
func (inv Inventory) Namespaces(release string) []string {
	namespaces := sets.New(release)
	for _, item := range inv {
		namespaces.Insert(item.Namespace)
	}
	return sets.List(namespaces.Delete(""))
}
