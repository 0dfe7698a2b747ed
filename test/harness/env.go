// Package harness runs the built manager against a real control plane, for black-box tests.
// Pods are simulated there: see package localcluster.
package harness

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/hack/process"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// Setting the logger is not safe for concurrent use, and tests start their Envs in parallel.
func init() { log.SetLogger(logr.Discard()) }

// RareCollections is an environment setting that makes a Go program collect garbage less often, which saves time and costs memory.
const RareCollections = "GOGC=400"

// Options configure an Env. The zero value is usable.
type Options struct {
	Cluster localcluster.Options
	// Manager holds further flags and environment for the manager.
	Manager localmanager.Options
}

// Env is a cluster with the manager, and a web server for charts.
type Env struct {
	Cluster *localcluster.Cluster
	Client  client.WithWatch
	Manager *process.Process
	// ChartDir is the manager's --local-chart-dir.
	ChartDir string

	options Options
	dir     string
	server  *httptest.Server
	routes  sync.Map
}

// Start starts an Env. The caller must Stop it.
func Start(ctx context.Context, options Options) (_ *Env, err error) {
	e := &Env{options: options}
	e.server = httptest.NewServer(http.HandlerFunc(e.route))
	defer func() {
		if err != nil {
			e.Stop()
		}
	}()
	if e.dir, err = os.MkdirTemp("", "operator-manager-test"); err != nil {
		return nil, err
	}
	e.ChartDir = filepath.Join(e.dir, "charts")
	if err := os.Mkdir(e.ChartDir, 0o700); err != nil {
		return nil, err
	}
	options.Cluster.Env = append([]string{RareCollections}, options.Cluster.Env...)
	if e.Cluster, err = localcluster.Start(ctx, options.Cluster); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	if e.Client, err = client.NewWithWatch(e.Cluster.Config, client.Options{Scheme: scheme}); err != nil {
		return nil, err
	}
	return e, e.StartManager(ctx)
}

// New starts an Env for one test alone, which may then stop its manager or API server.
func New(t *testing.T, options Options) *Env {
	t.Helper()
	e, err := Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(e.Stop)
	return e
}

// Main runs a package's tests with one Env that they share. It is for TestMain. The steps prepare the Env.
func Main(m *testing.M, shared **Env, options Options, steps ...func(context.Context) error) {
	Exit(run(context.Background(), m, shared, options, steps))
}

func run(ctx context.Context, m *testing.M, shared **Env, options Options, steps []func(context.Context) error) (code int, err error) {
	if *shared, err = Start(ctx, options); err != nil {
		return 0, err
	}
	defer (*shared).Stop()
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return 0, err
		}
	}
	return m.Run(), nil
}

// Exit ends a TestMain with the tests' code, or with the error that kept them from running.
func Exit(code int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// StartManager starts the manager, without leader election unless the flags ask for it: a killed leader's lease would
// keep the next one waiting.
func (e *Env) StartManager(ctx context.Context, flags ...string) (err error) {
	options := e.options.Manager
	options.Args = append(append([]string{"--leader-elect=false", "--local-chart-dir=" + e.ChartDir, "--verbosity=1"}, options.Args...), flags...)
	e.Manager, err = localmanager.Start(ctx, e.Cluster, e.logPath(), options)
	return err
}

// RestartWithAPI kills the manager, and starts one that serves the discovery API.
func (e *Env) RestartWithAPI(ctx context.Context, api localmanager.API, flags ...string) error {
	e.Manager.Kill()
	if err := e.StartManager(ctx, slices.Concat(api.Args, flags)...); err != nil {
		return err
	}
	return localmanager.AwaitAPI(ctx, e.Cluster)
}

// Log gives all that the manager has logged.
func (e *Env) Log() string {
	text, _ := os.ReadFile(e.logPath())
	return string(text)
}

func (e *Env) logPath() string { return filepath.Join(e.dir, "manager.log") }

// Stop ends all processes and removes all files.
func (e *Env) Stop() {
	e.Manager.Kill()
	if e.Cluster != nil {
		e.Cluster.Stop()
	}
	e.server.CloseClientConnections()
	e.server.Close()
	_ = os.RemoveAll(e.dir)
}

// Handle serves a path of the web server, in place of what was there, and gives its URL.
func (e *Env) Handle(path string, handler http.HandlerFunc) string {
	e.routes.Store(path, handler)
	return e.server.URL + path
}

func (e *Env) route(w http.ResponseWriter, r *http.Request) {
	stored, _ := e.routes.Load(r.URL.Path)
	if handler, ok := stored.(http.HandlerFunc); ok {
		handler(w, r)
	} else {
		http.NotFound(w, r)
	}
}
