package discovery_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/hack/tools"
	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const apiService = "apiregistration.k8s.io/v1 APIService " + discoveryv1.APIServiceName

// startReplica starts a further manager that never leads, and gives the address of its API.
func startReplica(c *harness.Case, flags ...string) string {
	c.T.Helper()
	c.Namespace()
	c.Apply(harness.Object("coordination.k8s.io/v1", "Lease", "name: operator-manager, namespace: $ID", "spec: {holderIdentity: another, leaseDurationSeconds: 3600}"))
	address, err := env.Cluster.ReserveAddress(c.T.Context())
	require.NoError(c.T, err)
	args := slices.Concat(flags, []string{"--api-bind-address=" + address, "--leader-election-namespace=" + c.ID})
	replica, err := localmanager.Start(c.T.Context(), env.Cluster, c.File("replica.log", nil), localmanager.Options{Args: args})
	require.NoError(c.T, err)
	c.T.Cleanup(replica.Kill)
	return address
}

func TestTheClusterIsUndisturbed(t *testing.T) {
	c := env.Parallel(t)
	assert.Equal(t, base64.StdEncoding.EncodeToString(sharedCertificate(t, c).Data["ca.crt"]), c.Field(apiService, "spec.caBundle"))
	assert.Nil(t, c.Field(apiService, "spec.insecureSkipTLSVerify"))
	c.Eventually(func(t *assert.CollectT) {
		listed, err := c.Try(tools.Kubectl, "api-resources --output name --api-group "+discoveryv1.Group)
		require.NoError(t, err)
		assert.Equal(t, "composition.kubeplus.cloudark.io\nexplain.kubeplus.cloudark.io\nhistory.kubeplus.cloudark.io\n", listed)
	})
	for _, document := range []string{"/openapi/v2", "/openapi/v3" + discoveryv1.Path} {
		c.Eventually(func(t *assert.CollectT) {
			described := strings.Contains(admin(c).send(t, http.MethodGet, document).body, discoveryv1.HistoryPath)
			assert.True(t, described, "%s, which is too long to print, lacks the API", document)
		})
	}

	c.Namespace()
	c.Apply(harness.ConfigMap("owner", "", inNamespace))
	c.Apply(harness.ConfigMap("owned", "", inNamespace, ownedBy(c, "ConfigMap $ID/owner")))
	c.Delete("ConfigMap $ID/owner")
	c.AwaitGone("ConfigMap $ID/owned")
	c.Delete("Namespace $ID")
	c.AwaitGone("Namespace $ID")
}

func TestAReplicaThatDoesNotLeadServesWithTheSharedCertificate(t *testing.T) {
	c := env.Parallel(t)
	before := sharedCertificate(t, c).ResourceVersion
	address := startReplica(c, slices.Concat(api.Args, etcd.ManagerArgs())...)
	c.Install(chart).Delete()

	replica := admin(c).at(address)
	replica.awaitHistory(installed, "2 Delete Succeeded 1.0.0")
	replica.awaitTree("kind=namespace&instance=$ID", "Namespace $ID Active\n")
	assert.NotEmpty(t, ask[discoveryv1.Schema](t, replica, "explain?kind=Operator").Properties)
	assert.Equal(t, before, sharedCertificate(t, c).ResourceVersion)
}

func TestCertificatesFromAFolder(t *testing.T) {
	c := env.Parallel(t)
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	dir := filepath.Dir(c.File("tls.crt", certificate))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	address := startReplica(c, "--api-cert-dir="+dir)

	who := account(c, "reader")
	who.config = &rest.Config{Host: "https://" + address, BearerToken: who.config.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	assert.NotEmpty(t, ask[discoveryv1.Schema](t, who, "explain?kind=Operator").Properties)
}

func TestARunningManagerReplacesACertificateThatIsNoLongerGood(t *testing.T) {
	c := exclusive(t)
	foreign, key, err := certutil.GenerateSelfSignedCertKey("elsewhere", nil, nil)
	require.NoError(t, err)
	spoiled := sharedCertificate(t, c)
	oldCA := spoiled.Data["ca.crt"]
	spoiled.Data["tls.crt"], spoiled.Data["tls.key"] = foreign, key
	trustsOldCA := admin(c).at(api.Address)
	require.NoError(t, c.Client.Update(t.Context(), spoiled))

	c.Eventually(func(t *assert.CollectT) {
		renewed := sharedCertificate(t, c).Data["ca.crt"]
		require.NotEqual(t, oldCA, renewed)
		assert.Equal(t, base64.StdEncoding.EncodeToString(renewed), c.Field(apiService, "spec.caBundle"))
	})
	trustsOldCA.config.ServerName = "localhost" // so that it makes a new connection
	assert.Equal(t, http.StatusOK, trustsOldCA.get(t, "explain?kind=Operator").code)
	require.NoError(t, localmanager.AwaitAPI(t.Context(), env.Cluster))
}

func TestTheAPIServiceGoesWithAnUninstall(t *testing.T) {
	c := exclusive(t)
	c.Namespace()
	c.Run(tools.Helm3, "install $ID", c.File("chart.tgz", c.Archive(harness.Templates(harness.ClusterRole(localmanager.ServiceName)))))
	require.NoError(t, restart(t.Context()))
	c.Eventually(func(t *assert.CollectT) { assert.Len(t, c.Get(apiService).GetOwnerReferences(), 1) })

	env.Manager.Kill()
	c.Helm("uninstall $ID")

	c.AwaitGone(apiService)
	c.Delete("Namespace $ID")
	c.AwaitGone("Namespace $ID")
}

func TestTheAPIServiceFollowsTheService(t *testing.T) {
	c := exclusive(t)
	service := "Service " + localmanager.ServiceNamespace + "/" + localmanager.ServiceName
	c.Delete(service)
	c.AwaitGone(apiService, "Secret "+localmanager.ServiceNamespace+"/"+certificateSecret)

	var err error
	api, err = localmanager.ExposeAPI(t.Context(), env.Cluster)
	require.NoError(t, err)
	c.AwaitObject(apiService)
}

func TestAManagerStartsWhileTheClusterIsAway(t *testing.T) {
	c := env.Parallel(t)
	cluster, err := env.Cluster.ReserveAddress(t.Context())
	require.NoError(t, err)
	kubeconfig := c.File("kubeconfig", []byte(`{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: "https://`+cluster+`"}}]}`))

	address := startReplica(c, "--kubeconfig="+kubeconfig)

	// Its certificate is self-signed.
	who := caller{c, &rest.Config{Host: "https://" + address, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}}
	who.refused("explain?kind=Operator", http.StatusUnauthorized)
}
