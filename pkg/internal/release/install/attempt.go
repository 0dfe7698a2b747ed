package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// attempt is one try at installing or upgrading to a revision. A rollback and the delete hooks go through the same phases, so they
// use this type too, although status.attempts does not count them.
type attempt struct {
	*Release
	Content *revisions.Content
	head    record.Head
	// progress may be ahead of the record. It is saved immediately only after steps that must not run twice.
	progress checkpoint.Progress

	// ownershipChecks are recent results that applyObjects can reuse. They are discarded at the first wait.
	ownershipChecks map[manifest.Ref]apply.OwnershipCheck
	// applied holds the state of each object right after it was applied.
	applied map[manifest.Ref]kube.ReleasedState
	running runningHook
	// loggedPhase is the phase that was last logged. A phase that waits runs again in every reconcile.
	loggedPhase checkpoint.Phase
	// awaited is the object that the attempt last waited for.
	awaited manifest.Ref
	// notPruned is what pruning did not delete, with the reasons. leftovers are the objects of earlier revisions that may
	// still exist, which the record lists once the revision is deployed.
	notPruned []retention.Entry
	leftovers manifest.Inventory
}

func (r *Release) newAttempt(loaded *revisions.Content, head record.Head, progress checkpoint.Progress) *attempt {
	return &attempt{Release: r, Content: loaded, head: head, progress: progress, applied: map[manifest.Ref]kube.ReleasedState{}}
}

// resume returns the attempt of a record that has progress, from memory if possible.
func (r *Release) resume(ctx context.Context, head record.Head) (*attempt, error) {
	if r.isAttemptOf(head) {
		r.attempt.head = head
		return r.attempt, nil
	}
	loaded, err := r.Revisions.Load(ctx, head)
	if err != nil {
		return nil, err
	}
	r.attempt = r.newAttempt(loaded, head, *head.Progress)
	return r.attempt, nil
}

// isAttemptOf reports whether the attempt in memory is the one that the record describes.
func (r *Release) isAttemptOf(head record.Head) bool {
	return r.attempt != nil && r.attempt.head.UID == head.UID && r.attempt.progress.Started.Equal(head.Progress.Started)
}

// Advance runs the pending revision's attempt until it has to wait.
// It returns nil when the attempt has ended, in success or failure; the record then holds the result.
func (r *Release) Advance(ctx context.Context, head record.Head) error {
	a, err := r.resume(ctx, head)
	if err != nil {
		return err
	}
	err = a.run(ctx)
	a.ownershipChecks = nil

	c := cause.From(err)
	switch {
	case err == nil:
		return a.succeed(ctx)
	case c == nil, a.waitsForInstances(c):
		return err
	case c.Class() == cause.Waiting && r.Applier.Overdue(ctx, a.progress.Started):
		c = r.TimedOut(c, a.diagnose(ctx, a.awaited))
	case c.Class() == cause.Waiting && a.progress.Undoes != nil:
		rollingBack := cause.New(c.Reason, "Rolling back to revision %d after %s. %v.", a.progress.Undoes.To, a.progress.Undoes.Reason, c)
		rollingBack.Polled = c.Polled
		return rollingBack
	case !c.Class().Failed():
		return err
	}
	return a.end(ctx, record.Failed, c.Reason, r.Applier.Message(c))
}

// succeed marks the record as deployed, and reports the objects that pruning kept.
func (a *attempt) succeed(ctx context.Context) error {
	description := string(a.progress.Action) + " complete"
	if undone := a.progress.Undoes; undone != nil {
		description = fmt.Sprintf("Rollback to %d", undone.To)
	} else if a.progress.RequestedRevision > 0 {
		description = fmt.Sprintf("Rollback to %d", a.progress.RequestedRevision)
	}
	if kept := a.Applier.ReportKept(a.notPruned); kept != "" {
		description += ". " + kept
	}
	note := &a.Content.Revision.Note
	note.Leftovers, note.Adopted = a.leftovers, nil
	if a.progress.Action != v1.ActionRollback {
		note.Spared = nil
	}
	return a.end(ctx, record.Deployed, "", description)
}

func (a *attempt) run(ctx context.Context) error {
	a.awaited = manifest.Ref{}
	before, after := record.HookEvents(a.progress.Action)
	return steps.InOrder(
		func() error { return a.restoreCRDSettings(ctx) },
		a.awaitCRDs,
		a.phase(ctx, checkpoint.PhasePreHooks, checkpoint.PhaseObjects, func() error { return a.runHooks(ctx, before, checkpoint.PhaseObjects) }),
		a.phase(ctx, checkpoint.PhaseObjects, checkpoint.PhaseReadiness, func() error {
			return steps.InOrder(
				func() error { return a.awaitLateAPIs(ctx) },
				func() error { return a.applyObjects(ctx) },
				func() error { return a.announceApplied(ctx) },
			)
		}),
		a.phase(ctx, checkpoint.PhaseReadiness, checkpoint.PhasePostHooks, func() error { return a.awaitWorkloads(ctx) }),
		a.phase(ctx, checkpoint.PhasePostHooks, checkpoint.PhaseReadyWhen, func() error { return a.runHooks(ctx, after, checkpoint.PhaseReadyWhen) }),
		a.phase(ctx, checkpoint.PhaseReadyWhen, checkpoint.PhaseTests, func() error { return a.awaitRequirements(ctx) }),
		a.phase(ctx, checkpoint.PhaseTests, checkpoint.PhaseInstances, func() error { return a.runTests(ctx) }),
		a.phase(ctx, checkpoint.PhaseInstances, checkpoint.PhaseCleanUp, func() error { return a.awaitInstances(ctx) }),
		func() error { return a.prune(ctx) },
		func() error { return a.finishCRDSettings(ctx) },
		func() error { return a.retireVersions(ctx) },
	)
}

