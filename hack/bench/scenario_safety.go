package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// runSafety times the refusal of a chart whose CRD harms every instance, and then with ten times as many.
func runSafety(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	results, err := growWidgets(ctx, settings, settings.checked, widgetParts[:1], measureCheck)
	if err != nil {
		return nil, err
	}
	rows := []string{"INSTANCES\tTIME\tPEAK MEMORY"}
	for _, r := range results {
		rows = append(rows, fmt.Sprintf("%d\t%.2f s\t%.0f MiB", r.instances, r.elapsed.Seconds(), r.memoryMiB))
	}
	small, large := results[0], results[1]
	return []target{
		atMost(12, "the check of ten times the instances, in times the smaller one", ratio(large.elapsed, small.elapsed)),
		atMost(100, "the memory that it takes more, in MiB", large.memoryMiB-small.memoryMiB),
	}, printTable(out, fmt.Sprintf("From an edit of the Operator to UnsafeCRDChange, the median of %d rounds", rounds), rows...)
}

// measureCheck asks for the harmful CRD, with new values in each round, and waits for a refusal that counts every instance.
func measureCheck(ctx context.Context, m *manager, widgets release, instances int) (widgetResult, error) {
	refused := func(s state) (bool, error) {
		ready := s.condition(v1.ConditionReady)
		if ready.Reason == v1.ReasonUnsafeCRDChange && !strings.Contains(ready.Message, fmt.Sprintf("harm %d instances", instances)) {
			return false, fmt.Errorf("the refusal does not count %d instances: %s", instances, ready.Message)
		}
		return ready.Reason == v1.ReasonUnsafeCRDChange, nil
	}
	var times []time.Duration
	used, err := meter(m.footprint().controllers, func() error {
		for round := range rounds {
			widgets.values = map[string]any{"harmful": fmt.Sprint(instances, "-", round)}
			elapsed, err := timed(func() error { return m.apply(ctx, []order{{widgets.name, operatorSpec(widgets)}}, refused) })
			if err != nil {
				return err
			}
			times = append(times, elapsed)
		}
		return nil
	})
	if err != nil {
		return widgetResult{}, err
	}
	return widgetResult{instances: instances, elapsed: median(times), memoryMiB: used.memoryMiB}, nil
}
