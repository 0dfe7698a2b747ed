package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// The full size is 50 Operators on 45 MB. Fewer -releases shrink both.
	indexOperators        = 50
	indexBytesPerOperator = 900_000
	versionsPerChart      = 200
)

func init() { scenarios["index"] = runIndex }

type indexResult struct {
	elapsed     time.Duration
	peak, ready usage
}

// runIndex installs the same Operators twice, each time with a new manager: from an archive's URL, and from a large index.
func runIndex(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	if !slices.Contains(settings.contenders, managerName) {
		return nil, nil
	}
	operators := min(settings.releases, indexOperators)
	var without, with indexResult
	var downloads atomic.Int32
	fmt.Fprintln(out, "Measuring a repository index...")
	err := inArena(ctx, settings, managerName, func(arena *arena, contender contender) (err error) {
		without, err = measureSource(ctx, arena, contender, operators, func(int) map[string]any { return map[string]any{"chartURL": arena.older.url} })
		return err
	})
	if err != nil {
		return nil, err
	}
	err = inArena(ctx, settings, managerName, func(arena *arena, contender contender) (err error) {
		index := makeIndex(arena.older, operators*indexBytesPerOperator)
		const etag = `"1"`
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") != etag {
				downloads.Add(1)
			}
			http.ServeContent(w, r, "index.yaml", time.Time{}, bytes.NewReader(index))
		}))
		defer server.Close()
		with, err = measureSource(ctx, arena, contender, operators, func(i int) map[string]any {
			// Each has a range of its own, so that they share the index and not just its answer.
			return map[string]any{"chartURL": server.URL, "chart": "bench", "version": fmt.Sprintf("<2.0.%d", i)}
		})
		return err
	})
	if err != nil {
		return nil, err
	}

	fmt.Fprintf(out, "\n%d Operators, and an index of %.1f MB\n\n", operators, float64(operators*indexBytesPerOperator)/1e6)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SOURCE\tTIME\tCPU\tPEAK MEMORY\tMEMORY WHEN READY")
	for i, result := range []indexResult{without, with} {
		fmt.Fprintf(table, "%s\t%.1f s\t%.1f s\t%.0f MiB\t%.0f MiB\n", []string{"archive", "index"}[i],
			result.elapsed.Seconds(), result.peak.cpu.Seconds(), result.peak.memoryMiB, result.ready.memoryMiB)
	}
	fmt.Fprintln(table)
	return []target{
		{"downloads of the index", float64(downloads.Load()), 1},
		{"the memory that the index adds once all are ready, in MiB", with.ready.memoryMiB - without.ready.memoryMiB, 100},
	}, table.Flush()
}

func measureSource(ctx context.Context, arena *arena, contender contender, count int, specOf func(int) map[string]any) (result indexResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, arena.settings.phaseTimeout)
	defer cancel()
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("indexed-%02d", i)
	}
	operators := arena.admin.Resource(operatorResource)
	create := func(ctx context.Context, name string) error {
		operator := &unstructured.Unstructured{}
		spec := specOf(slices.Index(names, name))
		spec["namespace"], operator.Object = namespace, map[string]any{"spec": spec}
		operator.SetGroupVersionKind(operatorResource.GroupVersion().WithKind("Operator"))
		operator.SetName(name)
		_, err := operators.Create(ctx, operator, metav1.CreateOptions{})
		return err
	}
	isReady := func(_ watch.EventType, operator *unstructured.Unstructured) (bool, error) {
		state, _, _ := unstructured.NestedString(operator.Object, "status", "status")
		if state == "FAILED" {
			return false, fmt.Errorf("%s failed: %v", operator.GetName(), operator.Object["status"])
		}
		return state == "READY", nil
	}

	processes, started := contender.footprint().controllers, time.Now()
	if result.peak, err = meter(processes, func() error { return submitAndAwait(ctx, operators, names, create, isReady) }); err != nil {
		return result, err
	}
	result.elapsed = time.Since(started)
	if result.ready, err = sampleUsage(processes); err != nil {
		return result, err
	}
	return result, arena.expectObjects(ctx, versionLabel, count)
}

// makeIndex lists the chart after many others, whose entries have the size and the unique digests of public ones.
func makeIndex(listed chart, size int) []byte {
	index := bytes.NewBufferString("apiVersion: v1\nentries:\n")
	for i := 0; index.Len() < size; i++ {
		name, version := fmt.Sprint("chart-", i/versionsPerChart), fmt.Sprintf("%d.%d.0", i%versionsPerChart/10, i%10)
		if i%versionsPerChart == 0 {
			fmt.Fprintf(index, "  %s:\n", name)
		}
		fmt.Fprint(index, "  - annotations:\n      images: |\n")
		for image := range 6 {
			fmt.Fprintf(index, "        - name: %[1]s-part-%[2]d\n          image: registry.example.com/images/%[1]s-part-%[2]d:%[3]s-debian-12-r%[4]d\n", name, image, version, i%97)
		}
		fmt.Fprintf(index, `    apiVersion: v2
    appVersion: %[2]s
    created: "%[4]s"
    dependencies:
    - name: common
      repository: oci://registry.example.com/charts
      version: 2.x.x
    description: %[1]s is a program that stores, searches and serves data, for clusters
      of any size.
    digest: %[3]x
    home: https://example.com/%[1]s
    keywords:
    - database
    - %[1]s
    maintainers:
    - name: The makers
      url: https://example.com/makers
    name: %[1]s
    urls:
    - https://charts.example.com/%[1]s-%[2]s.tgz
    version: %[2]s
`, name, version, sha256.Sum256([]byte(name+version)), time.Unix(int64(i)*4999, 0).UTC().Format(time.RFC3339))
	}
	fmt.Fprintf(index, "  bench:\n  - name: bench\n    urls:\n    - %s\n    version: %s\n", listed.url, listed.version)
	return index.Bytes()
}
