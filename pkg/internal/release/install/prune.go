package install

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// EventLeftWithoutOperator is the reason of the warning Event about instances that no operator will finalize.
const EventLeftWithoutOperator = "LeftWithoutOperator"

// dropped returns the objects that earlier revisions had and this one lacks, except hooks, which stay until the Operator is deleted.
func dropped(content *revisions.Content) manifest.Inventory {
	return content.Revision.Note.Leftovers.Without(content.Inventory()).Where(func(item manifest.Item) bool { return !item.Hook })
}

// pruneRequest builds the review request for the objects that a revision drops. Plans and attempts share it, so that they agree.
// upcoming are the actions on the revision's CRDs that have not been carried out yet.
func (r *Release) pruneRequest(ctx context.Context, content *revisions.Content, action v1.Action, upcoming map[string]crd.Action) (apply.ReviewRequest, error) {
	note := &content.Revision.Note
	q := apply.ReviewRequest{Request: retention.Request{Action: retention.Prune, Needed: map[manifest.Ref]string{}}, Items: dropped(content), Reason: v1.ReasonApplyFailed}
	if len(q.Items) > 0 {
		// An operator may have made one of its own objects the owner of an instance.
		var err error
		q.Remaining = content.Inventory()
		if q.Kinds, err = r.kindsSinceLastGood(ctx, content); err != nil {
			return q, err
		}
	}
	if holder := r.Applier.AnyHistory().Holder(); r.Applier.Operator.Spec.Adopt && holder != "" && holder != r.Applier.Operator.Name {
		// Only a plan gets here. The real upgrade runs after the current holder has transferred the release.
		q.AlsoOwns = func(live metav1.Object) bool { return ownership.HolderOf(live).Operator == holder }
	}
	if action == v1.ActionRollback {
		r.limitToRollback(&q, note)
	}
	if custom := r.customResources(q.Items); len(custom) > 0 && action != v1.ActionRollback {
		if err := r.spareUnpreviewed(ctx, custom, q.Needed); err != nil {
			return q, err
		}
	}
	droppedRefs := q.Items.Refs()
	for _, spared := range note.Spared {
		if droppedRefs.Has(spared.Ref) {
			q.Needed[spared.Ref] = spared.Reason
		}
	}
	for _, ref := range note.Adopted {
		q.Needed[ref] = "it was there before a revision that failed adopted it"
	}
	backends, err := r.conversionBackends(ctx, content, upcoming)
	maps.Copy(q.Needed, backends)
	return q, err
}

// limitToRollback lets a review delete only what the undone revisions created. If those have been in use, what they created may be
// a database by now, so no custom resource goes.
func (r *Release) limitToRollback(q *apply.ReviewRequest, note *record.Note) {
	// What the failed revision created may have become the owner of anything that existed before.
	q.Rollback, q.ReadAll, q.SearchAll = true, true, true
	whyOlderStays, whyCustomStays := "it was there before the revision that failed", ""
	if note.IsRequestedRollback() {
		whyOlderStays, whyCustomStays = "no later revision is known to have created it", "a requested rollback deletes no custom resource"
	} else if note.IsBelatedRollback() {
		whyCustomStays = "it may be in use, because the failed upgrade was left in place"
	}
	for ref := range q.Items.Refs().Delete(note.Introduced...) {
		q.Needed[ref] = whyOlderStays
	}
	if whyCustomStays != "" {
		q.Approved = sets.New[string]()
		for _, item := range r.customResources(q.Items) {
			q.Needed[item.Ref] = whyCustomStays
		}
	}
}

// spareUnpreviewed adds to needed the dropped custom resources whose deletion no preview may have named.
func (r *Release) spareUnpreviewed(ctx context.Context, custom manifest.Inventory, needed map[manifest.Ref]string) error {
	why, err := r.whySupplierKeepsInstances(ctx)
	if err != nil {
		return err
	}
	left, err := r.leftByEarlierSteps(ctx, custom)
	for _, item := range custom {
		if needed[item.Ref] = why; left.Has(item.Ref) {
			needed[item.Ref] = "it was left by an earlier step of this upgrade"
		}
	}
	return err
}

