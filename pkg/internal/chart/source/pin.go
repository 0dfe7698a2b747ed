package source

import (
	"cmp"
	"context"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
)

// awaitInterval is how often AwaitFetch asks whether a fetch has ended.
const awaitInterval = 25 * time.Millisecond

// Pin returns what another cluster needs to fetch exactly this chart.
func (c Chart) Pin() v1.PinnedArchive {
	return v1.PinnedArchive{Version: cmp.Or(c.Tag, c.Version), Digest: c.Digest, Manifest: c.manifest, Commit: c.Commit}
}

// Await is Chart for an Operator of another cluster, whose Secrets are among the objects. It waits for the fetch.
func (r *Reader) Await(ctx context.Context, request Request, objects Objects) (Chart, error) {
	other := *r
	other.options.Objects = objects
	return AwaitFetch(ctx, func() (Chart, error) { return other.Chart(ctx, request) })
}

// AwaitFetch calls read until it no longer waits for a fetch. It is for callers that have no reconcile to come back in.
func AwaitFetch[T any](ctx context.Context, read func() (T, error)) (T, error) {
	for {
		result, err := read()
		if c := cause.From(err); c == nil || c.Reason != v1.ReasonProgressing {
			return result, err
		}
		select {
		case <-time.After(awaitInterval):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}
