// Package lifecycle tests installs, upgrades and deletions through the built manager. The tests share one cluster.
package lifecycle

import (
	"testing"

	h "github.com/operatormanager/operator-manager/test/harness"
)

var env *h.Env

func TestMain(m *testing.M) {
	h.Main(m, &env, h.Options{})
}

// Spec fields for tests of failures.
const (
	once    = "retry: {maxAttempts: 1, coolDown: 0s}"
	quickly = "retry: {maxAttempts: 3, backoff: 100ms, coolDown: 0s}"
)

// showValues renders all values into the ConfigMap "values".
var showValues = h.Templates(h.ConfigMap("values", "{{ toJson .Values }}"))
