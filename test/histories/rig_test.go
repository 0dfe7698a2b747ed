// Package histories plays random histories of Operators, their charts and their users against the built manager, and
// judges etcd's log of changes by a model of the contract. It shares no code with the manager. See docs/faults.md.
//
// A new act is a type with String and play, and a row in actMakers. A new part of a chart is a row in partMakers,
// and acts that belong together are a row in sceneMakers.
package histories

import (
	"bytes"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"k8s.io/client-go/dynamic"

	"github.com/operatormanager/operator-manager/hack/tools"
	h "github.com/operatormanager/operator-manager/test/harness"
	"github.com/operatormanager/operator-manager/test/ledger"
)

var (
	programs = flag.String("programs", "", "a folder with other builds of operator-manager and kubectl-operators")
	atOnce   = flag.Int("at-once", 4, "how many histories are played at a time in one cluster")
)

// rig is one cluster and one manager, which a batch of histories shares.
type rig struct {
	t          *testing.T
	env        *h.Env
	client     dynamic.Interface
	log        *ledger.Log
	manager    *manager
	dir        string
	pluginPath string
	// listsData is false for a plugin from before "Data destroyed" and --prune.
	listsData bool
	// goesBack is false for programs from before requested rollbacks, instances.policy and windows.
	goesBack bool
	slots    chan struct{}
	runs     atomic.Int32
}

func newRig(t *testing.T) *rig {
	t.Helper()
	g := &rig{t: t, dir: t.TempDir(), slots: make(chan struct{}, *atOnce)}
	var options h.Options
	// A stand-in empties namespaces. The controller would go on emptying one after that had let it go, and a chart had made it anew.
	// That for quotas would only list every new kind.
	options.Cluster.DisabledControllers = []string{"namespace-controller", "resourcequota-controller"}
	var err error
	if *programs == "" {
		g.pluginPath, err = tools.Build(t.Context(), "./cmd/kubectl-operators")
		require.NoError(t, err)
	} else {
		g.pluginPath, options.Manager.Program = filepath.Join(*programs, "kubectl-operators"), filepath.Join(*programs, "operator-manager")
	}
	g.env = h.New(t, options)
	g.manager = &manager{env: g.env, histories: func() int { return len(g.slots) }}
	g.client, err = dynamic.NewForConfig(g.env.Cluster.Config)
	require.NoError(t, err)

	help, err := g.plugin("", "plan", "--help")
	require.NoError(t, err)
	g.listsData = bytes.Contains(help, []byte("--prune"))
	require.True(t, g.listsData || *programs != "", "the plugin has no plan --prune")
	help, err = g.plugin("", "--help")
	require.NoError(t, err)
	g.goesBack = bytes.Contains(help, []byte("  rollback "))
	require.True(t, g.goesBack || *programs != "", "the plugin has no rollback")

	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{g.env.Cluster.Etcd().Endpoint}, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = etcd.Close() })
	g.log, err = ledger.Watch(t.Context(), etcd)
	require.NoError(t, err)
	return g
}

// logOf gives the last that the manager has logged of a run.
func (g *rig) logOf(id string) string {
	const count = 15
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(g.env.Log())), func(line string) bool { return !strings.Contains(line, id) })
	return strings.Join(lines[max(0, len(lines)-count):], "")
}
