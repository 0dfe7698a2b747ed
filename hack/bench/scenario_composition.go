package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
)

// runComposition asks for the composition of an Operator with many instances, and then with ten times as many.
func runComposition(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	results, err := growWidgets(ctx, settings, settings.instances, widgetParts, measureComposition)
	if err != nil {
		return nil, err
	}
	rows := []string{"INSTANCES\tDIRECT LISTS\tCOMPOSITION\tPEAK MEMORY"}
	for _, r := range results {
		rows = append(rows, fmt.Sprintf("%d\t%.3f s\t%.3f s\t%.0f MiB", r.instances, r.baseline.Seconds(), r.elapsed.Seconds(), r.memoryMiB))
	}
	small, large := results[0], results[1]
	return []target{
		atMost(3, "the composition, in times the direct lists", ratio(small.elapsed, small.baseline)),
		atMost(12, "the composition of ten times the instances, in times the smaller one", ratio(large.elapsed, small.elapsed)),
	}, printTable(out, fmt.Sprintf("Instances of three children each, the median of %d rounds", rounds), rows...)
}

func measureComposition(ctx context.Context, m *manager, widgets release, instances int) (result widgetResult, err error) {
	client, err := kubernetes.NewForConfig(m.arena.cluster.Config)
	if err != nil {
		return result, err
	}
	compose := func() error { return composeWidgets(ctx, client, widgets.name, instances) }
	var listed, composed []time.Duration
	for range rounds {
		start := time.Now()
		for _, part := range widgetParts {
			if _, err := m.arena.admin.Resource(part.resource).List(ctx, metav1.ListOptions{}); err != nil {
				return result, err
			}
		}
		listed = append(listed, time.Since(start))
		elapsed, err := timed(compose)
		if err != nil {
			return result, err
		}
		composed = append(composed, elapsed)
	}
	// Sampling takes CPU, so memory has a round of its own.
	used, err := meter(m.footprint().controllers, compose)
	return widgetResult{instances: instances, baseline: median(listed), elapsed: median(composed), memoryMiB: used.memoryMiB}, err
}

// composeWidgets asks through the aggregation layer, and fails unless the answer is whole.
func composeWidgets(ctx context.Context, client *kubernetes.Clientset, operator string, instances int) error {
	body, err := client.RESTClient().Get().AbsPath(discoveryv1.CompositionPath).Param("kind", "operator").Param("instance", operator).DoRaw(ctx)
	if err != nil {
		return err
	}
	var nodes []discoveryv1.Node
	if err := json.Unmarshal(body, &nodes); err != nil {
		return err
	}
	const operatorAndCRD = 2
	if got, want := countNodes(nodes), operatorAndCRD+instances*len(widgetParts); got != want {
		return fmt.Errorf("the composition has %d objects, not %d", got, want)
	}
	return nil
}

func countNodes(nodes []discoveryv1.Node) int {
	count := len(nodes)
	for _, node := range nodes {
		count += countNodes(node.Children)
	}
	return count
}
