package histories

// These scenes leave an Operator between two charts, let something else happen, and then mostly let it go on.

func (g *generator) goBack(s *sketch) (act, bool) {
	return goBack{s.identity, pick(g, []int{0, 0, 0, 1, 2}), g.percent(50)}, s.applied
}

// meanwhile gives up to two acts, mostly about the same Operator.
func (g *generator) meanwhile(s *sketch) (acts history) {
	for range g.IntN(3) {
		subject := s
		if g.percent(25) {
			subject = pick(g, g.sketches)
		}
		acts = append(acts, choose(g, subject, actMakers))
	}
	return acts
}

// withInstance gives an act that adds a CRD and an instance of it to the chart, under a policy that may let an upgrade destroy that.
func (g *generator) withInstance(s *sketch) (adding act, definition, own part) {
	definition = g.crdIn(s)
	own = instance(kindOf(definition.ref), s.namespace, g.name("own"))
	e := g.adding(s, definition, own)
	if g.percent(60) {
		e.settings = append(e.settings, deletionPolicy("Delete"))
	}
	return g.apply(s, e, ""), definition, own
}

// wentBack goes back over an upgrade that has added an instance and more, or has dropped them.
func (g *generator) wentBack(s *sketch) (history, bool) {
	adding, _, own := g.withInstance(s)
	acts := history{adding}
	if g.percent(40) {
		acts = append(acts, g.apply(s, g.dropping(s, own), ""))
	} else if g.percent(50) {
		acts = append(acts, g.apply(s, g.edit(s), ""))
	}
	back, _ := g.goBack(s)
	acts = append(append(acts, back), g.meanwhile(s)...)
	if g.percent(60) {
		acts = append(acts, endHold{s.ref(), pick(g, []string{"resume", "retry"})})
	}
	return acts, true
}

// halted has a user's instance regress in an upgrade that drops one of the chart's.
func (g *generator) halted(s *sketch) (history, bool) {
	adding, definition, own := g.withInstance(s)
	users := g.usersInstance(definition, s.namespace)
	acts := append(history{adding, create{users}, regress{g.dropping(s, own), users.ref}}, g.meanwhile(s)...)
	if back, fits := g.goBack(s); fits && g.percent(25) {
		return append(acts, back), true
	}
	return append(acts, endHalt{s.ref(), g.percent(50)}), true
}

// outsideWindow has an upgrade that drops an instance wait for a window, which is then waived or removed.
func (g *generator) outsideWindow(s *sketch) (history, bool) {
	adding, _, own := g.withInstance(s)
	acts := append(history{adding, closeWindow{g.dropping(s, own)}}, g.meanwhile(s)...)
	if g.percent(60) {
		acts = append(acts, waiveWindow{s.ref()})
	}
	return append(acts, removeWindow{s.identity}), true
}

// belatedRollback leaves a failed upgrade in place that has added an instance, and then allows its rollback.
func (g *generator) belatedRollback(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	loner := g.loner(s)
	check := hookPod(loner.namespace, g.name("check"), "post-upgrade", true)
	return history{
		apply{edit: edit{operator: loner.identity, settings: []setting{{"rollback", "false"}}, add: []part{configMap(loner.namespace, g.name("settings"))}}},
		apply{edit: edit{operator: loner.identity, add: []part{instance(kind, loner.namespace, g.name("own")), check}}},
		apply{edit: edit{operator: loner.identity, settings: []setting{{"rollback", "true"}}}},
	}, true
}
