package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// submitAndAwait gives a controller its work, and returns once the object of every release has been seen done.
// It watches, since polling would take CPU from the contender.
func submitAndAwait(
	ctx context.Context,
	objects dynamic.ResourceInterface,
	releases []string,
	submit func(ctx context.Context, release string) error,
	isDone func(watch.EventType, *unstructured.Unstructured) (bool, error),
) error {
	now, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return tenAtATime(ctx, releases, submit) })
	group.Go(func() error {
		pending := sets.New(releases...)
		source := &cache.ListWatch{WatchFuncWithContext: objects.Watch}
		_, err := watchtools.Until(ctx, now.GetResourceVersion(), source, func(event watch.Event) (bool, error) {
			object, ok := event.Object.(*unstructured.Unstructured)
			if !ok || event.Type == watch.Error {
				return false, fmt.Errorf("the watch broke: %v", event.Object)
			}
			done, err := isDone(event.Type, object)
			if done {
				pending.Delete(object.GetName())
			}
			return pending.Len() == 0, err
		})
		if err != nil {
			return fmt.Errorf("with %d of %d releases to go: %w", pending.Len(), len(releases), err)
		}
		return nil
	})
	return group.Wait()
}
