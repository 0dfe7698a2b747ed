package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

const eventRecreated = "Recreated"

// recreate deletes an object whose immutable fields the chart changes, if the retention rule and spec.recreate allow it.
func (a *Applier) recreate(ctx context.Context, object *unstructured.Unstructured, fields []string) error {
	item := manifest.ItemOf(object)
	live, err := a.GetOwned(ctx, item)
	if live == nil {
		return err
	}
	review, keepReason, err := a.ReviewReplacement(ctx, item, live)
	switch {
	case err != nil:
		return err
	case keepReason != "":
		return cause.New(v1.ReasonApplyFailed, "The chart changes %s of %s, which is immutable. The object may hold data, so recreate does not replace it: %s. Undo the change, or give the chart's object another name.",
			cause.List(fields), item.Ref, keepReason)
	case !a.Operator.Spec.Recreate:
		return cause.New(v1.ReasonApplyFailed, "The chart changes %s of %s, which is immutable. Set recreate: true to have the object replaced, or undo the change.", cause.List(fields), item.Ref)
	}
	err = review.DeleteAndWait(ctx, item.Ref)
	if live.DeletionTimestamp == nil && (err == nil || cause.Is(err, cause.Waiting)) {
		a.Warn(eventRecreated, "%s is replaced, because the chart changes %s, which is immutable.", item.Ref, cause.List(fields))
	}
	return err
}
