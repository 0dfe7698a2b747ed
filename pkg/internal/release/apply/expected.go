package apply

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// ExpectedChanges is what the other parts of a change may have done before the part that is being previewed begins.
type ExpectedChanges struct {
	// Removed are the objects that the upgrades delete. KeepRemoved are those that they apply without a keep annotation.
	Removed, KeepRemoved sets.Set[manifest.Ref]
	// Untied are the objects that other releases leave behind, without the manager's owner references.
	Untied sets.Set[manifest.Ref]
	// Upgrading are the Operators whose upgrade leads to the plan that is being made. RollingBack are those of them that go back.
	Upgrading, RollingBack sets.Set[string]
	// Pruned are the Operators that the change deletes.
	Pruned sets.Set[string]
	// Applies reports whether the change applies an Operator or its values, so that it may thus have been upgraded first.
	Applies func(name string) bool
	// Creates reports whether the change brings a ConfigMap or a Secret. APIVersions are what it adds to .Capabilities.APIVersions.
	Creates     func(manifest.Ref) bool
	APIVersions []string
	// RemovedAPIVersions are what the change takes out of .Capabilities.APIVersions.
	RemovedAPIVersions []string
	// AppliedWithoutKeep are the objects that the change's files have without a keep annotation.
	AppliedWithoutKeep sets.Set[manifest.Ref]
	// Written are the objects that a template's lookup finds as the change writes them, and nil for those that it deletes.
	Written map[manifest.Ref]*unstructured.Unstructured
	// Objects are what the upgrades apply, by Operator.
	Objects map[string][]*unstructured.Unstructured
	// CRDs and Namespaces are those that the change brings.
	CRDs       []crd.Definition
	Namespaces sets.Set[string]
	// GoneSharers are Operators that have been deleted, and have handed their CRDs to the remaining users.
	GoneSharers sets.Set[string]
	// Releases are the releases that are inherited or upgraded, by ownership.Owner.ReleaseRef.
	Releases map[manifest.Ref]ExpectedRelease
}

// ExpectedRelease is how a release will differ from its records.
type ExpectedRelease struct {
	// Holder is the Operator that will have inherited or adopted it, or "". Predecessors are those that pass it on.
	Holder       string
	Predecessors []string
	// Upgraded is true if there will be later revisions, and Inventory lists their objects.
	Upgraded  bool
	Inventory manifest.Inventory
	// Taken are the objects that those revisions write in any case, and Wanted those that they adopt if they may.
	Taken, Wanted sets.Set[manifest.Ref]
	// Left are the objects that the earlier steps of an upgrade drop but do not delete.
	Left sets.Set[manifest.Ref]
}

// ExpectedRelease returns what a preview expects of the Operator's release. For the manager itself that is the zero value.
func (a *Applier) ExpectedRelease() ExpectedRelease {
	return a.Expected.Releases[ownership.Owner{Namespace: a.Operator.Spec.Namespace, Release: a.Operator.ReleaseName()}.ReleaseRef()]
}

// expectsToOwn reports whether a live object will belong to the release once the expected changes have been made.
func (a *Applier) expectsToOwn(ref manifest.Ref, live metav1.Object) bool {
	expected, holder := a.ExpectedRelease(), ownership.HolderOf(live).Operator
	if slices.Contains(expected.Predecessors, holder) || expected.Taken.Has(ref) {
		return true
	}
	if !expected.Wanted.Has(ref) {
		return false
	}
	claimant := a.Claimant()
	claimant.Adopts = true
	other, exists := a.Operators.Get(holder)
	return claimant.MayAdopt(live) || (exists && other.DeletionTimestamp != nil && deletion.Policy(other, a.DefaultDeletionPolicy) != v1.DeletionOrphan)
}

// APIVersionsAfter returns .Capabilities.APIVersions as they will be, given the present ones.
func (e *ExpectedChanges) APIVersionsAfter(present []string) []string {
	return slices.DeleteFunc(slices.Concat(present, e.APIVersions), func(entry string) bool { return slices.Contains(e.RemovedAPIVersions, entry) })
}
