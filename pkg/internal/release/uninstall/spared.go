package uninstall

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// SpareContainers marks the chart's Namespaces and volumes that stay for their contents, as a preview has just said. Call it before the
// hooks and the finalizers run: those contents may go meanwhile, and that must not cost whatever else a Namespace holds.
func (u *Uninstall) SpareContainers(ctx context.Context) error {
	containers := slices.Concat(u.order.Namespaces, u.order.Volumes.Where(func(item manifest.Item) bool { return item.GroupKind() == manifest.PersistentVolume }))
	if u.containersSpared || u.policy != v1.DeletionDelete || len(containers) == 0 {
		return nil
	}
	review, err := u.applier.Review(ctx, u.reviewRequest())
	if err != nil {
		return err
	}
	err = steps.Each(containers, func(item manifest.Item) error {
		verdict, _ := review.Verdict(item.Ref)
		if verdict.Stays() == "" || verdict.SparedFor != "" {
			return nil
		}
		var reasons []manifest.Ref
		for _, o := range review.Decision.LastingContents(verdict.Object, u.mayGoWithAnotherOperator) {
			reasons = append(reasons, o.Ref)
		}
		for _, other := range slices.DeleteFunc(u.occupantsOf(item.Ref), u.isAlsoLeaving) {
			reasons = append(reasons, manifest.NewRef(manifest.Operator, "", other.Name))
		}
		if len(reasons) == 0 {
			return nil
		}
		patch := kube.MetadataPatch{ResourceVersion: verdict.ResourceVersion, Annotations: retention.SparedAnnotations(u.applier.Operator.UID, reasons[0])}
		_, err := u.applier.AsManager.Patch(ctx, item.Ref, patch.Encode())
		return kube.CauseOf(err, v1.ReasonDeletionBlocked, "annotate", item.Ref)
	})
	u.containersSpared = err == nil
	return err
}

// mayGoWithAnotherOperator reports whether the object is an instance or a part of another Operator that is being deleted too, or is about to be.
func (u *Uninstall) mayGoWithAnotherOperator(o *retention.Object) bool {
	others := u.applier.Operators.OfKind(o.CRD)
	if holder, found := u.applier.Operators.Get(o.Holder); found {
		others = append(others, holder)
	}
	return slices.ContainsFunc(others, u.isAlsoLeaving)
}

// isAlsoLeaving reports whether another Operator is being deleted, or will be by the one that renders it.
func (u *Uninstall) isAlsoLeaving(other *v1.Operator) bool {
	return other.Name != u.applier.Operator.Name && (other.DeletionTimestamp != nil || u.deletedWithParent(other))
}
