// Package selfheal detects and corrects drift in the objects of a deployed revision. It sends no request, even after a restart,
// while the cache shows that the manager still owns the same fields as after the last apply.
package selfheal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/drift"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retry"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

const eventDriftCorrected = "DriftCorrected"

// Drifted is an object that differs from the chart and was not corrected.
type Drifted struct {
	Object manifest.Ref
	How    string
}

func (d Drifted) String() string { return d.Object.String() + " " + d.How }

// Watch tracks the drift of one revision under one generation of the spec. It is not safe for concurrent use.
type Watch struct {
	applier   *apply.Applier
	revisions *revisions.Store

	record     types.UID
	generation int64
	// examined holds the signature that each object had when it was last applied or read, and is nil until those are known.
	// remaining is the drift that was left uncorrected.
	examined    sets.Set[uint64]
	remaining   []Drifted
	corrections map[manifest.Ref]*drift.Corrections
	// failures counts the examinations in a row in which a correction failed, and retryAt is when the next is due.
	failures int32
	retryAt  time.Time
}

// New returns an empty Watch.
func New(applier *apply.Applier, store *revisions.Store) *Watch {
	return &Watch{applier: applier, revisions: store}
}

// RetryAt returns when Reconcile will retry a failed correction, or the zero time.
// It needs a timer, because no watch event signals that a quota or a webhook would now allow the write.
func (w *Watch) RetryAt() time.Time { return w.retryAt }

// Reconcile detects drift in the deployed revision, corrects it if the spec allows, and returns the drift that remains.
func (w *Watch) Reconcile(ctx context.Context, head record.Head, summary *revisions.Summary) ([]Drifted, error) {
	if w.record != head.UID || w.generation != w.applier.Operator.Generation {
		*w = Watch{
			applier: w.applier, revisions: w.revisions, record: head.UID, generation: w.applier.Operator.Generation,
			corrections: map[manifest.Ref]*drift.Corrections{},
		}
	}
	signatures, err := w.signatures(ctx, head, summary)
	if err != nil {
		return nil, err
	}
	if changed := w.changed(head, signatures); len(changed) > 0 || (w.failures > 0 && !w.applier.Now().Before(w.retryAt)) {
		if err := w.examine(ctx, head, changed, signatures); err != nil {
			return nil, err
		}
	}
	if name := w.applier.Cluster.APIs.FirstMissing(summary.Note.CRDs); name != "" {
		return append([]Drifted{{crd.Ref(name), "was deleted"}}, w.remaining...), nil
	}
	return w.remaining, nil
}

// signatures returns a hash for each object, which changes when the object may have drifted. For one that has already drifted or
// that a hook has changed, any write changes it, because the manager no longer holds the fields in question.
func (w *Watch) signatures(ctx context.Context, head record.Head, summary *revisions.Summary) (map[manifest.Ref]uint64, error) {
	signatures, drifted := map[manifest.Ref]uint64{}, w.drifted()
	for _, item := range summary.Inventory {
		if item.Hook || crd.IsItem(item) {
			continue
		}
		w.applier.Cluster.Released.Follow(item.Ref, w.applier.Operator.Name)
		state, err := w.applier.Cluster.Released.State(ctx, item.Ref)
		if err != nil {
			return nil, err
		}
		if !drifted.Has(item.Ref) &&
			!slices.ContainsFunc(head.HookChanges(), func(change fields.HookChange) bool { return change.Object == item.Ref }) {
			state.ResourceVersion = ""
		}
		if _, served := w.applier.Cluster.APIs.Catalog().Preferred(item.GroupKind()); !served {
			// Nothing can be examined or restored until the kind returns, so its return must count as a change.
			state.ResourceVersion = "unserved"
		}
		signatures[item.Ref] = drift.Signature(item.Ref, state.Fields, state.ResourceVersion)
	}
	return signatures, nil
}

func (w *Watch) drifted() sets.Set[manifest.Ref] {
	refs := sets.New[manifest.Ref]()
	for _, left := range w.remaining {
		refs.Insert(left.Object)
	}
	return refs
}

// changed returns the objects whose signatures are new. The record holds only their sum, so after a change that the manager
// has not watched, that is all of them.
func (w *Watch) changed(head record.Head, signatures map[manifest.Ref]uint64) sets.Set[manifest.Ref] {
	var sum uint64
	changed := sets.New[manifest.Ref]()
	for ref, signature := range signatures {
		if sum += signature; !w.examined.Has(signature) {
			changed.Insert(ref)
		}
	}
	if w.examined == nil && sum == head.Progress.Signature {
		w.examined = sets.New(slices.Collect(maps.Values(signatures))...)
		return nil
	}
	return changed
}

