// Package dryrun computes the plan for one release: what an install or upgrade would change, and what would make it fail. It uses
// the same render and checks as package install, plus server-side dry runs, and persists nothing. Effects on other Operators
// belong in package planner.
package dryrun

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

const idLength = 16

// ID returns the ID of the plan that leads from the deployed revision to the inputs.
// It does not depend on a render, so random values do not change it. Neither do failed attempts and their rollbacks.
func ID(ctx context.Context, r *install.Release, inputs checkpoint.Digests) (string, error) {
	spec := &r.Applier.Operator.Spec
	// A field may be added only with omitempty, or upgrading the manager would invalidate every approval.
	identity := struct {
		Operator, Release, Chart, Values, Options, CRDSafety string
		From                                                 int
		Adopt, Recreate, Test, DisableHooks                  bool
		// Salt keeps someone who can read the ID but not the Secrets from brute-forcing the values.
		Salt []types.UID
		// RolledBack keeps the approval of an upgrade from applying again after a person has gone back.
		RolledBack int `json:",omitempty"`
	}{
		Operator: r.Applier.Operator.Name, Release: r.Applier.Owner().ReleaseRef().String(), Chart: inputs.Chart, Values: inputs.Values, Options: inputs.Options,
		CRDSafety: string(spec.CRDSafety), Adopt: spec.Adopt, Recreate: spec.Recreate, Test: spec.Test, DisableHooks: spec.DisableHooks,
	}
	if good, found := r.Applier.AnyHistory().LastGood(); found {
		summary, err := r.Revisions.Summary(ctx, good)
		if err != nil {
			return "", err
		}
		identity.From, identity.RolledBack = summary.Note.Origin(good), summary.Note.RequestedAs
	}
	for _, ref := range source.SecretValues(r.Applier.Operator) {
		secret, err := r.Applier.AsManager.Get(ctx, ref)
		if err != nil {
			return "", err
		}
		if secret != nil {
			identity.Salt = append(identity.Salt, secret.UID)
		}
	}
	return checkpoint.Fingerprint(identity)[:idLength], nil
}

// Plan returns what install.Release.Begin and the attempt after it would do, and persists nothing.
// The checks that would fail are listed in the plan, and are also returned as causes.
func Plan(ctx context.Context, r *install.Release, inputs install.Inputs) (*plan.Plan, []*cause.Cause, error) {
	// A second render shows which values are random.
	secondRender, err := r.Render(ctx, inputs)
	if err != nil {
		return nil, nil, err
	}
	d, err := r.Render(ctx, inputs)
	if err != nil {
		return nil, nil, err
	}
	if d.PlanID, err = ID(ctx, r, inputs.Digests); err != nil {
		return nil, nil, err
	}
	return planDraft(ctx, r, d, secondRender)
}

// PlanRollback is Plan for going back to an earlier revision.
func PlanRollback(ctx context.Context, r *install.Release, revision int) (*plan.Plan, error) {
	d, err := r.DraftRollback(ctx, revision)
	if err != nil {
		return nil, err
	}
	result, _, err := planDraft(ctx, r, d, d)
	return result, err
}

