package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/store/operators"
)

// Change is what a person or a GitOps tool applies and deletes at once.
type Change struct {
	// Operators are manifests, and Configs are the valid ConfigMaps and Secrets that are applied with them.
	Operators, Configs []*unstructured.Unstructured
	// Others are the manifests of all other kinds.
	Others []Manifest
	// Deleted are existing Operators that the change deletes.
	Deleted []*v1.Operator
}

// PlanChange returns a plan for each Operator that the change applies or deletes, each that it upgrades through a ConfigMap or
// Secret, and each waiting deletion that it unblocks. It continues after an Operator that cannot be planned.
func (s *Session) PlanChange(ctx context.Context, change Change, options Options) ([]*plan.Plan, error) {
	s.files = s.filesOf(change)
	s.staged = inputsAmong(s.files)
	s.apiVersionsOfFiles = sets.List(additionsIn(change.Others).apiVersions().Delete(s.Cluster.APIs.Catalog().APIVersions...))
	plans, listed := []*plan.Plan{}, sets.New[string]()
	var failures []error
	planned := func(name string, result *plan.Plan, err error) bool {
		if listed.Insert(name); err != nil {
			failures = append(failures, fmt.Errorf("cannot plan %s: %w", name, err))
		}
		return err == nil && result != nil
	}

	// All are admitted first, since one may read what the chart of another renders.
	var admitted []*v1.Operator
	settings, manifests := map[string][]string{}, map[string]*unstructured.Unstructured{}
	for _, object := range change.Operators {
		operator, changed, err := s.admit(ctx, object)
		if planned(object.GetName(), nil, err); err == nil {
			admitted, s.applied[operator.Name], settings[operator.Name] = append(admitted, operator), operator, changed
			manifests[operator.Name] = object
		}
	}
	change.Deleted = slices.Concat(change.Deleted, slices.DeleteFunc(leavingHolders(s.Operators, admitted...), func(holder *v1.Operator) bool {
		return listed.Has(holder.Name) || slices.ContainsFunc(change.Deleted, func(other *v1.Operator) bool { return other.Name == holder.Name })
	}))
	for _, operator := range change.Deleted {
		listed.Insert(operator.Name)
		s.settings.expected.Pruned.Insert(operator.Name)
	}
	for _, operator := range admitted {
		s.expectInheritance(operator, change.Deleted)
	}
	members := s.planStack(ctx, admitted, change.Others, options)
	for _, member := range members {
		if operator, result := member.operator, member.result; planned(operator.Name, result, member.err) {
			result.Warnings = append(result.Warnings, s.warnIfUnprotected(operator)...)
			result.Settings, plans = settings[operator.Name], append(plans, result)
			planned(operator.Name, nil, s.includeVariants(ctx, manifests[operator.Name], operator, result, member.options))
			planned(operator.Name, nil, s.checkManifests(ctx, result, change.Others))
		}
	}
	valuesOnly := len(change.Operators)+len(change.Deleted) == 0
	for _, reader := range s.readersOf(slices.Collect(maps.Keys(s.staged))) {
		if listed.Has(reader.Name) || s.applied[reader.Name] != nil {
			continue
		}
		if result, err := s.plan(ctx, reader, Options{}); planned(reader.Name, result, err) && (result.Changes() || len(result.Unplanned) > 0 || valuesOnly) {
			plans = append(plans, result)
			planned(reader.Name, nil, s.includeCircumstances(ctx, reader, result, Options{}))
			planned(reader.Name, nil, s.checkManifests(ctx, result, change.Others))
		}
	}

	plans = s.includeFinalInputs(ctx, append(plans, s.freedByFiles(ctx, change.Others)...), nil)

	toDelete := slices.Concat(change.Deleted, slices.DeleteFunc(s.unblocked(), func(operator *v1.Operator) bool { return listed.Has(operator.Name) }))
	deletions, err := s.deletionsAfter(ctx, toDelete)
	for _, member := range members {
		if member.err == nil && member.result != nil {
			planned(member.operator.Name, nil, s.includeRemovals(ctx, member.operator, member.result, append(others(s.upgrades, member.result), deletions...), member.options))
		}
	}
	for i, result := range deletions {
		planned(result.Operator, nil, s.includeLastUpgrade(ctx, toDelete[i], result))
	}
	plans = s.includeDeletedInputs(ctx, append(plans, deletions...), deletions)
	plan.ResolveContradictions(plans...)
	return plans, errors.Join(append(failures, err)...)
}

