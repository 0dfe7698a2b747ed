package safety

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

var drifting = h.Templates(h.ConfigMap("settings", "chart"), h.Deployment("operator", h.Healthy), h.ClusterRole("$ID")+"rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]")

func awaitField(c *h.Case, ref, path, want string) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) {
		object := c.Find(t, ref)
		require.NotNil(t, object)
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
		assert.Contains(t, fmt.Sprint(value), want)
	})
}

func awaitDrifted(operator *h.Operator, parts ...string) {
	operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
		drifted := h.Condition(operator, v1.ConditionDrifted)
		require.Equal(t, metav1.ConditionTrue, drifted.Status)
		for _, part := range parts {
			assert.Contains(t, drifted.Message, part)
		}
	})
}

func TestDriftIsCorrectedWithoutARevision(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(drifting)

	c.Patch("ConfigMap $ID/settings", "data: {value: edited, added: stays}")
	awaitField(c, "ConfigMap $ID/settings", "data", "added:stays value:chart")
	c.Kubectl("set image -n $ID deployment/operator main=edited")
	awaitField(c, "Deployment $ID/operator", "spec.template.spec.containers", "image:simulated")
	c.Kubectl("patch clusterrole $ID --type=json -p", `[{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]`)
	awaitField(c, "ClusterRole $ID", "rules", "verbs:[get]")
	c.Patch("ConfigMap $ID/settings", "metadata: {labels: {"+v1.OperatorLabel+": null}}")
	awaitField(c, "ConfigMap $ID/settings", "metadata.labels", c.ID)
	c.Delete("Deployment $ID/operator")
	assert.Len(t, c.AwaitObject("Deployment $ID/operator").GetOwnerReferences(), 2)

	operator.AwaitEvent("Warning DriftCorrected", "ConfigMap $ID/settings was edited at /data/value")
	operator.AwaitRevision(1)
	operator.AwaitCondition(v1.ConditionDrifted, metav1.ConditionFalse, v1.ReasonInSync)
}

func TestReportIgnoreAndExemptions(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(drifting, "drift: Report")
	c.Patch("ConfigMap $ID/settings", "data: {value: edited}")
	awaitDrifted(operator, "settings was edited at /data/value")
	assert.Equal(t, "edited", c.Value("settings"))
	c.Patch("ConfigMap $ID/settings", "data: {value: chart}")
	operator.AwaitCondition(v1.ConditionDrifted, metav1.ConditionFalse, v1.ReasonInSync)

	assert.Empty(t, h.Condition(operator.Edit("drift: Ignore").AwaitReady(), v1.ConditionDrifted).Status)
	c.Patch("ConfigMap $ID/settings", "{data: {value: edited}, metadata: {labels: {app.kubernetes.io/managed-by: me}}}")
	c.Delete("ClusterRole $ID")
	operator.Edit("drift: Correct", "driftIgnore: [{kind: ConfigMap, name: settings, paths: [/data/value]}, {kind: ClusterRole}]")
	awaitField(c, "ConfigMap $ID/settings", "metadata.labels", "Helm")
	operator.AwaitCondition(v1.ConditionDrifted, metav1.ConditionFalse, v1.ReasonInSync)
	assert.Equal(t, "edited", c.Value("settings"))
	c.Absent("ClusterRole $ID")
}

func TestDriftFightsNoController(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(drifting.With(h.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: $ID",
		"webhooks: [{name: a.b.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:1', caBundle: Cg==}}]")))
	c.PatchAs("autoscaler", "Deployment $ID/operator", "spec: {replicas: 2}")
	c.Kubectl("patch validatingwebhookconfiguration $ID --field-manager=injector -p", `{"webhooks":[{"name":"a.b.test","clientConfig":{"caBundle":"aW5qZWN0ZWQ="}}]}`)
	c.Kubectl("patch validatingwebhookconfiguration $ID -p", `{"webhooks":[{"name":"a.b.test","sideEffects":"NoneOnDryRun"}]}`)
	awaitField(c, "ValidatingWebhookConfiguration $ID", "webhooks", "sideEffects:None ")

	for range 3 {
		c.PatchAs("rival", "ConfigMap $ID/settings", "data: {value: rival}")
		awaitField(c, "ConfigMap $ID/settings", "data.value", "chart")
	}
	c.PatchAs("rival", "ConfigMap $ID/settings", "data: {value: rival}")
	awaitDrifted(operator, "settings", "three corrections")
	assert.Equal(t, "rival", c.Value("settings"))
	assert.EqualValues(t, 2, c.Field("Deployment $ID/operator", "spec.replicas"))
	assert.Contains(t, fmt.Sprint(c.Field("ValidatingWebhookConfiguration $ID", "webhooks")), "aW5qZWN0ZWQ=")

	operator.Retry().AwaitCondition(v1.ConditionDrifted, metav1.ConditionFalse, v1.ReasonInSync)
	assert.Equal(t, "chart", c.Value("settings"))
}

func TestOperatorScaledToZeroStaysSo(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(drifting.With(h.Widget.CRD("")))
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID", finalizer))
	c.Kubectl("scale -n $ID deployment/operator --replicas=0")
	awaitDrifted(operator, "scaled to 0")

	c.Delete(operator.Edit("timeout: 1s").Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Widget $ID/users", "Deployment $ID/operator (it is scaled to 0)")
	assert.EqualValues(t, 0, c.Field("Deployment $ID/operator", "spec.replicas"))
}

func TestPersonsHelmUpgradeIsLeftAloneAndThenTheSpecWins(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(versioned)
	byHand := c.File("chart.tgz", c.Archive(versioned.With(h.ConfigMap("by-hand", ""), h.Job("slow", h.Waiting, h.Hook("post-upgrade", 0, ""))).At("2.0.0")))
	done := make(chan error, 1)
	go func() {
		_, err := c.Try(tools.Helm3, "upgrade $ID -n $ID", byHand)
		done <- err
	}()

	c.AwaitObject("Job $ID/slow")
	operator.Await(v1.StateUpgrading, v1.ReasonProgressing, "Helm command")
	assert.Equal(t, "2.0.0", c.Value("version"))
	c.SetPods("slow", h.Healthy)
	require.NoError(t, <-done)

	operator.AwaitRevision(3)
	assert.Equal(t, "1.0.0", c.Value("version"))
	c.Absent("ConfigMap $ID/by-hand")
	operator.Delete()
	c.Absent("Job $ID/slow")
}
