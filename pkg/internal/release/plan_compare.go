package release

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/plan"
)

// comparison fills in a plan, by holding a revision against the cluster.
type comparison struct {
	*Release
	plan *plan.Plan
	// previous is the revision that runs. It has no objects if there is none.
	previous, next *content
	// hidden are the secrets of both.
	hidden cause.Secrets
}

// outlook is what applying one object would do.
type outlook struct {
	ref                          manifest.Ref
	fields                       []plan.Field
	added, regenerated, restarts bool
	warning                      *cause.Cause
}

func (r *Release) newComparison(ctx context.Context, next *content) (*comparison, error) {
	c := &comparison{Release: r, next: next, previous: &content{}, plan: &plan.Plan{Operator: r.operator.Name, To: next.revision.Chart()}}
	c.hidden = slices.Concat(r.valueSecrets, r.chartSecrets, next.secrets(nil))
	if good, found := r.anyHistory().LastGood(); found {
		var err error
		if c.previous, err = r.load(ctx, good); err != nil {
			return nil, err
		}
		c.plan.From = new(c.previous.revision.Chart())
		c.hidden = append(c.hidden, c.previous.secrets(next.revision.Note.Concealed)...)
	}
	slices.Sort(c.hidden)
	c.hidden = slices.Compact(c.hidden)
	c.plan.Images = plan.Images(c.previous.all(), next.all())
	for i, image := range c.plan.Images {
		c.plan.Images[i].Name = r.valueSecrets.Mask(image.Name)
	}
	return c, nil
}

// byRef gives the objects as they are applied.
func byRef(objects []*unstructured.Unstructured) map[manifest.Ref]*unstructured.Unstructured {
	found := make(map[manifest.Ref]*unstructured.Unstructured, len(objects))
	for _, object := range objects {
		object = object.DeepCopy()
		foldStringData(object)
		manifest.DropShadowedEnv(object)
		found[manifest.RefOf(object)] = object
	}
	return found
}

// compareObjects lists the objects that are added and changed. again are the objects of a second render.
func (c *comparison) compareObjects(ctx context.Context, again []*unstructured.Unstructured) error {
	var (
		mu                      sync.Mutex
		outlooks                = map[manifest.Ref]outlook{}
		first, second, recorded = byRef(c.next.objects), byRef(again), byRef(c.previous.objects)
	)
	refs := c.next.inventory().Where(func(item manifest.Item) bool { return first[item.Ref] != nil })
	err := inParallel(refs, func(item manifest.Item) error {
		o, err := c.foresee(ctx, first[item.Ref], second[item.Ref], recorded[item.Ref])
		mu.Lock()
		defer mu.Unlock()
		outlooks[item.Ref] = o
		return err
	})
	for _, item := range refs {
		c.list(outlooks[item.Ref])
	}
	return err
}

func (c *comparison) list(o outlook) {
	switch object := (plan.Object{Ref: o.ref, Fields: o.fields}); {
	case o.added:
		c.plan.Added = append(c.plan.Added, object)
	case len(o.fields) > 0:
		c.plan.Changed = append(c.plan.Changed, object)
	case o.regenerated:
		c.plan.Regenerated = append(c.plan.Regenerated, o.ref)
	}
	if o.restarts {
		c.plan.Restarts = append(c.plan.Restarts, o.ref)
	}
	if o.warning != nil {
		c.plan.Warnings = append(c.plan.Warnings, o.warning.Message(c.hidden))
	}
}

// foresee asks the API server what it would make of the object. Where it cannot tell, because the reader may not write,
// the schema is yet to come or Helm still holds the fields, the recorded manifest stands in for the cluster.
func (c *comparison) foresee(ctx context.Context, object, again, recorded *unstructured.Unstructured) (outlook, error) {
	o := outlook{ref: manifest.RefOf(object)}
	live, err := c.client.GetAs(ctx, object)
	if err != nil {
		return o, cluster.Explain(err, v1.ReasonApplyFailed, "read", o.ref)
	}
	if live == nil {
		_, random := plan.Pin(object, again, nil)
		o.added, o.fields = true, plan.Diff(nil, object, slices.Concat(c.hidden, random))
		return o, nil
	}

	before := live
	pinned, random := plan.Pin(object, again, live)
	var after *unstructured.Unstructured
	if takeOver, _ := ownership.TakeOver(meta.AsPartialObjectMetadata(live)); takeOver == nil || recorded == nil {
		desired := c.marked(pinned)
		desired.SetOwnerReferences(live.GetOwnerReferences())
		ownership.Yield(desired, live)
		if after, err = c.client.DryRun(ctx, desired); err != nil && !cluster.Refused(err) && !meta.IsNoMatchError(err) {
			return o, err
		}
		o.warning = c.foreseeRefusal(o.ref, err)
	}
	if after == nil {
		if recorded != nil {
			before = recorded
		}
		after, random = plan.Pin(object, again, before)
	}
	o.fields = plan.Diff(before, after, slices.Concat(c.hidden, random))
	o.regenerated = !reflect.DeepEqual(object.Object, pinned.Object)
	o.restarts = plan.Restarts(before, after) || plan.Restarts(pinned, object)
	return o, nil
}

