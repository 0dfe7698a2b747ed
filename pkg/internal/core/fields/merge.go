package fields

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// Merge returns the live object as an apply of desired should leave it: with the chart's values, without what the chart has
// dropped, and with what others have added. Unlike the API server it needs no schema, because managedFields show which lists
// are merged by key. So it accepts nulls, unknown fields and repeated keys.
func Merge(live, desired *unstructured.Unstructured) *unstructured.Unstructured {
	return mergeAs(live, desired, ownership.FieldManager, false)
}

// AfterApply predicts a server-side apply by a field manager. Unlike Merge, that removes a map which only this manager has
// created and now drops, even if others have added keys to it.
func AfterApply(live, desired *unstructured.Unstructured, manager string) *unstructured.Unstructured {
	return mergeAs(live, desired, manager, true)
}

func mergeAs(live, desired *unstructured.Unstructured, manager string, dropsMaps bool) *unstructured.Unstructured {
	all := owners{ours: fieldpath.NewSet(), theirs: fieldpath.NewSet(), dropsMaps: dropsMaps}
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply {
			all.ours = all.ours.Union(ownership.FieldsIn(entry))
		} else {
			all.theirs = all.theirs.Union(ownership.FieldsIn(entry))
		}
	}
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(all.mergeMap(live.Object, desired.Object))}
}

// WithAddedFields returns desired with the fields of the live object that neither the manager nor Helm has written.
func WithAddedFields(live, desired *unstructured.Unstructured) *unstructured.Unstructured {
	all := owners{ours: ownership.FieldsOf(live, ownership.WritesCharts), theirs: ownership.FieldsOf(live, func(manager string) bool { return !ownership.WritesCharts(manager) })}
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(all.mergeMap(live.Object, desired.Object))}
}

// owners are the fields below one value that the manager has applied, and those that others hold.
type owners struct {
	ours, theirs *fieldpath.Set
	dropsMaps    bool
}

func (o owners) below(element fieldpath.PathElement) owners {
	return owners{o.ours.WithPrefix(element), o.theirs.WithPrefix(element), o.dropsMaps}
}

func touches(set *fieldpath.Set, element fieldpath.PathElement) bool {
	return set.Members.Has(element) || !set.WithPrefix(element).Empty()
}

// merge merges the values at one element. A value without managed fields of its own is replaced as a whole.
func (o owners) merge(element fieldpath.PathElement, live, desired any) any {
	inner := o.below(element)
	whole := inner.ours.Empty() && inner.theirs.Empty()
	switch desired := desired.(type) {
	case map[string]any:
		// A map that nobody holds consists of defaults, which stay.
		if liveMap, ok := live.(map[string]any); ok && (!whole || (!o.ours.Members.Has(element) && !o.theirs.Members.Has(element))) {
			return inner.mergeMap(liveMap, desired)
		}
	case []any:
		if liveList, ok := live.([]any); ok && !whole {
			return inner.mergeList(liveList, desired)
		}
	}
	return desired
}

func (o owners) mergeMap(live, desired map[string]any) map[string]any {
	merged := maps.Clone(live)
	for key, wanted := range desired {
		if wanted != nil {
			merged[key] = o.merge(fieldpath.FieldNameElement(key), live[key], wanted)
		}
	}
	for key, actual := range live {
		element := fieldpath.FieldNameElement(key)
		wanted, stated := desired[key]
		_, isMap := actual.(map[string]any)
		switch {
		case stated && wanted == nil && isMap && !touches(o.theirs, element):
			// Helm's null removes the defaults in it too.
			delete(merged, key)
		case wanted != nil, stated && actual == nil, !touches(o.ours, element):
		case !touches(o.theirs, element), o.dropsMaps && o.ours.Members.Has(element) && !o.theirs.Members.Has(element):
			delete(merged, key)
		case !o.theirs.WithPrefix(element).Empty():
			merged[key] = o.merge(element, actual, emptyLike(actual))
		}
	}
	return merged
}

func emptyLike(value any) any {
	if _, isList := value.([]any); isList {
		return []any{}
	}
	return map[string]any{}
}

// mergeList returns the chart's items in the chart's order, followed by the items that others have added.
func (o owners) mergeList(live, desired []any) []any {
	merged := slices.Clone(desired)
	for _, item := range live {
		element := o.elementOf(item)
		selected := func(other any) bool { return matches(other, element) }
		switch at := slices.IndexFunc(desired, selected); {
		case at < 0 && (!touches(o.ours, element) || o.theirs.Members.Has(element)):
			merged = append(merged, item)
		case at >= 0 && count(desired, selected) == 1 && count(live, selected) == 1:
			merged[at] = o.merge(element, item, desired[at])
		}
	}
	return merged
}

// elementOf returns how managedFields name an item of this list.
func (o owners) elementOf(item any) fieldpath.PathElement {
	own, isMap := item.(map[string]any)
	// All items of a list have the same key fields, so any managed item shows them.
	var key value.FieldList
	o.ours.Union(o.theirs).Iterate(func(path fieldpath.Path) {
		if key == nil && path[0].Key != nil {
			key = slices.Clone(*path[0].Key)
		}
	})
	if key == nil || !isMap {
		return fieldpath.PathElement{Value: new(value.NewValueInterface(item))}
	}
	for i := range key {
		key[i].Value = value.NewValueInterface(own[key[i].Name])
	}
	return fieldpath.PathElement{Key: &key}
}

func count(items []any, match func(any) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

// HasNullOrEmptyMap reports whether the object has one outside its metadata. An apply would store such a field of a custom
// resource as null, where Helm removes it or leaves it empty.
func HasNullOrEmptyMap(object *unstructured.Unstructured) bool {
	return bodyHas(object, func(node any) bool {
		entries, isMap := node.(map[string]any)
		return node == nil || (isMap && len(entries) == 0)
	})
}

// HasEmptyList reports whether the object has one outside its metadata.
func HasEmptyList(object *unstructured.Unstructured) bool {
	return bodyHas(object, func(node any) bool {
		items, isList := node.([]any)
		return isList && len(items) == 0
	})
}

// bodyHas reports whether any value outside the object's metadata matches.
func bodyHas(object *unstructured.Unstructured, matches func(node any) bool) bool {
	var search func(node any) bool
	search = func(node any) bool {
		children, _ := node.([]any)
		if entries, isMap := node.(map[string]any); isMap {
			children = slices.Collect(maps.Values(entries))
		}
		return matches(node) || slices.ContainsFunc(children, search)
	}
	body := maps.Clone(object.Object)
	delete(body, "metadata")
	return search(body)
}
