package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// runAnnotation identifies the run that created a hook object, so that after a crash the manager waits for it instead of recreating it.
const runAnnotation = v1.Group + "/hook-run"

type runningHook struct {
	uid     types.UID
	started time.Time
}

// runHooks runs an event's hooks one at a time, as Helm does, and then saves next as the attempt's phase.
func (a *attempt) runHooks(ctx context.Context, event record.HookEvent, next checkpoint.Phase) error {
	hooks := a.Content.HooksToRun(&a.Applier.Operator.Spec, event)
	if len(hooks) == 0 {
		a.progress.HooksDone, a.running = 0, runningHook{}
		return nil
	}
	// Hooks take time and create objects, so earlier ownership checks are stale.
	a.ownershipChecks = nil
	if a.changesFields() && a.head.Progress.Phase != a.progress.Phase && slices.ContainsFunc(hooks, runsCode) {
		// After a restart the objects must not be applied again, since that would undo what a hook has changed.
		if err := a.saveProgress(ctx); err != nil {
			return err
		}
	}
	for a.progress.HooksDone < len(hooks) {
		hook := hooks[a.progress.HooksDone]
		if a.progress.Reason != "" {
			return a.afterFailure(ctx, hooks, cause.New(a.progress.Reason, "%s", a.progress.Message))
		}
		if a.running.started.IsZero() {
			a.running.started = a.Applier.Now()
		}
		err := a.runHook(ctx, event, hook)
		if c := cause.From(err); c != nil && c.Class().Failed() {
			hook.Ended(a.running.started, a.Applier.Now(), false)
			return steps.InOrder(func() error { return a.saveHookFailure(ctx, hook, c) }, func() error { return a.afterFailure(ctx, hooks, c) })
		} else if err != nil {
			return err
		}
		hook.Ended(a.running.started, a.Applier.Now(), true)
		a.running = runningHook{}
		a.progress.HooksDone++
		if runsCode(hook) || a.progress.HooksDone == len(hooks) {
			if err := a.saveProgress(ctx); err != nil {
				return err
			}
		}
	}
	if err := a.applyHookDeletePolicies(ctx, hooks, nil); err != nil {
		return err
	}
	if a.changesFields() && slices.ContainsFunc(hooks, runsCode) {
		if err := a.noteHookChanges(ctx); err != nil {
			return err
		}
	}
	a.progress.Phase, a.progress.HooksDone = next, 0
	return a.saveProgress(ctx)
}

// saveHookFailure saves the failure of a hook that is about to be deleted. After a crash it would otherwise run again.
func (a *attempt) saveHookFailure(ctx context.Context, hook record.Hook, failure *cause.Cause) error {
	if !hook.DeleteOnFailure() {
		return nil
	}
	a.progress.Reason, a.progress.Message = failure.Reason, a.Applier.Message(failure)
	return a.saveProgress(ctx)
}

// afterFailure carries out the delete policies after the current hook has failed, and then returns the failure.
func (a *attempt) afterFailure(ctx context.Context, hooks []record.Hook, failure error) error {
	return cmp.Or(a.applyHookDeletePolicies(ctx, hooks[:a.progress.HooksDone], &hooks[a.progress.HooksDone]), failure)
}

