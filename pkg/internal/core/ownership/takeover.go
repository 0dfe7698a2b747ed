package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
)

var (
	// helmManagers are the field managers that write a chart's fields. before-first-apply owns those of an object restored from a backup.
	helmManagers = sets.New(UpdateManager, "helm", "helm-controller", "before-first-apply")
	// plainInstallers write a chart's fields in an object that was applied without Helm.
	plainInstallers = sets.New("argocd-controller", "argocd-application-controller", "kustomize-controller", "kubectl", "kubectl-client-side-apply", "kubectl-create")
)

// AppliedFields returns the FieldsV1 JSON of the fields that the manager still owns from its last apply, or nil.
func AppliedFields(live metav1.Object) []byte {
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			return entry.FieldsV1.GetRawBytes()
		}
	}
	return nil
}

// EarlierInstallers returns a test for the entries of the object's managed fields that TakeOver transfers.
func EarlierInstallers(live metav1.Object) func(metav1.ManagedFieldsEntry) bool {
	installers := helmManagers.Union(annotationManagers(live, HelmReleaseAnnotation)).Delete(FieldManager)
	if !Applied(live) {
		installers = installers.Union(plainInstallers)
	}
	return func(entry metav1.ManagedFieldsEntry) bool {
		return installers.Has(entry.Manager) && entry.Subresource == ""
	}
}

// TakeOver returns the object's managed fields with the entries of earlier installers transferred to the manager, or nil
// if there are none. Without that, a field that they set and the chart drops would never be removed.
func TakeOver(live *metav1.PartialObjectMetadata) ([]metav1.ManagedFieldsEntry, error) {
	theirs := EarlierInstallers(live)
	if !slices.ContainsFunc(live.ManagedFields, theirs) {
		return nil, nil
	}
	merged := live.DeepCopy()
	merged.ManagedFields = append(merged.ManagedFields, keepEntries(live, theirs)...)
	// csaupgrade merges only one Update entry per field manager, and Helm 4 and Argo CD also write Apply entries.
	for {
		i := slices.IndexFunc(merged.ManagedFields, theirs)
		if i < 0 {
			return merged.ManagedFields, nil
		}
		const merging = FieldManager + "-takeover"
		merged.ManagedFields[i].Manager, merged.ManagedFields[i].Operation = merging, metav1.ManagedFieldsOperationUpdate
		if err := csaupgrade.UpgradeManagedFields(merged, sets.New(merging), FieldManager); err != nil {
			return nil, err
		}
	}
}

// AppliedFromFiles reports whether kubectl or a GitOps tool has applied the object, and so may prune it.
func AppliedFromFiles(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return plainInstallers.Has(entry.Manager) && entry.Subresource == ""
	})
}
