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
	deployed, err := s.chart(ctx, source.Request{Operator: atDeployedChart(operator), ForAttempt: true}, Options{})
	if err != nil || deployed.Digest != operator.Status.Chart.Digest {
		result.Unplanned = append(result.Unplanned, operator.Name)
		result.Warnings = append(result.Warnings, fmt.Sprintf("The source no longer has the deployed chart. The new values are applied to that %s, "+
			"which could not be planned, and may destroy data. To have it fetched, first run: kubectl operators retry %s", beforeFetch, operator.Name))
		return ctx.Err()
	}
	// An upgrade that cannot be rendered destroys nothing.
	if variant, err := s.planWithChart(ctx, operator, deployed, s.settings.expected, Options{}); err == nil {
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

// atDeployedChart returns a copy of the Operator that asks for the commit or the version that is deployed.
func atDeployedChart(operator *v1.Operator) *v1.Operator {
	operator = operator.DeepCopy()
	switch spec, deployed := &operator.Spec, operator.Status.Chart; {
	case deployed.Commit != "":
		if spec.Git == nil {
			spec.Git = &v1.GitSource{}
		}
		spec.Git.Ref, spec.Version = deployed.Commit, ""
	case spec.Version != "":
		source.WithVersion(spec, deployed.Version)
	}
	return operator
}
