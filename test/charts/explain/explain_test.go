//go:build corpus

// Package explain_test asks the discovery API about every CRD of the public charts.
package explain_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

func TestExplainAnswersForEveryCRD(t *testing.T) {
	env := harness.New(t, harness.Options{})
	api, err := localmanager.ExposeAPI(t.Context(), env.Cluster)
	require.NoError(t, err)
	env.Manager.Kill()
	require.NoError(t, env.StartManager(t.Context(), api.Args...))
	require.NoError(t, localmanager.AwaitAPI(t.Context(), env.Cluster))
	client, err := apiextensionsclient.NewForConfig(env.Cluster.Config)
	require.NoError(t, err)

	harness.EachPublicChartsCRDs(t, func(t *testing.T, crds []*apiextensionsv1.CustomResourceDefinition) {
		c := env.Case(t)
		for _, crd := range crds {
			// Its webhook has no server here.
			crd.Spec.Conversion = nil
			live, err := client.CustomResourceDefinitions().Create(t.Context(), crd, metav1.CreateOptions{})
			require.NoError(t, err)
			for _, version := range live.Spec.Versions {
				if version.Served {
					checkVersion(c, client, live, version)
				}
			}
			c.Delete("CustomResourceDefinition " + crd.Name)
		}
		for _, crd := range crds {
			c.AwaitGone("CustomResourceDefinition " + crd.Name)
		}
	})
}

// checkVersion asks for the whole schema, and for one field by its path.
func checkVersion(c *harness.Case, client *apiextensionsclient.ApiextensionsV1Client, crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) {
	check := func(path string, want discoveryv1.Schema) {
		encoded, err := json.Marshal(want)
		require.NoError(c.T, err)
		c.Eventually(func(t *assert.CollectT) {
			body, err := client.RESTClient().Get().AbsPath(discoveryv1.ExplainPath).
				Param("kind", path).Param("group", crd.Spec.Group).Param("version", version.Name).DoRaw(c.T.Context())
			require.NoError(t, err, "%s", body)
			assert.JSONEq(t, string(encoded), string(body))
		})
	}
	path, schema := crd.Spec.Names.Kind, *version.Schema.OpenAPIV3Schema
	check(path, schema)
	for len(schema.Properties) > 0 {
		last := slices.Max(slices.Collect(maps.Keys(schema.Properties)))
		path, schema = path+"."+last, schema.Properties[last]
	}
	check(path, schema)
}
