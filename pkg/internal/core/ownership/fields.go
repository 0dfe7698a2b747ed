package ownership

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// PluginFieldManager is the plugin's field manager. It does not start with "kubectl", because Flux removes what those have written.
const PluginFieldManager = "operator-manager-cli"

// HubFieldManager is the field manager of a hub's writes to its members.
const HubFieldManager = "operator-manager-hub"

// SparedManager holds the fields that an earlier installer had written and no chart accounts for, so that no apply removes them.
const SparedManager = "operator-manager-spared"

// Writer is the sort of field manager that holds a field.
type Writer int

const (
	// Installer writes a chart's own values, so its fields are the chart's.
	Installer Writer = iota
	// Person works through kubectl, k9s or a browser.
	Person
	// Program is any other, such as an operator or an autoscaler.
	Program
)

// WriterOf returns the sort of one of the object's field managers.
func WriterOf(live metav1.Object, manager string) Writer {
	switch {
	case WritesCharts(manager) || holdsReleaseName(live, manager):
		return Installer
	case IsPersonsTool(manager):
		return Person
	case plainInstallers.Has(manager):
		return Installer
	default:
		return Program
	}
}

// WritesCharts reports whether a field manager is known by its name to write nothing but a chart's fields.
func WritesCharts(manager string) bool { return manager == FieldManager || helmManagers.Has(manager) }

// IsPersonsTool reports whether a field manager is kubectl, the plugin, k9s or a browser, whose user agent starts with Mozilla.
func IsPersonsTool(manager string) bool {
	return strings.HasPrefix(manager, "kubectl") || manager == PluginFieldManager || manager == "k9s" || manager == "Mozilla"
}

// holdsReleaseName recognizes Helm inside another program, such as Terraform, which gives the field manager its own name.
func holdsReleaseName(live metav1.Object, manager string) bool {
	return FieldsOf(live, func(name string) bool { return name == manager }).Has(annotationPath(HelmReleaseAnnotation))
}

// Applied reports whether the manager has applied the object. Labels do not prove that, because controllers copy them.
func Applied(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == FieldManager })
}

// FieldsOf returns the fields that the matching field managers own.
func FieldsOf(live metav1.Object, match func(manager string) bool) *fieldpath.Set {
	fields := fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		if match(entry.Manager) {
			fields = fields.Union(FieldsIn(entry))
		}
	}
	return fields
}

// FieldsIn returns the fields of one entry of managedFields.
func FieldsIn(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return fields
}
