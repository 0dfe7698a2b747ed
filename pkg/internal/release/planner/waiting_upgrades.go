package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/status"
	"github.com/operatormanager/operator-manager/pkg/internal/store/operators"
)

// includeWaiting adds the impact of the upgrades that have been waiting for this Operator to be ready, or for its kinds.
func (s *Session) includeWaiting(ctx context.Context, operator *v1.Operator, result *plan.Plan) (warnings []string) {
	for _, waiting := range waitingFor(s.Operators, operator, result) {
		if s.applied[waiting.Name] != nil {
			continue
		}
		theirs, err := s.plan(ctx, waiting, Options{earlier: additions{crds: result.Rendered.WrittenCRDs}})
		if _, failsToo := errors.AsType[*causeError](err); failsToo || (err == nil && len(theirs.Refusals) > 0) {
			continue
		}
		warnings = append(warnings, include(&result.Impact, waiting.Name, theirs, err)...)
	}
	return warnings
}

// waitingFor returns the deployed Operators whose upgrade a plan may set going, sorted by name.
func waitingFor(store *operators.Store, operator *v1.Operator, result *plan.Plan) []*v1.Operator {
	waiting := slices.DeleteFunc(store.All(), func(other *v1.Operator) bool {
		if other.Status.Chart == nil || other.DeletionTimestamp != nil {
			return true
		}
		switch ready := status.Ready(&other.Status); ready.Reason {
		case v1.ReasonDependencyNotReady:
			return !slices.Contains(other.Spec.DependsOn, operator.Name)
		case v1.ReasonMissingAPI:
			// Only the message says which API is missing.
			return !slices.ContainsFunc(result.Rendered.WrittenCRDs, func(definition crd.Definition) bool {
				return strings.Contains(ready.Message, " "+definition.Kind.Group+"/")
			})
		default:
			return true
		}
	})
	slices.SortFunc(waiting, func(a, b *v1.Operator) int { return cmp.Compare(a.Name, b.Name) })
	return waiting
}
