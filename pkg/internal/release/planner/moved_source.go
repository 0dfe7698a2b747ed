package planner

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
)

const beforeFetch = "if the manager has not fetched the new chart yet"

// includeDeployedChart adds the data that new values destroy in the deployed chart. An edit of a ConfigMap or a Secret takes
// effect at once, but the manager notices that a branch or a range has moved on only after spec.interval.
func (s *Session) includeDeployedChart(ctx context.Context, r *install.Release, chart source.Chart, inputs install.Inputs, result *plan.Plan) error {
	operator, head := r.Applier.Operator, r.Applier.History().Latest()
	if head.Progress == nil || head.Progress.Inputs.Spec != inputs.Digests.Spec || head.Progress.Inputs.Values == inputs.Digests.Values || !s.mayLagBehind(operator, chart) {
		return nil
	}
	return s.includeOlderChart(ctx, operator, *operator.Status.Chart, result, "The source no longer has the deployed chart. The new values are applied to that "+beforeFetch)
}

// includeFetchedChart adds the data that a chart destroys which the manager has fetched, but not yet deployed. It goes on with
// that one as soon as it may, although the source has a newer one by now.
func (s *Session) includeFetchedChart(ctx context.Context, operator *v1.Operator, chart source.Chart, result *plan.Plan) error {
	live, exists := s.Operators.Get(operator.Name)
	if !exists || live.Status.Chart == nil || !equality.Semantic.DeepEqual(live.Spec, operator.Spec) {
		return nil
	}
	var fetched v1.ChartInfo
	if pending := live.Status.PendingPlan; pending != nil {
		fetched = pending.To
	} else if round := live.Status.Round; round != nil {
		fetched.Digest = round.Chart
	}
	if fetched.Digest == "" || fetched.Digest == chart.Digest || fetched.Digest == live.Status.Chart.Digest {
		return nil
	}
	return s.includeOlderChart(ctx, operator, fetched, result, "The manager is still trying a chart that the source has since replaced. It goes on with that "+beforeFetch)
}

// includeOlderChart adds the data that an upgrade with the older chart destroys. If that cannot be read, it warns of the problem.
func (s *Session) includeOlderChart(ctx context.Context, operator *v1.Operator, older v1.ChartInfo, result *plan.Plan, problem string) error {
	chart, err := s.chart(ctx, source.Request{Operator: atChart(operator, older), ForAttempt: true}, Options{})
	if err != nil || chart.Digest != older.Digest {
		result.Unplanned = append(result.Unplanned, operator.Name)
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s, which could not be planned, and may destroy data. To have it fetched, first run: kubectl operators retry %s", problem, operator.Name))
		return ctx.Err()
	}
	fresh, err := s.nested(ctx, s.settings.expected)
	if err != nil {
		return err
	}
	// An upgrade that cannot be rendered destroys nothing.
	if variant, err := fresh.plan(ctx, operator, Options{}.withChart(chart)); err == nil {
		merge(&result.Impact, plan.Impact{DataDestroyed: variant.DataDestroyed}, beforeFetch)
	}
	return ctx.Err()
}

// mayLagBehind reports whether the change may reach the manager before the chart does. An edit of the spec makes it fetch at once.
func (s *Session) mayLagBehind(operator *v1.Operator, chart source.Chart) bool {
	live, exists := s.Operators.Get(operator.Name)
	polled := !chart.Expires.IsZero()
	if !exists || !polled || operator.Status.Chart == nil || !equality.Semantic.DeepEqual(live.Spec, operator.Spec) {
		return false
	}
	status := &operator.Status
	fetched := status.Chart.Digest == chart.Digest || (status.Round != nil && status.Round.Chart == chart.Digest) ||
		(status.PendingPlan != nil && status.PendingPlan.To.Digest == chart.Digest)
	return !fetched && sets.KeySet(s.staged).HasAny(source.References(operator)...)
}

// atChart returns a copy of the Operator that asks for the chart's commit or version, as far as those are known.
func atChart(operator *v1.Operator, chart v1.ChartInfo) *v1.Operator {
	operator = operator.DeepCopy()
	switch spec := &operator.Spec; {
	case chart.Commit != "":
		if spec.Git == nil {
			spec.Git = &v1.GitSource{}
		}
		spec.Git.Ref, spec.Version = chart.Commit, ""
	case spec.Version != "" && chart.Version != "":
		source.WithVersion(spec, chart.Version)
	}
	return operator
}
