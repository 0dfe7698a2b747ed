package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestApplyRefusesWhatIsKnownToBeWrong(t *testing.T) {
	c := env.Parallel(t)
	const address = "https://charts.test/x.tgz"
	for want, document := range map[string]string{
		"must be https://host/chart.tgz": h.OperatorYAML("$ID", "ftp://charts.test/x.tgz"),
		"a local path":                   h.OperatorYAML("$ID", "./x.tgz"),
		"at most 63 characters":          h.OperatorYAML(strings.Repeat("a", 64), address, "name: short"),
		"or set spec.name":               h.OperatorYAML(strings.Repeat("a", 54), address),
		"spec.name":                      h.OperatorYAML("$ID", address, "name: Upper"),
		"spec.namespace":                 h.OperatorYAML("$ID", address, "namespace: a.b"),
		"spec.timeout":                   h.OperatorYAML("$ID", address, "timeout: 2d"),
		"positive duration":              h.OperatorYAML("$ID", address, "timeout: 0s"),
		"spec.retry.backoff":             h.OperatorYAML("$ID", address, "retry: {backoff: -1s}"),
		"spec.retry.maxAttempts":         h.OperatorYAML("$ID", address, "retry: {maxAttempts: 0}"),
		"spec.deletionPolicy":            h.OperatorYAML("$ID", address, "deletionPolicy: Keep"),
		"spec.valuesFrom[0].kind":        h.OperatorYAML("$ID", address, "valuesFrom: [{kind: Pod, name: a}]"),
		"spec.values":                    h.OperatorYAML("$ID", address, "values: text"),
	} {
		assert.ErrorContains(t, c.TryApply(document), want)
	}
}

func TestDefaults(t *testing.T) {
	c := env.Parallel(t)
	file := c.File("operator.yaml", []byte(c.Expand("{apiVersion: operatorcontroller.kubeplus/v1, kind: Operator, metadata: {name: $ID}, spec: {chartURL: x}}")))
	var created v1.Operator
	require.NoError(t, yaml.Unmarshal([]byte(c.Kubectl("create --dry-run=server -o yaml -f", file)), &created))

	spec := created.Spec
	assert.Equal(t, "default 5m0s 5 10s 30m0s true Manage",
		fmt.Sprintf("%s %s %d %s %s %t %s", spec.Namespace, spec.Timeout.Duration, spec.Retry.MaxAttempts, spec.Retry.Backoff.Duration, spec.Retry.CoolDown.Duration, *spec.Wait, spec.CRDs))
}

func TestNameAndNamespaceAreImmutable(t *testing.T) {
	c := env.Parallel(t)
	c.Create("$ID", "missing")
	assert.ErrorContains(t, c.TryApply(h.OperatorYAML("$ID", "missing", "name: other")), "spec.name is immutable")
	assert.ErrorContains(t, c.TryApply(h.OperatorYAML("$ID", "missing", "namespace: other")), "set deletionPolicy to KeepResources, delete the Operator, and apply it again")
	assert.NoError(t, c.TryApply(h.OperatorYAML("$ID", "missing", "name: $ID")), "spelling the default out is no change")
}

func TestEveryFieldIsDescribed(t *testing.T) {
	c := env.Parallel(t)
	var definition apiextensionsv1.CustomResourceDefinition
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(c.Get("CustomResourceDefinition operators."+v1.Group).Object, &definition))
	var walk func(path string, props apiextensionsv1.JSONSchemaProps)
	walk = func(path string, props apiextensionsv1.JSONSchemaProps) {
		if props.Items != nil {
			props = *props.Items.Schema
		}
		for name, field := range props.Properties {
			if path+name != "metadata" {
				assert.NotEmpty(t, field.Description, path+name)
			}
			walk(path+name+".", field)
		}
	}
	walk("", *definition.Spec.Versions[0].Schema.OpenAPIV3Schema)
}

func TestThreeOperatorsInOneFile(t *testing.T) {
	c := env.Parallel(t)
	address := c.Serve(h.Templates(h.Deployment("'{{ .Release.Name | replace \".\" \"-\" }}'", h.Healthy)))
	names := []string{"$ID-a", "$ID-b", "$ID-mysql-0.2.1"}
	var documents []string
	for _, name := range names {
		documents = append(documents, c.Expand(h.OperatorYAML(name, address)))
	}
	file := c.File("operators.yaml", []byte(strings.Join(documents, "---\n")))

	c.Kubectl("apply -f", file)
	c.Kubectl("wait --for=condition=Ready --timeout=2m -f", file)

	assert.Regexp(t, c.Expand(`^NAME +NAMESPACE +CHART +VERSION +STATUS +AGE +MESSAGE\n$ID-a +$ID +example +1.0.0 +READY +\w+ +Revision 1 is deployed`), c.Kubectl("get op $ID-a"))
	for _, name := range names {
		result, err := kstatus.Compute(c.Get("Operator " + name))
		require.NoError(t, err)
		assert.Equal(t, kstatus.CurrentStatus, result.Status)
	}
}
