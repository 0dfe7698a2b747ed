package plugin

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

var update = flag.Bool("update", false, "write docs/plugin.md")

const referenceHead = `<!-- Generated from the commands by "go test ./pkg/plugin -update". DO NOT EDIT. -->

# kubectl operators

Build the plugin with 'make build', or take it from an archive of 'make dist', and put 'kubectl-operators' on your 'PATH'.

- Every command takes kubectl's connection flags, such as '--context', '--kubeconfig', '--as' and '-n'.
- A command exits with 0, or with 1 for an error. 'plan' and 'diff' exit with 1 for a change and 2 for an error.
- On a terminal, text is wrapped and coloured, and progress is one live line. 'NO_COLOR' turns colour off. A pipe gets plain, whole lines.
- 'tree', 'explain' and 'history' ask the manager's [discovery API](discovery.md). [Plans](plans.md) are made on your machine.
- kubectl's own completion covers the plugin once it is also on your 'PATH' as 'kubectl_complete-operators':
  'ln -s kubectl-operators kubectl_complete-operators'. 'kubectl-operators completion bash' (or 'zsh', 'fish', 'powershell') prints a
  script for the program by its own name.
`

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/plugin.md"
	var text strings.Builder
	text.WriteString(strings.ReplaceAll(referenceHead, "'", "`"))
	for _, command := range newPlugin(genericiooptions.NewTestIOStreamsDiscard()).root().Commands() {
		if command.Hidden {
			continue
		}
		assert.NotEmpty(t, command.Example, command.Name())
		fmt.Fprintf(&text, "\n## %s\n\n%s\n\n```sh\n%s\n```\n", command.Use, cmp.Or(command.Long, command.Short+"."), strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")[1:])
		if command.HasAvailableLocalFlags() {
			text.WriteString("\n| flag | default | meaning |\n|---|---|---|\n")
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			name, byDefault := "`--"+flag.Name+"`", "`"+flag.DefValue+"`"
			if flag.Shorthand != "" {
				name = "`-" + flag.Shorthand + "`, " + name
			}
			if flag.DefValue == "" || flag.DefValue == "false" || flag.DefValue == "[]" {
				byDefault = ""
			}
			fmt.Fprintf(&text, "| %s | %s | %s |\n", name, byDefault, flag.Usage)
		})
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o644))
	}
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text.String(), string(stored), "run: go test ./pkg/plugin -update")
}
