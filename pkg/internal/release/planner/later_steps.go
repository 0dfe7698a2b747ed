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
func (s *Session) includeLaterSteps(ctx context.Context, operator *v1.Operator, steps []string, result *plan.Plan, options Options) error {
	if len(steps) < 2 {
		return nil
	}
	result.Steps = steps
	result.Warnings = append(result.Warnings, "The later steps have been checked only for the data that they destroy, and may yet be refused: "+strings.Join(steps[1:], ", ")+".")

	expected, kept, previous := s.settings.expected, sets.New[manifest.Ref](), result
	for i := 1; i < len(steps); i++ {
		expected.KeepRemoved, expected.Written = expected.KeepRemoved.Clone(), afterUpgrade(expected.Written, previous)
		expected.APIVersions = slices.Concat(expected.APIVersions, s.newAPIVersions(previous))
		for _, object := range previous.Rendered.Objects {
			if ref := manifest.RefOf(object); manifest.Kept(object) {
				kept.Insert(ref)
				expected.KeepRemoved.Delete(ref)
			} else {
				kept.Delete(ref)
				expected.KeepRemoved.Insert(ref)
			}
		}
		atStep := operator.DeepCopy()
		if i < len(steps)-1 {
			source.WithVersion(&atStep.Spec, steps[i])
		}
		step, err := s.planStep(ctx, atStep, expected, options)
		if err == nil && step.Rendered != nil {
			err = s.includeTakenOnTheWay(ctx, operator, previous, step)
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
			previous = step
		}
	}
	return nil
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

// planStep plans a direct upgrade to the chart that the Operator names.
func (s *Session) planStep(ctx context.Context, operator *v1.Operator, expected apply.ExpectedChanges, options Options) (*plan.Plan, error) {
	chart, err := s.chart(ctx, source.Request{Operator: operator, ForAttempt: true}, options)
	if err != nil {
		return nil, err
	}
	fresh, err := s.nested(ctx, expected)
	if err != nil {
		return nil, err
	}
	return fresh.plan(ctx, operator, options.withChart(chart))
}
