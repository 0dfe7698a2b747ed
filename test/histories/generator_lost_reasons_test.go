package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// In these scenes what tells that something must stay has gone, or is not there yet, when the deletion comes.

// deletedAfterNamespace deletes the release namespace, and with it the Helm records, and then the Operator, before that can install again.
func (g *generator) deletedAfterNamespace(s *sketch) history {
	return history{
		configure{s.identity, setting{"suspend", "true"}}, remove{namespaceRef(s.namespace)},
		g.deleting(metav1.DeletePropagationBackground, s), configure{s.identity, setting{"suspend", "false"}},
	}
}

// refusalNeverRuns deletes the release namespace before a hook can refuse the deletion, while an instance is elsewhere.
func (g *generator) refusalNeverRuns(s *sketch) (history, bool) {
	loner, install, fits := g.refuser(s)
	if !fits {
		return nil, false
	}
	return append(history{install}, g.deletedAfterNamespace(loner)...), true
}

// keepOutlastsRecords has a chart keep a CRD that another has written, and then loses the records that say so.
func (g *generator) keepOutlastsRecords(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	writer, keeper := g.loner(s), g.loner(s)
	keeper.namespace = g.name("$ID-home")
	return append(history{
		apply{edit: edit{operator: writer.identity, add: []part{definition}}}, apply{edit: edit{operator: keeper.identity, add: []part{definition.kept()}}},
		create{g.usersInstance(definition, s.namespace)}, g.deleting(metav1.DeletePropagationBackground, writer),
	}, g.deletedAfterNamespace(keeper)...), true
}

// failingSharer has an Operator that shares a CRD fail before its first write.
func (g *generator) failingSharer(s *sketch) (history, bool) {
	definition := g.crdIn(s)
	first, failing := g.underDelete(s, definition), g.loner(s)
	account := part{ref: named("ServiceAccount", failing.namespace, g.name("powerless"))}
	e := edit{operator: failing.identity, settings: []setting{deletionPolicy("Protect"), {"serviceAccountName", account.name}}, add: []part{definition}}
	return history{first, create{account}, apply{edit: e}, create{g.usersInstance(definition, s.namespace)}, g.deleting(metav1.DeletePropagationBackground, s)}, true
}

// prunedReason prunes the chart whose ConfigMap is all that a dropped instance owns, and so all that would have saved it.
func (g *generator) prunedReason(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	pruned, upgraded := g.loner(s), g.loner(s)
	owned, dropped := configMap(s.namespace, g.name("settings")), instance(kind, s.namespace, g.name("own"))
	return history{
		apply{edit: edit{operator: pruned.identity, add: []part{owned}}},
		apply{edit: edit{operator: upgraded.identity, settings: []setting{deletionPolicy("Protect")}, add: []part{dropped}}},
		own{dropped.ref, owned.ref},
		commit{edits: []edit{{operator: upgraded.identity, drop: []ref{dropped.ref}}}, pruned: []ref{pruned.ref()}, late: true},
	}, true
}

// revertedSharer prunes a chart of CRDs in the commit that takes back another's failed upgrade, which would have operated its kind.
func (g *generator) revertedSharer(s *sketch) (history, bool) {
	definition := g.crdIn(s)
	first, reverted := g.underDelete(s, definition), g.loner(s)
	role := statusWriter(g.name("role"), kindOf(definition.ref))
	acts := history{
		first, create{g.usersInstance(definition, s.namespace)},
		apply{edit: edit{operator: reverted.identity, add: []part{configMap(reverted.namespace, g.name("settings"))}}},
		apply{edit{operator: reverted.identity, add: []part{role}}, failingHook},
	}
	return append(acts, g.prune(reverted, edit{operator: reverted.identity, drop: []ref{role.ref}}, s)), true
}

// leftToDroppedOwner prunes a chart that leaves its instance, whose other owner an upgrade then drops.
func (g *generator) leftToDroppedOwner(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	pruned, upgraded := g.loner(s), g.loner(s)
	left, dropped := instance(kind, s.namespace, g.name("own")), instance(kind, s.namespace, g.name("own"))
	return history{
		apply{edit: edit{operator: pruned.identity, settings: []setting{deletionPolicy("KeepResources")}, add: []part{left}}},
		apply{edit: edit{operator: upgraded.identity, add: []part{dropped}}}, own{dropped.ref, left.ref},
		commit{edits: []edit{{operator: upgraded.identity, drop: []ref{dropped.ref}}}, pruned: []ref{pruned.ref()}, late: true},
	}, true
}
