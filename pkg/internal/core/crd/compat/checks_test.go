package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// widgets builds a CRD from text such as "v1* FIELDS; -v2 FIELDS", where * marks the storage version and - an unserved one.
func widgets(t *testing.T, versions string) *definition {
	t.Helper()
	var parts []string
	for version := range strings.SplitSeq(versions, "; ") {
		name, fields, _ := strings.Cut(version, " ")
		parts = append(parts, fmt.Sprintf("{name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}",
			strings.Trim(name, "-*"), name[0] != '-', strings.HasSuffix(name, "*"), fields))
	}
	made := &definition{}
	require.NoError(t, yaml.Unmarshal([]byte("{spec: {group: a.test, versions: ["+strings.Join(parts, ", ")+"]}, status: {storedVersions: [v1]}}"), made))
	return made
}

const (
	size      = "spec: {type: object, properties: {size: {type: integer}}}"
	small     = "spec: {type: object, properties: {size: {type: integer, maximum: 1}}}"
	defaulted = "spec: {type: object, properties: {size: {type: integer, default: 2}}}"
	bare      = "spec: {type: object}"
	phase     = ", status: {type: object, properties: {phase: {type: string}}}"

	tooLarge = "would become invalid at spec.size (should be less than or equal to 1)"
)

func TestWhatAChangeDoesToAnInstance(t *testing.T) {
	viaWebhook := func(d *definition) {
		d.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter}
	}
	toCluster := func(d *definition) { d.Spec.Scope = apiextensionsv1.ClusterScoped }
	renamed := func(d *definition) { d.Spec.Names.Kind = "Gadget" }
	const usual = "v1* " + size + phase
	for name, test := range map[string]struct {
		live, next     string
		edit           func(next *definition)
		unsafe, warned string
	}{
		"a further version":           {live: usual, next: usual + "; v2 " + bare},
		"a field is dropped":          {live: usual, next: "v1* " + bare + phase, unsafe: "would lose spec.size"},
		"it only held the default":    {live: "v1* " + defaulted + phase, next: "v1* " + bare + phase},
		"the status is dropped":       {live: usual, next: "v1* " + size, warned: "would lose status"},
		"a tighter rule":              {live: usual, next: "v1* " + small + phase, unsafe: tooLarge},
		"it was invalid before":       {live: "v1* " + small + phase, next: "v1* " + small + phase + ", more: {type: string}"},
		"new storage lacks a field":   {live: usual, next: "v2* " + bare + phase, unsafe: "would lose spec.size"},
		"a webhook may convert it":    {live: usual, next: "v2* " + bare + phase, edit: viaWebhook},
		"storage is not served":       {live: "-" + usual + "; v2 " + size + phase, next: "v2* " + bare + phase, unsafe: "would lose spec.size"},
		"only a lesser one is served": {live: usual + "; v2 " + bare + phase, next: "-" + usual + "; v2 " + bare + phase, unsafe: "would lose spec.size"},
		"an equal one is served":      {live: usual + "; v2 " + size + phase, next: "-" + usual + "; v2 " + size + phase},
		"nothing was served":          {live: "-" + usual, next: "v1* " + bare},
		"nothing will be served":      {live: usual, next: "-" + usual, unsafe: "would become unreadable, as no version would be served"},
		"another scope":               {live: usual, next: usual, edit: toCluster, unsafe: "would become unreadable, as the scope changes"},
		"another name for the kind":   {live: usual, next: usual, edit: renamed, unsafe: "would become unreadable, as the kind is renamed"},
	} {
		next := widgets(t, test.next)
		if test.edit != nil {
			test.edit(next)
		}
		var report Report
		for _, check := range Checks(widgets(t, test.live), next) {
			violations, err := check.Judge(t.Context(), widget(t, check.Version))
			require.NoError(t, err, name)
			report.Add(Finding{Violations: violations})
		}
		assert.Equal(t, [2]string{test.unsafe, test.warned}, [2]string{strings.TrimSpace(report.Unsafe.Error()), strings.TrimSpace(report.Warnings.Error())}, name)
	}
}

func widget(t *testing.T, version string) *unstructured.Unstructured {
	t.Helper()
	objects, err := manifest.Parse("{apiVersion: a.test/" + version + ", kind: Widget, metadata: {name: a}, spec: {size: 2}, status: {phase: Ready}}")
	require.NoError(t, err)
	return objects[0]
}

func TestEveryFieldOfARenderedInstanceIsChecked(t *testing.T) {
	for fields, want := range map[string][]Violation{
		size:  nil,
		bare:  {{"spec.size", "would lose spec.size"}},
		small: {{"spec.size", tooLarge}},
	} {
		violations, err := NewSchema(widgets(t, "v1* "+fields+phase), "v1").JudgeRendered(t.Context(), widget(t, "v1"))
		require.NoError(t, err)
		assert.Equal(t, want, violations, fields)
	}
}

func TestAReportStaysSmall(t *testing.T) {
	var report Report
	for i := range 5000 {
		// Each instance is added twice, as when it is read in two versions.
		name := fmt.Sprint(i / 2)
		report.Add(Finding{Instance: manifest.Ref{Kind: "Widget", Name: name}, UID: types.UID(name), Violations: []Violation{{"a", "x"}, {"b", "y"}, {"c", "z"}, {"d", "z"}}})
	}
	assert.Len(t, report.Unsafe.Examples, maxExamples)
	assert.Regexp(t, `^Widget 0 x and y and has 2 more problems; Widget 1 .*; Widget 2 [^;]*; and 2497 more$`, report.Unsafe.Error())
	assert.Zero(t, report.Warnings.Count())
}

func TestAValueAtItsDefaultIsLostOnlyIfAUserAppliedIt(t *testing.T) {
	const ports = "spec: {type: object, properties: {ports: {type: array, items: {type: object, properties: {%s}}}}}"
	check := Checks(widgets(t, "v1* "+fmt.Sprintf(ports, "tls: {type: boolean, default: true}")), widgets(t, "v1* "+fmt.Sprintf(ports, "")))[0]
	const (
		lastApplied = "annotations: {kubectl.kubernetes.io/last-applied-configuration: '%s'}"
		managed     = `managedFields: [{operation: %s, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":1}': {"f:tls": {}}}}}}]`
	)
	for metadata, lost := range map[string]bool{
		fmt.Sprintf(lastApplied, `{"spec":{"ports":[{}]}}`):           false,
		fmt.Sprintf(lastApplied, `{"spec":{"ports":[{"tls":true}]}}`): true,
		fmt.Sprintf(managed, "Update"):                                false,
		fmt.Sprintf(managed, "Apply"):                                 true,
	} {
		objects, err := manifest.Parse("{apiVersion: a.test/v1, kind: Widget, metadata: {name: a, " + metadata + "}, spec: {ports: [{tls: true}]}}")
		require.NoError(t, err)
		violations, err := check.Judge(t.Context(), objects[0])
		require.NoError(t, err)
		assert.Equal(t, lost, len(violations) == 1, metadata)
	}
}
