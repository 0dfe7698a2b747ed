package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/status"
	"github.com/operatormanager/operator-manager/pkg/internal/core/upgrade"
	"github.com/operatormanager/operator-manager/pkg/internal/release/dryrun"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
)

// destructivePlanLifetime is the longest that a pending plan which may destroy data is shown without being recomputed.
const destructivePlanLifetime = time.Minute

// windowRecheck is how often the clock is read while an upgrade awaits a window.
const windowRecheck = time.Minute

// pendingPlan holds what is needed to decide when status.pendingPlan must be recomputed. The plan's ID is not enough, because
// it stays the same when the cluster changes.
type pendingPlan struct {
	id       string
	expires  time.Time
	refusals []*cause.Cause
	// unplanned are the Operators that would react to this change but could not be planned, so the plan omits their impact.
	unplanned []string
}

func (p pendingPlan) isCurrent(ctx context.Context, id string, now time.Time) bool {
	cleared := func(refusal *cause.Cause) bool { return refusal.StillApplies != nil && !refusal.StillApplies(ctx) }
	return p.id == id && now.Before(p.expires) && !slices.ContainsFunc(p.refusals, cleared)
}

// awaitGoAhead blocks an attempt until its plan has been approved and a window is open, as far as the spec asks for those. The
// attempt then requires the same chart and values digests as the plan.
func (p *pass) awaitGoAhead(ctx context.Context, observed *observation) (checkpoint.Audit, error) {
	id, err := dryrun.ID(ctx, p.release, observed.inputs.Digests)
	if err != nil {
		return checkpoint.Audit{}, err
	}
	notBefore, err := p.release.NotBefore()
	if err != nil {
		return checkpoint.Audit{}, err
	}
	approved, waived := p.operator.Annotations[v1.ApproveAnnotation] == id, p.operator.Annotations[v1.WaiveWindowAnnotation] == id
	if waived {
		notBefore = time.Time{}
	}
	needsApproval := p.operator.Spec.Approval == v1.ApprovalManual && !approved
	if !needsApproval && notBefore.IsZero() {
		return p.audit(id, approved || waived), nil
	}
	if err := p.refreshPendingPlan(ctx, observed, id); err != nil {
		return checkpoint.Audit{}, err
	}
	pending := p.status.PendingPlan
	if pending.NotBefore = nil; !notBefore.IsZero() {
		pending.NotBefore = &metav1.Time{Time: notBefore}
		// A timer does not run while the node sleeps, and does not notice when its clock is set.
		p.requeueBy(p.clock.Now().Add(min(notBefore.Sub(p.clock.Now()), windowRecheck)))
	}
	awaiting := cause.New(v1.ReasonAwaitingWindow, "Plan %s %s. It waits for the window that opens at %s. To begin now, run: kubectl operators approve %s --now",
		id, p.describePendingPlan(), notBefore.Format(time.RFC3339), p.operator.Name)
	if needsApproval && p.approvalsEnforced {
		awaiting = cause.New(v1.ReasonAwaitingApproval, "Plan %s %s. Read status.pendingPlan, then have an approver run: kubectl operators approve %s --plan %[1]s",
			id, p.describePendingPlan(), p.operator.Name)
	} else if needsApproval {
		awaiting = cause.New(v1.ReasonAwaitingApproval, "Plan %s %s. Read status.pendingPlan, then run: kubectl annotate --overwrite op %s %s=%s",
			id, p.describePendingPlan(), p.operator.Name, v1.ApproveAnnotation, id)
	}
	awaiting.Polled = len(p.pendingPlan.refusals) > 0
	return checkpoint.Audit{}, awaiting
}

// audit returns who did what for an attempt. byPerson is false if no annotation released it, so that approved-by is about something else.
func (p *pass) audit(planID string, byPerson bool) checkpoint.Audit {
	audit := checkpoint.Audit{PlanID: planID}
	if byPerson {
		audit.ApprovedBy = status.Approver(p.operator)
		audit.ApproverVerified = p.approvalsEnforced && audit.ApprovedBy != ""
	}
	return audit
}

