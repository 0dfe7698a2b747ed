package histories

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These scenes are about what one Operator's chart does to an Operator whose spec or values it renders.

// rolledBackValues has an upgrade make another Operator adopt a user's instance, and then fail.
func (g *generator) rolledBackValues(s *sketch) (history, bool) {
	values := valuesMap(s.namespace, g.name("values"), false)
	other, taking, fits := g.takingValues(s, values.ref)
	if !fits {
		return nil, false
	}
	extra := taking.add[0]
	taking.settings = append(taking.settings, adopting)
	return history{
		g.apply(s, g.adding(s, values), ""), create{instance(extra.kind, extra.namespace, extra.name)}, g.apply(other, taking, ""),
		g.apply(s, g.adding(s, valuesMap(values.namespace, values.name, true)), timingOut),
	}, true
}

// halfAppliedValues has a pre-upgrade hook change the values of a nested Operator, whose next chart no longer heeds them.
func (g *generator) halfAppliedValues(s *sketch) (history, bool) {
	always, fits := g.instancePart(s)
	if !fits {
		return nil, false
	}
	optional, name := always, g.name("values")
	optional.optional = true
	before, after := valuesMap(s.namespace, name, true), valuesMap(s.namespace, name, false)
	before.hook, after.hook = "pre-install,pre-upgrade", "pre-install,pre-upgrade"
	nested := g.bareNested(s).with([]setting{deletionPolicy("Delete"), valuesFrom(before.ref)}, optional)
	return history{
		g.apply(s, g.adding(s, before, nestedOperator(nested)), ""),
		g.apply(s, g.adding(s, after, hookPod(s.namespace, g.name("wait"), "pre-upgrade", false), nestedOperator(nested.with(nil, always))), ""),
	}, true
}

// nestedInheritance deletes a chart in which one Operator holds a release, and a more deeply nested one waits for it.
func (g *generator) nestedInheritance(s *sketch) (history, bool) {
	holder := g.bareNested(s).with([]setting{deletionPolicy("KeepResources")})
	heir := holder.with([]setting{adopting, deletionPolicy("Delete")})
	heir.name = g.name("$ID-nested")
	between := draft{g.identityBeside(s, "$ID-nested"), []setting{deletionPolicy("Delete")}, []part{nestedOperator(heir)}}
	return history{
		g.underDelete(s, nestedOperator(holder)), g.apply(s, g.adding(s, nestedOperator(between)), ""), g.deleting(metav1.DeletePropagationBackground, s),
	}, true
}

// ownValues has a chart render the values that its own Operator reads. They never settle, or they come to leave out an instance.
func (g *generator) ownValues(s *sketch) (history, bool) {
	loner, name := g.loner(s), g.name("values")
	extra, fits := g.instancePart(loner)
	extra.optional = true
	e := edit{operator: loner.identity, settings: []setting{valuesFrom(named(kindConfigMap, s.namespace, name))}}
	if !fits || g.percent(50) {
		e.add = []part{restlessValues(s.namespace, name), claim(s.namespace, g.name("claim"))}
		return history{apply{edit: e}, g.deleting(metav1.DeletePropagationBackground, loner)}, true
	}
	e.add = []part{valuesMap(s.namespace, name, true), extra}
	off := edit{operator: loner.identity, add: []part{valuesMap(s.namespace, name, false)}}
	return history{apply{edit: e}, apply{edit: off}, g.deleting(metav1.DeletePropagationBackground, loner)}, true
}

// supplierGoesBack has a person go back to a revision without the values by which another Operator has an instance.
func (g *generator) supplierGoesBack(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	supplier, reader := g.loner(s), g.loner(s)
	reader.namespace = g.name("$ID-home")
	values, extra := valuesMap(reader.namespace, g.name("values"), true), instance(kind, reader.namespace, g.name("own"))
	extra.optional = true
	return history{
		apply{edit: edit{operator: supplier.identity, add: []part{configMap(supplier.namespace, g.name("settings"))}}},
		apply{edit: edit{operator: reader.identity, settings: []setting{valuesFrom(values.ref)}, add: []part{extra}}},
		apply{edit: edit{operator: supplier.identity, add: []part{values}}}, goBack{operator: supplier.identity},
	}, true
}

// lateValues has a nested Operator's next chart heed values that a post-upgrade hook writes only afterwards.
func (g *generator) lateValues(s *sketch) (history, bool) {
	kind, served := g.servedKind()
	if !served {
		return nil, false
	}
	parent, name := g.loner(s), g.name("values")
	always := instance(kind, parent.namespace, g.name("own"))
	optional := always
	optional.optional = true
	before, after := valuesMap(parent.namespace, name, false), valuesMap(parent.namespace, name, true)
	before.hook, after.hook = "pre-install,post-upgrade", "pre-install,post-upgrade"
	nested := g.bareNested(s).with([]setting{deletionPolicy("Delete"), valuesFrom(before.ref)}, always)
	wait := hookPod(parent.namespace, g.name("a-wait"), "post-upgrade", false)
	return history{
		apply{edit: edit{operator: parent.identity, add: []part{before, nestedOperator(nested)}}},
		apply{edit: edit{operator: parent.identity, add: []part{wait, after, nestedOperator(nested.with(nil, optional))}}},
	}, true
}
