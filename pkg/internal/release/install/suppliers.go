package install

import (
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
			if !exists || seen.Has(name) {
				continue
			}
			if r.Applier.Preview {
				if err := r.Applier.Records.Snapshot(ctx, operator.Spec.Namespace); err != nil {
					return nil, err
				}
			}
			seen.Insert(name)
			queue = append(queue, operator)
			if expected := &r.Applier.Expected; expected.RollingBack.Has(name) {
				found = append(found, supplier{operator, record.Head{Progress: &checkpoint.Progress{Action: v1.ActionRollback}}})
			} else if !expected.Upgrading.Has(name) && (expected.Applies == nil || !expected.Applies(name)) {
				found = append(found, supplier{operator, r.Applier.Records.History(operator.Spec.Namespace, operator.ReleaseName()).Latest()})
			}
		}
	}
	return found, nil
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
		if len(history) < 2 || history.Latest().Progress == nil || history.Latest().Progress.Action != v1.ActionRollback {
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
			// Pruning comes last, and may wait long for workloads or instances.
			summary, err := r.ForOperator(s.operator).Revisions.Summary(ctx, s.latest)
			if err != nil {
				return "", err
			}
			if slices.ContainsFunc(summary.Note.Leftovers, r.isReadByAnOperator) {
				return "it may have been dropped only because Operator " + s.operator.Name + " has yet to delete values that its chart has dropped", nil
			}
		}
	}
	return "", err
}

func (r *Release) isReadByAnOperator(item manifest.Item) bool {
	return !item.Hook && item.Namespace != "" && len(r.Applier.Operators.Using(item.Ref)) > 0
}

// exposesData reports whether the draft drops a custom resource, or takes the chart's keep annotation off an object.
func (r *Release) exposesData(ctx context.Context, d *Draft) (bool, error) {
	good, found := r.Applier.History().LastGood()
	if drops := len(r.customResources(dropped(d.Content))) > 0; drops || !found {
		return drops, nil
	}
	summary, err := r.Revisions.Summary(ctx, good)
	if err != nil {
		return false, err
	}
	kept := summary.Inventory.Where(func(item manifest.Item) bool { return item.Keep }).Refs()
	return slices.ContainsFunc(d.Content.Inventory(), func(item manifest.Item) bool { return !item.Keep && kept.Has(item.Ref) }), nil
}

// awaitSuppliers delays an upgrade that exposes data while a supplier is still applying its chart.
func (r *Release) awaitSuppliers(ctx context.Context, d *Draft) error {
	if exposes, err := r.exposesData(ctx, d); !exposes {
		return err
	}
	suppliers, err := r.suppliers(ctx)
	if len(suppliers) == 0 {
		return err
	}
	for _, s := range suppliers {
		if s.latest.Status.IsPending() && s.isHalfApplied() && s.latest.Progress.Action != v1.ActionRollback {
			return cause.Poll("Operator %s to apply the rest of its chart, which may change this Operator again.", s.operator.Name)
		}
	}
	// The watch of Operators may be behind the records that have just been read.
	live, err := r.Applier.Operators.Live(ctx, r.Applier.Operator.Name)
	if err == nil && (live == nil || live.Generation != r.Applier.Operator.Generation) {
		return kube.ErrStale
	}
	return err
}

// announceApplied saves at once that the objects have been applied, if another Operator may be in awaitSuppliers for that.
func (a *attempt) announceApplied(ctx context.Context) error {
	supplies := func(object *unstructured.Unstructured) bool {
		ref := manifest.RefOf(object)
		return ref.GroupKind() == manifest.Operator || (ref.Namespace != "" && len(a.Applier.Operators.Using(ref)) > 0)
	}
	if !slices.ContainsFunc(a.Content.All(), supplies) {
		return nil
	}
	a.progress.Phase = checkpoint.PhaseReadiness
	return a.saveProgress(ctx)
}

func (r *Release) customResources(items manifest.Inventory) manifest.Inventory {
	return items.Where(func(item manifest.Item) bool { return r.Applier.Cluster.APIs.IsCustom(item.GroupKind()) })
}
