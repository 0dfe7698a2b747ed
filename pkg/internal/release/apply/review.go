package apply

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// ReviewRequest asks which of a release's objects may be deleted.
type ReviewRequest struct {
	// Review fills in Request.Release, and defaults Request.Policy to the Operator's deletion policy.
	retention.Request
	Items manifest.Inventory
	// Reason is the status reason to report if the review or a deletion fails.
	Reason string
	// ReadAll reads and decides every item up front, as a preview needs.
	// Otherwise an item that cannot hold data is decided in Remove, often from the cache.
	ReadAll bool
	// FindAllDependents searches all kinds for objects that would be garbage collected too. It is for previews, and changes no verdict.
	FindAllDependents bool
	// Shallow skips the search for dependents, which accounts for most of the requests.
	// A verdict to keep is then still reliable but a verdict to delete is not, so a shallow review permits no deletion.
	Shallow bool
	// AlsoOwns, if set, matches further objects that the Operator may delete.
	AlsoOwns func(live metav1.Object) bool
	// HooksToRun are the items that a preview expects to run as hooks first, which takes over the existing objects of their names.
	HooksToRun sets.Set[manifest.Ref]
	// JustCreated is set if the items are hooks that have just run. Only those that run code can have become owners by now.
	JustCreated bool
	// SearchAll searches all kinds for dependents of the items, whatever kind the items are.
	SearchAll bool
	// Remaining are the release's objects that are not up for deletion, as the chart is about to apply them.
	Remaining manifest.Inventory

	// prefetched is the metadata of the only item, if it has just been read.
	prefetched *metav1.PartialObjectMetadata
}

// Review holds a verdict (delete, or keep and why) for each of a release's objects. A preview reads them, and Remove carries them out.
type Review struct {
	Decision *retention.Decision
	// UnlistedResources are the resources that could not be listed for a preview.
	UnlistedResources []string

	applier *Applier
	request ReviewRequest
	items   map[manifest.Ref]manifest.Item
	// aboutToBeKept are the remaining objects that have a keep annotation in the chart.
	aboutToBeKept sets.Set[manifest.Ref]
	// read are the items that were fetched by name, whether or not they exist.
	read     sets.Set[manifest.Ref]
	verdicts map[manifest.Ref]retention.Verdict
	// fullGraph is the ownership graph of every object that was read.
	fullGraph *retention.Graph
	// ownedByOperator are the objects outside the release that are tied to the Operator. They are complete if listedAll is set.
	ownedByOperator []*retention.Object
	listedAll       bool

	mu sync.Mutex
	// keptOnRemove are the objects that Remove reviewed on their own and found it had to keep.
	keptOnRemove []retention.Entry
}

// Review reads the live objects, and gets their verdicts from package retention. It writes nothing.
func (a *Applier) Review(ctx context.Context, q ReviewRequest) (*Review, error) {
	q.Policy, q.Release = cmp.Or(q.Policy, a.Operator.Spec.DeletionPolicy, deletion.PinnedDefault(a.Operator), a.DefaultDeletionPolicy), a.Owner().ReleaseRef()
	r := &Review{applier: a, request: q, items: map[manifest.Ref]manifest.Item{}, verdicts: map[manifest.Ref]retention.Verdict{}}
	for _, item := range q.Items {
		r.items[item.Ref] = item
	}
	r.aboutToBeKept = q.Remaining.Where(func(item manifest.Item) bool { return item.Keep }).Refs()
	toRead := q.Items.Where(func(item manifest.Item) bool { return q.ReadAll || item.Keep || a.NeedsSearch(item.Ref) })
	objects, err := steps.Map(toRead, func(item manifest.Item) (*retention.Object, error) { return r.readObject(ctx, item.Ref) })
	if err != nil {
		return nil, err
	}
	r.read = toRead.Refs()
	s := a.newSearch(r.describe, q.Kinds, q.Reason)
	s.add(objects...)
	if err := r.decide(ctx, s); err != nil {
		return nil, err
	}
	namespaces := sets.New[string]()
	for _, verdict := range r.Decision.Verdicts() {
		if r.verdicts[verdict.Ref] = verdict; verdict.Stays() == "" {
			namespaces.Insert(verdict.Namespace)
		}
	}
	if q.Action == retention.Uninstall {
		// The Operator object itself may own something anywhere.
		namespaces.Insert(metav1.NamespaceAll)
	}
	if r.fullGraph = r.Decision.Graph; q.FindAllDependents && len(namespaces) > 0 {
		if err := steps.InOrder(func() error { return s.findAll(ctx, namespaces) }, func() error { return s.findOwners(ctx) }); err != nil {
			return nil, err
		}
		r.fullGraph = retention.NewGraph(s.found(), retention.Coverage{Listed: s.listed})
	}
	r.listedAll, r.ownedByOperator = s.listedAll, slices.DeleteFunc(s.found(), func(o *retention.Object) bool { return o.Released || !o.IsTiedTo(a.Operator) })
	r.UnlistedResources = sets.List(s.failed.Union(s.forbidden))
	return r, nil
}

