package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// In these scenes one preview covers several changes, and mostly no single one of them destroys anything.

// change gives an edit of a loner that adds parts.
func (s *sketch) change(settings []setting, parts ...part) edit {
	return edit{operator: s.identity, settings: settings, add: parts}
}

// removal gives an edit of a loner that drops a part.
func (s *sketch) removal(p part) edit { return edit{operator: s.identity, drop: []ref{p.ref}} }

// whileExtra gives the part as a chart has it only while its values say "extra: true".
func (p part) whileExtra() part {
	p.optional = true
	return p
}

func reading(values ...ref) []setting { return []setting{valuesFrom(values...)} }

// severalEdits edits or prunes every Operator in one commit.
func (g *generator) severalEdits(*sketch) (history, bool) {
	c := commit{late: g.percent(30)}
	for _, i := range g.Perm(len(g.sketches)) {
		switch s := g.sketches[i]; {
		case !s.applied:
		case g.percent(25):
			c.pruned, s.applied, s.deleted = append(c.pruned, s.ref()), false, true
		default:
			e := g.edit(s)
			c.edits, s.draft = append(c.edits, e), s.with(e.settings)
		}
	}
	return history{c}, true
}

// twoSuppliers removes both ConfigMaps, either of which gives a third Operator its instance.
func (g *generator) twoSuppliers(s *sketch) (history, bool) {
	one, two, reader := g.loner(s), g.loner(s), g.loner(s)
	extra, fits := g.instancePart(reader)
	first, second := valuesMap(s.namespace, g.name("values"), true), valuesMap(s.namespace, g.name("values"), true)
	c := commit{edits: []edit{one.removal(first), two.removal(second)}}
	if g.percent(50) {
		c.edits, c.pruned = c.edits[:1], []ref{two.ref()}
	}
	return history{
		apply{edit: one.change(nil, first)}, apply{edit: two.change(nil, second)},
		apply{edit: reader.change(reading(first.ref, second.ref), extra.whileExtra())}, c,
	}, fits
}

// bundledSupplier has a bundle give one of its Operators new values to render, and another a chart that heeds them.
func (g *generator) bundledSupplier(s *sketch) (history, bool) {
	bundle, name := g.loner(s), g.name("values")
	always, fits := g.instancePart(bundle)
	before, after := valuesMap(s.namespace, name, true), valuesMap(s.namespace, name, false)
	supplier, reader := draft{identity: g.identityBeside(s, "$ID-nested")}, draft{identity: g.identityBeside(s, "$ID-nested"), settings: reading(before.ref)}
	return history{
		apply{edit: bundle.change(nil, nestedOperator(supplier.with(nil, before)), nestedOperator(reader.with(nil, always)))},
		apply{edit: bundle.change(nil, nestedOperator(supplier.with(nil, after)), nestedOperator(reader.with(nil, always.whileExtra())))},
	}, fits
}

// unchangedReader prunes a chart of CRDs, while new values make another Operator give up that kind.
func (g *generator) unchangedReader(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	pruned, supplier, reader, values := g.loner(s), g.loner(s), g.loner(s), valuesMap(s.namespace, g.name("values"), true)
	return history{
		apply{edit: pruned.change(nil, definition)}, create{g.usersInstance(definition, s.namespace)}, apply{edit: supplier.change(nil, values)},
		apply{edit: reader.change(reading(values.ref), statusWriter(g.name("role"), kindOf(definition.ref)).whileExtra())},
		commit{edits: []edit{supplier.change(nil, valuesMap(values.namespace, values.name, false))}, pruned: []ref{pruned.ref()}},
	}, true
}

// valuesBeforePrune changes the values of an Operator in the commit that prunes it, under a policy that would have left its instance.
func (g *generator) valuesBeforePrune(s *sketch) (history, bool) {
	pruned, values := g.loner(s), valuesMap(s.namespace, g.name("values"), true)
	extra, fits := g.instancePart(pruned)
	return history{
		create{values}, apply{edit: pruned.change(append(reading(values.ref), deletionPolicy("KeepResources")), extra.whileExtra())},
		commit{values: []part{valuesMap(values.namespace, values.name, false)}, pruned: []ref{pruned.ref()}},
	}, fits
}

