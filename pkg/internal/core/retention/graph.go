package retention

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// Graph holds live objects and their relations: owner references, namespaces, CRDs and volume bindings.
type Graph struct {
	objects []*Object
	byRef   map[manifest.Ref]*Object
	byUID   map[types.UID]*Object
	// dependents is keyed by owner, and contents by container.
	dependents map[types.UID][]*Object
	contents   map[manifest.Ref][]*Object
	// volumes is keyed by claim. A released volume goes on naming a claim that has since been created again.
	volumes  map[manifest.Ref][]*Object
	coverage Coverage
}

// Coverage records which kinds were listed to build a graph.
type Coverage struct {
	// Listed are the kinds that were listed. An owner of such a kind that is not in the graph no longer exists.
	Listed sets.Set[schema.GroupKind]
	// Unlisted are the kinds that the API server refused to list.
	Unlisted []string
}

// NewGraph indexes the objects and their relations.
func NewGraph(objects []*Object, coverage Coverage) *Graph {
	g := &Graph{
		objects: sorted(objects), coverage: coverage, byRef: map[manifest.Ref]*Object{}, byUID: map[types.UID]*Object{},
		dependents: map[types.UID][]*Object{}, contents: map[manifest.Ref][]*Object{}, volumes: map[manifest.Ref][]*Object{},
	}
	for _, o := range g.objects {
		g.byRef[o.Ref], g.byUID[o.UID] = o, o
		for _, owner := range o.Owners {
			g.dependents[owner.UID] = append(g.dependents[owner.UID], o)
		}
		for _, container := range o.containers() {
			g.contents[container] = append(g.contents[container], o)
		}
		if o.BoundClaim.Name != "" {
			g.volumes[o.BoundClaim] = append(g.volumes[o.BoundClaim], o)
		}
	}
	for _, o := range g.objects {
		g.markEphemeral(o)
	}
	return g
}

// Get returns an object, or nil.
func (g *Graph) Get(ref manifest.Ref) *Object { return g.byRef[ref] }

// Unlisted returns the kinds whose objects may be missing from the graph.
func (g *Graph) Unlisted() []string { return g.coverage.Unlisted }

// Instances returns the instances of the CRDs.
func (g *Graph) Instances(crds []string) []*Object {
	return filter(g.objects, func(o *Object) bool { return o.IsInstance(crds) })
}

// OwnsData reports whether deleting the object could cascade to data.
func (g *Graph) OwnsData(ref manifest.Ref) bool {
	o := g.byRef[ref]
	return o != nil && slices.ContainsFunc(g.cascade(o), (*Object).IsData)
}

// DataOwnedOnlyBy returns the data outside the release that the garbage collector would delete with an Operator object.
func (g *Graph) DataOwnedOnlyBy(operator types.UID) []*Object {
	owned := filter(g.objects, func(o *Object) bool { return o.onlyOwner != "" && o.onlyOwner == operator && !o.Released })
	return filter(members(g.garbageCollected(owned, nil, nil, func(*Object) bool { return true })), func(o *Object) bool { return o.IsData() || o.Keep != NotKept })
}

// containers returns the objects whose deletion deletes this one whatever its owners are, such as its Namespace and its CRD.
func (o *Object) containers() (refs []manifest.Ref) {
	if o.Namespace != "" {
		refs = append(refs, manifest.NewRef(manifest.Namespace, "", o.Namespace))
	}
	if o.CRD != "" {
		refs = append(refs, manifest.NewRef(manifest.CRD, "", o.CRD))
	}
	if o.goesWith.Name != "" {
		refs = append(refs, o.goesWith)
	}
	return refs
}

// walk returns the objects that step reaches from an object, breadth first and without the object itself.
func walk(from *Object, step func(*Object) []*Object) []*Object {
	reached, seen := []*Object{from}, sets.New(from)
	for i := 0; i < len(reached); i++ {
		for _, next := range step(reached[i]) {
			if next != nil && !seen.Has(next) {
				seen.Insert(next)
				reached = append(reached, next)
			}
		}
	}
	return reached[1:]
}

