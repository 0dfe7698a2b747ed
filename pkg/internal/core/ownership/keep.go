package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

const (
	// StampAnnotation marks a helm.sh/resource-policy annotation as the manager's, to distinguish it from a user's. The pair
	// is called the stamp: it stops Helm from deleting the object, but not the manager.
	StampAnnotation = v1.Group + "/resource-policy-note"
	stampNote       = "This helm.sh/resource-policy is for Helm alone, so that helm rollback leaves the object. " +
		"To keep the operator manager from deleting it too, annotate it with " + v1.KeepAnnotation + "=true."
	// ChartAnnotation names the chart that wrote a CRD.
	ChartAnnotation = v1.Group + "/chart"

	// keepManager is the field manager that owns a user's keep annotation after the manager has taken over their other fields.
	keepManager = FieldManager + "-keep"
)

// chartWriters are the field managers whose keep annotation comes from a chart.
var chartWriters = sets.New(FieldManager, UpdateManager, "helm", "helm-controller")

// NeedsStamp reports whether Mark stamps objects of the kind. A CRD needs the stamp only if it comes from a template.
func NeedsStamp(kind schema.GroupKind) bool {
	return manifest.IsDataKind(kind) && kind != manifest.CRD
}

// StampAnnotations returns the annotations that stop Helm, but not the manager, from deleting an object.
func StampAnnotations() map[string]string {
	return map[string]string{manifest.ResourcePolicyAnnotation: manifest.KeepPolicy, StampAnnotation: stampNote}
}

// Stamp adds the StampAnnotations to a rendered object, unless the chart already sets Helm's keep annotation on it.
func Stamp(object metav1.Object) {
	if !manifest.KeptForHelm(object) {
		Annotate(object, StampAnnotations())
		return
	}
	// `helm uninstall` accepts any spelling, but `helm upgrade` and `helm rollback` only this one.
	Annotate(object, map[string]string{manifest.ResourcePolicyAnnotation: manifest.KeepPolicy})
}

// Kept reports whether a live object has a keep annotation other than the manager's stamp.
func Kept(live metav1.Object) bool {
	return manifest.KeptForManager(live) || (manifest.KeptForHelm(live) && !stamped(live))
}

// stamped reports whether Helm's keep annotation is only the manager's stamp. A tool that restores a backup owns that
// annotation too, but unlike a user it also owns StampAnnotation.
func stamped(live metav1.Object) bool {
	annotations, managers := live.GetAnnotations(), annotationManagers(live, manifest.ResourcePolicyAnnotation)
	if annotations[StampAnnotation] == "" {
		// The manager's first version stamped templated CRDs without StampAnnotation. After a restore from a backup, that looks
		// like a user's keep annotation.
		return annotations[ChartAnnotation] != "" && annotations[HelmReleaseAnnotation] != "" && managers.Equal(sets.New(FieldManager))
	}
	return annotationManagers(live, StampAnnotation).IsSuperset(managers.Delete(FieldManager))
}

// KeptByUser reports whether the object has a keep annotation that does not come from a chart alone.
func KeptByUser(live metav1.Object) bool {
	setByUser := func(annotation string) bool {
		managers := annotationManagers(live, annotation)
		return managers.Len() == 0 || !chartWriters.IsSuperset(managers)
	}
	return (manifest.KeptForManager(live) && setByUser(v1.KeepAnnotation)) ||
		(manifest.KeptForHelm(live) && !stamped(live) && setByUser(manifest.ResourcePolicyAnnotation))
}

// KeptByFiles reports whether the object's keep annotations come from applied files alone, so that a file without them removes them.
func KeptByFiles(live metav1.Object) bool {
	managers := annotationManagers(live, v1.KeepAnnotation)
	if !stamped(live) {
		managers = managers.Union(annotationManagers(live, manifest.ResourcePolicyAnnotation))
	}
	return managers.Len() > 0 && !slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || plainInstallers.Has(entry.Manager)
		return managers.Has(entry.Manager) && (!applies || entry.Manager == FieldManager)
	})
}

// PreserveUserKeep edits desired so that applying it neither adds owner references to an object that a user keeps, nor
// replaces their keep annotation with the stamp or with a value from the chart.
func PreserveUserKeep(desired *unstructured.Unstructured, live metav1.Object) {
	if !KeptByUser(live) {
		return
	}
	desired.SetOwnerReferences(ForeignReferences(desired))
	annotations := desired.GetAnnotations()
	if manifest.KeptForManager(live) && !manifest.KeptForManager(desired) {
		delete(annotations, v1.KeepAnnotation)
	}
	if manifest.KeptForHelm(live) && !stamped(live) && (!manifest.KeptForHelm(desired) || stamped(desired)) {
		delete(annotations, manifest.ResourcePolicyAnnotation)
		delete(annotations, StampAnnotation)
	}
	desired.SetAnnotations(annotations)
}

// CopyKeep gives an object the keep annotations of another copy of it, which may be rendered or live. It does not copy the stamp.
func CopyKeep(to, from metav1.Object) {
	if manifest.KeptForManager(from) {
		Annotate(to, map[string]string{v1.KeepAnnotation: "true"})
	}
	if manifest.KeptForHelm(from) && !stamped(from) {
		Annotate(to, map[string]string{manifest.ResourcePolicyAnnotation: manifest.KeepPolicy})
	}
}

// keepEntries returns the managed fields entries that preserve a user's keep annotations through TakeOver. Without them,
// the manager's next apply would remove the annotations as fields that the chart has dropped.
func keepEntries(live metav1.Object, takenOver func(metav1.ManagedFieldsEntry) bool) []metav1.ManagedFieldsEntry {
	keeps := fieldpath.NewSet(annotationPath(v1.KeepAnnotation))
	if !stamped(live) {
		keeps.Insert(annotationPath(manifest.ResourcePolicyAnnotation))
	}
	for _, entry := range slices.Backward(live.GetManagedFields()) {
		if !takenOver(entry) || chartWriters.Has(entry.Manager) {
			continue
		}
		owned := keeps.Intersection(FieldsOf(live, func(manager string) bool { return manager == entry.Manager }))
		if encoded, err := owned.ToJSON(); err == nil && !owned.Empty() {
			entry.Manager, entry.Operation, entry.FieldsV1 = keepManager, metav1.ManagedFieldsOperationUpdate, metav1.NewFieldsV1(string(encoded))
			return []metav1.ManagedFieldsEntry{entry}
		}
	}
	return nil
}

func annotationPath(key string) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", key)
}

func annotationManagers(live metav1.Object, key string) sets.Set[string] {
	managers := sets.New[string]()
	for _, entry := range live.GetManagedFields() {
		if FieldsOf(live, func(manager string) bool { return manager == entry.Manager }).Has(annotationPath(key)) {
			managers.Insert(entry.Manager)
		}
	}
	return managers
}
