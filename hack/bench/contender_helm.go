package main

import (
	"context"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/tools"
)

const helmName = "helm"

// helmCLI runs one Helm 3 process a release. In its favour, it reads a local archive, and does not pass --wait,
// which polls only every two seconds.
type helmCLI struct {
	cluster    *localcluster.Cluster
	kubeconfig string
}

func startHelm(_ context.Context, arena *arena) (contender, error) {
	kubeconfig, err := arena.cluster.KubeconfigFor(helmName)
	return &helmCLI{cluster: arena.cluster, kubeconfig: kubeconfig}, err
}

func (h *helmCLI) prepare(context.Context, ...chart) error { return nil }

func (h *helmCLI) deploy(ctx context.Context, releases []release) error {
	return tenAtATime(ctx, releases, func(ctx context.Context, r release) error {
		return h.run(ctx, "upgrade", "--install", r.name, r.chart.archive)
	})
}

func (h *helmCLI) uninstall(ctx context.Context, releases []release) error {
	return tenAtATime(ctx, releases, func(ctx context.Context, r release) error { return h.run(ctx, "uninstall", r.name) })
}

func (h *helmCLI) run(ctx context.Context, args ...string) error {
	_, err := h.cluster.Run(ctx, tools.Helm3, append(args, "--namespace", namespace, "--kubeconfig", h.kubeconfig)...)
	return err
}

func (h *helmCLI) footprint() footprint { return footprint{user: helmName} }