// onlyUpdateAwaitsWindow reports whether the Operator stays ready, because nobody has edited it and all that waits is a newer version in its range.
func (p *pass) onlyUpdateAwaitsWindow(observed *observation, wait error) bool {
	if c := cause.From(wait); c == nil || c.Reason != v1.ReasonAwaitingWindow || observed.Release != lifecycle.Deployed || !observed.Intact {
		return false
	}
	// After a failed attempt, becoming ready would start a new round.
	deployed, wanted := observed.head.Progress.Inputs, observed.inputs.Digests
	return p.status.Attempts == 0 && !deployed.Intermediate && deployed.Spec == wanted.Spec && deployed.Values == wanted.Values && deployed.Options == wanted.Options
}

// refreshPendingPlan makes status.pendingPlan anew, unless it is current.
func (p *pass) refreshPendingPlan(ctx context.Context, observed *observation, id string) error {
	if pending := p.status.PendingPlan; pending == nil || pending.ID != id || !p.pendingPlan.isCurrent(ctx, id, p.clock.Now()) {
		inputs, err := p.attemptInputs(ctx, observed)
		if err != nil {
			return err
		}
		newPlan, refusals, err := dryrun.Plan(ctx, p.release, inputs)
		if err != nil {
			return err
		}
		if err := planner.AddEffectsOnOthers(ctx, p.plannerSettings, p.operators, p.operator, newPlan, p.status.UpgradeSteps); err != nil {
			return err
		}
		p.status.PendingPlan = newPlan.Pending()
		if shown := p.status.DataInPlan; shown == nil || shown.ID != newPlan.ID || p.operator.Spec.Approval != v1.ApprovalManual {
			if shown != nil && shown.ID == p.operator.Annotations[v1.ApproveAnnotation] {
				p.status.DataInApprovedPlan = shown
			}
			p.status.DataInPlan = newPlan.DataShown()
		}
		p.pendingPlan = pendingPlan{id: newPlan.ID, expires: p.clock.Now().Add(p.pendingPlanLifetime(newPlan)), refusals: refusals, unplanned: newPlan.Unplanned}
	}
	p.requeueBy(p.pendingPlan.expires)
	return nil
}

func (p *pass) describePendingPlan() string {
	pending := p.status.PendingPlan
	step := fmt.Sprintf("installs %s %s", pending.To.Name, pending.To.Version)
	if pending.From != nil {
		verb := "upgrades"
		if upgrade.Direction(*pending.From, pending.To) < 0 {
			verb = "downgrades"
		}
		step = fmt.Sprintf("%s %s from %s to %s", verb, pending.To.Name, pending.From.Version, pending.To.Version)
		if pending.From.Name == pending.To.Name && pending.From.Version == pending.To.Version {
			step = fmt.Sprintf("upgrades the release, which stays at %s %s", pending.To.Name, pending.To.Version)
		}
	}
	if len(p.pendingPlan.refusals) > 0 {
		step += ", and would be refused with " + p.pendingPlan.refusals[0].Reason
	}
	if len(p.pendingPlan.unplanned) > 0 {
		step += ". What Operator " + strings.Join(p.pendingPlan.unplanned, ", ") + " then does could not be planned, and may destroy data"
	}
	return step
}

// pendingPlanLifetime returns how long the pending plan stays current. What it destroys depends on objects that the
// manager does not watch, and on other Operators, so a plan that does or may destroy data is recomputed sooner.
func (p *pass) pendingPlanLifetime(pending *plan.Plan) time.Duration {
	if len(pending.DataDestroyed) > 0 || pending.LeavesOnCondition() || planner.MayAffectOthers(p.operator, pending) {
		return min(p.operator.Spec.Interval.Duration, destructivePlanLifetime)
	}
	return p.operator.Spec.Interval.Duration
}

// keepsPendingPlan reports whether the pending plan should stay in the status, because the source is only being polled for changes.
func (p *pass) keepsPendingPlan(observed *observation) bool {
	return p.status.PendingPlan != nil && p.status.Rollback == nil && observed.Release != lifecycle.Settling && p.status.ObservedGeneration == p.operator.Generation && cause.Is(observed.inputs.problem, cause.Waiting)
}
