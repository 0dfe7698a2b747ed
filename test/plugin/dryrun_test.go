package plugin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// verdict is what a plan says of the API server's dry runs.
type verdict struct {
	Refusals []struct{ Reason, Message string }
	Warnings []string
}

func verdictOn(c *h.Case, chart h.Chart, fields ...string) verdict {
	c.T.Helper()
	return decode[[]verdict](c, c.Plugin(1, "plan -o json -f -", h.OperatorYAML("$ID", c.Serve(chart), fields...)))[0]
}

func (v verdict) refuses(c *h.Case, parts ...string) {
	c.T.Helper()
	if assert.Len(c.T, v.Refusals, 1, "%+v", v) {
		has(c, v.Refusals[0].Reason+": "+v.Refusals[0].Message, parts...)
	}
}

func (v verdict) onlyWarns(c *h.Case, parts ...string) {
	c.T.Helper()
	assert.Empty(c.T, v.Refusals)
	has(c, strings.Join(v.Warnings, "\n"), parts...)
}

// awaitDenial waits until the API server has taken up what refuses the object.
func awaitDenial(c *h.Case, object, words string) {
	c.T.Helper()
	file := c.File("object.yaml", []byte(c.Expand(object)))
	c.Eventually(func(t *assert.CollectT) {
		_, err := c.Try(tools.Kubectl, "create -n $ID --dry-run=server -f", file)
		assert.ErrorContains(t, err, words)
	})
}

// The words are those of a missing right, which a webhook's denial must not be taken for.
const tooLarge = `User "x" cannot have a huge one`

func sizeWebhook(c *h.Case) h.ValidatingWebhook {
	c.T.Helper()
	return c.ValidatingWebhook("widgets", "request.kind.group == '$ID.test'", func(object *unstructured.Unstructured) string {
		if size, _, _ := unstructured.NestedString(object.Object, "spec", "size"); size == "huge" {
			return tooLarge
		}
		return ""
	})
}

func TestPlanIsRefusedWithAWebhooksWords(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	webhook, huge := sizeWebhook(c), h.Widget.Instance("new", "size: huge")
	c.Apply(h.Widget.CRD("size"), webhook.Service, webhook.Configuration)
	awaitDenial(c, huge, tooLarge)
	operator := c.Install(h.Templates(h.Widget.Instance("old", "size: small")))

	verdictOn(c, h.Templates(h.Widget.Instance("old", "size: huge"))).refuses(c, "ApplyFailed", "Widget $ID/old", tooLarge)
	verdictOn(c, h.Templates(huge, h.Deployment("admission-lookalike", h.Healthy))).refuses(c, "Widget $ID/new", tooLarge)
	verdictOn(c, h.Templates(h.Widget.Instance("new", "size: huge, undeclared: x"))).refuses(c, tooLarge)
	verdictOn(c, h.Templates(h.Widget.Instance("hook", "size: huge", h.Hook("pre-upgrade", 0, "")))).refuses(c, "HookFailed", tooLarge)
	assert.Empty(t, verdictOn(c, h.Templates(h.Widget.Instance("new", "size: small, undeclared: x"))), "the manager drops such a field")
	manifest := h.OperatorYAML("$ID", c.Serve(h.Templates(huge)))
	fails(c, 2, "plan -f - --fail-on-refusal", manifest, "would refuse")

	c.Kubectl("create clusterrole $ID --verb=get,list --resource=*.*")
	c.Kubectl("create clusterrolebinding $ID --clusterrole=$ID --user=$ID-reader")
	c.Eventually(func(t *assert.CollectT) {
		assert.Equal(t, 1, c.TryPlugin("plan -f - --fail-on-refusal --as $ID-reader", manifest).Code, "who may only read is not refused")
	})

	pending := awaitPlan(operator.Use(h.Templates(huge), manual), "")
	require.Len(t, pending.Refusals, 1)
	has(c, pending.Refusals[0], tooLarge)
	has(c, c.Plugin(2, "diff $ID --fail-on-refusal"), tooLarge)
	c.Delete("ValidatingWebhookConfiguration $ID")
	operator.Until(func(t *assert.CollectT, now *v1.Operator) {
		require.NotNil(t, now.Status.PendingPlan)
		assert.Empty(t, now.Status.PendingPlan.Refusals)
	})
}

