package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// In these scenes no single chart or deletion shows what is at stake. Each takes a loner, since Helm by hand would rightly destroy it.

// keptToken drops or deletes a ServiceAccount whose token is kept.
func (g *generator) keptToken(s *sketch) (history, bool) {
	loner := g.loner(s)
	account := part{ref: named("ServiceAccount", loner.namespace, g.name("account"))}
	token := part{ref: named("Secret", loner.namespace, g.name("token")), body: "type: kubernetes.io/service-account-token", tokenOf: account.name}.kept()
	acts := history{apply{edit: edit{operator: loner.identity, settings: []setting{deletionPolicy(pick(g, policies))}, add: []part{account, token}}}}
	if g.percent(40) {
		acts = append(acts, apply{edit: edit{operator: loner.identity, drop: []ref{account.ref, token.ref}}})
	}
	return append(acts, g.deleting(metav1.DeletePropagationBackground, loner)), true
}

// reclaimedVolume gives a released volume the reclaim policy Delete.
func (g *generator) reclaimedVolume(s *sketch) (history, bool) {
	loner := g.loner(s)
	name := g.name("disk")
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{reclaimable(loner.namespace, name, "Retain")}}},
		apply{edit: edit{operator: loner.identity, add: []part{reclaimable(loner.namespace, name, "Delete")}}},
	}, true
}

// reboundVolume has a chart rename the claim that its volume is reserved for.
func (g *generator) reboundVolume(s *sketch) (history, bool) {
	loner := g.loner(s)
	// A person who deleted a shared namespace would rightly lose the claim, and the volume with it.
	loner.namespace = g.name("$ID-home")
	name := g.name("disk")
	first, second := reservedVolume(name, claim(loner.namespace, g.name("claim"))), reservedVolume(name, claim(loner.namespace, g.name("claim")))
	return history{apply{edit: edit{operator: loner.identity, add: first}}, apply{edit: edit{operator: loner.identity, add: second[:1]}}}, true
}

// droppedAtLaterStep has the second step of an upgrade drop an instance.
func (g *generator) droppedAtLaterStep(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	loner := g.loner(s)
	own := instance(kind, loner.namespace, g.name("own"))
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{own}}},
		inSteps{edit{operator: loner.identity, drop: []ref{own.ref}}},
		g.deleting(metav1.DeletePropagationBackground, loner),
	}, true
}

// jointlyOwned deletes two Operators together, each of which has one owner of a user's claim.
func (g *generator) jointlyOwned(s *sketch) (history, bool) {
	one, two := g.loner(s), g.loner(s)
	acts, fits := g.owningJointly(one, two)
	return append(acts, g.deleting(metav1.DeletePropagationBackground, one, two)), fits
}

// owningJointly installs two Operators, each with an instance that owns the same claim.
func (g *generator) owningJointly(one, two *sketch) (history, bool) {
	kind, served := g.servedKind()
	data, first, second := claim(one.namespace, g.name("made")), instance(kind, one.namespace, g.name("own")), instance(kind, one.namespace, g.name("own"))
	return history{apply{edit: one.change(nil, first)}, apply{edit: two.change(nil, second)}, provision{first.ref, []part{data}}, own{second.ref, data.ref}}, served
}

// heldByConflict has an upgrade that drops an instance wait for another Operator's ConfigMap, which then goes.
func (g *generator) heldByConflict(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	holder, held := g.loner(s), g.loner(s)
	wanted, own := configMap(s.namespace, g.name("wanted")), instance(kind, s.namespace, g.name("own"))
	acts := history{
		apply{edit: edit{operator: holder.identity, add: []part{wanted}}}, apply{edit: edit{operator: held.identity, add: []part{own}}},
		apply{edit: edit{operator: held.identity, add: []part{wanted}, drop: []ref{own.ref}}},
	}
	if g.percent(50) {
		acts = append(acts, apply{edit: edit{operator: holder.identity, drop: []ref{wanted.ref}}})
	}
	return append(acts, g.deleting(metav1.DeletePropagationBackground, holder), g.deleting(metav1.DeletePropagationBackground, held)), true
}
