package fields

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// StateEmptyDirs writes the default into a StatefulSet's volumes that have no source, so that the manager holds it and removes it when
// a later chart has one. Older API servers accept a StatefulSet's volume with two sources, and then create no pod.
func StateEmptyDirs(object *unstructured.Unstructured) {
	if manifest.RefOf(object).GroupKind() != manifest.StatefulSet {
		return
	}
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "volumes")
	volumes, _ := found.([]any)
	for _, item := range volumes {
		volume, isMap := item.(map[string]any)
		hasSource := !isMap
		for key, value := range volume {
			hasSource = hasSource || (key != "name" && value != nil)
		}
		if !hasSource {
			volume["emptyDir"] = map[string]any{}
		}
	}
}
