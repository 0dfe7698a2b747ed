package planner

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
)

// deletionsAfter previews deleting Operators after the session's Operators have been applied, as when a GitOps tool
// prunes them. A deletion does not wait for upgrades or other deletions, so the preview also lists, as conditional, what
// the worst order destroys.
func (s *Session) deletionsAfter(ctx context.Context, toDelete []*v1.Operator) ([]*plan.Plan, error) {
	if len(toDelete) == 0 {
		return nil, nil
	}
	applied := slices.Collect(maps.Values(s.applied))
	usual, err := s.reopenWith(ctx, applied)
	if err != nil {
		return nil, err
	}
	deletions, err := usual.Deletions(ctx, toDelete...)
	if err != nil {
		return nil, err
	}
	of := map[string]*plan.Deletion{}
	for _, preview := range deletions {
		of[preview.Operator] = preview
	}
	if err := s.includeWorstOrder(ctx, applied, toDelete, of); err != nil {
		return nil, err
	}
	if err := s.includeLateSuccessors(ctx, applied, toDelete, of); err != nil {
		return nil, err
	}
	plans := make([]*plan.Plan, len(toDelete))
	for i, operator := range toDelete {
		deletions[i].Stay = deletions[i].Stay.Without(deletions[i].DataDestroyed)
		plans[i] = deletions[i].AsPlan(operator.Status.Chart)
	}
	return plans, nil
}

// reopenWith opens a new session in which the given Operators are already applied.
func (s *Session) reopenWith(ctx context.Context, applied []*v1.Operator) (*Session, error) {
	fresh, err := s.reopen(ctx)
	if err != nil {
		return nil, err
	}
	for _, operator := range applied {
		fresh.assume(operator)
	}
	return fresh, nil
}

// includeWorstOrder adds what is destroyed if no other Operator has a kind at the moment of deletion, because one that gains the
// kind is late or one that keeps its instances is already gone. It also adds what is destroyed if the upgrades run first.
func (s *Session) includeWorstOrder(ctx context.Context, applied, toDelete []*v1.Operator, deletions map[string]*plan.Deletion) error {
	atWorst, racing := s.withoutGainedKinds(applied)
	destroying, keeping := s.partitionDeletions(toDelete, deletions)
	includeWorst := func(expected apply.ExpectedChanges, reason string) error {
		later := *s
		later.settings.expected = expected
		later.settings.expected.GoneSharers = sets.New[string]()
		for _, operator := range keeping {
			later.settings.expected.GoneSharers.Insert(operator.Name)
		}
		worst, err := later.reopenWith(ctx, atWorst)
		if err != nil {
			return err
		}
		for _, operator := range keeping {
			worst.Operators.AssumeGone(operator)
		}
		outcomes, err := worst.Deletions(ctx, destroying...)
		for _, outcome := range outcomes {
			merge(&deletions[outcome.Operator].Impact, plan.Impact{DataDestroyed: outcome.DataDestroyed}, reason)
		}
		return err
	}
	if len(destroying) > 0 && (racing || len(keeping) > 0) {
		if err := includeWorst(apply.ExpectedChanges{}, "unless another Operator has its kind at that moment"); err != nil {
			return err
		}
	}
	leavesData := func(operator *v1.Operator) bool { return len(deletions[operator.Name].Stay) > 0 }
	if unkept := s.filesWithoutKeep(); len(unkept) > 0 && slices.ContainsFunc(destroying, leavesData) {
		if err := includeWorst(apply.ExpectedChanges{AppliedWithoutKeep: unkept}, afterKeepRemoved); err != nil {
			return err
		}
	}
	if len(destroying) == 0 || len(s.upgrades) == 0 {
		return nil
	}
	const reason = "if the upgrades that are applied with it come first"
	err := includeWorst(s.afterUpgrades(apply.ExpectedChanges{}), reason)
	for _, preview := range deletions {
		preview.DataDestroyed = union(preview.DataDestroyed, s.addedInstances(preview.DataDestroyed.Refs()), reason)
	}
	return err
}

// partitionDeletions returns the Operators whose deletion may destroy data, and those that may go at once and keep theirs.
func (s *Session) partitionDeletions(toDelete []*v1.Operator, deletions map[string]*plan.Deletion) (destroying, keeping []*v1.Operator) {
	destroyed := sets.New[manifest.Ref]()
	for _, preview := range deletions {
		destroyed = destroyed.Union(preview.DataDestroyed.Refs())
	}
	destroys := func(operator *v1.Operator) bool {
		return deletion.Policy(operator, s.settings.DefaultDeletionPolicy) == v1.DeletionDelete
	}
	for _, operator := range toDelete {
		inherits := func(other *v1.Operator) bool { return destroys(other) && adoptsReleaseOf(other, operator) }
		if destroys(operator) || slices.ContainsFunc(toDelete, inherits) {
			destroying = append(destroying, operator)
		} else if destroyed.HasAll(deletions[operator.Name].Blockers...) {
			// Protect blocks an Operator's deletion only while an instance remains.
			keeping = append(keeping, operator)
		}
	}
	return destroying, keeping
}

func (s *Session) filesWithoutKeep() sets.Set[manifest.Ref] {
	refs := sets.New[manifest.Ref]()
	for ref, object := range s.files {
		if !manifest.Kept(object) {
			refs.Insert(ref)
		}
	}
	return refs
}

// includeLateSuccessors adds what is destroyed if an Operator is deleted before the one that should inherit its release has been
// applied, as when an Operator is renamed in one commit.
func (s *Session) includeLateSuccessors(ctx context.Context, applied, toDelete []*v1.Operator, deletions map[string]*plan.Deletion) error {
	var late []string
	var onTime []*v1.Operator
	for _, operator := range applied {
		live, exists := s.Operators.Get(operator.Name)
		inherits := func(leaving *v1.Operator) bool { return adoptsReleaseOf(operator, leaving) }
		if (!exists || !live.Spec.Adopt) && slices.ContainsFunc(toDelete, inherits) {
			late = append(late, operator.Name)
		} else {
			onTime = append(onTime, operator)
		}
	}
	if len(late) == 0 {
		return nil
	}
	slices.Sort(late)
	before, err := s.reopenWith(ctx, onTime)
	if err != nil {
		return err
	}
	outcomes, err := before.Deletions(ctx, toDelete...)
	for _, outcome := range outcomes {
		merge(&deletions[outcome.Operator].Impact, plan.Impact{DataDestroyed: outcome.DataDestroyed}, "unless Operator "+cause.List(late)+" is applied first, and inherits the release")
	}
	return err
}

// withoutGainedKinds returns the applied Operators with only the kinds that they already have, and reports whether any gains a kind.
func (s *Session) withoutGainedKinds(applied []*v1.Operator) (throughout []*v1.Operator, differ bool) {
	for _, after := range applied {
		var had sets.Set[string]
		if before, exists := s.Operators.Get(after.Name); exists {
			had = kindsOf(before)
		}
		steady := after.DeepCopy()
		gained := func(kind string) bool { return !had.Has(kind) }
		steady.Status.CustomResourceDefinitions = slices.DeleteFunc(steady.Status.CustomResourceDefinitions, gained)
		steady.Status.OperatedKinds = slices.DeleteFunc(steady.Status.OperatedKinds, gained)
		throughout, differ = append(throughout, steady), differ || !had.IsSuperset(kindsOf(after))
	}
	return throughout, differ
}
