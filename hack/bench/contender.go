package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// contender is one way to manage releases. Whatever it starts must end with arena.onClose.
type contender interface {
	// prepare does off the clock what the contender is spared for its charts.
	prepare(ctx context.Context, charts ...chart) error
	// deploy installs or upgrades. It and uninstall return when the work is done for every release.
	deploy(ctx context.Context, releases []release) error
	uninstall(ctx context.Context, releases []release) error
	footprint() footprint
}

// footprint says where to find what a contender costs.
type footprint struct {
	user        string // in the audit log
	controllers []int  // the IDs of its long-running processes, if it has any
}

// release is what a contender is asked for. Only controllers heed more than its name and its chart.
type release struct {
	name, namespace string
	chart           chart
	values          map[string]any
	dependsOn       []string
}

func releasesOf(chart chart, prefix string, count int) []release {
	releases := make([]release, count)
	for i := range releases {
		releases[i] = release{name: fmt.Sprintf("%s-%04d", prefix, i), namespace: namespace, chart: chart}
	}
	return releases
}

// numbered gives the names from one number up to another.
func numbered(prefix string, from, to int) (names []string) {
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprintf("%s-%05d", prefix, i))
	}
	return names
}

func tenAtATime[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(10)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}
