package anychart

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestLookupOfAKindThatAServedGroupLacksFindsNothing(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.ConfigMap("found", `{{ len (lookup "policy/v1" "PodSecurityPolicy" "" "") }} {{ len (lookup "policy/v1" "PodSecurityPolicy" "" "a") }}`))
	c.Install(chart, once)
	assert.Equal(t, "0 0", c.Value("found"))
}

func TestSkipLeavesOutAllOfTheFolderOfCRDs(t *testing.T) {
	c := env.Parallel(t)
	c.NeedAdmissionPolicies()
	policy := h.Object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "name: $ID",
		"spec: {matchConstraints: {resourceRules: [{apiGroups: [$ID.test], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]}, validations: [{expression: 'true'}]}")
	c.Apply(policy)
	c.Install(h.Chart{CRDs: []string{h.Widget.CRD(""), policy}, Templates: []string{probe}}, once, "crds: Skip")
	assert.Empty(t, c.Get("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy $ID").GetLabels())
}

func TestAnOutsideReferenceInASchemaRefusesNothing(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Chart{Templates: []string{probe}, Files: map[string]string{"values.schema.json": `{"properties": {
		"port": {"oneOf": [{"type": "integer"}, {"$ref": "#/$defs/outside"}]},
		"name": {"not": {"$ref": "https://schemas.invalid/reserved.json"}},
		"not": {"type": "string"}},
		"$defs": {"outside": {"$ref": "https://schemas.invalid/port.json"}}}`}}
	operator := c.Install(chart, once, "values: {port: 80, name: a}")
	operator.Edit("values: {not: 1}").Await(v1.StateFailed, v1.ReasonInvalidValues, "/not")
}

func TestAdoptedNumbersRenderAsBefore(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.ConfigMap("numbers", "{{ .Values.set }} {{ .Values.file }} {{ kindOf .Values.nested.small }}"))
	c.Helm("install $ID -n $ID --create-namespace --set set=10000000,nested.small=3 -f", c.File("values.yaml", []byte("file: 20000000")), c.File("chart.tgz", c.Archive(chart)))
	const before = "10000000 2e+07 int64"
	assert.Equal(t, before, c.Value("numbers"))

	c.Kubectl("apply -f", c.File("adopted.yaml", []byte(c.Plugin(0, "adopt $ID -n $ID --deletion-policy Protect"))))
	operator := c.Operator("$ID")
	operator.AwaitRevision(2)
	assert.Equal(t, before, c.Value("numbers"))
	upgrade(operator, chart, 3)
	assert.Equal(t, before, c.Value("numbers"))
}

func TestTheSpecsDigestOutranksAStaleIndex(t *testing.T) {
	c := env.Parallel(t)
	archive := c.Archive(h.Templates(probe))
	index := fmt.Sprintf("apiVersion: v1\nentries:\n  example:\n  - {name: example, version: 1.0.0, digest: %x, urls: ['%s']}\n", sha256.Sum256(nil), c.ServeBytes(archive))
	repository := c.Handle("/"+c.ID+"/index.yaml", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(index)) })

	operator := c.Create("$ID", repository, "chart: example", "version: 1.0.0", once)
	operator.Await(v1.StateFailed, v1.ReasonVerificationFailed, "set spec.digest")
	operator.Edit(fmt.Sprintf("digest: 'sha256:%x'", sha256.Sum256([]byte("another")))).Await(v1.StateFailed, v1.ReasonVerificationFailed, "spec.digest asks for")
	operator.Edit(fmt.Sprintf("digest: 'sha256:%x'", sha256.Sum256(archive))).AwaitRevision(1)
}

// GitHub's API for release assets answers with a description of the asset, unless the request accepts a binary.
func TestAnArchiveIsAskedForAsHelmAsks(t *testing.T) {
	c := env.Parallel(t)
	archive := c.Archive(h.Templates(probe))
	asset := c.Handle("/"+c.ID+"/assets/1", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == "application/gzip,application/octet-stream" {
			_, _ = w.Write(archive)
		} else {
			_, _ = w.Write([]byte(`{"name": "example-1.0.0.tgz"}`))
		}
	})
	c.Helm("show chart " + asset)
	c.Create("$ID", asset, once).AwaitRevision(1)
}

func TestHelm4RendersAsItsCLI(t *testing.T) {
	c := env.Parallel(t)
	const values = "first: 1\n---\nsecond: 2\n"
	chart := h.Chart{
		Templates: []string{h.ConfigMap("values", `{{ mustToYaml .Values.first }} {{ .Values.second }} {{ hasKey .Values "unset" }} {{ .Values.third }}`)},
		Files:     map[string]string{"values.yaml": "unset: null\n---\nthird: 3\n"},
	}
	c.Run(tools.Helm4, "install by-helm -n $ID-helm --create-namespace -f", c.File("values.yaml", []byte(values)), c.File("chart.tgz", c.Archive(chart)))
	want := c.Field("ConfigMap $ID-helm/values", "data.value")
	assert.Equal(t, "1 2 false 3", want)
	assert.Contains(t, c.Plugin(0, "adopt by-helm -n $ID-helm --deletion-policy Protect"), "helmVersion: 4")

	operator := c.Create("$ID", c.Serve(chart), once, fmt.Sprintf("valuesYAML: %q", values))
	operator.Await(v1.StateFailed, v1.ReasonRenderFailed, "mustToYaml", "helmVersion: 4")
	operator.Edit("helmVersion: 4").AwaitRevision(1)
	assert.Equal(t, want, c.Value("values"))
}

func TestHelm3WarnsOfASecondDocumentOfValues(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.ConfigMap("values", "{{ .Values.second }}")), `valuesYAML: "first: 1\n---\nsecond: 2\n"`)
	assert.Empty(t, c.Value("values"))
	operator.AwaitEvent("Warning ValuesIgnored", "spec.valuesYAML", "helmVersion: 4")

	operator.Edit("helmVersion: 4").AwaitRevision(2)
	assert.Equal(t, "2", c.Value("values"))
}

func TestAPlanMasksALookedUpSecretFromBeforeItsRotation(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(h.Object("v1", "Secret", "name: db, namespace: $ID", "stringData: {p: FirstPassw0rd}"))
	chart := h.Templates(h.ConfigMap("settings", `{{ (lookup "v1" "Secret" .Release.Namespace "db").data.p | b64dec }}`))
	c.Install(chart)
	c.Patch("Secret $ID/db", "stringData: {p: SecondPassw0rd}")
	planned := c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(chart.At("2.0.0"))))
	assert.Contains(t, planned, "data.value")
	assert.NotContains(t, planned, "Passw0rd")
}