func TestPlanThatChangesTheWebhookOnlyWarns(t *testing.T) {
	c := env.Parallel(t)
	webhook, huge, server := sizeWebhook(c), h.Widget.Instance("new", "size: huge"), h.Deployment("admission", h.Healthy)
	base := h.Templates(h.Widget.CRD("size"), webhook.Service)
	c.Install(base.With(webhook.Configuration, server))
	awaitDenial(c, huge, tooLarge)

	relabelled := strings.Replace(webhook.Configuration, "name: $ID }", "name: $ID, labels: {chart: next} }", 1)
	verdictOn(c, base.With(huge, relabelled, server)).refuses(c, tooLarge)
	verdictOn(c, base.With(huge, webhook.Configuration, strings.Replace(server, "simulated", "newer", 1))).onlyWarns(c, tooLarge, "Deployment $ID/admission")
	verdictOn(c, base.With(huge, strings.Replace(webhook.Configuration, "CREATE, ", "", 1), server)).onlyWarns(c, tooLarge, "ValidatingWebhookConfiguration $ID")
}

func TestPlanIsRefusedByARuleOfTheCRD(t *testing.T) {
	c := env.Parallel(t)
	const rule = ", x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]"
	cluster := func(storage, properties string) h.Chart {
		return h.Templates(h.Widget.CRDWithVersions([]string{h.Version("v1", true, "{type: object, properties: { "+properties+" } }")}), h.Widget.Instance("db", "storage: "+storage))
	}
	c.Install(cluster("2", "storage: {type: integer"+rule+"}"))

	verdictOn(c, cluster("1", "storage: {type: integer"+rule+"}")).refuses(c, "Widget $ID/db", "cannot shrink")
	verdictOn(c, cluster("1", "other: {type: string}, storage: {type: integer, description: new"+rule+"}")).refuses(c, "cannot shrink")
	verdictOn(c, cluster("1", "storage: {type: integer}")).onlyWarns(c, "cannot shrink", h.Widget.Name())
	verdictOn(c, cluster("2", "storage: {type: integer"+rule+"}").With(strings.Replace(h.Gadget.CRD(""), "Namespaced", "Nowhere", 1))).refuses(c, h.Gadget.Name(), "spec.scope")
}

func TestPlanIsRefusedByAPolicyOrAQuota(t *testing.T) {
	c := env.Parallel(t)
	c.NeedAdmissionPolicies()
	const admission = "admissionregistration.k8s.io/v1"
	guards := func(banned, test, claims string) h.Chart {
		return h.Templates(
			h.ConfigMap("banned", banned),
			h.Object(admission, "ValidatingAdmissionPolicy", "name: $ID", "spec:", "  paramKind: {apiVersion: v1, kind: ConfigMap}",
				"  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]}",
				"  validations: [{expression: object.metadata.name "+test+" params.data.value, message: that name is banned}]"),
			h.Object(admission, "ValidatingAdmissionPolicyBinding", "name: $ID", "spec:", "  policyName: $ID", "  validationActions: [Deny]",
				"  paramRef: {name: banned, namespace: $ID, parameterNotFoundAction: Allow}",
				"  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID } } }"),
			h.Object("v1", "ResourceQuota", "name: claims", "spec: {hard: {persistentvolumeclaims: '"+claims+"'} }"))
	}
	account, claim := h.Object("v1", "ServiceAccount", "name: root"), h.Claim("data")
	c.Install(guards("root", "!=", "0"))
	c.Kubectl("patch resourcequota claims -n $ID --subresource=status --type=merge -p", `{"status":{"hard":{"persistentvolumeclaims":"0"},"used":{"persistentvolumeclaims":"0"}}}`)
	awaitDenial(c, account, "that name is banned")
	awaitDenial(c, claim, "exceeded quota")

	verdictOn(c, guards("root", "!=", "1").With(account)).refuses(c, "ServiceAccount $ID/root", "that name is banned")
	verdictOn(c, guards("root", "==", "0").With(account)).onlyWarns(c, "that name is banned", "changes ValidatingAdmissionPolicy $ID")
	verdictOn(c, guards("admin", "!=", "0").With(account)).onlyWarns(c, "that name is banned", "changes ConfigMap $ID/banned")
	verdictOn(c, guards("admin", "!=", "0").With(claim)).refuses(c, "exceeded quota")
	verdictOn(c, guards("root", "!=", "1").With(claim)).onlyWarns(c, "exceeded quota", "changes ResourceQuota $ID/claims")
}

