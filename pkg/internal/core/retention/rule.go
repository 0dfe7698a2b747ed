package retention

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// Action is why the manager wants to delete something.
type Action int

const (
	// Prune deletes the objects that an upgrade or a rollback no longer has.
	Prune Action = iota
	// Replace deletes an object so that a hook or spec.recreate can recreate it, or to carry out a hook's delete policy.
	Replace
	// Uninstall is the deletion of the Operator.
	Uninstall
)

// Request asks which of the released objects in a graph may be deleted.
type Request struct {
	Action Action
	Policy v1.DeletionPolicy
	// Rollback is set if the objects to prune are those of a failed revision.
	Rollback bool
	// Needed maps objects that must stay to a reason that their live state does not show. Each reason begins with "it".
	Needed map[manifest.Ref]string

	// Approved, if not nil, is the only data that may be deleted, by manifest.Ref.Qualified.
	Approved sets.Set[string]
	// Kinds are the Operator's kinds, by the names of their CRDs.
	Kinds []string
	// KindsOfPeers maps a CRD's name to the kinds of the other Operators that share it and are being deleted with the policy Delete too.
	KindsOfPeers map[string][]string
	// Release is the Operator's Helm release, by namespace and name.
	Release manifest.Ref
	// AlsoDeleted is what the deletion of other Operators removes. Only a preview sets it, because it cannot wait for them.
	AlsoDeleted sets.Set[manifest.Ref]
}

// destroysData reports whether the user has asked for data to be destroyed.
func (r Request) destroysData() bool { return r.Action == Uninstall && r.Policy == v1.DeletionDelete }

// KindsWithPeers returns every kind whose instances the decision has to see.
func (r Request) KindsWithPeers() []string {
	kinds := sets.New(r.Kinds...)
	for _, theirs := range r.KindsOfPeers {
		kinds.Insert(theirs...)
	}
	return sets.List(kinds)
}

// whyStays returns why an object must not be deleted, or "".
func (d *Decision) whyStays(o *Object) string {
	if d.isReplacedJobOrPod(o) {
		return ""
	}
	if why := cmp.Or(d.whyProtected(o), d.whyCustomResourceStays(o), d.whyInstanceStays(o)); why != "" {
		return why
	}
	if d.canOrphanDependents(o) {
		return d.whyOwnerChainStays(o)
	}
	for _, cascaded := range d.cascade(o) {
		if why := d.whyProtected(cascaded); why != "" {
			return fmt.Sprintf("%s would go with it, and %s", cascaded, strings.TrimPrefix(why, "it "))
		}
		if d.mustNotCascade(o, cascaded) {
			return fmt.Sprintf("%s would go with it", cascaded)
		}
	}
	if o.ClaimPolicy == ClaimsDeleted && d.Action == Replace {
		return "its claims would go with it"
	}
	return ""
}

// isReplacedJobOrPod reports whether the object is a Job or Pod that is being replaced. That is always allowed, because it can
// only run again as a new object. Dependents that must stay are orphaned first.
func (d *Decision) isReplacedJobOrPod(o *Object) bool {
	return d.Action == Replace && (o.is(manifest.Job) || o.is(manifest.Pod))
}

// mustNotCascade reports whether an unprotected custom resource still must not be deleted with its owner. With the policy
// Delete, it may be deleted with an owner that holds data, such as a database. But an instance whose CRD stays must not
// be deleted with the operator's workload.
func (d *Decision) mustNotCascade(owner, cascaded *Object) bool {
	switch {
	case cascaded.CRD == "":
		// A rollback leaves what was there before, and an older Secret or ConfigMap may hold a password.
		return d.Rollback && !cascaded.Released && cascaded.Created.Before(owner.Created) && (cascaded.is(manifest.Secret) || cascaded.is(manifest.ConfigMap))
	case d.Action == Replace || d.Policy != v1.DeletionDelete:
		return true
	case d.Rollback && !cascaded.Released && !cascaded.Created.After(owner.Created):
		// A custom resource that is not newer than its owner may have been there before the revision that failed.
		return true
	default:
		// An instance without a verdict of its own belongs to a CRD that this Operator does not delete.
		_, hasVerdict := slices.BinarySearchFunc(d.judged, cascaded, compare)
		instanceStays := cascaded.IsInstance(d.Kinds) && (!hasVerdict || d.stays[cascaded] != "")
		return instanceStays && !owner.IsData()
	}
}

