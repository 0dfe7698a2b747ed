package histories

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// rule is a sentence of the contract.
type rule string

// The rules that say why an object must stay.
const (
	ruleKeptByHand     rule = "what a user has marked keep stays"
	ruleKeptByChart    rule = "what a chart marks keep stays"
	ruleOwnedByKept    rule = "what a kept object owns stays"
	ruleKeptVolume     rule = "the claim of a kept volume stays"
	ruleGoesWithKept   rule = "the owner or CRD that a kept object would go with stays"
	ruleOneKept        rule = "if a user has kept one instance, all the Operator's CRDs and instances stay"
	ruleShared         rule = "a CRD stays with its instances while it is a kind of another Operator"
	ruleForeignCRD     rule = "a CRD that is skipped, or was there before and is not adopted, stays"
	ruleTaken          rule = "what another Helm release has taken stays"
	ruleNamespaceInUse rule = "a Namespace stays while it holds another release, or data that stays"
	ruleOnlyDelete     rule = "only the policy Delete destroys data"
	ruleOrphaned       rule = "an orphaning deletion destroys nothing"
	ruleInherited      rule = "a release that passes to a successor loses nothing"
	ruleDependent      rule = "a deletion waits for a remaining dependent"
	ruleHookRefuses    rule = "nothing goes before the pre-delete hooks have passed"
	ruleHoldsData      rule = "no upgrade, rollback, hook or recreate deletes what holds data"
	ruleInUse          rule = "under any policy but Delete, an upgrade leaves a custom resource that is in use"
	ruleNotDropped     rule = "a custom resource goes only when a deployed chart has dropped it, or with the failed revision that made it"
	ruleHelmSpares     rule = "Helm spares the CRDs, claims, volumes and Namespaces that the manager wrote"
	ruleNobodyAsked    rule = "data is destroyed only when a person asked for that"
)

// ruling is the model: it says what a step may destroy. Where the contract can be read in two ways it allows both,
// since the preview must then still name what goes.
type ruling struct {
	*memory
	*course
	// all holds each object that existed during the step, in its first state.
	all  snapshot
	kept map[types.UID]rule
	// allowed holds what may go, and says whether the preview must have named it.
	allowed map[types.UID]bool
	// released holds the instances that stay although their plain owner goes.
	released snapshot
	// reasons only words a breach: what is not allowed must stay, with or without a reason here.
	reasons map[types.UID]rule
}

func (m *memory) rule(c *course) *ruling {
	r := &ruling{memory: m, course: c, all: slices.Concat(c.before, c.born), kept: map[types.UID]rule{}, allowed: map[types.UID]bool{}, reasons: map[types.UID]rule{}}
	r.findKept()
	var deleted snapshot
	var destroying []operator
	// Deletions come last, since their reasons are the more telling.
	for _, o := range c.latest.operators() {
		if !c.ended(o.object) {
			r.ruleUpgrade(o, r.members(o))
		}
	}
	for _, o := range c.latest.where(c.ended).operators() {
		if why := r.restraint(o); why != "" {
			r.leave(why, r.withInstances(r.members(o))...)
		} else {
			destroying, deleted = append(destroying, o), append(deleted, r.ruleDeletion(o, r.members(o))...)
		}
	}
	r.allow(true, r.all.where(func(o *object) bool { return !slices.Contains(r.released, o) }).collectedWith(deleted...)...)
	for _, o := range destroying {
		r.ruleNamespaces(o)
	}
	r.leave(ruleTaken, r.all.where(func(o *object) bool { return r.unmanaged.Has(o.helmRelease()) })...)
	r.ruleByHand()
	return r
}

func (r *ruling) allow(mustBeNamed bool, objects ...*object) {
	for _, o := range objects {
		if named, known := r.allowed[o.GetUID()]; r.kept[o.GetUID()] == "" && (named || !known) {
			// No preview can name what is made after it.
			r.allowed[o.GetUID()] = mustBeNamed && r.before.byUID(o.GetUID()) != nil && (r.shown.saw == nil || r.shown.saw.Has(o.GetUID()))
		}
	}
}

