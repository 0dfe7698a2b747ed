package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// widenSearch searches for what would be deleted along with the objects that the verdicts so far delete.
func (r *Review) widenSearch(ctx context.Context, s *search) error {
	data, all := sets.New[string](), sets.New[string]()
	for _, verdict := range r.Decision.Verdicts() {
		// In an uninstall, the operator's own workloads and roles may own its data.
		if r.applier.NeedsSearch(verdict.Ref) && (verdict.Stays() == "" || r.Decision.Action == retention.Uninstall) {
			data.Insert(verdict.Namespace)
		}
		if verdict.Stays() == "" && r.mayOwnAnything(verdict) {
			all.Insert(verdict.Namespace)
		}
	}
	all.Insert(r.namespacesOfPossibleOwners()...)
	if !r.Decision.KeepsInstances() {
		// A kept part of any instance keeps all of them.
		for _, instance := range r.Decision.Instances(r.request.KindsWithPeers()) {
			all.Insert(instance.Namespace)
		}
	}
	var definitions []string
	for _, o := range r.Decision.Destroyed() {
		if o.Terminating || o.GroupKind() == manifest.Operator {
			continue
		}
		// What is cluster-scoped can own a kept object in any namespace.
		if all.Insert(o.Namespace); o.GroupKind() == manifest.CRD {
			definitions = append(definitions, o.Name)
		}
	}
	return steps.InOrder(
		func() error { return s.findData(ctx, data.Union(all)) },
		func() error { return s.findInstances(ctx, definitions) },
		func() error { return s.findAll(ctx, all) },
	)
}

// mayOwnAnything reports whether all kinds are searched for the object's dependents, whatever else its release has.
func (r *Review) mayOwnAnything(verdict retention.Verdict) bool {
	// A hook without the manager's owner references is kept, or was created by somebody else, such as Helm.
	unusualHook := r.Decision.Action == retention.Replace && !verdict.Referenced
	return r.request.SearchAll || unusualHook || verdict.Stop != "" || verdict.GroupKind() == manifest.StatefulSet
}

// namespacesOfPossibleOwners returns the namespaces of the items that hold no data, but may own some.
// An operator may make its own workload or ClusterRole the owner of anything, and so may a hook's Job.
func (r *Review) namespacesOfPossibleOwners() (namespaces []string) {
	if len(r.Decision.Kinds) == 0 && !r.releaseHoldsData() && !r.isHookOfCarefulAction() {
		return nil
	}
	for _, item := range r.request.Items {
		missing := r.read.Has(item.Ref) && r.Decision.Get(item.Ref) == nil
		mayOwn := !r.request.JustCreated || readiness.IsWorkload(item.GroupKind()) || readiness.RunsToCompletion(item.GroupKind())
		if mayOwn && !missing && !manifest.IsDataKind(item.GroupKind()) {
			namespaces = append(namespaces, item.Namespace)
		}
	}
	return namespaces
}

// isHookOfCarefulAction reports whether the review is for a hook of an action that always searches for data: a rollback, or a
// deletion under any policy but Delete.
func (r *Review) isHookOfCarefulAction() bool {
	if r.request.Action != retention.Replace {
		return false
	}
	head := r.applier.History().Latest()
	rollsBack := head.Status.IsPending() && head.Progress != nil && head.Progress.Action == v1.ActionRollback
	return rollsBack || (r.applier.Operator.DeletionTimestamp != nil && r.request.Policy != v1.DeletionDelete)
}

// releaseHoldsData reports whether the release has a claim, a volume, a StatefulSet or a custom resource, or an object
// that a user may have kept and that would go with another.
func (r *Review) releaseHoldsData() bool {
	return slices.ContainsFunc(slices.Concat(r.request.Items, r.request.Remaining), func(item manifest.Item) bool {
		return item.Attached || (MayHoldData(item.GroupKind()) && item.GroupKind() != manifest.Namespace)
	})
}

// MayHoldData reports whether objects of the kind hold data, or can own objects that do.
func MayHoldData(kind schema.GroupKind) bool {
	return manifest.IsDataKind(kind) || kind == manifest.StatefulSet || !kube.IsBuiltIn(kind.Group)
}

// NeedsSearch reports whether an object may be deleted only after a search for its dependents.
func (a *Applier) NeedsSearch(ref manifest.Ref) bool {
	return MayHoldData(ref.GroupKind()) || a.Cluster.DataOwners.MayOwnData(ref) || (ref.Namespace == "" && a.Operators.AnyHasOwner())
}
