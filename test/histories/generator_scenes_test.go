package histories

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sceneMakers gives acts that belong together, and that single draws would seldom line up. The Operator has been applied.
var sceneMakers = []maker[history]{
	{6, (*generator).plainOwner},
	{2, (*generator).scaleDown},
	{1, (*generator).scaleDownByNull},
	{1, (*generator).orphanedPods},
	{2, (*generator).overruledPolicy},
	{3, (*generator).manualApproval},
	{2, (*generator).valuesOfAnother},
	{2, (*generator).nestedLetsGo},
	{1, (*generator).nestedHeir},
	{2, (*generator).prunedHeir},
	{2, (*generator).unservedInstances},
	{2, func(g *generator, s *sketch) (history, bool) {
		other, found := g.another(s)
		if !found {
			return nil, false
		}
		return history{g.prune(s, g.edit(s), other)}, true
	}},

	{2, (*generator).tiedBySet},
	{4, (*generator).droppedOwner},
	{2, (*generator).ownedByOperator},
	{2, (*generator).distantOwner},
	{2, (*generator).droppedWithKind},
	{2, (*generator).seeminglyEphemeral},
	{2, (*generator).setOwnsKept},
	{2, (*generator).ownedByFailedRevision},
	{1, (*generator).bothOwnersGo},
	{1, (*generator).namespaceOwnsKept},

	{2, (*generator).takenLeftover},
	{1, (*generator).takenFromChart},
	{1, (*generator).takenFromAfar},
	{3, (*generator).handedBackCRD},
	{2, (*generator).keptBySkipper},
	{2, (*generator).sharedNamespace},
	{2, (*generator).prunedProtector},
	{2, (*generator).prunedBesideUpgrade},
	{2, (*generator).valuesGoWithOwner},
	{1, (*generator).guestLeaves},
	{1, (*generator).waitingSharer},
	{2, (*generator).keptByPeer},
	{1, (*generator).ownedSharedCRD},
	{2, (*generator).rolledBackValues},
	{1, (*generator).supplierGoesBack},
	{2, (*generator).halfAppliedValues},
	{1, (*generator).lateValues},
	{1, (*generator).nestedInheritance},
	{2, (*generator).ownerOfKept},
	{1, (*generator).ownerBecomesKept},
	{1, (*generator).ownerLosesKeep},
	{1, (*generator).exportedClaim},
	{1, (*generator).ownValues},

	{2, (*generator).hookOwner},
	{2, (*generator).adoptedByDeleteHook},
	{1, (*generator).untiedByDeleteHook},
	{1, (*generator).rollbackHookOwner},
	{1, (*generator).refusalOutlastsNamespace},
	{1, (*generator).ownedByHookAndDropped},

	{2, (*generator).hookOfKeptName},
	{2, (*generator).repeatedObject},
	{1, (*generator).oldVolume},
	{1, (*generator).markedCopy},
	{2, (*generator).copyOutlivesRelease},
	{1, (*generator).keptList},

	{1, (*generator).lateReader},
	{1, (*generator).secondAttempt},
	{1, (*generator).secondApplier},
	{2, (*generator).renamed},
	{1, (*generator).keptNestedUnderPrune},

	{1, (*generator).keptToken},
	{1, (*generator).reclaimedVolume},
	{1, (*generator).reboundVolume},
	{1, (*generator).jointlyOwned},
	{2, (*generator).droppedAtLaterStep},
	{2, (*generator).heldByConflict},

	{1, (*generator).refusalNeverRuns},
	{1, (*generator).keepOutlastsRecords},
	{1, (*generator).failingSharer},
	{1, (*generator).prunedReason},
	{1, (*generator).revertedSharer},
	{1, (*generator).leftToDroppedOwner},

	{6, (*generator).severalEdits},
	{1, (*generator).twoSuppliers},
	{1, (*generator).bundledSupplier},
	{1, (*generator).unchangedReader},
	{1, (*generator).valuesBeforePrune},
	{1, (*generator).keepRemovedByAnother},
	{1, (*generator).mendedSupplier},
	{1, (*generator).freedDependent},
	{1, (*generator).takeOverUndoesDrift},
	{1, (*generator).stepsBesideReader},
	{1, (*generator).stepsBesidePrune},

	{1, (*generator).sharerGoesWithParent},
	{2, (*generator).guestGoesMidway},
	{1, (*generator).otherOwnerGoesMidway},
	{2, (*generator).reasonGoesMidway},

	{1, (*generator).failedAdoption},
	{1, (*generator).waitingParent},
	{1, (*generator).unblockedByRollback},
	{1, (*generator).unblockedBySuccessor},
	{1, (*generator).protectedChild},
	{1, (*generator).orphanedChild},
	{1, (*generator).dependentNeedsNamespace},

	{7, (*generator).wentBack},
	{7, (*generator).halted},
	{5, (*generator).outsideWindow},
	{1, (*generator).belatedRollback},
}

