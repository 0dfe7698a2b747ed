package release

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

const helmHookAnnotation = "helm.sh/hook"

// holds says whether an object that the release lists is the Operator's to change and delete.
func (r *Release) holds(live metav1.Object) bool {
	owner, holder, ownsRelease := r.owner(), ownership.HolderOf(live), len(r.History()) > 0
	switch {
	case owner.Holds(live, ownsRelease):
		return true
	case holder == ownership.Holder{}:
		// The CLI does not mark the hooks that it runs.
		return ownsRelease && live.GetAnnotations()[helmHookAnnotation] != ""
	default:
		// The label of the Operator from which the release was adopted.
		return ownsRelease && holder.Release == owner.Namespace+"/"+owner.Release && !r.exists(holder.Operator)
	}
}

func (r *Release) holdsItem(item manifest.Item, live metav1.Object) bool {
	return r.holds(live) || (item.Aggregated && ownership.Revenant(live))
}

// mayAdopt says whether spec.adopt lets the Operator take an object: never from a live Operator, or another release.
func (r *Release) mayAdopt(live metav1.Object) bool {
	holder := ownership.HolderOf(live)
	if !r.operator.Spec.Adopt || r.exists(holder.Operator) {
		return false
	}
	namespace, name, _ := strings.Cut(holder.Release, "/")
	return (namespace == r.operator.Spec.Namespace && name == r.operator.ReleaseName()) || len(r.Records.History(namespace, name)) == 0
}

func (r *Release) exists(operator string) bool {
	_, found := r.Cluster.Operators.Get("", operator)
	return found
}

// takeOverFields makes the fields that an earlier installer set the manager's, and gives the object's new metadata.
func (r *Release) takeOverFields(ctx context.Context, ref manifest.Ref, live *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
	entries, err := ownership.TakeOver(live)
	if entries == nil {
		return live, err
	}
	written, err := r.client.Patch(ctx, ref, cluster.MetadataPatch{ResourceVersion: live.ResourceVersion, ManagedFields: entries}.Encode())
	if written == nil {
		return nil, cluster.Explain(orStale(err), v1.ReasonApplyFailed, "take over", ref)
	}
	return written, nil
}

// adoptRecords labels the records that others wrote, and takes CRDs out of their manifests,
// so that neither `helm rollback` nor `helm uninstall` can delete those.
func (r *Release) adoptRecords(ctx context.Context) error {
	for _, head := range r.anyHistory() {
		if head.Progress != nil && head.Operator == r.operator.Name {
			continue
		}
		revision, err := r.Records.Load(ctx, head)
		if errors.Is(err, record.ErrCorrupt) {
			revision = record.Blank(head)
		} else if err != nil {
			return err
		}
		if revision.DropCRDs() || head.Operator != r.operator.Name {
			head.Operator = r.operator.Name
			if _, err := r.Records.Write(ctx, head, revision, revision.Description()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Successor gives the Operator that waits to inherit the release, or nil.
func (r *Release) Successor() *v1.Operator {
	heirs := slices.DeleteFunc(r.Cluster.Operators.OfRelease(r.operator.Spec.Namespace, r.operator.ReleaseName()), func(other *v1.Operator) bool {
		return !other.Spec.Adopt || other.DeletionTimestamp != nil
	})
	holder := r.anyHistory().Holder()
	slices.SortFunc(heirs, func(a, b *v1.Operator) int { return strings.Compare(a.Name, b.Name) })
	if i := slices.IndexFunc(heirs, func(heir *v1.Operator) bool { return heir.Name == holder }); i >= 0 {
		return heirs[i]
	}
	if holder != r.operator.Name || len(heirs) == 0 {
		return nil
	}
	return heirs[0]
}

// Bequeath passes the release on, with its labels and owner references. The newest record goes last, since that is what
// lets the successor begin.
func (r *Release) Bequeath(ctx context.Context, successor *v1.Operator) error {
	if err := r.StopPending(ctx, "the Operator was deleted"); err != nil {
		return err
	}
	inventory, err := r.everything(ctx, r.History())
	if err != nil {
		return err
	}
	heir := r.owner()
	heir.Name, heir.UID = successor.Name, successor.UID
	relabel := cluster.MetadataPatch{Labels: map[string]string{v1.OperatorLabel: heir.Name}}
	err = inParallel(inventory, func(item manifest.Item) error {
		live, err := r.Cluster.Get(ctx, item.Ref)
		if live != nil && r.holds(live) {
			patch := relabel
			if !item.HoldsData() {
				patch.ResourceVersion, patch.OwnerReferences = live.ResourceVersion, new(append(heir.References(), r.owner().OtherReferences(live)...))
			}
			_, err = r.Cluster.Patch(ctx, item.Ref, patch.Encode())
		}
		return cluster.Explain(err, v1.ReasonDeletionBlocked, "hand over", item.Ref)
	})
	if err != nil {
		return err
	}
	for _, head := range r.History() {
		if _, err := r.Cluster.Patch(ctx, head.Ref(), relabel.Encode()); err != nil {
			return err
		}
	}
	return nil
}
