package deletion

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// OrphanedAnnotation is set on an Operator that was deleted with --cascade=orphan, before its marker is deleted (see
// operators.Markers). Its value is the Operator's UID.
const OrphanedAnnotation = v1.Group + "/orphaned"

// UninstalledAnnotation is set on an Operator whose deletion has left data, before its records are deleted. Its value is the
// Operator's UID.
const UninstalledAnnotation = v1.Group + "/uninstalled"

// Policy returns the deletion policy that the Operator's metadata or spec asks for, or else the fallback.
func Policy(operator *v1.Operator, fallback v1.DeletionPolicy) v1.DeletionPolicy {
	if Annotated(operator, OrphanedAnnotation) || slices.Contains(operator.Finalizers, metav1.FinalizerOrphanDependents) {
		return v1.DeletionOrphan
	}
	return cmp.Or(operator.Spec.DeletionPolicy, PinnedDefault(operator), fallback)
}

// PinnedDefault returns the default policy under which the Operator's deletion has begun, unless that is Delete. A manager that
// restarts with another default must not destroy what nobody has asked it to.
func PinnedDefault(operator *v1.Operator) v1.DeletionPolicy {
	if operator.DeletionTimestamp == nil {
		return ""
	}
	return operator.Status.DefaultDeletionPolicy
}

// ReportedDefault returns the manager's default policy, as the statuses that it still maintains show it. While they disagree,
// because the default has just changed, Delete wins.
func ReportedDefault(operators []*v1.Operator) (policy v1.DeletionPolicy) {
	for _, operator := range operators {
		if operator.Status.Status == "" || PinnedDefault(operator) != "" || (operator.DeletionTimestamp != nil && !slices.Contains(operator.Finalizers, v1.Finalizer)) {
			continue
		}
		if policy = operator.Status.DefaultDeletionPolicy; policy == "" {
			break
		}
	}
	return cmp.Or(policy, v1.DeletionDelete)
}

// Annotated reports whether the annotation holds the Operator's UID, so that one copied from an earlier Operator does not count.
func Annotated(operator *v1.Operator, annotation string) bool {
	return operator.Annotations[annotation] == string(operator.UID)
}

// DeletesData reports whether the Operator is being deleted with the policy Delete, and so no longer needs its CRDs.
func DeletesData(operator *v1.Operator, fallback v1.DeletionPolicy) bool {
	return operator.DeletionTimestamp != nil && !operator.Spec.Suspend && Policy(operator, fallback) == v1.DeletionDelete
}

// DeletedWithParent reports whether the Operator will be deleted by the ongoing deletion of its parent (the Operator whose chart renders
// it) or of a more distant ancestor. The result never permits a deletion. lookUp returns nil for a missing Operator.
func DeletedWithParent(operator *v1.Operator, lookUp func(name string) *v1.Operator, fallback v1.DeletionPolicy) bool {
	for seen := sets.New(operator.Name); !ownership.Kept(operator); seen.Insert(operator.Name) {
		operator = lookUp(ownership.HolderOf(operator).Operator)
		if operator == nil || seen.Has(operator.Name) || operator.Spec.Suspend || Policy(operator, fallback) != v1.DeletionDelete {
			return false
		}
		if operator.DeletionTimestamp != nil {
			return true
		}
	}
	return false
}

// PartitionUsers splits the other Operators that use a CRD into those that still need it, and those that are deleting their data too.
func PartitionUsers(users []*v1.Operator, self string, fallback v1.DeletionPolicy) (staying, leaving []string) {
	names := map[bool]sets.Set[string]{false: {}, true: {}}
	for _, other := range users {
		if other.Name != self {
			names[DeletesData(other, fallback)].Insert(other.Name)
		}
	}
	return sets.List(names[false]), sets.List(names[true])
}

// Awaited returns the present instances that a deletion waits for. It skips an instance that the operator has newly created and that has
// no finalizer, such as a report, because there would always be another. That one is deleted with its CRD.
func Awaited(deleted, present []*retention.Object) []*retention.Object {
	known := sets.New[types.UID]()
	for _, instance := range deleted {
		known.Insert(instance.UID)
	}
	return slices.DeleteFunc(slices.Clone(present), func(instance *retention.Object) bool {
		return !known.Has(instance.UID) && len(instance.Finalizers) == 0
	})
}
