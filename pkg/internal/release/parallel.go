package release

import (
	"golang.org/x/sync/errgroup"

	"github.com/operatormanager/operator-manager/pkg/internal/cause"
)

// inParallel does all of the work, and gives the error that matters most: the first one that is not a mere wait.
// The choice does not depend on timing, so the Operator's message stays the same from pass to pass.
func inParallel[T any](items []T, do func(T) error) error {
	if len(items) == 1 {
		return do(items[0])
	}
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait()

	var wait error
	for _, err := range errs {
		if err != nil && !cause.Is(err, cause.Waiting) {
			return err
		}
		if wait == nil {
			wait = err
		}
	}
	return wait
}

// inOrder runs steps until one has something to say.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
