package release

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
)

const (
	eventFieldsDropped = "FieldsDropped"
	// maxMends is how many grounds for refusal one object can have, which the API server names one at a time.
	maxMends = 3
)

// applyObjects applies the revision's objects kind by kind, in Helm's order. An object that has to wait, as for the
// chart's own webhook, holds up no other: one of those may be what it waits for.
func (a *attempt) applyObjects(ctx context.Context) error {
	defer func(started time.Time) { a.Applied(time.Since(started)) }(time.Now())
	var (
		mu   sync.Mutex
		wait error
	)
	rest := slices.DeleteFunc(slices.Clone(a.objects), func(object *unstructured.Unstructured) bool {
		_, applied := a.applied[manifest.RefOf(object)]
		return applied
	})
	for len(rest) > 0 {
		size := slices.IndexFunc(rest, func(object *unstructured.Unstructured) bool { return object.GetKind() != rest[0].GetKind() })
		if size < 0 {
			size = len(rest)
		}
		err := inParallel(rest[:size], func(object *unstructured.Unstructured) error {
			written, err := a.applyObject(ctx, object)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				a.applied[manifest.RefOf(object)] = cluster.MarkOf(written).Fields
			}
			return err
		})
		if err != nil && !cause.Is(err, cause.Waiting) {
			return err
		}
		if wait == nil {
			wait = err
		}
		rest = rest[size:]
	}
	a.progress.Signature = 0
	for ref, fields := range a.applied {
		a.progress.Signature += signatureOf(ref, fields, "")
	}
	return wait
}

func (a *attempt) applyObject(ctx context.Context, object *unstructured.Unstructured) (*metav1.PartialObjectMetadata, error) {
	ref := manifest.RefOf(object)
	live, checked := a.live[ref]
	if !checked {
		var err error
		if live, err = a.readOwn(ctx, manifest.ItemOf(object)); err != nil {
			return nil, err
		}
	}
	return a.apply(ctx, a.marked(object), live)
}

// marked gives a copy of a manifest's object with the marks of the Operator and of Helm.
func (r *Release) marked(object *unstructured.Unstructured) *unstructured.Unstructured {
	object, owner := object.DeepCopy(), r.owner()
	owner.Mark(object)
	owner.MarkForHelm(object)
	return object
}

// apply writes one object, which it may change. live is its metadata in the cluster, or nil.
func (r *Release) apply(ctx context.Context, object *unstructured.Unstructured, live *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
	ref := manifest.RefOf(object)
	if live != nil {
		var err error
		if live, err = r.takeOverFields(ctx, ref, live); err != nil {
			return nil, err
		}
		ownership.Yield(object, live)
	}
	foldStringData(object)
	written, err := r.client.Apply(ctx, object)
	for tries := 0; err != nil && tries < maxMends; tries++ {
		mended, mendErr := r.mend(ctx, object, err)
		if mendErr != nil || !mended {
			err = cmp.Or(mendErr, err)
			break
		}
		written, err = r.client.Apply(ctx, object)
	}
	if err != nil {
		return nil, cluster.Explain(err, v1.ReasonApplyFailed, "apply", ref)
	}
	if written.DeletionTimestamp != nil {
		return nil, awaitGone(ref, written)
	}
	return written, nil
}

// mend removes the grounds on which server-side apply refuses what Helm's own writes get through.
func (r *Release) mend(ctx context.Context, object *unstructured.Unstructured, refusal error) (mended bool, err error) {
	ref := manifest.RefOf(object)
	switch text, immutable := refusal.Error(), immutableFields(refusal); {
	case len(immutable) > 0:
		return true, r.recreate(ctx, object, immutable)
	case strings.Contains(text, "field not declared in schema") && r.Cluster.APIs.Custom(ref.GroupKind()):
		return true, r.dropUndeclared(ctx, object)
	case strings.Contains(text, "duplicate entries for key"):
		return manifest.DropShadowedEnv(object), nil
	case strings.Contains(text, "spec.strategy.rollingUpdate: Forbidden") && ref.GroupKind() == manifest.Deployment:
		// The API server defaulted the field, so no applier holds it and none can remove it.
		patched, err := r.client.Patch(ctx, ref, []byte(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`))
		return patched != nil, err
	default:
		return false, nil
	}
}

// dropUndeclared prunes a custom resource against the live CRD, which may be newer or older than the chart.
func (r *Release) dropUndeclared(ctx context.Context, object *unstructured.Unstructured) error {
	ref := manifest.RefOf(object)
	resource, _ := r.Cluster.APIs.Catalog().Preferred(ref.GroupKind())
	definition, err := r.Cluster.GetCRD(ctx, resource.GroupResource().String())
	if definition == nil {
		return err
	}
	dropped, err := crd.Prune(object, definition)
	if err != nil {
		return err
	}
	if len(dropped) == 0 {
		return cause.Poll("the API server to take up the new schema of %s.", definition.Name)
	}
	r.warn(eventFieldsDropped, "%s is applied without fields that its CRD lacks: %s.", ref, cause.List(dropped))
	return nil
}

// foldStringData moves a Secret's stringData into its data. The API server does so too, but then the manager
// would not hold the keys, and one that the chart drops would stay for ever.
func foldStringData(object *unstructured.Unstructured) {
	plain, ok := object.Object["stringData"].(map[string]any)
	if !ok || manifest.RefOf(object).GroupKind() != manifest.Secret {
		return
	}
	data, ok := object.Object["data"].(map[string]any)
	if !ok {
		data = map[string]any{}
	}
	for key, value := range plain {
		if value == nil {
			value = ""
		}
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
	}
	object.Object["data"] = data
	delete(object.Object, "stringData")
}

// remove deletes an object if it is still the Operator's. It gives the object if finalizers or a grace period hold it.
func (r *Release) remove(ctx context.Context, item manifest.Item, reason string) (lingering *metav1.PartialObjectMetadata, err error) {
	ref := item.Ref
	live, err := r.client.Get(ctx, ref)
	if err == nil && (live == nil || !r.holdsItem(item, live)) {
		return nil, nil
	}
	if err == nil && live.DeletionTimestamp == nil {
		err = r.client.Delete(ctx, ref, live.UID)
	}
	if err != nil {
		return nil, cluster.Explain(err, reason, "delete", ref)
	}
	if !lingers(ref, live) {
		return nil, nil
	}
	return live, nil
}

// lingers says whether an object can still be there after its deletion was accepted.
func lingers(ref manifest.Ref, live *metav1.PartialObjectMetadata) bool {
	return len(live.Finalizers) > 0 || live.DeletionTimestamp != nil || ref.GroupKind() == manifest.Pod
}
