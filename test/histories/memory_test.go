package histories

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// memory is what the model knows of a history besides the objects in etcd: who made what, and who asked for what.
// It is why the model does not have to trust the manager's own notes.
type memory struct {
	charts []*chart
	// given holds the charts that a release has been asked to run, since there last was no trace of it.
	given map[release][]*chart
	// adopting releases have had an Operator with adopt.
	adopting sets.Set[release]
	// tampered releases may run something other than their Operator's status says.
	tampered sets.Set[release]
	// unmanaged releases are Helm's alone.
	unmanaged sets.Set[release]
	// sharedCRDs holds the CRDs that a release has used while an Operator wrote them, and so may inherit.
	sharedCRDs map[release]sets.Set[types.UID]

	// madeByHand holds what a user, an operator or Helm has made, until it is adopted.
	madeByHand sets.Set[types.UID]
	// addedByHelm gives the release to which a person's Helm has added an object, while an Operator held that release.
	addedByHelm map[types.UID]release
	// handedBack gives the release that has adopted a user's CRD only in a revision that was rolled back.
	handedBack map[types.UID]release
	// keptByHand gives the annotation that a user has put on an object.
	keptByHand map[types.UID]string
	// keptByChart holds what the last chart to render it kept.
	keptByChart sets.Set[types.UID]
	// stamped holds what the manager has written and Helm has not since, so that Helm must spare it.
	stamped sets.Set[types.UID]
	// orphaned holds the Operators that were deleted in a way that asks for nothing to be destroyed.
	orphaned sets.Set[types.UID]
	// refused holds the Operators whose deletion a pre-delete hook has refused, or would have, had its namespace not been deleted.
	refused sets.Set[types.UID]

	// chartOfRecord gives the chart version of each Helm record that has run, and corrupt holds those that cannot be read.
	chartOfRecord map[types.UID]string
	corrupt       sets.Set[types.UID]
	// holds gives holdOf for each Operator that has been rolled back on request.
	holds map[types.UID]string
	// regressed gives the instance that broke in an Operator's upgrade under Halt, until that is mended or excused.
	regressed map[types.UID]types.UID
}

func newMemory() *memory {
	return &memory{
		given: map[release][]*chart{}, adopting: sets.New[release](), tampered: sets.New[release](), sharedCRDs: map[release]sets.Set[types.UID]{},
		madeByHand: sets.New[types.UID](), addedByHelm: map[types.UID]release{}, keptByHand: map[types.UID]string{}, keptByChart: sets.New[types.UID](),
		stamped: sets.New[types.UID](), orphaned: sets.New[types.UID](), unmanaged: sets.New[release](), handedBack: map[types.UID]release{},
		refused: sets.New[types.UID](), chartOfRecord: map[types.UID]string{}, corrupt: sets.New[types.UID](), holds: map[types.UID]string{}, regressed: map[types.UID]types.UID{},
	}
}

func (m *memory) chart(matches func(*chart) bool) *chart {
	if i := slices.IndexFunc(m.charts, matches); i >= 0 {
		return m.charts[i]
	}
	return nil
}

func (m *memory) wanted(o operator) *chart {
	return m.chart(func(c *chart) bool { return c.url == o.spec.ChartURL })
}

// deployed gives the chart that runs, or nil if none does or it is in doubt.
func (m *memory) deployed(o operator) *chart {
	if o.status.Chart == nil || m.tampered.Has(o.release) {
		return nil
	}
	return m.chart(func(c *chart) bool { return c.version == o.status.Chart.Version })
}

