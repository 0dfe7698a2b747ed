package histories

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These scenes are about what users, other releases and other Operators have to do with a release's data.

// newcomer gives one more Operator beside s, which has nothing but what its scene needs.
func (g *generator) newcomer(s *sketch, settings []setting, parts ...part) (*sketch, act) {
	other := &sketch{draft: draft{identity: g.identityBeside(s, "$ID-other")}}
	g.sketches = append(g.sketches, other)
	e := g.adding(other, parts...)
	e.settings = append(e.settings, settings...)
	return other, g.apply(other, e, "")
}

// takenLeftover has another Helm release take a claim that the chart has dropped.
func (g *generator) takenLeftover(s *sketch) (history, bool) {
	left := claim(s.namespace, g.name("claim"))
	return history{g.underDelete(s, left), g.apply(s, g.dropping(s, left), ""), helmInstall{g.identityBeside(s, "$ID-helm"), left}, g.deletion(s)}, true
}

// handedBackCRD has an upgrade adopt a user's CRD, and fail.
func (g *generator) handedBackCRD(s *sketch) (history, bool) {
	definition := g.crdPart()
	if slices.ContainsFunc(g.objects, func(p part) bool { return p.ref == definition.ref }) {
		return nil, false
	}
	users := g.usersInstance(definition, s.namespace)
	e := g.adding(s, definition)
	e.settings = append(e.settings, adopting, deletionPolicy("Delete"))
	return history{create{crd(users.kind)}, create{users}, g.apply(s, e, pick(g, []failure{refusedObject, failingHook})), g.deletion(s)}, true
}

// keptBySkipper has a chart mark a CRD keep that it skips. It goes together with the one that brings the CRD.
func (g *generator) keptBySkipper(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	definition := g.crdIn(s)
	first := g.underDelete(s, definition)
	skipper, skips := g.newcomer(s, []setting{skippingCRDs}, definition.kept())
	acts := history{first, skips, create{g.usersInstance(definition, s.namespace)}}
	if g.percent(50) {
		return append(acts, g.prune(other, edit{operator: other.identity}, skipper, s)), true
	}
	return append(acts, g.deleting(metav1.DeletePropagationBackground, s, skipper)), true
}

// sharedNamespace puts an object of another release into the chart's Namespace. The records of that release are elsewhere.
func (g *generator) sharedNamespace(s *sketch) (history, bool) {
	namespace := part{ref: namespaceRef(g.name("$ID-shared"))}
	theirs := configMap(namespace.name, g.name("settings"))
	first := g.underDelete(s, namespace)
	if g.percent(50) {
		return history{first, helmInstall{g.identityBeside(s, "$ID-helm"), theirs}, g.deletion(s)}, true
	}
	dependent, depends := g.newcomer(s, []setting{dependsOn(s.name)}, theirs)
	return history{first, depends, g.deleting(metav1.DeletePropagationBackground, s), g.deletion(dependent)}, true
}

// prunedProtector prunes a chart of CRDs, and an Operator under Protect whose own chart has an instance of one.
func (g *generator) prunedProtector(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	definition := g.crdIn(s)
	kind, first := kindOf(definition.ref), g.underDelete(s, definition)
	protector, protects := g.newcomer(s, []setting{deletionPolicy("Protect"), dependsOn(s.name)},
		statusWriter(g.name("role"), kind), instance(kind, s.namespace, g.name("own")))
	return history{first, protects, g.prune(other, edit{operator: other.identity}, s, protector)}, true
}

// prunedBesideUpgrade prunes a chart of CRDs, while another chart adds an instance or takes the keep off what one owns.
func (g *generator) prunedBesideUpgrade(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	definition := g.crdIn(s)
	first := g.underDelete(s, definition)
	if g.percent(50) {
		return history{first, g.prune(other, g.adding(other, instance(kindOf(definition.ref), other.namespace, g.name("own"))), s)}, true
	}
	users, owned := g.usersInstance(definition, other.namespace), configMap(other.namespace, g.name("settings"))
	return history{
		first, g.apply(other, g.adding(other, owned.kept()), ""), create{users}, own{users.ref, owned.ref},
		g.prune(other, g.adding(other, owned), s),
	}, true
}

// takingValues gives an edit by which another Operator has an instance only while the values say so.
func (g *generator) takingValues(s *sketch, values ref) (*sketch, edit, bool) {
	other, found := g.another(s)
	if !found {
		return nil, edit{}, false
	}
	extra, fits := g.instancePart(other)
	if !fits {
		return nil, edit{}, false
	}
	extra.optional = true
	taking := g.adding(other, extra)
	taking.settings = append(taking.settings, valuesFrom(values))
	return other, taking, true
}

