package planner

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

// includeLookups adds the data that an upgrade destroys if its templates look up objects after the change has written them.
// That is so for the files and upgrades that come before it, and in a second attempt for its own objects.
func (s *Session) includeLookups(ctx context.Context, operator *v1.Operator, result *plan.Plan, options Options) error {
	if result.Action != v1.ActionUpgrade {
		return nil
	}
	written := map[manifest.Ref]*unstructured.Unstructured{}
	maps.Copy(written, s.files)
	note := func(upgrades ...*plan.Plan) (noted []manifest.Ref) {
		for _, upgrade := range upgrades {
			for _, object := range slices.Concat(upgrade.Rendered.Objects, upgrade.Rendered.Hooks) {
				written[manifest.RefOf(object)], noted = object, append(noted, manifest.RefOf(object))
			}
			for _, ref := range upgrade.Cascade {
				written[ref], noted = nil, append(noted, ref)
			}
		}
		return noted
	}
	include := func(refs []manifest.Ref, reason string) error {
		if !slices.ContainsFunc(refs, result.Rendered.LooksUp) {
			return nil
		}
		other := *s
		other.settings.expected.Written = written
		return other.includeVariant(ctx, operator, nil, result, options, reason)
	}
	// Many charts look up their own password. For those one more render tells that nothing else would go.
	if len(renderedOperators(result))+len(s.readersOf(result.Rendered.Inventory.Refs().UnsortedList()))+len(result.Steps) == 0 {
		options.known = result.Rendered.Inventory
	}
	note(others(s.upgrades, result)...)
	if err := include(slices.Collect(maps.Keys(written)), "if what the chart looks up is changed first"); err != nil {
		return err
	}
	return include(note(result), "if the upgrade is tried again, and looks up what the first attempt has written")
}

// filesOf returns a change's objects other than Operators. A manifest has a namespace even if its kind has none.
func (s *Session) filesOf(change Change) map[manifest.Ref]*unstructured.Unstructured {
	files := map[manifest.Ref]*unstructured.Unstructured{}
	for _, m := range change.Others {
		object := m.Object.DeepCopy()
		if resource, served := s.Cluster.APIs.Catalog().Preferred(manifest.RefOf(object).GroupKind()); served && !resource.Namespaced {
			object.SetNamespace("")
		}
		files[manifest.RefOf(object)] = object
	}
	for _, object := range change.Configs {
		files[manifest.RefOf(object)] = object
	}
	return files
}
