package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These scenes are about two things that look alike, of which only one is kept.

// hookOfKeptName gives a chart a hook with the name of its kept ConfigMap, beside that or in its place, and upgrades once more.
func (g *generator) hookOfKeptName(s *sketch) (history, bool) {
	key := configMap(s.namespace, g.name("key")).kept()
	next := key.asHook()
	if g.percent(50) {
		next = key
		next.twin = hookTwin
	}
	return history{g.apply(s, g.adding(s, key), ""), g.apply(s, g.adding(s, next), ""), g.apply(s, g.edit(s), "")}, true
}

// repeatedObject has a chart render an object twice, and keep only the first copy. The object is dropped, or the Operator deleted.
func (g *generator) repeatedObject(s *sketch) (history, bool) {
	choices := []part{claim(s.namespace, g.name("claim")), g.crdIn(s)}
	if p, fits := g.instancePart(s); fits {
		choices = append(choices, p)
	}
	p := pick(g, choices).kept()
	p.twin = plainTwin
	acts := history{g.underDelete(s, p)}
	if p.kind == kindCRD {
		acts = append(acts, create{g.usersInstance(p, s.namespace)})
	}
	if g.percent(30) {
		return append(acts, g.apply(s, g.dropping(s, p), "")), true
	}
	return append(acts, g.deletion(s)), true
}

// oldVolume has a Released volume name the claim of a kept one. It is listed before or after that.
func (g *generator) oldVolume(s *sketch) (history, bool) {
	parts := boundClaim(s.namespace, g.name("disk"))
	volume, bound := parts[0], parts[1]
	old := releasedVolume(g.name(pick(g, []string{"abandoned", "released"})), bound.ref)
	g.exist(old)
	return history{g.underDelete(s, parts...), create{old}, keep{volume.ref, managerKeep}, g.deletion(s)}, true
}

// markedCopy deletes a chart with its own release namespace, whose last tie to a user's kept copy elsewhere is an owner reference.
// It takes a loner, since a person who deleted that namespace would rightly lose the copy.
func (g *generator) markedCopy(s *sketch) (history, bool) {
	loner := g.loner(s)
	loner.namespace = g.name("$ID-home")
	original := configMap(loner.namespace, g.name("settings"))
	e := edit{operator: loner.identity, settings: []setting{adopting}, add: []part{{ref: namespaceRef(loner.namespace)}, original}}
	copied := createMarked{configMap(g.name("$ID-copies"), original.name).kept(), loner.identity}
	return history{apply{edit: e}, copied, g.deleting(metav1.DeletePropagationBackground, loner)}, true
}

// keptList has a chart keep a claim by the List that it is in.
func (g *generator) keptList(s *sketch) (history, bool) {
	loner := g.loner(s)
	listed := claim(loner.namespace, g.name("listed")).kept()
	listed.keptByList = true
	return history{
		apply{edit: edit{operator: loner.identity, add: []part{listed, claim(loner.namespace, g.name("claim"))}}},
		g.deleting(metav1.DeletePropagationBackground, loner),
	}, true
}

// copyOutlivesRelease has a user's copy of an instance or a kept one outlive its Operator, and then another Operator delete the old release namespace.
func (g *generator) copyOutlivesRelease(s *sketch) (history, bool) {
	loner, landlord := g.loner(s), g.loner(s)
	loner.namespace = g.name("$ID-home")
	original := configMap(loner.namespace, g.name("settings"))
	copied := configMap(g.name("$ID-copies"), original.name).kept()
	if kind, served := g.servedKind(); served && g.percent(50) {
		original, copied = instance(kind, loner.namespace, g.name("own")), instance(kind, copied.namespace, g.name("copy"))
	}
	return history{
		apply{edit: edit{operator: landlord.identity, add: []part{{ref: namespaceRef(loner.namespace)}}}},
		apply{edit: edit{operator: loner.identity, settings: []setting{deletionPolicy("KeepResources")}, add: []part{original}}},
		createMarked{copied, loner.identity},
		g.deleting(pick(g, []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}), loner),
		g.deleting(metav1.DeletePropagationBackground, landlord),
	}, true
}
