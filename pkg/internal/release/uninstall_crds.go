package release

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/teardown"
)

// OrphanedAnnotation is put on an Operator that was deleted with --cascade=orphan, before its marker goes.
const OrphanedAnnotation = v1.Group + "/orphaned"

// leavingCRD is a CRD that the Operator is about to stop using.
type leavingCRD struct {
	teardown.CRD
	live *metav1.PartialObjectMetadata
}

// DeletionPolicy gives the policy that the Operator's own fields ask for.
func (e *Engine) DeletionPolicy(operator *v1.Operator) v1.DeletionPolicy {
	if operator.Annotations[OrphanedAnnotation] == string(operator.UID) || slices.Contains(operator.Finalizers, metav1.FinalizerOrphanDependents) {
		return v1.DeletionOrphan
	}
	return cmp.Or(operator.Spec.DeletionPolicy, e.DefaultDeletionPolicy)
}

// weighCRDs gathers, afresh in each pass, what decides whether each CRD goes.
func (u *uninstall) weighCRDs(ctx context.Context) error {
	u.crds = nil
	for _, item := range u.inventory.Where(isCRD) {
		// Users are read before the CRD: a writer hands over before it goes, so one of the two reads shows it.
		staying, leaving := u.otherUsers(item.Ref)
		live, err := u.Cluster.Get(ctx, item.Ref)
		if err != nil {
			return cluster.Explain(err, v1.ReasonDeletionBlocked, "read", item.Ref)
		}
		if live == nil {
			continue
		}
		resource, _ := u.Cluster.APIs.Catalog().OfCRD(item.Name)
		u.crds = append(u.crds, leavingCRD{live: live, CRD: teardown.CRD{
			Name: item.Name, Keep: item.Keep || crd.Kept(live), Users: staying,
			Writes: u.holds(live), LeavingWriter: slices.Contains(leaving, ownership.HolderOf(live).Operator),
			KeptInstance: slices.ContainsFunc(u.plan.Stay, func(kept manifest.Item) bool { return kept.Keep && kept.GroupKind() == resource.Kind }),
		}})
	}
	return nil
}

// otherUsers sorts the other Operators that bring a CRD into those that go on needing it, and those that delete it too.
func (u *uninstall) otherUsers(ref manifest.Ref) (staying, leaving []string) {
	for _, other := range u.Cluster.Operators.Using(ref) {
		switch {
		case other.Name == u.operator.Name:
		case other.DeletionTimestamp != nil && !other.Spec.Suspend && u.DeletionPolicy(other) == v1.DeletionDelete:
			leaving = append(leaving, other.Name)
		default:
			staying = append(staying, other.Name)
		}
	}
	slices.Sort(staying)
	return staying, leaving
}

// handOverCRDs makes another user the writer of each shared CRD.
func (u *uninstall) handOverCRDs(ctx context.Context, wanted bool) error {
	return inParallel(u.crds, func(c leavingCRD) error {
		if !wanted || !c.Writes || len(c.Users) == 0 {
			return nil
		}
		heir, found := u.Cluster.Operators.Get("", c.Users[0])
		if !found {
			return cluster.ErrStale
		}
		patch := cluster.MetadataPatch{Labels: map[string]string{v1.OperatorLabel: heir.Name}}
		if ownership.HolderOf(c.live).Release != "" {
			patch.Annotations = map[string]string{ownership.HelmReleaseAnnotation: heir.ReleaseName(), ownership.HelmNamespaceAnnotation: heir.Spec.Namespace}
		}
		_, err := u.Cluster.Patch(ctx, crdRef(c.Name), patch.Encode())
		return cluster.Explain(err, v1.ReasonDeletionBlocked, "hand over", crdRef(c.Name))
	})
}

func (u *uninstall) goingCRDs() []leavingCRD {
	return slices.DeleteFunc(slices.Clone(u.crds), func(c leavingCRD) bool { return c.Stays(u.policy) != "" })
}

func (u *uninstall) deleteCRDs(ctx context.Context) error {
	for _, c := range u.crds {
		if why := c.Stays(u.policy); why != "" && u.policy == v1.DeletionDelete {
			u.keep(crdRef(c.Name), why+"; users' instances stay too")
		}
	}
	return inParallel(u.goingCRDs(), func(c leavingCRD) error {
		if c.live.DeletionTimestamp == nil {
			if err := u.client.Delete(ctx, crdRef(c.Name), c.live.UID); err != nil {
				return cluster.Explain(err, v1.ReasonDeletionBlocked, "delete", crdRef(c.Name))
			}
		}
		return cause.Poll("%s to go.", crdRef(c.Name))
	})
}
