package source

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/pkg/internal/cause"
)

const (
	// Interval is how often a remote or local source is checked for change.
	Interval = 10 * time.Minute
	// FailedInterval is how often a source is checked that could not be read.
	FailedInterval = time.Minute

	// inlineWait spares a quick fetch a second pass. A slow one holds no worker.
	inlineWait = 200 * time.Millisecond
	// archiveLife is how long an archive stays in memory. Its digest stays longer, and is all that a deployed release needs.
	archiveLife = 30 * time.Second
)

// fetches runs fetches in the background, one at a time for each address, and shares their results.
type fetches struct {
	// ctx outlives the reconcile that starts a fetch.
	ctx     context.Context
	options Options

	mu     sync.Mutex
	latest map[string]*fetch
}

type fetch struct {
	done    chan struct{}
	waiters sets.Set[string]
	// The rest is set when done is closed.
	ended time.Time
	chart Chart
	err   error
}

func newFetches(ctx context.Context, options Options) *fetches {
	return &fetches{ctx: ctx, options: options, latest: map[string]*fetch{}}
}

func (f *fetches) get(ctx context.Context, request Request, read func(context.Context) (Chart, error)) (Chart, error) {
	key := request.Operator.Spec.ChartURL
	f.mu.Lock()
	current, patience := f.latest[key], time.Duration(0)
	if current == nil || !current.serves(request) {
		current = &fetch{done: make(chan struct{}), waiters: sets.New[string]()}
		f.latest[key] = current
		go f.run(key, current, request.Operator.Spec.Timeout.Duration, read)
	}
	if current.waiters.Len() == 0 {
		patience = inlineWait
	}
	f.mu.Unlock()

	select {
	case <-current.done:
	case <-time.After(patience):
	case <-ctx.Done():
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if current.ended.IsZero() {
		current.waiters.Insert(request.Operator.Name)
		return Chart{}, cause.Await("the chart to be fetched.")
	}
	return current.chart, current.err
}

func (c *fetch) serves(request Request) bool {
	switch {
	case c.ended.IsZero():
		return true
	case c.ended.Before(request.FreshAfter):
		return false
	case c.err != nil:
		return time.Since(c.ended) < FailedInterval
	default:
		return time.Since(c.ended) < Interval && (c.chart.Archive != nil || !request.ForAttempt)
	}
}

func (f *fetches) run(key string, current *fetch, timeout time.Duration, read func(context.Context) (Chart, error)) {
	ctx, cancel := context.WithTimeout(f.ctx, timeout)
	defer cancel()
	started := time.Now()
	chart, err := read(ctx)
	f.options.Fetched(time.Since(started))

	f.mu.Lock()
	current.ended, current.chart, current.err = time.Now(), chart, err
	waiters := current.waiters.UnsortedList()
	f.mu.Unlock()
	close(current.done)
	for _, operator := range waiters {
		f.options.Wake(operator)
	}

	f.after(archiveLife, func() { current.chart.Archive = nil })
	f.after(Interval, func() {
		if f.latest[key] == current {
			delete(f.latest, key)
		}
	})
}

func (f *fetches) after(delay time.Duration, change func()) {
	time.AfterFunc(delay, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		change()
	})
}
