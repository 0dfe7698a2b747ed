// Package discovery_test tests the discovery API and the journal. The tests that stop etcd or the manager are not
// parallel, so they are over before the others go on, and all share one cluster.
package discovery_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/test/harness"
)

var (
	env            *harness.Env
	api            localmanager.API
	etcd           *localcluster.Etcd
	metricsAddress string
)

func TestMain(m *testing.M) { harness.Main(m, &env, harness.Options{}, prepare) }

func prepare(ctx context.Context) (err error) {
	if api, err = localmanager.ExposeAPI(ctx, env.Cluster); err != nil {
		return err
	}
	if etcd, err = env.Cluster.StartEtcd(ctx, localcluster.EtcdOptions{TLS: true}); err != nil {
		return err
	}
	if metricsAddress, err = env.Cluster.ReserveAddress(ctx); err != nil {
		return err
	}
	return restart(ctx, etcd.ManagerArgs()...)
}

// restart kills the manager, and starts one that serves the API and the metrics.
func restart(ctx context.Context, flags ...string) error {
	return env.RestartWithAPI(ctx, api, append([]string{"--metrics-bind-address=" + metricsAddress}, flags...)...)
}

// exclusive is for a test that disturbs etcd or the manager. It puts both back afterwards.
func exclusive(t *testing.T) *harness.Case {
	t.Helper()
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		require.NoError(t, etcd.Start(ctx))
		require.NoError(t, restart(ctx, etcd.ManagerArgs()...))
	})
	return env.Case(t)
}
