package retention

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// Decision is the result of applying the retention rules to a Request.
type Decision struct {
	*Graph
	Request
	// judged are the objects that get a verdict: the released objects, and the instances of the released CRDs.
	judged []*Object
	stays  map[*Object]string
	// toBeDeleted is what the manager and the garbage collector delete, not counting what is deleted only with its Namespace.
	toBeDeleted sets.Set[*Object]
	// keptInstance is an instance that a user has kept. keptInstanceOfPeer is the same for each entry of KindsOfPeers.
	keptInstance       *Object
	keptInstanceOfPeer map[string]*Object
}

// Decide decides which of the graph's released objects may be deleted. An object that stays can keep others, such as its
// CRD and its Namespace, so the rules are applied repeatedly until the result is stable.
func Decide(graph *Graph, request Request) *Decision {
	d := &Decision{Graph: graph, Request: request, stays: map[*Object]string{}}
	d.judged = filter(graph.objects, func(o *Object) bool {
		definition := d.crdOf(o)
		return o.Released || (d.destroysData() && o.IsInstance(d.Kinds) && definition != nil && definition.Released)
	})
	if d.destroysData() {
		d.keptInstance, d.keptInstanceOfPeer = d.findKeptInstance(d.Kinds), map[string]*Object{}
		for crd, kinds := range d.KindsOfPeers {
			d.keptInstanceOfPeer[crd] = d.findKeptInstance(kinds)
		}
	}
	leaving := filter(graph.objects, func(o *Object) bool { return o.Terminating || (graph.ownersGone(o) && !d.ownedByOperator(o)) })
	for settled := false; !settled; {
		settled = true
		d.toBeDeleted = d.garbageCollected(slices.Concat(d.deleted(), leaving), d.retained(graph), d.AlsoDeleted, func(o *Object) bool { return !o.is(manifest.Namespace) })
		for _, o := range d.deleted() {
			if why := d.whyStays(o); why != "" {
				d.stays[o], settled = why, false
			}
		}
	}
	return d
}

// KeepsInstances reports whether the instances of all the Operator's kinds stay, because of the policy or because a user has kept one.
func (d *Decision) KeepsInstances() bool { return !d.destroysData() || d.keptInstance != nil }

// KeptInstance returns the instance for which all others stay, or nil.
func (d *Decision) KeptInstance() *Object { return d.keptInstance }

// deleted returns the objects that the manager deletes itself.
func (d *Decision) deleted() []*Object {
	return filter(d.judged, func(o *Object) bool { return d.stays[o] == "" })
}

// ownedByOperator reports whether the object is also owned by an Operator that stays, so that it is not garbage collected
// with its other owners. When several Operators are deleted together, any of them may remove its owner references first.
func (d *Decision) ownedByOperator(o *Object) bool {
	return len(o.Operators) > 0 && !o.Released && (d.Action != Uninstall || (d.ofAnotherRelease(o) && len(d.AlsoDeleted) == 0))
}

// retained returns the objects that outlive their owners: those that the manager orphans, and those that an Operator still owns.
func (d *Decision) retained(graph *Graph) sets.Set[*Object] {
	retained := sets.New(filter(graph.objects, d.ownedByOperator)...)
	for _, o := range d.deleted() {
		staying, _ := d.toOrphan(o)
		retained.Insert(staying...)
	}
	return retained
}

// Verdicts returns the verdict on each judged object.
func (d *Decision) Verdicts() []Verdict {
	verdicts := make([]Verdict, len(d.judged))
	for i, o := range d.judged {
		v := Verdict{Object: o, stays: d.stays[o]}
		if v.stays == "" {
			v.Orphans, v.OrphanedFrom = d.toOrphan(o)
			v.deletable = len(v.Orphans) == 0 && !d.awaitsRetain(o) && o.Stop != Stopping
		}
		verdicts[i] = v
	}
	return verdicts
}

// Destroyed returns the data that is deleted, by the manager or by the cascading deletion that follows.
func (d *Decision) Destroyed() []*Object { return d.DestroyedIn(d.Graph) }

// DestroyedIn is Destroyed for a larger graph, with the same verdicts. A preview can afford a wider search than the
// manager, and must then list what the manager would destroy without seeing it.
func (d *Decision) DestroyedIn(wider *Graph) []*Object {
	return filter(d.DeletedIn(wider), func(o *Object) bool { return o.IsData() || (o.Keep != NotKept && !o.Released) })
}

// DeletedIn returns every object of a larger graph that is deleted, whether or not it holds data.
func (d *Decision) DeletedIn(wider *Graph) []*Object {
	return members(wider.garbageCollected(d.deleted(), d.retained(wider), d.AlsoDeleted, func(*Object) bool { return true }))
}

// Remaining returns the instances of the Operator's kinds that still exist afterwards.
func (d *Decision) Remaining() []*Object {
	return filter(d.Instances(d.Kinds), d.outlives)
}

// Staying returns the objects that are not deleted, with the reasons. It includes the orphaned dependents of deleted objects.
func (d *Decision) Staying() (entries []Entry) {
	for _, o := range d.judged {
		if why := d.stays[o]; why != "" {
			if !d.toBeDeleted.Has(o) {
				entries = append(entries, Entry{o.Ref, why})
			}
			continue
		}
		staying, _ := d.toOrphan(o)
		for _, dependent := range filter(staying, d.outlives) {
			entries = append(entries, Entry{dependent.Ref, "it stays when " + o.String() + " is deleted"})
		}
	}
	return entries
}
