package planner

import (
	"context"
	"fmt"
	"maps"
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

	expected, kept, latest := s.settings.expected, sets.New[manifest.Ref](), map[string]*plan.Plan{}
	applied := s.applied
	for i := 1; i < len(steps); i++ {
		expected = s.afterStep(expected, operator, previous, kept)
		for _, upgrade := range previous {
			latest[upgrade.Operator] = upgrade
		}
		atStep := operator.DeepCopy()
		if i < len(steps)-1 {
			source.WithVersion(&atStep.Spec, steps[i])
		}
		step, planned, err := s.planStep(ctx, atStep, applied, expected, options)
		var exposed plan.Entries
		if err == nil {
			exposed, err = s.droppedSince(ctx, latest, planned)
		}
		if err != nil {
			result.Unplanned = append(result.Unplanned, operator.Name)
			result.Warnings = append(result.Warnings, fmt.Sprintf("The steps from %s on could not be planned, and may destroy data: %v", steps[i], err))
			return ctx.Err()
		}
		isKept := func(entry retention.Entry) bool { return kept.Has(entry.Ref) }
		step.DataDestroyed = slices.DeleteFunc(step.DataDestroyed, isKept)
		// An instance that one step leaves without an operator may get it back with the next.
		if i < len(steps)-1 {
			step.LeftWithoutOperator = nil
		}
		merge(&result.Impact, step.Impact, "at the later step to "+steps[i])
		result.DataDestroyed = union(result.DataDestroyed, slices.DeleteFunc(exposed, isKept), "at the later step to "+steps[i]+", unless it has a reason to stay by then")
		if step.Rendered != nil {
			previous = append([]*plan.Plan{step}, others(planned.upgrades, step)...)
		}
		applied = planned.applied
	}
	maps.Copy(s.applied, applied)
	return nil
}

// afterStep adds what the plans of one step do: the Operator's own, and then its followers'. It updates kept, the objects that
// are sure to have a keep annotation by then. A follower's are not, because it may skip a step.
func (s *Session) afterStep(expected apply.ExpectedChanges, operator *v1.Operator, plans []*plan.Plan, kept sets.Set[manifest.Ref]) apply.ExpectedChanges {
	expected.KeepRemoved, expected.Removed = expected.KeepRemoved.Clone(), expected.Removed.Clone()
	expected.APIVersions = slices.Concat(expected.APIVersions, s.newAPIVersions(plans...))
	for _, upgrade := range plans {
		expected.Written = afterUpgrade(expected.Written, upgrade)
		expected.Removed.Insert(upgrade.Cascade...)
		for _, object := range upgrade.Rendered.Objects {
			if ref := manifest.RefOf(object); !manifest.Kept(object) {
				kept.Delete(ref)
				expected.KeepRemoved.Insert(ref)
			} else if upgrade.Operator == operator.Name {
				kept.Insert(ref)
				expected.KeepRemoved.Delete(ref)
			}
		}
	}
	release := expected.Releases[releaseOf(operator)]
	release.Left = plan.Entries(plans[0].Kept).Refs().Difference(plans[0].Rendered.Inventory.Refs())
	return withRelease(expected, operator, release)
}

// droppedSince returns the existing custom resources that a step's upgrades drop, unless they are kept. Any other reason to leave one
// may be gone by then, and an earlier step may have adopted it. before holds each Operator's latest plan of the earlier steps.
func (s *Session) droppedSince(ctx context.Context, before map[string]*plan.Plan, step *Session) (exposed plan.Entries, err error) {
	for _, upgrade := range step.upgrades {
		earlier := before[upgrade.Operator]
		if earlier == nil {
			continue
		}
		dropped := earlier.Rendered.Inventory.Without(upgrade.Rendered.Inventory).Where(func(item manifest.Item) bool {
			return !item.Hook && item.GroupKind() != manifest.Operator && s.Cluster.APIs.IsCustom(item.GroupKind())
		})
		if len(dropped) == 0 {
			continue
		}
		applier := step.engine.NewRelease(step.applied[upgrade.Operator]).Applier
		review, err := applier.Review(ctx, apply.ReviewRequest{
			Request: retention.Request{Action: retention.Prune, Kinds: applier.KindsWith()}, Items: dropped, Reason: v1.ReasonApplyFailed,
			ReadAll: true, FindAllDependents: true, AlsoOwns: func(metav1.Object) bool { return true },
		})
		if err != nil {
			return nil, err
		}
		exposed = union(exposed, retention.Entries(review.DataDestroyed()), "")
		for _, verdict := range review.Decision.Verdicts() {
			if verdict.Keep == retention.NotKept {
				exposed = union(exposed, plan.Entries{{Ref: verdict.Ref}}, "")
			}
		}
	}
	return exposed, nil
}

// planStep plans a direct upgrade to the chart that the Operator names, in a session that then has the plans of its followers too.
// applied are the Operators as the rest of the change and the earlier steps leave them.
func (s *Session) planStep(ctx context.Context, operator *v1.Operator, applied map[string]*v1.Operator, expected apply.ExpectedChanges, options Options) (*plan.Plan, *Session, error) {
	chart, err := s.chart(ctx, source.Request{Operator: operator, ForAttempt: true}, options)
	if err != nil {
		return nil, nil, err
	}
	fresh, err := s.nested(ctx, expected)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(fresh.applied, applied)
	step, err := fresh.plan(ctx, operator, options.withChart(chart))
	return step, fresh, err
}