// leftByEarlierSteps returns the dropped objects that an earlier step of a stepwise upgrade has left. They stay, because the plan
// of the steps cannot foresee whether the reason for leaving them lasts.
func (r *Release) leftByEarlierSteps(ctx context.Context, items manifest.Inventory) (sets.Set[manifest.Ref], error) {
	good, found := r.Applier.History().LastGood()
	if expected := r.Applier.ExpectedRelease().Left; expected != nil || !found || good.Progress == nil || !good.Progress.Inputs.Intermediate {
		return expected, nil
	}
	summary, err := r.Revisions.Summary(ctx, good)
	if err != nil {
		return nil, err
	}
	return items.Without(summary.Inventory).Refs(), nil
}

// kindsSinceLastGood returns the revision's kinds plus the kinds that it drops, whose instances still exist.
func (r *Release) kindsSinceLastGood(ctx context.Context, content *revisions.Content) ([]string, error) {
	var earlier []string
	for _, item := range content.Revision.Note.Leftovers.Where(crd.IsItem) {
		earlier = append(earlier, item.Name)
	}
	if good, found := r.Applier.AnyHistory().LastGood(); found {
		summary, err := r.Revisions.Summary(ctx, good)
		if err != nil {
			return nil, err
		}
		earlier = append(earlier, summary.OperatedKinds...)
	}
	return sets.List(sets.New(content.Kinds()...).Insert(r.Applier.KindsWith(earlier...)...)), nil
}

// approvedData returns the only data that the plan may destroy, or nil if no such plan has been shown for approval.
func (r *Release) approvedData(planID string) sets.Set[string] {
	operator := r.Applier.Operator
	if operator.Spec.Approval != v1.ApprovalManual || operator.Status.DataInPlan == nil {
		return nil
	}
	// An attempt continues if the approval annotation is removed, so the limit must still apply without the annotation.
	id := cmp.Or(planID, operator.Annotations[v1.ApproveAnnotation], operator.Status.DataInPlan.ID)
	for _, shown := range []*v1.DataInPlan{operator.Status.DataInApprovedPlan, operator.Status.DataInPlan} {
		if shown != nil && shown.ID == id {
			return sets.New(shown.Destroyed...)
		}
	}
	return nil
}

// waivedData returns the data that the pending plan listed when a person waived its window, or nil if nobody has.
func (a *attempt) waivedData() sets.Set[string] {
	shown := a.Applier.Operator.Status.DataInPlan
	if shown == nil || shown.ID != a.progress.Audit.PlanID || shown.ID != a.Applier.Operator.Annotations[v1.WaiveWindowAnnotation] {
		return nil
	}
	return sets.New(shown.Destroyed...)
}

// ReviewDropped reviews the objects that the draft drops, as its attempt will once it is healthy. It writes nothing.
// recreated are the objects that the attempt is known to replace before that.
func (r *Release) ReviewDropped(ctx context.Context, d *Draft, recreated ...manifest.Ref) (*apply.Review, error) {
	if d.droppedReview != nil && len(recreated) == 0 {
		return d.droppedReview, nil
	}
	q, err := r.pruneRequest(ctx, d.Content, d.Action, d.CRDActions)
	q.ReadAll, q.FindAllDependents = true, d.PlanID != "" || d.requestedRevision > 0
	if d.Action != v1.ActionRollback {
		q.Approved = r.approvedData(d.PlanID)
	}
	q.AlsoDeleted = r.replacedHooks(d).Insert(recreated...)
	if err == nil {
		d.droppedReview, err = r.Applier.Review(ctx, q)
	}
	return d.droppedReview, err
}

// replacedHooks returns the hooks that the draft's attempt may replace before it prunes. They own nothing by then.
func (r *Release) replacedHooks(d *Draft) sets.Set[manifest.Ref] {
	replaced := sets.New[manifest.Ref]()
	before, after := record.HookEvents(d.Action)
	for _, hook := range d.Content.HooksToRun(&r.Applier.Operator.Spec, before, after, record.TestEvent) {
		if ref := manifest.RefOf(hook.Object); !apply.MayHoldData(ref.GroupKind()) {
			replaced.Insert(ref)
		}
	}
	return replaced
}

// prunedOfKind returns the objects of a kind that the draft's attempt will delete.
func (r *Release) prunedOfKind(ctx context.Context, d *Draft, kind schema.GroupKind) (sets.Set[manifest.Ref], error) {
	items := dropped(d.Content).Where(func(item manifest.Item) bool { return item.GroupKind() == kind })
	if len(items) == 0 {
		return nil, nil
	}
	review, err := r.ReviewDropped(ctx, d)
	if err != nil {
		return nil, err
	}
	return items.Where(func(item manifest.Item) bool {
		verdict, judged := review.Verdict(item.Ref)
		return judged && verdict.Stays() == ""
	}).Refs(), nil
}

