package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/core/status"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// maxSteps bounds one reconcile. An install with nothing to wait for takes three steps.
const maxSteps = 8

// errAlreadyReported ends a reconcile whose result is already in the status.
var errAlreadyReported = errors.New("already reported in the status")

// pass is one reconcile of one Operator.
type pass struct {
	*reconciler
	*operatorState
	operator *v1.Operator
	status   status.Draft
	// round identifies the inputs that a failure would be counted against.
	round v1.Round
	// planInWaiting is the pending plan to show although Ready has another reason than waiting for it.
	planInWaiting *v1.PendingPlan
	// requeueAt is when to requeue: the earliest deadline for which no watch event will arrive.
	requeueAt time.Time
}

// Reconcile takes as many steps for an Operator as it can without blocking.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	operator, state, interruptible := r.loadState(ctx, request.Name)
	if operator == nil {
		return reconcile.Result{}, nil
	}
	defer r.interrupt(request.Name)
	p := &pass{reconciler: r, operatorState: state, operator: operator, status: status.NewDraft(operator)}
	p.status.DefaultDeletionPolicy = ""
	if policy := cmp.Or(deletion.PinnedDefault(operator), p.applier.DefaultDeletionPolicy); policy != v1.DeletionDelete {
		p.status.DefaultDeletionPolicy = policy
	}

	switch {
	case operator.DeletionTimestamp == nil:
		return p.report(ctx, withRecover(interruptible, p.converge))
	case slices.Contains(operator.Finalizers, v1.Finalizer) && !state.finalized:
		return p.report(ctx, withRecover(interruptible, p.finalize))
	default:
		return reconcile.Result{}, nil
	}
}

// converge takes steps until the release matches the spec, and then returns nil. Otherwise it returns the cause or error that stopped it.
func (p *pass) converge(ctx context.Context) error {
	// The salt keeps secret values from being guessed from the digests in the status.
	salt, err := p.ensureFinalizer(ctx)
	if err != nil {
		return err
	}
	if err := p.release.UndoDeletion(ctx); err != nil {
		return err
	}
	for range maxSteps {
		observed, err := p.observe(ctx, salt)
		if err != nil {
			return err
		}
		step := lifecycle.Next(observed.Facts)
		if err := p.saveOutcome(ctx, observed, step); err != nil {
			return err
		}
		if p.keepsPendingPlan(observed) {
			return p.maintain(p.withRevision(ctx, observed.head.Revision), observed, errAlreadyReported)
		}
		ctx := p.logStep(ctx, observed, step)
		switch step {
		case lifecycle.Suspend:
			return suspended()
		case lifecycle.WaitForBackoff:
			return p.maintain(ctx, observed, errAlreadyReported)
		case lifecycle.WaitForHelm:
			return cause.Await("the Helm command that is writing revision %d to end.", observed.head.Revision)
		case lifecycle.Monitor:
			return p.monitor(ctx, observed)
		case lifecycle.Begin:
			if err = p.begin(ctx, observed); p.onlyUpdateAwaitsWindow(observed, err) {
				p.planInWaiting = p.status.PendingPlan
				return p.release.CheckAvailable(ctx, observed.summary)
			}
		case lifecycle.Advance:
			err = p.advance(ctx, observed)
		case lifecycle.Stop:
			err = p.stop(ctx, observed)
		case lifecycle.Replace:
			err = p.replace(ctx, observed)
		case lifecycle.Reopen:
			err = p.release.Reopen(ctx, observed.head)
		case lifecycle.RollBack:
			err = p.release.RollBack(ctx, observed.head)
		case lifecycle.Repair:
			err = p.repair(ctx, observed)
		}
		if err != nil {
			return err
		}
	}
	return kube.ErrStale
}

func suspended() error {
	return cause.New(v1.ReasonSuspended, "Nothing is installed, repaired or deleted while spec.suspend is true. Set it to false to go on.")
}

// requeueBy requests another reconcile no later than the given time.
func (p *pass) requeueBy(at time.Time) {
	if p.requeueAt.IsZero() || at.Before(p.requeueAt) {
		p.requeueAt = at
	}
}
