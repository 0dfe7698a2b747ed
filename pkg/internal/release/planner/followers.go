package planner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/store/operators"
)

// followTimeout limits how long the manager spends on the followers of a plan that awaits approval.
const followTimeout = time.Minute

// maxFeedback is how many upgrades in a row may each cause the next. The manager refuses a chart that needs more.
const maxFeedback = 6

// MayAffectOthers reports whether a plan affects another Operator, or would do so if one read its objects or were being deleted.
func MayAffectOthers(operator *v1.Operator, result *plan.Plan) bool {
	return len(renderedOperators(result)) > 0 || len(changedInputs(result)) > 0 || !kindsOf(afterPlan(operator, result)).IsSuperset(kindsOf(operator))
}

// AddEffectsOnOthers adds the effects on other Operators to a plan that the manager has computed, and those of the steps that
// follow it unasked. It sends no request if the manager's cache shows that there are none, which is the usual case.
func AddEffectsOnOthers(ctx context.Context, settings Settings, store *operators.Store, operator *v1.Operator, result *plan.Plan, steps []string) error {
	if operator.Spec.Approval == v1.ApprovalManual {
		steps = nil
	}
	read := func(ref manifest.Ref) bool { return len(store.Using(ref)) > 0 }
	upgrading, deleting := remedyOfUpgrade(result).frees(store)
	if len(steps) < 2 && len(renderedOperators(result))+len(upgrading)+len(deleting)+len(unblockedBy(store, afterPlan(operator, result))) == 0 && !slices.ContainsFunc(changedInputs(result), read) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	s, err := Open(ctx, settings)
	if err != nil {
		return err
	}
	defer s.Close()
	s.upgrades = []*plan.Plan{result}
	if err := s.includeFollowers(ctx, operator, result); err != nil {
		return err
	}
	return cmp.Or(s.includeLaterSteps(ctx, operator, steps, s.upgrades, Options{}), s.includeUnblocked(ctx, result))
}

// includeFollowers adds the impact of the upgrades that a plan triggers: those of the Operators that the chart renders, and of
// those that take their values or their chart from one of its ConfigMaps or Secrets.
func (s *Session) includeFollowers(ctx context.Context, operator *v1.Operator, result *plan.Plan) error {
	s.applied[operator.Name], s.settings.expected.Objects[operator.Name] = afterPlan(operator, result), result.Rendered.Objects
	changed, inputs := changedInputs(result), inputsAmong(inputsAfter(result))
	unsettled := slices.DeleteFunc(slices.Clone(changed), func(ref manifest.Ref) bool {
		data, staged := s.staged[ref]
		return staged && maps.EqualFunc(data, inputs[ref], bytes.Equal)
	})
	defer s.stage(operator.Name, inputs)()

	followed, first := sets.New[string](), len(s.upgrades)
	for _, object := range renderedOperators(result) {
		if followed.Insert(object.GetName()); !s.planning.Has(object.GetName()) {
			theirs, err := s.planRendered(ctx, object)
			result.Warnings = append(result.Warnings, include(&result.Impact, object.GetName(), theirs, err)...)
		}
	}
	result.Warnings = append(result.Warnings, s.includeReaders(ctx, &result.Impact, changed, followed)...)
	s.planWithFinalInputs(ctx, s.upgrades[first:], nil, func(name string, theirs *plan.Plan, err error) {
		result.Warnings = append(result.Warnings, include(&result.Impact, name, theirs, err)...)
	})
	result.Warnings = append(result.Warnings, s.includeFeedback(ctx, &result.Impact, unsettled)...)
	result.Warnings = append(result.Warnings, s.includeFreed(ctx, &result.Impact, remedyOfUpgrade(result))...)
	return ctx.Err()
}

// includeFeedback adds the impact of upgrading once more the Operators that led to this plan, if they read what it changes.
// The simplest case is a chart that renders its own values.
func (s *Session) includeFeedback(ctx context.Context, impact *plan.Impact, inputs []manifest.Ref) (warnings []string) {
	for _, reader := range s.readersOf(inputs) {
		if s.planning.Has(reader.Name) && s.feedbackDepth < maxFeedback {
			s.feedbackDepth++
			theirs, err := s.plan(ctx, reader, Options{})
			s.feedbackDepth--
			warnings = append(warnings, include(impact, reader.Name, theirs, err)...)
		}
	}
	return warnings
}

