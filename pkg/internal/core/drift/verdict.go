package drift

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// Verdict describes how an object differs from the chart. Each field completes a sentence that starts with the object's name.
type Verdict struct {
	// Correctable is the drift that reapplying the object would undo.
	Correctable string
	// Uncorrected is the drift that the manager leaves alone.
	Uncorrected string
}

// Judge compares desired with live, which is nil if the object is missing. It also edits desired into what a correction should apply:
// without the fields that the pointers exempt, or that would undo a manual scale to 0. differing is Paths, or a refinement of it.
func Judge(desired, live *unstructured.Unstructured, claimant ownership.Claimant, pointers []string, differing func(desired, live *unstructured.Unstructured) []string) (verdict Verdict) {
	switch {
	case live == nil && manifest.RefOf(desired).GroupKind() == manifest.Job:
		// A Job that has run may be cleaned up, and must not run again.
		return verdict
	case live == nil:
		return Verdict{Correctable: "was deleted"}
	case live.GetDeletionTimestamp() != nil:
		return Verdict{Uncorrected: "is being deleted"}
	case claimant.LostToRelease(live), !claimant.Owns(live) && ownership.HolderOf(live) != ownership.Holder{}:
		return Verdict{Uncorrected: "now belongs to " + claimant.HolderOf(live).String()}
	}
	manifest.FoldStringData(desired)
	IgnorePaths(desired, live, pointers)
	if PreserveScaleToZero(desired, live) {
		verdict.Uncorrected = "was scaled to 0 by hand, and is left so"
	}
	if paths := differing(desired, live); len(paths) > 0 {
		verdict.Correctable = "was edited at " + cause.List(paths)
	}
	return verdict
}
