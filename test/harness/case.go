package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
)

const (
	// patience bounds every wait. It is generous, because tests share two cores; only a failing test uses it up.
	patience     = 2 * time.Minute
	pollInterval = 50 * time.Millisecond
	logLines     = 25
)

var cases atomic.Int32

// Case is one test's corner of an Env. In all text handed to it, $ID stands for a name that no other test has.
type Case struct {
	*Env
	T  *testing.T
	ID string
	// Patience bounds each wait.
	Patience time.Duration
}

// Case makes the test's corner. If the test fails, it shows what the manager logged of it.
func (e *Env) Case(t *testing.T) *Case {
	t.Helper()
	sum := sha256.Sum256([]byte(t.Name()))
	c := &Case{Env: e, T: t, ID: fmt.Sprintf("t%d-%x", cases.Add(1), sum[:2]), Patience: patience}
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		var lines []string
		for line := range strings.Lines(e.Log()) {
			if strings.Contains(line, c.ID) {
				lines = append(lines, line)
			}
		}
		t.Logf("the manager's log:\n%s", strings.Join(lines[max(0, len(lines)-logLines):], ""))
	})
	return c
}

// Parallel is Case for a test that runs beside the others.
func (e *Env) Parallel(t *testing.T) *Case {
	t.Helper()
	t.Parallel()
	return e.Case(t)
}

// Expand replaces $ID.
func (c *Case) Expand(text string) string { return strings.ReplaceAll(text, "$ID", c.ID) }

// Eventually waits until the check makes no failed assertion.
func (c *Case) Eventually(check func(t *assert.CollectT)) {
	c.T.Helper()
	require.EventuallyWithT(c.T, check, c.Patience, pollInterval)
}

// Try runs a client such as tools.Kubectl with the words of the line as its arguments, and then the further ones.
func (c *Case) Try(tool, line string, more ...string) (string, error) {
	args := strings.Fields(c.Expand(line))
	for _, arg := range more {
		args = append(args, c.Expand(arg))
	}
	return c.Cluster.Run(c.T.Context(), tool, args...)
}

// Run is Try for a command that must succeed.
func (c *Case) Run(tool, line string, more ...string) string {
	c.T.Helper()
	output, err := c.Try(tool, line, more...)
	require.NoError(c.T, err)
	return output
}

// Kubectl runs kubectl.
func (c *Case) Kubectl(line string, more ...string) string {
	c.T.Helper()
	return c.Run(tools.Kubectl, line, more...)
}

// Helm runs Helm 3.
func (c *Case) Helm(line string, more ...string) string {
	c.T.Helper()
	return c.Run(tools.Helm3, line, more...)
}

// File writes a temporary file, and gives its path.
func (c *Case) File(name string, content []byte) string {
	c.T.Helper()
	path := filepath.Join(c.T.TempDir(), name)
	require.NoError(c.T, os.WriteFile(path, content, 0o600))
	return path
}

// NeedAdmissionPolicies skips the test on a control plane that has none.
func (c *Case) NeedAdmissionPolicies() {
	if !tools.HasAdmissionPolicies() {
		c.T.Skip("this version of Kubernetes has no admission policies")
	}
}
