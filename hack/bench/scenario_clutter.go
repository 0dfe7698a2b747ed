package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	clutterBytes    = 10 << 10
	clutterReleases = 20
	valuesName      = "values"
)

// runClutter starts the manager in an empty cluster, and in one that is full of others' Secrets and ConfigMaps.
// Its Operators take values from both kinds, so that it has to watch both.
func runClutter(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	rows := []string{"UNRELATED OBJECTS\tCPU\tPEAK MEMORY"}
	var peaks []float64
	for _, count := range []int{0, settings.clutter} {
		used, err := inArena(ctx, settings, func(ctx context.Context, arena *arena) (usage, error) { return measureClutter(ctx, arena, count) })
		if err != nil {
			return nil, err
		}
		rows, peaks = append(rows, fmt.Sprintf("%d\t%s", count, used)), append(peaks, used.memoryMiB)
	}
	targets := []target{atMost(30, "the memory that unrelated Secrets and ConfigMaps add, in MiB", peaks[1]-peaks[0])}
	return targets, printTable(out, fmt.Sprintf("%d Operators with values from a Secret and a ConfigMap", clutterReleases), rows...)
}

func measureClutter(ctx context.Context, arena *arena, count int) (usage, error) {
	client, err := kubernetes.NewForConfig(arena.cluster.Config)
	if err != nil {
		return usage{}, err
	}
	err = tenAtATime(ctx, append(numbered("unrelated", 0, count/2), valuesName), func(ctx context.Context, name string) error {
		noise := make([]byte, clutterBytes*3/4)
		_, _ = rand.Read(noise)
		data := map[string]string{"values.yaml": "key: a" + base64.StdEncoding.EncodeToString(noise)}
		// As `kubectl apply` does, which is the worst case: a watch of metadata then carries the data too.
		meta := metav1.ObjectMeta{Name: name, Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: data["values.yaml"]}}
		if _, err := client.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{}); err != nil {
			return err
		}
		_, err := client.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: data}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return usage{}, err
	}
	m, err := startManager(ctx, arena)
	if err != nil {
		return usage{}, err
	}
	orders := ordersFor(releasesOf(arena.older, "release", clutterReleases), func(r release) map[string]any {
		spec := operatorSpec(r)
		spec["valuesFrom"] = []map[string]any{{"kind": "ConfigMap", "name": valuesName}, {"kind": "Secret", "name": valuesName}}
		return spec
	})
	result, err := arena.measure(ctx, m.footprint(), func() error { return m.apply(ctx, orders, isReady) })
	return result.usage, err
}
