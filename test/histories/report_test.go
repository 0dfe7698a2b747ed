package histories

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// tally sums up the histories of a test.
type tally struct{ acts, destroyed, rests map[string]int }

func newTally() tally { return tally{map[string]int{}, map[string]int{}, map[string]int{}} }

// playSeeds plays the history of each seed. Of those that break the same rule, it shrinks the shortest.
func (g *rig) playSeeds(seeds []uint64, shrinkTime time.Duration) tally {
	started := time.Now()
	outcomes := make([]outcome, len(seeds))
	var runs sync.WaitGroup
	var begun atomic.Int64
	for range cap(g.slots) {
		runs.Go(func() {
			for i := int(begun.Add(1)) - 1; i < len(seeds); i = int(begun.Add(1)) - 1 {
				if outcomes[i] = g.play(generate(seeds[i])); outcomes[i].err != nil {
					g.t.Errorf("seed %d fails:\n%s", seeds[i], outcomes[i])
				}
			}
		})
	}
	runs.Wait()

	sum := newTally()
	failed, acts := map[rule][]int{}, 0
	for i, o := range outcomes {
		sum.add(tallyOf(o))
		acts += len(o.played)
		if o.err != nil {
			failed[o.broken()] = append(failed[o.broken()], i)
		}
	}
	g.t.Logf("%d histories in %s, with %d acts and %d restarts of the manager", len(seeds), time.Since(started).Round(time.Second), acts, g.manager.restarts)

	deadline := time.Now().Add(shrinkTime)
	for _, broken := range slices.Sorted(maps.Keys(failed)) {
		shortest := slices.MinFunc(failed[broken], func(a, b int) int { return outcomes[a].played.size() - outcomes[b].played.size() })
		runs.Go(func() { g.report(seeds[shortest], outcomes[shortest], len(failed[broken]), deadline) })
	}
	runs.Wait()
	return sum
}

func (g *rig) report(seed uint64, failed outcome, alike int, deadline time.Time) {
	shrunk := failed
	// Each replay of a history that never rests would take all the patience.
	if broken := failed.broken(); broken != "" && broken != ruleRests {
		shrunk = shrink(failed, g.play, deadline)
	}
	g.t.Errorf("seed %d, one of %d that fail so, shrunk from %d acts to %d:\n%s\n\nthe manager's log:\n%s\nreplay: make chaos SEED=%[1]d TEST_FLAGS='-run TestHistories'",
		seed, alike, len(failed.played), len(shrunk.played), shrunk, shrunk.log)
}

func tallyOf(o outcome) tally {
	sum := tally{map[string]int{}, o.destroyed, o.rests}
	for _, a := range o.played {
		sum.acts[strings.TrimPrefix(fmt.Sprintf("%T", a), "histories.")]++
	}
	return sum
}

func (sum tally) add(more tally) {
	add := func(to, from map[string]int) {
		for key, count := range from {
			to[key] += count
		}
	}
	add(sum.acts, more.acts)
	add(sum.destroyed, more.destroyed)
	add(sum.rests, more.rests)
}

func (sum tally) String() string {
	return fmt.Sprintf("acts: %v\nnamed and destroyed: %v\nat rest: %v", sum.acts, sum.destroyed, sum.rests)
}
