package install

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// supplier is an Operator whose chart renders this Operator, a ConfigMap or Secret that it reads, or another supplier's.
// A preview shows only the result of a supplier's whole upgrade, so neither a part of it nor its rollback may cost data here.
type supplier struct {
	operator *v1.Operator
	latest   record.Head
}

// isHalfApplied reports whether the supplier's newest revision may have written only some of its hooks and objects.
func (s supplier) isHalfApplied() bool {
	progress := s.latest.Progress
	return progress != nil && progress.Action != v1.ActionDelete && (progress.Phase == checkpoint.PhasePreHooks || progress.Phase == checkpoint.PhaseObjects)
}

func (r *Release) suppliers(ctx context.Context) (found []supplier, err error) {
	seen := sets.New(r.Applier.Operator.Name)
	for queue := []*v1.Operator{r.Applier.Operator}; len(queue) > 0; queue = queue[1:] {
		names, err := r.directSuppliers(ctx, queue[0])
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			operator, exists := r.Applier.Operators.Get(name)
			if !exists || seen.Has(name) || r.expectsDeletionOf(operator) {
				continue
			}
			if r.Applier.Preview {
				if err := r.Applier.Records.Snapshot(ctx, operator.Spec.Namespace); err != nil {
					return nil, err
				}
			}
			seen.Insert(name)
			queue = append(queue, operator)
			if r.Applier.Expected.RollingBack.Has(name) {
				found = append(found, supplier{operator, record.Head{Progress: &checkpoint.Progress{Action: v1.ActionRollback}}})
			} else if !r.expectsUpgradeOf(operator) {
				found = append(found, supplier{operator, r.Applier.Records.History(operator.Spec.Namespace, operator.ReleaseName()).Latest()})
			}
		}
	}
	return found, nil
}

// expectsUpgradeOf reports whether a preview must reckon with a newer revision of a supplier: the change brings one, or this
// Operator's upgrade waits until the supplier is ready.
func (r *Release) expectsUpgradeOf(supplier *v1.Operator) bool {
	expected := &r.Applier.Expected
	awaited := r.Applier.Preview && supplier.Status.Status != v1.StateReady && slices.Contains(r.Applier.Operator.Spec.DependsOn, supplier.Name)
	return awaited || expected.Upgrading.Has(supplier.Name) || (expected.Applies != nil && expected.Applies(supplier.Name))
}

// expectsDeletionOf reports whether a preview must reckon with a supplier being gone, since it or one that renders it is deleted.
func (r *Release) expectsDeletionOf(supplier *v1.Operator) bool {
	return r.Applier.Preview && r.isOrIsRenderedBy(supplier, func(operator *v1.Operator) bool {
		return operator.DeletionTimestamp != nil || r.Applier.Expected.Pruned.Has(operator.Name)
	})
}

func (r *Release) directSuppliers(ctx context.Context, operator *v1.Operator) ([]string, error) {
	names := []string{ownership.HolderOf(operator).Operator}
	for _, ref := range source.References(operator) {
		live, err := r.Applier.AsManager.Get(ctx, ref)
		switch {
		case err != nil:
			return nil, kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
		case live != nil:
			names = append(names, ownership.HolderOf(live).Operator)
		case r.Applier.Expected.Creates == nil || !r.Applier.Expected.Creates(ref):
			// Nothing says who has removed an optional input, so it may have been any Operator in its namespace.
			for _, other := range r.Applier.Operators.Using(manifest.NewRef(manifest.Namespace, "", ref.Namespace)) {
				names = append(names, other.Name)
			}
			formerly, err := r.rolledBackFrom(ctx, ref)
			if err != nil {
				return nil, err
			}
			names = append(names, formerly...)
		}
	}
	return names, nil
}

// rolledBackFrom returns the Operators that have rolled back a revision with the object. They may have nothing left in its namespace.
func (r *Release) rolledBackFrom(ctx context.Context, ref manifest.Ref) (names []string, err error) {
	for _, other := range r.Applier.Operators.All() {
		history := r.Applier.Records.History(other.Spec.Namespace, other.ReleaseName())
		if len(history) < 2 || !r.wentBack(other) {
			continue
		}
		undone, err := r.ForOperator(other).Revisions.Summary(ctx, history[len(history)-2])
		if err != nil {
			return nil, err
		}
		if undone.Inventory.Union(undone.Note.Leftovers).Refs().Has(ref) {
			names = append(names, other.Name)
		}
	}
	return names, nil
}

// wentBack reports whether the newest revision of an Operator is a rollback, or that of one which renders it, however indirectly.
func (r *Release) wentBack(operator *v1.Operator) bool {
	return r.isOrIsRenderedBy(operator, func(operator *v1.Operator) bool {
		progress := r.Applier.Records.History(operator.Spec.Namespace, operator.ReleaseName()).Latest().Progress
		return progress != nil && progress.Action == v1.ActionRollback
	})
}

func (r *Release) isOrIsRenderedBy(operator *v1.Operator, matches func(*v1.Operator) bool) bool {
	for seen := sets.New[string](); operator != nil && !seen.Has(operator.Name); {
		if seen.Insert(operator.Name); matches(operator) {
			return true
		}
		operator, _ = r.Applier.Operators.Get(ownership.HolderOf(operator).Operator)
	}
	return false
}