// prune deletes the objects that the revision drops, as far as the retention rule allows. The rest become the record's leftovers.
func (a *attempt) prune(ctx context.Context) error {
	a.logPhase(ctx)
	q, err := a.pruneRequest(ctx, a.Content, a.progress.Action, nil)
	if err != nil {
		return err
	}
	if a.progress.Action == v1.ActionUpgrade {
		if q.Approved = a.approvedData(""); q.Approved == nil {
			q.Approved = a.waivedData()
		}
	}
	review, err := a.Applier.Review(ctx, q)
	var unreviewed []retention.Entry
	if cause.Is(err, cause.Retryable) {
		if unreviewed, err = a.keepUnreviewed(ctx, q.Items, cause.From(err)); err == nil {
			q.Kinds, q.Remaining, q.SearchAll, q.Items = nil, nil, false, q.Items.Where(func(item manifest.Item) bool { return !a.Applier.NeedsSearch(item.Ref) })
			review, err = a.Applier.Review(ctx, q)
		}
	}
	if err != nil {
		return err
	}
	err = a.removeDropped(ctx, review, q.Items)
	// Add to the earlier results: once a dependent has been orphaned, later reviews no longer find it.
	found := plan.Entries(append(review.Staying(), unreviewed...))
	if a.notPruned = append(plan.Entries(a.notPruned).Without(found), found...); err != nil {
		return err
	}

	note, stayed := &a.Content.Revision.Note, sets.New[manifest.Ref]()
	for _, entry := range a.notPruned {
		if !slices.Contains(note.Adopted, entry.Ref) {
			stayed.Insert(entry.Ref)
		} else if err := a.Applier.RemoveOwnershipLabels(ctx, entry.Ref); err != nil {
			return err
		}
	}
	a.leftovers = note.Leftovers.Without(a.Content.Inventory()).Where(func(item manifest.Item) bool { return item.Hook || stayed.Has(item.Ref) })
	return nil
}

// removeDropped deletes the custom resources first. A workload that is dropped with them may be their operator, so it gets time
// to finalize them. That wait ends before the attempt times out, because it must not fail an upgrade or a rollback.
func (a *attempt) removeDropped(ctx context.Context, review *apply.Review, items manifest.Inventory) error {
	remove := func(item manifest.Item) (*retention.Object, error) { return review.Remove(ctx, item.Ref) }
	custom := a.customResources(items)
	terminating, err := steps.Map(custom, remove)
	if err != nil {
		return err
	}
	terminating = slices.DeleteFunc(terminating, func(o *retention.Object) bool { return o == nil })
	workloads := items.Where(func(item manifest.Item) bool { return readiness.IsWorkload(item.GroupKind()) })
	if len(terminating) > 0 && len(workloads) > 0 {
		idle, err := a.Applier.Cluster.Workloads.NotReady(ctx, workloads, available)
		if err != nil {
			return err
		}
		if len(idle) < len(workloads) && a.Applier.Deadline(a.progress.Started).Sub(a.Applier.Now()) > a.Applier.Operator.Spec.Timeout.Duration/4 {
			return cause.Poll("%s to be finalized, before the workloads that are dropped with it go.", cause.List(terminating))
		}
		a.Applier.Warn(EventLeftWithoutOperator, "%s is being deleted, but has not been finalized, and the workloads that are dropped with it go now.", cause.List(terminating))
	}
	_, err = steps.Map(items.Without(custom), remove)
	return err
}

// keepUnreviewed handles a search for data that the API server rejected. That must neither delete data nor fail a healthy
// upgrade, so every object that could hold data is kept, and the next upgrade reviews it again.
func (a *attempt) keepUnreviewed(ctx context.Context, items manifest.Inventory, refusal *cause.Cause) (unreviewed []retention.Entry, err error) {
	for _, item := range items.Where(func(item manifest.Item) bool { return a.Applier.NeedsSearch(item.Ref) }) {
		unreviewed = append(unreviewed, a.unreviewedEntry(item, refusal))
		if err := a.Applier.RemoveOwnerReferences(ctx, item.Ref, v1.ReasonApplyFailed); err != nil {
			return nil, err
		}
	}
	return unreviewed, nil
}

func (r *Release) unreviewedEntry(item manifest.Item, refusal *cause.Cause) retention.Entry {
	return retention.Entry{Ref: item.Ref, Reason: r.Applier.Message(cause.New("", "it could not be checked for data: %v", refusal))}
}
