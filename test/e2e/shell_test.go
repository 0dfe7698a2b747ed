//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = 5 * time.Minute

// shell runs commands against the test's cluster. Each is a line of words, and then further arguments.
type shell struct{ t *testing.T }

func kubeconfig() string { return filepath.Join(workDir, "super-admin.conf") }

func (s shell) try(line string, more ...string) (string, error) {
	// Not the test's context, which has ended when the cleanups run.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.t.Context()), 2*patience)
	defer cancel()
	words := append(strings.Fields(line), more...)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+kubeconfig(), "KUBECACHEDIR="+filepath.Join(workDir, "cache")), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", line, err, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

func (s shell) run(line string, more ...string) string {
	s.t.Helper()
	output, err := s.try(line, more...)
	require.NoError(s.t, err)
	return output
}

// await repeats a command until it succeeds with output that matches the pattern.
func (s shell) await(pattern, line string, more ...string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		output, err := s.try(line, more...)
		require.NoError(t, err)
		assert.Regexp(t, pattern, output, line)
	}, patience, 500*time.Millisecond)
}

func (s shell) file(name, content string) string {
	s.t.Helper()
	path := filepath.Join(workDir, name)
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s shell) describeOnFailure() {
	s.t.Cleanup(func() {
		if !s.t.Failed() {
			return
		}
		for _, line := range []string{
			"kubectl get nodes,operators,pods --all-namespaces --output=wide",
			"kubectl events --all-namespaces --types=Warning",
			"kubectl logs --namespace=operator-manager --selector=app.kubernetes.io/name=operator-manager --tail=30",
		} {
			output, err := s.try(line)
			s.t.Logf("$ %s\n%s\n%v", line, output, err)
		}
	})
}
