package revisions

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// Summary is the part of a record that is cached in memory.
type Summary struct {
	Chart     v1.ChartInfo
	Note      record.Note
	Inventory manifest.Inventory
	// HasDeleteHooks is true for hooks before or after a deletion.
	HasDeleteHooks, HasPreDeleteHooks bool
	// OperatedKinds has the same meaning as status.operatedKinds.
	OperatedKinds []string
	// KeptCRDs has the same meaning as status.keptCRDs.
	KeptCRDs []string
	// WithoutReplicas are the workloads that the chart itself scales to 0.
	WithoutReplicas sets.Set[manifest.Ref]
	// Values are JSON, and may hold secrets.
	Values []byte
}

// Corrupt reports whether the record could not be decoded.
func (s *Summary) Corrupt() bool { return s.Chart.Name == "" }

// Namespaces returns the namespaces in which the revision has objects.
func (s *Summary) Namespaces(release string) []string {
	return s.Inventory.Where(func(item manifest.Item) bool { return !item.Hook }).Namespaces(release)
}

// Workloads returns the objects whose readiness decides whether the revision is ready.
func (s *Summary) Workloads() manifest.Inventory {
	return s.Inventory.Where(func(item manifest.Item) bool { return !item.Hook && readiness.IsWorkload(item.GroupKind()) })
}

// Summary returns the summary of a record, from the cache if possible.
func (s *Store) Summary(ctx context.Context, head record.Head) (*Summary, error) {
	if summary, known := s.summaries[head.UID]; known {
		return summary, nil
	}
	content, err := s.Load(ctx, head)
	if err != nil {
		return nil, err
	}
	return s.Summarize(head, content), nil
}

// Summarize builds and caches the summary of a record that is already loaded.
func (s *Store) Summarize(head record.Head, content *Content) *Summary {
	before, after := record.HookEvents(v1.ActionDelete)
	summary := &Summary{
		Chart: content.Revision.Chart(), Note: content.Revision.Note, Inventory: content.Inventory(),
		HasDeleteHooks:    slices.ContainsFunc(content.Hooks, func(hook record.Hook) bool { return hook.RunsOn(before) || hook.RunsOn(after) }),
		HasPreDeleteHooks: slices.ContainsFunc(content.Hooks, func(hook record.Hook) bool { return hook.RunsOn(before) }),
		OperatedKinds:     content.OperatedKinds(), Values: content.Revision.Values(),
		WithoutReplicas: sets.New[manifest.Ref](),
	}
	for _, object := range content.Objects {
		if replicas, found, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); found && replicas == 0 {
			summary.WithoutReplicas.Insert(manifest.RefOf(object))
		}
	}
	for _, item := range keptCRDs(summary.Inventory.Union(summary.Note.Leftovers), summary.Note.SkippedCRDs) {
		summary.KeptCRDs = append(summary.KeptCRDs, item.Name)
	}
	summary.KeptCRDs = slices.Compact(slices.Sorted(slices.Values(summary.KeptCRDs)))
	s.applier.RecognizeWritten(summary.Note)
	history := s.applier.AnyHistory()
	good, _ := history.LastGood()
	maps.DeleteFunc(s.summaries, func(uid types.UID, _ *Summary) bool { return uid != good.UID && uid != history.Latest().UID })
	s.summaries[head.UID] = summary
	return summary
}

// Latest returns the newest record of the Operator's release. If there is none, it returns revision 0 and a nil summary.
func (s *Store) Latest(ctx context.Context) (record.Head, *Summary, error) {
	head := s.applier.History().Latest()
	if head.Revision == 0 {
		return head, nil, nil
	}
	summary, err := s.Summary(ctx, head)
	if err == nil && head.Progress == nil && head.Status == record.Deployed && summary.Note.Revision == head.Revision {
		// `helm test` rewrites a record without its annotations. It is still the manager's revision.
		head.Progress = &checkpoint.Progress{Inputs: summary.Note.Inputs, Action: v1.ActionInstall, Phase: checkpoint.PhaseCleanUp}
	}
	return head, summary, err
}

// DeployedChart returns the chart of the last good revision, even if the release is yet to be adopted. It is nil if there is none.
func (s *Store) DeployedChart(ctx context.Context) (*v1.ChartInfo, error) {
	good, _ := s.applier.AnyHistory().LastGood()
	return s.chartOf(ctx, good)
}