// DataDestroyed returns the objects holding data that are deleted if the verdicts are carried out.
func (r *Review) DataDestroyed() []*retention.Object { return r.Decision.DestroyedIn(r.fullGraph) }

// DataOwnedByOperator returns the data that somebody has given the Operator object as its only owner.
func (r *Review) DataOwnedByOperator() []*retention.Object {
	return r.fullGraph.DataOwnedOnlyBy(r.applier.Operator.UID)
}

// Cascade returns every object that is deleted if the verdicts are carried out, by the manager or by the cluster.
func (r *Review) Cascade() (refs []manifest.Ref) {
	for _, o := range r.Decision.DeletedIn(r.fullGraph) {
		refs = append(refs, o.Ref)
	}
	return refs
}

// decide alternates between deciding and searching, until the search covers everything that the verdicts would delete.
func (r *Review) decide(ctx context.Context, s *search) error {
	if err := s.findInstances(ctx, r.request.KindsWithPeers()); err != nil {
		return err
	}
	if q := r.request; len(s.unserved) > 0 && q.Action == retention.Uninstall && (q.Policy == v1.DeletionDelete || q.Policy == v1.DeletionProtect) {
		return cause.New(q.Reason, "The CRD %s serves no version, so its instances cannot be listed. "+
			"Serve a version again, or set deletionPolicy to KeepResources, which leaves them.", sets.List(s.unserved)[0])
	}
	for requests := -1; requests < len(s.done); {
		if err := s.findOwners(ctx); err != nil {
			return err
		}
		requests = len(s.done)
		coverage := retention.Coverage{Listed: s.listed, Unlisted: sets.List(s.failed.Union(s.forbidden))}
		if r.applier.Preview {
			// A resource that only the previewing user may not list must not make the preview promise that an object is kept.
			coverage.Unlisted = sets.List(s.failed)
		}
		r.Decision = retention.Decide(retention.NewGraph(s.found(), coverage), r.request.Request)
		if r.request.Shallow {
			return nil
		}
		unlisted := len(s.failed) + len(s.forbidden)
		if err := r.widenSearch(ctx, s); err != nil {
			return err
		}
		if unlisted < len(s.failed)+len(s.forbidden) {
			requests = -1
		}
	}
	return nil
}

// readObject reads what package retention needs to know about one object. It returns nil if the object does not exist.
func (r *Review) readObject(ctx context.Context, ref manifest.Ref) (*retention.Object, error) {
	kind, client := ref.GroupKind(), r.applier.AsServiceAccount
	whole := kind == manifest.StatefulSet || kind == manifest.PersistentVolume || (r.request.Action == retention.Prune && !kube.IsBuiltIn(kind.Group))
	if _, released := r.items[ref]; !released || kind == manifest.CRD {
		client = r.applier.AsManager
	}
	var (
		live metav1.Object
		err  error
	)
	switch {
	case whole:
		live, err = asObject(client.GetFull(ctx, ref))
	case r.request.prefetched != nil && r.Decision == nil:
		live = r.request.prefetched
	default:
		live, err = asObject(client.Get(ctx, ref))
	}
	if live == nil {
		return nil, kube.CauseOf(err, r.request.Reason, "read", ref)
	}
	return r.describe(kind, r.applier.Cluster.APIs.CRDOf(kind), live), nil
}

