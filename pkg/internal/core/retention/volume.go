package retention

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// PreservedVolumeWarning is the format of the warning that PreserveVolume has overruled the chart. Its arguments are the volume and the fields.
const PreservedVolumeWarning = "%s keeps its %s against the chart, because Kubernetes could erase the volume otherwise. To allow that, make the change by hand."

const reclaimPolicy = "persistentVolumeReclaimPolicy"

// PreserveVolume keeps a write from costing a claimed volume its contents. The volume stays with its claim, since Kubernetes would
// release it otherwise, and it keeps the reclaim policy Retain. PreserveVolume returns the fields that the chart wanted otherwise.
func PreserveVolume(desired, live *unstructured.Unstructured) (overruled []string) {
	claim, _, _ := unstructured.NestedStringMap(live.Object, "spec", "claimRef")
	spec, hasSpec := desired.Object["spec"].(map[string]any)
	if claim["uid"] == "" || !hasSpec || manifest.RefOf(desired).GroupKind() != manifest.PersistentVolume {
		return nil
	}
	// Even a chart without a claimRef must write the name, because an apply removes what an earlier chart has set.
	wanted, _ := spec["claimRef"].(map[string]any)
	pinned := map[string]any{}
	for _, field := range []string{"namespace", "name", "uid"} {
		if value, _ := wanted[field].(string); value != "" && value != claim[field] {
			overruled = []string{"claimRef"}
		}
		pinned[field] = claim[field]
	}
	spec["claimRef"] = pinned

	policy, _, _ := unstructured.NestedString(live.Object, "spec", reclaimPolicy)
	if wanted := spec[reclaimPolicy]; policy == "Retain" && (wanted == "Delete" || wanted == "Recycle") {
		spec[reclaimPolicy], overruled = policy, append(overruled, reclaimPolicy)
	}
	return overruled
}
