package release

import (
	"context"
	"slices"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// quickObjects is the size of a chart that is applied so quickly that announcing it would only cost a write.
const quickObjects = 16

// Announce publishes that an attempt starts, and which CRDs it brings. It is called before the first write, because
// the status is how other Operators know that a CRD is in use.
type Announce func(chart v1.ChartInfo, crds []string) error

// Begin renders and checks the next revision, writes its CRDs, and records it as pending.
// What it refuses, it refuses with nothing written.
func (r *Release) Begin(ctx context.Context, inputs Inputs, announce Announce) (err error) {
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if err := r.checkRelease(); err != nil {
		return err
	}
	d, err := r.render(ctx, inputs)
	if err != nil {
		return err
	}
	announceDraft := func() error {
		if len(d.crds) == 0 && len(d.objects) <= quickObjects {
			return nil
		}
		return announce(d.revision.Chart(), crd.Names(d.revision.Note.CRDs))
	}

	err = r.check(ctx, d)
	if c := cause.From(err); c != nil && c.Reason == v1.ReasonMissingAPI && d.action == v1.ActionInstall && len(d.missingCRDs()) > 0 {
		// Another chart may be waiting for these kinds, just as this one waits for its.
		if err := inOrder(announceDraft, func() error { return r.writeCRDs(ctx, d, d.missingCRDs()) }); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return inOrder(
		announceDraft,
		func() error { return r.warnOfHarm(d) },
		func() error { return r.adoptRecords(ctx) },
		func() error { return r.writeCRDs(ctx, d, d.crds) },
		func() error { return r.createNamespace(ctx, d.content) },
		func() error { return r.record(ctx, d) },
	)
}

// check makes every check that needs no write. A missing API is reported after a conflict, since it lets CRDs be created.
func (r *Release) check(ctx context.Context, d *draft) error {
	if err := r.planCRDs(ctx, d); err != nil {
		return err
	}
	unserved := r.checkAPIs(ctx, d)
	if unserved != nil && !cause.Is(unserved, cause.Pending) {
		return unserved
	}
	return inOrder(r.checks(ctx, d, func() error { return unserved })...)
}

// checks are those that follow planCRDs, in order.
func (r *Release) checks(ctx context.Context, d *draft, checkAPIs func() error) []func() error {
	return []func() error{
		func() error { return r.checkNamespaces(d.namespaces(r.operator.Spec.Namespace)...) },
		func() error { return r.carryLeftovers(ctx, d) },
		d.revision.Fit,
		func() error { return r.checkOwnership(ctx, d) },
		checkAPIs,
		func() error { return r.judgeCRDs(ctx, d) },
		func() error { return r.enforceSafety(d) },
	}
}

// namespaces gives those that the draft writes to or holds.
func (d *draft) namespaces(release string) []string {
	inventory := d.inventory()
	names := inventory.Namespaces(release)
	for _, item := range inventory {
		if item.GroupKind() == manifest.Namespace {
			names = append(names, item.Name)
		}
	}
	return names
}

func (d *draft) missingCRDs() []crd.Definition {
	return slices.DeleteFunc(slices.Clone(d.crds), func(c crd.Definition) bool { return d.crdActions[c.Name] != crd.Create })
}

func (r *Release) carryLeftovers(ctx context.Context, d *draft) error {
	earlier, err := r.everything(ctx, d.history)
	d.revision.Note.Leftovers = earlier.Without(d.inventory())
	return err
}

// record stores the draft as the pending revision, and makes it the attempt under way.
func (r *Release) record(ctx context.Context, d *draft) error {
	for _, surplus := range d.history.Surplus() {
		if err := r.Records.Delete(ctx, surplus); err != nil {
			return err
		}
	}
	now := time.Now()
	first := now
	if len(d.history) > 0 {
		first = r.operator.CreationTimestamp.Time
	}
	d.revision.SetDeployTimes(first, now)

	a := r.newAttempt(d.content, record.Head{
		Namespace: r.operator.Spec.Namespace, Release: r.operator.ReleaseName(), Revision: d.revision.Number(), Operator: r.operator.Name,
	}, record.Progress{Operator: r.operator.UID, Inputs: d.revision.Note.Inputs, Action: d.action, Undoes: d.undoes, Started: now, Phase: record.PhasePreHooks})
	a.live = d.live
	if err := a.write(ctx, pendingStatus(d.action), string(d.action)+" under way"); err != nil {
		return err
	}
	r.attempt = a
	return nil
}

func pendingStatus(action v1.Action) record.Status {
	switch action {
	case v1.ActionInstall:
		return record.PendingInstall
	case v1.ActionRollback:
		return record.PendingRollback
	default:
		return record.PendingUpgrade
	}
}
