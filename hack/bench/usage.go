package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// Sampling takes CPU from the contender that is being sampled, and from no other.
	sampleInterval = 200 * time.Millisecond
	// clockTick is the unit of CPU time in /proc, on every architecture that Go supports.
	clockTick = 10 * time.Millisecond
	mebibyte  = 1 << 20
)

// usage is what some processes and all their descendants take.
type usage struct {
	cpu time.Duration
	// memoryMiB sums resident sets, so pages that processes share count once for each.
	memoryMiB float64
}

// String gives two cells of a table.
func (u usage) String() string {
	if u.memoryMiB == 0 {
		return "-\t-"
	}
	return fmt.Sprintf("%.1f s\t%.0f MiB", u.cpu.Seconds(), u.memoryMiB)
}

// meter runs work, and returns the CPU time that the processes took meanwhile, and their peak memory.
func meter(roots []int, work func() error) (usage, error) {
	if len(roots) == 0 {
		return usage{}, work()
	}
	sampler := newSampler(roots)
	first, err := sampler.sample()
	if err != nil {
		return usage{}, err
	}
	result := make(chan error, 1)
	go func() { result <- work() }()

	total := usage{memoryMiB: first.memoryMiB}
	for finished := false; !finished; {
		select {
		case err = <-result:
			finished = true
		case <-time.After(sampleInterval):
		}
		latest, sampleErr := sampler.sample()
		if sampleErr != nil {
			return total, sampleErr
		}
		total = usage{cpu: latest.cpu - first.cpu, memoryMiB: max(total.memoryMiB, latest.memoryMiB)}
	}
	return total, err
}

// sampler reads the usage of some processes and their descendants.
type sampler struct {
	roots []int
	// strangers are not read again, which is most of the cost of a sample.
	strangers sets.Set[int]
}

func newSampler(roots []int) sampler { return sampler{roots, sets.New[int]()} }

func (s sampler) sample() (usage, error) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return usage{}, fmt.Errorf("measuring a controller needs Linux's /proc: %w", err)
	}
	var family []procfs.ProcStat
	children := map[int][]procfs.ProcStat{}
	for _, process := range processes {
		if s.strangers.Has(process.PID) {
			continue
		}
		s.strangers.Insert(process.PID)
		stat, err := process.Stat()
		if err != nil {
			continue // it has just ended
		}
		children[stat.PPID] = append(children[stat.PPID], stat)
		if slices.Contains(s.roots, stat.PID) {
			family = append(family, stat)
		}
	}
	if len(family) < len(s.roots) {
		return usage{}, fmt.Errorf("one of the processes %v has ended", s.roots)
	}
	var total usage
	for len(family) > 0 {
		stat := family[0]
		family = append(family[1:], children[stat.PID]...)
		s.strangers.Delete(stat.PID)
		// The last two hold the time of children that have ended.
		total.cpu += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * clockTick
		total.memoryMiB += float64(stat.ResidentMemory()) / mebibyte
	}
	return total, nil
}
