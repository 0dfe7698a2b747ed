package fleet

import (
	"context"
	"slices"

	"k8s.io/client-go/util/workqueue"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/rollout"
	hub "github.com/operatormanager/operator-manager/pkg/internal/release/fleet"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
	"github.com/operatormanager/operator-manager/pkg/internal/store/members"
)

const plansAtOnce = 8

// preflight is the plans of one roll-out.
type preflight struct {
	hub      *hub.Hub
	rollout  *v1.OperatorRollout
	progress func(rollout, member string)
	archive  v1.PinnedArchive
	stages   []rollout.StagePreview
	// targets has an entry for every member of the fleet.
	targets []target
}

type target struct {
	member members.Member
	// wanted is nil unless the member is in a stage, and outcome unless it is selected and checked.
	wanted  *rollout.Wanted
	outcome *rollout.Group
	brings  planner.Brought
}

func (p *Planner) newPreflight(ctx context.Context, r *v1.OperatorRollout, progress func(rollout, member string)) (*preflight, error) {
	layout, err := rollout.NewLayout(&r.Spec)
	if err != nil {
		return nil, err
	}
	archive, err := p.archive(ctx, r)
	if err != nil {
		return nil, err
	}
	template, err := rollout.NewTemplate(rollout.Content{Template: r.Spec.Template, Overrides: r.Spec.Overrides, Archive: *archive})
	if err != nil {
		return nil, err
	}
	f := &preflight{hub: p.hub, rollout: r, progress: progress, archive: *archive}
	for _, stage := range layout.Stages {
		f.stages = append(f.stages, rollout.StagePreview{Name: stage.Name, Members: []string{}})
	}
	for _, member := range p.members {
		next := target{member: member}
		stage, selected := layout.Place(member.Labels)
		if at := slices.IndexFunc(f.stages, func(known rollout.StagePreview) bool { return known.Name == stage }); at >= 0 {
			f.stages[at].Members = append(f.stages[at].Members, member.Name)
			if next.wanted, err = template.For(member.Labels); err != nil {
				return nil, err
			}
		} else if selected {
			next.outcome = &rollout.Group{State: v1.MemberUnstaged, Message: rollout.UnstagedMessage}
		}
		f.targets = append(f.targets, next)
	}
	return f, nil
}

// check plans the members that have no plan yet, and again those to which other roll-outs bring something.
func (f *preflight) check(ctx context.Context, beside map[string]planner.Brought) {
	workqueue.ParallelizeUntil(ctx, plansAtOnce, len(f.targets), func(i int) {
		t := &f.targets[i]
		if t.wanted == nil || (t.outcome != nil && beside[t.member.Name].IsEmpty()) {
			return
		}
		defer f.progress(f.rollout.Name, t.member.Name)
		client, err := f.hub.Connect(ctx, t.member)
		if err != nil {
			t.outcome = &rollout.Group{State: v1.MemberUnreachable, Message: err.Error()}
			return
		}
		checked := client.CheckBeside(ctx, f.rollout, t.wanted, beside[t.member.Name])
		t.outcome, t.brings = &rollout.Group{State: checked.Obstacle, Message: checked.Message, Plan: checked.Plan}, checked.Brings
	})
}

// broughtBy returns what the roll-outs bring, by member.
func broughtBy(all []*preflight) map[string]planner.Brought {
	brought := map[string]planner.Brought{}
	for _, f := range all {
		for _, t := range f.targets {
			brought[t.member.Name] = brought[t.member.Name].With(t.brings)
		}
	}
	return brought
}

func (f *preflight) includeApplied(applied *preflight) {
	for i, other := range applied.targets {
		switch t := &f.targets[i]; {
		case other.outcome == nil || other.outcome.Plan == nil || len(other.outcome.Plan.DataDestroyed) == 0:
		case t.outcome == nil || t.outcome.Plan == nil:
			// The file leaves this member out, and the fields that stay do not.
			t.outcome = other.outcome
		default:
			planner.IncludeApplied(t.outcome.Plan, other.outcome.Plan)
		}
	}
}

func (f *preflight) preview() *rollout.Preview {
	preview := &rollout.Preview{Rollout: f.rollout.Name, Archive: f.archive, Stages: f.stages, Groups: []*rollout.Group{}}
	for _, t := range f.targets {
		if t.outcome != nil {
			preview.Add(t.member.Name, *t.outcome)
		}
	}
	return preview
}
