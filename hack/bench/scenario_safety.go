package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// checkResult is the cost of judging a changed CRD against some number of instances.
type checkResult struct {
	instances int
	median    time.Duration
	memoryMiB float64
}

// runSafety times the refusal of a chart whose CRD harms every instance, and then with ten times as many.
func runSafety(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	var small, large checkResult
	err := inArena(ctx, settings, managerName, func(arena *arena, manager contender) (err error) {
		ctx, cancel := context.WithTimeout(ctx, settings.phaseTimeout)
		defer cancel()
		if err := arena.installWidgets(ctx, manager); err != nil {
			return err
		}
		if err := arena.publishHarmfulWidgets(ctx); err != nil {
			return err
		}
		fmt.Fprintf(out, "Measuring the check of %d and %d instances...\n", settings.checked, growth*settings.checked)
		if small, err = arena.measureCheck(ctx, manager, 0, settings.checked); err != nil {
			return err
		}
		large, err = arena.measureCheck(ctx, manager, settings.checked, growth*settings.checked)
		return err
	})
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(out, "\nFrom an edit of the Operator to UnsafeCRDChange, the median of %d rounds\n\n", rounds)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INSTANCES\tTIME\tPEAK MEMORY")
	for _, r := range []checkResult{small, large} {
		fmt.Fprintf(table, "%d\t%.2f s\t%.0f MiB\n", r.instances, r.median.Seconds(), r.memoryMiB)
	}
	fmt.Fprintln(table)
	return []target{
		{"the check of ten times the instances, in times the smaller one", large.median.Seconds() / small.median.Seconds(), 12},
		{"the memory that it takes more, in MiB", large.memoryMiB - small.memoryMiB, 100},
	}, table.Flush()
}

// publishHarmfulWidgets serves a version of the widgets chart under whose CRD every instance loses one field and breaks a rule.
func (a *arena) publishHarmfulWidgets(ctx context.Context) error {
	root, err := tools.ModuleRoot()
	if err != nil {
		return err
	}
	folder := filepath.Join(a.dir, "harmful")
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(root, "hack", "bench", "widgets"))); err != nil {
		return err
	}
	path := filepath.Join(folder, "crds", "widgets.yaml")
	definition, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	definition = bytes.Replace(definition, []byte("size: {type: integer}, legacy: {type: string}"), []byte("size: {type: integer, x-kubernetes-validations: [{rule: self > 1}]}"), 1)
	if err := os.WriteFile(path, definition, 0o600); err != nil {
		return err
	}
	_, err = a.cluster.Run(ctx, tools.Helm3, "package", folder, "--version", "2.0.0", "--destination", filepath.Dir(a.older.archive))
	return err
}

func (a *arena) measureCheck(ctx context.Context, manager contender, existing, instances int) (checkResult, error) {
	var names []string
	for i := existing; i < instances; i++ {
		names = append(names, fmt.Sprintf("widget-%05d", i))
	}
	err := tenAtATime(ctx, names, func(ctx context.Context, name string) error {
		_, err := a.admin.Resource(widgetParts[0].resource).Namespace(namespace).Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "bench.test/v1", "kind": "Widget", "metadata": map[string]any{"name": name}, "spec": map[string]any{"size": 1, "legacy": "set"},
		}}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return checkResult{}, err
	}

	var times []time.Duration
	used, err := meter(manager.footprint().controllers, func() error {
		for round := range rounds {
			start := time.Now()
			if err := a.awaitRefusal(ctx, instances, round); err != nil {
				return err
			}
			times = append(times, time.Since(start))
		}
		return nil
	})
	if err != nil {
		return checkResult{}, err
	}
	return checkResult{instances, slices.Sorted(slices.Values(times))[rounds/2], used.memoryMiB}, nil
}

// awaitRefusal asks for the harmful chart with new values, and waits for a refusal that counts every instance.
func (a *arena) awaitRefusal(ctx context.Context, instances, round int) error {
	operators, mark := a.admin.Resource(operatorResource), fmt.Sprint(instances, "-", round)
	edit := func(ctx context.Context, name string) error {
		patch := fmt.Appendf(nil, `{"spec":{"chartURL":"%s/widgets-2.0.0.tgz","values":{"round":%q}}}`, a.chartServer, mark)
		_, err := operators.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	return submitAndAwait(ctx, operators, []string{widgetOperator}, edit, func(_ watch.EventType, operator *unstructured.Unstructured) (bool, error) {
		observed, _, _ := unstructured.NestedInt64(operator.Object, "status", "observedGeneration")
		if state, _, _ := unstructured.NestedString(operator.Object, "status", "status"); observed != operator.GetGeneration() || state != string(v1.StateFailed) {
			return false, nil
		}
		conditions, _, _ := unstructured.NestedFieldNoCopy(operator.Object, "status", "conditions")
		text, err := json.Marshal(conditions)
		if err == nil && !bytes.Contains(text, fmt.Appendf(nil, "harm %d instances", instances)) {
			err = fmt.Errorf("the refusal does not count %d instances: %s", instances, text)
		}
		return true, err
	})
}
