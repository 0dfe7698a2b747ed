package tutorial

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
	"github.com/operatormanager/operator-manager/test/harness"
)

// commandTimeout is generous, because tests share two cores; only a failing test uses it up.
const commandTimeout = 2 * time.Minute

// shell is the reader's terminal, as the tutorial's first section leaves it: in an empty folder, with the tools on its PATH.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, root, kubeconfig string) shell {
	t.Helper()
	bin := t.TempDir()
	plugin, err := tools.Build(t.Context(), "./cmd/kubectl-operators")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(plugin, filepath.Join(bin, "kubectl-operators")))
	for name, tool := range map[string]string{"kubectl": tools.Kubectl, "helm": tools.Helm3} {
		path, err := tools.Path(t.Context(), tool)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	return shell{t: t, dir: t.TempDir(), env: []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig, "REPO=" + root, tools.RaceSettings(), harness.RareCollections,
	}}
}

func (s shell) save(name, text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

// run gives the lines that a command prints on both streams. Its exit code is left aside: a plan with changes exits
// with 1, and a command that fails says so.
func (s shell) run(command string) (lines []string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", command)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, time.Second
	output, err := cmd.CombinedOutput()
	require.NoError(s.t, ctx.Err(), "%s\n%s", command, output)
	require.NotNil(s.t, cmd.ProcessState, err)
	for line := range strings.Lines(strings.TrimRight(string(output), "\n")) {
		lines = append(lines, strings.TrimRight(line, " \t\n"))
	}
	return lines
}