// adding and dropping give edits, and note them in the sketch.
func (g *generator) adding(s *sketch, parts ...part) edit {
	e := edit{operator: s.identity}
	g.add(s, &e, parts...)
	return e
}

func (g *generator) dropping(s *sketch, parts ...part) edit {
	e := edit{operator: s.identity}
	for _, p := range parts {
		e.drop, g.dropped, s.draft = append(e.drop, p.ref), append(g.dropped, p), s.without(p.ref)
	}
	return e
}

// underDelete adds parts, and sets the one policy under which the scene can destroy them.
func (g *generator) underDelete(s *sketch, parts ...part) act {
	e := g.adding(s, parts...)
	e.settings = append(e.settings, deletionPolicy("Delete"))
	return g.apply(s, e, "")
}

func (g *generator) deleting(propagation metav1.DeletionPropagation, sketches ...*sketch) act {
	d := deleteOperators{propagation: propagation}
	for _, s := range sketches {
		d.operators, s.applied, s.deleted = append(d.operators, s.ref()), false, true
	}
	return d
}

// crdIn gives a CRD that the chart has, or else one to add.
func (g *generator) crdIn(s *sketch) part {
	if has, found := g.oneOf(s.parts, func(p part) bool { return p.kind == kindCRD }); found {
		return has
	}
	return g.crdPart()
}

// unusedCRD gives a CRD that nothing in the history has had so far.
func (g *generator) unusedCRD() (part, bool) {
	for _, i := range g.Perm(len(customKinds)) {
		if definition := crd(customKinds[i]); !slices.ContainsFunc(g.objects, func(p part) bool { return p.ref == definition.ref }) {
			g.exist(definition)
			return definition, true
		}
	}
	return part{}, false
}

func (g *generator) usersInstance(definition part, namespace string) part {
	p := instance(kindOf(definition.ref), namespace, g.name("users"))
	g.usersObjects = append(g.usersObjects, p)
	g.exist(p)
	return p
}

// another gives an applied Operator of another release.
func (g *generator) another(s *sketch) (*sketch, bool) {
	others := slices.DeleteFunc(slices.Clone(g.sketches), func(other *sketch) bool { return other.release == s.release || !other.applied })
	if len(others) == 0 {
		return nil, false
	}
	return pick(g, others), true
}

// loner gives an Operator that no act outside its scene is drawn for. It is for what the model can judge only in that scene.
func (g *generator) loner(s *sketch) *sketch {
	return &sketch{draft: draft{identity: g.identityBeside(s, "$ID-loner")}}
}

func (g *generator) prune(s *sketch, e edit, pruned ...*sketch) commit {
	s.draft = s.with(e.settings)
	p := commit{edits: []edit{e}}
	for _, other := range pruned {
		p.pruned, other.applied, other.deleted = append(p.pruned, other.ref()), false, true
	}
	return p
}

