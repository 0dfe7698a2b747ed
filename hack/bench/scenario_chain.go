package main

import (
	"context"
	"fmt"
	"io"
	"time"
)

const (
	chainLength = 5
	chainRounds = 9
)

type chainResult struct{ one, chain time.Duration }

// runChain installs one release, and five that each depend on the one before.
func runChain(ctx context.Context, settings settings, out io.Writer) (targets []target, err error) {
	results, err := race(ctx, settings, settings.controllers(), measureChains)
	if err != nil {
		return nil, err
	}
	rows := []string{"CONTENDER\tONE RELEASE\tA CHAIN OF FIVE"}
	for _, name := range settings.controllers() {
		rows = append(rows, fmt.Sprintf("%s\t%.3f s\t%.3f s", name, results[name].one.Seconds(), results[name].chain.Seconds()))
	}
	if manager, ok := results[managerName]; ok {
		targets = append(targets, atMost(6, "a chain of five releases, in times one", ratio(manager.chain, manager.one)))
		if flux, ok := results[fluxName]; ok {
			targets = append(targets,
				atLeast(4, "one release, in times as fast as Flux", ratio(flux.one, manager.one)),
				atLeast(5, "a chain of five, in times as fast as Flux", ratio(flux.chain, manager.chain)))
		}
	}
	return targets, printTable(out, fmt.Sprintf("From apply to ready, the median of %d rounds", chainRounds), rows...)
}

func measureChains(ctx context.Context, arena *arena, contender contender) (chainResult, error) {
	if err := contender.prepare(ctx, arena.older); err != nil {
		return chainResult{}, err
	}
	times := map[int][]time.Duration{}
	for round := range chainRounds {
		for _, length := range []int{1, chainLength} {
			releases := releasesOf(arena.older, fmt.Sprintf("chain-%d-%d", round, length), length)
			for i := 1; i < length; i++ {
				releases[i].dependsOn = []string{releases[i-1].name}
			}
			elapsed, err := timed(func() error { return contender.deploy(ctx, releases) })
			if err == nil {
				_, err = arena.settledRequests(ctx, contender.footprint().user)
			}
			if err != nil {
				return chainResult{}, err
			}
			times[length] = append(times[length], elapsed)
		}
	}
	return chainResult{median(times[1]), median(times[chainLength])}, arena.expectObjects(ctx, versionLabel, chainRounds*(1+chainLength))
}
