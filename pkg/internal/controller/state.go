package controller

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/release/selfheal"
	"github.com/operatormanager/operator-manager/pkg/internal/release/uninstall"
)

// operatorState is the in-memory state of an Operator between reconciles. Losing it on a restart only costs extra requests.
type operatorState struct {
	uid     types.UID
	release *install.Release
	// applier and revisions are shortcuts to the fields of release.
	applier   *apply.Applier
	revisions *revisions.Store
	drift     *selfheal.Watch
	// uninstall is created when the deletion begins.
	uninstall *uninstall.Uninstall
	// anchored is set once outlastNamespace has dealt with a release namespace that is being deleted.
	anchored bool

	// generation and retry are the Operator's generation and retry annotation when they last changed freshAfter.
	generation int64
	retry      string
	// freshAfter rules out a chart that was fetched before the last edit, or before the attempt was due.
	freshAfter time.Time
	// waitingSince is when the current polled wait began.
	waitingSince time.Time
	// These track the reconciles that ended in an error, that could not write the status, and that could not watch for drift.
	reconcileErrors, statusErrors, driftWatchErrors errorStreak
	// conflicts counts the consecutive reconciles that conflicted with another writer.
	conflicts int32
	// lastDecision is the decision that was logged last.
	lastDecision decision
	// statusWarned is true once an Event has reported the current statusErrors.
	statusWarned bool
	// blocker is the cause that last kept an attempt from starting, and blockedDigests identifies that attempt's inputs.
	blocker        *cause.Cause
	blockedDigests checkpoint.Digests
	// nextCheck is the last check of an upgrade that is to replace one that is settling.
	nextCheck nextCheck
	// pendingPlan tracks whether status.pendingPlan is still current.
	pendingPlan   pendingPlan
	expectedKinds expectedKinds

	// deletingSince is when this process first worked on the deletion.
	deletingSince time.Time
	// finalized is true once the finalizer has been removed. The cache shows the finalizer until the watch reports the deletion.
	finalized bool
	// reported is true once this process has brought the status up to date. Reconciles of other Operators read it.
	reported atomic.Bool
	// deletionProgress is read by the reconciles of other Operators.
	deletionProgress atomic.Pointer[deletionProgress]

	// cancel interrupts the running reconcile. reconciler.mu guards it.
	cancel context.CancelFunc
}

// loadState returns the current Operator, its in-memory state, and a context that is cancelled when the Operator is edited.
// The Operator is nil if it no longer exists.
func (r *reconciler) loadState(ctx context.Context, name string) (*v1.Operator, *operatorState, context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	operator, found := r.operators.Get(name)
	state := r.states[name]
	if state != nil && (!found || state.uid != operator.UID) {
		state.release.Forget()
		delete(r.states, name)
		state = nil
	}
	if !found {
		return nil, nil, ctx
	}
	if state == nil {
		release := r.engine.NewRelease(operator)
		state = &operatorState{uid: operator.UID, release: release, applier: release.Applier, revisions: release.Revisions}
		state.drift = selfheal.New(state.applier, state.revisions)
		r.states[name] = state
	}
	state.applier.Update(operator)
	if retry := operator.Annotations[v1.RetryAnnotation]; state.generation != operator.Generation || state.retry != retry {
		// After a restart, any fetch by this process is fresh enough for an Operator whose generation was already observed.
		if state.generation != 0 || operator.Status.ObservedGeneration != operator.Generation {
			state.freshAfter = r.clock.Now()
		}
		state.generation, state.retry, state.blocker, state.waitingSince = operator.Generation, retry, nil, time.Time{}
		state.pendingPlan, state.nextCheck = pendingPlan{}, nextCheck{}
	}
	ctx, state.cancel = context.WithCancel(ctx)
	return operator, state, ctx
}

// interrupt cancels the running reconcile, so that suspending an Operator or undoing its deletion takes effect at once.
func (r *reconciler) interrupt(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state := r.states[name]; state != nil {
		state.cancel()
	}
}
