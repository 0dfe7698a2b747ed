package histories

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These scenes are about owner references that no chart has written.

// tiedBySet has a user's instance own the chart's StatefulSet. That is all that ties a kept claim to the instance.
func (g *generator) tiedBySet(s *sketch) (history, bool) {
	definition, set := g.crdIn(s), statefulSet(s.namespace, g.name("set"), "Delete")
	users := g.usersInstance(definition, s.namespace)
	return history{
		g.underDelete(s, definition, set), create{users}, own{users.ref, set.ref},
		keep{claimOf(set.ref, 0), pick(g, []string{helmKeep, managerKeep})}, g.deletion(s),
	}, true
}

// droppedOwner drops an instance that owns a kept part, whose keep goes in the same upgrade, or a part that the chart still has.
func (g *generator) droppedOwner(s *sketch) (history, bool) {
	owner, fits := g.instancePart(s)
	if !fits {
		return nil, false
	}
	plain := instance(owner.kind, owner.namespace, g.name("own"))
	owned := plain
	if g.percent(55) {
		plain = pick(g, []part{plain, configMap(cmp.Or(owner.namespace, s.namespace), g.name("settings"))})
		owned = plain.kept()
	}
	acts := history{g.underDelete(s, owner, owned), own{owner.ref, owned.ref}}
	e := g.dropping(s, owner)
	g.add(s, &e, plain)
	if g.percent(25) {
		acts = append(acts, g.apply(s, e, failingHook))
	}
	return append(acts, g.apply(s, e, "")), true
}

// ownedByOperator has a user name the Operator itself as the owner of an instance or a claim, and then deletes it.
func (g *generator) ownedByOperator(s *sketch) (history, bool) {
	definition := g.crdIn(s)
	owned := pick(g, []part{instance(kindOf(definition.ref), s.namespace, g.name("users")), claim(s.namespace, g.name("users"))})
	g.exist(owned)
	first := g.apply(s, g.adding(s, definition), "")
	propagation := pick(g, []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan})
	return history{first, provision{s.ref(), []part{owned}}, g.deleting(propagation, s)}, true
}

// distantOwner has a ClusterRole own a claim through a ConfigMap or a StatefulSet, and then mostly drops it.
func (g *generator) distantOwner(s *sketch) (history, bool) {
	role := part{ref: named(kindClusterRole, "", g.name("role"))}
	chain := pick(g, [][]part{
		{configMap(s.namespace, g.name("made")), claim(s.namespace, g.name("made"))},
		{statefulSet(s.namespace, g.name("made"), "Delete")},
	})
	g.exist(chain...)
	acts := history{g.apply(s, g.adding(s, role), ""), provision{role.ref, chain}}
	if g.percent(70) {
		acts = append(acts, g.apply(s, g.dropping(s, role), ""))
	}
	return acts, true
}

// droppedWithKind has one upgrade give up a kind, and drop the Deployment that owns a kept instance of it.
func (g *generator) droppedWithKind(s *sketch) (history, bool) {
	definition, owner := g.crdIn(s), deployment(s.namespace, g.name("operator"))
	kind := kindOf(definition.ref)
	if kind == kindPool {
		return nil, false
	}
	owned := instance(kind, s.namespace, g.name("made")).kept()
	g.exist(owned)
	return history{g.apply(s, g.adding(s, definition, owner), ""), provision{owner.ref, []part{owned}}, g.apply(s, g.dropping(s, definition, owner), "")}, true
}

// seeminglyEphemeral drops an instance whose pod controls a claim that has only the name of an ephemeral one.
func (g *generator) seeminglyEphemeral(s *sketch) (history, bool) {
	owner, fits := g.instancePart(s)
	if !fits {
		return nil, false
	}
	chain := podWithClaim(cmp.Or(owner.namespace, s.namespace), g.name("made"))
	g.exist(chain...)
	return history{g.underDelete(s, owner), provision{owner.ref, chain}, g.apply(s, g.dropping(s, owner), "")}, true
}

// setOwnsKept drops a StatefulSet that owns a kept ConfigMap and no claim.
func (g *generator) setOwnsKept(s *sketch) (history, bool) {
	set, owned := statefulSet(s.namespace, g.name("set"), "Retain"), configMap(s.namespace, g.name("made")).kept()
	g.exist(owned)
	return history{g.apply(s, g.adding(s, set), ""), provision{set.ref, []part{owned}}, g.apply(s, g.dropping(s, set), "")}, true
}

