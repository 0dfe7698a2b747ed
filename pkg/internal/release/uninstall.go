package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
	"github.com/operatormanager/operator-manager/pkg/internal/teardown"
)

const eventKept = "Kept"

// uninstall is the deletion of an Operator. Its steps run from the top in every pass, each doing what is still to do,
// so it resumes anywhere and follows a change of policy.
type uninstall struct {
	*Release
	inventory manifest.Inventory
	// gone saves asking again about objects that have been deleted.
	gone sets.Set[manifest.Ref]
	// detached are the CRDs that do not need the release's webhook, and cursors say how far the others have got.
	detached sets.Set[string]
	cursors  map[string]string

	policy v1.DeletionPolicy
	plan   teardown.Plan
	crds   []leavingCRD
	// stayed says what was not deleted, and why.
	stayed map[string][]string
}

// Uninstall carries out a deletion policy. It returns nil when all is done.
// Without handOver, the CRDs keep their writer, for when all Operators go at once.
func (r *Release) Uninstall(ctx context.Context, policy v1.DeletionPolicy, handOver bool) error {
	u, err := r.planUninstall(ctx, policy)
	if err != nil {
		return err
	}
	leave := func() error {
		return inOrder(func() error { return u.disown(ctx) }, func() error { return u.handOverCRDs(ctx, handOver) })
	}
	if policy == v1.DeletionOrphan {
		return leave()
	}
	removing := func(items manifest.Inventory) func() error { return func() error { return u.removeAll(ctx, items) } }
	return inOrder(
		func() error { return u.clearInstances(ctx) },
		func() error { return u.runDeleteHooks(ctx, record.PhasePreHooks, record.PhasePostHooks) },
		removing(u.plan.CustomResources),
		func() error { return u.detachCRDs(ctx) },
		removing(u.plan.Registrations),
		removing(u.plan.Workloads),
		removing(u.plan.Rest),
		func() error { return u.runDeleteHooks(ctx, record.PhasePostHooks, record.PhaseCleanUp) },
		removing(u.plan.Hooks),
		leave,
		func() error { return u.deleteCRDs(ctx) },
		func() error { return u.deleteNamespaces(ctx) },
		func() error { return u.deleteRecords(ctx) },
		u.report,
	)
}

func (r *Release) planUninstall(ctx context.Context, policy v1.DeletionPolicy) (*uninstall, error) {
	if err := r.StopPending(ctx, "the Operator was deleted"); err != nil {
		return nil, err
	}
	if r.teardown == nil {
		r.teardown = &uninstall{Release: r, gone: sets.New[manifest.Ref](), detached: sets.New[string](), cursors: map[string]string{}}
	}
	u, history := r.teardown, r.History()
	listed, err := r.everything(ctx, history)
	if err != nil {
		return nil, err
	}
	hadRecords := slices.ContainsFunc(r.operator.Status.History, func(outcome v1.Outcome) bool { return outcome.Revision > 0 })
	if len(history) == 0 && u.inventory == nil && (hadRecords || r.operator.Status.Revision > 0) {
		if u.inventory, err = r.sweep(ctx); err != nil {
			return nil, err
		}
	}
	// The records go with their namespace, so what they listed is remembered.
	u.inventory = append(manifest.Inventory{}, listed.Union(u.inventory)...)
	u.policy, u.stayed = policy, map[string][]string{}
	u.plan = teardown.NewPlan(u.inventory.Where(func(item manifest.Item) bool { return !isCRD(item) }), policy, r.Cluster.APIs.Custom)
	return u, u.weighCRDs(ctx)
}

// removeAll deletes the objects, and waits until they have gone.
func (u *uninstall) removeAll(ctx context.Context, items manifest.Inventory) error {
	var mu sync.Mutex
	return inParallel(items.Where(func(item manifest.Item) bool { return !u.gone.Has(item.Ref) }), func(item manifest.Item) error {
		lingering, err := u.remove(ctx, item, v1.ReasonDeletionBlocked)
		if lingering != nil {
			return cause.Poll("%s to go. It is held by the finalizers [%s].", item.Ref, cause.List(lingering.Finalizers))
		}
		mu.Lock()
		defer mu.Unlock()
		if err == nil && !item.Hook && !item.Aggregated {
			u.gone.Insert(item.Ref)
		}
		return err
	})
}

