package dryrun

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/values"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/compat"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
)

// comparison fills in a plan by comparing a revision with the cluster.
type comparison struct {
	release   *install.Release
	applier   *apply.Applier
	revisions *revisions.Store

	plan *plan.Plan
	// previous is the last good revision. It has no objects if there is none.
	previous, next *revisions.Content
	// secrets are the secrets of both revisions, which the plan masks.
	secrets      cause.Secrets
	fieldHistory apply.FieldHistory
	// dryRuns are the dry runs that were rejected or skipped.
	dryRuns []dryRunResult
	// recreated are the objects that spec.recreate replaces.
	recreated []manifest.Ref
}

func newComparison(ctx context.Context, r *install.Release, next *revisions.Content) (*comparison, error) {
	c := &comparison{
		release: r, applier: r.Applier, revisions: r.Revisions,
		next: next, previous: &revisions.Content{}, plan: &plan.Plan{Operator: r.Applier.Operator.Name, To: next.Revision.Chart()},
	}
	c.secrets = slices.Concat(r.Applier.ValueSecrets(), r.Applier.Redactor().Chart, secretsOf(next, nil))
	if good, found := r.Applier.AnyHistory().LastGood(); found {
		var err error
		if c.previous, err = r.Revisions.Load(ctx, good); err != nil {
			return nil, err
		}
		c.plan.From = new(c.previous.Revision.Chart())
		c.secrets = append(c.secrets, secretsOf(c.previous, next.Revision.Note.SecretPaths)...)
	}
	slices.Sort(c.secrets)
	c.secrets = slices.Compact(c.secrets)
	c.plan.Images = plan.Images(c.previous.All(), next.All())
	for i, image := range c.plan.Images {
		c.plan.Images[i].Name = r.Applier.ValueSecrets().Mask(image.Name)
	}
	return c, nil
}

// secretsOf returns the data of the revision's Secrets, plus its values that came from Secrets or are at the given paths.
func secretsOf(c *revisions.Content, paths []string) cause.Secrets {
	return append(values.SecretsAt(slices.Concat(paths, c.Revision.Note.SecretPaths), c.Revision.Values()), manifest.SecretValues(c.All()...)...)
}

func (c *comparison) listHooks(d *install.Draft) {
	for _, event := range d.Events() {
		for _, hook := range d.Content.HooksToRun(&c.applier.Operator.Spec, event) {
			c.plan.Hooks = append(c.plan.Hooks, plan.Hook{Event: event.String(), Ref: manifest.RefOf(hook.Object)})
		}
	}
}

func (c *comparison) listNamespace() {
	_, exists := c.applier.Cluster.Namespaces.Get("", c.applier.Operator.Spec.Namespace)
	if !exists && !c.next.Inventory().Refs().Has(c.applier.NamespaceRef()) {
		c.plan.Added = append(c.plan.Added, plan.Object{Ref: c.applier.NamespaceRef()})
	}
}

func (c *comparison) listRisks(tally *compat.Tally) {
	c.plan.AtRiskCount += tally.Count()
	for _, finding := range tally.Examples {
		risk := plan.Risk{Ref: finding.Instance}
		for _, violation := range finding.Violations {
			risk.Problems = append(risk.Problems, c.applier.Message(cause.New("", "%v", errors.New(violation.Problem))))
		}
		c.plan.AtRisk = append(c.plan.AtRisk, risk)
	}
}

// compareRights lists the RBAC permissions that the written objects grant beyond those of the previous revision.
func (c *comparison) compareRights(ctx context.Context, written []*unstructured.Unstructured) error {
	var foreign []*unstructured.Unstructured
	for _, ref := range slices.Concat(plan.ExternalRoles(c.previous.All()), plan.ExternalRoles(written)) {
		role, err := c.applier.AsManager.GetFull(ctx, ref)
		if err != nil {
			return kube.CauseOf(err, v1.ReasonApplyFailed, "read", ref)
		}
		if role != nil {
			foreign = append(foreign, role)
		}
	}
	c.plan.Rights = plan.RightsGained(c.previous.All(), written, foreign)
	for _, right := range c.plan.Rights {
		for i, resource := range right.Resources {
			right.Resources[i] = c.applier.ValueSecrets().Mask(resource)
		}
	}
	return nil
}
