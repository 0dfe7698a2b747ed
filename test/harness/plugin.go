package harness

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
)

var buildPlugin = sync.OnceValues(func() (string, error) { return tools.Build(context.Background(), "./cmd/kubectl-operators") })

// Result is how a run of the plugin ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// PluginCommand prepares a run of the built plugin, as the administrator, with the words of the line as its arguments.
func (c *Case) PluginCommand(line string) *exec.Cmd {
	c.T.Helper()
	program, err := buildPlugin()
	require.NoError(c.T, err)
	command := exec.CommandContext(c.T.Context(), program, strings.Fields(c.Expand(line))...)
	command.Env = []string{"KUBECONFIG=" + c.Cluster.Kubeconfig, "HOME=" + c.T.TempDir(), "PATH=" + os.Getenv("PATH"), "TERM=xterm", tools.RaceSettings(), RareCollections}
	return command
}

// TryPlugin runs the plugin, with the documents as its standard input.
func (c *Case) TryPlugin(line string, input ...string) Result {
	c.T.Helper()
	var stdout, stderr bytes.Buffer
	command := c.PluginCommand(line)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(c.Expand(strings.Join(input, "\n---\n"))), &stdout, &stderr
	err := command.Run()
	require.NotNil(c.T, command.ProcessState, err)
	return Result{Code: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Plugin is TryPlugin for a run that must end with the exit code. It gives the standard output.
func (c *Case) Plugin(code int, line string, input ...string) string {
	c.T.Helper()
	result := c.TryPlugin(line, input...)
	require.Equal(c.T, code, result.Code, "%s\n%s%s", line, result.Stdout, result.Stderr)
	return result.Stdout
}
