package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
)

// includeLaterSteps adds to the plan of the first step what the later ones do to the data that exists now.
// Whether they are refused depends on what the operator makes of the earlier ones, so that cannot be planned.
// previous are that plan and then those of its followers.
func (s *Session) includeLaterSteps(ctx context.Context, operator *v1.Operator, steps []string, previous []*plan.Plan, options Options) error {
	if len(steps) < 2 {
		return nil
	}
	result := previous[0]
	result.Steps = steps
	result.Warnings = append(result.Warnings, "The later steps have been checked only for the data that they destroy, and may yet be refused: "+strings.Join(steps[1:], ", ")+".")

	expected, kept := s.settings.expected, sets.New[manifest.Ref]()
	for i := 1; i < len(steps); i++ {
		expected = s.afterStep(expected, operator, previous, kept)
		atStep := operator.DeepCopy()
		if i < len(steps)-1 {
			source.WithVersion(&atStep.Spec, steps[i])
		}
		step, followers, err := s.planStep(ctx, atStep, expected, options)
		if err == nil && step.Rendered != nil {
			err = s.includeTakenOnTheWay(ctx, operator, previous[0], step)
		}
		if err != nil {
			result.Unplanned = append(result.Unplanned, operator.Name)
			result.Warnings = append(result.Warnings, fmt.Sprintf("The steps from %s on could not be planned, and may destroy data: %v", steps[i], err))
			return ctx.Err()
		}
		step.DataDestroyed = slices.DeleteFunc(step.DataDestroyed, func(entry retention.Entry) bool { return kept.Has(entry.Ref) })
		// An instance that one step leaves without an operator may get it back with the next.
		if i < len(steps)-1 {
			step.LeftWithoutOperator = nil
		}
		merge(&result.Impact, step.Impact, "at the later step to "+steps[i])
		if step.Rendered != nil {
			previous = append([]*plan.Plan{step}, followers...)
		}
	}
	return nil
}

// afterStep adds what the plans of one step do: the Operator's own, and then its followers'. It updates kept, the objects that
// have a keep annotation by then.
func (s *Session) afterStep(expected apply.ExpectedChanges, operator *v1.Operator, plans []*plan.Plan, kept sets.Set[manifest.Ref]) apply.ExpectedChanges {
	expected.KeepRemoved, expected.Removed = expected.KeepRemoved.Clone(), expected.Removed.Clone()
	expected.APIVersions = slices.Concat(expected.APIVersions, s.newAPIVersions(plans...))
	for _, upgrade := range plans {
		expected.Written = afterUpgrade(expected.Written, upgrade)
		expected.Removed.Insert(upgrade.Cascade...)
		for _, object := range upgrade.Rendered.Objects {
			if ref := manifest.RefOf(object); manifest.Kept(object) {
				kept.Insert(ref)
				expected.KeepRemoved.Delete(ref)
			} else {
				kept.Delete(ref)
				expected.KeepRemoved.Insert(ref)
			}
		}
	}
	release := expected.Releases[releaseOf(operator)]
	release.Left = plan.Entries(plans[0].Kept).Refs().Difference(plans[0].Rendered.Inventory.Refs())
	return withRelease(expected, operator, release)
}

// includeTakenOnTheWay adds the custom resources that a step drops and only an earlier one has taken into the release, by adopting
// them or by having a hook as a plain object.
func (s *Session) includeTakenOnTheWay(ctx context.Context, operator *v1.Operator, previous, step *plan.Plan) error {
	judged := step.DataDestroyed.Refs().Union(plan.Entries(step.Kept).Refs())
	dropped := previous.Rendered.Inventory.Without(step.Rendered.Inventory).Where(func(item manifest.Item) bool {
		return !item.Hook && !judged.Has(item.Ref) && s.Cluster.APIs.IsCustom(item.GroupKind())
	})
	if len(dropped) == 0 {
		return nil
	}
	applier := s.engine.NewRelease(operator).Applier
	review, err := applier.Review(ctx, apply.ReviewRequest{
		Request: retention.Request{Action: retention.Prune, Kinds: applier.KindsWith()}, Items: dropped, Reason: v1.ReasonApplyFailed,
		ReadAll: true, FindAllDependents: true, AlsoOwns: func(metav1.Object) bool { return true },
	})
	if err == nil {
		step.DataDestroyed = union(step.DataDestroyed, retention.Entries(review.DataDestroyed()), "")
	}
	return err
}

// planStep plans a direct upgrade to the chart that the Operator names, and the upgrades that follow from it.
func (s *Session) planStep(ctx context.Context, operator *v1.Operator, expected apply.ExpectedChanges, options Options) (step *plan.Plan, followers []*plan.Plan, err error) {
	chart, err := s.chart(ctx, source.Request{Operator: operator, ForAttempt: true}, options)
	if err != nil {
		return nil, nil, err
	}
	fresh, err := s.nested(ctx, expected)
	if err != nil {
		return nil, nil, err
	}
	step, err = fresh.plan(ctx, operator, options.withChart(chart))
	return step, others(fresh.upgrades, step), err
}
