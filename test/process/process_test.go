// Package process tests the manager as a process: its flags and environment, its death, and the API server's absence.
package process

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func ownCase(t *testing.T, options h.Options) *h.Case {
	t.Helper()
	t.Parallel()
	return h.New(t, options).Case(t)
}

func restart(c *h.Case) {
	c.T.Helper()
	c.Manager.Kill()
	require.NoError(c.T, c.StartManager(c.T.Context()))
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	program, err := tools.Build(t.Context(), "./cmd/operator-manager")
	require.NoError(t, err)
	for flag, want := range map[string]string{
		"--default-deletion-policy=Keep": "must be one of [Delete Protect KeepResources Orphan]",
		"--concurrency=0":                "at least 1",
		"--render-timeout=0s":            "must be positive",
		"--kubeconfig=/no/such/file":     "pass --kubeconfig or set KUBECONFIG",
	} {
		output, err := exec.CommandContext(t.Context(), program, flag).CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(output), want)
	}
}

func TestEnvironmentAndCleanStop(t *testing.T) {
	var archive atomic.Pointer[[]byte]
	serve := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(*archive.Load()) })
	proxy, private := httptest.NewServer(serve), httptest.NewTLSServer(serve)
	t.Cleanup(proxy.Close)
	t.Cleanup(private.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}), 0o600))
	c := ownCase(t, h.Options{Manager: localmanager.Options{
		Args: []string{"--leader-elect=true", "--default-deletion-policy=Orphan"},
		Env:  []string{"HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy=", "SSL_CERT_FILE=" + authority},
	}})
	archive.Store(new(c.Archive(h.Templates(h.ConfigMap("'{{ .Release.Name }}'", "")))))

	// The resolver turns a label of this length down itself, so only the proxy can answer.
	c.Create("proxied", "http://"+strings.Repeat("x", 64)+".invalid/x.tgz").AwaitReady()
	c.Create("private", private.URL+"/x.tgz").AwaitReady()
	c.Operator("private").Delete()
	c.Present("ConfigMap $ID/private")

	const lease = "coordination.k8s.io/v1 Lease default/operator-manager"
	assert.NotEmpty(t, c.Field(lease, "spec.holderIdentity"))
	c.Manager.Terminate(time.Minute)
	assert.Empty(t, c.Field(lease, "spec.holderIdentity"), "a clean stop gives the lease up")
	for line := range strings.Lines(c.Log()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestKilledManagersWorkIsFinishedByTheNext(t *testing.T) {
	c := ownCase(t, h.Options{Cluster: localcluster.Options{AuditLog: true}})
	chart := func(version string) h.Chart {
		return h.Templates(
			h.Widget.CRD(""), h.ConfigMap("random", "{{ randAlpha 9 }}"), h.ConfigMap("only-"+version, ""),
			h.Job("hook-"+version, h.Waiting, h.Hook("pre-install,pre-upgrade", 0, "")), h.Deployment("operator-"+version, h.Waiting),
		).At(version + ".0.0")
	}
	stalled := c.Create("stalled", c.Handle("/gone", http.NotFound), "retry: {maxAttempts: 2, backoff: 100ms}")
	operator := c.Create("$ID", c.Serve(chart("1")))
	for i, state := range []v1.State{v1.StateInstalling, v1.StateUpgrading} {
		version := strconv.Itoa(i + 1)
		operator.Use(chart(version)).Await(state, v1.ReasonProgressing, "Job $ID/hook-"+version)
		hook := c.Get("Job $ID/hook-" + version)
		restart(c)
		c.SetPods("hook-"+version, h.Healthy)
		c.AwaitObject("ConfigMap $ID/only-" + version)
		restart(c)
		c.SetPods("operator-"+version, h.Healthy)
		assert.Len(t, operator.AwaitRevision(i+1).Status.History, i+1)
		assert.Equal(t, hook.GetUID(), c.Get("Job $ID/hook-"+version).GetUID(), "the hook ran once")
	}
	operator.HasRecords("1 superseded", "2 deployed")
	c.Absent("ConfigMap $ID/only-1")

	t.Log("A restart with nothing to do writes nothing.")
	stalled.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	c.Manager.Kill()
	earlier, err := c.Cluster.Requests(localmanager.User)
	require.NoError(t, err)
	restart(c)
	operator.Retry()
	stalled.Until(func(t *assert.CollectT, operator *v1.Operator) { assert.EqualValues(t, 2, operator.Status.Attempts) })
	requests, err := c.Cluster.Requests(localmanager.User)
	require.NoError(t, err)
	for _, request := range requests[len(earlier):] {
		acknowledgesRetry := request.Subresource == "status" && request.Name == operator.Name
		assert.False(t, request.IsWrite() && !acknowledgesRetry && request.Resource != "events", "%+v", request)
	}

	t.Log("A deletion resumes.")
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID", "finalizers: [example.test/finalize]"))
	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeleting, "Widget $ID/users")
	restart(c)
	c.Present("Deployment $ID/operator-2")
	c.Patch(h.Widget.Ref("$ID/users"), "metadata: {finalizers: null}")
	c.AwaitGone("Deployment $ID/operator-2")
	restart(c)
	c.AwaitGone(operator.Ref())
	c.Absent(h.Widget.CRDRef(), "ConfigMap $ID/random", "Job $ID/hook-1")
	operator.HasRecords()
}

func TestAPIServerAwayForAMinute(t *testing.T) {
	c := ownCase(t, h.Options{Manager: localmanager.Options{Args: []string{"--leader-elect=true"}}})
	deployed := c.Install(h.Templates(h.ConfigMap("main", "")))
	waiting := c.Create("waiting", c.Serve(h.Templates(h.Deployment("slow", h.Waiting))), "timeout: 55s")
	waiting.Await(v1.StateInstalling, v1.ReasonProgressing, "Deployment $ID/slow")

	c.Cluster.StopAPIServer()
	time.Sleep(time.Minute) // The outage itself. It outlasts the lease and the attempt's timeout.
	require.NoError(t, c.Cluster.StartAPIServer(t.Context()))

	deployed.Delete()
	c.Absent("ConfigMap $ID/main")
	c.SetPods("slow", h.Healthy)
	assert.Len(t, waiting.AwaitRevision(1).Status.History, 1, "no attempt was spent")
}
