// Package sources tests where charts come from and what they may do, against a real API server and OCI registry.
package sources

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const (
	// managerSecret is in the manager's environment, where no template may find it.
	managerSecret = "only-the-manager-knows"
	// oneAttempt keeps a failed Operator still, so that only a change can bring it back.
	oneAttempt = "retry: {maxAttempts: 1, coolDown: 0s}"
	// maxRepositoryMiB is low, so that a repository past it is quickly made.
	maxRepositoryMiB = 48
)

var (
	env        *harness.Env
	registries *registryPair
	proxy      *forwardProxy
	sigstore   *privateSigstore
	// tufVariables put that Sigstore in the place of the public one, for the manager, the plugin and cosign.
	tufVariables []string
)

func TestMain(m *testing.M) { harness.Exit(run(m)) }

func run(m *testing.M) (_ int, err error) {
	ctx := context.Background()
	proxy = startProxy()
	defer proxy.Close()
	sigstore = startSigstore()
	defer sigstore.Close()
	dir, err := os.MkdirTemp("", "tuf")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	firstRoot := filepath.Join(dir, "root.json")
	if err := os.WriteFile(firstRoot, sigstore.firstTUFRoot, 0o600); err != nil {
		return 0, err
	}
	tufVariables = []string{"TUF_MIRROR=" + sigstore.URL + "/tuf", "TUF_ROOT_JSON=" + firstRoot}
	env, err = harness.Start(ctx, harness.Options{Manager: localmanager.Options{
		Args: []string{"--render-timeout=15s", harness.HubFlag, fmt.Sprintf("--max-repository-size=%dMi", maxRepositoryMiB)},
		Env:  slices.Concat(proxy.variables(), tufVariables, []string{"MANAGER_SECRET=" + managerSecret}),
	}})
	if err != nil {
		return 0, err
	}
	defer env.Stop()
	if err := env.PrepareHub(ctx); err != nil {
		return 0, err
	}
	registries = &registryPair{}
	defer registries.stop()
	if err := registries.start(ctx); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// begin starts a test that runs beside the others.
func begin(t *testing.T) *harness.Case {
	t.Helper()
	c := env.Parallel(t)
	c.Namespace()
	return c
}

// beginAlone starts a test that fills or measures what the whole manager shares: its memory, or its cache of Git commits.
func beginAlone(t *testing.T) *harness.Case {
	t.Helper()
	c := env.Case(t)
	c.Namespace()
	return c
}

// plainChart holds one ConfigMap, named after the release, whose value is the chart's version.
func plainChart(version string) harness.Chart {
	return harness.Templates(harness.ConfigMap(`"{{ .Release.Name }}"`, "{{ .Chart.Version }}")).At(version)
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// setSecret creates or replaces a Secret in the namespace $ID.
func setSecret(c *harness.Case, name string, entries map[string]string) {
	c.T.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.ID, Name: name}, Data: map[string][]byte{}}
	for key, value := range entries {
		secret.Data[key] = []byte(value)
	}
	require.NoError(c.T, client.IgnoreAlreadyExists(c.Client.Create(c.T.Context(), secret.DeepCopy())))
	require.NoError(c.T, c.Client.Update(c.T.Context(), secret))
}

func awaitVersion(operator *harness.Operator, version string) {
	operator.Until(func(t *assert.CollectT, now *v1.Operator) {
		require.Equal(t, v1.StateReady, now.Status.Status, harness.Condition(now, v1.ConditionReady).Message)
		require.Equal(t, version, now.Status.Chart.Version)
	})
}

// awaitRefusal waits for a failure that stalls at once, and checks that nothing was written.
func awaitRefusal(c *harness.Case, operator *harness.Operator, reason string, parts ...string) {
	c.T.Helper()
	refused := operator.Await(v1.StateFailed, reason, parts...)
	assert.Equal(c.T, metav1.ConditionTrue, harness.Condition(refused, v1.ConditionStalled).Status)
	operator.HasRecords()
}

// assertHidden checks that no status, Event or log line shows the secret.
func assertHidden(c *harness.Case, operator *harness.Operator, secret string) {
	c.T.Helper()
	operator.AwaitEvent(harness.Condition(operator.Get(), v1.ConditionReady).Reason)
	assert.NotContains(c.T, c.Kubectl("get operator "+operator.Name+" -o jsonpath={.status}"), secret)
	assert.NotContains(c.T, fmt.Sprint(operator.Events(c.T)), secret)
	assert.NotContains(c.T, c.Log(), secret)
}
