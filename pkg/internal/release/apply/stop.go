package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// replicasAnnotation holds the replicas that a Deployment had before it was stopped.
const replicasAnnotation = v1.Group + "/replicas-before-stop"

// stopDeployment takes the next step towards a Deployment without pods. An operator that has made its Deployment an owner will do so
// again for as long as it runs.
func (r *Review) stopDeployment(ctx context.Context, verdict retention.Verdict) error {
	next := retention.Stopping
	switch {
	case verdict.GroupKind() != manifest.Deployment || verdict.Stop == retention.Stopped:
		return nil
	case verdict.Stop != retention.Stopping:
	case slices.ContainsFunc(verdict.OrphanedFrom, func(o *retention.Object) bool { return o.GroupKind() == manifest.Pod }):
		return cause.Poll("the pods of %s to go, since they may make it the owner of data again.", verdict.Ref)
	default:
		next = retention.Stopped
	}
	live, err := r.applier.AsServiceAccount.GetFull(ctx, verdict.Ref)
	if live != nil {
		replicas, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
		before := cmp.Or(live.GetAnnotations()[replicasAnnotation], strconv.FormatInt(replicas, 10))
		_, err = r.applier.AsServiceAccount.Patch(ctx, verdict.Ref, fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q,%q:%q}},"spec":{"replicas":0}}`,
			verdict.UID, ownership.StopAnnotation, next, replicasAnnotation, before))
	}
	return kube.CauseOf(err, r.request.Reason, "scale down", verdict.Ref)
}

// LeaveRunning is RemoveOwnerReferences for a Deployment that stays for good. If that was stopped for its removal, it is restarted.
func (a *Applier) LeaveRunning(ctx context.Context, ref manifest.Ref, reason string) error {
	live, err := a.AsManager.Get(ctx, ref)
	claimant := a.Claimant()
	if live == nil || (!claimant.Owns(live) && !claimant.KnowsOnlyByUID(live)) {
		return kube.CauseOf(err, reason, "read", ref)
	}
	if live, err = a.undoStop(ctx, ref, live); live == nil {
		return err
	}
	return kube.CauseOf(setOwners(ctx, a.AsManager, ref, live, claimant.OtherReferences(live)), reason, "remove the owner references of", ref)
}

// undoStop restarts a Deployment that was stopped for its removal, and returns the object's current metadata.
func (a *Applier) undoStop(ctx context.Context, ref manifest.Ref, live *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
	if live == nil || ref.GroupKind() != manifest.Deployment || live.Annotations[ownership.StopAnnotation] == "" {
		return live, nil
	}
	replicas, err := strconv.Atoi(live.Annotations[replicasAnnotation])
	if err != nil {
		replicas = 1
	}
	live, err = a.AsServiceAccount.Patch(ctx, ref, fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null,%q:null}},"spec":{"replicas":%d}}`,
		live.UID, ownership.StopAnnotation, replicasAnnotation, replicas))
	return live, kube.CauseOf(err, v1.ReasonApplyFailed, "scale up", ref)
}