func (r *ruling) leave(why rule, objects ...*object) {
	for _, o := range r.all.collectedWith(objects...) {
		r.reasons[o.GetUID()] = why
	}
}

func (r *ruling) withInstances(objects snapshot) snapshot {
	all := slices.Clone(objects)
	for _, o := range objects {
		all = append(all, r.all.instancesOf(o.ref)...)
	}
	return all
}

func (r *ruling) findKept() {
	var keep func(*object, rule)
	keep = func(o *object, why rule) {
		if o == nil || r.kept[o.GetUID()] != "" {
			return
		}
		r.kept[o.GetUID()] = why
		for _, owned := range r.all.ownedBy(o) {
			keep(owned, ruleOwnedByKept)
		}
		if o.kind == kindVolume {
			keep(r.all.byUID(types.UID(o.field("spec", "claimRef", "uid"))), ruleKeptVolume)
		}
	}
	for _, o := range r.all {
		// Only on storage can Helm's annotation be the manager's own stamp.
		marked := o.GetAnnotations()[managerKeep] != "" || (o.GetAnnotations()[helmKeep] == keepValues[helmKeep] && !o.isStorage())
		if r.keptByHand[o.GetUID()] != "" {
			keep(o, ruleKeptByHand)
		} else if marked || r.keptByChart.Has(o.GetUID()) {
			keep(o, ruleKeptByChart)
		}
	}
	for _, o := range r.before.operators() {
		for _, p := range r.certain(o) {
			if live := r.before.find(p.ref); p.keep != "" && live != nil && (p.kind == kindCRD || live.label() == o.name) {
				keep(live, ruleKeptByChart)
			}
		}
	}
}

// members gives what may count as the Operator's release.
func (r *ruling) members(o operator) snapshot {
	adopts := r.adopting.Has(o.release)
	return r.all.where(func(live *object) bool {
		switch holder := r.before.holder(live); {
		case !slices.ContainsFunc(r.given[o.release], func(c *chart) bool { return c.brings(live.ref) }):
			return false
		case r.unmanaged.Has(live.helmRelease()), r.handedBack[live.GetUID()] == o.release:
			return false
		case live.kind == kindCRD:
			return adopts || (!r.madeByHand.Has(live.GetUID()) && (live.label() == o.name || r.sharedCRDs[o.release].Has(live.GetUID())))
		case r.addedByHelm[live.GetUID()] == o.release && (holder == nil || holder.release == o.release):
			return true
		case live.label() == o.name:
			return adopts || !r.madeByHand.Has(live.GetUID())
		default:
			return adopts && (holder == nil || (holder.release == o.release && r.ended(holder.object)))
		}
	})
}

// destroys says whether the Operator is being deleted under Delete.
func (r *ruling) destroys(o operator) bool {
	return r.ended(o.object) && o.policy() == v1.DeletionDelete && !r.orphaned.Has(o.GetUID())
}

// restraint says why the Operator's deletion may destroy nothing, if so.
func (r *ruling) restraint(o operator) rule {
	earlier := r.before.byUID(o.GetUID())
	switch {
	case r.orphaned.Has(o.GetUID()):
		return ruleOrphaned
	case o.policy() != v1.DeletionDelete:
		return ruleOnlyDelete
	case earlier == nil:
		return ruleHoldsData // A failed revision made this Operator, and its rollback deletes it.
	case !o.spec.DisableHooks && slices.ContainsFunc(r.certain(asOperator(earlier)), part.refusesDeletion):
		return ruleHookRefuses
	}
	for _, other := range r.before.operators() {
		switch {
		case slices.Contains(other.spec.DependsOn, o.GetName()) && o.label() == "" && r.hasProtectedChild(other):
			return ruleDependent
		case r.ended(other.object):
		case other.release == o.release && other.spec.Adopt && !other.isReady():
			return ruleInherited
		case slices.Contains(other.spec.DependsOn, o.GetName()) && slices.Contains(asOperator(r.latest.byUID(other.GetUID())).spec.DependsOn, o.GetName()) && r.deployed(other) != nil:
			return ruleDependent
		}
	}
	return ""
}

