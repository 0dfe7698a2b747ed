package crd

import (
	"slices"

	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Prune drops the fields of the instance that the CRD does not declare, and returns their paths. The API server prunes
// writes in the same way.
func Prune(instance *unstructured.Unstructured, definition *apiextensionsv1.CustomResourceDefinition) ([]string, error) {
	structural, err := Structural(definition, instance.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	return pruning.PruneWithOptions(instance.Object, structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}), nil
}

// LosesAddedFields reports whether the version of a rendered instance lacks a field of the merged one, other than its own, the
// storage version's defaults and the status.
func LosesAddedFields(definition *apiextensionsv1.CustomResourceDefinition, rendered, merged *unstructured.Unstructured) (bool, error) {
	storage, err := Structural(definition, ReadVersion(definition))
	if err != nil {
		return false, err
	}
	rendered, merged = rendered.DeepCopy(), merged.DeepCopy()
	defaulting.Default(rendered.Object, storage)
	delete(merged.Object, "status")
	expected, err := Prune(rendered, definition)
	if err != nil {
		return false, err
	}
	lost, err := Prune(merged, definition)
	return slices.ContainsFunc(lost, func(path string) bool { return !slices.Contains(expected, path) }), err
}

// Structural returns a version's structural schema, for pruning and defaulting.
func Structural(definition *apiextensionsv1.CustomResourceDefinition, version string) (*structuralschema.Structural, error) {
	props, err := Props(definition, version)
	if err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(props)
	if err != nil {
		return nil, err
	}
	structural = structural.DeepCopy()
	return structural, defaulting.PruneDefaults(structural)
}

// Props returns a version's schema as the internal type that validation needs.
func Props(definition *apiextensionsv1.CustomResourceDefinition, version string) (*apiextensions.JSONSchemaProps, error) {
	validation, err := apihelpers.GetSchemaForVersion(definition, version)
	if err != nil {
		return nil, err
	}
	if validation == nil || validation.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("version %s of %s has no schema", version, definition.Name)
	}
	props := &apiextensions.JSONSchemaProps{}
	return props, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(validation.OpenAPIV3Schema, props, nil)
}