func planDraft(ctx context.Context, r *install.Release, d, secondRender *install.Draft) (*plan.Plan, []*cause.Cause, error) {
	refusals, err := r.Refusals(ctx, d)
	if err != nil {
		return nil, nil, err
	}

	c, err := newComparison(ctx, r, d.Content)
	if err != nil {
		return nil, nil, err
	}
	c.plan.Action, c.secrets = d.Action, append(c.secrets, secretsOf(secondRender.Content, nil)...)
	c.plan.ID, c.plan.Rendered = d.PlanID, renderedOf(d.Content, d.Content.HooksToRun(&r.Applier.Operator.Spec, d.Events()...))
	for _, definition := range d.CRDs {
		c.plan.Rendered.APIVersions = append(c.plan.Rendered.APIVersions, definition.APIVersions()...)
	}
	c.plan.Rendered.WrittenCRDs, c.plan.Rendered.Secrets, c.plan.Rendered.LookedUp = d.WrittenCRDs(), c.secrets, r.LookedUp
	c.fieldHistory = r.FieldHistory(ctx, d.Content, d.Action)
	for _, warning := range d.Warnings {
		c.plan.Warnings = append(c.plan.Warnings, warning.Message(c.secrets))
	}
	c.listHooks(d)
	c.listNamespace()
	err = steps.InOrder(
		func() error { return c.compareCRDs(ctx, d) },
		func() error { return c.compareObjects(ctx, secondRender.Content.Objects) },
		func() (err error) { refusals, err = c.reportDryRuns(ctx, d, refusals); return err },
		func() error { return c.listDropped(ctx, d) },
		func() error { return c.listReplaced(ctx, d) },
		func() error { return c.listLeftWithoutOperator(ctx) },
		func() error { return c.describeUpgrade(ctx, d) },
		func() error {
			return c.compareRights(ctx, d.Content.ObjectsToApply(&r.Applier.Operator.Spec, d.Events()...))
		},
	)
	for _, refusal := range refusals {
		c.plan.Refusals = append(c.plan.Refusals, plan.Refusal{Reason: refusal.Reason, Message: r.Applier.Message(refusal)})
	}
	c.warnOfRollouts()
	c.listRisks(&d.Safety.Unsafe)
	c.listRisks(&d.Safety.Warnings)
	return c.plan, refusals, err
}

func renderedOf(content *revisions.Content, hooks []record.Hook) *plan.Rendered {
	rendered := &plan.Rendered{CRDs: crd.Names(content.Revision.Note.CRDs), OperatedKinds: content.OperatedKinds(), Objects: content.Objects, Inventory: content.Inventory()}
	for _, hook := range hooks {
		rendered.Hooks = append(rendered.Hooks, hook.Object)
	}
	return rendered
}

// IsUpToDateOnceInherited is IsUpToDate for an Operator that is about to inherit its release from another.
func IsUpToDateOnceInherited(r *install.Release, inputs checkpoint.Digests) bool {
	head := r.Applier.AnyHistory().Latest()
	return head.Status == record.Deployed && head.Progress != nil && head.Progress.Inputs.Satisfy(inputs)
}

// IsUpToDate reports whether the release is deployed from the inputs, so that the manager would not upgrade it.
func IsUpToDate(ctx context.Context, r *install.Release, inputs checkpoint.Digests) (bool, error) {
	head, summary, err := r.Revisions.Latest(ctx)
	return err == nil && head.Status == record.Deployed && head.Progress != nil && !summary.Corrupt() && head.Progress.Inputs.Satisfy(inputs), err
}

// PlanUnchanged returns the plan for a release that is up to date.
// With withDrift, it lists how the cluster differs from the deployed revision.
func PlanUnchanged(ctx context.Context, r *install.Release, withDrift bool) (*plan.Plan, error) {
	deployed, err := r.Revisions.Load(ctx, r.Applier.History().Latest())
	if err != nil {
		return nil, err
	}
	c, err := newComparison(ctx, r, deployed)
	if err != nil {
		return nil, err
	}
	if withDrift {
		c.plan.Rendered, c.fieldHistory.HookChanges = renderedOf(deployed, nil), r.Applier.History().Latest().HookChanges()
		err = c.compareObjects(ctx, nil)
	}
	return c.plan, err
}

// Notes returns the deployed chart's rendered NOTES.txt, with secrets masked.
func Notes(ctx context.Context, r *install.Release) (string, error) {
	good, found := r.Applier.History().LastGood()
	if !found {
		return "", nil
	}
	deployed, err := r.Revisions.Load(ctx, good)
	if err != nil {
		return "", err
	}
	return secretsOf(deployed, nil).Mask(deployed.Revision.Notes()), nil
}