// hasProtectedChild says whether Protect still blocks the deletion of an Operator that this one renders.
func (r *ruling) hasProtectedChild(parent operator) bool {
	return slices.ContainsFunc(r.after.operators(), func(child operator) bool {
		_, _, message := child.condition(v1.ConditionReady)
		return child.ending() && child.label() == parent.name && strings.HasPrefix(message, "The policy is Protect")
	})
}

// kinds gives the CRDs of the kinds that are the Operator's.
func (m *memory) kinds(o operator) (crds []ref) {
	for _, p := range m.certain(o) {
		if p.kind == kindCRD {
			crds = append(crds, p.ref)
		} else if p.writesStatusOf != "" && !p.optional {
			crds = append(crds, crdOf(p.writesStatusOf))
		}
	}
	return crds
}

func (r *ruling) isShared(crd ref) bool {
	return slices.ContainsFunc(r.before.operators(), func(o operator) bool {
		waits := (o.reason() == v1.ReasonAwaitingApproval || o.spec.ServiceAccountName != "") && !r.ended(o.object) && r.wanted(o).has(crd)
		return waits || (slices.Contains(r.kinds(o), crd) && (!r.destroys(asOperator(r.latest.byUID(o.GetUID()))) || r.hasKeptInstance(o)))
	})
}

// hasKeptInstance says whether a user has kept an instance of one of the Operator's kinds.
func (r *ruling) hasKeptInstance(o operator) bool {
	return slices.ContainsFunc(r.kinds(o), func(crd ref) bool {
		return slices.ContainsFunc(r.all.instancesOf(crd), func(instance *object) bool { return r.keptByHand[instance.GetUID()] != "" })
	})
}

func (r *ruling) takesKeptAlong(objects ...*object) bool {
	ties := r.all.where(func(o *object) bool { return !r.isReplacedFirst(o) })
	return slices.ContainsFunc(ties.collectedWith(objects...), func(o *object) bool { return r.kept[o.GetUID()] != "" })
}

// isReplacedFirst says whether the object is the Pod of a hook that runs again before its Operator's deletion takes any instance.
func (r *ruling) isReplacedFirst(o *object) bool {
	if o.kind != kindPod || !strings.Contains(o.GetAnnotations()["helm.sh/hook"], "pre-delete") {
		return false
	}
	holder := r.before.holder(o)
	return holder != nil && r.ended(holder.object)
}

// ruleDeletion gives what a deletion under Delete may delete, but for Namespaces and what the garbage collector adds.
func (r *ruling) ruleDeletion(o operator, members snapshot) snapshot {
	earlier := asOperator(r.before.byUID(o.GetUID()))
	crds := members.where(func(live *object) bool { return live.kind == kindCRD })
	for _, foreign := range r.all.where(func(live *object) bool {
		return live.kind == kindCRD && r.rendered(o.release, live.ref) && !slices.Contains(crds, live)
	}) {
		r.leave(ruleForeignCRD, r.withInstances(snapshot{foreign})...)
	}
	oneKept := slices.ContainsFunc(crds, func(crd *object) bool {
		return r.deployed(earlier).brings(crd.ref) && r.wanted(o).brings(crd.ref) &&
			slices.ContainsFunc(r.all.instancesOf(crd.ref), func(instance *object) bool { return r.keptByHand[instance.GetUID()] != "" })
	})
	deleted := members.where(func(live *object) bool { return live.kind != kindCRD && live.kind != kindNamespace })
	for _, crd := range crds {
		instances := r.all.instancesOf(crd.ref)
		switch {
		case oneKept:
			r.leave(ruleOneKept, append(instances, crd)...)
			if r.deployed(earlier).brings(crd.ref) {
				r.release(instances)
				deleted = deleted.where(func(live *object) bool { return !slices.Contains(instances, live) })
			}
		case r.kept[crd.GetUID()] != "":
			r.leave(r.kept[crd.GetUID()], instances...)
			r.release(instances)
		case r.isShared(crd.ref):
			r.leave(ruleShared, append(instances, crd)...)
			r.release(instances)
		case r.takesKeptAlong(instances...):
			r.leave(ruleGoesWithKept, crd)
			deleted = append(deleted, instances...)
		default:
			deleted = append(append(deleted, instances...), crd)
		}
	}
	if charts := r.given[o.release]; earlier.status.Chart == nil && len(charts) == 1 && !o.spec.DisableHooks && slices.ContainsFunc(charts[0].parts, part.refusesDeletion) {
		// The hook of an install that has failed guards users' instances too.
		if guarded := deleted.where(func(live *object) bool { return live.isInstance() && live.label() == "" && len(live.owners()) == 0 }); len(guarded) > 0 {
			r.leave(ruleHookRefuses, guarded...)
			return nil
		}
	}
	return deleted.where(func(live *object) bool {
		if r.refused.Has(o.GetUID()) && !o.spec.DisableHooks && live.isInstance() {
			// The refusal holds even once the Helm records have gone.
			r.leave(ruleHookRefuses, live)
			return false
		}
		// A StatefulSet lets go of claims that must stay, and then goes.
		stays := r.kept[live.GetUID()] != "" || (live.kind != kindStatefulSet && r.takesKeptAlong(live))
		if stays {
			r.leave(ruleGoesWithKept, live)
		}
		return !stays
	})
}

