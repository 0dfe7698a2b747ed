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

func (h *helmCLI) install(ctx context.Context, releases []string, chart chart) error {
	return h.run(ctx, "install", releases, chart.archive)
}

func (h *helmCLI) upgrade(ctx context.Context, releases []string, chart chart) error {
	return h.run(ctx, "upgrade", releases, chart.archive)
}

func (h *helmCLI) uninstall(ctx context.Context, releases []string) error {
	return h.run(ctx, "uninstall", releases)
}

func (h *helmCLI) run(ctx context.Context, verb string, releases []string, extra ...string) error {
	return tenAtATime(ctx, releases, func(ctx context.Context, release string) error {
		args := append([]string{verb, release, "--namespace", namespace, "--kubeconfig", h.kubeconfig}, extra...)
		_, err := h.cluster.Run(ctx, tools.Helm3, args...)
		return err
	})
}

func (h *helmCLI) footprint() footprint { return footprint{user: helmName} }
