package release

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/teardown"
)

// ClearInstances is the first step of Uninstall alone, for an Operator that is deleted as one of a set.
func (r *Release) ClearInstances(ctx context.Context, policy v1.DeletionPolicy) error {
	u, err := r.planUninstall(ctx, policy)
	if err != nil {
		return err
	}
	return u.clearInstances(ctx)
}

// HasInstances says whether ClearInstances has any to delete.
func (r *Release) HasInstances(ctx context.Context, policy v1.DeletionPolicy) (bool, error) {
	u, err := r.planUninstall(ctx, policy)
	if err != nil {
		return false, err
	}
	users, own, err := u.listInstances(ctx, u.goingCRDs())
	return len(users)+len(own) > 0, err
}

// clearInstances is the step that must be over before the operator may go.
func (u *uninstall) clearInstances(ctx context.Context) error {
	switch u.policy {
	case v1.DeletionProtect:
		return u.protectInstances(ctx)
	case v1.DeletionDelete:
		return u.deleteInstances(ctx)
	default:
		return nil
	}
}

func (u *uninstall) protectInstances(ctx context.Context) error {
	users, _, err := u.listInstances(ctx, u.crds)
	if err != nil || len(users) == 0 {
		return err
	}
	blocked := cause.New(v1.ReasonDeletionBlocked,
		"The policy is Protect, and users have instances: %s. Delete them, or set deletionPolicy to KeepResources or Orphan to keep them, or to Delete to destroy them.",
		cause.List(teardown.Roots(users)))
	blocked.Polled = true
	return blocked
}

// deleteInstances deletes the users' instances of the CRDs that will go, and then the chart's own.
func (u *uninstall) deleteInstances(ctx context.Context) error {
	going := u.goingCRDs()
	users, own, err := u.listInstances(ctx, going)
	if err == nil && len(users) > 0 {
		if err = u.deleteRoots(ctx, users); err == nil {
			var left []teardown.Instance
			left, own, err = u.listInstances(ctx, going)
			err = cmp.Or(err, u.awaitInstances(ctx, users, left))
		}
	}
	if err != nil || len(own) == 0 {
		return err
	}
	if err := u.deleteRoots(ctx, own); err != nil {
		return err
	}
	users, left, err := u.listInstances(ctx, going)
	return cmp.Or(err, u.awaitInstances(ctx, own, append(left, users...)))
}

func (u *uninstall) deleteRoots(ctx context.Context, instances []teardown.Instance) error {
	return inParallel(teardown.Roots(instances), func(instance teardown.Instance) error {
		if instance.Terminating {
			return nil
		}
		return cluster.Explain(u.client.Delete(ctx, instance.Ref, instance.UID), v1.ReasonDeletionBlocked, "delete", instance.Ref)
	})
}

// awaitInstances waits for those that are left. An instance that the operator has made anew and that needs no
// finalizing, such as a report, is not waited for: there would always be another. It goes with its CRD.
func (u *uninstall) awaitInstances(ctx context.Context, before, now []teardown.Instance) error {
	known, finalizers := sets.New[types.UID](), sets.New[string]()
	for _, instance := range before {
		known.Insert(instance.UID)
	}
	left := slices.DeleteFunc(now, func(instance teardown.Instance) bool {
		finalizers.Insert(instance.Finalizers...)
		return !known.Has(instance.UID) && len(instance.Finalizers) == 0
	})
	if len(left) == 0 {
		return nil
	}
	return cause.Poll("the operator to finalize %s, held by [%s]%v.", cause.List(left), cause.List(sets.List(finalizers)), u.idleWorkloads(ctx))
}

func (u *uninstall) listInstances(ctx context.Context, crds []leavingCRD) (users, own []teardown.Instance, err error) {
	var instances []teardown.Instance
	for _, c := range crds {
		found, err := u.instancesOf(ctx, c.Name, "")
		if err != nil {
			return nil, nil, err
		}
		instances = append(instances, found...)
	}
	users, own = teardown.Split(instances, u.inventory.Refs())
	return users, own, nil
}

// instancesOf lists the instances of a CRD in one namespace, or in all.
func (r *Release) instancesOf(ctx context.Context, name, namespace string) ([]teardown.Instance, error) {
	resource, served, err := r.resourceOf(ctx, name)
	if !served {
		return nil, cluster.Explain(err, v1.ReasonDeletionBlocked, "read", crdRef(name))
	}
	var instances []teardown.Instance
	err = r.Cluster.Each(ctx, resource, namespace, "", func(object *metav1.PartialObjectMetadata) {
		instance := teardown.Instance{
			Ref: manifest.NewRef(resource.Kind, object.Namespace, object.Name),
			UID: object.UID, Finalizers: object.Finalizers, Terminating: object.DeletionTimestamp != nil,
		}
		for _, owner := range object.OwnerReferences {
			instance.Owners = append(instance.Owners, owner.UID)
		}
		instances = append(instances, instance)
	})
	return instances, cluster.Explain(err, v1.ReasonDeletionBlocked, "list the instances of", crdRef(name))
}

// resourceOf finds where a CRD's instances are served. "There are none" must not rest on discovery, which lags,
// so it reads the CRD itself.
func (r *Release) resourceOf(ctx context.Context, name string) (resource cluster.Resource, served bool, err error) {
	if resource, served := r.Cluster.APIs.Catalog().OfCRD(name); served {
		return resource, true, nil
	}
	definition, err := r.Cluster.GetCRD(ctx, name)
	if definition == nil {
		return resource, false, err
	}
	version := crd.Readable(definition)
	return cluster.ResourceOf(definition, version), version != "", nil
}
