package install

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/hack/tools"
	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const release = " operator-manager " + chartDir + " --namespace operator-manager --timeout 5m "

func valuesFile(c *harness.Case, format string, args ...any) string {
	return "--values=" + c.File("values.yaml", []byte(c.Expand(fmt.Sprintf(format, args...))))
}

func TestHelmBootstrapsUpgradesAndReinstalls(t *testing.T) {
	t.Parallel()
	c := emptyCluster(t, defaultImage, buildManager(t))
	c.Kubectl("create namespace operator-manager")
	c.Kubectl("label namespace operator-manager pod-security.kubernetes.io/enforce=restricted")
	values := valuesFile(c, `
operators:
  main: {chartURL: %q, namespace: $ID, values: {colour: red}}
  other: {chartURL: %q, namespace: $ID-other}`, c.Serve(workload(harness.Waiting)), c.Serve(harness.Templates(harness.ConfigMap("other", "a"))))
	main, other := c.Operator("main"), c.Operator("other")

	t.Log("one install on an empty cluster, which waits for the Operators")
	installed := inBackground(func() (string, error) { return c.Try(tools.Helm4, "install"+release+"--wait", values) })
	c.AwaitObject(main.Ref())
	main.Await(v1.StateInstalling, v1.ReasonProgressing, "Waiting for Deployment")
	other.AwaitReady()
	require.Empty(t, installed, "Helm returned before the Operator was ready")
	c.SetPods("operator", harness.Healthy)
	require.NoError(t, <-installed)
	requireReady(t, main)
	assert.EqualValues(t, 2, c.Field("Deployment operator-manager/operator-manager", "status.readyReplicas"))

	t.Log("an upgrade changes one Operator, and leaves the one that it no longer names")
	upgrade := "upgrade" + release + "--wait --set operators.other=null --set operators.main.values.colour=blue"
	c.Run(tools.Helm4, upgrade, values)
	requireReady(t, main)
	assert.Equal(t, "blue", c.Value("settings"))
	c.Present(other.Ref())

	t.Log("Helm 4 needs --force-conflicts after an edit by hand")
	main.Edit("values: {colour: green}").AwaitRevision(3)
	_, err := c.Try(tools.Helm4, upgrade, values)
	require.ErrorContains(t, err, "conflict")
	c.Run(tools.Helm4, upgrade+" --force-conflicts", values)
	assert.Equal(t, "blue", c.Value("settings"))

	t.Log("removing the manager and installing it again changes nothing")
	addInstance(c)
	before := footprintOf(c)
	c.Run(tools.Helm4, "uninstall operator-manager --namespace operator-manager")
	awaitNoManager(c)
	assert.Equal(t, before, footprintOf(c))
	c.Run(tools.Helm4, "install"+release+"--wait --set operators.main.values.colour=blue", values)
	main.Retry().AwaitRevision(4)
	other.Retry().AwaitRevision(1)
	assert.Equal(t, before, footprintOf(c))
}

