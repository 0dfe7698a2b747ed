package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// maxNamespacedLists is the most namespaces that are listed one by one. For more, one list across all namespaces is cheaper.
const maxNamespacedLists = 3

// search collects the objects that package retention needs to see. Kubernetes has no index of dependents, so it lists
// what may hold data and follows the owner references upwards. It skips aggregated APIs, whose server may be the
// operator that is being deleted.
type search struct {
	cluster *kube.Cluster
	// describe converts a live object for package retention. reason is the status reason to report on failure.
	describe describer
	reason   string
	// kinds are the Operator's kinds, as CRD names.
	kinds []string
	// operatorsHaveOwners is set if an Operator may go with an owner, and take its data along.
	operatorsHaveOwners bool
	// removed are the objects that a preview assumes to be deleted already.
	removed sets.Set[manifest.Ref]

	objects map[manifest.Ref]*retention.Object
	done    sets.Set[listing]
	listed  sets.Set[schema.GroupKind]
	// listedAll is set once every kind has been listed in all namespaces.
	listedAll bool
	// forbidden and failed are the resources that the API server would not list.
	forbidden, failed sets.Set[string]
	// unserved are the CRDs that may have instances, but serve no version to list them in.
	unserved sets.Set[string]
}

type describer func(kind schema.GroupKind, crd string, live metav1.Object) *retention.Object

func (a *Applier) newSearch(describe describer, kinds []string, reason string) *search {
	return &search{
		cluster: a.Cluster, describe: describe, reason: reason, kinds: kinds, removed: a.Expected.Removed, objects: map[manifest.Ref]*retention.Object{},
		operatorsHaveOwners: a.Operators.AnyHasOwner(),
		done:                sets.New[listing](), listed: sets.New[schema.GroupKind](), forbidden: sets.New[string](), failed: sets.New[string](), unserved: sets.New[string](),
	}
}

// listing is one list request. An empty namespace means all.
type listing struct {
	resource  kube.Resource
	crd       string
	namespace string
}

func (s *search) add(objects ...*retention.Object) {
	for _, o := range objects {
		// Keep the first entry: an object that was fetched by name may have been read in full, not only its metadata.
		if o != nil && s.objects[o.Ref] == nil && !s.removed.Has(o.Ref) {
			s.objects[o.Ref] = o
		}
	}
}

// findInstances lists the instances of the CRDs in all namespaces.
func (s *search) findInstances(ctx context.Context, names []string) error {
	var listings []listing
	for _, name := range names {
		resource, served := s.cluster.APIs.Catalog().OfCRD(name)
		if !served {
			// Discovery can be stale, so read the CRD itself before concluding that there are no instances.
			definition, err := s.cluster.Client.GetCRD(ctx, name)
			if err != nil {
				return kube.CauseOf(err, s.reason, "read", crd.Ref(name))
			}
			if definition == nil {
				continue
			}
			if crd.ReadVersion(definition) == "" {
				// A CRD that has never been edited has never served a version, and so has no instances.
				if definition.Generation > 1 && definition.DeletionTimestamp == nil {
					s.unserved.Insert(name)
				}
				continue
			}
			resource = kube.ResourceOf(definition, crd.ReadVersion(definition))
		} else if !s.cluster.APIs.IsCustom(resource.Kind) && s.objects[crd.Ref(name)] == nil {
			continue
		}
		listings = append(listings, listing{resource: resource, crd: name})
	}
	return s.list(ctx, listings, true)
}

// findData lists the objects of the kinds that hold data. Only a cluster-scoped owner can have dependents outside one namespace.
func (s *search) findData(ctx context.Context, namespaces sets.Set[string]) error {
	listings := s.listings(manifest.PersistentVolumeClaim, namespaces)
	if namespaces.Has(metav1.NamespaceAll) {
		listings = slices.Concat(listings, s.listings(manifest.Namespace, namespaces), s.listings(manifest.CRD, namespaces))
		if s.operatorsHaveOwners {
			listings = append(listings, s.listings(manifest.Operator, namespaces)...)
		}
	}
	if err := s.list(ctx, listings, true); err != nil {
		return err
	}
	if !namespaces.Has(metav1.NamespaceAll) && !slices.ContainsFunc(s.found(), func(o *retention.Object) bool { return o.GroupKind() == manifest.PersistentVolumeClaim }) {
		return nil
	}
	return s.list(ctx, s.listings(manifest.PersistentVolume, namespaces), true)
}

// findAll lists every kind in the namespaces, since any object can be kept or owned.
// A kind that cannot be listed is recorded and skipped: one broken conversion webhook must not block every deletion in the cluster.
func (s *search) findAll(ctx context.Context, namespaces sets.Set[string]) error {
	var listings []listing
	for _, resource := range s.cluster.APIs.Catalog().Resources() {
		isEvent := resource.Kind.Kind == manifest.Event.Kind && !s.cluster.APIs.IsCustom(resource.Kind)
		if resource.Listable && !isEvent && (resource.Namespaced || namespaces.Has(metav1.NamespaceAll)) {
			listings = append(listings, s.listings(resource.Kind, namespaces)...)
		}
	}
	err := s.list(ctx, listings, false)
	s.listedAll = s.listedAll || (err == nil && namespaces.Has(metav1.NamespaceAll))
	return err
}

