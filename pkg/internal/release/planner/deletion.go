package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/uninstall"
)

// deletionSet is a set of Operators whose deletions affect each other: the requested ones, those that their charts render, and
// those that are already being deleted and may be waiting for one of them.
type deletionSet struct {
	session *Session
	// triggeredBy maps each member that was not requested to the member that triggers its deletion.
	triggeredBy map[string]string
	members     []string
	previews    map[string]*plan.Deletion
	// before are all Operators as they were before the set's deletion. running are the members that were not being deleted then.
	before  map[string]*v1.Operator
	running []*v1.Operator
}

// Deletions previews deleting the Operators together. Afterwards the session treats them as being deleted.
func (s *Session) Deletions(ctx context.Context, operators ...*v1.Operator) ([]*plan.Deletion, error) {
	set := &deletionSet{session: s, triggeredBy: map[string]string{}, previews: map[string]*plan.Deletion{}, before: map[string]*v1.Operator{}}
	for _, operator := range slices.Concat(s.Operators.All(), operators) {
		set.before[operator.Name] = operator
	}
	for _, operator := range operators {
		set.add(operator)
	}
	if err := set.previewUntilStable(ctx); err != nil {
		return nil, err
	}
	var deletedBySet []manifest.Ref
	for _, name := range set.members {
		deletedBySet = append(deletedBySet, set.previews[name].Cascade...)
	}
	for _, name := range set.members {
		s.includeUpgrades(ctx, set.previews[name], deletedBySet)
	}
	if err := set.includeLateDeletions(ctx); err != nil {
		return nil, err
	}
	if err := set.includeAfterSharers(ctx); err != nil {
		return nil, err
	}
	deletions := make([]*plan.Deletion, len(operators))
	for i, operator := range operators {
		s.includeRestored(ctx, set.before, set.previews[operator.Name])
		deletions[i] = set.combined(operator.Name)
	}
	if err := set.includeWaits(ctx, deletions); err != nil {
		return nil, err
	}
	set.includeNeighbours(ctx, deletions)
	return deletions, nil
}

// requested returns the members whose deletion no other one triggers.
func (d *deletionSet) requested() []string {
	return slices.DeleteFunc(slices.Clone(d.members), func(name string) bool { return d.triggeredBy[name] != "" })
}

// rootOf returns the requested member that directly or indirectly triggers the named member's deletion.
func (d *deletionSet) rootOf(name string) string {
	for d.triggeredBy[name] != "" {
		name = d.triggeredBy[name]
	}
	return name
}

