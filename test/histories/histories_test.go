//go:build chaos

package histories

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/util/workqueue"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

const (
	// wholeRun is the number of histories from which all that they are meant to reach must come up.
	wholeRun = 300
	// batchSize is how many histories one cluster gets. Each leaves Namespaces behind, which every later search has to list.
	batchSize = 25
)

var (
	onlySeed   = flag.Uint64("seed", 0, "the seed of the one history to play")
	histories  = flag.Uint64("histories", wholeRun, "how many histories to play")
	firstSeed  = flag.Uint64("first-seed", 1, "the seed of the first of them")
	clusters   = flag.Int("clusters", 4, "how many clusters run at a time")
	shrinkTime = flag.Duration("shrink", 5*time.Minute, "how long failures are shrunk")
)

func TestHistories(t *testing.T) {
	seeds := []uint64{*onlySeed}
	if *onlySeed == 0 {
		seeds = nil
		for i := range *histories {
			seeds = append(seeds, *firstSeed+i)
		}
	}
	sum := playInBatches(t, seeds)
	if len(seeds) < wholeRun || t.Failed() {
		return
	}
	// A manager that never deployed or deleted anything would break no rule.
	for _, kind := range append([]string{kindCRD, kindNamespace, kindVolume, kindClaim}, customKinds...) {
		assert.NotZero(t, sum.destroyed[kind], "no %s was destroyed", kind)
	}
	for _, reason := range []string{
		v1.ReasonApplyFailed, v1.ReasonHookFailed, v1.ReasonTimeout, v1.ReasonOwnershipConflict, v1.ReasonDeletionBlocked,
		v1.ReasonRolledBack, v1.ReasonInstancesDegraded, v1.ReasonAwaitingWindow,
	} {
		assert.NotZero(t, sum.rests[reason], "no Operator came to rest with %s", reason)
		assert.Greater(t, sum.rests[v1.ReasonDeployed], sum.rests[reason], "more Operators came to rest with %s than ready", reason)
	}
}

func playInBatches(t *testing.T, seeds []uint64) tally {
	t.Helper()
	batches := slices.Collect(slices.Chunk(seeds, batchSize))
	sums := make([]tally, len(batches))
	workqueue.ParallelizeUntil(t.Context(), *clusters, len(batches), func(i int) {
		t.Run(fmt.Sprint("from ", batches[i][0]), func(t *testing.T) { sums[i] = newRig(t).playSeeds(batches[i], *shrinkTime) })
	})
	total := newTally()
	for _, sum := range sums {
		total.add(sum)
	}
	t.Logf("%d histories\n%s", len(seeds), total)
	return total
}
