package planner

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

// includeRestored adds what follows when the parent of a rendered Operator creates that again, without anything that people have
// patched into it. operators are all that there were before the deletion.
func (s *Session) includeRestored(ctx context.Context, operators map[string]*v1.Operator, deletion *plan.Deletion) {
	parent, found := s.Operators.Get(ownership.HolderOf(operators[deletion.Operator]).Operator)
	if !found || parent.DeletionTimestamp != nil || parent.Spec.Suspend || parent.Spec.Drift != v1.DriftCorrect {
		return
	}
	object, err := s.deployedObject(ctx, parent, manifest.NewRef(manifest.Operator, "", deletion.Operator))
	if object == nil && err == nil {
		return
	}
	deletion.Warnings = append(deletion.Warnings, "The chart of Operator "+parent.Name+" renders this Operator, and will create it again without any changes by hand.")
	if deletion.Policy != v1.DeletionOrphan || deletion.Successor != "" {
		// An install destroys nothing.
		return
	}
	var result *plan.Plan
	if err == nil {
		remaining := maps.Clone(operators)
		delete(remaining, deletion.Operator)
		result, err = s.planAsNew(ctx, remaining, object)
	}
	deletion.Warnings = append(deletion.Warnings, include(&deletion.Impact, deletion.Operator, result, err)...)
}

// deployedObject returns an object of an Operator's last good revision, or nil.
func (s *Session) deployedObject(ctx context.Context, operator *v1.Operator, ref manifest.Ref) (*unstructured.Unstructured, error) {
	r, err := s.release(ctx, operator)
	good, found := r.Applier.History().LastGood()
	if err != nil || !found {
		return nil, err
	}
	content, err := r.Revisions.Load(ctx, good)
	if err != nil {
		return nil, withMessage(r, err)
	}
	if i := slices.IndexFunc(content.Objects, func(object *unstructured.Unstructured) bool { return manifest.RefOf(object) == ref }); i >= 0 {
		return content.Objects[i], nil
	}
	return nil, nil
}

// planAsNew plans the creation of an Operator whose name is still taken, in a cluster that has only the others.
func (s *Session) planAsNew(ctx context.Context, others map[string]*v1.Operator, object *unstructured.Unstructured) (*plan.Plan, error) {
	fresh, err := s.fork(ctx, s.settings.expected, others)
	if err != nil {
		return nil, err
	}
	operator, _, err := fresh.admit(ctx, object)
	if err != nil {
		return nil, err
	}
	operator.ObjectMeta, operator.Status = metav1.ObjectMeta{Name: operator.Name, Annotations: object.GetAnnotations()}, v1.OperatorStatus{}
	return fresh.plan(ctx, operator, Options{})
}
