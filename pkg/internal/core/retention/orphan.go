package retention

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// canOrphanDependents reports whether an object may be deleted after orphaning the dependents that must stay. That
// applies to a StatefulSet and its claims, and to an object that holds no data itself, such as a Deployment. When
// uninstalling with the policy Delete, though, the owner of a kept object stays with it.
func (d *Decision) canOrphanDependents(o *Object) bool {
	switch {
	case o.is(manifest.StatefulSet):
		return d.Action != Replace && len(d.claimsToRetain(o)) > 0
	case o.IsData() || slices.ContainsFunc(d.contents[o.Ref], func(content *Object) bool { return d.whyProtected(content) != "" }):
		return false
	default:
		return !d.destroysData() || !slices.ContainsFunc(d.cascade(o), func(cascaded *Object) bool { return d.keptBy(cascaded) != nil })
	}
}

// whyOwnerChainStays returns why an object must not orphan its dependents, or "". One of its owners stays because of
// those dependents, and once the chain of owner references is cut, the next decision would no longer see that.
func (d *Decision) whyOwnerChainStays(o *Object) string {
	staying, _ := d.toOrphan(o)
	if len(staying) == 0 || (d.Action == Uninstall && !d.destroysData()) {
		return ""
	}
	for _, owner := range walk(o, d.owners) {
		if d.stays[owner] != "" || (d.destroysData() && owner.CRD != "") {
			return fmt.Sprintf("it ties %s to %s, and both stay", staying[0], owner)
		}
	}
	return ""
}

// toOrphan returns an object's dependents, at any depth, that must stay, and the owners to remove from their owner references.
func (d *Decision) toOrphan(o *Object) (staying, owners []*Object) {
	switch {
	case o.is(manifest.StatefulSet):
		return d.claimsToRetain(o), []*Object{o}
	case o.IsData():
		return nil, nil
	}
	found := sets.New[*Object]()
	owners = walk(o, func(owner *Object) []*Object {
		return filter(d.dependents[owner.UID], func(dependent *Object) bool {
			if d.mustSurvive(o, dependent) {
				found.Insert(dependent)
			}
			return !found.Has(dependent)
		})
	})
	return members(found), append(owners, o)
}

// mustSurvive reports whether a dependent of o must not be deleted with it.
func (d *Decision) mustSurvive(o, cascaded *Object) bool {
	protected := func(cascaded *Object) bool {
		// The pods of a kept Job are deleted when the Job is replaced.
		return d.whyProtected(cascaded) != "" && ((!cascaded.is(manifest.Pod) && !cascaded.Ephemeral) || d.keptBy(cascaded) != o)
	}
	mayHoldData := cascaded.IsData() || cascaded.is(manifest.StatefulSet)
	return protected(cascaded) || d.mustNotCascade(o, cascaded) || (mayHoldData && slices.ContainsFunc(d.cascade(cascaded), protected))
}

// claimsToRetain returns the claims, and with them the custom resources, that have to be orphaned before a StatefulSet is deleted.
// It returns nil if the StatefulSet can be deleted as it is, or if the deletion would cascade to another protected object.
func (d *Decision) claimsToRetain(o *Object) []*Object {
	claims := filter(d.dependents[o.UID], func(o *Object) bool { return o.is(manifest.PersistentVolumeClaim) })
	protected := filter(d.cascade(o), func(o *Object) bool { return d.whyProtected(o) != "" })
	begun := o.ClaimPolicy == ClaimsRetaining || o.ClaimPolicy == ClaimsRetained
	if (len(protected) == 0 && !begun) || !sets.New(claims...).HasAll(protected...) {
		return nil
	}
	// These would stop the deletion once the claims have been let go.
	staying := filter(d.cascade(o), func(cascaded *Object) bool { return d.mustNotCascade(o, cascaded) })
	if !sets.New(d.dependents[o.UID]...).HasAll(staying...) {
		return nil
	}
	return append(claims, staying...)
}

// awaitsRetain reports whether a StatefulSet cannot be deleted yet, even if it owns no claim: its controller may add
// that owner reference at any moment.
func (d *Decision) awaitsRetain(o *Object) bool {
	return o.ClaimPolicy == ClaimsRetaining || (o.ClaimPolicy == ClaimsDeleted && !d.destroysData())
}
