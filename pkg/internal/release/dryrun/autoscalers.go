package dryrun

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// warnOfAutoscalers names the autoscalers that the plan adds or changes, if their StatefulSet deletes claims when it is scaled down.
// objects are the chart's.
func (c *comparison) warnOfAutoscalers(objects map[manifest.Ref]*unstructured.Unstructured) {
	for _, changed := range slices.Concat(c.plan.Added, c.plan.Changed) {
		autoscaler := objects[changed.Ref]
		if autoscaler == nil || changed.Kind != "HorizontalPodAutoscaler" {
			continue
		}
		target, _, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
		ref := manifest.NewRef(manifest.StatefulSet, changed.Namespace, target["name"])
		if target["kind"] == ref.Kind && objects[ref] != nil && retention.DeletesClaimsWhenScaled(objects[ref]) {
			c.plan.Warnings = append(c.plan.Warnings, fmt.Sprintf(
				"%s may scale down %s, which has whenScaled: Delete. Kubernetes then deletes the claims of the pods that go, even kept ones. To prevent that, set whenScaled: Retain in the chart.",
				changed.Ref, ref))
		}
	}
}
