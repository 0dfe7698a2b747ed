// Package plugin tests plans, approval and the built kubectl plugin, against a real control plane.
package plugin

import (
	"testing"

	h "github.com/operatormanager/operator-manager/test/harness"
)

var env *h.Env

func TestMain(m *testing.M) { h.Main(m, &env, h.Options{}) }

func newCase(t *testing.T) *h.Case {
	t.Helper()
	t.Parallel()
	return env.Case(t)
}