// add makes the session treat an Operator as being deleted, and also adds the waiting deletions that this may unblock.
func (d *deletionSet) add(operator *v1.Operator) {
	store := d.session.Operators
	deleted := operator.DeepCopy()
	// Ignore spec.suspend: it only delays what the preview shows.
	deleted.DeletionTimestamp, deleted.Spec.Suspend = new(metav1.NewTime(d.session.settings.Clock.Now())), false
	deleted.Status.DefaultDeletionPolicy = deletion.PinnedDefault(operator)
	d.session.assume(deleted)
	d.members = append(d.members, operator.Name)
	if operator.DeletionTimestamp == nil {
		d.running = append(d.running, operator)
	}

	var related []*v1.Operator
	for _, name := range operator.Spec.DependsOn {
		if dependency, found := store.Get(name); found {
			related = append(related, dependency)
		}
	}
	for _, name := range sets.List(kindsOf(operator)) {
		related = append(related, store.OfKind(name)...)
	}
	if operator.DeletionTimestamp != nil {
		// The rest of its deletion set may be waiting for it: its parent for it to go, and the others for its hooks.
		parent := ownership.HolderOf(operator).Operator
		related = append(related, slices.DeleteFunc(store.All(), func(other *v1.Operator) bool {
			return other.Name != parent && ownership.HolderOf(other).Operator != operator.Name && !slices.Contains(other.Spec.DependsOn, operator.Name)
		})...)
		slices.SortFunc(related, func(a, b *v1.Operator) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, other := range related {
		if d.session.isLeaving(other) {
			d.addTriggered(other.Name, operator.Name)
		}
	}
}

func (d *deletionSet) addTriggered(name, by string) {
	if operator, found := d.session.Operators.Get(name); found && !slices.Contains(d.members, name) {
		d.triggeredBy[name] = by
		d.add(operator)
	}
}

// previewUntilStable repeats the members' previews until they add no further member and no further deleted object.
func (d *deletionSet) previewUntilStable(ctx context.Context) error {
	removed := sets.New[manifest.Ref]()
	for before := -1; before < len(d.members)+len(removed); {
		before = len(d.members) + len(removed)
		for _, name := range d.members {
			operator, _ := d.session.Operators.Get(name)
			if err := d.session.records.Snapshot(ctx, operator.Spec.Namespace); err != nil {
				return err
			}
		}
		found := removed.Clone()
		for _, name := range d.members {
			removes, err := d.preview(ctx, name, removed)
			if err != nil {
				return err
			}
			found.Insert(removes...)
		}
		if len(d.members) > 1 {
			removed = found
		}
	}
	return nil
}

// preview previews one member's deletion, and returns what it removes.
func (d *deletionSet) preview(ctx context.Context, name string, alsoDeleted sets.Set[manifest.Ref]) (removes []manifest.Ref, err error) {
	operator, _ := d.session.Operators.Get(name)
	r := d.session.engine.NewRelease(operator)
	deletion, err := uninstall.New(r).Plan(ctx, alsoDeleted)
	if err != nil {
		return nil, withMessage(r, err)
	}
	if earlier := d.previews[name]; earlier != nil {
		// What a later round adds was protected by another member. No deletion waits for that member, so mark it as conditional.
		still := earlier.DataDestroyed.Without(earlier.DataDestroyed.Without(deletion.DataDestroyed))
		deletion.DataDestroyed = union(still, deletion.DataDestroyed, "if the Operators that are deleted with it have gone by then")
	}
	d.previews[name], removes = deletion, slices.Clone(deletion.Cascade)
	for _, entry := range deletion.DataDestroyed {
		if removes = append(removes, entry.Ref); entry.GroupKind() == manifest.Operator {
			d.addTriggered(entry.Name, name)
		}
	}
	_, deleting := remedy{objects: deletion.DataDestroyed.Refs()}.frees(d.session.Operators)
	for _, blocked := range deleting {
		d.addTriggered(blocked.Name, name)
	}
	if deletion.Successor == "" && deletion.Policy != v1.DeletionOrphan {
		removes = append(removes, r.Applier.Owner().ReleaseRef())
	}
	return removes, nil
}

// combined returns a member's preview merged with the impact of the deletions that it triggers.
func (d *deletionSet) combined(name string) *plan.Deletion {
	deletion := d.previews[name]
	for _, other := range d.members {
		if d.triggeredBy[other] != name {
			continue
		}
		triggered := d.combined(other)
		if len(triggered.Blockers) > 0 {
			// These entries say under which condition they are left.
			deletion.LeftWithoutOperator = append(deletion.LeftWithoutOperator, triggered.LeftWithoutOperator.Without(deletion.LeftWithoutOperator)...)
			deletion.Warnings = append(deletion.Warnings, fmt.Sprintf("Under the policy Protect, the deletion of Operator %s waits until these instances have gone: %s.", other, cause.List(triggered.Blockers)))
		}
		merge(&deletion.Impact, triggered.Impact, "with the deletion of Operator "+other)
		deletion.Hooks = append(deletion.Hooks, triggered.Hooks...)
		deletion.Warnings = append(deletion.Warnings, triggered.Warnings...)
	}
	deletion.Stay, deletion.LeftWithoutOperator = deletion.Stay.Without(deletion.DataDestroyed), deletion.LeftWithoutOperator.Without(deletion.DataDestroyed)
	return deletion
}

// includeUpgrades adds the impact of the upgrades that a deletion triggers: the successor's, as soon as it has the release,
// those of the Operators that read a ConfigMap or Secret that is deleted, and those that one of its objects has held.
// deletedBySet is what this deletion and the others of its set remove.
func (s *Session) includeUpgrades(ctx context.Context, deletion *plan.Deletion, deletedBySet []manifest.Ref) {
	if successor, found := s.Operators.Get(deletion.Successor); found {
		result, err := s.plan(ctx, successor, Options{inherits: true})
		deletion.Warnings = append(deletion.Warnings, include(&deletion.Impact, successor.Name, result, err)...)
	}
	own, all := missingInputs(deletion.Cascade), missingInputs(deletedBySet)
	readers := s.readersOf(slices.Collect(maps.Keys(own)))
	s.includeReadersWithout(ctx, deletion, readers, own)
	if len(all) > len(own) {
		s.includeReadersWithout(ctx, deletion, readers, all)
	}
	if deletion.Successor == "" {
		deletion.Warnings = append(deletion.Warnings, s.includeFreed(ctx, &deletion.Impact, remedyOfDeletion(deletion))...)
	}
}

func (s *Session) includeReadersWithout(ctx context.Context, deletion *plan.Deletion, readers []*v1.Operator, missing map[manifest.Ref]map[string][]byte) {
	defer s.stage(deletion.Operator, missing)()
	for _, reader := range readers {
		// An Operator whose required ConfigMap or Secret is missing fails, and leaves its release unchanged.
		if result, err := s.plan(ctx, reader, Options{}); !errors.Is(err, errNoInput) {
			deletion.Warnings = append(deletion.Warnings, include(&deletion.Impact, reader.Name, result, err)...)
		}
	}
}

// missingInputs returns the ConfigMaps and Secrets among deleted objects, in the form that Session.stage takes.
func missingInputs(deleted []manifest.Ref) map[manifest.Ref]map[string][]byte {
	missing := map[manifest.Ref]map[string][]byte{}
	for _, ref := range deleted {
		if isInput(ref) {
			missing[ref] = nil
		}
	}
	return missing
}

// planDeletion returns the plan for an Operator that is being deleted.
func (s *Session) planDeletion(ctx context.Context, operator *v1.Operator) (*plan.Plan, error) {
	fresh, err := s.reopen(ctx)
	if err != nil {
		return nil, err
	}
	fresh.planning = s.planning
	deletions, err := fresh.Deletions(ctx, operator)
	if err != nil {
		return nil, err
	}
	return deletions[0].AsPlan(operator.Status.Chart), nil
}
