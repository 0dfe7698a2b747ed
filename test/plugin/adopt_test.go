package plugin

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestAdoptTakesOverWithoutARestart(t *testing.T) {
	c := env.Parallel(t)
	server := strings.Replace(h.Deployment("server", h.Healthy), "annotations: {", "annotations: {login: '{{ .Values.db | toJson | sha256sum }} {{ .Values.gone }} {{ .Values.stays }}', ", 1)
	server = strings.ReplaceAll(server, "name: server", "name: '{{ .Release.Name }}'")
	chart := h.Chart{Templates: []string{server}, Files: map[string]string{"values.yaml": "{gone: a, stays: b}"}}
	archive := c.File("example-1.0.0.tgz", c.Archive(chart))
	for helm, release := range map[string]string{tools.Helm3: "$ID-3", tools.Helm4: "$ID-4"} {
		c.Run(helm, "install "+release+" "+archive+" -n $ID --create-namespace --set db.url=pg://hunter2,db.port=5432,gone=null")
	}
	templates := func() string { return c.Kubectl("get deployments -n $ID -o jsonpath={.items[*].spec.template}") }
	before := templates()

	manifests := c.Plugin(0, "adopt -n $ID")
	has(c, manifests, "port: 5432", base64.StdEncoding.EncodeToString([]byte("db:\n  url: pg://hunter2\n")))
	assert.NotContains(t, manifests, "hunter2")
	assert.Equal(t, 2, strings.Count(c.Plugin(1, "plan -f -", manifests), "0 to add, 0 to change, 0 to remove; 0 restarts"))
	has(c, c.Plugin(0, "adopt $ID-3 -n $ID -o json --from https://charts.example.test"), `"chart": "example"`, `"version": "1.0.0"`)

	c.Kubectl("apply -f", c.File("operators.yaml", []byte(manifests)))
	c.Operator("$ID-3").AwaitRevision(2)
	c.Operator("$ID-4").AwaitRevision(2)
	assert.Equal(t, before, templates())
	fails(c, 1, "adopt -n $ID", "", "no Helm release")
}

func TestAdoptNeedsTheSourceOfAChartWithSubcharts(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Chart{Files: map[string]string{"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/templates/a.yaml": h.ConfigMap("a", "1")}}
	archive := c.File("example-1.0.0.tgz", c.Archive(chart))
	c.Helm("install $ID " + archive + " -n $ID --create-namespace")
	fails(c, 1, "adopt $ID -n $ID", "", "subcharts", "--from")

	manifests := c.Plugin(0, "adopt -n $ID --from "+filepath.Dir(archive))
	require.Equal(t, manifests, c.Plugin(0, "adopt $ID -n $ID --from "+archive))
	c.Kubectl("apply -f", c.File("operator.yaml", []byte(manifests)))
	c.Operator("$ID").AwaitRevision(2)
	c.Present("ConfigMap $ID/a")
}
