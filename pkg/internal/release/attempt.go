package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// attempt is a revision on its way into the cluster, or out of it.
type attempt struct {
	*Release
	*content
	head record.Head
	// progress may be ahead of the record. Only what must not be done twice is saved at once.
	progress record.Progress

	// live is what the checks have just read. It is dropped at the first wait.
	live map[manifest.Ref]*metav1.PartialObjectMetadata
	// applied holds the fields of each applied object, as its mark has them.
	applied map[manifest.Ref]uint64
	running runningHook
	// awaited is the object that the last wait was for.
	awaited manifest.Ref
}

func (r *Release) newAttempt(loaded *content, head record.Head, progress record.Progress) *attempt {
	return &attempt{Release: r, content: loaded, head: head, progress: progress, applied: map[manifest.Ref]uint64{}}
}

// resume gives the attempt of a record that has progress, from memory if it is there.
func (r *Release) resume(ctx context.Context, head record.Head) (*attempt, error) {
	if a := r.attempt; a != nil && a.head.UID == head.UID && a.progress.Started.Equal(head.Progress.Started) {
		a.head = head
		return a, nil
	}
	loaded, err := r.load(ctx, head)
	if err != nil {
		return nil, err
	}
	r.chartSecrets = manifest.SecretValues(loaded.all()...)
	r.attempt = r.newAttempt(loaded, head, *head.Progress)
	return r.attempt, nil
}

// Advance takes the pending revision as far as it goes without waiting.
// It returns nil when the attempt has ended: its record then says how.
func (r *Release) Advance(ctx context.Context, head record.Head) error {
	a, err := r.resume(ctx, head)
	if err != nil {
		return err
	}
	err = a.run(ctx)
	a.live = nil

	c := cause.From(err)
	switch {
	case err == nil:
		return a.end(ctx, record.Deployed, "", a.describe())
	case c == nil:
		return err
	case c.Class() == cause.Waiting && time.Now().After(r.Deadline(a.progress.Started)):
		c = r.TimedOut(c, a.trouble(ctx, a.awaited))
	case c.Class() == cause.Waiting && a.progress.Undoes != nil:
		rollingBack := cause.New(c.Reason, "Rolling back to revision %d after %s. %v.", a.progress.Undoes.To, a.progress.Undoes.Reason, c)
		rollingBack.Polled = c.Polled
		return rollingBack
	case !c.Class().Failed():
		return err
	}
	return a.end(ctx, record.Failed, c.Reason, r.Message(c))
}

func (a *attempt) describe() string {
	if undone := a.progress.Undoes; undone != nil {
		return fmt.Sprintf("Rollback to %d", undone.To)
	}
	return string(a.progress.Action) + " complete"
}

func (a *attempt) run(ctx context.Context) error {
	a.awaited = manifest.Ref{}
	before, after := record.HookEvents(a.progress.Action)
	return inOrder(
		a.awaitCRDs,
		a.phase(record.PhasePreHooks, record.PhaseObjects, func() error { return a.runHooks(ctx, before, record.PhaseObjects) }),
		a.phase(record.PhaseObjects, record.PhaseReadiness, func() error { return a.applyObjects(ctx) }),
		a.phase(record.PhaseReadiness, record.PhasePostHooks, func() error { return a.awaitWorkloads(ctx) }),
		a.phase(record.PhasePostHooks, record.PhaseRequirements, func() error { return a.runHooks(ctx, after, record.PhaseRequirements) }),
		a.phase(record.PhaseRequirements, record.PhaseTests, func() error { return a.awaitRequirements(ctx) }),
		a.phase(record.PhaseTests, record.PhaseCleanUp, func() error { return a.runTests(ctx) }),
		func() error { return a.prune(ctx) },
		func() error { return a.retire(ctx) },
	)
}

