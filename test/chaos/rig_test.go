// Package chaos puts a proxy between the built manager and a real API server, injects faults there, and checks that
// nothing is lost. See docs/faults.md.
package chaos

import (
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	h "github.com/operatormanager/operator-manager/test/harness"
)

// rig is a cluster whose managers reach it only through the proxy. It serves one run at a time.
type rig struct {
	*h.Env
	seed     uint64
	proxy    *proxy
	managers *managers
	etcd     *clientv3.Client
	// references holds the run without faults of each scenario.
	references map[string]*reference
	// injected counts the faults of all runs, by name.
	injected map[string]int
	runs     int
}

func newRig(t *testing.T, seed uint64, flags ...string) *rig {
	t.Helper()
	g := &rig{Env: h.New(t, h.Options{}), seed: seed, references: map[string]*reference{}, injected: map[string]int{}}
	g.Manager.Kill()
	g.proxy = newProxy(t, g.Cluster.Config)
	g.managers = &managers{env: g.Env, proxy: g.proxy, dir: t.TempDir()}
	t.Cleanup(g.managers.stop)
	require.NoError(t, g.managers.replace(t.Context(), 1, flags...))

	var err error
	g.etcd, err = clientv3.New(clientv3.Config{Endpoints: []string{g.Cluster.Etcd().Endpoint}, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = g.etcd.Close() })
	return g
}

// faults gives the number of faults injected so far.
func (g *rig) faults() (total int) {
	for _, count := range g.injected {
		total += count
	}
	return total
}
