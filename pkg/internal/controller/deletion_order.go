package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/dependency"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// deletionSetGracePeriod is how long a deleted Operator waits in case its dependencies are deleted too, as with `kubectl delete -f`.
const deletionSetGracePeriod = 2 * time.Second

// deletionProgress is how far an Operator's deletion has got. The other Operators of its deletion set read it. A deletion set
// is a group of related Operators that are being deleted together; see dependency.Turn.
type deletionProgress struct {
	generation int64
	// blocked is true while the Protect policy or a dependent keeps the deletion from starting. protected is true only for Protect.
	blocked, protected bool
	// deferred is true while its pre-delete hooks wait for a dependent that another Operator has yet to delete.
	deferred bool
	hooksRun bool
	// begun is true once its pre-delete hooks have run and the Operators that its chart renders are being deleted.
	begun bool
	// instancesGone is true once it has no instances left to wait for. needsOperator is true while some still have to be finalized.
	instancesGone, needsOperator bool
}

// awaitTurn runs the pre-delete hooks and deletes the instances, in coordination with the rest of the deletion set. It
// returns nil when the release may be uninstalled.
func (p *pass) awaitTurn(ctx context.Context) error {
	turn, peers := p.graph().DeletionOrder(p.operator.Name), p.uninstall.Peers()
	others := slices.Compact(slices.Sorted(slices.Values(slices.Concat(turn.DeletedTogether, peers))))
	progress := &deletionProgress{generation: p.operator.Generation}
	defer func() { p.publishProgress(*progress, others) }()
	hasInstances, withFinalizers := p.uninstall.HasInstances()

	if err := p.uninstall.BlockIfProtected(ctx); err != nil {
		progress.blocked, progress.protected, progress.needsOperator = true, true, true
		return cmp.Or(p.maintainWhileBlocked(ctx), err)
	}
	if err := p.blockingDependent(turn); err != nil {
		// The rest of the set need not wait for this one, unless they may have to finalize its instances.
		progress.blocked, progress.instancesGone, progress.needsOperator = true, !hasInstances, hasInstances
		return cmp.Or(p.maintainWhileBlocked(ctx), err)
	}
	if err := p.beginDeletion(ctx, turn, others, progress); err != nil {
		return p.keepOperatorIfNeeded(ctx, progress.hooksRun && withFinalizers, err)
	}

	// A blocked member of the set does not delay the deletion of its dependents' instances, but a blocked peer that shares
	// their kind does. A rendered Operator may hold back instances, so wait for it even if there seem to be none.
	notBegun := func(s deletionProgress) bool { return !s.begun && !s.blocked }
	behind := p.filterByProgress(turn.Rendered, notBegun)
	if hasInstances {
		behind = slices.Concat(p.filterByProgress(turn.DeletedTogether, notBegun), p.filterByProgress(peers, func(s deletionProgress) bool { return !s.begun }))
	}
	if len(behind) > 0 {
		return p.keepOperatorIfNeeded(ctx, withFinalizers, awaitHooksOf(behind))
	}
	// A member that no longer holds this one up may have become blocked since the first check.
	if p.blockingDependent(turn) != nil || p.uninstall.CRDUsersChanged() || !slices.Equal(turn.DeletedTogether, p.graph().DeletionOrder(p.operator.Name).DeletedTogether) {
		return kube.ErrStale
	}
	if err := p.uninstall.DeleteInstances(ctx); err != nil {
		progress.needsOperator = true
		return p.keepOperatorIfNeeded(ctx, cause.From(err) != nil, err)
	}
	progress.instancesGone = true

	if busy := p.filterByProgress(others, func(s deletionProgress) bool { return !s.instancesGone }); len(busy) > 0 {
		waiting := cause.Await("the instances of Operator %s, which is being deleted too, to go: this operator may have to finalize them.", cause.List(busy))
		return p.keepOperatorIfNeeded(ctx, len(p.filterByProgress(busy, func(s deletionProgress) bool { return s.needsOperator })) > 0, waiting)
	}
	if len(turn.First) > 0 {
		return cause.Await("Operator %s, which depends on this one, to be deleted first.", cause.List(turn.First))
	}
	return p.uninstall.AwaitRenderedOperators(ctx)
}

// beginDeletion runs the pre-delete hooks after those of the dependents, and then deletes the Operators that the chart
// renders, which adds them to the deletion set. That must happen before any instance is deleted, because their hooks may fail
// and stop the deletion, and their operators may have to finalize instances.
func (p *pass) beginDeletion(ctx context.Context, turn dependency.DeletionOrder, others []string, progress *deletionProgress) error {
	if err := cmp.Or(p.awaitGrace(), p.awaitKindsOfOthers()); err != nil {
		return err
	}
	if err := p.uninstall.SpareWhatStays(ctx); err != nil {
		return err
	}
	if first := p.filterByProgress(turn.First, func(s deletionProgress) bool { return !s.hooksRun && !s.deferred }); len(first) > 0 {
		return cause.Await("the pre-delete hooks of Operator %s, which depends on this one.", cause.List(first))
	}
	// An Operator that has rendered Operators to delete must not wait for pending dependents here, because they may be waiting for it.
	if len(turn.Pending) > 0 && len(p.uninstall.RenderedOperatorsToDelete()) == 0 {
		progress.deferred = true
		return awaitPending(turn)
	}
	if err := p.uninstall.RunPreDeleteHooks(ctx); err != nil {
		return err
	}
	progress.hooksRun = true
	if len(p.uninstall.RenderedOperatorsToDelete()) > 0 {
		if behind := p.filterByProgress(others, func(s deletionProgress) bool { return !s.hooksRun && !s.blocked && !s.deferred }); len(behind) > 0 {
			return awaitHooksOf(behind)
		}
		if err := p.uninstall.DeleteRenderedOperators(ctx); err != nil {
			return err
		}
	}
	if len(turn.Pending) > 0 {
		return awaitPending(turn)
	}
	progress.begun = true
	return nil
}

