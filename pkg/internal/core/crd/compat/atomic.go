package compat

import (
	"maps"
	"reflect"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// JudgeApply returns the lists and maps of a chart's instance that an apply has merged so far, and will replace under the next schema,
// although others have added to them. merged is the rendered instance with those additions.
func (c Check) JudgeApply(next *Schema, rendered, merged *unstructured.Unstructured) ([]Violation, error) {
	if c.before == nil {
		return nil, nil
	}
	before, err := c.before.structural()
	if err != nil {
		return nil, err
	}
	after, err := next.structural()
	if err != nil {
		return nil, err
	}
	return replacedWhole(rendered.Object, merged.Object, before, after, nil), nil
}

func replacedWhole(rendered, merged any, before, after *structuralschema.Structural, path *field.Path) (violations []Violation) {
	switch {
	case rendered == nil, before == nil, after == nil, isAtomic(before):
		return nil
	case isAtomic(after) && !reflect.DeepEqual(withDefaults(rendered, before), withDefaults(merged, before)):
		return []Violation{{Field: path.String(), Problem: "would lose what others have added to " + path.String()}}
	}
	switch rendered := rendered.(type) {
	case map[string]any:
		mergedMap, _ := merged.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(rendered)) {
			violations = append(violations, replacedWhole(rendered[key], mergedMap[key], propertyOf(before, key), propertyOf(after, key), path.Child(key))...)
		}
	case []any:
		// The chart's items come first in a merged list.
		mergedList, _ := merged.([]any)
		for i := range min(len(rendered), len(mergedList)) {
			violations = append(violations, replacedWhole(rendered[i], mergedList[i], before.Items, after.Items, path.Index(i))...)
		}
	}
	return violations
}

// isAtomic reports whether server-side apply replaces a list or a map whole. That is the default for lists, but not for maps.
func isAtomic(schema *structuralschema.Structural) bool {
	if schema.Type == "array" {
		return schema.XListType == nil || *schema.XListType == "atomic"
	}
	return schema.XMapType != nil && *schema.XMapType == "atomic"
}
