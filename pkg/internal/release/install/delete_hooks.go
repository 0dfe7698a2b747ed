package install

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// RunDeleteHooks runs the delete hooks of PhasePreHooks or PhasePostHooks, and reports whether this call finished that phase.
// inventory is every object that the deletion knows of.
// The record is marked as uninstalling only if there are hooks, since no other step has progress to save.
func (r *Release) RunDeleteHooks(ctx context.Context, phase checkpoint.Phase, inventory manifest.Inventory) (finished bool, err error) {
	a, err := r.deleteAttempt(ctx, inventory)
	if a == nil || a.progress.Phase != phase {
		return false, err
	}
	event, after := record.HookEvents(v1.ActionDelete)
	next := checkpoint.PhasePostHooks
	if phase == checkpoint.PhasePostHooks {
		event, next = after, checkpoint.PhaseCleanUp
	}
	err = a.phase(ctx, phase, next, func() error { return a.runHooks(ctx, event, next) })()
	c := cause.From(err)
	if c == nil || !c.Class().Failed() {
		return err == nil, err
	}
	if err := a.rewindHooks(ctx, phase); err != nil {
		return false, err
	}
	return false, cause.New(v1.ReasonHookFailed, "%v. To finish the deletion without hooks, set disableHooks: true.", c)
}

// PassedPreDeleteHooks reports whether the record says that this deletion's pre-delete hooks have succeeded.
func (r *Release) PassedPreDeleteHooks() bool {
	head := r.Applier.History().Latest()
	return r.deleting(head) && head.Progress.Phase != checkpoint.PhasePreHooks
}

// BetweenPostDeleteHooks reports whether some of the post-delete hooks have finished, and others have not.
func (r *Release) BetweenPostDeleteHooks() bool {
	head := r.Applier.History().Latest()
	if !r.deleting(head) {
		return false
	}
	progress := head.Progress
	if r.isAttemptOf(head) {
		progress = &r.attempt.progress // It is ahead of the record, which is not written after every hook.
	}
	return progress.Phase == checkpoint.PhasePostHooks && progress.HooksDone > 0
}

// rewindHooks resets the progress, so that the hooks of a phase run again from the first.
func (a *attempt) rewindHooks(ctx context.Context, phase checkpoint.Phase) error {
	a.progress.Phase, a.progress.Started, a.progress.HooksDone, a.running = phase, a.Applier.Now(), 0, runningHook{}
	a.progress.Reason, a.progress.Message = "", ""
	return a.saveProgress(ctx)
}

// LoadDeleteHooks returns the newest record, and also its content if a deletion would run its hooks.
func (r *Release) LoadDeleteHooks(ctx context.Context) (record.Head, *revisions.Content, error) {
	head, runs, err := r.RunsDeleteHooks(ctx)
	if !runs {
		return head, nil, err
	}
	content, err := r.Revisions.Load(ctx, head)
	return head, content, err
}

// RunsDeleteHooks returns the newest record, and reports whether a deletion would run its hooks.
func (r *Release) RunsDeleteHooks(ctx context.Context) (head record.Head, runs bool, err error) {
	head, summary, err := r.Revisions.Latest(ctx)
	if err != nil || summary == nil || !summary.HasDeleteHooks || r.Applier.Operator.Spec.DisableHooks || head.Status == record.Uninstalled || r.Applier.Terminating(head.Namespace) {
		return head, false, err
	}
	// Skip the hooks of an install that never finished applying its objects: their service accounts may not exist.
	_, everDeployed := r.Applier.History().LastGood()
	return head, everDeployed || head.Progress == nil || head.Progress.Action != v1.ActionInstall ||
		!slices.Contains([]checkpoint.Phase{checkpoint.PhasePreHooks, checkpoint.PhaseObjects}, head.Progress.Phase), nil
}

func (r *Release) deleting(head record.Head) bool {
	return head.Progress != nil && head.Progress.Action == v1.ActionDelete && head.Progress.Operator == r.Applier.Operator.UID
}

// deleteAttempt returns the attempt that runs the delete hooks, or nil if there are none to run.
func (r *Release) deleteAttempt(ctx context.Context, inventory manifest.Inventory) (*attempt, error) {
	head, runs, err := r.RunsDeleteHooks(ctx)
	if !runs {
		return nil, err
	}
	if r.deleting(head) {
		return r.resume(ctx, head)
	}
	content, err := r.Revisions.Load(ctx, head)
	if err != nil {
		return nil, err
	}
	deletion := r.beforeDeletion(head, content.Revision)
	if deletion.Running, err = r.runningWorkloads(ctx, content); err != nil {
		return nil, err
	}
	content.Revision.Note.Leftovers = inventory.Without(content.Inventory())
	head.Operator = r.Applier.Operator.Name
	a := r.newAttempt(content, head, checkpoint.Progress{
		Operator: r.Applier.Operator.UID, Action: v1.ActionDelete, Started: r.Applier.Now(), Phase: checkpoint.PhasePreHooks, Deletion: &deletion,
	})
	if err := a.writeRecord(ctx, record.Uninstalling, "Deletion under way"); err != nil {
		return nil, err
	}
	r.attempt = a
	return a, nil
}

// beforeDeletion returns the state that the record had before any deletion wrote to it.
func (r *Release) beforeDeletion(head record.Head, revision *record.Revision) checkpoint.Deletion {
	switch progress := head.Progress; {
	case progress == nil || progress.Action != v1.ActionDelete:
		return checkpoint.Deletion{Status: string(head.Status), Description: revision.Description(), Progress: progress}
	case progress.Deletion != nil:
		return checkpoint.Deletion{Status: progress.Deletion.Status, Description: progress.Deletion.Description, Progress: progress.Deletion.Progress}
	case slices.ContainsFunc(r.Applier.History(), func(other record.Head) bool { return other.Status == record.Deployed }):
		// The manager's first version did not save the earlier state, so infer it from the other records.
		return checkpoint.Deletion{Status: string(record.Failed), Description: "Deletion undone"}
	default:
		return checkpoint.Deletion{Status: string(record.Deployed), Description: "Deletion undone"}
	}
}

// UndoDeletion restores the state that the newest record had before delete hooks began to run, if they have.
// A release that was left as uninstalling would be installed again, with its install hooks.
func (r *Release) UndoDeletion(ctx context.Context) error {
	head := r.Applier.History().Latest()
	if head.Progress == nil || head.Progress.Action != v1.ActionDelete {
		return nil
	}
	content, err := r.Revisions.Load(ctx, head)
	if err != nil {
		return err
	}
	r.dropAttempt()
	before := r.beforeDeletion(head, content.Revision)
	head.Status, head.Progress = record.Status(before.Status), before.Progress
	_, err = r.Applier.Records.Write(ctx, head, content.Revision, before.Description)
	return err
}