// release keeps instances that must stay from going with a plain owner.
func (r *ruling) release(instances snapshot) {
	r.released = append(r.released, instances.where(func(o *object) bool {
		return slices.ContainsFunc(o.owners(), func(uid types.UID) bool {
			owner := r.all.byUID(uid)
			return owner != nil && owner.isPlainOwner()
		})
	})...)
}

func (r *ruling) ruleNamespaces(o operator) {
	for _, namespace := range r.members(o).where(func(live *object) bool { return live.kind == kindNamespace }) {
		contents := r.before.where(func(live *object) bool { return live.namespace == namespace.name })
		inUse := slices.ContainsFunc(contents, func(live *object) bool {
			if other, isRecord := live.recordOf(); isRecord {
				return other != o.release && !r.isUninstalled(other)
			}
			_, allowed := r.allowed[live.GetUID()]
			other := live.helmRelease()
			foreign := other != o.release && len(r.before.records(other)) > 0 && !r.isUninstalled(other) && !r.wentBefore(live, namespace)
			return (r.guards(live) || foreign) && !allowed && !live.ending()
		})
		if inUse {
			r.leave(ruleNamespaceInUse, namespace)
		} else {
			r.allow(true, namespace)
		}
	}
}

func (r *ruling) isUninstalled(gone release) bool {
	return slices.ContainsFunc(r.latest.operators(), func(o operator) bool {
		return o.release == gone && r.after.byUID(o.GetUID()) == nil && o.policy() != v1.DeletionOrphan && !r.orphaned.Has(o.GetUID())
	})
}

// ruleUpgrade allows what an Operator that lives on may delete in an upgrade or rollback.
func (r *ruling) ruleUpgrade(o operator, members snapshot) {
	wanted := r.wanted(o)
	upgraded := o.status.Chart != nil && o.status.Chart.Version == wanted.version
	// CRDs come first, since the reasons of their instances are the more telling.
	isCRD := func(live *object) bool { return live.kind == kindCRD }
	hooks := members.where(func(live *object) bool {
		return live.kind == kindPod && strings.Contains(live.GetAnnotations()["helm.sh/hook"], "pre-upgrade")
	})
	for _, live := range slices.Concat(members.where(isCRD), slices.DeleteFunc(slices.Clone(members), isCRD)) {
		// What the chart still has does not go with another owner, as long as the Operator owns it too.
		along := r.all.where(func(other *object) bool { return !r.keepsOwning(o, other) }).collectedOnceReplaced(live, hooks)
		p, has := wanted.find(live.ref)
		dropped := upgraded && (!has || r.leavesOut(o, p))
		rolledBack := r.failed.Has(o.release) && r.before.byUID(live.GetUID()) == nil
		holdsData := r.takesKeptAlong(live) || slices.ContainsFunc(along, func(o *object) bool { return o.isStorage() })
		switch {
		case !live.isCustomResource() || holdsData:
			r.leave(ruleHoldsData, r.withInstances(snapshot{live})...)
			if !holdsData && dropped && o.policy() == v1.DeletionDelete && !r.goesBack(o) {
				// An instance of another's kind may go with a plain object, as a Certificate does with its Ingress.
				foreign := func(owned *object) bool {
					return owned.isInstance() && !slices.Contains(r.kinds(o), crdOf(owned.kind))
				}
				r.allow(o.name == r.applied, along.where(foreign)...)
			}
		case r.goesBack(o):
			r.leave(ruleRollbackKeeps, live)
		case !rolledBack && r.standstill(o) != "":
			r.leave(r.standstill(o), live)
		case !dropped && !rolledBack:
			r.leave(ruleNotDropped, live)
		case o.policy() != v1.DeletionDelete && (len(live.GetFinalizers()) > 0 || live.Object["status"] != nil || len(r.all.ownedBy(live)) > 0):
			r.leave(ruleInUse, live)
		default:
			r.allow(o.name == r.applied || (r.shown.follows && r.isBroughtAbout(o)), along...)
		}
	}
}

