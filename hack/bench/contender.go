package main

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// contender is one way to manage releases. Each method returns when the work is done for every release.
type contender interface {
	install(ctx context.Context, releases []string, chart chart) error
	upgrade(ctx context.Context, releases []string, chart chart) error
	uninstall(ctx context.Context, releases []string) error
	footprint() footprint
}

// startContender readies a contender, off the clock. Whatever it starts must end with arena.onClose.
type startContender func(ctx context.Context, arena *arena) (contender, error)

// footprint says where to find what a contender costs.
type footprint struct {
	user        string // in the audit log
	controllers []int  // the IDs of its long-running processes, if it has any
}

func tenAtATime(ctx context.Context, releases []string, work func(ctx context.Context, release string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(10)
	for _, release := range releases {
		group.Go(func() error { return work(ctx, release) })
	}
	return group.Wait()
}
