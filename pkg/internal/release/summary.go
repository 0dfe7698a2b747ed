package release

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// Summary is what is kept in memory of a record.
type Summary struct {
	// Chart has no name if the record is corrupt.
	Chart     v1.ChartInfo
	Note      record.Note
	Inventory manifest.Inventory

	hasDeleteHooks bool
}

// Namespaces gives the namespaces in which the revision has objects.
func (s *Summary) Namespaces(release string) []string {
	return s.Inventory.Where(func(item manifest.Item) bool { return !item.Hook }).Namespaces(release)
}

func (s *Summary) workloads() manifest.Inventory {
	return s.Inventory.Where(func(item manifest.Item) bool { return !item.Hook && readiness.Awaited(item.GroupKind()) })
}

// Summary describes a record. It decodes each one once.
func (r *Release) Summary(ctx context.Context, head record.Head) (*Summary, error) {
	if summary, known := r.summaries[head.UID]; known {
		return summary, nil
	}
	loaded, err := r.load(ctx, head)
	if err != nil {
		return nil, err
	}
	return r.summarize(head, loaded), nil
}

func (r *Release) summarize(head record.Head, loaded *content) *Summary {
	before, after := record.HookEvents(v1.ActionDelete)
	summary := &Summary{
		Chart: loaded.revision.Chart(), Note: loaded.revision.Note, Inventory: loaded.inventory(),
		hasDeleteHooks: len(loaded.hooksOn(before))+len(loaded.hooksOn(after)) > 0,
	}
	history := r.anyHistory()
	good, _ := history.LastGood()
	maps.DeleteFunc(r.summaries, func(uid types.UID, _ *Summary) bool { return uid != good.UID && uid != history.Latest().UID })
	r.summaries[head.UID] = summary
	return summary
}

// Latest gives the newest record of the Operator's release, or revision 0 and no summary.
func (r *Release) Latest(ctx context.Context) (record.Head, *Summary, error) {
	head := r.History().Latest()
	if head.Revision == 0 {
		return head, nil, nil
	}
	summary, err := r.Summary(ctx, head)
	if err == nil && head.Progress == nil && head.Status == record.Deployed && summary.Note.Revision == head.Revision {
		// `helm test` rewrites a record without its annotations. It is still the manager's revision.
		head.Progress = &record.Progress{Inputs: summary.Note.Inputs, Action: v1.ActionInstall, Phase: record.PhaseCleanUp}
	}
	return head, summary, err
}

// everything lists all that the records and the status say may exist. The newest description of an object counts.
func (r *Release) everything(ctx context.Context, history record.History) (manifest.Inventory, error) {
	var inventory manifest.Inventory
	for _, head := range slices.Backward(history) {
		summary, err := r.Summary(ctx, head)
		if err != nil {
			return nil, err
		}
		inventory = inventory.Union(summary.Inventory).Union(summary.Note.Leftovers)
		// The manager's own records carry what came before them.
		if head.Progress != nil && summary.Chart.Name != "" {
			break
		}
	}
	// CRDs are written before the record is.
	for _, name := range r.operator.Status.CustomResourceDefinitions {
		inventory = inventory.Union(manifest.Inventory{crdItem(crd.Use{Name: name})})
	}
	if r.operator.Spec.CRDs == v1.CRDsSkip {
		return inventory.Where(func(item manifest.Item) bool { return !isCRD(item) }), nil
	}
	return inventory, nil
}

// sweep finds the Operator's objects by their owner references, for when its records are lost.
func (r *Release) sweep(ctx context.Context) (manifest.Inventory, error) {
	var found manifest.Inventory
	owner := r.owner()
	for _, resource := range r.Cluster.APIs.Catalog().Resources() {
		if !resource.Listable {
			continue
		}
		err := r.Cluster.Each(ctx, resource, "", v1.OperatorLabel+"="+owner.Name, func(object *metav1.PartialObjectMetadata) {
			if ownership.Applied(object) && len(owner.OtherReferences(object)) < len(object.OwnerReferences) {
				found = append(found, manifest.Item{Ref: manifest.NewRef(resource.Kind, object.Namespace, object.Name)})
			}
		})
		// A kind that cannot be listed, for want of its webhook or of a right, must not block the release for ever.
		if err != nil && !cluster.Refused(err) {
			return nil, err
		}
	}
	return found, nil
}

func isCRD(item manifest.Item) bool { return item.GroupKind() == manifest.CRD }
