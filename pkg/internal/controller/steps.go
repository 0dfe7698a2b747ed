package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retry"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/release/selfheal"
	"github.com/operatormanager/operator-manager/pkg/internal/release/uninstall"
)

// ensureFinalizer creates the Operator's marker and adds its finalizer, before anything else is written. It returns the marker's UID.
func (p *pass) ensureFinalizer(ctx context.Context) (types.UID, error) {
	marker, err := p.markers.Ensure(ctx, p.operator)
	if err != nil || slices.Contains(p.operator.Finalizers, v1.Finalizer) {
		return marker, kube.CauseOfOwnWrite(err, "write the marker of", p.ref())
	}
	finalizers := append(slices.Clone(p.operator.Finalizers), v1.Finalizer)
	return marker, p.patch(ctx, kube.MetadataPatch{Finalizers: &finalizers})
}

// patch changes the Operator's metadata. It fails with a conflict if the Operator has changed since this reconcile read it.
func (p *pass) patch(ctx context.Context, change kube.MetadataPatch) error {
	change.ResourceVersion = p.operator.ResourceVersion
	written, err := p.operators.Patch(ctx, p.operator, change)
	if err != nil {
		return kube.CauseOfOwnWrite(err, "write the finalizer or annotations of", p.ref())
	}
	p.operator = written
	p.applier.Update(written)
	return nil
}

func (p *pass) ref() manifest.Ref { return manifest.NewRef(manifest.Operator, "", p.operator.Name) }

// saveOutcome writes the outcome to the status before the next revision supersedes its record.
func (p *pass) saveOutcome(ctx context.Context, observed *observation, step lifecycle.Step) error {
	waits := step == lifecycle.Monitor || step == lifecycle.WaitForBackoff || step == lifecycle.Suspend
	if waits || (!observed.newOutcome && !observed.mustSave) {
		return nil
	}
	// Whoever sees that the request has been handled must not take the state from before it for the result.
	switch {
	case !observed.mustSave || observed.Suspended || observed.Current:
	case p.status.Rollback != nil:
		p.status.Set(v1.ReasonProgressing, "Waiting for the rollback to begin.")
	case p.operator.Status.Rollback != nil:
		p.status.Set(v1.ReasonProgressing, "The hold of the rollback has ended. Waiting for the upgrade to begin.")
	}
	return p.writeStatus(ctx)
}

// begin starts an attempt. If the attempt cannot start, the deployed revision is still maintained.
func (p *pass) begin(ctx context.Context, observed *observation) error {
	if err := p.outlastNamespace(ctx); err != nil {
		return err
	}
	if p.status.Rollback != nil {
		err := p.beginRollback(ctx)
		if cause.From(err) != nil {
			return p.maintain(ctx, observed, err)
		}
		return err
	}
	err := p.tryToBegin(ctx, observed)
	if c := cause.From(err); c != nil && c.Reason == v1.ReasonAwaitingWindow && observed.Release == lifecycle.Deployed && !observed.Intact {
		// A repair waits for no window.
		return p.repair(ctx, observed)
	}
	if cause.From(err) != nil {
		p.expectKinds(ctx, observed, err)
		return p.maintain(ctx, observed, err)
	}
	return err
}

// outlastNamespace protects the objects outside the release namespace, once for each deletion of that namespace.
// A write that the API server refuses must not hide why no attempt can begin.
func (p *pass) outlastNamespace(ctx context.Context) error {
	terminating := p.applier.Terminating(p.operator.Spec.Namespace)
	if terminating && !p.anchored {
		if err := uninstall.New(p.release).AnchorOutsiders(ctx); err != nil && cause.From(err) == nil {
			return err
		}
	}
	p.anchored = terminating
	return nil
}

func (p *pass) tryToBegin(ctx context.Context, observed *observation) error {
	if err := cmp.Or(p.checkDependencies(), observed.inputs.problem, p.release.CompileRequirements()); err != nil {
		return err
	}
	audit, err := p.awaitGoAhead(ctx, observed)
	if err != nil {
		return err
	}
	if p.blocker != nil && p.blockedDigests == observed.inputs.Digests && p.blocker.StillApplies(ctx) {
		return p.blocker
	}
	p.blocker = nil
	inputs, err := p.attemptInputs(ctx, observed)
	if err != nil {
		return err
	}
	inputs.Audit = audit
	confirmInputs := func() error {
		_, err := p.attemptInputs(ctx, observed)
		return err
	}
	err = p.release.Begin(ctx, observed.head, inputs, confirmInputs, func(chart v1.ChartInfo, crds []string) error {
		p.addCRDsToStatus(crds)
		p.status.Set(v1.ReasonProgressing, p.applier.Message(cause.New(v1.ReasonProgressing, "Applying chart %s %s.", chart.Name, chart.Version)))
		return p.writeStatus(ctx)
	})
	if c := cause.From(err); c != nil && c.StillApplies != nil {
		p.blocker, p.blockedDigests = c, inputs.Digests
	}
	return p.failIfOverdue(ctx, err)
}

// attemptInputs reads the inputs again, including the archive and bypassing the caches. It returns kube.ErrStale if they
// differ from the inputs on which the decision was based.
func (p *pass) attemptInputs(ctx context.Context, observed *observation) (install.Inputs, error) {
	fresh, err := p.readInputs(ctx, true)
	switch {
	case err != nil:
		return install.Inputs{}, err
	case fresh.problem != nil:
		return install.Inputs{}, fresh.problem
	case fresh.Digests != observed.inputs.Digests:
		return install.Inputs{}, fmt.Errorf("the chart or the values: %w", kube.ErrStale)
	default:
		return fresh.Inputs, nil
	}
}

