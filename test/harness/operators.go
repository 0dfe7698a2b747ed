package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// Operator is a handle on an Operator whose release is in the namespace $ID.
type Operator struct {
	c    *Case
	Name string
}

// OperatorYAML gives an Operator's manifest. Each further field is a line of YAML, such as "wait: false".
func OperatorYAML(name, chartURL string, fields ...string) string {
	if !slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, "namespace:") }) {
		fields = append(slices.Clone(fields), "namespace: $ID")
	}
	return fmt.Sprintf("apiVersion: %s\nkind: Operator\nmetadata: {name: %s}\nspec:\n  chartURL: %q\n  %s\n", v1.GroupVersion, name, chartURL, strings.Join(fields, "\n  "))
}

// Operator gives a handle on an Operator, which need not exist.
func (c *Case) Operator(name string) *Operator { return &Operator{c: c, Name: c.Expand(name)} }

// Create applies an Operator.
func (c *Case) Create(name, chartURL string, fields ...string) *Operator {
	c.T.Helper()
	c.Apply(OperatorYAML(name, chartURL, fields...))
	return c.Operator(name)
}

// Install applies the Operator $ID for a chart, and waits until it is ready.
func (c *Case) Install(chart Chart, fields ...string) *Operator {
	c.T.Helper()
	operator := c.Create("$ID", c.Serve(chart), fields...)
	operator.AwaitReady()
	return operator
}

// Ref names the Operator for Get and its like.
func (o *Operator) Ref() string { return "Operator " + o.Name }

// Get reads the Operator.
func (o *Operator) Get() *v1.Operator {
	o.c.T.Helper()
	return o.read(o.c.T)
}

func (o *Operator) read(t require.TestingT) *v1.Operator {
	operator := &v1.Operator{}
	require.NoError(t, o.c.Client.Get(o.c.T.Context(), client.ObjectKey{Name: o.Name}, operator))
	return operator
}

// Edit merges fields into the spec, each a line of YAML.
func (o *Operator) Edit(fields ...string) *Operator {
	o.c.T.Helper()
	o.c.Patch(o.Ref(), "spec:\n  "+strings.Join(fields, "\n  "))
	return o
}

// Use points the Operator at another chart.
func (o *Operator) Use(chart Chart, fields ...string) *Operator {
	o.c.T.Helper()
	return o.Edit(append(slices.Clone(fields), "chartURL: "+o.c.Serve(chart))...)
}

// Retry gives the retry annotation a new value, and waits until the manager has seen it. So it also forces a reconcile.
func (o *Operator) Retry() *Operator {
	o.c.T.Helper()
	value := "after-" + o.Get().ResourceVersion
	o.c.Patch(o.Ref(), fmt.Sprintf("metadata: {annotations: {%s: %s}}", v1.RetryAnnotation, value))
	o.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Equal(t, value, operator.Status.LastHandledRetry)
	})
	return o
}

// Until waits until the status is of the current generation and the check passes.
func (o *Operator) Until(check func(*assert.CollectT, *v1.Operator)) (operator *v1.Operator) {
	o.c.T.Helper()
	o.c.Eventually(func(t *assert.CollectT) {
		operator = o.read(t)
		require.Equal(t, operator.Generation, operator.Status.ObservedGeneration, "observedGeneration")
		check(t, operator)
	})
	return operator
}

// Await waits for a state and a reason, and for a message that holds each of the parts.
func (o *Operator) Await(state v1.State, reason string, parts ...string) *v1.Operator {
	o.c.T.Helper()
	return o.Until(func(t *assert.CollectT, operator *v1.Operator) {
		ready := Condition(operator, v1.ConditionReady)
		require.Equal(t, string(state)+" "+reason, string(operator.Status.Status)+" "+ready.Reason, ready.Message)
		for _, part := range parts {
			require.Contains(t, ready.Message, o.c.Expand(part))
		}
	})
}

// AwaitReady waits for READY.
func (o *Operator) AwaitReady() *v1.Operator {
	o.c.T.Helper()
	return o.Await(v1.StateReady, v1.ReasonDeployed)
}

// AwaitRevision waits until the revision is READY.
func (o *Operator) AwaitRevision(revision int) *v1.Operator {
	o.c.T.Helper()
	return o.Await(v1.StateReady, v1.ReasonDeployed, fmt.Sprintf("Revision %d ", revision))
}

// AwaitCondition waits for a condition to have a value and a reason.
func (o *Operator) AwaitCondition(conditionType string, value metav1.ConditionStatus, reason string) *v1.Operator {
	o.c.T.Helper()
	return o.Until(func(t *assert.CollectT, operator *v1.Operator) {
		condition := Condition(operator, conditionType)
		assert.Equal(t, string(value)+" "+reason, string(condition.Status)+" "+condition.Reason, Condition(operator, v1.ConditionReady).Message)
	})
}

// Delete deletes the Operator, and waits until it has gone.
func (o *Operator) Delete(options ...client.DeleteOption) {
	o.c.T.Helper()
	o.c.Delete(o.Ref(), options...)
	o.c.AwaitGone(o.Ref())
}

// Events gives the Operator's Events, oldest first, each as "Type Reason: message".
func (o *Operator) Events(t require.TestingT) []string {
	var events corev1.EventList
	require.NoError(t, o.c.Client.List(o.c.T.Context(), &events, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"involvedObject.name": o.Name}))
	var lines []string
	for _, event := range events.Items {
		lines = append(lines, fmt.Sprintf("%s %s: %s", event.Type, event.Reason, event.Message))
	}
	return lines
}

// AwaitEvent waits for an Event that holds each of the parts.
func (o *Operator) AwaitEvent(parts ...string) {
	o.c.T.Helper()
	o.c.Eventually(func(t *assert.CollectT) {
		events := o.Events(t)
		assert.True(t, slices.ContainsFunc(events, func(event string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(event, o.c.Expand(part)) })
		}), "no Event holds %q among %q", parts, events)
	})
}

// Records gives the Operator's Helm records, oldest first, each as "revision status".
func (o *Operator) Records(t require.TestingT) []string {
	var secrets corev1.SecretList
	require.NoError(t, o.c.Client.List(o.c.T.Context(), &secrets, client.MatchingLabels{"owner": "helm", v1.OperatorLabel: o.Name}))
	revision := func(secret corev1.Secret) int {
		number, _ := strconv.Atoi(secret.Labels["version"])
		return number
	}
	slices.SortFunc(secrets.Items, func(a, b corev1.Secret) int { return cmp.Compare(revision(a), revision(b)) })
	var records []string
	for _, secret := range secrets.Items {
		records = append(records, secret.Labels["version"]+" "+secret.Labels["status"])
	}
	return records
}

// HasRecords asserts which Helm records the Operator has.
func (o *Operator) HasRecords(records ...string) {
	o.c.T.Helper()
	require.Equal(o.c.T, records, o.Records(o.c.T))
}

// Condition gives a condition, which is zero if the Operator lacks it.
func Condition(operator *v1.Operator, conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(operator.Status.Conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}
