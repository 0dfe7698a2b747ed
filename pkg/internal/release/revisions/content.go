package revisions

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// Content is a revision with its objects parsed and their namespaces defaulted.
type Content struct {
	Revision *record.Revision
	Objects  []*unstructured.Unstructured
	Hooks    []record.Hook
	// Repeated are the objects that the manifest has more than once. Objects has only the last copy, which wins in Helm too.
	Repeated []manifest.Ref
}

// Parse parses a revision's objects and hooks. upcoming are CRDs that the cluster may not have yet.
func (s *Store) Parse(revision *record.Revision, upcoming []crd.Definition) (*Content, error) {
	objects, objectsErr := revision.Objects()
	hooks, hooksErr := revision.Hooks()
	if err := errors.Join(objectsErr, hooksErr); err != nil {
		return nil, cause.New(v1.ReasonRenderFailed, "The manifest of revision %d cannot be read: %v. Check the chart with `helm template`.", revision.Number(), err)
	}
	parsed := &Content{Revision: revision, Objects: objects, Hooks: hooks}
	s.DefaultNamespaces(parsed, upcoming)
	s.applier.MaskRevisionSecrets(revision, parsed.All())
	parsed.shareKeep()
	parsed.dropRepeated()
	return parsed, nil
}

// shareKeep keeps an object if any copy of it is kept, among the objects or the hooks. Applying another copy would remove the annotation.
func (c *Content) shareKeep() {
	all := c.All()
	kept := map[manifest.Ref]*unstructured.Unstructured{}
	for _, object := range all {
		if manifest.Kept(object) {
			kept[manifest.RefOf(object)] = object
		}
	}
	for _, object := range all {
		if twin := kept[manifest.RefOf(object)]; twin != nil && !manifest.Kept(object) {
			ownership.CopyKeep(object, twin)
		}
	}
}

func (c *Content) dropRepeated() {
	last := map[manifest.Ref]*unstructured.Unstructured{}
	for _, object := range c.Objects {
		ref := manifest.RefOf(object)
		if last[ref] != nil && !slices.Contains(c.Repeated, ref) {
			c.Repeated = append(c.Repeated, ref)
		}
		last[ref] = object
	}
	c.Objects = slices.DeleteFunc(c.Objects, func(object *unstructured.Unstructured) bool { return last[manifest.RefOf(object)] != object })
}

// DefaultNamespaces defaults the namespace of namespaced objects to the release namespace, and clears that of cluster-scoped ones.
func (s *Store) DefaultNamespaces(content *Content, upcoming []crd.Definition) {
	for _, object := range content.All() {
		kind := manifest.RefOf(object).GroupKind()
		resource, served := s.applier.Cluster.APIs.Catalog().Preferred(kind)
		namespaced := resource.Namespaced || !served
		if i := slices.IndexFunc(upcoming, func(d crd.Definition) bool { return d.Kind == kind }); i >= 0 && !served {
			namespaced = upcoming[i].Namespaced
		}
		if !namespaced {
			object.SetNamespace("")
		} else if object.GetNamespace() == "" {
			object.SetNamespace(s.applier.Operator.Spec.Namespace)
		}
	}
}

// Load reads and parses a record. If the record is corrupt, the result only lists the objects found in the cluster, as leftovers.
func (s *Store) Load(ctx context.Context, head record.Head) (*Content, error) {
	revision, err := s.applier.Records.Load(ctx, head)
	if err == nil {
		if head.Progress == nil {
			revision.DropCRDs()
		}
		if parsed, err := s.Parse(revision, nil); err == nil {
			return parsed, nil
		}
	} else if !errors.Is(err, record.ErrCorrupt) {
		return nil, err
	}
	revision = record.Placeholder(head)
	revision.Note.Leftovers, err = s.FindByLabel(ctx)
	return &Content{Revision: revision}, err
}

// All returns the objects and the hooks.
func (c *Content) All() []*unstructured.Unstructured {
	all := slices.Clone(c.Objects)
	for _, hook := range c.Hooks {
		all = append(all, hook.Object)
	}
	return all
}

// HooksToRun returns the hooks of the events, unless the spec disables them.
func (c *Content) HooksToRun(spec *v1.OperatorSpec, events ...record.HookEvent) (hooks []record.Hook) {
	for _, event := range events {
		for _, hook := range c.Hooks {
			if hook.RunsOn(event) && !spec.DisableHooks && (event != record.TestEvent || spec.Test) {
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

// ObjectsToApply returns the objects, and the hooks that run on the events.
func (c *Content) ObjectsToApply(spec *v1.OperatorSpec, events ...record.HookEvent) []*unstructured.Unstructured {
	return (&Content{Objects: c.Objects, Hooks: c.HooksToRun(spec, events...)}).All()
}

// Inventory lists the revision's own objects, hooks and CRDs included.
func (c *Content) Inventory() manifest.Inventory {
	var items manifest.Inventory
	for _, use := range c.Revision.Note.CRDs {
		// A record that Helm wrote may have a CRD twice.
		use.Keep = slices.Contains(c.Revision.Note.CRDs, crd.Use{Name: use.Name, Keep: true})
		items = append(items, use.Item())
	}
	for i, object := range c.All() {
		item := manifest.ItemOf(object)
		item.Hook = i >= len(c.Objects)
		items = append(items, item)
	}
	return manifest.Inventory{}.Union(items)
}

// OperatedKinds returns the CRD names of the custom kinds whose status the revision's roles may write, and of the CRDs that it skips.
func (c *Content) OperatedKinds() []string {
	kinds := sets.New(crd.Names(c.Revision.Note.SkippedCRDs)...)
	for _, resource := range manifest.StatusWritable(c.Objects) {
		if !kube.IsBuiltIn(resource.Group) {
			kinds.Insert(resource.String())
		}
	}
	return sets.List(kinds.Delete(manifest.OperatorCRD).Delete(manifest.RolloutCRD))
}

// Kinds returns the revision's kinds: those whose CRDs it installs, and those that it operates.
func (c *Content) Kinds() []string {
	return sets.List(sets.New(c.OperatedKinds()...).Insert(crd.Names(c.Revision.Note.CRDs)...))
}
