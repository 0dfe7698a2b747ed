package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// maxRenewals limits how often a delete that hits a conflict is tried on a newer version of the object before the reconcile is retried.
const maxRenewals = 3

// Remove carries out the verdict on an object. It is the only way in which a released object or an instance is deleted.
// An object that is kept loses the manager's owner references instead. Remove returns the object if finalizers or a grace
// period delay its deletion.
func (r *Review) Remove(ctx context.Context, ref manifest.Ref) (terminating *retention.Object, err error) {
	verdict, judged := r.verdicts[ref]
	switch {
	case r.request.Shallow:
		return nil, errors.New("a shallow review permits no deletion; this is a bug in the manager")
	case judged:
		return r.execute(ctx, verdict)
	case r.read.Has(ref) || r.Decision.Get(ref) != nil:
		// The object does not exist, or belongs to someone else.
		return nil, nil
	}
	if permit, granted := r.permitFromCache(ref); granted {
		if err := r.applier.AsServiceAccount.Delete(ctx, permit); !kube.IsConflict(err) {
			return nil, kube.CauseOf(err, r.request.Reason, "delete", ref)
		}
	}
	q := r.request
	q.Items, q.Kinds, q.Remaining, q.ReadAll = manifest.Inventory{r.items[ref]}, nil, nil, true
	single, err := r.applier.Review(ctx, q)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.keptOnRemove = append(r.keptOnRemove, single.Staying()...)
	r.mu.Unlock()
	return single.Remove(ctx, ref)
}

// permitFromCache decides from the cache alone, if only the manager has written the object.
// The permit makes the cached UID and resourceVersion preconditions of the delete, so a stale cache does no harm.
func (r *Review) permitFromCache(ref manifest.Ref) (permit retention.Permit, granted bool) {
	version := r.applier.Cluster.Released.Unmodified(ref, r.applier.Operator.Name)
	if version == nil || ref.GroupKind() == manifest.Pod {
		return permit, false
	}
	cached := &retention.Object{Ref: ref, UID: version.UID, ResourceVersion: version.ResourceVersion, Released: true}
	return retention.Decide(retention.NewGraph([]*retention.Object{cached}, retention.Coverage{}), r.Decision.Request).Verdicts()[0].Permit()
}

func (r *Review) execute(ctx context.Context, verdict retention.Verdict) (terminating *retention.Object, err error) {
	ref := verdict.Ref
	for range maxRenewals {
		permit, granted := verdict.Permit()
		switch {
		case verdict.Stays() != "":
			return nil, r.Keep(ctx, verdict.Object)
		case verdict.Terminating:
			return verdict.Object, nil
		case !granted:
			return nil, r.orphanDependents(ctx, verdict)
		}
		err := r.applier.AsServiceAccount.Delete(ctx, permit)
		if err == nil && (len(verdict.Finalizers) > 0 || ref.GroupKind() == manifest.Pod) {
			return verdict.Object, nil
		} else if !kube.IsConflict(err) {
			return nil, kube.CauseOf(err, r.request.Reason, "delete", ref)
		}
		current, err := r.readObject(ctx, ref)
		if current == nil {
			return nil, err
		}
		if verdict, granted = verdict.Renew(current); !granted {
			break
		}
	}
	return nil, fmt.Errorf("%s: %w", ref, kube.ErrStale)
}

// Keep removes the manager's owner references from an object that is not deleted.
// A hook's object retains them until the Operator is deleted.
func (r *Review) Keep(ctx context.Context, o *retention.Object) error {
	if o.Released && o.Stop != "" {
		return r.applier.LeaveRunning(ctx, o.Ref, r.request.Reason)
	}
	if !o.Released || !o.Referenced || r.Decision.Action == retention.Replace {
		return nil
	}
	return r.applier.RemoveOwnerReferences(ctx, o.Ref, r.request.Reason)
}

