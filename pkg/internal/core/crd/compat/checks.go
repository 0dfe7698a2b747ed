// Package compat checks whether a CRD change would make existing instances (custom resources) lose fields or become
// invalid. It uses the API server's own pruning, defaulting, validation and CEL code.
package compat

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
)

type definition = apiextensionsv1.CustomResourceDefinition

// Check is one scan of a CRD's instances.
type Check struct {
	// Version is the API version in which to read the instances.
	Version string

	before  *Schema
	targets []target
	// unreadable, if set, is why no instance could be read after the change.
	unreadable string
}

// target is a schema that the API server will apply to the instances.
type target struct {
	*Schema
	lossOnly bool
}

// Checks returns the scans that a change needs. A change that cannot affect stored data needs none.
//
// The API server applies the new schema of an instance's stored version on every read, and the schema of the new storage
// version on the next write. The output of a new conversion webhook cannot be predicted.
func Checks(live, next *definition) []Check {
	readable := crd.ReadVersion(live)
	if readable == "" {
		return nil
	}
	if why := unreadable(live, next); why != "" {
		return []Check{{Version: readable, unreadable: why}}
	}

	storage := crd.Storage(next)
	readVersions := slices.Clone(live.Status.StoredVersions)
	if crd.HasWebhook(live) && crd.HasWebhook(next) && apihelpers.HasServedCRDVersion(live, storage) {
		readVersions = append(readVersions, storage)
	}
	for i, version := range readVersions {
		if !apihelpers.HasServedCRDVersion(live, version) {
			readVersions[i] = readable
		}
	}
	slices.Sort(readVersions)
	readVersions = slices.Compact(readVersions)

	var checks []Check
	for _, version := range readVersions {
		check := Check{Version: version, before: NewSchema(live, version)}
		if changed(live, next, version) {
			check.targets = append(check.targets, target{Schema: NewSchema(next, version)})
		}
		if version != storage && !crd.HasWebhook(next) {
			// An instance that is already stored in the new version lacks that version's own fields when it is read in this one.
			check.targets = append(check.targets, target{Schema: NewSchema(next, storage), lossOnly: slices.Contains(readVersions, storage)})
		}
		if through := crd.ReadVersion(next); through != storage && through != version && apihelpers.HasServedCRDVersion(live, storage) && !crd.HasWebhook(next) {
			// The storage version stops being served, so every write passes through another.
			check.targets = append(check.targets, target{Schema: NewSchema(next, through), lossOnly: true})
		}
		if len(check.targets) > 0 {
			checks = append(checks, check)
		}
	}
	return checks
}

// StorageCheck finds the fields that instances read in version would lose if they were stored as storage without conversion.
func StorageCheck(live *definition, version, storage string) Check {
	return Check{Version: version, before: NewSchema(live, version), targets: []target{{Schema: NewSchema(live, storage), lossOnly: true}}}
}

// SchemaCheck finds how next's schema of a version affects the instances that are read in that version.
func SchemaCheck(live, next *definition, version string) Check {
	return Check{Version: version, before: NewSchema(live, version), targets: []target{{Schema: NewSchema(next, version)}}}
}

// LossesOnly returns a copy of the check that looks only for lost fields, and skips validation.
func (c Check) LossesOnly() Check {
	c.targets = slices.Clone(c.targets)
	for i := range c.targets {
		c.targets[i].lossOnly = true
	}
	return c
}

func unreadable(live, next *definition) string {
	switch {
	case crd.ReadVersion(next) == "":
		return "no version would be served"
	case live.Spec.Scope != next.Spec.Scope:
		return "the scope changes"
	case live.Spec.Names.Kind != next.Spec.Names.Kind:
		return "the kind is renamed"
	default:
		return ""
	}
}

// changed reports whether next still has the version, but with a different schema.
func changed(live, next *definition, version string) bool {
	before, _ := apihelpers.GetSchemaForVersion(live, version)
	after, err := apihelpers.GetSchemaForVersion(next, version)
	return err == nil && !equality.Semantic.DeepEqual(before, after)
}
