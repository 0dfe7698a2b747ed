package histories

// In these scenes something changes while a deletion waits for its hook.

// sharerGoesWithParent deletes one user of a CRD, while the parent of the other has yet to delete that.
func (g *generator) sharerGoesWithParent(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	sharer, parent := g.loner(s), g.loner(s)
	sharer.namespace = g.name("$ID-home")
	child := draft{identity: g.identityBeside(s, "$ID-nested"), parts: []part{definition}}
	return append(g.sharing(definition, sharer), apply{edit: parent.change(nil, nestedOperator(child))}, deleteSlowly{operator: parent.identity, next: sharer.ref()}), true
}

// guestGoesMidway deletes a chart with a Namespace and the one other release in that, in either order.
func (g *generator) guestGoesMidway(s *sketch) (history, bool) {
	landlord, guest := g.loner(s), g.loner(s)
	guest.namespace = g.name("$ID-home")
	deleting := deleteSlowly{operator: landlord.identity, next: guest.ref()}
	if g.percent(50) {
		deleting = deleteSlowly{operator: guest.identity, next: landlord.ref()}
	}
	return history{
		apply{edit: landlord.change(nil, part{ref: namespaceRef(guest.namespace)})},
		apply{edit: guest.change(nil, configMap(guest.namespace, g.name("settings")))}, deleting,
	}, true
}

// otherOwnerGoesMidway deletes two Operators one after the other, each of which has one owner of a user's claim.
func (g *generator) otherOwnerGoesMidway(s *sketch) (history, bool) {
	one, two := g.loner(s), g.loner(s)
	acts, fits := g.owningJointly(one, two)
	return append(acts, deleteSlowly{operator: one.identity, next: two.ref()}), fits
}

// reasonGoesMidway takes away what a CRD was to stay for: a kept instance, or another Operator's use of the kind.
func (g *generator) reasonGoesMidway(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	deleted := g.loner(s)
	acts := g.sharing(definition, deleted)
	if g.percent(50) {
		kept := instance(kindOf(definition.ref), s.namespace, g.name("users")).kept()
		return append(acts, create{kept}, deleteSlowly{operator: deleted.identity, meanwhile: remove{kept.ref}}), true
	}
	sharer, role := g.loner(s), statusWriter(g.name("role"), kindOf(definition.ref))
	return append(acts, apply{edit: sharer.change(nil, role)}, deleteSlowly{operator: deleted.identity, meanwhile: apply{edit: sharer.removal(role)}}), true
}
