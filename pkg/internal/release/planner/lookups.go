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
	include := func(written objectsByRef, reason string) error {
		other := *s
		other.settings.expected.Written = written
		return other.includeVariant(ctx, operator, nil, result, s.unlessRenderedAlike(result, options), reason)
	}
	looksUpAny := func(written objectsByRef) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(written)), result.Rendered.LooksUp)
	}
	written := s.files
	for _, upgrade := range others(s.upgrades, result) {
		written = afterUpgrade(written, upgrade)
	}
	if looksUpAny(written) {
		if err := include(written, "if what the chart looks up is changed first"); err != nil {
			return err
		}
	}
	if !looksUpAny(afterUpgrade(nil, result)) {
		return nil
	}
	return include(afterUpgrade(written, result), "if the upgrade is tried again, and looks up what the first attempt has written")
}

// objectsByRef is the type of apply.ExpectedChanges.Written.
type objectsByRef = map[manifest.Ref]*unstructured.Unstructured

// afterUpgrade returns a copy of written with what the upgrade writes and deletes.
func afterUpgrade(written objectsByRef, upgrade *plan.Plan) objectsByRef {
	after := objectsByRef{}
	maps.Copy(after, written)
	for _, object := range slices.Concat(upgrade.Rendered.Objects, upgrade.Rendered.Hooks) {
		after[manifest.RefOf(object)] = object
	}
	for _, ref := range upgrade.Cascade {
		after[ref] = nil
	}
	return after
}

// unlessRenderedAlike lets a variant end after one render if that has the plan's objects, and no other Operator depends on their contents.
// Many charts look up their own password, and must not be planned twice for that.
func (s *Session) unlessRenderedAlike(result *plan.Plan, options Options) Options {
	if len(renderedOperators(result))+len(s.readersOf(result.Rendered.Inventory.Refs().UnsortedList()))+len(result.Steps) == 0 {
		options.known = result.Rendered.Inventory
	}
	return options
}

// filesOf returns a change's objects other than Operators. A manifest has a namespace even if its kind has none.
func (s *Session) filesOf(change Change) objectsByRef {
	files := objectsByRef{}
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
