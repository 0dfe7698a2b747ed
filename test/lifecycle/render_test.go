package lifecycle

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestSubchartsCapabilitiesAndLookup(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(h.ConfigMap("existing", "found", "namespace: $ID"))
	c.Install(h.Chart{
		CRDs: []string{h.Widget.CRD("")},
		Templates: []string{
			h.ConfigMap("lookup", `{{ (lookup "v1" "ConfigMap" .Release.Namespace "existing").data.value }} {{ len (lookup "v1" "Secret" .Release.Namespace "absent") }} {{ len (lookup "$ID.test/v1" "Widget" "" "").items }}`),
			h.ConfigMap("capabilities", `{{ .Capabilities.APIVersions.Has "$ID.test/v1/Widget" }} {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ .Capabilities.APIVersions.Has "none.test/v1" }} {{ .Release.IsInstall }}`),
			"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]",
		},
		Files: map[string]string{
			"Chart.yaml":                      "{apiVersion: v2, name: example, version: 1.0.0, dependencies: [{name: used, version: 1.0.0}, {name: unused, version: 1.0.0, condition: unused.enabled}]}",
			"values.yaml":                     "{global: {region: north}, used: {size: large}, unused: {enabled: false}}",
			"templates/NOTES.txt":             "Notes of {{ .Release.Name }}",
			"charts/used/Chart.yaml":          "{apiVersion: v2, name: used, version: 1.0.0}",
			"charts/used/templates/a.yaml":    h.ConfigMap("used", "{{ .Values.size }} {{ .Values.global.region }}"),
			"charts/unused/Chart.yaml":        "{apiVersion: v2, name: unused, version: 1.0.0}",
			"charts/unused/templates/a.yaml":  h.ConfigMap("unused", ""),
			"charts/unused/crds/gadgets.yaml": h.Gadget.CRD(""),
		},
	})
	assert.Equal(t, "found 0 0", c.Value("lookup"))
	assert.Equal(t, "true true false true", c.Value("capabilities"))
	assert.Equal(t, "large north", c.Value("used"))
	c.Present("ConfigMap $ID/listed")
	c.Absent("ConfigMap $ID/unused", h.Gadget.CRDRef())
	assert.Contains(t, c.Helm("get notes $ID -n $ID"), "Notes of "+c.ID)
}

func TestBadChartsAreRefusedWithNothingWritten(t *testing.T) {
	c := env.Parallel(t)
	metadata := func(more string) h.Chart {
		return h.Chart{Files: map[string]string{"Chart.yaml": "{apiVersion: v2, name: example, version: 1.0.0, " + more + "}"}}
	}
	for i, bad := range []struct {
		chart  h.Chart
		reason string
		parts  []string
	}{
		{h.Chart{Files: map[string]string{"Chart.yaml": "name: ''"}}, v1.ReasonInvalidChart, []string{"name is required"}},
		{metadata("type: library"), v1.ReasonInvalidChart, []string{"library"}},
		{metadata("kubeVersion: <1.10"), v1.ReasonInvalidChart, []string{"kubeVersion is <1.10"}},
		{metadata("dependencies: [{name: absent, version: 1.0.0}]"), v1.ReasonInvalidChart, []string{"subchart absent"}},
		{h.Templates(h.Gadget.Instance("a", ""), h.Object("apps/v1beta1", "Deployment", "name: old")), v1.ReasonInvalidChart, []string{"apps/v1beta1", "1.16", "moved to apps/v1"}},
		{h.Chart{CRDs: []string{h.Widget.CRD("") + "{{- if .Values.a }}\na: b\n{{- end }}"}}, v1.ReasonInvalidChart, []string{"crds/00.yaml"}},
		{h.Templates(h.ConfigMap("a", "{{ required \"size is needed\" .Values.size }}")), v1.ReasonRenderFailed, []string{"templates/00.yaml", "size is needed"}},
		{h.Templates("a: b\n c: d"), v1.ReasonRenderFailed, []string{"templates/00.yaml"}},
		{h.Templates(h.ConfigMap("a", "", "labels: {count: 1}")), v1.ReasonRenderFailed, []string{"quote numbers"}},
	} {
		bad.chart.CRDs = append(bad.chart.CRDs, h.Widget.CRD(""))
		operator := c.Create(fmt.Sprint("$ID-", i), c.Serve(bad.chart)).Await(v1.StateFailed, bad.reason, bad.parts...)
		assert.Equal(t, metav1.ConditionTrue, h.Condition(operator, v1.ConditionStalled).Status)
	}
	c.Absent("Namespace $ID", h.Widget.CRDRef())
}

// noise does not compress below the given size.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size >> 10)}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func TestOnlyTheManifestMustFitASecret(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.ConfigMap("large", noise(400<<10)), "{{/* "+noise(600<<10)+" */}}")
	chart.Files = map[string]string{"files/blob": noise(700 << 10), "values.yaml": "blob: " + noise(500<<10)}
	operator := c.Install(chart)
	assert.Contains(t, c.Helm("status $ID -n $ID"), "STATUS: deployed")

	tooLarge := chart.With(h.ConfigMap("second", noise(450<<10)))
	tooLarge.CRDs = []string{h.Widget.CRD("")}
	operator.Use(tooLarge).Await(v1.StateFailed, v1.ReasonInvalidChart, "1 MiB")
	c.Absent("ConfigMap $ID/second", h.Widget.CRDRef())
	operator.HasRecords("1 deployed")
}

func TestRandomValuesMakeOneRevision(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.ConfigMap("random", "{{ randAlphaNum 20 }}")))
	before := c.Get("ConfigMap $ID/random")
	operator.Retry().Edit("timeout: 7m").Retry().AwaitRevision(1)
	assert.Equal(t, before, c.Get("ConfigMap $ID/random"))
	operator.HasRecords("1 deployed")
}

func TestRenderIsTriedAgainWhenAKindArrives(t *testing.T) {
	c := env.Parallel(t)
	waiting := c.Create("$ID-waiting", c.Serve(h.Templates(`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1") }}{{ fail "install widgets first" }}{{ end }}`)))
	waiting.Await(v1.StateFailed, v1.ReasonRenderFailed, "install widgets first")
	c.Install(h.Chart{CRDs: []string{h.Widget.CRD("")}})
	assert.Len(t, waiting.AwaitReady().Status.History, 2)
}
