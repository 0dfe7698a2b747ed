package dryrun

import (
	"context"
	"fmt"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
)

// listDropped lists the objects that the chart drops, using the same verdicts that pruning will carry out.
func (c *comparison) listDropped(ctx context.Context, d *install.Draft) error {
	review, err := c.release.ReviewDropped(ctx, d, c.recreated...)
	if err != nil {
		return err
	}
	for _, verdict := range review.Decision.Verdicts() {
		if verdict.Stays() == "" {
			c.plan.Removed = append(c.plan.Removed, plan.Object{Ref: verdict.Ref})
		}
	}
	c.plan.Kept, c.plan.DataDestroyed, c.plan.Cascade = review.Staying(), retention.Entries(review.DataDestroyed()), review.Cascade()
	c.plan.Warnings = append(c.plan.Warnings, plan.WarnUnlisted(review.UnlistedResources)...)
	return nil
}

// listReplaced adds the data that is deleted when the objects from earlier runs of the hooks are replaced.
func (c *comparison) listReplaced(ctx context.Context, d *install.Draft) error {
	q := apply.ReviewRequest{Request: c.applier.ReplaceRequest(), Reason: v1.ReasonApplyFailed, ReadAll: true, FindAllDependents: true}
	for _, hook := range c.plan.Hooks {
		q.Items = q.Items.Union(d.Content.Inventory().Where(func(item manifest.Item) bool { return item.Ref == hook.Ref }))
	}
	if len(q.Items) == 0 {
		return nil
	}
	q.HooksToRun, q.Remaining = q.Items.Refs(), d.Content.Inventory()
	review, err := c.applier.Review(ctx, q)
	if err != nil {
		return err
	}
	c.plan.DataDestroyed = append(c.plan.DataDestroyed, plan.Entries(retention.Entries(review.DataDestroyed())).Without(c.plan.DataDestroyed)...)
	for _, verdict := range review.Decision.Verdicts() {
		if verdict.Keep != retention.NotKept && (verdict.GroupKind() == manifest.Secret || verdict.GroupKind() == manifest.ConfigMap) {
			c.plan.Warnings = append(c.plan.Warnings, fmt.Sprintf("%s is marked keep, but it is a hook that runs again and writes over its values. "+
				"Save those that your data needs, such as a generated password.", verdict.Ref))
		}
	}
	c.plan.Cascade = append(c.plan.Cascade, review.Cascade()...)
	return nil
}
