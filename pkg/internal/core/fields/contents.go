package fields

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// SpareContents rewrites the managed fields of live, so that taking over from an installer removes no contents that no chart has had.
// Whoever restores an object from a backup looks like an installer, and holds all that operators and people had added to it.
// hasContents is false for a kind that is wholly the chart's, of which only the finalizers and the replicas are spared.
func SpareContents(live metav1.Object, desired *unstructured.Unstructured, earlier []*unstructured.Unstructured, hasContents bool) (err error) {
	entries, takenOver := slices.Clone(live.GetManagedFields()), ownership.EarlierInstallers(live)
	for i, entry := range live.GetManagedFields() {
		if !takenOver(entry) || entry.Manager == ownership.UpdateManager {
			continue
		}
		held, spared := ownership.FieldsIn(entry), fieldpath.NewSet()
		for path := range held.All() {
			if isContent(live, path, hasContents) && !isCharts(path, desired, earlier) {
				spared.Insert(path.Copy())
			}
		}
		if spared.Empty() {
			continue
		}
		if entries[i].FieldsV1, err = encode(held.Difference(spared)); err != nil {
			return err
		}
		at := slices.IndexFunc(entries, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == ownership.SparedManager && other.APIVersion == entry.APIVersion
		})
		if at < 0 {
			at, entries = len(entries), append(entries, metav1.ManagedFieldsEntry{
				Manager: ownership.SparedManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: entry.APIVersion, FieldsType: entry.FieldsType,
			})
		}
		if entries[at].FieldsV1, err = encode(spared.Union(ownership.FieldsIn(entries[at]))); err != nil {
			return err
		}
	}
	live.SetManagedFields(entries)
	return nil
}

// isContent leaves out the labels and annotations of an object that is new to the manager: Argo CD and Flux know their own by those.
func isContent(live metav1.Object, path fieldpath.Path, hasContents bool) bool {
	switch section, name := nameAt(path, 1), nameAt(path, -1); {
	case nameAt(path, 0) != "metadata":
		return hasContents || path.Equals(Replicas)
	case section == "labels" || section == "annotations":
		return hasContents && ownership.HolderOf(live).Operator != "" && !ownership.IsMark(name) && name != manifest.ResourcePolicyAnnotation
	default:
		return section == "finalizers"
	}
}

// isCharts reports whether the chart sets a field or has dropped it. A key of a Secret or a ConfigMap that it leaves empty is for others to fill.
func isCharts(path fieldpath.Path, desired *unstructured.Unstructured, earlier []*unstructured.Unstructured) bool {
	charts, kind := append(slices.Clone(earlier), desired), manifest.RefOf(desired).GroupKind()
	if kind == manifest.Secret || kind == manifest.ConfigMap || nameAt(path, 0) == "metadata" {
		return slices.ContainsFunc(charts, func(object *unstructured.Unstructured) bool {
			value := Get(object.Object, path)
			return value != nil && (value != "" || nameAt(path, 0) == "metadata")
		})
	}
	// What the chart has dropped or set to null goes with all that is below it, such as defaults.
	for depth := 1; depth <= len(path); depth++ {
		if at := path[:depth]; Get(desired.Object, at) == nil {
			parent, _ := Get(desired.Object, at[:depth-1]).(map[string]any)
			_, isNull := parent[nameAt(at, -1)]
			return isNull || slices.ContainsFunc(earlier, func(object *unstructured.Unstructured) bool { return Get(object.Object, at) != nil })
		}
	}
	return true
}

// Overwritten returns the fields that somebody else has set, and to which the chart is the first to give another value. No record
// has their present values. recorded is the object in the deployed revision, or nil.
func Overwritten(desired, live, recorded *unstructured.Unstructured) (paths []string) {
	for _, field := range heldByOthers(live) {
		wanted := Get(desired.Object, field.path)
		isNew := wanted != nil && (recorded == nil || Get(recorded.Object, field.path) == nil)
		// Whoever has created an empty map holds it, and loses nothing when the chart fills it.
		_, isMap := wanted.(map[string]any)
		if isNew && !isMap && nameAt(field.path, 0) != "metadata" && !reflect.DeepEqual(wanted, Get(live.Object, field.path)) {
			paths = append(paths, strings.TrimPrefix(field.path.String(), "."))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