// RunningChart is DeployedChart, except that a later revision whose instances have not settled counts too.
func (s *Store) RunningChart(ctx context.Context) (*v1.ChartInfo, error) {
	running, _ := s.applier.AnyHistory().Running()
	return s.chartOf(ctx, running)
}

func (s *Store) chartOf(ctx context.Context, head record.Head) (*v1.ChartInfo, error) {
	if head.Revision == 0 {
		return nil, nil
	}
	summary, err := s.Summary(ctx, head)
	if err != nil || summary.Corrupt() {
		return nil, err
	}
	return new(summary.Chart), nil
}

// FullInventory returns every object that may exist according to the records and the status. The newest entry for an object wins.
func (s *Store) FullInventory(ctx context.Context, history record.History) (manifest.Inventory, error) {
	inventory := slices.Clone(s.applier.ExpectedRelease().Inventory)
	for _, head := range slices.Backward(history) {
		summary, err := s.Summary(ctx, head)
		if err != nil {
			return nil, err
		}
		inventory = inventory.Union(summary.Inventory).Union(summary.Note.Leftovers)
		// The manager's own records list the earlier revisions' objects as leftovers, so older records add nothing.
		if head.Progress != nil && !summary.Corrupt() {
			break
		}
	}
	// CRDs are written before the record, so some may be listed only in the status.
	status := &s.applier.Operator.Status
	for _, name := range status.CustomResourceDefinitions {
		inventory = inventory.Union(manifest.Inventory{{Ref: crd.Ref(name), Keep: len(history) == 0 && slices.Contains(status.KeptCRDs, name)}})
	}
	if s.applier.Operator.Spec.CRDs == v1.CRDsSkip {
		return slices.DeleteFunc(inventory, crd.IsItem), nil
	}
	return inventory, nil
}

// KeptCRDs returns the CRDs that have a keep annotation in the release's chart, including those that spec.crds skips.
func (s *Store) KeptCRDs(ctx context.Context) (manifest.Inventory, error) {
	items, err := s.FullInventory(ctx, s.applier.History())
	if err != nil {
		return nil, err
	}
	_, summary, err := s.Latest(ctx)
	if summary != nil {
		return keptCRDs(items, summary.Note.SkippedCRDs), err
	}
	for _, name := range s.applier.Operator.Status.KeptCRDs {
		items = items.Union(manifest.Inventory{{Ref: crd.Ref(name), Keep: true}})
	}
	return keptCRDs(items, nil), err
}

func keptCRDs(items manifest.Inventory, skipped []crd.Use) manifest.Inventory {
	for _, use := range skipped {
		items = append(slices.Clip(items), use.Item())
	}
	return items.Where(func(item manifest.Item) bool { return item.Keep && crd.IsItem(item) })
}

// FindByLabel finds the Operator's objects by label and owner reference, for when its records are lost or already deleted. Objects that
// may hold data have no owner references, or lose them when a deletion begins, so the label is enough for them, unless they are older
// than the Operator. CRDs are left to the status, which lists them.
func (s *Store) FindByLabel(ctx context.Context) (manifest.Inventory, error) {
	var found manifest.Inventory
	owner := s.applier.Owner()
	for _, resource := range s.applier.Cluster.APIs.Catalog().Resources() {
		if !resource.Listable {
			continue
		}
		unreferenced := apply.MayHoldData(resource.Kind) && resource.Kind != manifest.CRD
		err := s.applier.AsManager.EachMetadata(ctx, resource, "", v1.OperatorLabel+"="+owner.Name, func(object *metav1.PartialObjectMetadata) {
			referenced := len(owner.OtherReferences(object)) < len(object.OwnerReferences)
			// An earlier Operator of the same name may have left this data.
			older := resource.Kind != manifest.StatefulSet && object.CreationTimestamp.Before(&s.applier.Operator.CreationTimestamp)
			if ownership.Applied(object) && (referenced || (unreferenced && !older)) {
				found = append(found, manifest.Item{Ref: manifest.NewRef(resource.Kind, object.Namespace, object.Name), Keep: ownership.Kept(object) && !ownership.KeptByUser(object)})
			}
		})
		// A kind that cannot be listed, because its webhook is down or a permission is missing, must not block the release forever.
		if err != nil && !kube.IsRefused(err) {
			return nil, err
		}
	}
	return found, nil
}
