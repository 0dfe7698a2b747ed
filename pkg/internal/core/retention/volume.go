package retention

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// RetainedVolumeWarning is the format of the warning that RetainVolume changed a volume. Its argument is the volume.
const RetainedVolumeWarning = "%s keeps the reclaim policy Retain in place of the chart's, which would erase it once its claim has gone. To allow that, set the policy by hand."

var reclaimPolicy = []string{"spec", "persistentVolumeReclaimPolicy"}

// ErasesWhenReleased reports whether an object is a PersistentVolume with the reclaim policy Delete or Recycle.
func ErasesWhenReleased(object *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(object.Object, reclaimPolicy...)
	return (policy == "Delete" || policy == "Recycle") && manifest.RefOf(object).GroupKind() == manifest.PersistentVolume
}

// RetainVolume sets the reclaim policy Retain in desired if the live volume has it, and has been claimed. Kubernetes would otherwise
// erase a released volume at once. It reports whether it did.
func RetainVolume(desired, live *unstructured.Unstructured) bool {
	claim, _, _ := unstructured.NestedString(live.Object, "spec", "claimRef", "uid")
	if claim == "" || !ErasesWhenReleased(desired) || ErasesWhenReleased(live) {
		return false
	}
	return unstructured.SetNestedField(desired.Object, "Retain", reclaimPolicy...) == nil
}