// cascade returns everything that deleting the object could delete, including dependents that another owner would keep alive.
func (g *Graph) cascade(o *Object) []*Object {
	return walk(o, func(o *Object) []*Object { return slices.Concat(g.dependents[o.UID], g.contents[o.Ref]) })
}

func (g *Graph) owners(o *Object) (owners []*Object) {
	for _, owner := range o.Owners {
		owners = append(owners, g.byUID[owner.UID])
	}
	return owners
}

// keptBy returns the object whose keep annotation keeps this one, or nil: itself, an owner at any depth, or a claim's volume.
func (g *Graph) keptBy(o *Object) (keptBy *Object) {
	above := walk(o, func(o *Object) []*Object { return append(g.owners(o), g.volumes[o.Ref]...) })
	for _, candidate := range append([]*Object{o}, above...) {
		if candidate.Keep != NotKept && (keptBy == nil || candidate.Keep > keptBy.Keep) {
			keptBy = candidate
		}
	}
	return keptBy
}

// DerivedFromRelease reports whether the object is released, or is owned at any depth by a released custom resource. Such an
// instance is not a user's: if it were deleted before its owner, the operator would only recreate it.
func (g *Graph) DerivedFromRelease(o *Object) bool {
	return o.Released || slices.ContainsFunc(walk(o, g.owners), func(owner *Object) bool { return owner.Released && owner.CRD != "" })
}

// garbageCollected returns the deleted objects and everything that the cluster deletes after them: the contents of those
// for which emptied is true, and each object whose owners are all deleted. Objects in spared outlive their owners.
// The owners in alsoDeleted keep nothing alive.
func (g *Graph) garbageCollected(deleted []*Object, spared sets.Set[*Object], alsoDeleted sets.Set[manifest.Ref], emptied func(*Object) bool) sets.Set[*Object] {
	gone, queue := sets.New(deleted...), slices.Clone(deleted)
	ownerless := func(o *Object) bool {
		return !spared.Has(o) && !o.Uncollectable && !slices.ContainsFunc(o.Owners, func(owner Owner) bool {
			live := g.byUID[owner.UID]
			if live == nil {
				return !g.coverage.Listed.Has(owner.Kind)
			}
			return !gone.Has(live) && !alsoDeleted.Has(live.Ref)
		})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		next := filter(g.dependents[queue[0].UID], ownerless)
		if emptied(queue[0]) {
			next = append(next, g.contents[queue[0].Ref]...)
		}
		for _, o := range next {
			if !gone.Has(o) {
				gone.Insert(o)
				queue = append(queue, o)
			}
		}
	}
	return gone
}

// ownersGone reports whether the object has owner references, and none of the owners exists any more.
func (g *Graph) ownersGone(o *Object) bool {
	return len(o.Owners) > 0 && !o.Uncollectable && !slices.ContainsFunc(o.Owners, func(owner Owner) bool {
		return g.byUID[owner.UID] != nil || !g.coverage.Listed.Has(owner.Kind)
	})
}

// Roots returns the objects that are not owned by another of them. An operator may need a database's dependents in order to finalize it,
// so they are deleted after it. If ownership is circular and there is no root, it returns all the objects.
func Roots(objects []*Object) []*Object {
	present := sets.New[types.UID]()
	for _, o := range objects {
		present.Insert(o.UID)
	}
	roots := filter(objects, func(o *Object) bool {
		return !slices.ContainsFunc(o.Owners, func(owner Owner) bool { return present.Has(owner.UID) })
	})
	if len(roots) == 0 {
		return objects
	}
	return roots
}

func filter(objects []*Object, match func(*Object) bool) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return !match(o) })
}

func members(objects sets.Set[*Object]) []*Object { return sorted(slices.Collect(maps.Keys(objects))) }

// sorted makes messages and previews deterministic.
func sorted(objects []*Object) []*Object {
	return slices.SortedFunc(slices.Values(objects), compare)
}

func compare(a, b *Object) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
