package planner

import (
	"context"
	"maps"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

// includeJointEffects adds what an upgrade does only together with the session's others. An object may have an owner in two
// releases, and a kind two operators, so that neither upgrade alone removes the last. Another may also take off a keep annotation.
func (s *Session) includeJointEffects(ctx context.Context, operator *v1.Operator, result *plan.Plan, options Options) error {
	expected, operators, shared := s.settings.expected, map[string]*v1.Operator{}, false
	expected.Removed, expected.KeepRemoved = expected.Removed.Clone(), s.afterUpgrades(expected).KeepRemoved
	for _, live := range s.Operators.All() {
		operators[live.Name] = live
	}
	for _, other := range slices.DeleteFunc(slices.Clone(s.upgrades), func(other *plan.Plan) bool { return other.Operator == operator.Name }) {
		expected.Removed.Insert(other.Cascade...)
		mayRemoveKeep := len(other.Changed) > 0 && result.LeavesOnCondition()
		shared = shared || mayRemoveKeep || (len(result.Cascade) > 0 && len(other.Cascade) > 0) || s.stopsOperating(other.Operator)
	}
	if !shared || result.Action != v1.ActionUpgrade {
		return nil
	}
	live := operators[operator.Name]
	maps.Copy(operators, s.applied)
	if delete(operators, operator.Name); live != nil {
		operators[operator.Name] = live
	}
	fresh, err := s.fork(ctx, expected, operators)
	if err != nil {
		return err
	}
	joint, err := fresh.plan(ctx, operator, options)
	if err == nil {
		merge(&result.Impact, plan.Impact{DataDestroyed: joint.DataDestroyed, LeftWithoutOperator: joint.LeftWithoutOperator}, "together with the other upgrades")
	}
	return err
}

// stopsOperating reports whether an Operator's planned upgrade leaves it without a kind that it operates now.
func (s *Session) stopsOperating(name string) bool {
	live, exists := s.Operators.Get(name)
	return exists && slices.ContainsFunc(live.Status.OperatedKinds, func(kind string) bool { return !slices.Contains(s.applied[name].Status.OperatedKinds, kind) })
}