// whySupplierKeepsInstances returns why an upgrade must leave the custom resources that it drops, or "".
func (r *Release) whySupplierKeepsInstances(ctx context.Context) (string, error) {
	suppliers, err := r.suppliers(ctx)
	for _, s := range suppliers {
		switch {
		case s.latest.Progress != nil && s.latest.Progress.Action == v1.ActionRollback:
			return "it may have been dropped only by the rollback of Operator " + s.operator.Name, nil
		case s.latest.Status == record.Failed && s.isHalfApplied():
			return "it may have been dropped only because Operator " + s.operator.Name + " has failed with a part of its chart applied", nil
		case s.latest.Progress != nil && s.latest.Status != record.Deployed:
			if step, err := r.remainingStepOf(ctx, s); err != nil || step != "" {
				return "it may have been dropped only because Operator " + s.operator.Name + " has yet to " + step, err
			}
		}
	}
	return "", err
}

// remainingStepOf returns how a supplier's attempt will still change an Operator's inputs after its objects have been applied, or "".
// Waiting for that is no option, because the supplier may in turn wait for this Operator to be ready.
func (r *Release) remainingStepOf(ctx context.Context, s supplier) (string, error) {
	store := r.ForOperator(s.operator).Revisions
	summary, err := store.Summary(ctx, s.latest)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(summary.Note.Leftovers, func(item manifest.Item) bool { return !item.Hook && r.isReadByAnOperator(item.Ref) }) {
		return "delete values that its chart has dropped", nil
	}
	progress := s.latest.Progress
	beforePostHooks := s.isHalfApplied() || progress.Phase == checkpoint.PhaseReadiness || progress.Phase == checkpoint.PhasePostHooks
	if progress.Action == v1.ActionDelete || !beforePostHooks || !slices.ContainsFunc(summary.Inventory, func(item manifest.Item) bool { return item.Hook && r.supplies(item.Ref) }) {
		return "", nil
	}
	content, err := store.Load(ctx, s.latest)
	if err != nil {
		return "", err
	}
	_, after := record.HookEvents(progress.Action)
	if slices.ContainsFunc(content.HooksToRun(&s.operator.Spec, after), func(hook record.Hook) bool { return r.supplies(manifest.RefOf(hook.Object)) }) {
		return "finish hooks that write values or an Operator", nil
	}
	return "", nil
}

func (r *Release) isReadByAnOperator(ref manifest.Ref) bool {
	return ref.Namespace != "" && len(r.Applier.Operators.Using(ref)) > 0
}

// supplies reports whether writing the object can change what an Operator deploys.
func (r *Release) supplies(ref manifest.Ref) bool {
	return ref.GroupKind() == manifest.Operator || r.isReadByAnOperator(ref)
}

// awaitSuppliers delays an upgrade that drops custom resources or removes a keep annotation, while a supplier is still applying its
// chart or deleting the Operator's inputs.
func (r *Release) awaitSuppliers(ctx context.Context, d *Draft, confirmInputs func() error) error {
	if len(r.customResources(dropped(d.Content))) == 0 && !d.removesKeep {
		return nil
	}
	suppliers, err := r.suppliers(ctx)
	if err != nil {
		return err
	}
	for _, s := range suppliers {
		if s.latest.Status.IsPending() && s.isHalfApplied() && s.latest.Progress.Action != v1.ActionRollback {
			return cause.Poll("Operator %s to apply the rest of its chart, which may change this Operator again.", s.operator.Name)
		}
		if partly, err := r.isPartlyDeletedBy(ctx, s); err != nil || partly {
			return cmp.Or[error](err, cause.Poll("the deletion of Operator %s, which may remove more of this Operator's values.", s.operator.Name))
		}
	}
	// A supplier may have finished since the draft was rendered from a part of its work.
	if err := confirmInputs(); err != nil {
		return err
	}
	// The watch of Operators may be behind the records that have just been read.
	live, err := r.Applier.Operators.Live(ctx, r.Applier.Operator.Name)
	if err == nil && (live == nil || live.Generation != r.Applier.Operator.Generation) {
		return kube.ErrStale
	}
	return err
}

// isPartlyDeletedBy reports whether the supplier's deletion has removed some of the Operator's inputs, and not yet the others.
func (r *Release) isPartlyDeletedBy(ctx context.Context, s supplier) (bool, error) {
	if s.operator.DeletionTimestamp == nil || s.latest.UID == "" {
		return false, nil
	}
	summary, err := r.ForOperator(s.operator).Revisions.Summary(ctx, s.latest)
	if err != nil {
		return false, err
	}
	exists := sets.New[bool]()
	for ref := range summary.Inventory.Refs().Intersection(sets.New(source.References(r.Applier.Operator)...)) {
		live, err := r.Applier.AsManager.Get(ctx, ref)
		if err != nil {
			return false, kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
		}
		exists.Insert(live != nil)
	}
	return exists.HasAll(true, false), nil
}

// announceApplied saves at once that the objects have been applied, if another Operator may be in awaitSuppliers for that.
func (a *attempt) announceApplied(ctx context.Context) error {
	if !slices.ContainsFunc(a.Content.All(), func(object *unstructured.Unstructured) bool { return a.supplies(manifest.RefOf(object)) }) {
		return nil
	}
	a.progress.Phase = checkpoint.PhaseReadiness
	return a.saveProgress(ctx)
}

func (r *Release) customResources(items manifest.Inventory) manifest.Inventory {
	return items.Where(func(item manifest.Item) bool { return r.Applier.Cluster.APIs.IsCustom(item.GroupKind()) })
}
