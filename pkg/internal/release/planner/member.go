package planner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/health"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

// PlanUpdate plans an Operator that a hub is about to create or update as a whole. A cause that prevents a plan becomes its refusal.
func (s *Session) PlanUpdate(ctx context.Context, next *v1.Operator, options Options) (*plan.Plan, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(next)
	if err != nil {
		return nil, err
	}
	operator, settings, err := s.admit(ctx, &unstructured.Unstructured{Object: content})
	if err != nil {
		return nil, err
	}
	result, err := s.Plan(ctx, operator, options)
	if failure, failed := errors.AsType[*causeError](err); failed {
		return &plan.Plan{Operator: next.Name, Refusals: []plan.Refusal{{Reason: failure.reason, Message: failure.message}}}, nil
	}
	if err != nil {
		return nil, err
	}
	result.Settings = settings
	if options.Beside.IsEmpty() || result.Action == v1.ActionInstall {
		return result, nil
	}
	const reason = "if the other roll-outs come first"
	later := *s
	later.staged, later.settings.expected.Written = inputsAmong(options.Beside.inputs), options.Beside.inputs
	if err := later.includeVariant(ctx, operator, options.Beside.apiVersions, result, options, reason); err != nil {
		return nil, err
	}
	if own := s.newAPIVersions(result); len(own) > 0 {
		err = later.includeVariant(ctx, operator, append(own, options.Beside.apiVersions...), result, options, reason)
	}
	return result, err
}

// Brought is what plans bring to a cluster that may change how another chart renders.
type Brought struct {
	apiVersions []string
	// inputs are the ConfigMaps and Secrets that change.
	inputs objectsByRef
}

// BroughtBy returns what one of the session's plans brings. It may hold Secrets.
func (s *Session) BroughtBy(result *plan.Plan) (brought Brought) {
	if result.Rendered == nil {
		return brought
	}
	brought, after := Brought{s.newAPIVersions(result), objectsByRef{}}, inputsAfter(result)
	for _, ref := range changedInputs(result) {
		brought.inputs[ref] = after[ref]
	}
	return brought
}

// With returns what both bring.
func (b Brought) With(more Brought) Brought {
	both := Brought{slices.Concat(b.apiVersions, more.apiVersions), objectsByRef{}}
	maps.Copy(both.inputs, b.inputs)
	maps.Copy(both.inputs, more.inputs)
	return both
}

// IsEmpty reports whether nothing is brought.
func (b Brought) IsEmpty() bool { return len(b.apiVersions)+len(b.inputs) == 0 }

// Relapsed returns the instances that were healthy before the deployed revision, and are not now.
func (s *Session) Relapsed(ctx context.Context, operator *v1.Operator) ([]manifest.Ref, error) {
	r, err := s.release(ctx, operator)
	if err != nil {
		return nil, err
	}
	_, summary, err := r.Revisions.Latest(ctx)
	if err != nil || summary == nil || summary.Note.Baseline == nil {
		return nil, withMessage(r, err)
	}
	survey, err := s.Instances(ctx, operator)
	if err != nil {
		return nil, err
	}
	var relapsed []manifest.Ref
	for _, kind := range survey.Kinds {
		cohort, noted := summary.Note.Baseline.Healthy[kind.CRD]
		if noted && kind.Unreadable != "" {
			return nil, errors.New("cannot read the instances of " + kind.CRD + ": " + kind.Unreadable)
		}
		for _, instance := range kind.Instances {
			if instance.State != health.Healthy && cohort.Has(instance.Identity) {
				relapsed = append(relapsed, instance.Ref)
			}
		}
	}
	return relapsed, nil
}