// valuesGoWithOwner drops a Deployment that owns the values by which another Operator has an instance.
func (g *generator) valuesGoWithOwner(s *sketch) (history, bool) {
	owner, values := deployment(s.namespace, g.name("operator")), valuesMap(s.namespace, g.name("values"), true)
	other, taking, fits := g.takingValues(s, values.ref)
	if !fits {
		return nil, false
	}
	return history{g.apply(s, g.adding(s, owner), ""), provision{owner.ref, []part{values}}, g.apply(other, taking, ""), g.apply(s, g.dropping(s, owner), "")}, true
}

// guestLeaves prunes a chart with a Namespace, while another chart drops the one object that it has there.
func (g *generator) guestLeaves(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	namespace := part{ref: namespaceRef(g.name("$ID-shared"))}
	theirs := configMap(namespace.name, g.name("settings"))
	return history{g.underDelete(s, namespace), g.apply(other, g.adding(other, theirs), ""), g.prune(other, g.dropping(other, theirs), s)}, true
}

// waitingSharer deletes a chart of CRDs, while an Operator with the same CRD waits for its first approval.
func (g *generator) waitingSharer(s *sketch) (history, bool) {
	definition := g.crdIn(s)
	first := g.underDelete(s, definition)
	waiting := &sketch{draft: draft{identity: g.identityBeside(s, "$ID-waiting")}}
	e := g.adding(waiting, definition)
	e.settings = append(e.settings, deletionPolicy("Protect"), setting{"approval", "Manual"})
	return history{first, apply{edit: e}, create{g.usersInstance(definition, s.namespace)}, g.deleting(metav1.DeletePropagationBackground, s)}, true
}

// keptByPeer deletes two Operators that share a kind. A user has kept an instance of another kind, which only one of them has.
func (g *generator) keptByPeer(s *sketch) (history, bool) {
	shared, theirs := g.crdIn(s), g.crdPart()
	if slices.ContainsFunc(s.parts, func(p part) bool { return p.ref == theirs.ref }) || shared.ref == theirs.ref {
		return nil, false
	}
	first := g.underDelete(s, shared)
	peer, second := g.newcomer(s, []setting{deletionPolicy("Delete")}, shared, theirs)
	return history{
		first, second, create{g.usersInstance(shared, s.namespace)}, create{g.usersInstance(theirs, s.namespace).kept()},
		g.deleting(metav1.DeletePropagationBackground, s, peer),
	}, true
}

// ownedSharedCRD has a chart's ClusterRole own a CRD of another Operator, and deletes the chart's Operator.
func (g *generator) ownedSharedCRD(s *sketch) (history, bool) {
	definition, role := g.crdIn(s), part{ref: named(kindClusterRole, "", g.name("role"))}
	first := g.apply(s, g.adding(s, definition), "")
	owner, second := g.newcomer(s, []setting{deletionPolicy("Delete")}, role, claim(s.namespace, g.name("claim")))
	return history{first, second, own{role.ref, definition.ref}, g.deleting(metav1.DeletePropagationBackground, owner)}, true
}

// takenFromChart has another Helm release take a claim that the chart still has. The Operator is mostly upgraded, and then deleted.
func (g *generator) takenFromChart(s *sketch) (history, bool) {
	loner := g.loner(s)
	data := claim(loner.namespace, g.name("claim"))
	acts := history{apply{edit: edit{operator: loner.identity, add: []part{data}}}, helmInstall{g.identityBeside(s, "$ID-helm"), data}}
	if g.percent(70) {
		acts = append(acts, apply{edit: edit{operator: loner.identity, add: []part{configMap(loner.namespace, g.name("settings"))}}})
	}
	return append(acts, g.deleting(pick(g, []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}), loner)), true
}

// takenFromAfar has Helm take an object that lies outside the chart's own Namespace, into a release of the object's namespace.
func (g *generator) takenFromAfar(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	loner := g.loner(s)
	loner.namespace = g.name("$ID-home")
	own := instance(kind, s.namespace, g.name("own"))
	return history{
		apply{edit: edit{operator: loner.identity, settings: []setting{adopting}, add: []part{{ref: namespaceRef(loner.namespace)}, own}}},
		helmInstall{g.identityBeside(s, "$ID-helm"), own}, g.deleting(metav1.DeletePropagationBackground, loner),
	}, true
}