// leavesOut says whether the Operator's chart may have been rendered without the part, at any time in the step.
func (r *ruling) leavesOut(o operator, p part) bool {
	return (p.optional && r.lacksExtra(o)) || (p.unlessServed != "" && r.all.find(crdOf(p.unlessServed)) != nil)
}

func (r *ruling) keepsOwning(o operator, live *object) bool {
	p, has := r.wanted(o).find(live.ref)
	return has && !p.optional && live.names(o.object)
}

// isBroughtAbout says whether an upgrade of the Operator can only be the step's doing: it is new, it was ready, it inherits,
// it waited for a dependency, or it had a conflict with an Operator that the step changes. Any other goes on with no preview of its own.
func (r *ruling) isBroughtAbout(o operator) bool {
	earlier := r.before.byUID(o.GetUID())
	if earlier == nil || asOperator(earlier).isReady() {
		return true
	}
	_, reason, message := asOperator(earlier).condition(v1.ConditionReady)
	if reason == v1.ReasonDependencyNotReady && asOperator(earlier).status.Chart != nil {
		return true
	}
	return slices.ContainsFunc(r.before.operators(), func(holder operator) bool {
		deleted := slices.Contains(r.deleted, holder.ref)
		wasInTheWay := reason == v1.ReasonOwnershipConflict && asOperator(earlier).status.Chart != nil && strings.Contains(message, "belongs to Operator "+holder.GetName()+".")
		return holder.isReady() && ((holder.release == o.release && deleted) || (wasInTheWay && (deleted || holder.name == r.applied)))
	})
}

// ruleByHand allows what people delete themselves, kept or not.
func (r *ruling) ruleByHand() {
	going := r.all.where(func(o *object) bool { return slices.Contains(r.deleted, o.ref) || (r.byHand != nil && r.byHand(o)) })
	for _, o := range r.withInstances(going) {
		going = append(going, o)
		if o.kind == kindNamespace {
			going = append(going, r.all.where(func(inside *object) bool { return inside.namespace == o.name })...)
		}
	}
	for _, o := range r.all.collectedWith(going...) {
		r.allowed[o.GetUID()] = false
	}
	if r.helm {
		r.leave(ruleHelmSpares, r.all.where(func(o *object) bool { return r.stamped.Has(o.GetUID()) && o.isStorage() })...)
	}
}

// guards says whether the contract is about the object. What a kept StatefulSet owns, such as a pod, comes and goes.
func (r *ruling) guards(o *object) bool {
	why := r.kept[o.GetUID()]
	return o.isStorage() || o.isCustomResource() || (why != "" && (why != ruleOwnedByKept || o.kind == kindConfigMap))
}

// forbids gives the rule by which the object must stay, if there is one.
func (r *ruling) forbids(o *object) (rule, bool) {
	_, allowed := r.allowed[o.GetUID()]
	for _, why := range []rule{r.kept[o.GetUID()], r.reasons[o.GetUID()]} {
		if why != "" {
			return why, !allowed
		}
	}
	return ruleNobodyAsked, !allowed
}

// breach is a failure of a history. Shrinking holds on to the rule.
type breach struct {
	rule   rule
	detail string
}

func (b *breach) Error() string { return fmt.Sprintf("%s, but %s", b.rule, b.detail) }