// plainOwner has a chart's Deployment, ClusterRole or hook Job own some data, and then mostly drops or replaces that owner.
func (g *generator) plainOwner(s *sketch) (history, bool) {
	owner := pick(g, []part{deployment(s.namespace, g.name("operator")), hookJob(s.namespace, g.name("seed")), {ref: named(kindClusterRole, "", g.name("role"))}})
	choices := []part{g.sometimesKept(claim(s.namespace, g.name("made")))}
	// The search for dependents reaches the instances of the Operator's own kinds, and what else its workload owns if it has kinds.
	if own, found := g.oneOf(s.parts, func(p part) bool { return p.kind == kindCRD }); found {
		if kind := kindOf(own.ref); kind != kindPool || owner.kind == kindClusterRole {
			choices = append(choices, g.sometimesKept(instance(kind, s.namespace, g.name("made"))))
		}
		if owner.kind == kindDeployment {
			choices = append(choices, part{ref: named(kindConfigMap, s.namespace, g.name("made")), keep: pick(g, []string{helmKeep, managerKeep})})
		}
	}
	owned := pick(g, choices)
	acts := history{g.apply(s, g.adding(s, owner), ""), provision{owner.ref, []part{owned}}}
	g.exist(owned)
	switch roll := g.IntN(100); {
	case roll < 35:
		acts = append(acts, g.apply(s, g.dropping(s, owner), ""))
	case roll < 70 && owner.kind == kindDeployment:
		acts = append(acts, g.apply(s, edit{operator: s.identity, settings: []setting{{"recreate", "true"}}}, immutableChange))
	case roll < 70:
		acts = append(acts, g.apply(s, g.edit(s), ""))
	}
	return acts, true
}

// scaleDown has an upgrade or a rollback take a pod from a StatefulSet.
func (g *generator) scaleDown(s *sketch) (history, bool) {
	set := g.scalingSet(s, 1+g.IntN(2))
	first := g.apply(s, g.adding(s, set), "")
	if set.replicas == 2 {
		return history{first, g.apply(s, g.adding(s, set.scaledTo(1)), "")}, true
	}
	return history{first, g.apply(s, g.adding(s, set.scaledTo(2)), pick(g, []failure{failingHook, timingOut}))}, true
}

// scaleDownByNull takes a pod from a StatefulSet whose chart has a null where a user has set whenScaled: Delete.
func (g *generator) scaleDownByNull(s *sketch) (history, bool) {
	set := nullRetentionSet(g.namespaceIn(s), g.name("set"))
	return history{g.apply(s, g.adding(s, set), ""), deleteWhenScaled{set.ref}, g.apply(s, g.adding(s, set.scaledTo(1)), "")}, true
}

// overruledPolicy has a user put keep over the chart's value. An upgrade then writes the object again, or drops it.
func (g *generator) overruledPolicy(s *sketch) (history, bool) {
	p, fits := g.instancePart(s)
	if !fits || g.percent(30) {
		p = configMap(s.namespace, g.name("settings"))
	}
	p.otherPolicy = true
	acts := history{g.apply(s, g.adding(s, p), ""), keep{p.ref, helmKeep}}
	g.kept = append(g.kept, p.ref)
	if g.percent(40) {
		return append(acts, g.apply(s, g.dropping(s, p), "")), true
	}
	return append(acts, g.apply(s, g.edit(s), "")), true
}

// manualApproval drops an instance, whose fate changes between the plan and its approval.
func (g *generator) manualApproval(s *sketch) (history, bool) {
	p, fits := g.instancePart(s)
	if !fits {
		return nil, false
	}
	e := g.adding(s, p)
	var first history
	var meanwhile act
	switch g.IntN(5) {
	case 0:
		e.settings = append(e.settings, deletionPolicy("Protect"))
		first, meanwhile = history{reconcile{p.ref, true}}, configure{s.identity, deletionPolicy("Delete")}
	case 1:
		first, meanwhile = history{keep{p.ref, managerKeep}}, unkeep{p.ref}
	case 2:
		meanwhile = keep{p.ref, pick(g, []string{helmKeep, managerKeep})}
	case 3:
		meanwhile = provision{p.ref, []part{claim(cmp.Or(p.namespace, s.namespace), g.name("made"))}}
	default:
		meanwhile = provision{p.ref, []part{instance(p.kind, p.namespace, g.name("made"))}}
	}
	return slices.Concat(history{g.apply(s, e, "")}, first, history{approve{edit: g.dropping(s, p), meanwhile: meanwhile}}), true
}