func awaitHooksOf(operators []string) error {
	return cause.Await("Operator %s, which is being deleted too, to get past its pre-delete hooks: they may refuse.", cause.List(slices.Compact(slices.Sorted(slices.Values(operators)))))
}

func awaitPending(turn dependency.DeletionOrder) error {
	return cause.Await("Operator %s, which depends on this one, to be deleted by the Operator that renders it.", cause.List(turn.Pending))
}

// blockingDependent returns a cause if a dependent Operator is not being deleted, or if the Protect policy blocks its deletion.
func (p *pass) blockingDependent(turn dependency.DeletionOrder) error {
	if len(turn.Remaining) > 0 {
		return cause.New(v1.ReasonDeletionBlocked, "Operator %s still depends on this one. This goes on when that has gone, or no longer names this one in spec.dependsOn.", cause.List(turn.Remaining))
	}
	protected := func(s deletionProgress) bool { return s.protected }
	if blocked := p.filterByProgress(turn.Ahead, protected); len(blocked) > 0 {
		return cause.New(v1.ReasonDeletionBlocked, "Operator %s depends on this one, and its own deletion is blocked. Its status says why.", cause.List(blocked))
	}
	if blocked := p.filterByProgress(turn.RenderedAhead, protected); len(blocked) > 0 {
		return cause.New(v1.ReasonDeletionBlocked, "Operator %s is part of a chart that depends on this one, and its deletion is blocked. Its status says why.", cause.List(blocked))
	}
	return nil
}

func (p *pass) awaitGrace() error {
	if p.deletingSince.IsZero() {
		p.deletingSince = p.clock.Now()
	}
	if until := p.deletingSince.Add(deletionSetGracePeriod); len(p.operator.Spec.DependsOn) > 0 && p.clock.Now().Before(until) {
		p.requeueBy(until)
		return cause.Await("two seconds, in case the Operators that this one depends on are deleted with it.")
	}
	return nil
}

// awaitKindsOfOthers delays the deletion of CRDs until every Operator created before this deletion lists its kinds in its
// status. A status may be incomplete after a restore from backup, or if the Operator was created while the manager was down.
func (p *pass) awaitKindsOfOthers() error {
	if !p.uninstall.DeletesCRDs() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var unknown []string
	for _, other := range p.operators.All() {
		if other.DeletionTimestamp != nil || other.CreationTimestamp.After(p.operator.DeletionTimestamp.Time) {
			continue
		}
		state := p.states[other.Name]
		fetching := other.Status.Status == v1.StateInstalling && len(other.Status.CustomResourceDefinitions) == 0 &&
			len(p.records.History(other.Spec.Namespace, other.ReleaseName())) == 0
		if state == nil || state.uid != other.UID || !state.reported.Load() || fetching {
			unknown = append(unknown, other.Name)
		}
	}
	if slices.Sort(unknown); len(unknown) > 0 {
		return cause.Await("Operator %s to be looked at, since it may use the same CRDs.", cause.List(unknown))
	}
	return nil
}

// maintainWhileBlocked keeps the operator working while its deletion is blocked, which may last for weeks.
func (p *pass) maintainWhileBlocked(ctx context.Context) error {
	if err := p.uninstall.KeepOperatorRunning(ctx); err != nil {
		return err
	}
	head, summary, err := p.revisions.Latest(ctx)
	if err != nil || summary == nil || summary.Corrupt() || head.Status != record.Deployed || head.Progress == nil || head.Progress.Deletion != nil {
		return err
	}
	p.uninstall.ForgetDeleted()
	return p.correctDrift(ctx, &observation{head: head, summary: summary})
}

// keepOperatorIfNeeded returns wait. If needed is true, it first restarts the operator, in case the pre-delete hooks have stopped it.
func (p *pass) keepOperatorIfNeeded(ctx context.Context, needed bool, wait error) error {
	if !needed {
		return wait
	}
	return cmp.Or(p.uninstall.KeepOperatorRunning(ctx), wait)
}

// publishProgress stores this deletion's progress, and enqueues the other Operators if it has changed.
func (p *pass) publishProgress(progress deletionProgress, others []string) {
	if before := p.deletionProgress.Swap(&progress); before == nil || *before != progress {
		for _, name := range others {
			p.enqueue(name)
		}
	}
}

// filterByProgress returns the named Operators whose deletion progress matches, without those that are already finalized. An
// Operator that has published no progress for its current generation counts as not started.
func (r *reconciler) filterByProgress(names []string, match func(deletionProgress) bool) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		operator, found := r.operators.Get(name)
		if !found || !slices.Contains(operator.Finalizers, v1.Finalizer) {
			return true
		}
		if state := r.states[name]; state != nil && state.uid == operator.UID {
			if published := state.deletionProgress.Load(); published != nil && published.generation == operator.Generation {
				return !match(*published)
			}
		}
		return !match(deletionProgress{})
	})
}