func TestHelm3WithAnExistingRole(t *testing.T) {
	t.Parallel()
	program := buildManager(t)
	c := emptyCluster(t, defaultImage, program)
	c.Kubectl("create clusterrole deployer --verb=* --resource=deployments.apps")
	chart := c.Serve(harness.Templates(harness.Deployment("operator", harness.Waiting)))
	values := valuesFile(c, "{rbac: {existingClusterRole: deployer}, operators: {main: {chartURL: %q, namespace: $ID}}}", chart)
	c.Helm("install"+release+"--create-namespace --wait", values)
	main := c.Operator("main")

	t.Log("the hook's command waits") // The simulated node ends every Job at once, so it is run by hand here.
	assert.Contains(t, c.Helm("get hooks operator-manager --namespace operator-manager"), `args: ["wait","main"]`)
	log, err := os.Create(c.File("wait.log", nil))
	require.NoError(t, err)
	defer log.Close()
	hook := exec.CommandContext(t.Context(), program, "wait", "main")
	hook.Env, hook.Stdout = []string{"KUBECONFIG=" + c.Cluster.Kubeconfig}, log
	waited := inBackground(func() (string, error) { return "", hook.Run() })
	c.Eventually(func(t *assert.CollectT) {
		printed, _ := os.ReadFile(log.Name())
		assert.Contains(t, string(printed), "Waiting for Deployment")
	})
	require.Empty(t, waited)
	c.SetPods("operator", harness.Healthy)
	require.NoError(t, <-waited)
	requireReady(t, main)

	t.Log("the manager can do what the role allows, and no more")
	c.Create("greedy", c.Serve(harness.Templates(harness.Claim("data")))).Await(v1.StateFailed, v1.ReasonApplyFailed, "forbidden")
	main.Delete()
	c.Absent("Deployment $ID/operator")

	t.Log("viewers read, editors write, and a namespace's admins do neither")
	for user, role := range map[string]string{"viewer": "operator-manager-viewer", "editor": "operator-manager-editor", "tenant": "admin"} {
		c.Kubectl("create clusterrolebinding " + user + " --clusterrole " + role + " --user " + user)
	}
	for question, want := range map[string]string{
		"list --as viewer": "yes", "create --as viewer": "no", "create --as editor": "yes", "delete --as editor": "yes", "create --as tenant": "no",
	} {
		c.Eventually(func(t *assert.CollectT) {
			answer, _ := c.Try(tools.Kubectl, "auth can-i "+question+" operators")
			assert.Equal(t, want, strings.TrimSpace(answer), question)
		})
	}

	t.Log("--cleanup-on-fail deletes an Operator that the upgrade has just created, as the docs warn")
	_, err = c.Try(tools.Helm3, "upgrade"+release+"--cleanup-on-fail --wait --timeout 1s --set image.tag=absent",
		values, `--set=podAnnotations.localcluster\.test/state=Waiting`, "--set=operators.new.namespace=$ID-new,operators.new.chartURL="+chart)
	require.ErrorContains(t, err, "deadline")
	c.AwaitGone("Operator new")
}

func TestTheDiscoveryAPIComesAndGoesWithTheChart(t *testing.T) {
	t.Parallel()
	const apiService = "apiregistration.k8s.io/v1 APIService v1.kubeplus.cloudark.io"
	c := emptyCluster(t, defaultImage, buildManager(t))
	address, err := c.Cluster.ReserveAddress(t.Context())
	require.NoError(t, err)
	etcd, err := c.Cluster.StartEtcd(t.Context(), localcluster.EtcdOptions{})
	require.NoError(t, err)
	// The narrow role shows that the chart grants all that the API and the journal need.
	c.Kubectl("create clusterrole deployer --verb=* --resource=deployments.apps")
	c.Helm("install"+release+"--create-namespace", valuesFile(c, `
replicas: 1
rbac: {existingClusterRole: deployer}
extraEnv: [{name: API_ADDRESS, value: %q}]
journal: {external: {endpoints: [%q]}}`, address, etcd.Endpoint))
	// Services have no endpoints here.
	c.Patch("Service operator-manager/operator-manager-api", fmt.Sprintf(
		"spec: {type: ExternalName, externalName: localhost, clusterIP: null, clusterIPs: null, ports: [{name: api, port: %d}]}", netip.MustParseAddrPort(address).Port()))
	require.NoError(t, localmanager.AwaitAPI(t.Context(), c.Cluster))
	assert.NotEmpty(t, c.Field(apiService, "spec.caBundle"))

	operator := c.Install(harness.Templates(harness.Deployment("operator", harness.Healthy)))
	assert.Contains(t, c.Kubectl("get --raw "+discoveryv1.CompositionPath+"?kind=operator&instance=$ID"), `"Deployment"`)
	c.Kubectl("create clusterrolebinding viewer --clusterrole operator-manager-viewer --user viewer")
	operator.Delete()
	c.Eventually(func(t *assert.CollectT) {
		history, err := c.Try(tools.Kubectl, "get --as viewer --raw "+discoveryv1.HistoryPath+"?instance=$ID")
		require.NoError(t, err)
		assert.Contains(t, history, `"Delete"`)
	})

	c.Helm("uninstall operator-manager --namespace operator-manager")
	awaitNoManager(c)
	c.AwaitGone(apiService)
	c.Delete("Namespace $ID")
	c.AwaitGone("Namespace $ID")
}
