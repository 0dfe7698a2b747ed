package release

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// content is a revision with its objects parsed, and placed in their namespaces.
type content struct {
	revision *record.Revision
	objects  []*unstructured.Unstructured
	hooks    []record.Hook
}

// parse reads a revision's objects. upcoming are CRDs that the cluster may not have yet.
func (r *Release) parse(revision *record.Revision, upcoming []crd.Definition) (*content, error) {
	objects, objectsErr := revision.Objects()
	hooks, hooksErr := revision.Hooks()
	if err := errors.Join(objectsErr, hooksErr); err != nil {
		return nil, cause.New(v1.ReasonRenderFailed, "The manifest of revision %d cannot be read: %v. Check the chart with `helm template`.", revision.Number(), err)
	}
	parsed := &content{revision: revision, objects: objects, hooks: hooks}
	for _, object := range parsed.all() {
		r.place(object, upcoming)
	}
	return parsed, nil
}

// place gives a namespaced object the release's namespace if it names none, and takes it from a cluster-scoped one.
func (r *Release) place(object *unstructured.Unstructured, upcoming []crd.Definition) {
	kind := manifest.RefOf(object).GroupKind()
	resource, served := r.Cluster.APIs.Catalog().Preferred(kind)
	namespaced := resource.Namespaced || !served
	if i := slices.IndexFunc(upcoming, func(d crd.Definition) bool { return d.Kind == kind }); i >= 0 && !served {
		namespaced = upcoming[i].Namespaced
	}
	if !namespaced {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(r.operator.Spec.Namespace)
	}
}

// load reads a record. Of a corrupt one, the objects in the cluster are all that can be known.
func (r *Release) load(ctx context.Context, head record.Head) (*content, error) {
	revision, err := r.Records.Load(ctx, head)
	if err == nil {
		if head.Progress == nil {
			revision.DropCRDs()
		}
		if parsed, err := r.parse(revision, nil); err == nil {
			return parsed, nil
		}
	} else if !errors.Is(err, record.ErrCorrupt) {
		return nil, err
	}
	revision = record.Blank(head)
	revision.Note.Leftovers, err = r.sweep(ctx)
	return &content{revision: revision}, err
}

func (c *content) all() []*unstructured.Unstructured {
	all := slices.Clone(c.objects)
	for _, hook := range c.hooks {
		all = append(all, hook.Object)
	}
	return all
}

func (c *content) hooksOn(event record.HookEvent) []record.Hook {
	return slices.DeleteFunc(slices.Clone(c.hooks), func(hook record.Hook) bool { return !hook.RunsOn(event) })
}

// hooksToRun gives the hooks of an event, unless the spec turns them off.
func (r *Release) hooksToRun(c *content, event record.HookEvent) []record.Hook {
	if spec := &r.operator.Spec; spec.DisableHooks || (event == record.TestEvent && !spec.Test) {
		return nil
	}
	return c.hooksOn(event)
}

// inventory lists the revision's own objects, hooks and CRDs included.
func (c *content) inventory() manifest.Inventory {
	var items manifest.Inventory
	for _, use := range c.revision.Note.CRDs {
		items = append(items, crdItem(use))
	}
	for i, object := range c.all() {
		item := manifest.ItemOf(object)
		item.Hook = i >= len(c.objects)
		items = append(items, item)
	}
	return manifest.Inventory{}.Union(items)
}

func crdItem(use crd.Use) manifest.Item {
	return manifest.Item{Ref: manifest.NewRef(manifest.CRD, "", use.Name), Keep: use.Keep}
}