// orphanDependents detaches the dependents that must survive an object, and returns a waiting cause.
// The next review then permits the object's deletion.
func (r *Review) orphanDependents(ctx context.Context, verdict retention.Verdict) error {
	waiting := cause.Poll("%s to orphan the data that stays.", verdict.Ref)
	switch {
	case verdict.ClaimPolicy == retention.ClaimsRetaining:
		return waiting
	case verdict.GroupKind() == manifest.StatefulSet && verdict.ClaimPolicy != retention.ClaimsRetained:
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}},"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`,
			verdict.UID, retention.RetainingAnnotation)
		_, err := r.applier.AsServiceAccount.Patch(ctx, verdict.Ref, patch)
		return cmp.Or[error](kube.CauseOf(err, r.request.Reason, "set whenDeleted: Retain on", verdict.Ref), waiting)
	}
	// Patch the dependents directly: the StatefulSet controller updates PVCs pod by pod, and stops at a pod that is not ready.
	var owners []types.UID
	for _, owner := range verdict.OrphanedFrom {
		owners = append(owners, owner.UID)
	}
	for _, dependent := range verdict.Orphans {
		if err := r.applier.removeOwners(ctx, dependent.Ref, owners, r.request.Reason); err != nil {
			return err
		}
	}
	return cmp.Or(r.stopDeployment(ctx, verdict), error(waiting))
}

// waitForDeletion returns the waiting cause for an object that is terminating.
func waitForDeletion(ref manifest.Ref, finalizers []string) error {
	return cause.Poll("the old %s to go. It is held by the finalizers [%s].", ref, cause.List(finalizers))
}

// ReplaceRequest returns the retention request for replacing an object or carrying out a hook's delete policy.
// It includes the Operator's kinds, because a hook may own instances too.
func (a *Applier) ReplaceRequest() retention.Request {
	return retention.Request{Action: retention.Replace, Kinds: a.KindsWith()}
}

// KindsWith returns the CRD names in the Operator's status plus the further ones, leaving out CRDs that do not exist.
func (a *Applier) KindsWith(further ...string) []string {
	status := &a.Operator.Status
	kinds := slices.DeleteFunc(slices.Concat(status.CustomResourceDefinitions, status.OperatedKinds, further), func(name string) bool {
		_, exists := a.Cluster.APIs.CRDs.Get("", name)
		return !exists
	})
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// ReviewReplacement decides whether an object that GetOwned returned may be deleted so that it can be created again,
// and returns the reason if not. All kinds are searched for its dependents.
func (a *Applier) ReviewReplacement(ctx context.Context, item manifest.Item, live *metav1.PartialObjectMetadata) (r *Review, keepReason string, err error) {
	return a.reviewReplacement(ctx, item, live, ReviewRequest{SearchAll: true})
}

// ReviewHookReplacement is ReviewReplacement for a hook of the release. A hook is replaced on every run, so it pays for the search
// of all kinds only where data is likely, or if the object of its name was no hook.
func (a *Applier) ReviewHookReplacement(ctx context.Context, item manifest.Item, live *metav1.PartialObjectMetadata, release manifest.Inventory) (r *Review, keepReason string, err error) {
	return a.reviewReplacement(ctx, item, live, ReviewRequest{Remaining: release, SearchAll: live.Annotations[ownership.HelmHookAnnotation] == ""})
}

func (a *Applier) reviewReplacement(ctx context.Context, item manifest.Item, live *metav1.PartialObjectMetadata, q ReviewRequest) (*Review, string, error) {
	q.Request, q.Items, q.Reason, q.ReadAll, q.prefetched = a.ReplaceRequest(), manifest.Inventory{item}, v1.ReasonApplyFailed, true, live
	q.AlsoOwns = func(current metav1.Object) bool { return current.GetUID() == live.UID }
	r, err := a.Review(ctx, q)
	if err != nil {
		return nil, "", err
	}
	return r, r.verdicts[item.Ref].Stays(), nil
}

// DeleteAndWait deletes the object, and returns a waiting cause until its name is free again.
func (r *Review) DeleteAndWait(ctx context.Context, ref manifest.Ref) error {
	terminating, err := r.Remove(ctx, ref)
	if terminating != nil {
		return waitForDeletion(ref, terminating.Finalizers)
	}
	return err
}
