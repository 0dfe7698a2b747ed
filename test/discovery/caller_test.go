package discovery_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const certificateSecret = localmanager.ServiceName + "-api-tls"

// caller is somebody who asks the API, through the cluster or on the manager's own port.
type caller struct {
	*harness.Case
	config *rest.Config
}

func admin(c *harness.Case) caller { return caller{c, env.Cluster.Config} }

func anonymous(c *harness.Case) caller {
	return caller{c, rest.AnonymousClientConfig(env.Cluster.Config)}
}

// account makes a ServiceAccount in the namespace $ID, and calls with its token.
func account(c *harness.Case, name string) caller {
	c.Apply(harness.Object("v1", "ServiceAccount", "namespace: $ID, name: "+name))
	made := anonymous(c)
	made.config.BearerToken = strings.TrimSpace(c.Kubectl("create token --namespace $ID " + name))
	return made
}

func sharedCertificate(t require.TestingT, c *harness.Case) *corev1.Secret {
	secret := &corev1.Secret{}
	require.NoError(t, c.Client.Get(c.T.Context(), client.ObjectKey{Namespace: localmanager.ServiceNamespace, Name: certificateSecret}, secret))
	return secret
}

// at makes the caller ask a manager itself, and trust only the authority that the replicas share.
func (c caller) at(address string) caller {
	c.config = rest.CopyConfig(c.config)
	c.config.Host, c.config.CAData = "https://"+address, sharedCertificate(c.T, c.Case).Data["ca.crt"]
	return c
}

type response struct {
	code    int
	body    string
	warning string
}

// send waits while the aggregation layer holds the API to be unavailable, as it may after a restart or on a busy machine.
func (c caller) send(t require.TestingT, method, path string) (got response) {
	require.NoError(t, wait.PollUntilContextTimeout(c.T.Context(), 100*time.Millisecond, c.Patience, true, func(context.Context) (bool, error) {
		got = c.sendOnce(t, method, path)
		return got.body != "service unavailable\n", nil
	}))
	return got
}

func (c caller) sendOnce(t require.TestingT, method, path string) response {
	httpClient, err := rest.HTTPClientFor(c.config)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.config.Host+c.Expand(path), http.NoBody)
	require.NoError(t, err)
	answer, err := httpClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	return response{answer.StatusCode, string(body), answer.Header.Get("Warning")}
}

func (c caller) get(t require.TestingT, query string) response {
	return c.send(t, http.MethodGet, discoveryv1.Path+"/"+query)
}

func ask[T any](t require.TestingT, c caller, query string) (answer T) {
	got := c.get(t, query)
	require.Equal(t, http.StatusOK, got.code, got.body)
	require.NoError(t, json.Unmarshal([]byte(got.body), &answer))
	return answer
}

// refused asserts that the answer is a Status with the code, whose message holds the parts. It gives the message.
func (c caller) refused(query string, code int, parts ...string) string {
	c.T.Helper()
	got := c.get(c.T, query)
	var status metav1.Status
	require.NoError(c.T, json.Unmarshal([]byte(got.body), &status), got.body)
	assert.Equal(c.T, fmt.Sprint("Status ", code, code), fmt.Sprint(status.Kind, " ", status.Code, got.code), got.body)
	assert.NotEmpty(c.T, status.Reason)
	for _, part := range parts {
		assert.Contains(c.T, status.Message, c.Expand(part))
	}
	return status.Message
}

var generatedSuffix = regexp.MustCompile(`(?m)^( *(?:ReplicaSet|Pod) \S+/[a-z]+)-\S+`)

// awaitTree waits for a composition, drawn with two spaces for each level and * for the generated end of a name.
func (c caller) awaitTree(query, want string) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) {
		drawn := draw(t, ask[[]discoveryv1.Node](t, c, "composition?"+query), 1)
		assert.Equal(t, c.Expand(strings.TrimLeft(want, "\n")), generatedSuffix.ReplaceAllString(drawn, "$1-*"))
	})
}

func draw(t require.TestingT, nodes []discoveryv1.Node, level int) string {
	require.NotNil(t, nodes, "an empty list must not be null")
	var drawn strings.Builder
	for _, node := range nodes {
		require.Equal(t, level, node.Level)
		line := strings.TrimSpace(node.Kind + " " + strings.TrimPrefix(node.Namespace+"/"+node.Name, "/") + " " + node.Status)
		drawn.WriteString(strings.Repeat("  ", level-1) + line + "\n" + draw(t, node.Children, level+1))
	}
	return drawn.String()
}

func summarize(outcomes []discoveryv1.Outcome) (lines []string) {
	for _, o := range outcomes {
		lines = append(lines, fmt.Sprintf("%d %s %s %s", o.Sequence, o.Action, o.Outcome, o.Version))
	}
	return lines
}

// awaitHistory waits for the history of the Operator $ID, each outcome as "sequence action outcome version".
func (c caller) awaitHistory(want ...string) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) {
		assert.Equal(t, want, summarize(ask[[]discoveryv1.Outcome](t, c, "history?instance=$ID")))
	})
}

// ownedBy gives the metadata of an object in the namespace $ID that the others own.
func ownedBy(c *harness.Case, refs ...string) string {
	var owners []string
	for _, ref := range refs {
		owner := c.Get(ref)
		owners = append(owners, fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s}", owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID()))
	}
	return "ownerReferences: [" + strings.Join(owners, ", ") + "]"
}
