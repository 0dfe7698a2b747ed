package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/render"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/rollout"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	hub "github.com/operatormanager/operator-manager/pkg/internal/release/fleet"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
	"github.com/operatormanager/operator-manager/pkg/internal/store/members"
	"github.com/operatormanager/operator-manager/pkg/internal/store/rollouts"
)

const (
	renderWorkers = 2
	renderTimeout = 2 * time.Minute
)

// Planner runs pre-flights on this machine, with the hub's code and the members' Secrets. It stores nothing.
type Planner struct {
	client   *Client
	members  []members.Member
	hub      *hub.Hub
	renderer *render.Pool
}

// NewPlanner reads the members. The caller must Close it.
func (c *Client) NewPlanner(ctx context.Context, settings members.Settings) (_ *Planner, err error) {
	p := &Planner{client: c}
	if p.members, err = members.List(ctx, c.Hub.Cluster, settings); err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p.renderer = render.NewPool(program, renderWorkers, renderTimeout)
	p.hub = hub.NewHub(ctx, hub.Options{
		Secrets: hub.SecretsOf(c.Hub.Cluster), Namespaces: settings.Namespaces, Sources: source.Settings{Keychain: source.PersonalLogins{}},
		Renderer: p.renderer, Clock: clock.RealClock{}, Enqueue: func(string) {},
	})
	return p, nil
}

// Close stops the render workers.
func (p *Planner) Close() { p.renderer.Close() }

// Plan plans each roll-out's manifest in every member that it selects. progress is called as each of those plans is made.
func (p *Planner) Plan(ctx context.Context, objects []*unstructured.Unstructured, progress func(rollout, member string)) (previews []*rollout.Preview, err error) {
	var all []*preflight
	for _, object := range objects {
		r, err := p.admit(ctx, object)
		if err != nil {
			return nil, err
		}
		next, err := p.newPreflight(ctx, r, progress)
		if err != nil {
			return nil, err
		}
		all = append(all, next)
		next.check(ctx, nil)
	}
	for i, one := range all {
		beside := broughtBy(slices.Delete(slices.Clone(all), i, i+1))
		one.check(ctx, beside)
		if err := p.includeApplied(ctx, objects[i], one, beside); err != nil {
			return nil, err
		}
		previews = append(previews, one.preview())
	}
	return previews, ctx.Err()
}

// includeApplied adds the data that is destroyed if `kubectl apply` leaves fields of the roll-out which its file lacks.
func (p *Planner) includeApplied(ctx context.Context, object *unstructured.Unstructured, planned *preflight, beside map[string]planner.Brought) error {
	live, err := p.client.Hub.Cluster.Client.GetFull(ctx, manifest.RefOf(object))
	if live == nil {
		return err
	}
	outcomes, err := planner.AfterKubectlApply(live, object)
	if err != nil {
		return err
	}
	for _, outcome := range outcomes {
		r, err := p.admit(ctx, outcome)
		if err != nil || equality.Semantic.DeepEqual(r.Spec, planned.rollout.Spec) {
			// A spec that is refused destroys nothing.
			continue
		}
		// A login goes only to a source that the file names together with it.
		r.Spec.SourceSecretRef, r.Spec.Template.Spec.SecretRef = planned.rollout.Spec.SourceSecretRef, planned.rollout.Spec.Template.Spec.SecretRef
		if applied, err := p.newPreflight(ctx, r, planned.progress); err == nil {
			applied.check(ctx, beside)
			planned.includeApplied(applied)
		}
	}
	return nil
}

// archive returns the archive that the hub would roll out.
func (p *Planner) archive(ctx context.Context, r *v1.OperatorRollout) (*v1.PinnedArchive, error) {
	if !rollout.NeedsSource(r) {
		return r.Status.Archive, nil
	}
	found, err := source.AwaitFetch(ctx, func() (*v1.PinnedArchive, error) {
		found, _, err := p.hub.Resolve(ctx, r, time.Time{})
		return found, err
	})
	if c := cause.From(err); c != nil {
		return nil, errors.New(c.Reason + ": " + c.Message(nil))
	}
	return rollout.ChooseArchive(r, found), err
}

// admit returns the roll-out as the hub's API server would store it, with the status of the one that exists.
func (p *Planner) admit(ctx context.Context, object *unstructured.Unstructured) (*v1.OperatorRollout, error) {
	cluster := p.client.Hub.Cluster
	if _, err := cluster.APIs.Refresh(ctx); err != nil {
		return nil, err
	}
	admitted, err := planner.Admit(ctx, cluster, rollouts.Resource, object)
	if kube.IsAPIMissing(err) {
		return nil, ErrNoHub
	} else if err != nil {
		return nil, fmt.Errorf("cannot plan %s: %w", object.GetName(), err)
	}
	r := &v1.OperatorRollout{}
	return r, runtime.DefaultUnstructuredConverter.FromUnstructured(admitted.Object, r)
}