// keepRemovedByAnother drops an instance, while another chart takes the keep off what that owns.
func (g *generator) keepRemovedByAnother(s *sketch) (history, bool) {
	base, user, password := g.loner(s), g.loner(s), configMap(s.namespace, g.name("settings"))
	dropped, fits := g.instancePart(user)
	return history{
		apply{edit: base.change(nil, password.kept())}, apply{edit: user.change(nil, dropped)}, own{dropped.ref, password.ref},
		commit{edits: []edit{base.change(nil, password), user.removal(dropped)}},
	}, fits
}

// mendedSupplier drops an instance in the commit that mends the rolled-back Operator whose values its Operator reads.
func (g *generator) mendedSupplier(s *sketch) (history, bool) {
	base, reader, values := g.loner(s), g.loner(s), valuesMap(s.namespace, g.name("values"), true)
	dropped, fits := g.instancePart(reader)
	return history{
		apply{edit: base.change(nil, values)}, apply{edit: reader.change(append(reading(values.ref), dependsOn(base.name)), dropped)},
		apply{base.change(nil), failingHook},
		commit{edits: []edit{reader.removal(dropped), base.change(nil, configMap(s.namespace, g.name("settings")))}},
	}, fits
}

// freedDependent takes back the values that made an Operator fail, for which the upgrade of another has been waiting.
func (g *generator) freedDependent(s *sketch) (history, bool) {
	base, dependent, good := g.loner(s), g.loner(s), valuesMap(s.namespace, g.name("values"), false)
	dropped, fits := g.instancePart(dependent)
	check := hookPod(s.namespace, g.name("check"), "post-upgrade", true).whileExtra()
	return history{
		create{good}, apply{edit: base.change(reading(good.ref), configMap(s.namespace, g.name("settings")), check)},
		apply{edit: dependent.change([]setting{dependsOn(base.name)}, dropped)},
		commit{values: []part{valuesMap(good.namespace, good.name, true)}}, apply{edit: dependent.removal(dropped)}, commit{values: []part{good}},
	}, fits
}

// takeOverUndoesDrift has a person give a nested Operator an instance by hand. Its parent is then orphaned and applied again.
func (g *generator) takeOverUndoesDrift(s *sketch) (history, bool) {
	parent := g.loner(s)
	extra, fits := g.instancePart(parent)
	nested := draft{g.identityBeside(s, "$ID-nested"), []setting{{"values", "{extra: false}"}}, []part{extra.whileExtra()}}
	return history{
		apply{edit: parent.change([]setting{{"drift", "Report"}}, nestedOperator(nested))}, configure{nested.identity, setting{"values", "{extra: true}"}},
		g.deleting(metav1.DeletePropagationOrphan, parent), apply{edit: parent.change(nil)},
	}, fits
}

// stepsBesideReader changes values at the last step of an upgrade, and gives their reader a chart that heeds them.
func (g *generator) stepsBesideReader(s *sketch) (history, bool) {
	supplier, reader, values := g.loner(s), g.loner(s), valuesMap(s.namespace, g.name("values"), true)
	always, fits := g.instancePart(reader)
	return history{
		apply{edit: supplier.change(nil, values)}, apply{edit: reader.change(reading(values.ref), always)},
		commit{stepwise: true, edits: []edit{supplier.change(nil, valuesMap(values.namespace, values.name, false)), reader.change(nil, always.whileExtra())}},
	}, fits
}

// stepsBesidePrune prunes a chart of CRDs, while another gives up that kind at the last step of its upgrade.
func (g *generator) stepsBesidePrune(s *sketch) (history, bool) {
	definition, fits := g.unusedCRD()
	if !fits {
		return nil, false
	}
	pruned, sharer := g.loner(s), g.loner(s)
	return append(g.sharing(definition, pruned, sharer), commit{stepwise: true, edits: []edit{sharer.removal(definition)}, pruned: []ref{pruned.ref()}}), true
}

// sharing installs Operators that all have the CRD, and gives a user an instance of it.
func (g *generator) sharing(definition part, sharers ...*sketch) (acts history) {
	for _, sharer := range sharers {
		acts = append(acts, apply{edit: sharer.change(nil, definition)})
	}
	return append(acts, create{g.usersInstance(definition, sharers[0].namespace)})
}
