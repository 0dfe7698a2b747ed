// Package discovery_test tests the discovery API and the journal. The tests that stop etcd or the manager are not
// parallel, so they are over before the others go on, and all share one cluster.
package discovery_test

import (
	"context"
	"fmt"
	"os"
	"slices"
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

func TestMain(m *testing.M) {
	code, err := run(context.Background(), m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(ctx context.Context, m *testing.M) (code int, err error) {
	if env, err = harness.Start(ctx, harness.Options{}); err != nil {
		return 0, err
	}
	defer env.Stop()
	if api, err = localmanager.ExposeAPI(ctx, env.Cluster); err != nil {
		return 0, err
	}
	if etcd, err = env.Cluster.StartEtcd(ctx, localcluster.EtcdOptions{TLS: true}); err != nil {
		return 0, err
	}
	if metricsAddress, err = env.Cluster.ReserveAddress(ctx); err != nil {
		return 0, err
	}
	if err := restart(ctx, etcd.ManagerArgs()...); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// restart kills the manager, and starts one that serves the API.
func restart(ctx context.Context, flags ...string) error {
	env.Manager.Kill()
	if err := env.StartManager(ctx, slices.Concat(api.Args, []string{"--metrics-bind-address=" + metricsAddress}, flags)...); err != nil {
		return err
	}
	return localmanager.AwaitAPI(ctx, env.Cluster)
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

func parallel(t *testing.T) *harness.Case {
	t.Helper()
	t.Parallel()
	return env.Case(t)
}