func (p *pass) advance(ctx context.Context, observed *observation) error {
	err := p.release.Advance(ctx, observed.head)
	if cause.From(err) == nil {
		return err
	}
	if head := p.applier.History().Latest(); head.UID == observed.head.UID && head.Progress != nil && head.Progress.AwaitsInstances() {
		observed.head = head
		p.importInstances(observed)
		if !cause.Is(err, cause.Terminal) {
			p.requeueBy(p.release.NextSurvey())
		}
		// Settling may last for days.
		return cmp.Or(p.protectKept(ctx, observed), p.correctDrift(ctx, observed), err)
	}
	if cause.Is(err, cause.Waiting) {
		p.requeueBy(p.applier.NextOverdueCheck(observed.head.Progress.Started))
	}
	return err
}

func (p *pass) stop(ctx context.Context, observed *observation) error {
	why := "the Operator, its chart, its values or its CRDs changed"
	if observed.Suspended {
		why = "the Operator was suspended"
	} else if p.status.Rollback != nil {
		why = "a rollback was asked for"
	}
	return p.release.StopPending(ctx, why)
}

func (p *pass) repair(ctx context.Context, observed *observation) error {
	err := p.release.Repair(ctx, observed.head, observed.summary, func() (install.Inputs, error) { return p.attemptInputs(ctx, observed) })
	if err == nil {
		p.drift = selfheal.New(p.applier, p.revisions)
	}
	return p.failIfOverdue(ctx, err)
}

// monitor is the step for a deployed revision that matches the spec. It calls maintain, and reports whether the release is still healthy.
func (p *pass) monitor(ctx context.Context, observed *observation) error {
	held := p.status.Rollback != nil
	if !held && observed.inputs.problem == nil && observed.inputs.Digests != observed.head.Progress.Inputs {
		if err := p.release.UpdateDigests(ctx, observed.head, observed.inputs.Digests); err != nil {
			return err
		}
	}
	if err := p.maintain(ctx, observed, nil); err != nil {
		return err
	}
	if !observed.Due {
		return errAlreadyReported
	}
	if !held && observed.head.Progress.Inputs.Intermediate && observed.inputs.problem != nil {
		// Further steps are to come, and cannot be read.
		return observed.inputs.problem
	}
	if err := cmp.Or(p.checkCycle(), p.release.CompileRequirements(), p.applier.LabelNamespace(ctx)); err != nil {
		return err
	}
	if err := p.release.CheckAvailable(ctx, observed.summary); err != nil || !held {
		return err
	}
	return p.rolledBack()
}

// maintain protects kept objects and, for a deployed revision, supersedes older records, corrects drift and judges the instances.
// It returns its own error, or else result.
func (p *pass) maintain(ctx context.Context, observed *observation, result error) error {
	protectErr := p.protectKept(ctx, observed)
	if observed.Release != lifecycle.Deployed || observed.head.Progress.Operator != p.operator.UID {
		return cmp.Or(protectErr, result)
	}
	// Drift is corrected even if an old record cannot be updated.
	return cmp.Or(protectErr, p.revisions.Supersede(ctx), p.correctDrift(ctx, observed), p.judge(ctx, observed), result)
}

// protectKept keeps the garbage collector and Helm from deleting the release's data.
func (p *pass) protectKept(ctx context.Context, observed *observation) error {
	if observed.summary == nil {
		return nil
	}
	return p.applier.ProtectKept(ctx, observed.summary.Inventory.Union(observed.summary.Note.Leftovers))
}

func (p *pass) correctDrift(ctx context.Context, observed *observation) error {
	if p.operator.Spec.Drift == v1.DriftIgnore {
		p.status.ClearDrift()
		return nil
	}
	uncorrected, err := p.drift.Reconcile(ctx, observed.head, observed.summary)
	if errors.Is(err, context.DeadlineExceeded) {
		// A kind that cannot be watched must not keep the rest of the status from being reported.
		if p.driftWatchErrors.extend(p.clock.Now()) {
			p.status.SetDriftUnknown(p.applier.Message(cause.New(v1.ReasonWatchFailed, "Drift is neither noticed nor corrected: %v.", err)))
		}
		p.requeueBy(p.clock.Now().Add(retry.MaxPoll))
		return nil
	}
	p.driftWatchErrors = errorStreak{}
	if err != nil {
		return err
	}
	if at := p.drift.RetryAt(); !at.IsZero() {
		p.requeueBy(at)
	}
	if len(uncorrected) == 0 {
		p.status.SetDrift("")
	} else {
		if !p.drifted() {
			// Until the condition is written, no watch reports a further change of what has drifted.
			p.requeueBy(p.clock.Now())
		}
		p.status.SetDrift(p.applier.Message(cause.New(v1.ReasonDrifted,
			"%s. To restore all, give the annotation %s a new value; to allow a change, list it in spec.driftIgnore.", cause.List(uncorrected), v1.RetryAnnotation)))
	}
	return nil
}

// failIfOverdue turns a polled wait into a failure once spec.timeout has passed. It covers the waits for which no Helm record
// holds a start time.
func (p *pass) failIfOverdue(ctx context.Context, err error) error {
	c := cause.From(err)
	if c != nil && c.Class() == cause.Waiting && c.Polled && !p.waitingSince.IsZero() && p.applier.Overdue(ctx, p.waitingSince) {
		return p.release.TimedOut(c, "")
	}
	return err
}
