package sources

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

func TestATemplateReadsNothingOfTheManager(t *testing.T) {
	c := begin(t)
	file := c.File("private.txt", []byte(managerSecret))
	for name, call := range map[string]string{"env": `env "MANAGER_SECRET"`, "expandenv": `expandenv "$MANAGER_SECRET"`} {
		operator := c.Create("$ID-"+name, c.Serve(harness.Templates(harness.ConfigMap("found", "{{ "+call+" }}"))), oneAttempt)
		awaitRefusal(c, operator, v1.ReasonRenderFailed, name+`" not defined`)
	}

	c.Install(harness.Templates(harness.ConfigMap("found",
		fmt.Sprintf(`<{{ .Files.Get %q }}{{ .Files.Get "../../../../..%[1]s" }}{{ getHostByName "localhost" }}>`, file))))

	assert.Equal(t, "<>", c.Value("found"))
}

func TestASchemaReadsNothingOutsideTheChart(t *testing.T) {
	c := begin(t)
	// Either would refuse the values, if it were read.
	const strict = `{"type": "boolean"}`
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); fmt.Fprint(w, strict) }).URL
	file := c.File("strict.json", []byte(strict))
	chart := plainChart("1.0.0")
	chart.Files = map[string]string{"values.schema.json": fmt.Sprintf(
		`{"$defs": {"n": {"type": "integer"}}, "properties": {"a": {"$ref": %q}, "b": {"$ref": %q}, "c": {"$ref": %q}, "own": {"$ref": "#/$defs/n"}}}`, url, "file://"+file, file)}

	operator := c.Install(chart, "values: {a: 1, b: 1, c: 1, own: 1}")
	operator.Edit("values: {own: text}").Await(v1.StateFailed, v1.ReasonInvalidValues, "own")
	for _, schema := range []string{`{"$schema": %q}`, `{"$dynamicRef": %q}`, `{"$id": "%s/base.json", "allOf": [{"$id": "inner.json"}, {"$id": "a/b.json", "$ref": "inner.json"}]}`} {
		chart.Files["values.schema.json"] = fmt.Sprintf(schema, url)
		operator.Use(chart).Await(v1.StateFailed, v1.ReasonInvalidChart, "values.schema.json")
	}
	assert.Zero(t, requests.Load())
}

func TestALinkLeadsNowhereOutsideTheLocalFolder(t *testing.T) {
	c := begin(t)
	folder := c.Folder(filepath.Join(c.ChartDir, c.ID), harness.Templates(harness.ConfigMap("found", `{{ .Files.Get "linked" }}`)))
	require.NoError(t, os.Symlink(c.File("private.txt", []byte(managerSecret)), filepath.Join(folder, "linked")))
	require.NoError(t, os.Symlink(c.File("outside.tgz", c.Archive(plainChart("1.0.0"))), folder+".tgz"))

	awaitRefusal(c, c.Create("$ID-file", folder, oneAttempt), v1.ReasonFetchFailed, "linked", "escapes")
	awaitRefusal(c, c.Create("$ID-archive", folder+".tgz", oneAttempt), v1.ReasonFetchFailed, "escapes")
}

func TestASecretsValueIsMaskedWhereverItIsEchoed(t *testing.T) {
	const secret = "Tr0ub4dor<&>'3"
	for name, test := range map[string]struct {
		chart  harness.Chart
		reason string
	}{
		"helm":       {harness.Templates(`{{ fail (print "bad: " .Values.password) }}`), v1.ReasonRenderFailed},
		"base64":     {harness.Templates(`{{ fail (b64enc .Values.password) }}`), v1.ReasonRenderFailed},
		"json":       {harness.Templates(`{{ fail (toJson .Values) }}`), v1.ReasonRenderFailed},
		"schema":     {harness.Chart{Files: map[string]string{"values.schema.json": `{"properties": {"password": {"pattern": "^x$"}}}`}}, v1.ReasonInvalidValues},
		"API server": {harness.Templates(harness.ConfigMap("a", "b", "labels: {a: {{ quote .Values.password }} }")), v1.ReasonApplyFailed},
	} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			setSecret(c, "password", map[string]string{"password": secret})

			operator := c.Create("$ID", c.Serve(test.chart), oneAttempt, "valuesFrom: [{kind: Secret, name: password, targetPath: password}]")

			operator.Await(v1.StateFailed, test.reason, "***")
			assertHidden(c, operator, secret[:9])
			assertHidden(c, operator, base64.StdEncoding.EncodeToString([]byte(secret[:9])))
		})
	}
}