// findOwners lists the direct and indirect owners of the objects that are released, are kept or hold data.
func (s *search) findOwners(ctx context.Context) error {
	matters := func(o *retention.Object) bool { return o.Released || o.IsData() || o.Keep != retention.NotKept }
	seen := sets.New[types.UID]()
	for next := slices.DeleteFunc(s.found(), func(o *retention.Object) bool { return !matters(o) }); len(next) > 0; {
		owners, wanted := sets.New[types.UID](), map[schema.GroupKind]sets.Set[string]{}
		for _, o := range next {
			seen.Insert(o.UID)
			for _, owner := range o.Owners {
				owners.Insert(owner.UID)
				wanted[owner.Kind] = sets.New(o.Namespace).Union(wanted[owner.Kind])
			}
		}
		var listings []listing
		for kind, namespaces := range wanted {
			listings = append(listings, s.listings(kind, namespaces)...)
			s.noteRemovedKind(kind)
		}
		if err := s.list(ctx, listings, true); err != nil {
			return err
		}
		next = slices.DeleteFunc(s.found(), func(o *retention.Object) bool { return !owners.Has(o.UID) || seen.Has(o.UID) })
	}
	return nil
}

// noteRemovedKind treats owners of a kind as deleted if the kind is one of the Operator's and its CRD has been deleted.
// An owner of any other kind that is not served counts as present, as it does for the garbage collector.
func (s *search) noteRemovedKind(kind schema.GroupKind) {
	_, served := s.cluster.APIs.Catalog().Preferred(kind)
	if !served && slices.ContainsFunc(s.kinds, func(name string) bool {
		_, exists := s.cluster.APIs.CRDs.Get("", name)
		return !exists && strings.HasSuffix(name, "."+kind.Group)
	}) {
		s.listed.Insert(kind)
	}
}

// listings returns the list requests that cover a kind in the namespaces.
func (s *search) listings(kind schema.GroupKind, namespaces sets.Set[string]) (listings []listing) {
	resource, served := s.cluster.APIs.Catalog().Preferred(kind)
	all := listing{resource: resource, crd: s.cluster.APIs.CRDOf(kind)}
	switch {
	case !served || len(namespaces) == 0 || (all.crd == "" && !kube.IsBuiltIn(kind.Group)) || s.done.Has(all):
		return nil
	case !resource.Namespaced || len(namespaces) > maxNamespacedLists || namespaces.Has(metav1.NamespaceAll):
		return []listing{all}
	}
	for namespace := range namespaces {
		listings = append(listings, listing{resource, all.crd, namespace})
	}
	return listings
}

// list sends the requests that have not succeeded yet. Unless required is true, a rejection by the API server is only recorded.
func (s *search) list(ctx context.Context, listings []listing, required bool) error {
	type answer struct {
		objects  []*retention.Object
		refusal  error
		unserved bool
	}
	listings = slices.DeleteFunc(listings, s.done.Has)
	answers, err := steps.Map(listings, func(l listing) (answer, error) {
		objects, err := s.read(ctx, l)
		if errors.Is(err, kube.ErrNoVersionServed) {
			return answer{unserved: true}, nil
		}
		if !required && kube.IsRefused(err) {
			return answer{refusal: err}, nil
		}
		return answer{objects: objects}, kube.CauseOf(err, s.reason, "tell what holds data without listing", manifest.Ref{Kind: "all", Name: l.resource.GroupResource().String()})
	})
	if err != nil {
		return err
	}
	for i, l := range listings {
		switch refusal := answers[i].refusal; {
		case answers[i].unserved:
			s.done.Insert(l)
			s.unserved.Insert(l.crd)
		case refusal == nil:
			s.add(answers[i].objects...)
			s.done.Insert(l)
			s.listed.Insert(l.resource.Kind)
		case apierrors.IsForbidden(refusal):
			s.forbidden.Insert(l.resource.GroupResource().String())
		default:
			s.failed.Insert(l.resource.GroupResource().String())
		}
	}
	return nil
}

func (s *search) read(ctx context.Context, l listing) (objects []*retention.Object, err error) {
	collect := func(live *metav1.PartialObjectMetadata) {
		objects = append(objects, s.describe(l.resource.Kind, l.crd, live))
	}
	if l.crd != "" {
		err = s.cluster.Client.EachInstance(ctx, l.crd, l.resource, l.namespace, collect)
		return objects, err
	}
	if l.resource.Kind != manifest.PersistentVolume {
		err = s.cluster.Client.EachMetadata(ctx, l.resource, l.namespace, "", collect)
		return objects, err
	}
	// PersistentVolumes are read in full, because only the spec names the bound PVC.
	for cursor := ""; ; {
		volumes, next, err := s.cluster.Client.Page(ctx, l.resource, cursor)
		for i := range volumes {
			objects = append(objects, s.describe(l.resource.Kind, "", &volumes[i]))
		}
		if cursor = next; err != nil || cursor == "" {
			return objects, err
		}
	}
}

func (s *search) found() []*retention.Object {
	objects := make([]*retention.Object, 0, len(s.objects))
	for _, o := range s.objects {
		objects = append(objects, o)
	}
	return objects
}
