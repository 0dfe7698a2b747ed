package dryrun

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
)

// listDropped lists the objects that the chart drops, using the same verdicts that pruning will carry out.
func (c *comparison) listDropped(ctx context.Context, d *install.Draft) error {
	review, err := c.release.ReviewDropped(ctx, d)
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

// listLeftWithoutOperator lists the instances of the kinds that the chart no longer has, unless another Operator operates them.
func (c *comparison) listLeftWithoutOperator(ctx context.Context) error {
	if c.previous.Revision == nil {
		return nil
	}
	var kinds []string
	lost := func(before, after []string) sets.Set[string] { return sets.New(before...).Delete(after...) }
	// A chart may keep a CRD and drop the operator, which shows in its roles.
	for _, name := range sets.List(lost(c.previous.Kinds(), c.next.Kinds()).Union(lost(c.previousOperates(), c.nextOperates()))) {
		if _, exists := c.applier.Cluster.APIs.CRDs.Get("", name); exists {
			kinds = append(kinds, name)
		}
	}
	review, err := c.applier.Review(ctx, apply.ReviewRequest{Request: retention.Request{Action: retention.Prune, Kinds: kinds}, Reason: v1.ReasonApplyFailed})
	if err != nil {
		return err
	}
	c.plan.LeftWithoutOperator = plan.Entries(retention.Entries(c.release.WithoutOtherOperator(ctx, review.Decision.Instances(kinds)))).Without(c.plan.DataDestroyed)
	return nil
}

// previousOperates returns the kinds that the deployed revision operates: those whose status its roles name, and its CRDs if it has
// a workload and its roles may write them, which a wildcard allows too.
func (c *comparison) previousOperates() []string {
	kinds := slices.DeleteFunc(c.previous.Kinds(), func(name string) bool {
		return !hasWorkload(c.previous.Inventory()) || !manifest.MayWrite(c.previous.Objects, schema.ParseGroupResource(name))
	})
	return append(kinds, c.previous.OperatedKinds()...)
}

func hasWorkload(items manifest.Inventory) bool {
	return slices.ContainsFunc(items, func(item manifest.Item) bool { return !item.Hook && readiness.IsWorkload(item.GroupKind()) })
}

// nextOperates returns the kinds that the new revision operates.
// If it has a workload, that includes its CRDs, except those for which it has given up the rights of an operator.
func (c *comparison) nextOperates() []string {
	if !hasWorkload(c.next.Inventory()) {
		return c.next.OperatedKinds()
	}
	return slices.DeleteFunc(c.next.Kinds(), func(name string) bool {
		resource := schema.ParseGroupResource(name)
		return manifest.MayWrite(c.previous.Objects, resource) && !manifest.MayWrite(c.next.Objects, resource)
	})
}
