package main

import (
	"context"
	"path/filepath"
	"time"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/hack/process"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

const (
	managerName = "manager"
	// For this long after a CRD is established, the API server may hold each create of its kind for two seconds.
	newCRDPeriod = 5 * time.Second
)

// manager is the built program, driven as a user would: through Operator objects.
type manager struct {
	controlled
	arena   *arena
	args    []string
	process *process.Process
}

func startManager(ctx context.Context, arena *arena) (*manager, error) {
	api, err := localmanager.ExposeAPI(ctx, arena.cluster)
	if err != nil {
		return nil, err
	}
	m := &manager{
		controlled: controlled{arena.admin.Resource(v1.GroupVersion.WithResource("operators")), v1.GroupVersion.WithKind("Operator")},
		arena:      arena, args: append(api.Args, arena.settings.managerArgs...),
	}
	arena.onClose(func() { m.process.Kill() })
	if err := m.launch(ctx); err != nil {
		return nil, err
	}
	if err := localmanager.AwaitAPI(ctx, arena.cluster); err != nil {
		return nil, err
	}
	return m, idle(ctx, newCRDPeriod)
}

func (m *manager) launch(ctx context.Context) (err error) {
	m.process, err = localmanager.Start(ctx, m.arena.cluster, filepath.Join(m.arena.dir, "manager.log"), localmanager.Options{Args: m.args})
	return err
}

// stop lets the manager give up its lease.
func (m *manager) stop() { m.process.Terminate(time.Minute) }

// prepare does nothing: the manager fetches its charts on the clock.
func (m *manager) prepare(context.Context, ...chart) error { return nil }

func (m *manager) deploy(ctx context.Context, releases []release) error {
	return m.apply(ctx, ordersFor(releases, operatorSpec), isReady)
}

func operatorSpec(r release) map[string]any {
	return withoutEmpty(map[string]any{"chartURL": r.chart.url, "namespace": r.namespace}, r.values, r.dependsOn)
}

// withoutEmpty adds the two fields that both controllers name alike, where they are set.
func withoutEmpty[T any](spec, values map[string]any, dependsOn []T) map[string]any {
	if len(values) > 0 {
		spec["values"] = values
	}
	if len(dependsOn) > 0 {
		spec["dependsOn"] = dependsOn
	}
	return spec
}

func (m *manager) footprint() footprint {
	return footprint{user: localmanager.User, controllers: []int{m.process.PID()}}
}
