package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/dynamic"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/tools"
)

const namespace = "bench"

// arena is the fresh control plane of one contender.
type arena struct {
	settings    settings
	dir         string
	cluster     *localcluster.Cluster
	admin       dynamic.Interface // for the benchmark's own requests, which count for no contender
	chartServer string
	older       chart
	newer       chart
	cleanups    []func()
}

// inArena starts the named contender in a new arena. The logs are kept if anything fails.
func inArena(ctx context.Context, settings settings, name string, work func(*arena, contender) error) error {
	dir, err := os.MkdirTemp("", "bench-"+name+"-")
	if err != nil {
		return err
	}
	if err := (&arena{settings: settings, dir: dir}).host(ctx, contenders[name], work); err != nil {
		return fmt.Errorf("%s: %w\nThe logs are in %s", name, err, dir)
	}
	return os.RemoveAll(dir)
}

func (a *arena) host(ctx context.Context, start startContender, work func(*arena, contender) error) (err error) {
	defer func() {
		for _, cleanup := range slices.Backward(a.cleanups) {
			cleanup()
		}
	}()
	if a.cluster, err = localcluster.Start(ctx, localcluster.Options{Dir: filepath.Join(a.dir, "cluster"), AuditLog: true}); err != nil {
		return err
	}
	a.onClose(a.cluster.Stop)
	if a.admin, err = dynamic.NewForConfig(a.cluster.Config); err != nil {
		return err
	}
	if _, err := a.cluster.Run(ctx, tools.Kubectl, "create", "namespace", namespace); err != nil {
		return err
	}
	if err := a.publishCharts(ctx); err != nil {
		return err
	}
	started, err := start(ctx, a)
	if err != nil {
		return err
	}
	return work(a, started)
}

func (a *arena) onClose(cleanup func()) {
	a.cleanups = append(a.cleanups, cleanup)
}
