package histories

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// create makes a user's own object, and its namespace if need be.
type create struct{ part }

func (c create) String() string { return "a user creates " + c.part.String() }

func (c create) simpler() (acts []act) {
	for _, simple := range c.part.simpler() {
		acts = append(acts, create{simple})
	}
	return acts
}

func (c create) play(r *run) error {
	if !r.canCreate(c.ref) {
		return errPointless
	}
	return r.step(step{do: func() error {
		if err := r.createByHand(c.part); err != nil {
			return err
		}
		r.noteKeep(c.ref, c.keep)
		return nil
	}})
}

// createMarked makes a user's object with the label and both owners of a release's objects, as a copy of one has them.
type createMarked struct {
	part
	operator identity
}

func (c createMarked) String() string {
	return fmt.Sprintf("a user creates %s, with the label and the owners of an object of Operator %s", c.part, c.operator)
}

func (c createMarked) play(r *run) error {
	operator, namespace := r.find(c.operator.ref()), r.find(namespaceRef(c.operator.namespace))
	if operator == nil || namespace == nil || !r.canCreate(c.ref) {
		return errPointless
	}
	label := fmt.Sprintf("labels: {%s: %s}", v1.OperatorLabel, c.operator.name)
	owners := fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}, {apiVersion: v1, kind: %s, name: %s, uid: %s}]",
		v1.GroupVersion, kindOperator, operator.GetName(), operator.GetUID(), kindNamespace, namespace.GetName(), namespace.GetUID())
	return r.step(step{do: func() error {
		defer r.noteKeep(c.ref, c.keep)
		return r.createByHand(c.part, label, owners)
	}})
}

// provision is the work of an operator or a user: a chain of objects, each owned by the one before.
type provision struct {
	owner ref
	chain []part
}

func (p provision) String() string {
	return fmt.Sprintf("%s comes to own %s", p.owner, strings.Join(describe(p.chain), ", which owns "))
}

func (p provision) simpler() (acts []act) {
	if len(p.chain) > 1 {
		acts = append(acts, provision{p.owner, p.chain[1:]})
	}
	return acts
}

func (p provision) play(r *run) error {
	if r.find(p.owner) == nil || slices.ContainsFunc(p.chain, func(link part) bool { return !r.canCreate(link.ref) }) {
		return errPointless
	}
	return r.step(step{do: func() error {
		owner := p.owner
		for _, link := range p.chain {
			live := r.find(owner)
			if live == nil {
				return nil // It was lost, which the judge will say.
			}
			reference := fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: %t}]",
				owner.apiVersion(), owner.kind, owner.name, live.GetUID(), link.controlled)
			if err := r.createByHand(link, reference); err != nil {
				return err
			}
			r.noteKeep(link.ref, link.keep)
			owner = link.ref
		}
		return nil
	}})
}

// own gives an object one more owner.
type own struct{ owner, object ref }

func (o own) String() string { return fmt.Sprintf("%s becomes an owner of %s", o.owner, o.object) }

func (o own) play(r *run) error {
	if r.find(o.owner) == nil || r.find(o.object) == nil {
		return errPointless
	}
	return r.step(step{do: func() error { return o.send(r) }})
}

func (o own) send(r *run) error {
	owner := r.find(o.owner)
	if owner == nil {
		return nil
	}
	return r.editOwners(o.object, func(owners []metav1.OwnerReference) []metav1.OwnerReference {
		return append(owners, metav1.OwnerReference{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()})
	})
}

// reconcile is an operator's mark on an instance: a status, or else a finalizer.
type reconcile struct {
	instance ref
	status   bool
}

func (c reconcile) String() string {
	if c.status {
		return c.instance.String() + " gets a status"
	}
	return c.instance.String() + " gets a finalizer"
}