// phase makes a step that runs only in its phase, and leads on to the next.
func (a *attempt) phase(in, next record.Phase, step func() error) func() error {
	return func() error {
		if a.progress.Phase != in {
			return nil
		}
		if err := step(); err != nil {
			return err
		}
		a.progress.Phase = next
		return nil
	}
}

func (a *attempt) runTests(ctx context.Context) error {
	if a.progress.Action == v1.ActionRollback {
		return nil
	}
	return a.runHooks(ctx, record.TestEvent, record.PhaseCleanUp)
}

func (a *attempt) awaitCRDs() error {
	if name := a.unestablished(a.revision.Note.CRDs); name != "" {
		a.awaited = crdRef(name)
		return cause.Await("%s to be established.", a.awaited)
	}
	// A resumed attempt may have been parsed before the scope of its new kinds was known.
	for _, object := range a.all() {
		a.place(object, nil)
	}
	return nil
}

func (a *attempt) awaitWorkloads(ctx context.Context) error {
	lacking, err := a.unready(ctx, a.summaryOfContent().workloads(), rolledOut)
	if err != nil || len(lacking) == 0 {
		return err
	}
	a.awaited = lacking[0].Ref
	return cause.Await("%v.", lacking)
}

func (a *attempt) summaryOfContent() *Summary { return a.summarize(a.head, a.content) }

// prune deletes what earlier revisions had and this one lacks. Data holders and hooks stay until the Operator goes.
func (a *attempt) prune(ctx context.Context) error {
	note := &a.revision.Note
	leftovers := note.Leftovers.Without(a.inventory())
	stays := func(item manifest.Item) bool { return item.HoldsData() || item.Hook }
	dropped := leftovers.Where(func(item manifest.Item) bool { return !stays(item) })
	err := inParallel(dropped, func(item manifest.Item) error {
		_, err := a.remove(ctx, item, v1.ReasonApplyFailed)
		return err
	})
	if err == nil {
		note.Leftovers = leftovers.Where(stays)
	}
	return err
}

// TimedOut turns a wait that took too long into a failure. trouble, if any, is what is wrong underneath.
func (r *Release) TimedOut(wait *cause.Cause, trouble string) *cause.Cause {
	if trouble != "" {
		return cause.New(v1.ReasonTimeout, "Timed out after %s. %v; %v. Correct that, or raise spec.timeout.", r.operator.Spec.Timeout.Duration, wait, errors.New(trouble))
	}
	return cause.New(v1.ReasonTimeout, "Timed out after %s. %v. Look at it with `kubectl describe`, or raise spec.timeout.", r.operator.Spec.Timeout.Duration, wait)
}

// StopPending ends the attempt under way, if any, where it is. That is no failure, and it frees the release for
// a person's Helm commands.
func (r *Release) StopPending(ctx context.Context, why string) error {
	head := r.History().Latest()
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
	a.progress.Started, a.progress.Ended, a.progress.Reason, a.progress.Message = time.Now(), time.Time{}, "", ""
	return a.write(ctx, pendingStatus(a.progress.Action), string(a.progress.Action)+" under way")
}

func (a *attempt) end(ctx context.Context, status record.Status, reason, message string) error {
	// Whether the write arrives or not, the next pass starts from the record.
	defer a.Close()
	a.progress.Ended, a.progress.Reason, a.progress.Message = time.Now(), reason, message
	return a.write(ctx, status, message)
}

// write stores the whole record.
func (a *attempt) write(ctx context.Context, status record.Status, description string) error {
	head := a.head
	head.Status, head.Progress = status, new(a.progress)
	written, err := a.Records.Write(ctx, head, a.revision, description)
	if err != nil {
		return err
	}
	a.head = written
	a.summaryOfContent()
	return nil
}

// save stores the progress alone.
func (a *attempt) save(ctx context.Context) (err error) {
	a.head.Progress = new(a.progress)
	if a.head, err = a.Records.SaveProgress(ctx, a.head); err != nil {
		// What is in memory must not get ahead of the record here, so the next pass starts from the record.
		a.attempt = nil
	}
	return err
}
