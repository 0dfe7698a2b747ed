package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// In these scenes a deletion or an upgrade must wait, or is set going by something that seems to have nothing to do with it.

var protecting = []setting{deletionPolicy("Protect")}

// failedAdoption deletes an Operator whose install has adopted a CRD, and has failed before its refusing hook could run.
func (g *generator) failedAdoption(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	loner := g.loner(s)
	setup, guard := hookPod(s.namespace, g.name("setup"), "pre-install", true), hookPod(s.namespace, g.name("refuse"), "pre-delete", true)
	return history{
		create{definition}, create{g.usersInstance(definition, s.namespace)}, apply{edit: loner.change([]setting{adopting}, definition, setup, guard)},
		g.deleting(metav1.DeletePropagationBackground, loner), configure{loner.identity, deletionPolicy("KeepResources")},
	}, true
}

// protectingChild gives a nested Operator under Protect that has the CRD.
func (g *generator) protectingChild(s *sketch, definition part) part {
	return nestedOperator(draft{g.identityBeside(s, "$ID-nested"), protecting, []part{definition}})
}

// waitingParent drops the instance for which a nested Operator waits, and with that one its parent, which has a claim.
func (g *generator) waitingParent(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	parent, holder, blocker := g.loner(s), g.loner(s), instance(kindOf(definition.ref), s.namespace, g.name("own"))
	return history{
		apply{edit: parent.change(nil, g.protectingChild(s, definition), claim(s.namespace, g.name("claim")))}, apply{edit: holder.change(nil, blocker)},
		unheld{g.deleting(metav1.DeletePropagationBackground, parent), apply{edit: holder.removal(blocker)}},
	}, true
}

// unblockedByRollback goes back to a revision whose nested Operator does not depend on the one that is being deleted.
func (g *generator) unblockedByRollback(s *sketch) (history, bool) {
	storage, bundle, child := g.loner(s), g.loner(s), g.bareNested(s)
	return history{
		apply{edit: storage.change(nil, claim(s.namespace, g.name("claim")))}, apply{edit: bundle.change(nil, nestedOperator(child))},
		apply{edit: bundle.change(nil, nestedOperator(child.with([]setting{dependsOn(storage.name)})))},
		unheld{g.deleting(metav1.DeletePropagationBackground, storage), goBack{operator: bundle.identity}},
	}, true
}

// unblockedBySuccessor rescues the release of an Operator under Protect, which no longer holds the one that it depends on then.
func (g *generator) unblockedBySuccessor(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	storage, holder, successor := g.loner(s), g.loner(s), g.loner(s)
	successor.release = holder.release
	return history{
		apply{edit: storage.change(nil, claim(s.namespace, g.name("claim")))},
		apply{edit: holder.change([]setting{deletionPolicy("Protect"), dependsOn(storage.name)}, definition)}, create{g.usersInstance(definition, s.namespace)},
		unheld{g.deleting(metav1.DeletePropagationBackground, holder, storage), commit{edits: []edit{successor.change([]setting{adopting}, definition)}}},
	}, true
}

// protectedChild deletes a bundle and what it depends on, while Protect blocks a part of the bundle.
func (g *generator) protectedChild(s *sketch) (history, bool) {
	own, fits := g.instancePart(g.loner(s))
	definition, unused := g.unusedCRD()
	if !fits || !unused {
		return nil, false
	}
	storage, bundle, blocker := g.loner(s), g.loner(s), instance(kindOf(definition.ref), s.namespace, g.name("users"))
	return history{
		apply{edit: storage.change(nil, own)}, apply{edit: bundle.change([]setting{dependsOn(storage.name)}, g.protectingChild(s, definition))},
		create{blocker}, g.deleting(metav1.DeletePropagationBackground, bundle, storage), remove{blocker.ref},
	}, true
}

// orphanedChild deletes under Orphan a nested Operator that has an instance only by a value which a person has patched in.
func (g *generator) orphanedChild(s *sketch) (history, bool) {
	parent := g.loner(s)
	extra, fits := g.instancePart(parent)
	child := draft{identity: g.identityBeside(s, "$ID-nested"), parts: []part{extra.whileExtra()}}
	return history{
		apply{edit: parent.change(nil, nestedOperator(child))}, configure{child.identity, setting{"values", "{extra: true}"}},
		configure{child.identity, deletionPolicy("Orphan")}, deleteNested{child.ref()},
	}, fits
}

// dependentNeedsNamespace mends an Operator with a chart that brings the Namespace for its dependent's waiting upgrade.
func (g *generator) dependentNeedsNamespace(s *sketch) (history, bool) {
	base, dependent, old := g.loner(s), g.loner(s), configMap(s.namespace, g.name("settings"))
	dropped, fits := g.instancePart(dependent)
	namespace := part{ref: namespaceRef(g.name("$ID-home"))}
	return history{
		apply{edit: base.change(nil, old)}, apply{edit: dependent.change([]setting{dependsOn(base.name)}, dropped)}, apply{base.change(nil), failingHook},
		apply{edit: edit{operator: dependent.identity, add: []part{configMap(namespace.name, g.name("settings"))}, drop: []ref{dropped.ref}}},
		apply{edit: edit{operator: base.identity, add: []part{namespace}, drop: []ref{old.ref}}},
	}, fits
}