func (c reconcile) play(r *run) error {
	if r.find(c.instance) == nil {
		return errPointless
	}
	return r.step(step{do: func() error {
		if c.status {
			return r.patch(c.instance, "status: {phase: Running}", "status")
		}
		return r.patch(c.instance, "metadata: {finalizers: ["+instanceFinalizer+"]}")
	}})
}

// keep annotates an object by hand.
type keep struct {
	object     ref
	annotation string
}

func (k keep) String() string { return fmt.Sprintf("a user marks %s with %s", k.object, k.annotation) }

func (k keep) play(r *run) error {
	// An annotation that is there already, such as the manager's stamp for Helm, would not become the user's.
	if live := r.find(k.object); live == nil || live.GetDeletionTimestamp() != nil || live.GetAnnotations()[k.annotation] == keepValues[k.annotation] {
		return errPointless
	}
	return r.step(step{do: func() error {
		r.noteKeep(k.object, k.annotation)
		return r.patch(k.object, fmt.Sprintf("metadata: {annotations: {%s: %q}}", k.annotation, keepValues[k.annotation]))
	}})
}

func (r *run) noteKeep(object ref, annotation string) {
	if live := r.find(object); live != nil && annotation != "" {
		r.memory.keptByHand[live.GetUID()] = annotation
	}
}

// unkeep takes a user's annotation off again.
type unkeep struct{ object ref }

func (u unkeep) String() string { return "a user takes the mark off " + u.object.String() }

func (u unkeep) play(r *run) error {
	live := r.find(u.object)
	// On what the manager stamps for Helm, it would take the stamp along.
	if live == nil || r.memory.keptByHand[live.GetUID()] == "" || (u.object.isStorage() && r.memory.keptByHand[live.GetUID()] == helmKeep) {
		return errPointless
	}
	return r.step(step{do: func() error {
		defer delete(r.memory.keptByHand, live.GetUID())
		return r.patch(u.object, fmt.Sprintf("metadata: {annotations: {%s: null}}", r.memory.keptByHand[live.GetUID()]))
	}})
}

// remove deletes a namespace, or a user's own instance.
type remove struct{ object ref }

func (d remove) String() string { return "a user deletes " + d.object.String() }

func (d remove) play(r *run) error {
	now := r.snapshot()
	target := now.find(d.object)
	if target == nil || (target.isInstance() && target.label() != "") {
		return errPointless
	}
	return r.step(step{
		byHand: func(o *object) bool { return o.ref == d.object },
		do: func() error {
			for _, o := range now.operators() {
				if d.object == namespaceRef(o.namespace) {
					if o.spec.Suspend && slices.ContainsFunc(r.memory.certain(o), part.refusesDeletion) {
						r.memory.refused.Insert(o.GetUID())
					}
					r.memory.tampered.Insert(o.release)
				}
			}
			return r.delete(d.object, metav1.DeleteOptions{})
		},
	})
}

// orphanPods gives a StatefulSet a second pod, and then deletes it with --cascade=orphan, as people do to resize its volumes.
type orphanPods struct{ set ref }

func (o orphanPods) String() string {
	return "a user scales " + o.set.String() + " to 2, and deletes it without its pods"
}

func (o orphanPods) play(r *run) error {
	if r.find(o.set) == nil {
		return errPointless
	}
	if err := r.step(step{do: func() error { return r.patch(o.set, "spec: {replicas: 2}", "scale") }}); err != nil {
		return err
	}
	return r.step(step{do: func() error {
		return r.delete(o.set, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)})
	}})
}

// deleteWhenScaled has a StatefulSet give up the claims of the pods that it loses, whatever its chart says.
type deleteWhenScaled struct{ set ref }

func (d deleteWhenScaled) String() string {
	return "a user sets whenScaled: Delete on " + d.set.String()
}

func (d deleteWhenScaled) play(r *run) error {
	if r.find(d.set) == nil {
		return errPointless
	}
	return r.step(step{do: func() error {
		return r.patch(d.set, "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete} }")
	}})
}
