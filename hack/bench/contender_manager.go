package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/operatormanager/operator-manager/hack/localmanager"
)

const (
	managerName = "manager"
	// For this long after a CRD is established, the API server may hold each create of its kind for two seconds.
	newCRDPeriod = 5 * time.Second
)

var operatorResource = schema.GroupVersionResource{Group: "operatorcontroller.kubeplus", Version: "v1", Resource: "operators"}

// manager is the built program, driven as a user would: through Operator objects.
type manager struct {
	operators dynamic.ResourceInterface
	pid       int
}

func startManager(ctx context.Context, arena *arena) (contender, error) {
	api, err := localmanager.ExposeAPI(ctx, arena.cluster)
	if err != nil {
		return nil, err
	}
	started, err := localmanager.Start(ctx, arena.cluster, filepath.Join(arena.dir, "manager.log"), localmanager.Options{Args: append(api.Args, arena.settings.managerArgs...)})
	if err != nil {
		return nil, err
	}
	arena.onClose(started.Kill)
	if err := localmanager.AwaitAPI(ctx, arena.cluster); err != nil {
		return nil, err
	}
	if err := idle(ctx, newCRDPeriod); err != nil {
		return nil, err
	}
	return &manager{operators: arena.admin.Resource(operatorResource), pid: started.PID()}, nil
}

func (m *manager) install(ctx context.Context, releases []string, chart chart) error {
	apply := func(ctx context.Context, release string) error {
		spec := map[string]any{"chartURL": chart.url, "namespace": namespace}
		if i := slices.Index(releases, release); chart.chained && i > 0 {
			spec["dependsOn"] = releases[i-1 : i]
		}
		_, err := m.operators.Apply(ctx, release, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": operatorResource.GroupVersion().String(),
			"kind":       "Operator",
			"metadata":   map[string]any{"name": release},
			"spec":       spec,
		}}, metav1.ApplyOptions{FieldManager: "bench"})
		return err
	}
	return submitAndAwait(ctx, m.operators, releases, apply, func(_ watch.EventType, operator *unstructured.Unstructured) (bool, error) {
		state, _, _ := unstructured.NestedString(operator.Object, "status", "status")
		version, _, _ := unstructured.NestedString(operator.Object, "status", "chart", "version")
		if state == "FAILED" {
			return false, fmt.Errorf("the Operator %s failed: %v", operator.GetName(), operator.Object["status"])
		}
		return state == "READY" && version == chart.version, nil
	})
}

func (m *manager) upgrade(ctx context.Context, releases []string, chart chart) error {
	return m.install(ctx, releases, chart)
}

func (m *manager) uninstall(ctx context.Context, releases []string) error {
	remove := func(ctx context.Context, release string) error {
		return m.operators.Delete(ctx, release, metav1.DeleteOptions{})
	}
	return submitAndAwait(ctx, m.operators, releases, remove, func(event watch.EventType, _ *unstructured.Unstructured) (bool, error) {
		return event == watch.Deleted, nil
	})
}

func (m *manager) footprint() footprint {
	return footprint{user: localmanager.User, controllers: []int{m.pid}}
}
