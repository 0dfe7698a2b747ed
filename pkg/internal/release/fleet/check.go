package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/rollout"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
)

// Checked is the outcome of planning a member's Operator.
type Checked struct {
	// Obstacle is the state of a member that cannot be written to now, or "". Message says why, or what else a person should know.
	Obstacle v1.MemberState
	Message  string
	// Plan is nil if the obstacle has prevented one.
	Plan *plan.Plan
	// Brings is what the plan brings to the member. Only CheckBeside sets it, since a hub keeps its checks for long.
	Brings planner.Brought

	beside planner.Brought
	live   *v1.Operator
	wanted *rollout.Wanted
}

// IsNew reports whether the member has no Operator of this name yet.
func (c *Checked) IsNew() bool { return c.live == nil }

// Check plans the wanted Operator against the member's own instances. It stores nothing.
func (m *Member) Check(ctx context.Context, r *v1.OperatorRollout, wanted *rollout.Wanted) *Checked {
	c := m.CheckBeside(ctx, r, wanted, planner.Brought{})
	c.Brings = planner.Brought{}
	return c
}

// CheckBeside is Check for one of several roll-outs. beside is what the others may bring first.
func (m *Member) CheckBeside(ctx context.Context, r *v1.OperatorRollout, wanted *rollout.Wanted, beside planner.Brought) *Checked {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &Checked{wanted: wanted, beside: beside}
	if err := m.check(ctx, r, c); err != nil {
		c.Obstacle, c.Message = ObstacleOf(err)
	}
	if strings.Contains(c.Message, "cannot impersonate") {
		c.Plan, c.Message = nil, "The hub may not act as the template's serviceAccountName there, and so cannot plan. Join it again with --impersonate."
	}
	return c
}

func (m *Member) check(ctx context.Context, r *v1.OperatorRollout, c *Checked) (err error) {
	if c.live, err = m.read(ctx, r.Name); err != nil {
		return err
	}
	if c.Obstacle, c.Message = observe(c.live).Obstacle(r.Spec.TakeOver); c.Obstacle != "" {
		// The hub writes to a held member as soon as somebody there resumes it. It is held whether or not it can be planned.
		if c.Obstacle == v1.MemberHeld && c.live.DeletionTimestamp == nil {
			if _, err := m.plan(ctx, r, c); err == nil {
				c.Message = strings.TrimSpace(c.Message + " " + notesOn(c.Plan))
			}
		}
		return nil
	}
	session, err := m.plan(ctx, r, c)
	if err != nil {
		return err
	}

	unmet := slices.DeleteFunc(slices.Clone(c.wanted.Spec.DependsOn), func(name string) bool {
		dependency, found := session.Operators.Get(name)
		return found && dependency.Status.Status == v1.StateReady
	})
	// What a dependency has yet to bring can be a kind, or an object that the chart reads.
	refusals := slices.DeleteFunc(slices.Clone(c.Plan.Refusals), func(refusal plan.Refusal) bool {
		return len(unmet) > 0 && slices.Contains([]string{v1.ReasonMissingAPI, v1.ReasonRenderFailed, v1.ReasonSourceNotFound}, refusal.Reason)
	})
	switch {
	case len(refusals) > 0:
		c.Obstacle, c.Message = v1.MemberRefused, refusals[0].String()
	case len(c.Plan.Refusals) > 0:
		c.Obstacle, c.Message = v1.MemberWaiting, "It cannot be planned until these Operators are ready there: "+cause.List(unmet)+"."
	default:
		c.Message = notesOn(c.Plan)
	}
	return nil
}

// plan sets c.Plan, and returns the session that has made it.
func (m *Member) plan(ctx context.Context, r *v1.OperatorRollout, c *Checked) (*planner.Session, error) {
	session, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	next := c.wanted.Apply(r.Name, c.live, m.stamp(r))
	if c.Plan, err = session.PlanUpdate(ctx, next, planner.Options{ReadChart: m.hub.chartReader(r, session), Beside: c.beside}); err != nil {
		return nil, err
	}
	c.Brings = session.BroughtBy(c.Plan)
	c.Plan.Rendered = nil
	return session, nil
}

func notesOn(planned *plan.Plan) string {
	var notes []string
	if len(planned.DataDestroyed) > 0 {
		notes = append(notes, "Its plan destroys data: "+cause.List(planned.DataDestroyed)+".")
	}
	if len(planned.Steps) > 1 {
		notes = append(notes, fmt.Sprintf("Only the step to %s was planned. Unchecked: %s.", planned.Steps[0], strings.Join(planned.Steps[1:], ", ")))
	}
	return strings.Join(notes, " ")
}

// ObstacleOf returns the state in which an error leaves a member, with a message that stays the same while the cause does.
func ObstacleOf(err error) (v1.MemberState, string) {
	describe := func(format string, err error) string { return cause.New("", format, err).Message(nil) }
	switch class := kube.Classify(err); {
	case kube.IsAPIMissing(err):
		return v1.MemberNoManager, "It does not serve the kind Operator. Install the manager there."
	case len(kube.UnknownFields(err)) > 0:
		return v1.MemberNoManager, describe("Its manager is too old for this roll-out: %v. Upgrade that manager.", kube.UnknownFieldsError(kube.UnknownFields(err)))
	case apierrors.IsUnauthorized(err):
		return v1.MemberUnreachable, "It does not accept the hub's credentials. Renew its Secret."
	case class == kube.Outage || class == kube.Transient || class == kube.Interrupted:
		return v1.MemberUnreachable, describe("It does not answer: %v.", rootOf(err))
	case class == kube.Conflict:
		return v1.MemberWaiting, "Its Operator has changed meanwhile, and is planned again."
	default:
		return v1.MemberRefused, describe("%v.", err)
	}
}

// rootOf drops the request and the local port from the error of a connection.
func rootOf(err error) error {
	if _, ofConnection := errors.AsType[*url.Error](err); ofConnection {
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
	}
	return err
}
