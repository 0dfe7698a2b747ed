package planner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

const withFinalInputs = "once all the values that it reads have changed"

// planWithFinalInputs plans each reader once more, with its final spec and with its inputs as all the upgrades and deletions leave
// them. Until then it has been planned with one supplier's changes at a time.
func (s *Session) planWithFinalInputs(ctx context.Context, upgrades []*plan.Plan, deleted []manifest.Ref, planned func(name string, result *plan.Plan, err error)) {
	inputs, suppliers := map[manifest.Ref]map[string][]byte{}, sets.New[string]()
	maps.Copy(inputs, s.staged)
	var changed []manifest.Ref
	for _, upgrade := range upgrades {
		maps.Copy(inputs, inputsAmong(inputsAfter(upgrade)))
		changed = append(changed, changedInputs(upgrade)...)
		suppliers.Insert(upgrade.Operator)
	}
	maps.Copy(inputs, missingInputs(deleted))
	for _, reader := range s.readersOf(append(changed, deleted...)) {
		if s.planning.Has(reader.Name) || (!suppliers.Has(reader.Name) && len(source.References(reader)) < 2) {
			continue
		}
		fresh, err := s.nested(ctx, s.settings.expected)
		if err != nil {
			planned(reader.Name, nil, err)
			continue
		}
		fresh.staged = inputs
		maps.Copy(fresh.planning, suppliers.Clone().Delete(reader.Name))
		result, err := fresh.plan(ctx, reader, Options{})
		if _, failsToo := errors.AsType[*causeError](err); !failsToo {
			s.applied[reader.Name] = fresh.applied[reader.Name]
			planned(reader.Name, result, err)
		}
	}
}

// includeFinalInputs adds to a change's plans what planWithFinalInputs finds, and none of them has named yet.
func (s *Session) includeFinalInputs(ctx context.Context, plans []*plan.Plan, deleted []manifest.Ref) []*plan.Plan {
	s.planWithFinalInputs(ctx, s.upgrades, deleted, func(name string, result *plan.Plan, err error) {
		var found plan.Plan
		found.Warnings = include(&found.Impact, name, result, err)
		for _, earlier := range plans {
			found.DataDestroyed = found.DataDestroyed.Without(earlier.DataDestroyed)
		}
		if len(found.DataDestroyed) == 0 && err == nil {
			return
		}
		at := slices.IndexFunc(plans, func(p *plan.Plan) bool { return p.Operator == name && p.Deletion == nil })
		if at < 0 {
			added := &plan.Plan{Operator: name}
			if err == nil {
				added.Action, added.From, added.To = result.Action, result.From, result.To
			}
			at, plans = len(plans), append(plans, added)
		}
		merge(&plans[at].Impact, found.Impact, withFinalInputs)
		plans[at].Warnings = append(plans[at].Warnings, found.Warnings...)
	})
	return plans
}

// includeDeletedInputs is includeFinalInputs once the deletions have removed their ConfigMaps and Secrets too.
func (s *Session) includeDeletedInputs(ctx context.Context, plans, deletions []*plan.Plan) []*plan.Plan {
	var deleted []manifest.Ref
	for _, result := range deletions {
		deleted = append(deleted, changedInputs(result)...)
	}
	if len(s.upgrades) == 0 || len(deleted) == 0 {
		return plans
	}
	return s.includeFinalInputs(ctx, plans, deleted)
}

// includeLastUpgrade adds to the plan of a pruned Operator what it destroys if the change's new values reach it first.
func (s *Session) includeLastUpgrade(ctx context.Context, operator *v1.Operator, result *plan.Plan) error {
	if operator.DeletionTimestamp != nil || !s.readsStaged(operator) {
		return nil
	}
	err := s.includeVariant(ctx, operator, nil, result, Options{}, "if its new values are applied before it is deleted")
	result.Deletion.DataDestroyed, result.Deletion.Stay = result.DataDestroyed, result.Deletion.Stay.Without(result.DataDestroyed)
	return err
}
