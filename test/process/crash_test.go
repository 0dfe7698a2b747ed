package process

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// crashesPerAddress covers the different writes to one object, and still lets a step that starts over get further.
const crashesPerAddress = 2

// crasher stands between the manager and the API server. It lets a write through, and has the manager killed before
// it hears the answer.
type crasher struct {
	proxy *httputil.ReverseProxy
	// crashes carries a channel that is closed once the manager is dead.
	crashes chan chan struct{}

	mu     sync.Mutex
	writes map[string]int
}

func (k *crasher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	k.writes[r.Method+r.URL.Path]++
	spared := k.writes[r.Method+r.URL.Path] > crashesPerAddress
	k.mu.Unlock()
	if spared || r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/events") {
		k.proxy.ServeHTTP(w, r)
		return
	}
	k.proxy.ServeHTTP(httptest.NewRecorder(), r)
	dead := make(chan struct{})
	select {
	case k.crashes <- dead:
		<-dead
	case <-r.Context().Done():
	}
}

// survive restarts the manager after each crash until the check passes, and gives the number of crashes.
func (k *crasher) survive(c *h.Case, flag string, done func() bool) (crashes int) {
	c.T.Helper()
	k.mu.Lock()
	clear(k.writes)
	k.mu.Unlock()
	for giveUp := time.After(3 * c.Patience); !done(); {
		select {
		case dead := <-k.crashes:
			c.Manager.Kill()
			close(dead)
			crashes++
			require.NoError(c.T, c.StartManager(c.T.Context(), flag))
		case <-time.After(100 * time.Millisecond):
		case <-giveUp:
			require.FailNow(c.T, "the work was never finished")
		}
	}
	return crashes
}

func TestManagerIsKilledAfterEveryKindOfWrite(t *testing.T) {
	c := ownCase(t, h.Options{})
	server, err := url.Parse(c.Cluster.Config.Host)
	require.NoError(t, err)
	k := &crasher{proxy: httputil.NewSingleHostReverseProxy(server), crashes: make(chan chan struct{}), writes: map[string]int{}}
	k.proxy.FlushInterval, k.proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	k.proxy.Transport, err = rest.TransportFor(c.Cluster.Config)
	require.NoError(t, err)
	front := httptest.NewServer(k)
	t.Cleanup(func() {
		c.Manager.Kill()
		front.Close()
	})
	flag := "--kubeconfig=" + c.File("kubeconfig", []byte("{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '"+front.URL+"'}}]}"))

	chart := func(version string, more ...string) h.Chart {
		return h.Templates(
			h.Widget.CRDWithVersions([]string{h.Version("v"+version, true, "{type: object}")}), h.ConfigMap("only-"+version, ""),
			h.ConfigMap("version", version), h.Job("hook", h.Healthy, h.Hook("pre-install,pre-delete", 0, "hook-succeeded")),
		).With(more...).At(version + ".0.0")
	}
	c.Manager.Kill()
	operator := c.Create("$ID", c.Serve(chart("1")), "retry: {maxAttempts: 1}")
	assert.EqualValues(t, -1, operator.Get().Status.ObservedGeneration, "no manager has seen it")
	require.NoError(t, c.StartManager(t.Context(), flag))
	reaches := func(state v1.State) func() bool {
		return func() bool {
			now := operator.Get()
			return now.Status.Status == state && now.Status.ObservedGeneration == now.Generation
		}
	}

	crashes := k.survive(c, flag, reaches(v1.StateReady))
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))
	operator.Use(chart("2", h.Object("v1", "Service", "name: refused", "spec: {ports: [{port: 70000}]}")))
	crashes += k.survive(c, flag, reaches(v1.StateFailed))
	assert.Equal(t, "1", c.Field("ConfigMap $ID/version", "data.value"))
	c.Absent("ConfigMap $ID/only-2")

	operator.Use(chart("2"))
	crashes += k.survive(c, flag, reaches(v1.StateReady))
	operator.HasRecords("1 superseded", "2 failed", "3 superseded", "4 deployed")
	var outcomes []string
	for _, outcome := range operator.Get().Status.History {
		outcomes = append(outcomes, fmt.Sprint(outcome.Action, " ", outcome.Outcome))
	}
	assert.Equal(t, []string{"Install Succeeded", "Upgrade Failed", "Rollback Succeeded", "Upgrade Succeeded"}, outcomes)
	assert.Equal(t, []any{"v2"}, c.Field(h.Widget.CRDRef(), "status.storedVersions"))
	c.Present("$ID.test/v2 Widget $ID/users")

	c.Delete(operator.Ref())
	crashes += k.survive(c, flag, func() bool { return c.Find(t, operator.Ref()) == nil })
	c.Absent(h.Widget.CRDRef(), "ConfigMap $ID/version", "ConfigMap $ID/only-1", "ConfigMap $ID/only-2", "Job $ID/hook", "ClusterRole operatorcontroller.kubeplus:marker:$ID")
	operator.HasRecords()
	t.Logf("The manager was killed %d times.", crashes)
	assert.Greater(t, crashes, 40)
}
