package main

import (
	"context"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatormanager/operator-manager/hack/process"
	"github.com/operatormanager/operator-manager/hack/tools"
)

const (
	fluxName = "flux"
	// fluxInterval is so long that no periodic work falls into a measurement.
	fluxInterval = "1h"
)

// flux is helm-controller with source-controller, from FLUX_DIR. In its favour, it has ten workers and no client
// throttle, polls dependencies each second, and shares one HelmChart for each chart, which is built off the clock.
type flux struct {
	controlled
	arena *arena
	pids  []int
}

func startFlux(ctx context.Context, arena *arena) (contender, error) {
	if err := arena.cluster.InstallCRDs(ctx, filepath.Join(arena.settings.fluxDir, "crds")); err != nil {
		return nil, err
	}
	storage, err := arena.cluster.ReserveAddress(ctx)
	if err != nil {
		return nil, err
	}
	f := &flux{arena: arena, controlled: arena.fluxKind("helm.toolkit.fluxcd.io", "v2", "HelmRelease", "helmreleases")}
	if err := f.launch("source-controller", "--storage-path="+arena.dir, "--storage-addr="+storage, "--storage-adv-addr="+storage); err != nil {
		return nil, err
	}
	return f, f.launch("helm-controller")
}

func (a *arena) fluxKind(group, version, kind, resource string) controlled {
	groupVersion := schema.GroupVersion{Group: group, Version: version}
	return controlled{a.admin.Resource(groupVersion.WithResource(resource)).Namespace(namespace), groupVersion.WithKind(kind)}
}

func (f *flux) launch(program string, args ...string) error {
	kubeconfig, err := f.arena.cluster.KubeconfigFor(fluxName)
	if err != nil {
		return err
	}
	started, err := process.Start(process.Spec{
		Path: filepath.Join(f.arena.settings.fluxDir, program),
		Args: slices.Concat(args, []string{
			"--metrics-addr=0", "--health-addr=0", "--concurrent=10", "--requeue-dependency=1s", "--kube-api-qps=-1", "--kube-api-burst=-1",
		}),
		Env:     []string{"KUBECONFIG=" + kubeconfig, "HOME=" + f.arena.dir},
		LogPath: filepath.Join(f.arena.dir, program+".log"),
	})
	if err != nil {
		return err
	}
	f.arena.onClose(started.Kill)
	f.pids = append(f.pids, started.PID())
	return nil
}

func (f *flux) prepare(ctx context.Context, charts ...chart) error {
	if _, err := f.arena.cluster.Run(ctx, tools.Helm3, "repo", "index", f.arena.archives()); err != nil {
		return err
	}
	const group, repository = "source.toolkit.fluxcd.io", "charts"
	repositories := []order{{repository, map[string]any{"url": f.arena.chartServer, "interval": fluxInterval}}}
	if err := f.arena.fluxKind(group, "v1", "HelmRepository", "helmrepositories").apply(ctx, repositories, isReady); err != nil {
		return err
	}
	var orders []order
	for _, chart := range charts {
		orders = append(orders, order{helmChartName(chart), map[string]any{
			"chart": chart.name, "version": chart.version, "interval": fluxInterval,
			"sourceRef": map[string]any{"kind": "HelmRepository", "name": repository},
		}})
	}
	return f.arena.fluxKind(group, "v1", "HelmChart", "helmcharts").apply(ctx, orders, isReady)
}

func helmChartName(chart chart) string { return chart.name + "-" + chart.version }

func (f *flux) deploy(ctx context.Context, releases []release) error {
	return f.apply(ctx, ordersFor(releases, func(r release) map[string]any {
		var dependsOn []map[string]any
		for _, name := range r.dependsOn {
			dependsOn = append(dependsOn, map[string]any{"name": name})
		}
		return withoutEmpty(map[string]any{
			"chartRef": map[string]any{"kind": "HelmChart", "name": helmChartName(r.chart)}, "interval": fluxInterval,
			"releaseName": r.name, "targetNamespace": r.namespace,
		}, r.values, dependsOn)
	}), isReady)
}

func (f *flux) footprint() footprint { return footprint{user: fluxName, controllers: f.pids} }
