package sources

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

var showValues = harness.Templates(harness.Object("v1", "ConfigMap", `name: "{{ .Release.Name }}"`, "data: {value: {{ toJson .Values | quote }} }"))

// savedForms gives a YAML text as editors save it.
func savedForms(t *testing.T, clean string) map[string]string {
	t.Helper()
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	return map[string]string{"crlf": crlf, "bom": "\ufeff" + clean, "utf16": utf16, "dashes": "# A note\n---\n" + clean}
}

func TestValuesAsPeopleSaveThem(t *testing.T) {
	c := begin(t)
	const clean, want = "a: {name: Zoë}\nb: {name: Zoë}\ntext: |\n  one\n  two\n", `{"a":{"name":"Zoë"},"b":{"name":"Zoë"},"text":"one\ntwo\n"}`
	forms := savedForms(t, clean)
	forms["anchors"] = "a: &a {name: Zoë}\nb: {<<: *a}\ntext: |\n  one\n  two\n"
	forms["comments"] = "# Nothing is set yet.\n"

	for name, text := range forms {
		c.Kubectl("create configmap values-"+name+" -n $ID", "--from-file="+c.File("values.yaml", []byte(text)))
		c.Create("$ID-"+name, c.Serve(showValues), "valuesFrom: [{name: values-"+name+"}]")
	}

	for name := range forms {
		c.Operator("$ID-" + name).AwaitReady()
		if got := c.Value("$ID-" + name); name == "comments" {
			assert.Equal(t, "{}", got)
		} else {
			assert.JSONEq(t, want, got, name)
		}
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	c := begin(t)
	url := newRepository(c, "1.0.0").start()
	clean := c.Expand(harness.OperatorYAML("$ID", url, "chart: example", `version: "1.0"`, "valuesYAML: |\n    a: b",
		"patches:\n  - target: {kind: ConfigMap}\n    patch: |\n      data:\n        added: text"))
	c.Kubectl("apply -f", c.File("operator.yaml", []byte(clean)))
	operator := c.Operator("$ID")
	want := operator.AwaitReady().Spec

	for name, text := range savedForms(t, clean) {
		c.Kubectl("apply -f", c.File("operator.yaml", []byte(text)))
		assert.Equal(t, want, operator.Get().Spec, name)
	}
}

func TestAChartSavedOnWindows(t *testing.T) {
	c := begin(t)
	files := harness.Templates(harness.ConfigMap("a", "{{ .Values.word }}") + "---\n" + harness.ConfigMap("b", "second")).Contents()
	files["values.yaml"], files["crds/widget.yaml"] = "word: first\n", "---\n"+harness.Widget.CRD("size")
	for name, content := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}

	c.Install(harness.Chart{Files: files})

	assert.Equal(t, "first", c.Value("a"))
	assert.Equal(t, "second", c.Value("b"))
	c.Present(harness.Widget.CRDRef())
}

func TestAnArchiveInAConfigMap(t *testing.T) {
	c := begin(t)
	archive := c.Archive(plainChart("1.0.0"))
	c.Kubectl("create configmap crowded -n $ID --from-literal=README=text --from-literal=values.yaml=a", "--from-file="+c.File("download", archive))
	c.Kubectl("create configmap encoded -n $ID --from-literal=README=text", "--from-literal=chart.tgz="+base64.StdEncoding.EncodeToString(archive))

	c.Create("$ID-crowded", "crowded").AwaitReady()
	awaitRefusal(c, c.Create("$ID-encoded", "encoded"), v1.ReasonInvalidChart, "[README, chart.tgz]", "kubectl create configmap encoded -n $ID --from-file=")
}
