package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/operatormanager/operator-manager/hack/tools"
	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
)

const (
	widgetOperator = "widgets"
	// growth is how many times larger the second measurement is.
	growth = 10
	rounds = 5
)

// widgetPart is an instance or one of its children.
type widgetPart struct {
	resource schema.GroupVersionResource
	manifest string
}

// The first owns the others. A ReplicaSet has a status, which costs the composition a second reading.
var widgetParts = []widgetPart{
	{schema.GroupVersionResource{Group: "bench.test", Version: "v1", Resource: "widgets"}, "{kind: Widget, status: {phase: Running}}"},
	{chartKinds["ConfigMap"].resource, "{kind: ConfigMap, data: {key: value}}"},
	{chartKinds["Secret"].resource, "{kind: Secret, stringData: {key: value}}"},
	{schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "replicasets"}, `{kind: ReplicaSet, spec: {replicas: 0,
		selector: {matchLabels: {app: widget}}, template: {metadata: {labels: {app: widget}}, spec: {containers: [{name: main, image: simulated}]}}}}`},
}

// compositionResult holds the medians for one number of instances.
type compositionResult struct {
	instances        int
	listed, composed time.Duration
	memoryMiB        float64
}

// runComposition asks for the composition of an Operator with many instances, and then with ten times as many.
func runComposition(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	var small, large compositionResult
	err := inArena(ctx, settings, managerName, func(arena *arena, manager contender) (err error) {
		ctx, cancel := context.WithTimeout(ctx, settings.phaseTimeout)
		defer cancel()
		if err := arena.installWidgets(ctx, manager); err != nil {
			return err
		}
		fmt.Fprintf(out, "Measuring the composition of %d and %d instances...\n", settings.instances, growth*settings.instances)
		if small, err = arena.measureComposition(ctx, manager, 0, settings.instances); err != nil {
			return err
		}
		large, err = arena.measureComposition(ctx, manager, settings.instances, growth*settings.instances)
		return err
	})
	if err != nil {
		return nil, err
	}

	fmt.Fprintf(out, "\nInstances of three children each, the median of %d rounds\n\n", rounds)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INSTANCES\tDIRECT LISTS\tCOMPOSITION\tVS LISTS\tPEAK MEMORY")
	for _, r := range []compositionResult{small, large} {
		fmt.Fprintf(table, "%d\t%.3f s\t%.3f s\t%.2fx\t%.0f MiB\n", r.instances, r.listed.Seconds(), r.composed.Seconds(), r.timesTheLists(), r.memoryMiB)
	}
	fmt.Fprintln(table)
	return []target{
		{"the composition, in times the direct lists", small.timesTheLists(), 3},
		{"the composition of ten times the instances, in times the smaller one", large.composed.Seconds() / small.composed.Seconds(), 12},
	}, table.Flush()
}

func (r compositionResult) timesTheLists() float64 { return r.composed.Seconds() / r.listed.Seconds() }

func (a *arena) installWidgets(ctx context.Context, manager contender) error {
	root, err := tools.ModuleRoot()
	if err != nil {
		return err
	}
	if _, err := a.cluster.Run(ctx, tools.Helm3, "package", filepath.Join(root, "hack", "bench", "widgets"), "--destination", a.dir); err != nil {
		return err
	}
	if _, err := a.cluster.Run(ctx, tools.Kubectl, "create", "configmap", widgetOperator, "--namespace", namespace, "--from-file", filepath.Join(a.dir, "widgets-1.0.0.tgz")); err != nil {
		return err
	}
	return manager.install(ctx, []string{widgetOperator}, chart{version: "1.0.0", url: widgetOperator})
}

func (a *arena) measureComposition(ctx context.Context, manager contender, existing, instances int) (result compositionResult, err error) {
	var names []string
	for i := existing; i < instances; i++ {
		names = append(names, fmt.Sprintf("widget-%05d", i))
	}
	if err := tenAtATime(ctx, names, a.createWidget); err != nil {
		return result, err
	}
	// The ReplicaSets' controller is still writing their status.
	if _, err := a.settledRequests(ctx, "system:kube-controller-manager"); err != nil {
		return result, err
	}
	client, err := kubernetes.NewForConfig(a.cluster.Config)
	if err != nil {
		return result, err
	}
	compose := func() error { return composeWidgets(ctx, client, instances) }

	var listed, composed []time.Duration
	for range rounds {
		start := time.Now()
		for _, part := range widgetParts {
			if _, err := a.admin.Resource(part.resource).List(ctx, metav1.ListOptions{}); err != nil {
				return result, err
			}
		}
		listed, start = append(listed, time.Since(start)), time.Now()
		if err := compose(); err != nil {
			return result, err
		}
		composed = append(composed, time.Since(start))
	}
	// Sampling takes CPU, so memory has a round of its own.
	used, err := meter(manager.footprint().controllers, compose)
	median := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[rounds/2] }
	return compositionResult{instances: instances, listed: median(listed), composed: median(composed), memoryMiB: used.memoryMiB}, err
}

func (a *arena) createWidget(ctx context.Context, name string) error {
	var owners []metav1.OwnerReference
	for _, part := range widgetParts {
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

// composeWidgets asks through the aggregation layer, and fails unless the answer is whole.
func composeWidgets(ctx context.Context, client *kubernetes.Clientset, instances int) error {
	body, err := client.RESTClient().Get().AbsPath(discoveryv1.CompositionPath).Param("kind", "operator").Param("instance", widgetOperator).DoRaw(ctx)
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