// phase returns a step that runs only while the attempt is in phase in, and moves it to next on success.
func (a *attempt) phase(ctx context.Context, in, next checkpoint.Phase, step func() error) func() error {
	return func() error {
		if a.progress.Phase != in {
			return nil
		}
		a.logPhase(ctx)
		if err := step(); err != nil {
			return err
		}
		a.progress.Phase = next
		return nil
	}
}

func (a *attempt) logPhase(ctx context.Context) {
	if a.loggedPhase != a.progress.Phase {
		a.loggedPhase = a.progress.Phase
		logr.FromContextOrDiscard(ctx).Info("Entered a phase", "action", a.progress.Action, "phase", a.progress.Phase)
	}
}

func (a *attempt) runTests(ctx context.Context) error {
	if a.progress.Action == v1.ActionRollback {
		return nil
	}
	return a.runHooks(ctx, record.TestEvent, checkpoint.PhaseInstances)
}

func (a *attempt) awaitCRDs() error {
	if name := a.Applier.Cluster.APIs.FirstUnestablished(a.Content.Revision.Note.CRDs...); name != "" {
		a.awaited = crd.Ref(name)
		return cause.Await("%s to be established.", a.awaited)
	}
	// A resumed attempt may have been parsed before the scope of its new kinds was known.
	a.Revisions.DefaultNamespaces(a.Content, nil)
	return nil
}

// TimedOut turns a wait that took too long into a failure. diagnosis is the underlying problem, or "" if it is unknown.
func (r *Release) TimedOut(wait *cause.Cause, diagnosis string) *cause.Cause {
	if diagnosis != "" {
		return cause.New(v1.ReasonTimeout, "Timed out after %s. %v; %v. Correct that, or raise spec.timeout.", r.Applier.Operator.Spec.Timeout.Duration, wait, errors.New(diagnosis))
	}
	return cause.New(v1.ReasonTimeout, "Timed out after %s. %v. Look at it with `kubectl describe`, or raise spec.timeout.", r.Applier.Operator.Spec.Timeout.Duration, wait)
}

// StopPending ends the attempt in progress, if any, without undoing it.
// This does not count as a failed attempt, and it unlocks the release for a user's Helm commands.
func (r *Release) StopPending(ctx context.Context, why string) error {
	head := r.Applier.History().Latest()
	if head.Progress == nil || !head.Status.IsPending() {
		return nil
	}
	a, err := r.resume(ctx, head)
	if err != nil {
		return err
	}
	return a.end(ctx, record.Failed, "", fmt.Sprintf("%s stopped: %s", a.progress.Action, why))
}

// Reopen makes an attempt that timed out pending again.
func (r *Release) Reopen(ctx context.Context, head record.Head) error {
	a, err := r.resume(ctx, head)
	if err != nil {
		return err
	}
	a.progress.Started, a.progress.Ended, a.progress.Reason, a.progress.Message = r.Applier.Now(), time.Time{}, "", ""
	return a.writePending(ctx)
}

func (a *attempt) writePending(ctx context.Context) error {
	return a.writeRecord(ctx, record.Pending(a.progress.Action), string(a.progress.Action)+" under way")
}

func (a *attempt) end(ctx context.Context, status record.Status, reason, message string) error {
	// Whether or not the write succeeds, the next reconcile starts from the record.
	defer a.dropAttempt()
	a.progress.Ended, a.progress.Reason, a.progress.Message = a.Applier.Now(), reason, message
	if status == record.Failed && a.progress.Action == v1.ActionUpgrade && !*a.Applier.Operator.Spec.Rollback {
		a.progress.LeftInPlace = true
	}
	a.noteUIDs()
	if err := a.writeRecord(ctx, status, message); err != nil {
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Ended the attempt", "action", a.progress.Action, "record", status, "reason", reason, "message", message)
	return nil
}

// writeRecord stores the whole record.
func (a *attempt) writeRecord(ctx context.Context, status record.Status, description string) error {
	head := a.head
	head.Status, head.Progress = status, new(a.progress)
	written, err := a.Applier.Records.Write(ctx, head, a.Content.Revision, description)
	if err != nil {
		return err
	}
	a.head = written
	a.Revisions.Summarize(a.head, a.Content)
	return nil
}

// saveProgress stores only the progress, without rewriting the revision.
func (a *attempt) saveProgress(ctx context.Context) (err error) {
	a.head.Progress = new(a.progress)
	if a.head, err = a.Applier.Records.SaveProgress(ctx, a.head); err != nil {
		// The progress in memory must not get ahead of the record here, so the next reconcile starts from the record.
		a.attempt = nil
	}
	return err
}
