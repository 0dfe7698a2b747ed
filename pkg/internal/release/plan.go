package release

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crdsafety"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
	"github.com/operatormanager/operator-manager/pkg/internal/source"
	"github.com/operatormanager/operator-manager/pkg/internal/values"
)

const planIDLength = 16

// PlanID identifies the step from the revision that runs to the inputs. It follows from no render, so random values leave
// it alone, and so do failed attempts and their rollbacks.
func (r *Release) PlanID(ctx context.Context, inputs record.Inputs) (string, error) {
	spec := &r.operator.Spec
	// A field may be added only with omitempty, or upgrading the manager would void every approval.
	identity := struct {
		Operator, Release, Chart, Values, Options, CRDSafety string
		From                                                 int
		Adopt, Recreate, Test, DisableHooks                  bool
		// Salt keeps those who can read the ID, and not the Secrets, from trying out guesses at the values.
		Salt []types.UID
	}{
		Operator: r.operator.Name, Release: r.releaseRef().String(), Chart: inputs.Chart, Values: inputs.Values, Options: inputs.Options,
		CRDSafety: string(spec.CRDSafety), Adopt: spec.Adopt, Recreate: spec.Recreate, Test: spec.Test, DisableHooks: spec.DisableHooks,
	}
	if good, found := r.anyHistory().LastGood(); found {
		summary, err := r.Summary(ctx, good)
		if err != nil {
			return "", err
		}
		identity.From = summary.Note.Origin(good)
	}
	for _, ref := range source.SecretValues(r.operator) {
		secret, err := r.Cluster.Get(ctx, ref)
		if err != nil {
			return "", err
		}
		if secret != nil {
			identity.Salt = append(identity.Salt, secret.UID)
		}
	}
	return record.Fingerprint(identity)[:planIDLength], nil
}

// Plan says what Begin and the attempt after it would do, and stores nothing.
// What Begin would refuse is in the plan, and is also given as causes.
func (r *Release) Plan(ctx context.Context, inputs Inputs) (*plan.Plan, []*cause.Cause, error) {
	defer r.claims.drop(r.operator.Name)
	// A second render shows which values are random.
	again, err := r.render(ctx, inputs)
	if err != nil {
		return nil, nil, err
	}
	secrets := r.chartSecrets
	d, err := r.render(ctx, inputs)
	if err != nil {
		return nil, nil, err
	}
	r.chartSecrets = append(r.chartSecrets, secrets...)
	refusals, err := r.refusals(ctx, d)
	if err != nil {
		return nil, nil, err
	}

	c, err := r.newComparison(ctx, d.content)
	if err != nil {
		return nil, nil, err
	}
	c.plan.Action = d.action
	if c.plan.ID, err = r.PlanID(ctx, inputs.Digests); err != nil {
		return nil, nil, err
	}
	c.listHooks(d.action)
	c.listNamespace()
	err = inOrder(
		func() error { return c.compareCRDs(ctx, d) },
		func() error { return c.compareObjects(ctx, again.objects) },
		func() error { return c.listLeftovers(ctx, d.revision.Note.Leftovers) },
		func() error { return c.compareRights(ctx, r.written(d)) },
	)
	for _, refusal := range refusals {
		c.plan.Refusals = append(c.plan.Refusals, plan.Refusal{Reason: refusal.Reason, Message: r.Message(refusal)})
	}
	c.listRisks(&d.safety.Unsafe)
	c.listRisks(&d.safety.Warnings)
	return c.plan, refusals, err
}

// Current says whether the release is deployed from the inputs, so that the manager would not upgrade it.
func (r *Release) Current(ctx context.Context, inputs record.Inputs) (bool, error) {
	head, summary, err := r.Latest(ctx)
	return err == nil && head.Status == record.Deployed && head.Progress != nil && summary.Chart.Name != "" && head.Progress.Inputs.Satisfy(inputs), err
}