// ownedByFailedRevision has an object that an upgrade adds become the owner of a user's instance, before the upgrade fails.
func (g *generator) ownedByFailedRevision(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served || kind == kindPool {
		return nil, false
	}
	users := g.usersInstance(crd(kind), s.namespace)
	owner := pick(g, []part{configMap(s.namespace, g.name("settings")), instance(kind, s.namespace, g.name("own"))})
	return history{g.underDelete(s), create{users}, ownMidway{edit{operator: s.identity, add: []part{owner}}, own{owner.ref, users.ref}}, g.apply(s, g.dropping(s, owner), "")}, true
}

// bothOwnersGo deletes the release namespace and then the Operator in the foreground, while the Operator is suspended.
func (g *generator) bothOwnersGo(s *sketch) (history, bool) {
	if _, served := g.oneOf(g.objects, func(p part) bool { return p.ref == crdOf(kindPool) }); !served {
		return nil, false
	}
	e := g.adding(s, instance(kindPool, "", g.name("own")))
	e.settings = append(e.settings, deletionPolicy("KeepResources"))
	return history{
		g.apply(s, e, ""), configure{s.identity, setting{"suspend", "true"}}, remove{namespaceRef(s.namespace)},
		g.deleting(metav1.DeletePropagationForeground, s), configure{s.identity, setting{"suspend", "false"}},
	}, true
}

// ownerOfKept has a claim, a CRD or a plain object own a kept ConfigMap, in a release that has no other kind.
func (g *generator) ownerOfKept(s *sketch) (history, bool) {
	data, definition := claim(s.namespace, g.name("claim")), g.crdPart()
	owner := pick(g, []part{data, definition, configMap(s.namespace, g.name("settings"))})
	if slices.ContainsFunc(g.objects, func(p part) bool { return p.ref == owner.ref }) {
		return nil, false
	}
	owned := configMap(s.namespace, g.name("made")).kept()
	other, first := g.newcomer(s, []setting{deletionPolicy("Delete")}, data, owner)
	g.exist(owned)
	return history{first, provision{owner.ref, []part{owned}}, g.deleting(metav1.DeletePropagationBackground, other)}, true
}

// ownerBecomesKept has one upgrade drop an instance, and mark its owner keep.
func (g *generator) ownerBecomesKept(s *sketch) (history, bool) {
	owned, fits := g.instancePart(s)
	if !fits || owned.namespace == "" {
		return nil, false
	}
	owner := configMap(owned.namespace, g.name("settings"))
	first := g.underDelete(s, owner, owned)
	e := g.dropping(s, owned)
	g.add(s, &e, owner.kept())
	return history{first, own{owner.ref, owned.ref}, g.apply(s, e, "")}, true
}

// ownerLosesKeep has one upgrade drop a ConfigMap, and take the keep off its owner.
func (g *generator) ownerLosesKeep(s *sketch) (history, bool) {
	owner, owned := configMap(s.namespace, g.name("settings")), configMap(s.namespace, g.name("settings"))
	first := g.apply(s, g.adding(s, owner.kept(), owned), "")
	e := g.dropping(s, owned)
	g.add(s, &e, owner)
	return history{first, own{owner.ref, owned.ref}, g.apply(s, e, "")}, true
}

// exportedClaim has an upgrade give a claim an owner that does not exist.
func (g *generator) exportedClaim(s *sketch) (history, bool) {
	data := claim(s.namespace, g.name("claim"))
	first := g.apply(s, g.adding(s, data), "")
	data.lostOwner = true
	return history{first, g.apply(s, g.adding(s, data), "")}, true
}

// namespaceOwnsKept has a chart's Namespace own a volume that the chart keeps.
func (g *generator) namespaceOwnsKept(s *sketch) (history, bool) {
	loner := g.loner(s)
	namespace, volume := part{ref: namespaceRef(g.name("$ID-owner"))}, boundClaim(loner.namespace, g.name("disk"))[0].kept()
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{namespace, volume}}}, own{namespace.ref, volume.ref},
		g.deleting(metav1.DeletePropagationBackground, loner),
	}, true
}
