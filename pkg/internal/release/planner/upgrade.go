package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/health"
	"github.com/operatormanager/operator-manager/pkg/internal/core/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/dryrun"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/release/instances"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// warnOfHold warns if a requested rollback would still keep the plan from being applied.
func (s *Session) warnOfHold(result *plan.Plan, operator *v1.Operator, chart source.Chart) {
	live, exists := s.Operators.Get(operator.Name)
	if !exists || live.Status.Rollback == nil {
		return
	}
	if hold := nextHold(*live.Status.Rollback, operator, chart); hold != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("The Operator was rolled back to revision %d on request, so this is applied only once it is resumed.", hold.Revision))
	}
}

// requestedRevision returns the revision to which the manager will go back before it does anything else, or 0.
func (s *Session) requestedRevision(ctx context.Context, r *install.Release, options Options) (int, error) {
	revision, err := s.openRequest(ctx, r, options)
	if revision == 0 {
		return 0, err
	}
	if _, err = r.RollbackTarget(ctx, int(revision)); cause.From(err) != nil {
		return 0, nil //nolint:nilerr // The manager refuses such a request, and then the upgrade is what matters.
	}
	return int(revision), err
}

// openRequest returns the revision of a new request to go back, or of one that only a suspension has delayed. Otherwise it returns 0.
func (s *Session) openRequest(ctx context.Context, r *install.Release, options Options) (int32, error) {
	operator, head := r.Applier.Operator, r.Applier.History().Latest()
	live, exists := s.Operators.Get(operator.Name)
	if !exists {
		return 0, nil
	}
	if lifecycle.AsksForRollback(operator.Annotations, &live.Status) {
		revision, _ := lifecycle.RequestedRevision(operator.Annotations[v1.RollbackAnnotation]) // The manager refuses a malformed one.
		return revision, nil
	}
	hold := live.Status.Rollback
	if hold == nil || !live.Spec.Suspend || lifecycle.CarriesOut(hold, head.Revision, head.Progress) {
		return 0, nil
	}
	deployed, err := r.Revisions.DeployedChart(ctx)
	if err != nil {
		return 0, err
	}
	// A rollback needs no source. But a new source that cannot be read here may well end the hold for the manager.
	chart, err := s.chart(ctx, source.Request{Operator: operator, Deployed: deployed, ForAttempt: true}, options)
	if err != nil && lifecycle.NamesOtherSource(*hold, &operator.Spec) {
		return 0, err
	}
	if nextHold(*hold, operator, chart) == nil {
		return 0, nil
	}
	return hold.Revision, nil
}

func nextHold(hold v1.RollbackHold, operator *v1.Operator, chart source.Chart) *v1.RollbackHold {
	return lifecycle.NextHold(hold, lifecycle.HoldFacts{Spec: &operator.Spec, Chart: chart.FinalDigest})
}

// PlanRollback returns the plan for going back to a revision, and that revision. 0 stands for the last good one before the one that runs.
func (s *Session) PlanRollback(ctx context.Context, operator *v1.Operator, revision int) (_ *plan.Plan, _ int, err error) {
	r, err := s.release(ctx, operator)
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = withMessage(r, err) }()
	if revision == 0 {
		if revision, err = previousRevision(ctx, r); err != nil {
			return nil, 0, err
		}
	}
	result, err := s.planRollback(ctx, r, revision)
	if err != nil {
		return nil, 0, err
	}
	return result, revision, s.includeUnblocked(ctx, result)
}

// planRollback plans going back to a revision, and what follows from it.
func (s *Session) planRollback(ctx context.Context, r *install.Release, revision int) (*plan.Plan, error) {
	result, err := dryrun.PlanRollback(ctx, r, revision)
	if err != nil {
		return nil, err
	}
	operator := r.Applier.Operator
	s.upgrades = append(s.upgrades, result)
	s.settings.expected.RollingBack.Insert(operator.Name)
	defer s.settings.expected.RollingBack.Delete(operator.Name)
	return result, s.includeFollowers(ctx, operator, result)
}

// previousRevision returns the last good revision before the one that runs. A rollback stands for the revision that it restored,
// so that going back twice does not lead to the bad version again.
func previousRevision(ctx context.Context, r *install.Release) (int, error) {
	history := r.Applier.History()
	running, summary, err := r.Revisions.Latest(ctx)
	if summary == nil || err != nil {
		return 0, cmp.Or(err, errors.New("no revision has been deployed"))
	}
	before := running.Revision
	if running.Status == record.Deployed {
		before = summary.Note.Origin(running)
	}
	for _, head := range slices.Backward(history) {
		if head.Revision < before && (head.Status == record.Deployed || head.Status == record.Superseded) && !endedInFailure(r.Applier.Operator, head.Revision) {
			return head.Revision, nil
		}
	}
	return 0, fmt.Errorf("there is no good revision before revision %d\nSee: kubectl operators history %s", before, r.Applier.Operator.Name)
}

// endedInFailure reports whether the history's last word on a revision is a failure. Helm calls any revision that it replaces superseded.
func endedInFailure(operator *v1.Operator, revision int) (failed bool) {
	for _, outcome := range operator.Status.History {
		if int(outcome.Revision) == revision {
			failed = outcome.Outcome == v1.ResultFailed
		}
	}
	return failed
}

// Versions returns the published versions of an Operator's chart.
func (s *Session) Versions(ctx context.Context, operator *v1.Operator) ([]v1.ChartInfo, error) {
	for {
		published, _, err := s.sources.Versions(ctx, source.Request{Operator: operator})
		if !cause.Is(err, cause.Waiting) {
			return published, withMessage(s.engine.NewRelease(operator), err)
		}
		select {
		case <-s.fetched:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// PlanVersion returns the plan for another version of an Operator's chart. What it assumes does not carry over to other plans.
func (s *Session) PlanVersion(ctx context.Context, operator *v1.Operator, version string) (*plan.Plan, error) {
	fresh, err := s.reopen(ctx)
	if err != nil {
		return nil, err
	}
	operator = operator.DeepCopy()
	source.WithVersion(&operator.Spec, version)
	return fresh.Plan(ctx, operator, Options{})
}

// Instances judges an Operator's instances as they are now.
func (s *Session) Instances(ctx context.Context, operator *v1.Operator) (*health.Survey, error) {
	rules, err := health.Compile(operator.Spec.Instances.Health)
	if err != nil {
		return nil, withMessage(s.engine.NewRelease(operator), err)
	}
	return instances.Survey(ctx, s.Cluster, instances.Kinds(s.Cluster, operator, nil), rules)
}