// certain gives the parts that the Operator has whichever of its charts counts, the one that runs or the one in its spec.
func (m *memory) certain(o operator) (parts []part) {
	if deployed := m.deployed(o); deployed != nil {
		for _, p := range deployed.parts {
			if same, found := m.wanted(o).find(p.ref); found && same.String() == p.String() {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

func (m *memory) give(to release, c *chart) {
	if c != nil && !slices.Contains(m.given[to], c) {
		m.given[to] = append(m.given[to], c)
	}
}

// rendered says whether any chart of the release has had the object.
func (m *memory) rendered(by release, object ref) bool {
	return slices.ContainsFunc(m.given[by], func(c *chart) bool { return c.has(object) })
}

// scales says whether the object is a claim that a StatefulSet of the release gives up with its second pod.
func (m *memory) scales(by release, object ref) bool {
	return slices.ContainsFunc(m.given[by], func(c *chart) bool {
		return slices.ContainsFunc(c.parts, func(p part) bool { return p.replicas > 0 && claimOf(p.ref, 1) == object })
	})
}

// mayDrop says whether the chart lacks anything that the release has had, or either has a part that depends on values or
// kinds, or reaches another Operator.
func (m *memory) mayDrop(from release, next *chart) bool {
	return slices.ContainsFunc(slices.Concat(m.given[from], []*chart{next}), func(c *chart) bool {
		return slices.ContainsFunc(c.parts, func(p part) bool {
			dropped := !next.has(p.ref) && (p.isStorage() || p.isCustomResource() || p.kind == kindStatefulSet || p.kind == kindConfigMap || p.isPlainOwner())
			return dropped || p.optional || p.unlessServed != "" || p.holdsValues() || p.nested != nil
		})
	})
}

// learnSpecs takes in what the Operators ask for.
func (m *memory) learnSpecs(s snapshot) {
	for _, o := range s.operators() {
		m.give(o.release, m.wanted(o))
		if o.spec.Adopt {
			m.adopting.Insert(o.release)
		}
	}
}

// learnOutcome takes in a step that has been judged.
func (m *memory) learnOutcome(c *course) {
	if c.helm {
		m.learnFromHelm(c)
	}
	operators := c.after.operators()
	for _, o := range operators {
		m.learnUpgrades(c, o)
		if o.isReady() {
			m.tampered.Delete(o.release)
			m.refused.Delete(o.GetUID())
		}
		if o.ending() && o.reason() == v1.ReasonHookFailed && slices.ContainsFunc(m.certain(o), part.refusesDeletion) {
			m.refused.Insert(o.GetUID())
		}
		m.learnHandBacks(c, o)
		for _, live := range c.after {
			m.learnObject(c.after, o, live)
		}
	}
	maps.DeleteFunc(m.given, func(r release, _ []*chart) bool {
		if len(c.after.records(r)) > 0 || slices.ContainsFunc(operators, func(o operator) bool { return o.release == r }) {
			return false
		}
		m.adopting.Delete(r)
		delete(m.sharedCRDs, r)
		return true
	})
}

// learnHandBacks goes by the Helm records of the step. A rollback is a deployed revision after a failed one.
func (m *memory) learnHandBacks(c *course, o operator) {
	revisions, deployed := c.born.records(o.release), m.deployed(o)
	if len(revisions) == 0 {
		return
	}
	rolledBack := c.failed.Has(o.release) && revisions[len(revisions)-1].recordStatus() == "deployed" && deployed != nil
	for _, crd := range c.before.where(func(live *object) bool { return live.kind == kindCRD && m.wanted(o).brings(live.ref) }) {
		if rolledBack && !deployed.has(crd.ref) && m.madeByHand.Has(crd.GetUID()) {
			m.handedBack[crd.GetUID()] = o.release
		} else if !rolledBack {
			delete(m.handedBack, crd.GetUID())
		}
	}
}

func (m *memory) learnObject(s snapshot, o operator, live *object) {
	uid := live.GetUID()
	if live.label() == o.name && m.adopting.Has(o.release) {
		m.madeByHand.Delete(uid)
	}
	p, deployed := m.deployed(o).find(live.ref)
	if deployed && live.label() == o.name && o.isReady() && (live.kind != kindCRD || !m.madeByHand.Has(uid)) {
		if p.hook == "" && live.kind != kindCRD {
			m.stamped.Insert(uid)
		}
		if p.keep != "" {
			m.keptByChart.Insert(uid)
		}
	}
	// Going back applies an earlier chart, whose objects may lack the annotation.
	wentBack := o.status.Rollback != nil && slices.ContainsFunc(m.given[o.release], func(c *chart) bool {
		earlier, found := c.find(live.ref)
		return found && earlier.keep == "" && (!o.isDeployed() || c.version == chartVersion(o))
	})
	if wanted, found := m.wanted(o).find(live.ref); wentBack || (found && wanted.keep == "") {
		m.keptByChart.Delete(uid)
	}
	if live.kind == kindCRD && m.rendered(o.release, live.ref) && s.holder(live) != nil {
		m.sharedCRDs[o.release] = m.sharedCRDs[o.release].Union(sets.New(uid))
		if !m.madeByHand.Has(uid) && live.label() == o.name {
			m.stamped.Insert(uid)
		}
	}
}

// learnFromHelm follows a person's Helm, which writes and removes annotations by rules of its own.
func (m *memory) learnFromHelm(c *course) {
	for _, live := range c.after {
		uid := live.GetUID()
		old := c.before.byUID(uid)
		if old == nil && live.label() == "" {
			m.madeByHand.Insert(uid)
			m.noteAddedByHelm(c.after, live)
		}
		if old == nil || old.GetAnnotations()[helmKeep] != live.GetAnnotations()[helmKeep] || old.GetAnnotations()[managerKeep] != live.GetAnnotations()[managerKeep] {
			m.keptByChart.Delete(uid)
			m.stamped.Delete(uid)
			if annotation := m.keptByHand[uid]; live.GetAnnotations()[annotation] != keepValues[annotation] {
				delete(m.keptByHand, uid)
			}
		}
		// Helm's own revision holds a templated CRD in its manifest.
		if c.byHand(live) || live.kind == kindCRD {
			m.stamped.Delete(uid)
		}
	}
}

func (m *memory) noteAddedByHelm(s snapshot, live *object) {
	to := live.helmRelease()
	if live.kind != kindCRD && slices.ContainsFunc(s.operators(), func(o operator) bool { return o.release == to && o.status.Chart != nil }) {
		m.addedByHelm[live.GetUID()] = to
	}
}
