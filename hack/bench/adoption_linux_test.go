package main

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// This is the way that docs/migrating.md describes. It is tested here, where Flux can be started.
func TestTheManagerAdoptsWhatFluxInstalled(t *testing.T) {
	t.Parallel()
	settings, err := parseSettings([]string{"-warm-up=0", "-timeout=5m"})
	require.NoError(t, err)
	if settings.fluxDir == "" {
		t.Skip("FLUX_DIR is not set")
	}
	var before, after, managers string

	_, err = race(t.Context(), settings, []string{fluxName}, func(ctx context.Context, arena *arena, flux contender) (struct{}, error) {
		kubectl := func(line string) string {
			output, err := arena.cluster.Run(ctx, tools.Kubectl, strings.Fields(line+" --namespace "+namespace)...)
			assert.NoError(t, err)
			return output
		}
		const workload = "get deployments --output jsonpath={.items[*].metadata.uid}{.items[*].spec}"
		releases := releasesOf(arena.older, "release", 1)
		if err := errors.Join(flux.prepare(ctx, arena.older), flux.deploy(ctx, releases)); err != nil {
			return struct{}{}, err
		}
		before = kubectl(workload)
		m, err := startManager(ctx, arena)
		if err != nil {
			return struct{}{}, err
		}

		kubectl(`patch helmrelease release-0000 --type merge --patch {"spec":{"suspend":true}}`)
		spec := operatorSpec(releases[0])
		spec["adopt"] = true
		err = errors.Join(m.apply(ctx, []order{{releases[0].name, spec}}, isReady), flux.uninstall(ctx, releases))
		after, managers = kubectl(workload), kubectl("get configmap release-0000 --output jsonpath={.metadata.managedFields[*].manager}")
		return struct{}{}, errors.Join(err, m.deploy(ctx, releasesOf(arena.newer, "release", 1)), arena.expectObjects(ctx, versionLabel+"="+arena.newer.version, 1))
	})

	require.NoError(t, err)
	assert.Contains(t, before, "bench:1.0.0")
	assert.Equal(t, before, after, "no pod restarts")
	assert.Equal(t, "operator-manager", managers)
}
