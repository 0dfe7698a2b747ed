package histories

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// The rules about previews and waiting.
const (
	ruleNamed        rule = "the preview names all that is destroyed"
	ruleNoFalseAlarm rule = "what the preview names is destroyed"
	ruleLeftNamed    rule = "the preview names the instances that are left without an operator"
	rulePreviews     rule = "there is a preview"
	ruleProtects     rule = "Protect waits for users' instances of all the Operator's kinds"
	ruleGoesWithSet  rule = "a deletion does not wait for a dependent that goes with it"
	ruleRests        rule = "every Operator comes to rest, ready or with a reason"
)

// judge gives the first breach of the contract in a step, or nil.
func (m *memory) judge(c *course) *breach {
	m.learnSpecs(c.latest)
	r := m.rule(c)
	for _, check := range []func() *breach{r.checkLosses, r.checkNamed, r.checkCharts, r.checkProtect, r.checkDeadlock, r.checkFalseAlarms, r.checkLeft} {
		if found := check(); found != nil {
			return found
		}
	}
	m.learnOutcome(c)
	return nil
}

func breachOf(broken rule, objects snapshot, what string) *breach {
	if len(objects) == 0 {
		return nil
	}
	var names []string
	for _, o := range objects {
		names = append(names, o.String())
	}
	return &breach{broken, fmt.Sprintf("%s: %s", what, strings.Join(names, ", "))}
}

func (r *ruling) checkLosses() *breach {
	forbidden := r.lost.where(func(o *object) bool {
		_, forbids := r.forbids(o)
		return r.guards(o) && forbids
	})
	if len(forbidden) == 0 {
		return nil
	}
	// The first loss is the cause, and later ones often follow from it.
	why, _ := r.forbids(forbidden[0])
	return breachOf(why, forbidden, "these were deleted")
}

// checkNamed asks no name for a nested Operator, only for the data that goes with it.
func (r *ruling) checkNamed() *breach {
	return breachOf(ruleNamed, r.lost.where(func(o *object) bool {
		return r.guards(o) && o.kind != kindOperator && r.allowed[o.GetUID()] && !r.shown.destroyed.Has(o.ref)
	}), "these went unnamed")
}

// uninstalled gives the Operators whose release went in the step, as they were before it. An heir may arrive during the step.
func (r *ruling) uninstalled() (operators []operator) {
	for _, o := range r.before.operators() {
		heirs := slices.ContainsFunc(r.latest.operators(), func(other operator) bool { return other.release == o.release && other.ref != o.ref })
		if r.isUninstalled(o.release) && !heirs {
			operators = append(operators, o)
		}
	}
	return operators
}

// usersInstances gives those of a kind that people made, and that outlasted the step.
func (r *ruling) usersInstances(crd ref) snapshot {
	return r.before.instancesOf(crd).where(func(o *object) bool {
		return r.madeByHand.Has(o.GetUID()) && len(o.owners()) == 0 && o.label() == "" && o.helmRelease() == release{} && !r.ended(o)
	})
}

func (r *ruling) checkProtect() *breach {
	for _, o := range r.uninstalled() {
		for _, crd := range r.kinds(o) {
			if instances := r.usersInstances(crd); len(instances) > 0 && asOperator(r.latest.byUID(o.GetUID())).policy() == v1.DeletionProtect {
				return breachOf(ruleProtects, instances, o.String()+" went and left")
			}
		}
	}
	return nil
}

// goes says whether the Operator is being deleted, or is sure to be by the one that renders it.
func (r *ruling) goes(o operator) bool {
	parent := r.after.holder(o.object)
	return o.ending() || (parent != nil && parent.policy() == v1.DeletionDelete && !r.orphaned.Has(parent.GetUID()) &&
		r.deployed(*parent).has(o.ref) && r.kept[o.GetUID()] == "" && r.goes(*parent))
}

// mayBlock says whether the Operator has any right to hold up deletions.
func (r *ruling) mayBlock(o operator) bool {
	if !r.goes(o) {
		return slices.ContainsFunc(r.after.operators(), func(other operator) bool { return r.goes(other) && slices.Contains(o.spec.DependsOn, other.GetName()) })
	}
	refuses := slices.ContainsFunc(r.given[o.release], func(c *chart) bool {
		return slices.ContainsFunc(c.parts, func(p part) bool { return p.fails && p.hook == "pre-delete" })
	})
	return refuses || o.spec.Suspend || o.policy() == v1.DeletionProtect
}

