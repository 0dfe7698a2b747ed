package planner

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

// isLeaving reports whether an Operator is being deleted, or will be by a deletion that has begun, even if that is suspended.
func (s *Session) isLeaving(operator *v1.Operator) bool {
	return operator.DeletionTimestamp != nil || deletion.DeletedWithParent(operator, func(name string) *v1.Operator {
		parent, found := s.Operators.Get(name)
		if found {
			parent = parent.DeepCopy()
			parent.Spec.Suspend = false
		}
		return parent
	}, v1.DeletionDelete)
}

// includeWaits adds the data that is destroyed once the dependent Operators have been deleted too.
// A deletion waits for them, and by then they may no longer protect anything.
func (d *deletionSet) includeWaits(ctx context.Context, deletions []*plan.Deletion) error {
	later := d.widened()
	for i := 0; i < len(later.members); i++ { //nolint:intrange // The loop adds members.
		for _, dependent := range d.session.Operators.Dependents(later.members[i]) {
			later.addTriggered(dependent.Name, later.members[i])
		}
	}
	return d.includeFrom(ctx, later, deletions, "once the Operators that depend on it have been deleted")
}

// includeNeighbours adds the data that is destroyed if the deletions that are under way in the same namespaces end first. Until then
// those Operators keep a Namespace from going, and may have the other owner of a claim.
func (d *deletionSet) includeNeighbours(ctx context.Context, deletions []*plan.Deletion) {
	later := d.widened()
	for _, name := range d.members {
		member, _ := d.session.Operators.Get(name)
		namespaces := append([]string{member.Spec.Namespace}, member.Status.Namespaces...)
		for _, entry := range d.previews[name].Stay {
			if entry.GroupKind() == manifest.Namespace {
				namespaces = append(namespaces, entry.Name)
			}
		}
		for _, namespace := range namespaces {
			for _, other := range d.session.Operators.Using(manifest.NewRef(manifest.Namespace, "", namespace)) {
				if d.session.isLeaving(other) {
					later.addTriggered(other.Name, name)
				}
			}
		}
	}
	// An error is only a warning, because the user may have no right to read those releases.
	if err := d.includeFrom(ctx, later, deletions, "if the deletions that are under way beside it have ended by then"); err != nil {
		for _, deletion := range deletions {
			deletion.Warnings = append(deletion.Warnings, include(&deletion.Impact, later.members[len(d.members)], nil, err)...)
		}
	}
}

// widened returns a set with the same members, to which further ones can be added.
func (d *deletionSet) widened() *deletionSet {
	return &deletionSet{session: d.session, triggeredBy: map[string]string{}, members: slices.Clone(d.members), previews: map[string]*plan.Deletion{}}
}

// includeFrom adds what this set's members destroy as members of the wider one.
func (d *deletionSet) includeFrom(ctx context.Context, wider *deletionSet, deletions []*plan.Deletion, reason string) error {
	if len(wider.members) == len(d.members) {
		return nil
	}
	if err := wider.previewUntilStable(ctx); err != nil {
		return err
	}
	for _, deletion := range deletions {
		for _, name := range d.members {
			if d.rootOf(name) == deletion.Operator {
				merge(&deletion.Impact, plan.Impact{DataDestroyed: wider.previews[name].DataDestroyed}, reason)
			}
		}
		deletion.Stay = deletion.Stay.Without(deletion.DataDestroyed)
	}
	return nil
}