// runDeleteHooks runs the hooks of one phase. The record is marked as uninstalling only if there are any,
// since nothing else needs to be remembered.
func (u *uninstall) runDeleteHooks(ctx context.Context, phase, next record.Phase) error {
	a, err := u.deleteAttempt(ctx)
	if a == nil || a.progress.Phase != phase {
		return err
	}
	event, after := record.HookEvents(v1.ActionDelete)
	if phase == record.PhasePostHooks {
		event = after
	}
	err = a.phase(phase, next, func() error { return a.runHooks(ctx, event, next) })()
	if c := cause.From(err); c != nil && c.Class().Failed() {
		a.progress.Started, a.progress.HooksDone, a.running = time.Now(), 0, runningHook{}
		return inOrder(func() error { return a.save(ctx) }, func() error {
			return cause.New(v1.ReasonHookFailed, "%v. To finish the deletion without hooks, set disableHooks: true.", c)
		})
	}
	return err
}

// deleteAttempt gives the attempt that runs the delete hooks, or nil if there are none to run.
func (u *uninstall) deleteAttempt(ctx context.Context) (*attempt, error) {
	head, summary, err := u.Latest(ctx)
	if err != nil || summary == nil || !summary.hasDeleteHooks || u.operator.Spec.DisableHooks || head.Status == record.Uninstalled || u.terminating(head.Namespace) {
		return nil, err
	}
	if head.Progress != nil && head.Progress.Action == v1.ActionDelete && head.Progress.Operator == u.operator.UID {
		return u.resume(ctx, head)
	}
	// The hooks of an install that never got its objects applied would lack their accounts.
	_, everDeployed := u.History().LastGood()
	if !everDeployed && head.Progress != nil && head.Progress.Action == v1.ActionInstall &&
		slices.Contains([]record.Phase{record.PhasePreHooks, record.PhaseObjects}, head.Progress.Phase) {
		return nil, nil
	}
	loaded, err := u.load(ctx, head)
	if err != nil {
		return nil, err
	}
	loaded.revision.Note.Leftovers = u.inventory.Without(loaded.inventory())
	head.Operator = u.operator.Name
	a := u.newAttempt(loaded, head, record.Progress{Operator: u.operator.UID, Action: v1.ActionDelete, Started: time.Now(), Phase: record.PhasePreHooks})
	if err := a.write(ctx, record.Uninstalling, "Deletion under way"); err != nil {
		return nil, err
	}
	u.attempt, u.chartSecrets = a, manifest.SecretValues(loaded.all()...)
	return a, nil
}

// disown takes the manager's owner references off what stays.
func (u *uninstall) disown(ctx context.Context) error {
	owner := u.owner()
	return inParallel(u.plan.Stay, func(item manifest.Item) error {
		live, err := u.client.Get(ctx, item.Ref)
		if live != nil && u.holds(live) {
			if others := owner.OtherReferences(live); len(others) < len(live.OwnerReferences) {
				_, err = u.client.Patch(ctx, item.Ref, cluster.MetadataPatch{ResourceVersion: live.ResourceVersion, OwnerReferences: &others}.Encode())
			}
		}
		return cluster.Explain(err, v1.ReasonDeletionBlocked, "remove the owner references of", item.Ref)
	})
}

// deleteRecords deletes the newest last, as it lists all that the others did.
func (u *uninstall) deleteRecords(ctx context.Context) error {
	for _, head := range u.History() {
		if err := u.Records.Delete(ctx, head); err != nil {
			return err
		}
	}
	return nil
}

func (u *uninstall) keep(what fmt.Stringer, why string) {
	u.stayed[why] = append(u.stayed[why], what.String())
}

func (u *uninstall) report() error {
	for _, item := range u.plan.Stay {
		if item.Keep {
			u.keep(item.Ref, "marked keep")
		}
	}
	for _, why := range sets.List(sets.KeySet(u.stayed)) {
		for names := range slices.Chunk(u.stayed[why], 3) {
			u.warn(eventKept, "Not deleted (%s): %s.", why, cause.List(names))
		}
	}
	return nil
}

// idleWorkloads explains finalizers that nobody removes: it names the release's workloads that have no pods to do it.
func (u *uninstall) idleWorkloads(ctx context.Context) error {
	workloads := u.plan.Workloads.Where(func(item manifest.Item) bool { return readiness.Awaited(item.GroupKind()) })
	lacking, _ := u.fallingShort(ctx, workloads, func(state readiness.State) bool { return state.Available && !state.ScaledToZero })
	if len(lacking) == 0 {
		return errors.New("")
	}
	return fmt.Errorf("; the operator is not running: %w", lacking)
}
