// Package plugin tests plans, approval and the built kubectl plugin, against a real control plane.
package plugin

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/localmanager"
	h "github.com/operatormanager/operator-manager/test/harness"
)

var env *h.Env

func TestMain(m *testing.M) {
	h.Main(m, &env, h.Options{Cluster: localcluster.Options{AuditLog: true}}, func(ctx context.Context) error {
		api, err := localmanager.ExposeAPI(ctx, env.Cluster)
		if err != nil {
			return err
		}
		return env.RestartWithAPI(ctx, api)
	})
}

func has(c *h.Case, text string, parts ...string) {
	c.T.Helper()
	for _, part := range parts {
		assert.Contains(c.T, text, c.Expand(part))
	}
}

// fails asserts the exit code of a run, and what it says on standard error.
func fails(c *h.Case, code int, line, input string, parts ...string) {
	c.T.Helper()
	result := c.TryPlugin(line, input)
	assert.Equal(c.T, code, result.Code, line)
	has(c, result.Stderr, parts...)
}

func decode[T any](c *h.Case, text string) (value T) {
	c.T.Helper()
	require.NoError(c.T, yaml.Unmarshal([]byte(text), &value), text)
	return value
}