// examine reads the objects that have changed, and those that had drifted before. The signatures are from before the reads,
// so a change in the meantime causes another examination.
func (w *Watch) examine(ctx context.Context, head record.Head, changed sets.Set[manifest.Ref], signatures map[manifest.Ref]uint64) error {
	content, err := w.revisions.Load(ctx, head)
	if err != nil {
		return err
	}
	due, examined := changed.Union(w.drifted()), sets.New(slices.Collect(maps.Values(signatures))...)
	var left []Drifted
	failed := false
	for _, object := range content.Objects {
		ref := manifest.RefOf(object)
		if !due.Has(ref) {
			continue
		}
		desired := w.applier.WithOwnership(object)
		if w.applier.Operator.DeletionTimestamp != nil {
			// A blocked deletion needs only its operator restored. People may be deleting data in order to unblock it.
			if apply.MayHoldData(ref.GroupKind()) && !readiness.IsWorkload(ref.GroupKind()) {
				continue
			}
			// The deletion has removed the owner references from whatever owns data, and they must not come back.
			desired.SetOwnerReferences(w.applier.Owner().OtherReferences(desired))
		}
		how, corrected, err := w.reconcileObject(ctx, head, desired)
		if corrected {
			// If the same edit recurs before the next reconcile, the signature is the same again.
			examined.Delete(signatures[ref])
		}
		if c := cause.From(err); c != nil {
			how, failed = "cannot be restored: "+w.applier.Message(cause.New("", "%v", c)), true
		} else if err != nil {
			return err
		}
		if how != "" {
			left = append(left, Drifted{ref, how})
		}
	}
	if failed {
		w.failures++
		w.retryAt = w.applier.Now().Add(retry.CorrectionDelay(w.failures))
	} else {
		w.failures, w.retryAt = 0, time.Time{}
	}
	w.examined, w.remaining = examined, left
	return nil
}

// reconcileObject compares one object with the chart, and corrects it if allowed. It returns how the object still differs, or "".
func (w *Watch) reconcileObject(ctx context.Context, head record.Head, desired *unstructured.Unstructured) (how string, corrected bool, err error) {
	ref := manifest.RefOf(desired)
	pointers, whole := drift.Exempt(w.applier.Operator.Spec.DriftIgnore, ref)
	if _, served := w.applier.Cluster.APIs.Catalog().Exact(desired.GroupVersionKind()); whole || !served {
		return "", false, nil
	}
	live, err := w.applier.AsServiceAccount.GetInVersionOf(ctx, desired)
	if err != nil {
		return "", false, kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
	}
	if live != nil {
		retention.PreserveVolume(desired, live)
		if err := w.applier.Yield(ctx, desired, live, apply.FieldHistory{HookChanges: head.HookChanges()}); err != nil {
			return "", false, err
		}
	}
	verdict := drift.Judge(desired, live, w.applier.Claimant(), pointers, func(desired, live *unstructured.Unstructured) []string {
		return w.applier.DriftedPaths(ctx, desired, live)
	})
	corrections := cmp.Or(w.corrections[ref], &drift.Corrections{})
	switch {
	case verdict.Correctable == "":
		corrections.Settled()
		return verdict.Uncorrected, false, nil
	case w.applier.Operator.Spec.Drift != v1.DriftCorrect:
		return verdict.Correctable, false, nil
	}
	if w.corrections[ref] = corrections; !corrections.Allow(w.applier.Now()) {
		return verdict.Correctable + ", and is left so, having needed three corrections in five minutes", false, nil
	}
	err = w.correct(ctx, head, desired, live, verdict.Correctable)
	return verdict.Uncorrected, err == nil, err
}

func (w *Watch) correct(ctx context.Context, head record.Head, desired, live *unstructured.Unstructured, how string) error {
	// Events of different watches are not ordered. The edit may come from someone who has just suspended the Operator, or from a
	// Helm command that has just started, so check both against the API server.
	operator, operatorErr := w.applier.Operators.Live(ctx, w.applier.Operator.Name)
	newest, recordErr := w.applier.Records.IsNewest(ctx, head)
	if err := errors.Join(operatorErr, recordErr); err != nil || operator.Generation != w.applier.Operator.Generation || !newest {
		return cmp.Or(err, kube.ErrStale)
	}
	var metadata *metav1.PartialObjectMetadata
	if live != nil {
		metadata = meta.AsPartialObjectMetadata(live)
	}
	if _, err := w.applier.Apply(ctx, desired, metadata); err != nil {
		return err
	}
	w.corrections[manifest.RefOf(desired)].Count(w.applier.Now())
	w.applier.Warn(eventDriftCorrected, "%s %s, and has been restored.", manifest.RefOf(desired), how)
	return nil
}