// stage makes the session see the ConfigMaps and Secrets as an Operator will leave them, until undo is called.
func (s *Session) stage(operator string, inputs map[manifest.Ref]map[string][]byte) (undo func()) {
	outer := s.staged
	s.staged = map[manifest.Ref]map[string][]byte{}
	maps.Copy(s.staged, outer)
	maps.Copy(s.staged, inputs)
	nested := s.planning.Has(operator)
	s.planning.Insert(operator)
	return func() {
		if s.staged = outer; !nested {
			s.planning.Delete(operator)
		}
	}
}

// planRendered plans an Operator that a chart renders.
// A chart that has not been applied yet must not be able to make the planner send credentials to a new server.
func (s *Session) planRendered(ctx context.Context, object *unstructured.Unstructured) (*plan.Plan, error) {
	live, err := s.Cluster.Client.GetFull(ctx, manifest.RefOf(object))
	if err != nil {
		return nil, err
	}
	if live != nil && live.GetDeletionTimestamp() != nil {
		// The manager does not write an Operator that is being deleted.
		object = live
	} else if live != nil {
		// The manager also removes the fields that Helm has written and the chart lacks.
		if entries, err := ownership.TakeOver(meta.AsPartialObjectMetadata(live)); err != nil {
			return nil, err
		} else if entries != nil {
			live.SetManagedFields(entries)
		}
		if fields.HasNullOrEmptyMap(object) || fields.HasEmptyList(object) {
			// The manager sends such an object as an update.
			object = fields.Merge(live, object)
		} else {
			object = fields.AfterApply(live, object, ownership.FieldManager)
		}
	}
	operator, _, err := s.admit(ctx, object)
	if err != nil {
		return nil, err
	}
	if s.sendsLoginElsewhere(operator) {
		// It may be planned again, as the reader of another's values.
		operator.Spec.SecretRef, s.applied[operator.Name] = nil, operator
		return nil, errors.New("its chart would have to be fetched with a secretRef that it does not use for that server yet")
	}
	return s.planFollower(ctx, operator)
}

// planFollower plans an upgrade that another brings about, and that may look up what the other writes.
func (s *Session) planFollower(ctx context.Context, operator *v1.Operator) (*plan.Plan, error) {
	result, err := s.plan(ctx, operator, Options{})
	if inVariant := s.settings.expected.Written != nil; err != nil || inVariant {
		// A variant has its lookups settled already, and must not open variants of its own without end.
		return result, err
	}
	return result, s.includeLookups(ctx, operator, result, Options{})
}

// sendsLoginElsewhere reports whether fetching the Operator's chart would send credentials to a server that does not get them now.
func (s *Session) sendsLoginElsewhere(operator *v1.Operator) bool {
	live, exists := s.Operators.Get(operator.Name)
	login := operator.Spec.SecretRef
	return login != nil && (!exists || live.Spec.SecretRef == nil || *login != *live.Spec.SecretRef || origin(live) != origin(operator))
}

func origin(operator *v1.Operator) string {
	address, err := url.Parse(operator.Spec.ChartURL)
	if err != nil {
		return operator.Spec.ChartURL
	}
	return address.Scheme + "://" + address.Host
}

// includeReaders adds the impact of upgrading the Operators that read one of the inputs, except those in skip.
func (s *Session) includeReaders(ctx context.Context, impact *plan.Impact, inputs []manifest.Ref, skip sets.Set[string]) (warnings []string) {
	for _, reader := range s.readersOf(inputs) {
		if !skip.Has(reader.Name) && !s.planning.Has(reader.Name) {
			theirs, err := s.planFollower(ctx, reader)
			warnings = append(warnings, include(impact, reader.Name, theirs, err)...)
		}
	}
	return warnings
}

// readersOf returns the Operators that read one of the inputs once the change has been applied, sorted by name.
func (s *Session) readersOf(inputs []manifest.Ref) (readers []*v1.Operator) {
	candidates := map[string]*v1.Operator{}
	for _, ref := range inputs {
		for _, operator := range s.Operators.Using(ref) {
			candidates[operator.Name] = operator
		}
	}
	maps.Copy(candidates, s.applied)
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		live, exists := s.Operators.Get(name)
		if sets.New(source.References(candidates[name])...).HasAny(inputs...) && (!exists || live.DeletionTimestamp == nil) {
			readers = append(readers, candidates[name])
		}
	}
	return readers
}

