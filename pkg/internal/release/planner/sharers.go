package planner

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// includeAfterSharers adds what a member destroys if the members that protect one of its kinds have gone before it is deleted.
// A sharer spares a CRD only from the deletions that have begun while it still exists.
func (d *deletionSet) includeAfterSharers(ctx context.Context) error {
	s := d.session
	if len(s.settings.expected.GoneSharers) > 0 {
		return nil
	}
	for _, operator := range d.running {
		gone := d.sharersAhead(operator)
		if d.previews[operator.Name].Policy != v1.DeletionDelete || len(gone) == 0 {
			continue
		}
		expected, operators := s.settings.expected, maps.Clone(d.before)
		expected.GoneSharers = gone
		maps.DeleteFunc(operators, func(name string, _ *v1.Operator) bool { return gone.Has(name) })
		deleting, err := s.fork(ctx, expected, operators)
		if err != nil {
			return err
		}
		late := lateDeletion{operator: operator, reason: "if Operator " + cause.List(sets.List(gone)) + " has gone before this deletion begins"}
		if err := d.includeDeletionsIn(ctx, deleting, d.requested(), late); err != nil {
			return err
		}
	}
	return nil
}

// sharersAhead returns the members that keep the instances of one of the Operator's kinds, and may go before it is deleted.
func (d *deletionSet) sharersAhead(operator *v1.Operator) sets.Set[string] {
	ahead, kinds := sets.New[string](), kindsOf(operator)
	goesWithOperator := func(name string) bool { return d.rootOf(name) == d.rootOf(operator.Name) }
	for _, name := range d.members {
		sharer, _ := d.session.Operators.Get(name)
		preview := d.previews[name]
		// A member may still be the writer of a CRD that its chart has dropped.
		shares := kindsOf(sharer).HasAny(kinds.UnsortedList()...) ||
			slices.ContainsFunc(preview.Stay, func(entry retention.Entry) bool { return entry.GroupKind() == manifest.CRD && kinds.Has(entry.Name) })
		keepsInstances := preview.Policy != v1.DeletionDelete || preview.KeepsInstances
		// An orphaning deletion does not wait for dependents.
		waits := len(preview.Blockers) > 0 || (preview.Policy != v1.DeletionOrphan && slices.ContainsFunc(preview.Dependents, goesWithOperator))
		if shares && keepsInstances && !waits && preview.Successor == "" && !goesWithOperator(name) {
			ahead.Insert(name)
		}
	}
	return ahead
}