func TestPlanOfObjectsWhoseNamespaceIsMissing(t *testing.T) {
	c := env.Parallel(t)
	elsewhere := h.ConfigMap("b", "", "namespace: $ID-other")
	verdictOn(c, h.Templates(h.ConfigMap("a", ""), elsewhere, h.Object("v1", "Namespace", "name: $ID-other"))).onlyWarns(c, "ConfigMap $ID/a", "ConfigMap $ID-other/b", "yet to be made")
	verdictOn(c, h.Templates(elsewhere)).refuses(c, "ConfigMap $ID-other/b", "not found")
}

func TestPlanOfBuiltInKindsThatTheServerRefuses(t *testing.T) {
	c := env.Parallel(t)
	server, claim := h.Deployment("server", h.Healthy), h.Claim("data")
	c.Install(h.Templates(server, claim))
	reselected := strings.ReplaceAll(server, "app: server", "app: other")

	verdictOn(c, h.Templates(reselected, claim)).refuses(c, "Deployment $ID/server", "spec.selector", "recreate")
	verdictOn(c, h.Templates(reselected, claim), "recreate: true").onlyWarns(c, "Deployment $ID/server", "made anew")
	verdictOn(c, h.Templates(server, strings.Replace(claim, "ReadWriteOnce", "ReadWriteMany", 1)), "recreate: true").refuses(c, "PersistentVolumeClaim $ID/data")
	verdictOn(c, h.Templates(server, claim, h.RefusedObject)).refuses(c, "Service $ID/refused", "70000")
	assert.Empty(t, verdictOn(c, h.Templates(strings.Replace(server, "replicas: 1", "replicas: 1\n  strategy: {type: Recreate}", 1), claim)), "the manager removes the default in the way")

	pod := h.Object("v1", "Pod", "name: urgent", "spec: {priorityClassName: $ID, containers: [{name: main, image: simulated}]}")
	verdictOn(c, h.Templates(server, claim, pod)).refuses(c, "no PriorityClass")
	verdictOn(c, h.Templates(server, claim, pod, h.Object("scheduling.k8s.io/v1", "PriorityClass", "name: $ID", "value: 1"))).onlyWarns(c, "changes PriorityClass $ID")
}

func TestPlanIsRefusedWhatTheServiceAccountMayNotWrite(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Kubectl("create role reader -n $ID --verb=get,list --resource=configmaps")
	c.Kubectl("create rolebinding reader -n $ID --role=reader --serviceaccount=$ID:installer")
	c.Eventually(func(t *assert.CollectT) {
		_, err := c.Try(tools.Kubectl, "get configmaps -n $ID --as system:serviceaccount:$ID:installer")
		assert.NoError(t, err)
	})
	verdictOn(c, h.Templates(h.ConfigMap("a", "")), "serviceAccountName: installer").refuses(c, "ConfigMap $ID/a", "installer")
}
