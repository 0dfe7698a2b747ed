package discovery_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/process"
	"github.com/operatormanager/operator-manager/hack/tools"
)

const examples = "../../examples/discovery/"

func TestExamples(t *testing.T) {
	c := env.Parallel(t)
	c.Install(chart)
	kubectl, err := tools.Path(t.Context(), tools.Kubectl)
	require.NoError(t, err)
	environment := []string{"KUBECONFIG=" + env.Cluster.Kubeconfig, "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(kubectl) + ":" + os.Getenv("PATH")}
	shows := func(parts []string, program string, args ...string) {
		t.Helper()
		// It is tried again for the proxy's start, and for rights that the cluster has yet to learn.
		c.Eventually(func(t *assert.CollectT) {
			command := exec.CommandContext(c.T.Context(), program, args...)
			command.Env = environment
			output, err := command.CombinedOutput()
			require.NoError(t, err, "%s", output)
			for _, part := range parts {
				assert.Contains(t, string(output), c.Expand(part))
			}
		})
	}
	answers := []string{`"type":"string"`, `{"Level":2,"Kind":"ConfigMap","Name":"settings","Namespace":"$ID"`, `"action":"Install","outcome":"Succeeded"`}

	shows(answers, examples+"kubectl.sh", c.ID)

	client, err := tools.Build(t.Context(), "./examples/discovery")
	require.NoError(t, err)
	shows([]string{"chartURL is a string", "Operator \"$ID\" \"READY\"\n  ConfigMap \"settings\"", "Install Succeeded example 1.0.0"}, client, c.ID)

	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the other examples need curl on PATH")
	}
	address, err := env.Cluster.ReserveAddress(t.Context())
	require.NoError(t, err)
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	proxy, err := process.Start(process.Spec{Path: kubectl, Args: []string{"proxy", "--port=" + port}, Env: environment, LogPath: c.File("proxy.log", nil)})
	require.NoError(t, err)
	defer proxy.Kill()
	shows(answers, examples+"curl.sh", "http://"+address, c.ID)

	token := account(c, "reader").config.BearerToken
	c.Kubectl("create clusterrolebinding $ID --clusterrole cluster-admin --serviceaccount $ID:reader")
	authority := c.File("ca.crt", sharedCertificate(t, c).Data["ca.crt"])
	shows(answers, examples+"curl.sh", "https://"+api.Address, c.ID, "--cacert", authority, "--oauth2-bearer", token)
}
