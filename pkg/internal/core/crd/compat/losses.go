package compat

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// losses returns the fields that the instance sets and after lacks. schema is the one that the instance was read with, or nil. A field
// that equals its default is assumed to be defaulted, and is no loss, unless the user's applied configuration sets it.
func losses(instance *unstructured.Unstructured, after map[string]any, schema *structuralschema.Structural) []Violation {
	finder := lossFinder{appliedConfigs: sync.OnceValue(func() []any { return appliedConfigsOf(instance) })}
	finder.walk(instance.Object, after, schema, nil, nil)
	return finder.violations
}

type lossFinder struct {
	appliedConfigs func() []any
	violations     []Violation
}

// walk compares two values recursively. keys is their path from the root, without list indexes.
func (f *lossFinder) walk(before, after any, schema *structuralschema.Structural, path *field.Path, keys []string) {
	switch before := before.(type) {
	case map[string]any:
		afterMap, _ := after.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			inner, innerPath, innerKeys := propertyOf(schema, key), path.Child(key), append(slices.Clip(keys), key)
			if kept, found := afterMap[key]; found {
				f.walk(before[key], kept, inner, innerPath, innerKeys)
			} else if before[key] != nil && (!isDefault(before[key], inner) || f.appliedByUser(innerKeys)) {
				f.violations = append(f.violations, Violation{Field: innerPath.String(), Problem: "would lose " + innerPath.String()})
			}
		}
	case []any:
		afterList, _ := after.([]any)
		if schema != nil {
			schema = schema.Items
		}
		for i := range min(len(before), len(afterList)) {
			f.walk(before[i], afterList[i], schema, path.Index(i), keys)
		}
	}
}

func propertyOf(schema *structuralschema.Structural, key string) *structuralschema.Structural {
	if schema == nil {
		return nil
	}
	if property, declared := schema.Properties[key]; declared {
		return &property
	}
	if schema.AdditionalProperties != nil {
		return schema.AdditionalProperties.Structural
	}
	return nil
}

func isDefault(value any, schema *structuralschema.Structural) bool {
	if schema == nil || schema.Default.Object == nil {
		return false
	}
	return reflect.DeepEqual(value, withDefaults(schema.Default.Object, schema))
}

func withDefaults(value any, schema *structuralschema.Structural) any {
	filled := runtime.DeepCopyJSONValue(value)
	defaulting.Default(filled, schema)
	return filled
}

// appliedConfigsOf returns what users have applied: the last-applied-configuration annotation, and the managed fields of
// server-side applies. The managed fields of updates are skipped, because they include defaulted fields.
func appliedConfigsOf(instance *unstructured.Unstructured) []any {
	texts := [][]byte{[]byte(instance.GetAnnotations()[corev1.LastAppliedConfigAnnotation])}
	for _, entry := range instance.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			texts = append(texts, entry.FieldsV1.GetRawBytes())
		}
	}
	var configs []any
	for _, text := range texts {
		var config any
		if json.Unmarshal(text, &config) == nil {
			configs = append(configs, config)
		}
	}
	return configs
}

func (f *lossFinder) appliedByUser(keys []string) bool { return hasField(f.appliedConfigs(), keys) }

// hasField reports whether an applied configuration has the field at keys, in any item of the lists on that path.
func hasField(config any, keys []string) bool {
	if len(keys) == 0 {
		return true
	}
	switch config := config.(type) {
	case []any:
		return slices.ContainsFunc(config, func(item any) bool { return hasField(item, keys) })
	case map[string]any:
		for key, inner := range config {
			if (strings.HasPrefix(key, "k:") && hasField(inner, keys)) || (strings.TrimPrefix(key, "f:") == keys[0] && hasField(inner, keys[1:])) {
				return true
			}
		}
	}
	return false
}