// foreseeRefusal gives a warning if a dry run shows that the real write would fail too.
func (c *comparison) foreseeRefusal(ref manifest.Ref, err error) *cause.Cause {
	if !apierrors.IsInvalid(err) || c.Cluster.APIs.Custom(ref.GroupKind()) {
		return nil
	}
	switch immutable := immutableFields(err); {
	case len(immutable) == 0:
		return cause.New("", "The API server may refuse %s: %v.", ref, err)
	case c.operator.Spec.Recreate && !(manifest.Item{Ref: ref}).HoldsData():
		return cause.New("", "%s is deleted and made anew, because %s cannot change.", ref, cause.List(immutable))
	default:
		return cause.New("", "The API server will refuse %s, because %s cannot change. See spec.recreate.", ref, cause.List(immutable))
	}
}

// compareCRDs lists the CRDs that are added and changed, as they are once the upgrade has ended.
func (c *comparison) compareCRDs(ctx context.Context, d *draft) error {
	var differing []string
	for _, definition := range d.crds {
		ref := crdRef(definition.Name)
		live, err := c.client.GetCRD(ctx, definition.Name)
		if err != nil {
			return cluster.Explain(err, v1.ReasonApplyFailed, "read", ref)
		}
		if live == nil {
			c.plan.Added = append(c.plan.Added, plan.Object{Ref: ref})
			continue
		}
		if d.crdActions[definition.Name] != crd.Update {
			if definition.Differs(live) {
				differing = append(differing, definition.Name)
			}
			continue
		}
		next, err := definition.Typed()
		if err != nil {
			return err
		}
		change, differs := plan.CompareCRDs(live, next)
		if differs {
			c.plan.CRDs = append(c.plan.CRDs, change)
		}
		if fields := c.metadataDiff(live, next); differs || len(fields) > 0 {
			c.plan.Changed = append(c.plan.Changed, plan.Object{Ref: ref, Fields: fields})
		}
	}
	if len(differing) > 0 {
		c.plan.Warnings = append(c.plan.Warnings, "These CRDs differ from the chart's and stay as they are, because another installer or a newer chart wrote them: "+cause.List(differing)+".")
	}
	return nil
}

// metadataDiff compares the labels and annotations that the chart sets, or that the manager set for an earlier one.
func (c *comparison) metadataDiff(live, next *apiextensionsv1.CustomResourceDefinition) []plan.Field {
	held := ownership.FieldsOf(live, func(manager string) bool { return manager == ownership.FieldManager })
	before, after := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	charts := func(field string, have, want map[string]string) map[string]string {
		have = maps.Clone(have)
		maps.DeleteFunc(have, func(key, _ string) bool {
			_, wanted := want[key]
			return !wanted && (key == manifest.ResourcePolicyAnnotation || !held.Has(fieldpath.MakePathOrDie("metadata", field, key)))
		})
		return have
	}
	before.SetLabels(charts("labels", live.Labels, next.Labels))
	before.SetAnnotations(charts("annotations", live.Annotations, next.Annotations))
	after.SetLabels(next.Labels)
	after.SetAnnotations(next.Annotations)
	return plan.Diff(before, after, c.hidden)
}

// compareRights lists what the objects that are written allow, beyond what the revision that runs does.
func (c *comparison) compareRights(ctx context.Context, written []*unstructured.Unstructured) error {
	var foreign []*unstructured.Unstructured
	for _, ref := range slices.Concat(plan.ForeignRoles(c.previous.all()), plan.ForeignRoles(written)) {
		role, err := c.Cluster.GetWhole(ctx, ref)
		if err != nil {
			return cluster.Explain(err, v1.ReasonApplyFailed, "read", ref)
		}
		if role != nil {
			foreign = append(foreign, role)
		}
	}
	c.plan.Rights = plan.RightsGained(c.previous.all(), written, foreign)
	for _, right := range c.plan.Rights {
		for i, resource := range right.Resources {
			right.Resources[i] = c.valueSecrets.Mask(resource)
		}
	}
	return nil
}
