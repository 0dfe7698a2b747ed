package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These scenes are about the object that already has a hook's name when the hook runs.

// hookOwner has a hook that runs no code own a user's claim or a kept ConfigMap, and then has it replaced.
func (g *generator) hookOwner(s *sketch) (history, bool) {
	loner := g.loner(s)
	hook := configMap(loner.namespace, g.name("hook"))
	hook.hook = "pre-install,pre-upgrade,pre-delete"
	owned := pick(g, []part{claim(loner.namespace, g.name("made")), configMap(loner.namespace, g.name("made")).kept()})
	parts := []part{hook, claim(loner.namespace, g.name("claim"))}
	acts := history{apply{edit: edit{operator: loner.identity, settings: []setting{deletionPolicy("KeepResources")}, add: parts}}, provision{hook.ref, []part{owned}}}
	if g.percent(50) {
		acts = append(acts, apply{edit: edit{operator: loner.identity, add: []part{configMap(loner.namespace, g.name("settings"))}}})
	}
	return append(acts, g.deleting(metav1.DeletePropagationBackground, loner)), true
}

// adoptedByDeleteHook has a pre-delete hook take over a user's claim.
func (g *generator) adoptedByDeleteHook(s *sketch) (history, bool) {
	loner := g.loner(s)
	users := claim(loner.namespace, g.name("users"))
	hook := users
	hook.hook = "pre-delete"
	return history{
		apply{edit: edit{operator: loner.identity, settings: []setting{adopting, deletionPolicy(pick(g, policies))}, add: []part{hook}}},
		create{users}, g.deleting(metav1.DeletePropagationBackground, loner),
	}, true
}

// untiedByDeleteHook has a chart's instance own its kept claim through a hook, which the deletion then replaces.
func (g *generator) untiedByDeleteHook(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	loner := g.loner(s)
	hook, database := hookPod(loner.namespace, g.name("hook"), "post-install,pre-delete", false), instance(kind, loner.namespace, g.name("own"))
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{hook, database}}},
		own{database.ref, hook.ref}, provision{hook.ref, []part{claim(loner.namespace, g.name("made")).kept()}},
		g.deleting(metav1.DeletePropagationBackground, loner),
	}, true
}

// rollbackHookOwner has a pre-rollback hook own a kept ConfigMap when the rollback of a failed upgrade replaces it.
func (g *generator) rollbackHookOwner(s *sketch) (history, bool) {
	loner := g.loner(s)
	hook := hookPod(loner.namespace, g.name("hook"), "post-install,pre-rollback", false)
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{hook}}},
		provision{hook.ref, []part{configMap(loner.namespace, g.name("made")).kept()}},
		apply{edit{operator: loner.identity, add: []part{configMap(loner.namespace, g.name("settings"))}}, failingHook},
	}, true
}

// ownedByHookAndDropped has a user's instance owned by a hook and by an object that an upgrade drops.
func (g *generator) ownedByHookAndDropped(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	// The garbage collector passes over a cluster-scoped object with a namespaced owner.
	if !served || kind == kindPool {
		return nil, false
	}
	loner := g.loner(s)
	hook, dropped := hookPod(loner.namespace, g.name("hook"), "pre-install,pre-upgrade", false), configMap(loner.namespace, g.name("settings"))
	made := instance(kind, loner.namespace, g.name("made"))
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{hook, dropped, claim(loner.namespace, g.name("claim"))}}},
		provision{hook.ref, []part{made}}, own{dropped.ref, made.ref}, apply{edit: edit{operator: loner.identity, drop: []ref{dropped.ref}}},
	}, true
}

// refuser installs a loner whose hook refuses its deletion, and whose instance is outside its release namespace.
func (g *generator) refuser(s *sketch) (loner *sketch, install act, fits bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, nil, false
	}
	loner = g.loner(s)
	loner.namespace = g.name("$ID-home")
	parts := []part{instance(kind, s.namespace, g.name("own")), hookPod(loner.namespace, g.name("refuse"), "pre-delete", true)}
	return loner, apply{edit: edit{operator: loner.identity, add: parts}}, true
}

// refusalOutlastsNamespace deletes the release namespace of a deletion that a hook has refused, while an instance is elsewhere.
func (g *generator) refusalOutlastsNamespace(s *sketch) (history, bool) {
	loner, install, fits := g.refuser(s)
	if !fits {
		return nil, false
	}
	return history{install, g.deleting(metav1.DeletePropagationBackground, loner), remove{namespaceRef(loner.namespace)}}, true
}
