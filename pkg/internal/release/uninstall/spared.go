package uninstall

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// SpareWhatStays marks the chart's data that stays for something else, as a preview has just said. Call it before the hooks and the
// finalizers run: that reason may go meanwhile, which must not cost the other instances of a CRD, or whatever else a Namespace holds.
func (u *Uninstall) SpareWhatStays(ctx context.Context) (err error) {
	if u.spared || u.policy != v1.DeletionDelete {
		return nil
	}
	review := u.review
	hasVolume := slices.ContainsFunc(u.order.Volumes, func(item manifest.Item) bool { return item.GroupKind() == manifest.PersistentVolume })
	if hasInstances, _ := u.HasInstances(); hasInstances || hasVolume || len(u.order.Namespaces) > 0 {
		q := u.reviewRequest()
		if err := u.expectHooks(ctx, &q); err != nil {
			return err
		}
		if review, err = u.applier.Review(ctx, q); err != nil {
			return err
		}
	}
	err = steps.Each(review.Decision.Verdicts(), func(verdict retention.Verdict) error {
		if !verdict.Released || verdict.Stays() == "" || verdict.SparedFor != "" {
			return nil
		}
		reasons := u.lastingReasons(review.Decision, verdict.Object)
		if len(reasons) == 0 {
			return nil
		}
		patch := kube.MetadataPatch{ResourceVersion: verdict.ResourceVersion, Annotations: retention.SparedAnnotations(u.applier.Operator.UID, reasons[0])}
		_, err := u.applier.AsManager.Patch(ctx, verdict.Ref, patch.Encode())
		return kube.CauseOf(err, v1.ReasonDeletionBlocked, "annotate", verdict.Ref)
	})
	u.spared = err == nil
	return err
}

// lastingReasons returns the objects and Operators for which an object stays, except those that a deletion under way is to remove.
func (u *Uninstall) lastingReasons(decision *retention.Decision, o *retention.Object) (reasons []manifest.Ref) {
	kind, keptInstance := o.GroupKind(), decision.KeptInstance()
	var users []*v1.Operator
	switch {
	case kind == manifest.Namespace || kind == manifest.PersistentVolume:
		for _, held := range decision.LastingContents(o, u.mayGoWithAnotherOperator) {
			reasons = append(reasons, held.Ref)
		}
		users = slices.DeleteFunc(u.occupantsOf(o.Ref), u.isAlsoLeaving)
	case o.Keep != retention.NotKept:
	case keptInstance != nil && (kind == manifest.CRD || o.IsInstance(decision.Kinds)):
		reasons = append(reasons, keptInstance.Ref)
	case kind == manifest.CRD:
		users = slices.DeleteFunc(u.applier.Operators.OfKind(o.Name), func(other *v1.Operator) bool {
			return other.Name == u.applier.Operator.Name || u.isAlsoLeaving(other)
		})
	}
	for _, other := range users {
		reasons = append(reasons, manifest.NewRef(manifest.Operator, "", other.Name))
	}
	return reasons
}

// mayGoWithAnotherOperator reports whether the object is an instance or a part of another Operator that is being deleted too, or is about to be.
// Data goes only under the policy Delete.
func (u *Uninstall) mayGoWithAnotherOperator(o *retention.Object) bool {
	others := u.applier.Operators.OfKind(o.CRD)
	if holder, found := u.applier.Operators.Get(o.Holder); found {
		others = append(others, holder)
	}
	return slices.ContainsFunc(others, func(other *v1.Operator) bool {
		return u.isAlsoLeaving(other) && (!o.IsData() || deletion.Policy(other, u.applier.DefaultDeletionPolicy) == v1.DeletionDelete)
	})
}

// isAlsoLeaving reports whether another Operator is being deleted, or will be by the one that renders it.
func (u *Uninstall) isAlsoLeaving(other *v1.Operator) bool {
	return other.Name != u.applier.Operator.Name && (other.DeletionTimestamp != nil || u.deletedWithParent(other))
}
