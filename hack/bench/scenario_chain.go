package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	chainLength = 5
	chainRounds = 15
)

// runChain compares installing one release with installing five, each of which depends on the one before.
func runChain(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	times := map[int][]time.Duration{}
	err := inArena(ctx, settings, managerName, func(arena *arena, contender contender) error {
		ctx, cancel := context.WithTimeout(ctx, settings.phaseTimeout)
		defer cancel()
		for round := range chainRounds {
			for _, length := range []int{1, chainLength} {
				chart := arena.older
				chart.chained = true
				var releases []string
				for i := range length {
					releases = append(releases, fmt.Sprintf("chain-%d-%d-%d", round, length, i))
				}
				start := time.Now()
				if err := contender.install(ctx, releases, chart); err != nil {
					return err
				}
				times[length] = append(times[length], time.Since(start))
				if _, err := arena.settledRequests(ctx, contender.footprint().user); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	median := func(length int) float64 { return slices.Sorted(slices.Values(times[length]))[chainRounds/2].Seconds() }
	fmt.Fprintf(out, "\nOne release takes %.3f s, and a chain of %d takes %.3f s: the median of %d rounds\n\n", median(1), chainLength, median(chainLength), chainRounds)
	return []target{{"a chain of five releases, in times one", median(chainLength) / median(1), 6}}, nil
}
