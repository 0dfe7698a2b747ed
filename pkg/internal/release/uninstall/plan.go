package uninstall

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// Plan returns what deleting the Operator would do, from the same verdicts that the deletion would carry out.
// alsoDeleted is what the deletions of other Operators remove in the meantime. It writes nothing.
func (u *Uninstall) Plan(ctx context.Context, alsoDeleted sets.Set[manifest.Ref]) (*plan.Deletion, error) {
	u.policy, u.alsoDeleted = deletion.Policy(u.applier.Operator, u.applier.DefaultDeletionPolicy), alsoDeleted
	preview := &plan.Deletion{Operator: u.applier.Operator.Name, Policy: u.policy}
	if successor := u.Successor(); successor != nil {
		preview.Successor = successor.Name
		return u.planHandingOn(ctx, preview)
	}
	if err := u.takeInventory(ctx); err != nil {
		return nil, err
	}
	if u.policy == v1.DeletionOrphan {
		for _, item := range u.inventory.Where(func(item manifest.Item) bool { return !item.Hook }) {
			preview.Stay = append(preview.Stay, retention.Entry{Ref: item.Ref, Reason: "it stays under the policy Orphan"})
		}
		return u.planHandingOn(ctx, preview)
	}
	if err := u.findCRDUsers(ctx); err != nil {
		return nil, err
	}
	q := u.reviewRequest()
	q.ReadAll, q.FindAllDependents = true, true
	err := u.expectHooks(ctx, &q)
	if err != nil {
		return nil, err
	}
	if u.review, err = u.applier.Review(ctx, q); err != nil {
		return nil, err
	}

	destroyed := u.review.DataDestroyed()
	preview.DataDestroyed, preview.Cascade = retention.Entries(destroyed), u.review.Cascade()
	preview.LeftWithoutOperator = retention.Entries(u.leftWithoutOperator(ctx))
	preview.KeepsInstances = u.review.Decision.KeepsInstances()
	preview.Stay = u.staying()
	u.listOwnedByOperator(preview, u.review)
	preview.Warnings = append(plan.WarnUnlisted(u.review.UnlistedResources), u.warnOfIdleKeeps(destroyed)...)
	if err := u.blockIfHooksWereSkipped(ctx); cause.From(err) != nil {
		preview.Warnings = append(preview.Warnings, "The deletion will be blocked. "+u.applier.Message(cause.From(err)))
	} else if err != nil {
		return nil, err
	}
	u.listRemovals(preview)
	u.listWaits(preview)
	return preview, u.listHooks(ctx, preview)
}

// warnOfIdleKeeps returns a warning for each kind of keep annotation that does not keep what a user may think it does.
func (u *Uninstall) warnOfIdleKeeps(destroyed []*retention.Object) (warnings []string) {
	if slices.ContainsFunc(destroyed, func(o *retention.Object) bool { return o.KeptOnlyForHelm }) {
		warnings = append(warnings, "Some of this data is deleted despite its helm.sh/resource-policy: keep, which the manager added only to stop Helm. "+
			"To keep an object, annotate it with "+v1.KeepAnnotation+"=true.")
	}
	if len(destroyed) > 0 && ownership.Kept(u.applier.Operator) {
		warnings = append(warnings, "The keep annotation on the Operator does not protect this data once somebody deletes the Operator itself. Set deletionPolicy: Protect for that.")
	}
	if slices.ContainsFunc(u.applier.History(), func(head record.Head) bool { return head.MarkedKeep }) {
		warnings = append(warnings, "The Helm records are deleted despite their keep annotation. Save what you need of them with helm get, or set deletionPolicy: Orphan.")
	}
	return warnings
}

// listOwnedByOperator adds the data whose only owner is the Operator object. In a foreground deletion the garbage collector takes
// it before the manager can act.
func (u *Uninstall) listOwnedByOperator(preview *plan.Deletion, review *apply.Review) {
	when := "at least"
	if u.applier.SearchesAllBeforeRemoval(u.policy) {
		when = "only"
	}
	for _, entry := range plan.Entries(retention.Entries(review.DataOwnedByOperator())).Without(preview.DataDestroyed) {
		entry.Reason = when + " in a foreground deletion, because the Operator object is its last owner"
		preview.DataDestroyed = append(preview.DataDestroyed, entry)
	}
}

// planHandingOn completes the preview of a deletion that leaves the release as it is.
func (u *Uninstall) planHandingOn(ctx context.Context, preview *plan.Deletion) (*plan.Deletion, error) {
	q := apply.ReviewRequest{Request: retention.Request{Action: retention.Uninstall, Policy: v1.DeletionOrphan}, Reason: v1.ReasonDeletionBlocked, FindAllDependents: true}
	review, err := u.applier.Review(ctx, q)
	if refusal := cause.From(err); refusal != nil {
		// Orphan is the way out when something cannot be listed.
		preview.Warnings = append(preview.Warnings, "Data that the Operator object itself owns may be missing here. "+u.applier.Message(refusal))
		return preview, nil
	} else if err != nil {
		return nil, err
	}
	u.listOwnedByOperator(preview, review)
	return preview, nil
}