// Standing is the plan of a Current release. withDrift has it list where the cluster departs from the deployed revision.
func (r *Release) Standing(ctx context.Context, withDrift bool) (*plan.Plan, error) {
	deployed, err := r.load(ctx, r.History().Latest())
	if err != nil {
		return nil, err
	}
	c, err := r.newComparison(ctx, deployed)
	if err != nil {
		return nil, err
	}
	if withDrift {
		err = c.compareObjects(ctx, nil)
	}
	return c.plan, err
}

// Notes gives the deployed chart's notes, without secrets.
func (r *Release) Notes(ctx context.Context) (string, error) {
	good, found := r.History().LastGood()
	if !found {
		return "", nil
	}
	deployed, err := r.load(ctx, good)
	if err != nil {
		return "", err
	}
	return deployed.secrets(nil).Mask(deployed.revision.Notes()), nil
}

// secrets gives what the revision's Secrets hold, and those of its values that were secret then or are at the given paths.
func (c *content) secrets(paths []string) cause.Secrets {
	return append(values.At(slices.Concat(paths, c.revision.Note.Concealed), c.revision.Values()), manifest.SecretValues(c.all()...)...)
}

// refusals makes all of Begin's checks, going on past those that refuse.
func (r *Release) refusals(ctx context.Context, d *draft) (refusals []*cause.Cause, err error) {
	for _, check := range append([]func() error{r.checkRelease, func() error { return r.planCRDs(ctx, d) }}, r.checks(ctx, d, func() error { return r.checkAPIs(ctx, d) })...) {
		err := check()
		switch refusal := cause.From(err); {
		case err == nil:
		case refusal == nil || refusal.Reason == v1.ReasonApplyFailed:
			// What could not be read cannot be planned.
			return nil, err
		case !slices.ContainsFunc(refusals, func(known *cause.Cause) bool { return r.Message(known) == r.Message(refusal) }):
			refusals = append(refusals, refusal)
		}
	}
	return refusals, nil
}

func (c *comparison) listHooks(action v1.Action) {
	before, after := record.HookEvents(action)
	for _, event := range []record.HookEvent{before, after, record.TestEvent} {
		for _, hook := range c.hooksToRun(c.next, event) {
			c.plan.Hooks = append(c.plan.Hooks, plan.Hook{Event: event.String(), Ref: manifest.RefOf(hook.Object)})
		}
	}
}

func (c *comparison) listNamespace() {
	_, exists := c.Cluster.Namespaces.Get("", c.operator.Spec.Namespace)
	if !exists && !c.next.inventory().Refs().Has(c.namespaceRef()) {
		c.plan.Added = append(c.plan.Added, plan.Object{Ref: c.namespaceRef()})
	}
}

// listLeftovers sorts what the chart drops as prune will.
func (c *comparison) listLeftovers(ctx context.Context, leftovers manifest.Inventory) error {
	for _, item := range leftovers.Where(func(item manifest.Item) bool { return !item.Hook }) {
		live, err := c.client.Get(ctx, item.Ref)
		switch {
		case err != nil:
			return cluster.Explain(err, v1.ReasonApplyFailed, "read", item.Ref)
		case live == nil || (!c.holds(live) && !c.inherits(live)):
		case item.HoldsData():
			c.plan.Kept = append(c.plan.Kept, item.Ref)
		default:
			c.plan.Removed = append(c.plan.Removed, plan.Object{Ref: item.Ref})
		}
	}
	return nil
}

// inherits says whether the object will be the Operator's once it has adopted the release's records.
func (c *comparison) inherits(live *metav1.PartialObjectMetadata) bool {
	return c.mayAdopt(live) && ownership.HolderOf(live).Release == c.operator.Spec.Namespace+"/"+c.operator.ReleaseName()
}

func (c *comparison) listRisks(tally *crdsafety.Tally) {
	c.plan.AtRiskCount += tally.Count()
	for _, finding := range tally.Examples {
		risk := plan.Risk{Ref: finding.Instance}
		for _, harm := range finding.Harms {
			risk.Problems = append(risk.Problems, c.Message(cause.New("", "%v", errors.New(harm.Problem))))
		}
		c.plan.AtRisk = append(c.plan.AtRisk, risk)
	}
}
