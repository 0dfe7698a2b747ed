//go:build chaos

package chaos

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// minFaults is the least that a whole run must inject.
const minFaults = 500

var seed = flag.Uint64("seed", 0, "the seed of the mixes; 0 picks one")

// mixes says how many scenarios each mix is run on. The seed picks which.
var mixes = []struct {
	mix
	scenarios int
}{
	{mix{name: "429s", odds: throttling, once: throttled}, 2},
	{mix{name: "500s", odds: failing, once: failedLate}, 2},
	{mix{name: "conflicts", odds: racing, once: overtaken}, 2},
	{mix{name: "stale-watches", odds: lagging, once: watchesExpired}, 2},
	{mix{name: "flapping-source", flaps: true}, 2},
	{mix{name: "edits", odds: editing, once: valuesEdited}, 3},
	{allErrors, len(scenarios)},
	{everything, len(scenarios)},
	{mix{name: "etcd-restart", odds: thinned(failing), once: etcdRestarted}, 2},
	{mix{name: "apiserver-restart", odds: thinned(failing), once: apiServerRestarted}, 2},
	{mix{name: "leader-stopped", odds: thinned(lagging), once: leaderStopped, contested: true}, 1},
	{mix{name: "leader-killed", once: leaderKilled, contested: true}, 1},
	{mix{name: "leader-cut-off", once: leaderCutOff, contested: true}, 1},
}

func TestChaos(t *testing.T) {
	g := newRig(t, cmp.Or(*seed, 1+rand.Uint64N(1_000_000)))
	t.Logf("seed %d", g.seed)
	// whole stays true unless -run leaves something out.
	whole := true
	subtest := func(name string, test func(*testing.T)) {
		ran := false
		t.Run(name, func(t *testing.T) {
			ran = true
			test(t)
		})
		whole = whole && ran
	}

	var coverage strings.Builder
	for _, s := range scenarios {
		for _, way := range []*fault{killedBefore, killedAfter, answerLost} {
			subtest("writes/"+s.name+"/"+way.name, func(t *testing.T) {
				missed, writes := g.hitEveryWrite(t, s, way), len(g.reference(t, s).writes)
				fmt.Fprintf(&coverage, "\n%-15s %-14s %2d of %2d writes", s.name, way.name, writes-len(missed), writes)
				for _, id := range missed {
					t.Logf("This write did not come up again: %s %s", id, id.content)
					assert.True(t, id.reports(), "only a status or an Event may depend on timing")
				}
			})
		}
	}
	for _, m := range mixes {
		for _, s := range g.pick(m.mix, m.scenarios) {
			subtest("mixes/"+m.name+"/"+s.name, func(t *testing.T) { g.weather(t, s, m.mix) })
		}
	}
	g.regressions(t)

	t.Logf("seed %d, %d runs, %d faults: %v%s", g.seed, g.runs, g.faults(), g.injected, &coverage)
	if whole {
		assert.GreaterOrEqual(t, g.faults(), minFaults)
		for _, m := range mixes {
			if m.once != nil {
				assert.NotZero(t, g.injected[m.once.name], m.once.name)
			}
		}
	}
}

// pick gives so many scenarios for the mix.
func (g *rig) pick(m mix, count int) []*scenario {
	fitting := slices.DeleteFunc(slices.Clone(scenarios), func(s *scenario) bool { return m.once == nil && !s.fetches })
	slices.SortFunc(fitting, func(a, b *scenario) int {
		return cmp.Compare(roll(g.seed, m.name, a.name), roll(g.seed, m.name, b.name))
	})
	return fitting[:count]
}
