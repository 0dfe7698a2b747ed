package install

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/values"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// maxUnannouncedObjects saves a request for small charts: one with no CRDs and at most this many objects skips the first status write.
const maxUnannouncedObjects = 16

// Announce writes to the status that an attempt starts, and which CRDs it installs.
// It is called before the first write, because other Operators learn from the status that a CRD is in use.
type Announce func(chart v1.ChartInfo, crds []string) error

// Begin renders and checks the revision that follows the previous record, writes its CRDs, and creates its pending record.
// If a check fails, nothing is written, except that an install which lacks an API still creates its missing CRDs.
// confirmInputs returns kube.ErrStale if the inputs have changed since they were read.
func (r *Release) Begin(ctx context.Context, previous record.Head, inputs Inputs, confirmInputs func() error, announce Announce) (err error) {
	defer func() {
		if err != nil {
			r.dropAttempt()
			r.restoreAfterRefusal(ctx, err)
		}
	}()
	if err := r.checkRelease(); err != nil {
		return err
	}
	d, err := r.Render(ctx, inputs)
	if err != nil {
		// The values that Helm 3 ignores may be why the chart does not render.
		r.warn(ignoredValuesWarnings(inputs.IgnoredValues))
		return err
	}
	if r.Applier.History().Latest().UID != previous.UID {
		// A newer record reached the cache after the caller decided to begin, for example one whose create request got no response.
		return kube.ErrStale
	}
	announceDraft := func() error {
		if len(d.CRDs) == 0 && len(d.Content.Objects) <= maxUnannouncedObjects {
			return nil
		}
		return announce(d.Content.Revision.Chart(), crd.Names(d.Content.Revision.Note.CRDs))
	}

	err = r.check(ctx, d)
	if c := cause.From(err); c != nil && c.Reason == v1.ReasonMissingAPI && d.Action == v1.ActionInstall && len(d.missingCRDs()) > 0 {
		// Create the CRDs anyway: another chart may be waiting for them, just as this one waits for that chart's.
		if err := steps.InOrder(announceDraft, func() error { return r.writeCRDs(ctx, d, d.missingCRDs()) }); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := r.awaitSuppliers(ctx, d, confirmInputs); err != nil {
		return err
	}
	r.warn(d.Warnings)
	return steps.InOrder(
		func() error { return r.noteBaseline(ctx, d) },
		announceDraft,
		func() error { return r.warnOfViolations(d) },
		func() error { return r.Revisions.Adopt(ctx) },
		func() error { return r.noteSpared(ctx, d) },
		func() error { return r.noteBeforeCRDWrites(ctx, d) },
		func() error { return r.noteCRDSettings(ctx, d) },
		func() error { return r.writeCRDs(ctx, d, d.CRDs) },
		func() error { return r.Applier.CreateNamespace(ctx, d.Content.Objects) },
		func() error { return r.createRecord(ctx, d) },
	)
}

func (r *Release) warn(warnings []*cause.Cause) {
	for _, warning := range warnings {
		r.Applier.SendWarning(r.Applier.Operator, warning.Reason, r.Applier.Message(warning))
	}
}

// createRecord stores the draft as the pending revision, and makes it the attempt in progress.
func (r *Release) createRecord(ctx context.Context, d *Draft) error {
	if err := r.noteChangedValues(ctx, d); err != nil {
		return err
	}
	for _, surplus := range d.history.Surplus() {
		if err := r.Applier.Records.Delete(ctx, surplus); err != nil {
			return err
		}
	}
	now := r.Applier.Now()
	first := now
	if len(d.history) > 0 {
		first = r.Applier.Operator.CreationTimestamp.Time
	}
	d.Content.Revision.SetDeployTimes(first, now)

	a := r.newAttempt(d.Content, record.Head{
		Namespace: r.Applier.Operator.Spec.Namespace, Release: r.Applier.Operator.ReleaseName(), Revision: d.Content.Revision.Number(), Operator: r.Applier.Operator.Name,
	}, checkpoint.Progress{
		Operator: r.Applier.Operator.UID, Inputs: d.Content.Revision.Note.Inputs, Action: d.Action, Undoes: d.undoes, Started: now, Phase: checkpoint.PhasePreHooks,
		HookChanges: d.history.Latest().HookChanges(), Audit: d.audit, Settling: d.settling,
		RequestedRevision: d.requestedRevision,
	})
	if d.requestedRevision > 0 {
		a.progress.SpecAtRequest = checkpoint.DigestsOf(&r.Applier.Operator.Spec).Spec
	}
	a.ownershipChecks = d.ownershipChecks
	if err := a.writePending(ctx); err != nil {
		return err
	}
	chart := d.Content.Revision.Chart()
	logr.FromContextOrDiscard(ctx).Info("Started an attempt", "action", d.Action, "chart", chart.Name, "version", chart.Version,
		"objects", len(d.Content.Objects), "crds", len(d.CRDs))
	r.attempt = a
	return nil
}

// noteChangedValues records where the draft's values differ from those of the last good revision.
func (r *Release) noteChangedValues(ctx context.Context, d *Draft) error {
	const maxPaths, maxPathRunes = 20, 200
	good, found := d.history.LastGood()
	if !found {
		return nil
	}
	summary, err := r.Revisions.Summary(ctx, good)
	if err != nil {
		return err
	}
	paths := values.ChangedPaths(summary.Values, d.Content.Revision.Values())
	for _, path := range paths[:min(len(paths), maxPaths)] {
		d.audit.ChangedValues = append(d.audit.ChangedValues, fmt.Sprintf("%.*s", maxPathRunes, path))
	}
	return nil
}
