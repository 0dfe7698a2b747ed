package apply

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/drift"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// FieldHistory is what the release's records say about who has set its fields. The zero value says nothing.
type FieldHistory struct {
	HookChanges []fields.HookChange
	// RollsBack is true if the revision that is being deployed restores an earlier one.
	RollsBack bool

	deploying, hooksRunAgain bool
	// earlier returns the objects of the revisions that may have been applied before this one.
	earlier func() ([]*unstructured.Unstructured, error)
}

// FieldHistoryFor returns the history for deploying a revision. The earlier records are read only if a field is contested.
func (a *Applier) FieldHistoryFor(ctx context.Context, revision int, hookChanges []fields.HookChange, hooksRunAgain bool) FieldHistory {
	history := a.AnyHistory()
	good, _ := history.LastGood()
	return FieldHistory{HookChanges: hookChanges, deploying: true, hooksRunAgain: hooksRunAgain, earlier: sync.OnceValues(func() (all []*unstructured.Unstructured, _ error) {
		for _, head := range history {
			if head.Revision < good.Revision || head.Revision >= revision {
				continue
			}
			loaded, err := a.Records.Load(ctx, head)
			if errors.Is(err, record.ErrCorrupt) {
				continue
			} else if err != nil {
				return nil, err
			}
			objects, _ := loaded.Objects() // A manifest that cannot be parsed shows no change of the chart.
			for _, object := range objects {
				manifest.FoldStringData(object)
			}
			all = append(all, objects...)
		}
		return all, nil
	})}
}

func (h FieldHistory) hookChangesOf(ref manifest.Ref) []fields.HookChange {
	return slices.DeleteFunc(slices.Clone(h.HookChanges), func(change fields.HookChange) bool { return change.Object != ref })
}

// Yield removes from desired the fields in which someone else's change stands. live is the whole object or its metadata.
func (a *Applier) Yield(ctx context.Context, desired *unstructured.Unstructured, live metav1.Object, history FieldHistory) error {
	ref := manifest.RefOf(desired)
	manifest.FoldStringData(desired)
	ownership.PreserveUserKeep(desired, live)
	whole, isWhole := live.(*unstructured.Unstructured)
	if isWhole && !history.deploying {
		fields.SettleNulls(desired, whole, kube.GoTypeOf(desired))
	}
	facts := fields.Facts{
		Deploying: history.deploying, HookChanges: history.hookChangesOf(ref), HooksRunAgain: history.hooksRunAgain, KnownByUID: a.Claimant().KnowsOnlyByUID(live),
	}
	if len(facts.HookChanges) == 0 && !facts.KnownByUID && !fields.Contested(desired, live) && !a.mayBeScaled(desired, fields.HoldsReplicas(live)) {
		return nil
	}
	var err error
	if !isWhole {
		if whole, err = a.AsServiceAccount.GetInVersionOf(ctx, desired); whole == nil {
			return kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
		}
	}
	if facts.Earlier, err = a.earlierStates(ref, history); err != nil {
		return err
	}
	if err := a.findAutoscaler(ctx, whole, &facts); err != nil {
		return kube.CauseOf(err, v1.ReasonApplyFailed, "find the autoscalers of", ref)
	}
	fields.Yield(desired, whole, facts)
	return nil
}

// PrepareTakeOver edits the managed fields of live, so that after taking them over an apply removes just what the chart has dropped,
// even if a person has set that too. In what may hold data, a person's field is never given up.
func (a *Applier) PrepareTakeOver(desired *unstructured.Unstructured, live metav1.Object, history FieldHistory) error {
	ref := manifest.RefOf(desired)
	reclaims := !history.sparesPersonsFields(desired, live) && fields.HeldByPerson(live)
	if !reclaims && !slices.ContainsFunc(live.GetManagedFields(), ownership.EarlierInstallers(live)) {
		return nil
	}
	earlier, err := a.earlierStates(ref, history)
	if err == nil && reclaims {
		err = fields.ReclaimDropped(live, desired, earlier)
	}
	if err != nil {
		return err
	}
	desired = desired.DeepCopy()
	manifest.FoldStringData(desired)
	return fields.SpareContents(live, desired, earlier, HasContents(desired, live))
}

// sparesPersonsFields reports whether a field that a person has set stays although the chart drops it.
func (h FieldHistory) sparesPersonsFields(desired *unstructured.Unstructured, live metav1.Object) bool {
	switch kind := manifest.RefOf(desired).GroupKind(); kind {
	case manifest.Secret, manifest.ConfigMap:
		return manifest.Kept(desired) || manifest.Kept(live) || (h.RollsBack && kind == manifest.Secret)
	default:
		return MayHoldData(kind)
	}
}

// HasContents reports whether an object may have fields that a chart cannot make again.
func HasContents(desired *unstructured.Unstructured, live metav1.Object) bool {
	switch kind := manifest.RefOf(desired).GroupKind(); kind {
	case manifest.CRD, manifest.StatefulSet:
		return false
	case manifest.ConfigMap:
		// Without a Helm record nothing tells which keys an older chart had, and most ConfigMaps are plain settings.
		return manifest.Kept(desired) || manifest.Kept(live) || ownership.ReleaseOf(live).Name != ""
	default:
		return kind == manifest.Secret || MayHoldData(kind)
	}
}

// earlierStates returns the object as it was in each revision since the last good one.
func (a *Applier) earlierStates(ref manifest.Ref, history FieldHistory) ([]*unstructured.Unstructured, error) {
	if history.earlier == nil {
		return nil, nil
	}
	all, err := history.earlier()
	return slices.DeleteFunc(slices.Clone(all), func(object *unstructured.Unstructured) bool { return !a.isSameObject(manifest.RefOf(object), ref) }), err
}

// isSameObject compares a reference from a manifest, whose namespace has not been defaulted, with one whose namespace has.
func (a *Applier) isSameObject(rendered, ref manifest.Ref) bool {
	if ref.Namespace == "" || (rendered.Namespace == "" && ref.Namespace == a.Operator.Spec.Namespace) {
		rendered.Namespace = ref.Namespace
	}
	return rendered == ref
}

// DriftedPaths is drift.Paths without the fields that the API server drops from every write, or fills in because the chart leaves them
// empty. Only a dry run tells those from fields that someone has removed or changed.
func (a *Applier) DriftedPaths(ctx context.Context, desired, live *unstructured.Unstructured) []string {
	paths := drift.Paths(desired, live)
	at := func(object *unstructured.Unstructured, pointer string) any {
		return fields.Get(object.Object, fields.PathOf(desired.Object, pointer))
	}
	doubtful := func(pointer string) bool {
		// A list that is compared as a whole may have a dropped field in one of its items.
		_, isList := at(desired, pointer).([]any)
		return isList || at(live, pointer) == nil || drift.HasZero(at(desired, pointer))
	}
	if !slices.ContainsFunc(paths, doubtful) {
		return paths
	}
	after, err := a.DryRun(ctx, desired)
	if err != nil {
		// The correction will report why it cannot be written.
		return paths
	}
	dropped := drift.Paths(desired, after.Object)
	return slices.DeleteFunc(paths, func(pointer string) bool {
		if at(live, pointer) == nil {
			return slices.Contains(dropped, pointer)
		}
		return doubtful(pointer) && reflect.DeepEqual(at(live, pointer), at(after.Object, pointer))
	})
}
