package release

import (
	"context"
	"slices"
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
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// helmRelease stands for a release among the claimed objects.
const helmRelease = "Helm release"

// checkRelease refuses a release that is somebody else's, or whose namespace is going.
func (r *Release) checkRelease() error {
	if err := r.checkNamespaces(r.operator.Spec.Namespace); err != nil {
		return err
	}
	history := r.anyHistory()
	if holder := history.Holder(); len(history) > 0 && holder != r.operator.Name && (!r.operator.Spec.Adopt || r.exists(holder)) {
		switch {
		case r.operator.Spec.Adopt:
			return cause.New(v1.ReasonOwnershipConflict, "%s belongs to Operator %s. Delete that one, and this one inherits the release.", r.releaseRef(), holder)
		case holder != "":
			return cause.New(v1.ReasonOwnershipConflict, "%s belongs to Operator %s. Set adopt: true to inherit it, or use another spec.name.", r.releaseRef(), holder)
		default:
			return cause.New(v1.ReasonOwnershipConflict, "%s was not installed by an Operator. Set adopt: true to take it over, or use another spec.name.", r.releaseRef())
		}
	}
	if latest := history.Latest(); latest.Progress == nil && latest.InFlight() && time.Since(latest.Modified) < r.operator.Spec.Timeout.Duration {
		return cause.Poll("the Helm command that is writing revision %d to end.", latest.Revision)
	}
	return nil
}

func (r *Release) releaseRef() manifest.Ref {
	return manifest.Ref{Kind: helmRelease, Namespace: r.operator.Spec.Namespace, Name: r.operator.ReleaseName()}
}

func (r *Release) checkNamespaces(names ...string) error {
	for _, name := range names {
		if r.terminating(name) {
			terminating := cluster.Terminating(name)
			terminating.Holds = func(context.Context) bool { return r.terminating(name) }
			return terminating
		}
	}
	return nil
}

func (r *Release) terminating(name string) bool {
	namespace, found := r.Cluster.Namespaces.Get("", name)
	return found && namespace.DeletionTimestamp != nil
}

// written gives the objects that the draft's attempt writes: all but the hooks of other events.
func (r *Release) written(d *draft) []*unstructured.Unstructured {
	objects := slices.Clone(d.objects)
	before, after := record.HookEvents(d.action)
	for _, hook := range slices.Concat(r.hooksToRun(d.content, before), r.hooksToRun(d.content, after), r.hooksToRun(d.content, record.TestEvent)) {
		objects = append(objects, hook.Object)
	}
	return objects
}

// checkAPIs looks for kinds that the cluster will not serve once the draft's CRDs are written. A removed one counts first.
// Post-hooks are left out, because the operator itself may bring their kinds.
func (r *Release) checkAPIs(ctx context.Context, d *draft) error {
	before, _ := record.HookEvents(d.action)
	needed := slices.Clone(d.objects)
	for _, hook := range r.hooksToRun(d.content, before) {
		needed = append(needed, hook.Object)
	}
	unserved := func(catalog *cluster.Catalog) []*unstructured.Unstructured {
		return slices.DeleteFunc(slices.Clone(needed), func(object *unstructured.Unstructured) bool {
			kind := object.GroupVersionKind()
			_, served := catalog.Exact(kind)
			return served || slices.ContainsFunc(d.crds, func(c crd.Definition) bool { return d.crdActions[c.Name].Writes() && c.Serves(kind) })
		})
	}
	if len(unserved(r.Cluster.APIs.Catalog())) == 0 {
		return nil
	}
	catalog, err := r.Cluster.APIs.Refresh(ctx)
	if err != nil {
		return err
	}
	var first error
	for _, object := range unserved(catalog) {
		missing := r.missingAPI(object.GroupVersionKind(), "The chart has "+object.GetKind()+" "+object.GetName())
		if cause.Is(missing, cause.WillNotPass) {
			return missing
		}
		if first == nil {
			first = missing
		}
	}
	return first
}

// checkOwnership claims the draft's objects, and refuses any that exists and is somebody else's.
func (r *Release) checkOwnership(ctx context.Context, d *draft) error {
	refs := []manifest.Ref{r.releaseRef()}
	for _, object := range r.written(d) {
		refs = append(refs, manifest.RefOf(object))
	}
	if taken, holder := r.claims.take(r.operator.Name, refs); holder != "" {
		return conflict(taken, ownership.Holder{Operator: holder})
	}

	var mu sync.Mutex
	d.live = map[manifest.Ref]*metav1.PartialObjectMetadata{}
	return inParallel(r.written(d), func(object *unstructured.Unstructured) error {
		ref := manifest.RefOf(object)
		if _, served := r.Cluster.APIs.Catalog().Preferred(ref.GroupKind()); !served {
			return nil
		}
		live, err := r.readOwn(ctx, manifest.ItemOf(object))
		mu.Lock()
		defer mu.Unlock()
		d.live[ref] = live
		return err
	})
}

// readOwn reads the metadata of an object that the release is about to write. It gives nil for a missing one.
func (r *Release) readOwn(ctx context.Context, item manifest.Item) (*metav1.PartialObjectMetadata, error) {
	ref := item.Ref
	live, err := r.client.Get(ctx, ref)
	if err != nil {
		return nil, cluster.Explain(err, v1.ReasonApplyFailed, "read", ref)
	}
	if live == nil || r.holdsItem(item, live) || r.mayAdopt(live) {
		return live, nil
	}
	found := conflict(ref, ownership.HolderOf(live))
	found.Holds = func(ctx context.Context) bool {
		now, err := r.client.Get(ctx, ref)
		return err == nil && now != nil && ownership.HolderOf(now) == ownership.HolderOf(live) && !r.mayAdopt(now)
	}
	return nil, found
}

func conflict(ref manifest.Ref, holder ownership.Holder) *cause.Cause {
	advice := "Delete it, or give the chart's object another name, and this goes on by itself."
	if holder == (ownership.Holder{}) {
		advice += " To take it over, set adopt: true."
	}
	return cause.New(v1.ReasonOwnershipConflict, "%s already exists, and belongs to %s. %s", ref, holder, advice)
}
