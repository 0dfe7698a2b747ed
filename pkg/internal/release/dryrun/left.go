package dryrun

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// listLeftWithoutOperator lists the instances that the chart no longer looks after, unless another Operator does.
func (c *comparison) listLeftWithoutOperator(ctx context.Context) error {
	inPlace, err := c.revisionsInPlace(ctx)
	if err != nil {
		return err
	}
	var left plan.Entries
	for _, previous := range inPlace {
		losses := map[string]func(namespace string) bool{}
		var kinds []string
		for _, kind := range previous.Kinds() {
			if _, exists := c.applier.Cluster.APIs.CRDs.Get("", kind); exists {
				if losses[kind] = losesOperator(previous, c.next, kind); losses[kind] != nil {
					kinds = append(kinds, kind)
				}
			}
		}
		review, err := c.applier.Review(ctx, apply.ReviewRequest{Request: retention.Request{Action: retention.Prune, Kinds: kinds}, Reason: v1.ReasonApplyFailed})
		if err != nil {
			return err
		}
		instances := slices.DeleteFunc(review.Decision.Instances(kinds), func(o *retention.Object) bool { return !losses[o.CRD](o.Namespace) })
		left = append(left, plan.Entries(retention.Entries(c.release.WithoutOtherOperator(ctx, instances))).Without(left)...)
	}
	c.plan.LeftWithoutOperator = left.Without(c.plan.DataDestroyed)
	return nil
}

// revisionsInPlace returns the last good revision, and the later ones that have halted, or have failed and not been rolled back.
func (c *comparison) revisionsInPlace(ctx context.Context) (contents []*revisions.Content, err error) {
	history := c.applier.AnyHistory()
	good, found := history.LastGood()
	if found {
		contents = append(contents, c.previous)
	}
	running, _ := history.Running()
	for _, head := range slices.CompactFunc([]record.Head{running, history.Latest()}, func(a, b record.Head) bool { return a.Revision == b.Revision }) {
		if head.Revision <= good.Revision || head.Status == record.Uninstalled {
			continue
		}
		if summary, err := c.revisions.Summary(ctx, head); err != nil {
			return nil, err
		} else if summary.Corrupt() {
			continue
		}
		content, err := c.revisions.Load(ctx, head)
		if err != nil {
			return nil, err
		}
		contents = append(contents, content)
	}
	return contents, nil
}

// losesOperator returns a test for the namespaces in which next no longer looks after a kind, or nil if there are none.
// The empty namespace stands for cluster-scoped instances.
func losesOperator(previous, next *revisions.Content, kind string) func(namespace string) bool {
	resource := schema.ParseGroupResource(kind)
	losesRights := manifest.MayWrite(previous.Objects, resource) && !manifest.MayWrite(next.Objects, resource)
	losesWorkloads := manifest.RunsPods(previous.Objects) && !manifest.RunsPods(next.Objects)
	if !slices.Contains(next.Kinds(), kind) || (manifest.RunsOperatorOf(previous.Objects, resource) && (losesRights || losesWorkloads || !manifest.RunsOperatorOf(next.Objects, resource))) {
		return func(string) bool { return true }
	}
	before, after := manifest.ReachOfPods(previous.Objects, resource), manifest.ReachOfPods(next.Objects, resource)
	if after.Includes(before) {
		return nil
	}
	return func(namespace string) bool { return before.Covers(namespace) && !after.Covers(namespace) }
}