// asObject converts a pointer to a metav1.Object, so that a nil pointer becomes a nil interface.
func asObject[T any, O interface {
	*T
	metav1.Object
}](object O, err error) (metav1.Object, error) {
	if object == nil {
		return nil, err
	}
	return object, err
}

func (r *Review) describe(kind schema.GroupKind, crd string, live metav1.Object) *retention.Object {
	o := retention.Describe(kind, crd, live)
	o.Uncollectable = r.applier.isUncollectable(o.Ref, live)
	if item, listed := r.items[o.Ref]; listed {
		o.MarkReleased(item, live, r.mayDelete(item, live))
		if o.Released && !manifest.IsDataKind(kind) {
			o.KeepOnlyOwners(r.applier.Owner().OtherReferences(live))
		}
		o.MarkSpared(r.applier.Operator.UID, live)
		replaced := readiness.RunsToCompletion(kind) || (o.Keep == retention.NotKept && !MayHoldData(kind))
		if r.request.Action == retention.Uninstall && r.request.Policy == v1.DeletionDelete && r.request.HooksToRun.Has(o.Ref) && replaced {
			// By the time data is deleted, the object that the hook has replaced neither keeps anything nor ties it to an owner.
			o.Keep, o.Owners = retention.NotKept, nil
		}
		// Helm's --take-ownership leaves the manager's label in place. Helm sets both annotations, but an inherited CRD may have only the name.
		o.TakenOver = o.Released && o.Release.Name != "" && o.Release.Namespace != "" && o.Release != r.request.Release && ownership.HolderOf(live).Operator == r.applier.Operator.Name
	} else if r.request.Action == retention.Uninstall && (o.IsData() || o.Keep != retention.NotKept) && ownership.HolderOf(live).Operator == r.applier.Operator.Name {
		o.MarkCopy(live)
	}
	if r.applier.Expected.Untied.Has(o.Ref) {
		o.KeepOnlyOwners(ownership.ForeignReferences(live))
		o.Operators = nil
	}
	o.NeededElsewhere = r.whyNeededElsewhere(o, live)
	if MayHoldData(kind) && r.applier.Claimant().KnowsOnlyByUID(live) {
		o.NeededElsewhere = "it may hold data, and somebody has removed the release's labels from it"
	}
	if o.Keep == retention.NotKept && r.aboutToBeKept.Has(o.Ref) {
		o.Keep = retention.KeptByChart
	}
	if expected := &r.applier.Expected; (expected.KeepRemoved.Has(o.Ref) && !ownership.KeptByUser(live)) || (expected.AppliedWithoutKeep.Has(o.Ref) && ownership.KeptByFiles(live)) {
		o.Keep = retention.NotKept
	}
	return o
}

func (r *Review) mayDelete(item manifest.Item, live metav1.Object) bool {
	a, q := r.applier, &r.request
	return a.owns(item, live) || a.expectsToOwn(item.Ref, live) || (q.AlsoOwns != nil && q.AlsoOwns(live)) || (q.HooksToRun.Has(item.Ref) && a.mayTake(item, live))
}

// Verdict returns the verdict on an object. There is one if the object exists, is the Operator's to delete, and has been reviewed.
func (r *Review) Verdict(ref manifest.Ref) (verdict retention.Verdict, judged bool) {
	verdict, judged = r.verdicts[ref]
	return verdict, judged
}

// Staying returns the objects that are kept, with the reasons. Without ReadAll, the list is complete only after the calls to Remove.
func (r *Review) Staying() []retention.Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.Decision.Staying(), r.keptOnRemove)
}
