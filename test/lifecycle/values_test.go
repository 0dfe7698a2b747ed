package lifecycle

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestValuesPrecedence(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(
		h.Object("v1", "ConfigMap", "name: first, namespace: $ID", `data: {values.yaml: "{b: first, c: first, deep: {first: 1}, list: [1, 2]}", other: x}`),
		h.Object("v1", "Secret", "name: second, namespace: $ID", `stringData: {only-key: "{c: second, d: second, deep: {second: 2}, list: [3]}"}`),
	)
	chart := showValues
	chart.Files = map[string]string{"values.yaml": "{a: chart, b: chart, dropped: chart, deep: {chart: 0}}"}
	operator := c.Install(chart,
		"valuesFrom: [{name: first}, {kind: Secret, name: second}, {name: absent, optional: true}, {name: first, key: absent, optional: true}]",
		"valuesYAML: '{d: text, e: text, dropped: null}'", "values: {e: inline}")
	assert.JSONEq(t, `{"a":"chart","b":"first","c":"second","d":"text","e":"inline","deep":{"chart":0,"first":1,"second":2},"list":[3]}`, c.Value("values"))

	c.Patch("Secret $ID/second", "stringData: {only-key: 'c: edited'}")
	operator.AwaitRevision(2)
	assert.Contains(t, c.Value("values"), `"c":"edited"`)

	c.Patch("Secret $ID/second", `stringData: {only-key: "# The same values.\nc: edited"}`)
	operator.Retry().AwaitRevision(2)
}

func TestMissingValuesCostNoAttempt(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	operator := c.Create("$ID", c.Serve(showValues), "valuesFrom: [{name: settings}]")
	operator.Await(v1.StatePending, v1.ReasonSourceNotFound, "ConfigMap $ID/settings")
	c.Apply(h.Object("v1", "ConfigMap", "name: settings, namespace: $ID", "data: {a: '', b: ''}"))
	assert.Zero(t, operator.Await(v1.StatePending, v1.ReasonSourceNotFound, "values.yaml", "a, b").Status.Attempts)
	c.Patch("ConfigMap $ID/settings", "data: {values.yaml: 'a: 1'}")
	operator.AwaitRevision(1)
}

func TestBadValuesLeaveTheReleaseRunning(t *testing.T) {
	c := env.Parallel(t)
	chart := showValues
	chart.Files = map[string]string{"values.schema.json": `{"properties": {"replicas": {"type": "integer"}}}`}
	operator := c.Install(chart, "values: {replicas: 1}")

	failed := operator.Edit("values: {replicas: many}").Await(v1.StateFailed, v1.ReasonInvalidValues, "/replicas", "integer")
	assert.Equal(t, v1.ReasonInvalidValues, h.Condition(failed, v1.ConditionStalled).Reason)
	assert.EqualValues(t, 1, failed.Status.Revision)
	operator.Edit("values: {replicas: 1}", `valuesYAML: "a: b\n\tc: d"`).Await(v1.StateFailed, v1.ReasonInvalidValues, "spec.valuesYAML", "line 2")

	operator.Edit("valuesYAML: null").AwaitRevision(1)
	operator.HasRecords("1 deployed")
}

func TestSecretValuesAreNeverShown(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	const password = "Hunter2_Secret!"
	c.Apply(h.Object("v1", "Secret", "name: values, namespace: $ID", "stringData: {values.yaml: 'password: "+password+"'}"))
	badSchema := h.Chart{Files: map[string]string{"values.schema.json": `{"properties": {"password": {"pattern": "^[0-9]+$"}}}`}}
	operator := c.Create("$ID", c.Serve(badSchema), once, "valuesFrom: [{kind: Secret, name: values}]")

	operator.Await(v1.StateFailed, v1.ReasonInvalidValues, "***")
	operator.Use(h.Templates(`{{ fail (print "bad " .Values.password " " (b64enc .Values.password)) }}`)).Await(v1.StateFailed, v1.ReasonRenderFailed, "bad *** ***")
	operator.Use(h.Templates(h.ConfigMap("a", "", "labels: {a: '{{ .Values.password }}'}"))).Await(v1.StateFailed, v1.ReasonApplyFailed, "***")
	operator.Use(h.Templates(h.ConfigMap("'{{ .Values.password }}'", ""))).Await(v1.StateFailed, v1.ReasonApplyFailed, "ConfigMap $ID/***")
	c.Patch("Secret $ID/values", "stringData: {values.yaml: 'password: *"+password+"'}")
	last := operator.Await(v1.StateFailed, v1.ReasonInvalidValues, "Secret $ID/values")

	operator.AwaitEvent("Secret $ID/values")
	for _, text := range []string{fmt.Sprint(last.Status), fmt.Sprint(operator.Events(t)), c.Log(), c.Helm("history $ID -n $ID")} {
		assert.NotContains(t, text, "Hunter2")
	}
}
