package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// controlled is the kind of object through which a controller is given work. Each controller is driven in the same way.
type controlled struct {
	objects dynamic.ResourceInterface
	kind    schema.GroupVersionKind
}

// order asks for one object.
type order struct {
	name string
	spec map[string]any
}

// state is what the status of both controllers' objects has in common.
type state struct {
	Metadata struct {
		Name       string `json:"name"`
		Generation int64  `json:"generation"`
	} `json:"metadata"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// condition gives a condition if it is about the present spec.
func (s state) condition(name string) (current metav1.Condition) {
	for _, condition := range s.Status.Conditions {
		if condition.Type == name && condition.ObservedGeneration == s.Metadata.Generation {
			current = condition
		}
	}
	return current
}

func isReady(s state) (bool, error) {
	if s.condition("Stalled").Status == metav1.ConditionTrue {
		return false, fmt.Errorf("%s has failed: %s", s.Metadata.Name, s.condition("Ready").Message)
	}
	return s.condition("Ready").Status == metav1.ConditionTrue, nil
}

// apply returns once each object has been seen done with its new spec.
func (c controlled) apply(ctx context.Context, orders []order, isDone func(state) (bool, error)) error {
	return c.submitAndAwait(ctx, orders, func(ctx context.Context, order order) error {
		object := &unstructured.Unstructured{Object: map[string]any{"spec": order.spec}}
		object.SetGroupVersionKind(c.kind)
		object.SetName(order.name)
		_, err := c.objects.Apply(ctx, order.name, object, metav1.ApplyOptions{FieldManager: "bench"})
		return err
	}, func(_ watch.EventType, s state) (bool, error) { return isDone(s) })
}

// uninstall returns once each release's object has gone.
func (c controlled) uninstall(ctx context.Context, releases []release) error {
	return c.submitAndAwait(ctx, ordersFor(releases, func(release) map[string]any { return nil }), func(ctx context.Context, order order) error {
		return c.objects.Delete(ctx, order.name, metav1.DeleteOptions{})
	}, func(event watch.EventType, _ state) (bool, error) { return event == watch.Deleted, nil })
}

func ordersFor(releases []release, specOf func(release) map[string]any) []order {
	orders := make([]order, len(releases))
	for i, release := range releases {
		orders[i] = order{release.name, specOf(release)}
	}
	return orders
}

// submitAndAwait watches, since polling would take CPU from the contender.
func (c controlled) submitAndAwait(ctx context.Context, orders []order, submit func(context.Context, order) error, isDone func(watch.EventType, state) (bool, error)) error {
	now, err := c.objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	pending := sets.New[string]()
	for _, order := range orders {
		pending.Insert(order.name)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return tenAtATime(ctx, orders, submit) })
	group.Go(func() error {
		_, err := watchtools.Until(ctx, now.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: c.objects.Watch}, func(event watch.Event) (bool, error) {
			object, ok := event.Object.(*unstructured.Unstructured)
			if !ok || event.Type == watch.Error {
				return false, fmt.Errorf("the watch broke: %v", event.Object)
			}
			var s state
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &s); err != nil || !pending.Has(s.Metadata.Name) {
				return false, err
			}
			done, err := isDone(event.Type, s)
			if done {
				pending.Delete(s.Metadata.Name)
			}
			return pending.Len() == 0, err
		})
		if err != nil {
			return fmt.Errorf("with %d of %d to go: %w", pending.Len(), len(orders), err)
		}
		return nil
	})
	return group.Wait()
}
