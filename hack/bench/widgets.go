package main

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

const rounds = 5

// widgetPart is an instance of the CRD in charts/widgets, or one of its children.
type widgetPart struct {
	resource schema.GroupVersionResource
	manifest string
}

// The first owns the others. A ReplicaSet has a status, which costs the composition a second reading.
var widgetParts = []widgetPart{
	{schema.GroupVersionResource{Group: "bench.test", Version: "v1", Resource: "widgets"}, "{kind: Widget, spec: {size: 1, legacy: set}, status: {phase: Running}}"},
	{chartKinds["ConfigMap"].resource, "{kind: ConfigMap, data: {key: value}}"},
	{chartKinds["Secret"].resource, "{kind: Secret, stringData: {key: value}}"},
	{schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "replicasets"}, `{kind: ReplicaSet, spec: {replicas: 0,
		selector: {matchLabels: {app: widget}}, template: {metadata: {labels: {app: widget}}, spec: {containers: [{name: main, image: simulated}]}}}}`},
}

// widgetResult holds the medians for one number of instances.
type widgetResult struct {
	instances         int
	elapsed, baseline time.Duration
	memoryMiB         float64
}

// growWidgets measures with some number of instances, and then with ten times as many.
func growWidgets(
	ctx context.Context, settings settings, instances int, parts []widgetPart,
	measure func(ctx context.Context, m *manager, widgets release, instances int) (widgetResult, error),
) ([]widgetResult, error) {
	return withManager(ctx, settings, func(ctx context.Context, m *manager) (results []widgetResult, err error) {
		widgets := release{name: "widgets", namespace: namespace}
		if widgets.chart, err = m.arena.publish(ctx, "widgets", "1.0.0"); err != nil {
			return nil, err
		}
		if err := m.deploy(ctx, []release{widgets}); err != nil {
			return nil, err
		}
		existing := 0
		for _, count := range []int{instances, growth * instances} {
			err := tenAtATime(ctx, numbered("widget", existing, count), func(ctx context.Context, name string) error {
				return m.arena.createWidget(ctx, name, parts)
			})
			if err != nil {
				return nil, err
			}
			result, err := measure(ctx, m, widgets, count)
			if err != nil {
				return nil, err
			}
			results, existing = append(results, result), count
		}
		return results, nil
	})
}

func (a *arena) createWidget(ctx context.Context, name string, parts []widgetPart) error {
	var owners []metav1.OwnerReference
	for _, part := range parts {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(part.manifest), &object.Object); err != nil {
			return err
		}
		object.SetAPIVersion(part.resource.GroupVersion().String())
		object.SetName(name)
		object.SetOwnerReferences(owners)
		created, err := a.admin.Resource(part.resource).Namespace(namespace).Create(ctx, object, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		if owners == nil {
			owners = append(owners, *metav1.NewControllerRef(created, created.GroupVersionKind()))
		}
	}
	return nil
}