func (a *attempt) runHook(ctx context.Context, event record.HookEvent, hook record.Hook) error {
	ref := manifest.RefOf(hook.Object)
	a.awaited = ref
	if a.running.uid == "" {
		created, err := a.createHook(ctx, event, hook)
		if c := cause.From(err); c != nil && c.Reason == v1.ReasonApplyFailed {
			return cause.New(v1.ReasonHookFailed, "The %s hook failed. %v.", event, c)
		}
		if err != nil || !readiness.RunsToCompletion(ref.GroupKind()) {
			return err
		}
		a.running.uid = created.UID
		if a.changesFields() && a.progress.PostHooksStarted.IsZero() {
			a.progress.PostHooksStarted = created.CreationTimestamp.Time
		}
	}

	workload, err := a.hookState(ctx, ref)
	switch {
	case err != nil:
		return err
	case workload.Run == readiness.Succeeded:
		return nil
	case workload.Run == readiness.Running:
		return cause.Await("the %s hook %s to finish.", event, ref)
	}
	detail := workload.Detail
	if diagnosis := a.diagnose(ctx, ref); diagnosis != "" {
		detail += "; " + diagnosis
	}
	return cause.New(v1.ReasonHookFailed, "The %s hook %s did not succeed: %v. See `kubectl logs -n %s %s/%s`.",
		event, ref, errors.New(detail), ref.Namespace, ref.Kind, ref.Name)
}

// createHook creates the hook's object, unless this run already has. An object from an earlier run is replaced whatever its delete
// policy, because Helm would fail on it and so would every retry. If the retention rule keeps it, it is updated in place.
func (a *attempt) createHook(ctx context.Context, event record.HookEvent, hook record.Hook) (*metav1.PartialObjectMetadata, error) {
	ref := manifest.RefOf(hook.Object)
	run := fmt.Sprintf("%d/%s/%d", a.head.Revision, event, a.progress.Started.UnixMilli())
	live, err := a.Applier.GetOwned(ctx, manifest.ItemOf(hook.Object))
	if err != nil || (live != nil && live.Annotations[runAnnotation] == run) {
		return live, err
	}
	if live != nil {
		review, keepReason, err := a.Applier.ReviewHookReplacement(ctx, manifest.ItemOf(hook.Object), live, a.Content.Inventory())
		if err == nil && keepReason == "" {
			live, err = nil, review.DeleteAndWait(ctx, ref)
		}
		if err != nil {
			return nil, err
		}
	}
	object := hook.Object.DeepCopy()
	if live != nil && !ownership.KeptByUser(live) {
		// Otherwise this apply would remove the annotation that has just saved the object, and its delete policy would then delete it.
		ownership.CopyKeep(object, live)
	}
	a.Applier.OwnerOf(ref).Mark(object)
	ownership.Annotate(object, map[string]string{runAnnotation: run})
	return a.Applier.Apply(ctx, object, live)
}

// hookState returns the state of the hook's Job or Pod from the cache, which also remembers those that have been deleted.
func (a *attempt) hookState(ctx context.Context, ref manifest.Ref) (kube.Workload, error) {
	workload, found, err := a.Applier.Cluster.Workloads.Get(ctx, ref)
	if err != nil || (found && workload.UID == a.running.uid) {
		return workload, err
	}
	workload, ended := a.Applier.Cluster.Workloads.RecentlyDeleted(a.running.uid)
	if ended && workload.Run == readiness.Running {
		workload.Run, workload.Detail = readiness.Failed, "it was deleted before it finished"
	}
	return workload, nil
}

// applyHookDeletePolicies carries out the delete policies of the hooks that succeeded, and of the one that failed.
func (a *attempt) applyHookDeletePolicies(ctx context.Context, succeeded []record.Hook, failed *record.Hook) error {
	done := slices.DeleteFunc(slices.Clone(succeeded), func(hook record.Hook) bool { return !hook.DeleteOnSuccess() })
	if failed != nil && failed.DeleteOnFailure() {
		done = append(done, *failed)
	}
	if len(done) == 0 {
		return nil
	}
	q := apply.ReviewRequest{Request: a.Applier.ReplaceRequest(), Remaining: a.Content.Inventory(), Reason: v1.ReasonHookFailed, JustCreated: true}
	for _, hook := range done {
		q.Items = append(q.Items, manifest.ItemOf(hook.Object))
	}
	review, err := a.Applier.Review(ctx, q)
	if err != nil {
		return err
	}
	return steps.Each(q.Items, func(item manifest.Item) error {
		_, err := review.Remove(ctx, item.Ref)
		return err
	})
}
