package ownership

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// HelmHookAnnotation names the events at which an object runs as a hook.
const HelmHookAnnotation = "helm.sh/hook"

// Claimant is an Operator, with the facts that decide which objects it may change or adopt.
type Claimant struct {
	Owner
	// OwnsRelease is true if the Helm records belong to the Operator.
	OwnsRelease bool
	// Adopts is spec.adopt.
	Adopts bool
	// Written are the UIDs of the objects that the manager has written for the release.
	Written sets.Set[types.UID]
	// OperatorExists and ReleaseExists report whether an object's holder still exists.
	OperatorExists func(name string) bool
	ReleaseExists  func(namespace, name string) bool
	// ReleaseHolder returns the Operator that a release's records name, or "".
	ReleaseHolder func(namespace, name string) string
}

// Owns reports whether the Operator may change and delete an object that its release lists.
func (c Claimant) Owns(live metav1.Object) bool {
	switch holder := HolderOf(live); {
	case c.Holds(live, c.OwnsRelease):
		return true
	case holder == Holder{}:
		// The Helm CLI does not put its release annotations on hooks.
		return c.OwnsRelease && IsHelmHook(live)
	default:
		// The object still has the label of the Operator from which the release was adopted.
		return c.OwnsRelease && c.isOwnRelease(holder) && !c.OperatorExists(holder.Operator)
	}
}

// OwnsItem is like Owns, but also accepts an object whose labels were stripped, and an aggregated ClusterRole that the aggregation
// controller has recreated.
func (c Claimant) OwnsItem(item manifest.Item, live metav1.Object) bool {
	return c.Owns(live) || c.KnowsOnlyByUID(live) || (item.Aggregated && IsRecreatedAggregatedRole(live))
}

// LostToRelease reports whether `helm install --take-ownership` has moved one of the Operator's objects into another release that
// still exists. Helm leaves the manager's label in place. The release of an earlier Operator of the same name does not count.
func (c Claimant) LostToRelease(live metav1.Object) bool {
	holder, release := HolderOf(live), ReleaseOf(live)
	return holder.Operator == c.Name && holder.Release != "" && !c.isOwnRelease(holder) &&
		c.ReleaseExists(release.Namespace, release.Name) && c.ReleaseHolder(release.Namespace, release.Name) != c.Name
}

// HolderOf returns the object's holder, without the Operator if that has lost the object to another release.
func (c Claimant) HolderOf(live metav1.Object) Holder {
	holder := HolderOf(live)
	if c.LostToRelease(live) {
		holder.Operator = ""
	}
	return holder
}

// KnowsOnlyByUID reports whether the manager has written the object for this release, but it now bears nobody's marks.
func (c Claimant) KnowsOnlyByUID(live metav1.Object) bool {
	return c.OwnsRelease && c.Written.Has(live.GetUID()) && HolderOf(live) == Holder{}
}

// IsHelmHook reports whether the Helm CLI has created the object as a hook. Nothing says for which release.
func IsHelmHook(live metav1.Object) bool {
	return HolderOf(live) == Holder{} && live.GetAnnotations()[HelmHookAnnotation] != ""
}

// MayAdopt reports whether spec.adopt lets the Operator take over an object. It never takes one from an existing
// Operator, or from another existing release.
func (c Claimant) MayAdopt(live metav1.Object) bool {
	holder := HolderOf(live)
	namespace, name, _ := strings.Cut(holder.Release, "/")
	return c.Adopts && !c.OperatorExists(holder.Operator) && (c.isOwnRelease(holder) || !c.ReleaseExists(namespace, name))
}

// Inherits reports whether the Operator will own the object once it has adopted the release's records.
func (c Claimant) Inherits(live metav1.Object) bool {
	return c.MayAdopt(live) && c.isOwnRelease(HolderOf(live))
}

func (c Claimant) isOwnRelease(holder Holder) bool {
	return holder.Release == c.Namespace+"/"+c.Release
}

// ReleaseRef returns a pseudo-reference to the Helm release, for use in messages and in reservations of objects.
func (o Owner) ReleaseRef() manifest.Ref {
	return manifest.Ref{Kind: "Helm release", Namespace: o.Namespace, Name: o.Release}
}

// ReleaseConflict returns an OwnershipConflict cause if the Operator may not take over an existing release, and
// otherwise nil. holder is the Operator named in the release's records, or "".
func (c Claimant) ReleaseConflict(holder string) error {
	switch {
	case holder == c.Name, c.Adopts && !c.OperatorExists(holder):
		return nil
	case c.Adopts:
		return cause.New(v1.ReasonOwnershipConflict, "%s belongs to Operator %s. Delete that one once this one exists, and this one inherits the release.", c.ReleaseRef(), holder)
	case holder != "":
		return cause.New(v1.ReasonOwnershipConflict, "%s belongs to Operator %s. Set adopt: true to inherit it, or use another spec.name.", c.ReleaseRef(), holder)
	default:
		return cause.New(v1.ReasonOwnershipConflict, "%s was not installed by an Operator. Set adopt: true to take it over, or use another spec.name.", c.ReleaseRef())
	}
}

// Conflict returns the cause for an object that belongs to someone else. It never advises deleting the object, which may hold data.
func Conflict(ref manifest.Ref, holder Holder) *cause.Cause {
	advice := "To take it over, set adopt: true; or give the chart's object another name."
	if holder != (Holder{}) {
		advice = "Give the chart's object another name; or set adopt: true, which takes the object over once its holder has left it behind."
	}
	return cause.New(v1.ReasonOwnershipConflict, "%s already exists, and belongs to %s. %s", ref, holder, advice)
}

// Successor returns the Operator that inherits the release of the leaving one, or nil. candidates ask for the same release. holder is
// the Operator named in the records, which is already the successor if an earlier transfer got that far.
func Successor(leaving, holder string, candidates []*v1.Operator) *v1.Operator {
	var first *v1.Operator
	for _, candidate := range candidates {
		switch {
		case !candidate.Spec.Adopt || candidate.DeletionTimestamp != nil || candidate.Name == leaving:
		case candidate.Name == holder:
			return candidate
		case holder == leaving && (first == nil || candidate.Name < first.Name):
			first = candidate
		}
	}
	return first
}

// Unmodified reports whether only the manager has written the object (ignoring its status), and nothing delays its
// deletion or keeps it. To change such an object, it is enough to know its resourceVersion.
func Unmodified(live metav1.Object) bool {
	return Applied(live) && len(live.GetFinalizers()) == 0 && live.GetDeletionTimestamp() == nil &&
		!Kept(live) && len(ForeignReferences(live)) == 0 && live.GetAnnotations()[StopAnnotation] == "" &&
		!slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != FieldManager && entry.Subresource != "status"
		})
}

// HoldsExactly reports whether the field manager owns the wanted labels and annotations, with those values, and nothing else.
func HoldsExactly(live, wanted metav1.Object, manager string) bool {
	contains := func(all, part map[string]string) bool {
		for key, value := range part {
			if actual, found := all[key]; !found || actual != value {
				return false
			}
		}
		return true
	}
	owned := FieldsOf(live, func(name string) bool { return name == manager }).Size()
	return owned == len(wanted.GetLabels())+len(wanted.GetAnnotations()) &&
		contains(live.GetLabels(), wanted.GetLabels()) && contains(live.GetAnnotations(), wanted.GetAnnotations())
}
