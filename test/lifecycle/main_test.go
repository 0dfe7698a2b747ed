// Package lifecycle tests installs, upgrades and deletions through the built manager. The tests share one cluster.
package lifecycle

import (
	"testing"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	h "github.com/operatormanager/operator-manager/test/harness"
)

var env *h.Env

func TestMain(m *testing.M) {
	h.Main(m, &env, h.Options{Manager: localmanager.Options{Args: []string{"--render-timeout=10s"}}})
}

func newCase(t *testing.T) *h.Case {
	t.Helper()
	t.Parallel()
	return env.Case(t)
}

// Spec fields for tests of failures.
const (
	once    = "retry: {maxAttempts: 1, coolDown: 0s}"
	quickly = "retry: {maxAttempts: 3, backoff: 100ms, coolDown: 0s}"
)

// refusedObject passes every check before the attempt, and is refused by the API server.
var refusedObject = h.Object("v1", "Service", "name: refused", "spec: {ports: [{port: 70000}]}")

// showValues renders all values into the ConfigMap "values".
var showValues = h.Templates(h.ConfigMap("values", "{{ toJson .Values }}"))

func valueOf(c *h.Case, configMap string) any {
	c.T.Helper()
	return c.Field("ConfigMap $ID/"+configMap, "data.value")
}
