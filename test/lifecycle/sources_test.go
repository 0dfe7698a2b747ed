package lifecycle

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestFetchFailures(t *testing.T) {
	c := env.Parallel(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	untrusted := httptest.NewTLSServer(nil)
	t.Cleanup(untrusted.Close)
	answer := func(code int) string {
		return c.Handle(fmt.Sprintf("/%s/%d", c.ID, code), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
	}
	stalls := c.Handle("/"+c.ID+"/stalls", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte{0x1f, 0x8b})
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	// Go's resolver turns a label of this length down itself, so no query leaves the machine.
	unresolvable := "http://" + strings.Repeat("x", 64) + ".invalid/x.tgz"

	failures := [][2]string{
		{unresolvable, "no such host"}, {closed.URL + "/x.tgz?token=hunter2", "connection refused"}, {untrusted.URL + "/x.tgz", "unknown authority"},
		{answer(404), "404 Not Found"}, {answer(500), "500 Internal Server Error"}, {stalls, "stalled"},
	}
	for i, failure := range failures {
		timeout := "timeout: 1m"
		if failure[0] == stalls {
			timeout = "timeout: 3s"
		}
		c.Create(fmt.Sprint("$ID-", i), failure[0], once, timeout)
	}
	c.Install(showValues)
	for i, failure := range failures {
		operator := c.Operator(fmt.Sprint("$ID-", i)).Await(v1.StateFailed, v1.ReasonFetchFailed, failure[1])
		assert.Equal(t, metav1.ConditionFalse, h.Condition(operator, v1.ConditionSourceAvailable).Status)
		assert.NotContains(t, fmt.Sprint(operator.Status), "hunter2")
	}
}

func TestWebPageIsNoChart(t *testing.T) {
	c := env.Parallel(t)
	archive := c.Archive(showValues)
	raw := c.ServeBytes(archive)
	page := c.Handle("/"+c.ID+"/blob/x.tgz", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("raw") == "true" {
			http.Redirect(w, r, raw, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, "\n<!DOCTYPE html><html></html>")
	})

	operator := c.Create("$ID", page)
	failed := operator.Await(v1.StateFailed, v1.ReasonInvalidChart, "HTML", "?raw=true")
	assert.Equal(t, metav1.ConditionTrue, h.Condition(failed, v1.ConditionStalled).Status)
	c.Absent("Namespace $ID")

	ready := operator.Edit("chartURL: " + page + "?raw=true").AwaitReady()
	assert.Equal(t, &v1.ChartInfo{Name: "example", Version: "1.0.0", AppVersion: "app-1.0.0", Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(archive))}, ready.Status.Chart)
}

func chartConfigMap(c *h.Case, chart h.Chart) string {
	return h.Object("v1", "ConfigMap", "name: chart, namespace: $ID", "binaryData: {x.tgz: "+base64.StdEncoding.EncodeToString(c.Archive(chart))+"}")
}

func TestChartInConfigMap(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	chart := h.Templates(h.ConfigMap("'{{ .Release.Name }}'", "{{ .Chart.Version }}"))
	var operators []*h.Operator
	for i, address := range []string{"chart", "$ID:chart", "configmap://$ID/chart", "configmap://$ID/chart/x.tgz"} {
		operators = append(operators, c.Create(fmt.Sprint("$ID-", i), address))
		assert.Zero(t, operators[i].Await(v1.StatePending, v1.ReasonSourceNotFound, "ConfigMap $ID/chart", "kubectl create configmap").Status.Attempts)
	}

	c.Kubectl("create configmap chart -n $ID --from-file", c.File("x.tgz", c.Archive(chart)))
	for _, operator := range operators {
		operator.AwaitRevision(1)
	}
	c.Apply(chartConfigMap(c, chart.At("2.0.0")))
	for _, operator := range operators {
		operator.AwaitRevision(2)
		assert.Equal(t, "2.0.0", c.Value(operator.Name))
	}
	c.Create("$ID-key", "configmap://$ID/chart/other.tgz").Await(v1.StatePending, v1.ReasonSourceNotFound, "no key other.tgz", "x.tgz")
}

func TestDeployedOperatorOutlivesItsSource(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(chartConfigMap(c, showValues))
	operator := c.Create("$ID", "chart")
	operator.AwaitReady()

	c.Delete("ConfigMap $ID/chart")
	operator.AwaitCondition(v1.ConditionSourceAvailable, metav1.ConditionFalse, v1.ReasonSourceNotFound)
	operator.Edit("timeout: 9m").AwaitRevision(1)
	assert.EqualValues(t, 1, operator.Edit("values: {a: 1}").Await(v1.StatePending, v1.ReasonSourceNotFound).Status.Revision)

	operator.Delete()
	c.Absent("ConfigMap $ID/values")
}

func TestSameChartAtAnotherAddressIsNoUpgrade(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(showValues)
	c.Apply(chartConfigMap(c, showValues))
	operator.Edit("chartURL: chart").AwaitRevision(1)
	c.Delete("ConfigMap $ID/chart")
	operator.AwaitCondition(v1.ConditionSourceAvailable, metav1.ConditionFalse, v1.ReasonSourceNotFound)
	operator.AwaitRevision(1)
}

func TestLocalCharts(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.ConfigMap("'{{ .Release.Name }}'", "local"), "{{ fail \"ignored\" }}")
	chart.Files = map[string]string{".helmignore": "templates/01.yaml"}
	folder := c.Folder(filepath.Join(c.ChartDir, c.ID), chart)
	require.NoError(t, os.WriteFile(folder+".tgz", c.Archive(showValues), 0o600))
	outside := c.File("outside.tgz", c.Archive(showValues))
	require.NoError(t, os.Symlink(outside, folder+"-link.tgz"))

	c.Create("$ID-folder", folder).AwaitReady()
	c.Create("$ID-archive", "file://"+folder+".tgz").AwaitReady()
	c.Present("ConfigMap $ID/$ID-folder", "ConfigMap $ID/values")
	c.Create("$ID-outside", outside, once).Await(v1.StateFailed, v1.ReasonFetchFailed, "--local-chart-dir")
	c.Create("$ID-dots", c.ChartDir+"/../manager.log", once).Await(v1.StateFailed, v1.ReasonFetchFailed, "--local-chart-dir")
	c.Create("$ID-link", folder+"-link.tgz", once).Await(v1.StateFailed, v1.ReasonFetchFailed, "escapes")
}