// whyProtected returns why an object must not be deleted, either directly or by cascading deletion, or "". Each reason begins with "it".
func (d *Decision) whyProtected(o *Object) string {
	switch keeper := d.keptBy(o); {
	case keeper == o:
		return "it is marked keep"
	case keeper != nil:
		return fmt.Sprintf("it belongs to %s, which is marked keep", keeper)
	case o.TakenOver:
		return fmt.Sprintf("it has been taken over by %s", o.Release)
	case d.Needed[o.Ref] != "":
		return d.Needed[o.Ref]
	case o.NeededElsewhere != "":
		return o.NeededElsewhere
	case d.keptInstance != nil && ((o.is(manifest.CRD) && o.Released) || o.IsInstance(d.Kinds)):
		return whyKeptInstanceKeeps(d.keptInstance)
	case o.is(manifest.CRD) && d.keptInstanceOfPeer[o.Name] != nil:
		return whyKeptInstanceKeeps(d.keptInstanceOfPeer[o.Name])
	case d.destroysData():
		return d.whyStaysUnderDelete(o)
	case d.Action == Uninstall && (o.IsData() || d.Policy == v1.DeletionOrphan):
		return fmt.Sprintf("it stays under the policy %s", d.Policy)
	case o.is(manifest.Operator):
		return "it is an Operator, whose deletion would uninstall another release"
	case o.IsData() && o.CRD == "":
		return "it holds data"
	case o.IsData() && d.Approved != nil && !d.Approved.Has(o.Qualified()):
		return "it was not listed as destroyed when this plan was first shown for approval"
	default:
		return ""
	}
}

func whyKeptInstanceKeeps(instance *Object) string {
	return fmt.Sprintf("it stays because a user has kept %s, and a database is often several objects", instance)
}

// whyStaysUnderDelete returns why an object without a keep annotation stays even with the policy Delete, or "".
func (d *Decision) whyStaysUnderDelete(o *Object) string {
	switch claim := d.byRef[o.BoundClaim]; {
	case o.is(manifest.CRD) && manifest.IsOwnCRD(o.Name):
		return "it is the manager's own CRD"
	case o.is(manifest.Namespace) && (o.Name == "default" || strings.HasPrefix(o.Name, "kube-")):
		return "it belongs to Kubernetes"
	case o.is(manifest.Namespace):
		return cmp.Or(d.whyNamespaceStays(o), whySpared(o))
	case claim != nil && d.outlives(claim):
		return fmt.Sprintf("it is bound to %s, which stays", claim)
	default:
		return whySpared(o)
	}
}

// whyNamespaceStays names an object that must survive and that only the deletion of its Namespace would remove, or returns "".
func (d *Decision) whyNamespaceStays(namespace *Object) string {
	for _, o := range d.contents[namespace.Ref] {
		if d.ofAnotherRelease(o) && !d.AlsoDeleted.Has(o.Release) && d.outlives(o) {
			return fmt.Sprintf("it holds %s of %s", o, o.Release)
		}
		if (o.IsData() || d.keptBy(o) != nil) && d.outlives(o) {
			return "it holds " + o.String()
		}
	}
	if unlisted := d.Unlisted(); len(unlisted) > 0 {
		return "it may hold " + unlisted[0] + ", which cannot be listed"
	}
	return ""
}

func (d *Decision) ofAnotherRelease(o *Object) bool {
	return o.Release.Name != "" && o.Release != d.Release
}

// outlives reports whether an object would still exist afterwards, if no Namespace were deleted.
func (d *Decision) outlives(o *Object) bool {
	return !d.toBeDeleted.Has(o) && !d.AlsoDeleted.Has(o.Ref)
}

// whyCustomResourceStays returns why a custom resource stays although it is not known to hold data, or "". An operator
// may delete a database's volumes without any owner reference, so any sign of use is enough unless the policy is Delete.
func (d *Decision) whyCustomResourceStays(o *Object) string {
	switch {
	case o.CRD == "" || d.Action == Uninstall:
		return ""
	case d.Action == Replace:
		return "it is a custom resource"
	case d.Policy == v1.DeletionDelete:
		return ""
	}
	var sign string
	switch owned := d.dependents[o.UID]; {
	case len(o.Finalizers) > 0:
		sign = "has a finalizer"
	case o.HasStatus:
		sign = "has a status"
	case len(owned) > 0:
		sign = "owns " + owned[0].String()
	case len(d.Unlisted()) > 0:
		sign = "may own " + d.Unlisted()[0] + ", which cannot be listed"
	default:
		return ""
	}
	return fmt.Sprintf("it is a custom resource that %s, and the policy is %s", sign, d.Policy)
}

// whyInstanceStays returns why a CRD stays because of one of its instances, or an instance because of its CRD, or "".
func (d *Decision) whyInstanceStays(o *Object) string {
	switch {
	case !d.destroysData():
	case o.is(manifest.CRD):
		if i := slices.IndexFunc(d.contents[o.Ref], func(instance *Object) bool { return d.stays[instance] != "" }); i >= 0 {
			instance := d.contents[o.Ref][i]
			return fmt.Sprintf("its instance %s stays: %s", instance, d.stays[instance])
		}
	case o.CRD != "" && !o.Released:
		if why := d.stays[d.crdOf(o)]; why != "" {
			return "its CRD stays: " + why
		}
	}
	return ""
}

// findKeptInstance returns an instance of the kinds that a user has kept, directly or through a dependent such as a claim, or nil.
func (d *Decision) findKeptInstance(kinds []string) *Object {
	for _, instance := range d.Instances(kinds) {
		for _, o := range append([]*Object{instance}, d.cascade(instance)...) {
			if keeper := d.keptBy(o); keeper != nil && keeper.Keep == KeptByUser {
				return instance
			}
		}
	}
	return nil
}

func (d *Decision) crdOf(o *Object) *Object { return d.byRef[manifest.NewRef(manifest.CRD, "", o.CRD)] }