// expectInheritance hides a deleted Operator whose release the successor will inherit, so that the successor can be planned.
func (s *Session) expectInheritance(successor *v1.Operator, toDelete []*v1.Operator) {
	for _, leaving := range toDelete {
		if adoptsReleaseOf(successor, leaving) {
			s.Operators.AssumeGone(leaving)
		}
	}
}

func adoptsReleaseOf(successor, leaving *v1.Operator) bool {
	return successor.Spec.Adopt && releaseOf(successor) == releaseOf(leaving)
}

// leavingHolders returns the terminating Operators whose release one of the applied ones inherits, which ends their deletion at once.
func leavingHolders(store *operators.Store, applied ...*v1.Operator) (holders []*v1.Operator) {
	for _, successor := range applied {
		for _, holder := range store.OfRelease(successor.Spec.Namespace, successor.ReleaseName()) {
			if holder.DeletionTimestamp != nil && successor.DeletionTimestamp == nil && adoptsReleaseOf(successor, holder) && !slices.Contains(holders, holder) {
				holders = append(holders, holder)
			}
		}
	}
	return holders
}

// includeUnblocked completes a single plan with the impact of the waiting deletions that it unblocks.
func (s *Session) includeUnblocked(ctx context.Context, result *plan.Plan) error {
	deletions, err := s.deletionsAfter(ctx, s.unblocked())
	for _, deletion := range deletions {
		merge(&result.Impact, deletion.Impact, "with the deletion of Operator "+deletion.Operator)
	}
	plan.ResolveContradictions(result)
	return err
}

// unblocked returns the terminating Operators whose deletion goes on after the session's upgrades.
func (s *Session) unblocked() []*v1.Operator {
	unblocked := unblockedBy(s.Operators, slices.Collect(maps.Values(s.applied))...)
	for _, upgrade := range s.upgrades {
		_, deleting := remedy{objects: upgrade.DataDestroyed.Refs()}.frees(s.Operators)
		unblocked = append(unblocked, deleting...)
	}
	slices.SortFunc(unblocked, func(a, b *v1.Operator) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(unblocked, func(a, b *v1.Operator) bool { return a.Name == b.Name })
}

// unblockedBy returns the terminating Operators whose deletion an applied Operator no longer blocks.
func unblockedBy(store *operators.Store, applied ...*v1.Operator) (unblocked []*v1.Operator) {
	names := sets.New[string]()
	for _, holder := range leavingHolders(store, applied...) {
		names.Insert(holder.Name)
	}
	for _, after := range applied {
		before, exists := store.Get(after.Name)
		if !exists {
			continue
		}
		names = names.Union(sets.New(before.Spec.DependsOn...).Delete(after.Spec.DependsOn...))
		for kind := range kindsOf(before).Difference(kindsOf(after)) {
			for _, other := range store.OfKind(kind) {
				names.Insert(other.Name)
			}
		}
	}
	for _, name := range sets.List(names) {
		if operator, found := store.Get(name); found && operator.DeletionTimestamp != nil {
			unblocked = append(unblocked, operator)
		}
	}
	return unblocked
}

func kindsOf(operator *v1.Operator) sets.Set[string] {
	return sets.New(operator.Status.CustomResourceDefinitions...).Insert(operator.Status.OperatedKinds...).Insert(operator.Status.ExpectedKinds...)
}

// warnIfUnprotected returns a warning if an Operator's deletion policy changes to Delete, which destroys nothing yet.
func (s *Session) warnIfUnprotected(operator *v1.Operator) []string {
	live, exists := s.Operators.Get(operator.Name)
	if !exists {
		return nil
	}
	policy := func(of *v1.Operator) v1.DeletionPolicy {
		return cmp.Or(of.Spec.DeletionPolicy, live.Status.DefaultDeletionPolicy, v1.DeletionDelete)
	}
	if policy(live) == v1.DeletionDelete || policy(operator) != v1.DeletionDelete {
		return nil
	}
	return []string{fmt.Sprintf("The deletion policy changes from %s to Delete, so deleting the Operator will then destroy its data.", policy(live))}
}