func isInput(ref manifest.Ref) bool {
	return ref.GroupKind() == manifest.ConfigMap || ref.GroupKind() == manifest.Secret
}

// changedInputs returns the ConfigMaps and Secrets that a plan adds, changes or removes.
func changedInputs(result *plan.Plan) []manifest.Ref {
	refs := slices.Concat(result.Regenerated, result.Cascade)
	for _, object := range slices.Concat(result.Added, result.Changed, result.Removed) {
		refs = append(refs, object.Ref)
	}
	for _, hook := range result.Hooks {
		refs = append(refs, hook.Ref)
	}
	return slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return !isInput(ref) })
}

// inputsAfter returns the ConfigMaps and Secrets that a plan renders, and nil for those that it removes.
func inputsAfter(result *plan.Plan) objectsByRef {
	inputs := objectsByRef{}
	for _, ref := range changedInputs(result) {
		inputs[ref] = nil
	}
	for _, object := range slices.Concat(result.Rendered.Objects, result.Rendered.Hooks) {
		if ref := manifest.RefOf(object); isInput(ref) {
			inputs[ref] = object
		}
	}
	return inputs
}

// inputsAmong returns the data of the ConfigMaps and Secrets among the objects, in the form that Session.stage takes.
func inputsAmong(objects objectsByRef) map[manifest.Ref]map[string][]byte {
	inputs := map[manifest.Ref]map[string][]byte{}
	for ref, object := range objects {
		if isInput(ref) && object == nil {
			inputs[ref] = nil
		} else if isInput(ref) {
			// An invalid object is refused elsewhere.
			inputs[ref], _ = manifest.KeysOf(object)
		}
	}
	return inputs
}

func renderedOperators(result *plan.Plan) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Concat(result.Rendered.Objects, result.Rendered.Hooks), func(object *unstructured.Unstructured) bool {
		return manifest.RefOf(object).GroupKind() != manifest.Operator
	})
}

// afterPlan returns a copy of an Operator with the kinds and namespaces that it keeps after its plan, which other Operators' deletions depend on.
func afterPlan(operator *v1.Operator, result *plan.Plan) *v1.Operator {
	operator = operator.DeepCopy()
	operator.Status.CustomResourceDefinitions, operator.Status.OperatedKinds = result.Rendered.CRDs, result.Rendered.OperatedKinds
	operator.Status.ExpectedKinds = nil
	operator.Status.Namespaces = slices.DeleteFunc(operator.Status.Namespaces, func(namespace string) bool {
		return !slices.ContainsFunc(result.Rendered.Objects, func(object *unstructured.Unstructured) bool { return object.GetNamespace() == namespace })
	})
	return operator
}

// include adds the impact of another Operator's plan. It returns a warning if that plan could not be computed.
func include(impact *plan.Impact, operator string, result *plan.Plan, err error) (warnings []string) {
	if err != nil {
		impact.Unplanned = append(impact.Unplanned, operator)
		return []string{fmt.Sprintf("What Operator %s then does could not be planned, and may destroy data: %v", operator, err)}
	}
	merge(impact, result.Impact, "by what Operator "+operator+" then does")
	for _, name := range result.Unplanned {
		warnings = append(warnings, fmt.Sprintf("What Operator %s then does could not be planned, and may destroy data.", name))
	}
	return warnings
}

func merge(impact *plan.Impact, more plan.Impact, reason string) {
	impact.DataDestroyed = union(impact.DataDestroyed, more.DataDestroyed, reason)
	impact.LeftWithoutOperator = union(impact.LeftWithoutOperator, more.LeftWithoutOperator, reason).Without(impact.DataDestroyed)
	impact.Unplanned = append(impact.Unplanned, more.Unplanned...)
}

func union(entries, more plan.Entries, reason string) plan.Entries {
	for _, entry := range more.Without(entries) {
		entries = append(entries, retention.Entry{Ref: entry.Ref, Reason: reason})
	}
	return entries
}
