// Package examples tests the folder examples/. Its charts come from the corpus, never from their makers' servers.
package examples

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const (
	examplesDir = "../../examples/"
	chartDir    = "../../charts/operator-manager"
)

var env *harness.Env

func TestMain(m *testing.M) {
	harness.Main(m, &env, harness.Options{Cluster: localcluster.Options{DisableWebhooks: true}})
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(examplesDir + name)
	require.NoError(t, err)
	return string(content)
}

func glob(t *testing.T, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(examplesDir + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			names = append(names, strings.TrimPrefix(path, examplesDir))
		}
	}
	return names
}

// operatorsOf gives the Operators that the manager's chart renders for a file of values, on top of its folder's values.yaml.
func operatorsOf(c *harness.Case, values string) string {
	path := examplesDir + values
	return c.Helm("template example "+chartDir+" --show-only templates/operators.yaml", "--values="+filepath.Dir(path)+"/values.yaml", "--values="+path)
}

func TestEveryOperatorIsValid(t *testing.T) {
	c := env.Case(t)
	manifests := map[string]string{}
	for _, name := range glob(t, "*/operator*.yaml") {
		manifests[name] = read(t, name)
	}
	for _, name := range glob(t, "*/*values.yaml") {
		manifests[name] = operatorsOf(c, name)
	}
	for name, manifest := range manifests {
		output, err := c.Try(tools.Kubectl, "apply --dry-run=server --validate=strict --filename "+c.File("example.yaml", []byte(manifest)))
		assert.NoError(t, err, name)
		assert.Contains(t, output, "operator.operatorcontroller.kubeplus/", name)
	}
}

// mirror puts the examples' charts into the manager's local folder, and serves that as a Helm repository.
func mirror(c *harness.Case) (url string) {
	c.T.Helper()
	for _, name := range []string{"cert-manager-v1.21.1.tgz", "cloudnative-pg-0.29.0.tgz", "mariadb-operator-26.6.0.tgz"} {
		archive, err := os.ReadFile(filepath.Join(c.CorpusDir(), name))
		require.NoError(c.T, err)
		require.NoError(c.T, os.WriteFile(filepath.Join(c.ChartDir, name), archive, 0o600))
	}
	c.Helm("repo index", c.ChartDir)
	server := httptest.NewServer(http.FileServer(http.Dir(c.ChartDir)))
	c.T.Cleanup(server.Close)
	return server.URL
}

// apply applies a manifest with the mirror as its repository, and gives its Operators.
func apply(c *harness.Case, repository, manifest string) (operators []*harness.Operator) {
	c.T.Helper()
	manifest = regexp.MustCompile(`chartURL: (https|oci)://\S+`).ReplaceAllLiteralString(manifest, "chartURL: "+repository)
	manifest = strings.ReplaceAll(manifest, "chartURL: /charts", "chartURL: "+c.ChartDir)
	for applied := range strings.FieldsSeq(c.Kubectl("apply --output=name --filename " + c.File("example.yaml", []byte(manifest)))) {
		if name, found := strings.CutPrefix(applied, "operator.operatorcontroller.kubeplus/"); found {
			operators = append(operators, c.Operator(name))
		}
	}
	return operators
}

// The examples name the same three Operators, so they run in turn, each as a change to the last.
func TestExamplesInstall(t *testing.T) {
	c := env.Case(t)
	corpus := c.CorpusDir()
	c.Patience *= 2
	repository := mirror(c)
	install := func(manifest string) {
		for _, operator := range apply(c, repository, manifest) {
			operator.AwaitReady()
		}
	}

	platform := operatorsOf(c, "platform/values.yaml")
	apply(c, repository, platform)
	c.Operator("cert-manager").Await(v1.StateInstalling, v1.ReasonProgressing, "caBundle")
	c.Operator("mariadb-operator").Await(v1.StatePending, v1.ReasonDependencyNotReady)
	// cert-manager's injector is a simulated pod here.
	c.Kubectl("patch validatingwebhookconfiguration cert-manager-webhook --type=json --patch", `[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"Y2E="}]`)
	install(platform)
	install(read(t, "several/operators.yaml"))

	install(operatorsOf(c, "air-gapped/values.yaml"))
	for _, namespace := range []string{"cert-manager", "cnpg-system"} {
		images := c.Kubectl("get deployments --output=jsonpath={..image} --namespace " + namespace)
		assert.Regexp(t, `^(registry\.example\.com/\S+ ?)+$`, images)
	}

	install(read(t, "values-from/operator.yaml"))
	assert.EqualValues(t, 2, c.Field("Deployment cert-manager/cert-manager", "spec.replicas"))
	assert.Contains(t, c.Kubectl("get deployment cert-manager --namespace cert-manager --output=yaml"), "proxy.example.com")

	configMap := "create configmap cloudnative-pg-chart --namespace default --from-file " + filepath.Join(corpus, "cloudnative-pg-0.29.0.tgz")
	_, err := c.Try(tools.Kubectl, "apply --filename "+c.File("chart.yaml", []byte(c.Kubectl(configMap+" --dry-run=client --output=yaml"))))
	require.ErrorContains(t, err, "Too long")
	c.Kubectl(configMap)
	install(read(t, "chart-from-configmap/operator.yaml"))

	for example, name := range map[string]string{"postgresql": "cloudnative-pg", "mysql": "mariadb-operator", "cert-manager": "cert-manager"} {
		install(read(t, example+"/operator.yaml"))
		instance := " --filename " + examplesDir + example + "/instance.yaml"
		c.Kubectl("apply --validate=strict" + instance)
		operator := c.Operator(name)
		c.Delete(operator.Ref())
		operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "default/")
		c.Kubectl("get" + instance)
	}
}

func TestMonitoringObjectsAreValid(t *testing.T) {
	c := env.Case(t)
	for _, name := range []string{"servicemonitors", "prometheusrules"} {
		definition := c.Helm("template crds --show-only charts/crds/templates/crd-"+name+".yaml", filepath.Join(c.CorpusDir(), "prometheus-operator-crds-31.0.1.tgz"))
		require.NoError(t, c.Cluster.InstallCRDs(t.Context(), c.File("crd.yaml", []byte(definition))))
	}
	manifests := c.Helm("template example "+chartDir+" --show-only templates/monitoring.yaml",
		"--set=monitoring.serviceMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true")
	c.Eventually(func(t *assert.CollectT) {
		output, err := c.Try(tools.Kubectl, "apply --dry-run=server --validate=strict --filename "+c.File("monitoring.yaml", []byte(manifests)))
		require.NoError(t, err)
		assert.Equal(t, 3, strings.Count(output, "created"))
	})
}