// valuesOfAnother has the chart of s render the values by which another Operator has an instance, and then mostly change them.
func (g *generator) valuesOfAnother(s *sketch) (history, bool) {
	values := valuesMap(s.namespace, g.name("values"), true)
	if g.percent(25) {
		values.hook = "post-install,post-upgrade"
	}
	other, taking, fits := g.takingValues(s, values.ref)
	if !fits {
		return nil, false
	}
	acts := history{g.apply(s, g.adding(s, values), ""), g.apply(other, taking, "")}
	if g.percent(75) {
		changed := valuesMap(values.namespace, values.name, false)
		changed.hook = values.hook
		acts = append(acts, g.apply(s, g.adding(s, changed), ""))
	}
	return acts, true
}

// nestedLetsGo has a nested Operator depend on another Operator or operate its kind. It gives that up, or goes, as the other is pruned.
func (g *generator) nestedLetsGo(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	free := g.bareNested(s)
	bound := free.with([]setting{dependsOn(other.name)})
	if shared, found := g.oneOf(other.parts, func(p part) bool { return p.kind == kindCRD }); found && g.percent(50) {
		bound = free.with(nil, statusWriter(g.name("role"), kindOf(shared.ref)))
	}
	first := g.apply(s, g.adding(s, nestedOperator(bound)), "")
	if g.percent(60) {
		return history{first, g.prune(s, g.adding(s, nestedOperator(free)), other)}, true
	}
	return history{first, g.deleting(metav1.DeletePropagationBackground, other, s)}, true
}

// nestedHeir has the chart of s render an Operator that adopts the release of another, before or after that has gone.
func (g *generator) nestedHeir(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	parts := slices.DeleteFunc(slices.Clone(other.parts), func(p part) bool { return p.nested != nil || (p.isInstance() && g.percent(60)) })
	heir := nestedOperator(draft{identity{g.name("$ID-nested"), other.release}, []setting{adopting, deletionPolicy(pick(g, policies))}, parts})
	if g.percent(50) {
		return history{g.prune(s, g.adding(s, heir), other)}, true
	}
	other.applied = false
	orphaning := deleteOperators{operators: []ref{other.ref()}, propagation: metav1.DeletePropagationOrphan}
	return history{orphaning, g.apply(s, g.adding(s, heir), "")}, true
}

// prunedHeir prunes both the holder of a release and its waiting heir, in either order.
func (g *generator) prunedHeir(s *sketch) (history, bool) {
	other, found := g.another(s)
	if !found {
		return nil, false
	}
	waiting, fits := g.successor(s)
	if !fits {
		return nil, false
	}
	pruned := []*sketch{s, g.sketches[len(g.sketches)-1]}
	if g.percent(25) {
		slices.Reverse(pruned)
	}
	return history{waiting, g.prune(other, edit{operator: other.identity}, pruned...)}, true
}

// unservedInstances deletes an Operator while a user's kept instance cannot be listed.
func (g *generator) unservedInstances(s *sketch) (history, bool) {
	definition := g.crdIn(s)
	acts := history{g.underDelete(s, definition), create{g.usersInstance(definition, s.namespace).kept()}, deleteUnserved{s.ref(), definition.ref}}
	s.applied, s.deleted = false, true
	return acts, true
}

// orphanedPods has a user scale a StatefulSet up, and delete it without its pods. The manager then restores it.
func (g *generator) orphanedPods(s *sketch) (history, bool) {
	set := g.scalingSet(s, 1)
	return history{g.apply(s, g.adding(s, set), ""), orphanPods{set.ref}}, true
}