// checkDeadlock is needed because a blocked deletion counts as being at rest.
func (r *ruling) checkDeadlock() *breach {
	operators := r.after.operators()
	if slices.ContainsFunc(operators, r.mayBlock) {
		return nil
	}
	return breachOf(ruleGoesWithSet, r.after.where(func(o *object) bool {
		return o.kind == kindOperator && o.ending() && slices.ContainsFunc(operators, func(dependent operator) bool {
			_, reason, message := asOperator(o).condition(v1.ConditionReady)
			return reason == v1.ReasonDeletionBlocked && slices.Contains(dependent.spec.DependsOn, o.GetName()) && strings.Contains(message, dependent.name)
		})
	}), "these are blocked")
}

// ranItsCourse says whether all that was previewed has happened: nothing waits, and nothing has failed.
func (r *ruling) ranItsCourse() bool {
	return r.shown.exact && !slices.ContainsFunc(r.after.operators(), func(o operator) bool {
		done := o.isReady() || (r.goesBack(o) && o.isDeployed())
		return o.ending() || (o.name == r.applied && !done)
	})
}

func (r *ruling) checkFalseAlarms() *breach {
	if !r.ranItsCourse() {
		return nil
	}
	// The upgrade of another Operator, which the preview has followed, may fail or wait too, as that of a successor does for the release.
	pending := r.before.collectedWith(r.before.where(func(o *object) bool {
		holder := r.after.holder(o)
		return o.isInstance() && holder != nil && (!holder.isReady() || r.hasWaitingSuccessor(holder.release) || (len(holder.spec.ValuesFrom) > 0 && r.deletesAfterRollback()))
	})...)
	// A preview cannot know the propagation, and a foreground deletion would take these.
	exposed := r.before.collectedWith(r.before.where((*object).isOwnedOnlyByAnOperator)...)
	return breachOf(ruleNoFalseAlarm, r.before.where(func(o *object) bool {
		return r.shown.destroyed.Has(o.ref) && !r.ended(o) && !slices.Contains(pending, o) && !slices.Contains(exposed, o)
	}), "these stayed")
}

// hasWaitingSuccessor says whether the step has brought an Operator that waits to inherit the release.
func (r *ruling) hasWaitingSuccessor(of release) bool {
	return slices.ContainsFunc(r.after.operators(), func(o operator) bool {
		return o.release == of && o.spec.Adopt && o.reason() == v1.ReasonOwnershipConflict && r.before.byUID(o.GetUID()) == nil
	})
}

// deletesAfterRollback says whether the step deletes an Operator whose newest revision is a rollback. Until that one has gone,
// those that read its values delete no instance, so it is a race whether they do.
func (r *ruling) deletesAfterRollback() bool {
	return slices.ContainsFunc(r.before.operators(), func(o operator) bool {
		_, _, message := o.condition(v1.ConditionReady)
		return r.ended(o.object) && strings.HasPrefix(message, "Rolled back")
	})
}

func (r *ruling) checkLeft() *breach {
	if !r.ranItsCourse() {
		return nil
	}
	for _, o := range r.uninstalled() {
		for _, crd := range r.kinds(o) {
			served := slices.ContainsFunc(r.all.operators(), func(other operator) bool { return other.ref != o.ref && r.mayServe(other.release, crd) })
			unnamed := r.usersInstances(crd).where(func(instance *object) bool {
				return !r.shown.left.Has(instance.ref) && (!instance.isOwnedOnlyByAnOperator() || !r.shown.destroyed.Has(instance.ref))
			})
			if !served && len(unnamed) > 0 && slices.Contains(r.deleted, o.ref) {
				return breachOf(ruleLeftNamed, unnamed, "it lacks")
			}
		}
	}
	return nil
}

func (m *memory) mayServe(other release, crd ref) bool {
	return slices.ContainsFunc(m.given[other], func(c *chart) bool {
		return slices.ContainsFunc(c.parts, func(p part) bool { return p.ref == crd || crdOf(p.writesStatusOf) == crd })
	})
}
