package retention

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// ScaleDownWarning is the format of the warning that RetainWhenScaled changed a StatefulSet. Its argument is the StatefulSet.
const ScaleDownWarning = "%s is scaled down with whenScaled: Retain in place of Delete, so that the claims of the pods that go stay."

var whenScaled = []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"}

// DeletesClaimsWhenScaled reports whether an object is a StatefulSet with whenScaled: Delete.
func DeletesClaimsWhenScaled(object *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(object.Object, whenScaled...)
	return policy == "Delete" && manifest.RefOf(object).GroupKind() == manifest.StatefulSet
}

// RetainWhenScaled sets whenScaled: Retain in desired if either StatefulSet has whenScaled: Delete, and applying desired
// could start or finish a scale-down. It reports whether it did.
func RetainWhenScaled(desired, live *unstructured.Unstructured) bool {
	first, count := ordinals(desired)
	liveFirst, liveCount := number(live, 0, "spec", "ordinals", "start"), max(number(live, 0, "spec", "replicas"), number(live, 0, "status", "replicas"))
	if (!DeletesClaimsWhenScaled(desired) && !DeletesClaimsWhenScaled(live)) || (first <= liveFirst && first+count >= liveFirst+liveCount) {
		return false
	}
	return SetRetain(desired)
}

// RetainSurplusPods sets whenScaled: Retain in desired if it would adopt one of the named pods, only to remove it. That happens
// after a StatefulSet has been deleted with --cascade=orphan. It reports whether it did.
func RetainSurplusPods(desired *unstructured.Unstructured, pods []string) bool {
	first, count := ordinals(desired)
	surplus := slices.ContainsFunc(pods, func(pod string) bool {
		suffix, matches := strings.CutPrefix(pod, desired.GetName()+"-")
		ordinal, err := strconv.ParseInt(suffix, 10, 32)
		return matches && err == nil && (ordinal < first || ordinal >= first+count)
	})
	return surplus && SetRetain(desired)
}

// SetRetain sets whenScaled: Retain. A chart may have left the policy null, and then nothing can be set below it.
func SetRetain(desired *unstructured.Unstructured) bool {
	policy := whenScaled[:len(whenScaled)-1]
	if value, _, _ := unstructured.NestedFieldNoCopy(desired.Object, policy...); value == nil {
		unstructured.RemoveNestedField(desired.Object, policy...)
	}
	return unstructured.SetNestedField(desired.Object, "Retain", whenScaled...) == nil
}

// ordinals returns the range of a rendered StatefulSet's pods. Without replicas, an apply may reset the count to 1.
func ordinals(desired *unstructured.Unstructured) (first, count int64) {
	return number(desired, 0, "spec", "ordinals", "start"), number(desired, 1, "spec", "replicas")
}

func number(object *unstructured.Unstructured, fallback int64, fields ...string) int64 {
	if value, found, _ := unstructured.NestedInt64(object.Object, fields...); found {
		return value
	}
	return fallback
}
