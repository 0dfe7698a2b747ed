package release

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/drift"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

const eventDriftCorrected = "DriftCorrected"

// Drifted is an object that is not as the chart says, and was left so.
type Drifted struct {
	Object manifest.Ref
	How    string
}

func (d Drifted) String() string { return d.Object.String() + " " + d.How }

// driftWatch is what is known of one revision's drift, under one spec.
type driftWatch struct {
	record     types.UID
	generation int64
	// examined is the signature of the objects when they were last read, with the result left.
	examined    uint64
	left        []Drifted
	corrections map[manifest.Ref]*drift.Corrections
}

// signatureOf is one object's share of a signature. Shares are added up, so their order does not matter.
func signatureOf(ref manifest.Ref, fields uint64, version string) uint64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, ref, fields, version)
	return hash.Sum64()
}

// Tend corrects or finds the drift of the deployed revision, and gives what is left. While the watches show the manager
// holding the fields that it held after the last apply, it sends no request, after a restart either.
func (r *Release) Tend(ctx context.Context, head record.Head, summary *Summary) ([]Drifted, error) {
	if w := &r.drift; w.record != head.UID || w.generation != r.operator.Generation {
		*w = driftWatch{record: head.UID, generation: r.operator.Generation, examined: head.Progress.Signature, corrections: map[manifest.Ref]*drift.Corrections{}}
	}
	signature, err := r.signature(ctx, summary)
	if err != nil {
		return nil, err
	}
	if signature != r.drift.examined {
		// The signature from before, so that a change in the meantime brings another look.
		r.drift.examined = signature
		if r.drift.left, err = r.examine(ctx, head); err != nil {
			r.drift.examined = 0
			return nil, err
		}
	}
	left := r.drift.left
	if r.MissesCRD(summary) {
		left = append([]Drifted{{crdRef(r.unestablished(summary.Note.CRDs)), "was deleted"}}, left...)
	}
	return left, nil
}

// signature changes when an object may have drifted. Of one that has, every further change counts.
func (r *Release) signature(ctx context.Context, summary *Summary) (uint64, error) {
	drifted := sets.New[manifest.Ref]()
	for _, left := range r.drift.left {
		drifted.Insert(left.Object)
	}
	var signature uint64
	for _, item := range summary.Inventory {
		if item.Hook || isCRD(item) {
			continue
		}
		mark, err := r.Cluster.Released.Mark(ctx, item.Ref)
		if err != nil {
			return 0, err
		}
		if !drifted.Has(item.Ref) {
			mark.Version = ""
		}
		signature += signatureOf(item.Ref, mark.Fields, mark.Version)
	}
	return signature, nil
}

func (r *Release) examine(ctx context.Context, head record.Head) ([]Drifted, error) {
	loaded, err := r.load(ctx, head)
	if err != nil {
		return nil, err
	}
	r.chartSecrets = manifest.SecretValues(loaded.objects...)
	var left []Drifted
	for _, object := range loaded.objects {
		how, err := r.tendObject(ctx, head, r.marked(object))
		if c := cause.From(err); c != nil {
			how = "cannot be restored: " + r.Message(cause.New("", "%v", c))
		} else if err != nil {
			return nil, err
		}
		if how != "" {
			left = append(left, Drifted{manifest.RefOf(object), how})
		}
	}
	return left, nil
}

// tendObject compares one object, and corrects it if it may. It says how the object is left, if not as desired.
func (r *Release) tendObject(ctx context.Context, head record.Head, desired *unstructured.Unstructured) (string, error) {
	ref := manifest.RefOf(desired)
	ignored, whole := drift.Exempt(r.operator.Spec.DriftIgnore, ref)
	resource, served := r.Cluster.APIs.Catalog().Exact(desired.GroupVersionKind())
	if whole || !served {
		return "", nil
	}
	var how, parked string
	live, err := r.client.Dynamic(resource, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && ref.GroupKind() == manifest.Job:
		// A Job that has run may be cleaned up, and must not run again.
		return "", nil
	case apierrors.IsNotFound(err):
		how = "was deleted"
	case err != nil:
		return "", cluster.Explain(err, v1.ReasonApplyFailed, "read", ref)
	case live.GetDeletionTimestamp() != nil:
		return "is being deleted", nil
	case !r.holds(live) && ownership.HolderOf(live) != ownership.Holder{}:
		return "now belongs to " + ownership.HolderOf(live).String(), nil
	default:
		foldStringData(desired)
		ownership.Yield(desired, live)
		drift.Accept(desired, live, ignored)
		if drift.Parked(desired, live) {
			parked = "was scaled to 0 by hand, and is left so"
		}
		if paths := drift.Paths(desired, live); len(paths) > 0 {
			how = "was edited at " + cause.List(paths)
		}
	}

	corrections := r.drift.corrections[ref]
	switch {
	case how == "" && corrections != nil:
		corrections.Settled()
		return parked, nil
	case how == "":
		return parked, nil
	case r.operator.Spec.Drift != v1.DriftCorrect:
		return how, nil
	case corrections == nil:
		corrections = &drift.Corrections{}
		r.drift.corrections[ref] = corrections
	}
	if !corrections.Allow(time.Now()) {
		return how + ", and is left so, having needed three corrections in five minutes", nil
	}
	var metadata *metav1.PartialObjectMetadata
	if err == nil {
		metadata = meta.AsPartialObjectMetadata(live)
	}
	return parked, r.correct(ctx, head, desired, metadata, how)
}

func (r *Release) correct(ctx context.Context, head record.Head, desired *unstructured.Unstructured, live *metav1.PartialObjectMetadata, how string) error {
	// Watches keep no order among each other. The edit may be the work of somebody who has just suspended the Operator,
	// or of a Helm command that has just begun.
	operator, operatorErr := r.Cluster.Operators.Live(ctx, r.operator.Name)
	newest, recordErr := r.Records.IsNewest(ctx, head)
	if err := errors.Join(operatorErr, recordErr); err != nil || operator.Generation != r.operator.Generation || !newest {
		return orStale(err)
	}
	if _, err := r.apply(ctx, desired, live); err != nil {
		return err
	}
	// The same edit may come again before the next pass, and would leave the signature as it was.
	r.drift.examined = 0
	r.warn(eventDriftCorrected, "%s %s, and has been restored.", manifest.RefOf(desired), how)
	return nil
}
