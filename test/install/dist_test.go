//go:build dist

package install

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
	"github.com/operatormanager/operator-manager/test/harness"
)

func runIn(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func installsAnOperator(t *testing.T, chart, image, program string) {
	t.Helper()
	c := emptyCluster(t, image, program)
	c.Run(tools.Helm4, "install operator-manager "+chart+" --namespace operator-manager --create-namespace --wait",
		"--set=operators.main.namespace=$ID,operators.main.chartURL="+c.Serve(workload(harness.Healthy)))
	requireReady(t, c.Operator("main"))
	c.Present("Deployment $ID/operator")
}

func TestDistWorksOutsideTheCheckout(t *testing.T) {
	out := t.TempDir()
	runIn(t, "../..", "make", "dist", "VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST_DIR="+out)
	programs := "operator-manager_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	assert.Equal(t, "operator-manager-1.2.3.tgz: OK\n"+programs+": OK\n", runIn(t, out, "sha256sum", "--check", "checksums.txt"))
	runIn(t, out, "tar", "-xzf", programs)
	assert.Contains(t, runIn(t, out, "./operator-manager", "--version"), "version 1.2.3\n")
	assert.Contains(t, runIn(t, out, "./kubectl-operators", "--version"), "version 1.2.3\n")
	installsAnOperator(t, filepath.Join(out, "operator-manager-1.2.3.tgz"), "localhost/operator-manager:1.2.3", filepath.Join(out, "operator-manager"))
}

func TestDistFromAClone(t *testing.T) {
	root, err := tools.ModuleRoot()
	require.NoError(t, err)
	clone := t.TempDir()
	runIn(t, clone, "git", "clone", "file://"+root, ".")
	runIn(t, clone, "make", "build")
	installsAnOperator(t, filepath.Join(clone, "charts/operator-manager"), defaultImage, filepath.Join(clone, "bin/operator-manager"))
}
