package manifest

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// Split splits a YAML stream as Helm does: at each line that starts with three dashes, even if text follows them directly.
func Split(stream string) []string {
	var documents []string
	for document := range strings.SplitSeq("\n"+strings.TrimSpace(stream), "\n---") {
		if document = strings.TrimSpace(document); document != "" {
			documents = append(documents, document)
		}
	}
	return documents
}

// Parse decodes the objects of a YAML stream. A List is flattened into its items.
func Parse(stream string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, document := range Split(stream) {
		// A block scalar that ends a document keeps its final line break, as it does in Helm's manifest.
		encoded, err := yaml.YAMLToJSON([]byte(document + "\n"))
		if err != nil {
			return nil, err
		}
		var content map[string]any
		if err := json.Unmarshal(encoded, &content); err != nil {
			return nil, errors.New("a document is not a YAML mapping")
		}
		found, err := flatten(content)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func flatten(content map[string]any) ([]*unstructured.Unstructured, error) {
	if len(content) == 0 {
		return nil, nil
	}
	object := &unstructured.Unstructured{Object: content}
	if _, hasItems := content["items"]; !hasItems || !strings.HasSuffix(object.GetKind(), "List") {
		return []*unstructured.Unstructured{object}, validate(object)
	}
	var objects []*unstructured.Unstructured
	items, _ := content["items"].([]any)
	for _, item := range items {
		inner, _ := item.(map[string]any)
		if len(inner) > 0 && inner["apiVersion"] == nil && inner["kind"] == nil {
			// The items of a list such as ConfigMapList need not repeat their type.
			inner["apiVersion"], inner["kind"] = object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")
		}
		found, err := flatten(inner)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	for _, item := range objects {
		inheritKeep(item, object)
	}
	return objects, nil
}

// inheritKeep gives an item the keep annotations of its list, because Helm keeps a whole list that has one.
func inheritKeep(item, list *unstructured.Unstructured) {
	annotations := map[string]string{}
	maps.Copy(annotations, item.GetAnnotations())
	if KeptForHelm(list) {
		annotations[ResourcePolicyAnnotation] = KeepPolicy
	}
	if KeptForManager(list) {
		annotations[v1.KeepAnnotation] = "true"
	}
	if Kept(list) {
		item.SetAnnotations(annotations)
	}
}

func validate(object *unstructured.Unstructured) error {
	switch {
	case object.GetAPIVersion() == "" || object.GroupVersionKind().Kind == "":
		return errors.New("an object lacks a valid apiVersion or kind")
	case object.GetName() == "" && object.GetGenerateName() == "":
		return fmt.Errorf("a %s has no metadata.name, or one that needs quotes to be a string", object.GetKind())
	}
	// GetLabels and GetAnnotations return nil if any value is not a string, which would silently drop all the others.
	for _, field := range []string{"labels", "annotations"} {
		if _, _, err := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", field); err != nil {
			return fmt.Errorf("the %s of %s are not all strings: quote numbers and booleans", field, RefOf(object))
		}
	}
	return nil
}
