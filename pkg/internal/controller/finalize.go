package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/uninstall"
)

// errFinalized ends the reconcile that removed the Operator's finalizer.
var errFinalized = errors.New("the Operator is finalized")

// finalize carries out the deletion policy, and then removes the finalizer.
func (p *pass) finalize(ctx context.Context) error {
	ctx = p.withRevision(ctx, int(p.operator.Status.Revision))
	// Deleting the Operator CRD deletes every Operator too. Only a read that bypasses the cache can rule that out.
	crdDeleted, err := p.operators.CRDDeleted(ctx, p.operator.Name)
	if err != nil {
		return err
	}
	if err := p.annotateIfOrphaned(ctx); err != nil {
		return err
	}
	policy := deletion.Policy(p.operator, p.applier.DefaultDeletionPolicy)

	p.renewRound(v1.Round{Generation: p.operator.Generation})
	if p.uninstall == nil {
		p.uninstall = uninstall.New(p.release)
	}
	_, _ = p.applier.ReadValues(ctx, p.sources, false) // The values are read only to mask them in messages, so errors do not matter.
	if crdDeleted {
		policy = v1.DeletionOrphan
	}
	outcome, err := p.deleteRelease(ctx, policy, crdDeleted)
	if err == nil {
		err = p.orphanOwnedData(ctx, policy)
	}
	if err == nil {
		return p.removeFinalizer(ctx, outcome)
	}
	if cause.From(err) != nil || errors.Is(err, errAlreadyReported) {
		err = cmp.Or(p.protectWhileWaiting(ctx), err)
	}
	return p.deletionCause(ctx, err)
}

// deleteRelease transfers, orphans or uninstalls the release, and returns a message that describes the outcome.
func (p *pass) deleteRelease(ctx context.Context, policy v1.DeletionPolicy, crdDeleted bool) (outcome string, err error) {
	u := p.uninstall
	outcome = fmt.Sprintf("Deleted under the policy %s.", policy)
	if u.FinishedEarlier() {
		return outcome, nil
	}
	if err := u.DetachData(ctx); err != nil {
		return "", err
	}
	prepare := func() error { return u.Prepare(ctx, policy) }
	switch successor := u.Successor(); {
	case crdDeleted:
		p.logDeletion(ctx, "Orphan", "why", "the Operator CRD is being deleted")
		return outcome, steps.InOrder(prepare, func() error { return u.Orphan(ctx, false) })
	case p.operator.Spec.Suspend:
		p.logDeletion(ctx, lifecycle.Suspend.String())
		return "", cmp.Or(p.release.StopPending(ctx, "the Operator was suspended"), suspended())
	case !p.attemptDue():
		p.logDeletion(ctx, lifecycle.WaitForBackoff.String())
		return "", errAlreadyReported
	case successor != nil:
		p.logDeletion(ctx, "TransferRelease", "successor", successor.Name)
		return fmt.Sprintf("Deleted, and Operator %s has inherited the release.", successor.Name), u.TransferRelease(ctx, successor)
	case policy == v1.DeletionOrphan:
		p.logDeletion(ctx, "Orphan")
		return outcome, steps.InOrder(prepare, func() error { return u.Orphan(ctx, true) })
	}
	p.logDeletion(ctx, "Uninstall", "policy", policy)
	if err := steps.InOrder(prepare, func() error { return p.awaitTurn(ctx) }, func() error { return u.Run(ctx, p.markUninstalled) }); err != nil {
		return "", err
	}
	return strings.TrimSpace(outcome + " " + u.Report(ctx)), nil
}

// orphanOwnedData removes the Operator's owner reference from data. Under the Orphan policy a rejected request only causes a
// warning, because Orphan is the escape hatch when instances cannot be listed.
func (p *pass) orphanOwnedData(ctx context.Context, policy v1.DeletionPolicy) error {
	err := p.uninstall.OrphanOwnedData(ctx, policy)
	if refusal := cause.From(err); refusal != nil && policy == v1.DeletionOrphan {
		p.applier.Warn(v1.ReasonDeleting, "An instance or a claim that names the Operator as its only owner may go with it: %v", refusal)
		return nil
	}
	return err
}

// protectWhileWaiting prepares for what a user may do while a deletion waits: orphan the release, or mark an object as kept.
func (p *pass) protectWhileWaiting(ctx context.Context) error {
	return cmp.Or(p.markers.Restore(ctx, p.operator), p.uninstall.ProtectKept(ctx))
}

// annotateIfOrphaned annotates the Operator if its marker shows a deletion with --cascade=orphan. The annotation is needed because
// the marker is deleted before the Operator.
func (p *pass) annotateIfOrphaned(ctx context.Context) error {
	if deletion.Annotated(p.operator, deletion.OrphanedAnnotation) {
		return nil
	}
	orphaned, err := p.markers.Orphaned(ctx, p.operator)
	if err != nil || !orphaned {
		return err
	}
	return p.annotate(ctx, deletion.OrphanedAnnotation)
}

func (p *pass) markUninstalled(ctx context.Context) error {
	return p.annotate(ctx, deletion.UninstalledAnnotation)
}

// annotate sets the annotation to the Operator's UID.
func (p *pass) annotate(ctx context.Context, annotation string) error {
	if deletion.Annotated(p.operator, annotation) {
		return nil
	}
	return p.patch(ctx, kube.MetadataPatch{Annotations: map[string]string{annotation: string(p.operator.UID)}})
}

// deletionCause changes the reason of a waiting cause to Deleting, or to DeletionBlocked once spec.timeout has passed.
func (p *pass) deletionCause(ctx context.Context, err error) error {
	c := cause.From(err)
	if c == nil || c.Reason == v1.ReasonHookFailed || c.Reason == v1.ReasonApplyFailed || c.Reason == v1.ReasonSuspended {
		return err
	}
	const advice = "Correct that, or set deletionPolicy: Orphan to delete the Operator and leave what is still there."
	switch started := p.operator.DeletionTimestamp.Time; {
	case c.Reason == v1.ReasonDeletionBlocked:
	case p.clock.Now().Before(p.applier.Deadline(started)) || !p.applier.Overdue(ctx, started):
		p.requeueBy(p.applier.Deadline(started))
		c = cause.New(v1.ReasonDeleting, "%v.", c)
	default:
		c = cause.New(v1.ReasonDeletionBlocked, "Not done after %s. %v. %s", p.operator.Spec.Timeout.Duration, c, advice)
	}
	c.Polled = true
	return c
}

func (p *pass) removeFinalizer(ctx context.Context, outcome string) error {
	if err := p.markers.Delete(ctx, p.operator); err != nil {
		return err
	}
	p.journal.RecordDeletion(ctx, p.operator, outcome, p.clock.Now())
	finalizers := slices.DeleteFunc(slices.Clone(p.operator.Finalizers), func(name string) bool { return name == v1.Finalizer })
	// This patch lets the API server delete the Operator, which cancels ctx. Its resource version guards against a concurrent edit.
	if err := p.patch(context.WithoutCancel(ctx), kube.MetadataPatch{Finalizers: &finalizers}); err != nil {
		return err
	}
	p.finalized = true
	log.FromContext(ctx).Info("Removed the finalizer", "outcome", outcome)
	p.events.Send(p.operator, corev1.EventTypeNormal, "Deleted", outcome)
	p.notifier.Deleted(p.operator, outcome)
	return errFinalized
}