// expectHooks tells the review what the delete hooks are going to do: take over existing objects of their names, and create kept
// objects, such as a final backup, that need their CRD and their Namespace.
func (u *Uninstall) expectHooks(ctx context.Context, q *apply.ReviewRequest) error {
	_, content, err := u.release.LoadDeleteHooks(ctx)
	if content == nil {
		return err
	}
	q.HooksToRun = sets.New[manifest.Ref]()
	before, after := record.HookEvents(v1.ActionDelete)
	for _, hook := range content.HooksToRun(&u.applier.Operator.Spec, before, after) {
		item := manifest.ItemOf(hook.Object)
		if q.HooksToRun.Insert(item.Ref); u.policy != v1.DeletionDelete || u.applier.ExpectedRelease().Upgraded {
			continue
		}
		// Such a hook is deleted when it has run, even if it is marked keep.
		if !item.Keep || (readiness.RunsToCompletion(item.GroupKind()) && hook.DeleteOnSuccess()) {
			continue
		}
		if name := u.applier.Cluster.APIs.CRDOf(item.GroupKind()); name != "" {
			q.Needed[crd.Ref(name)] = "it is the CRD of " + item.String() + ", a delete hook that is marked keep"
		}
		if item.Namespace != "" {
			q.Needed[manifest.NewRef(manifest.Namespace, "", item.Namespace)] = "it will hold " + item.String() + ", a delete hook that is marked keep"
		}
	}
	return nil
}

// listRemovals groups the objects that the manager itself deletes into the plan's categories.
func (u *Uninstall) listRemovals(preview *plan.Deletion) {
	for _, verdict := range u.review.Decision.Verdicts() {
		switch kind := verdict.GroupKind(); {
		case verdict.Stays() != "":
		case kind == manifest.CRD:
			preview.CRDs = append(preview.CRDs, verdict.Name)
		case verdict.IsInstance(u.review.Decision.Kinds):
			preview.Instances = append(preview.Instances, verdict.Ref)
		case manifest.IsDataKind(kind):
			preview.Data = append(preview.Data, verdict.Ref)
		default:
			preview.Objects = append(preview.Objects, verdict.Ref)
		}
	}
}

func (u *Uninstall) listWaits(preview *plan.Deletion) {
	for _, dependent := range u.applier.Operators.Dependents(u.applier.Operator.Name) {
		if !u.deletedWithParent(dependent) {
			preview.Dependents = append(preview.Dependents, dependent.Name)
		}
	}
	slices.Sort(preview.Dependents)
	if u.policy == v1.DeletionProtect {
		preview.Blockers = refsOf(u.usersInstances())
		for i, entry := range preview.LeftWithoutOperator {
			if slices.Contains(preview.Blockers, entry.Ref) {
				preview.LeftWithoutOperator[i].Reason = "only if the policy is changed, because Protect waits for it"
			}
		}
	}
}

func (u *Uninstall) listHooks(ctx context.Context, preview *plan.Deletion) error {
	_, content, err := u.release.LoadDeleteHooks(ctx)
	if content == nil {
		return err
	}
	before, after := record.HookEvents(v1.ActionDelete)
	for _, event := range []record.HookEvent{before, after} {
		for _, hook := range content.HooksToRun(&u.applier.Operator.Spec, event) {
			item := manifest.ItemOf(hook.Object)
			preview.Hooks = append(preview.Hooks, plan.Hook{Event: event.String(), Ref: item.Ref})
			isData := manifest.IsDataKind(item.GroupKind()) || u.applier.Cluster.APIs.IsCustom(item.GroupKind())
			spared := u.review.Decision.KeepsInstances() && slices.Contains(u.review.Decision.Kinds, u.applier.Cluster.APIs.CRDOf(item.GroupKind()))
			if isData && !spared && !item.Keep && u.policy == v1.DeletionDelete && u.review.Decision.Get(item.Ref) == nil {
				preview.DataDestroyed = append(preview.DataDestroyed, retention.Entry{Ref: item.Ref, Reason: "a " + event.String() + " hook makes it"})
			}
		}
	}
	return nil
}

// afterDependents reclassifies the users of a kind as they will be when the deletion proceeds. The deletion waits for its
// dependents, so a dependent with the policy Delete does not protect a CRD: by then it is being deleted too.
func (u *Uninstall) afterDependents(staying, leaving []string) ([]string, []string) {
	for _, dependent := range u.applier.Operators.Dependents(u.applier.Operator.Name) {
		if i := slices.Index(staying, dependent.Name); i >= 0 && deletion.Policy(dependent, u.applier.DefaultDeletionPolicy) == v1.DeletionDelete {
			staying, leaving = slices.Delete(staying, i, i+1), append(leaving, dependent.Name)
		}
	}
	return staying, leaving
}
