package plugin

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

const manual = "approval: Manual"

// awaitPlan waits for a pending plan other than the one with the given ID.
func awaitPlan(operator *h.Operator, other string) *v1.PendingPlan {
	return operator.Until(func(t *assert.CollectT, now *v1.Operator) {
		require.NotNil(t, now.Status.PendingPlan, h.Condition(now, v1.ConditionReady).Message)
		assert.NotEqual(t, other, now.Status.PendingPlan.ID)
		assert.Equal(t, v1.ReasonAwaitingApproval, h.Condition(now, v1.ConditionReady).Reason)
	}).Status.PendingPlan
}

func annotate(c *h.Case, id string) {
	c.T.Helper()
	c.Kubectl("annotate --overwrite operator $ID " + v1.ApproveAnnotation + "=" + id)
}

func TestApprovalWithKubectlAlone(t *testing.T) {
	c := env.Parallel(t)
	random := h.ConfigMap("random", "{{ randAlphaNum 12 }}")
	first := h.Chart{Templates: []string{h.ConfigMap("stays", "1"), h.ConfigMap("goes", "1"), random}, CRDs: []string{h.Widget.CRD("size")}}
	operator := c.Create("$ID", c.Serve(first), manual)
	install := awaitPlan(operator, "")
	assert.Equal(t, v1.ActionInstall, install.Action)
	assert.Contains(t, install.Added, c.Expand(h.Widget.CRDRef()))
	c.Absent("Namespace $ID", h.Widget.CRDRef())

	annotate(c, "another")
	assert.Equal(t, install, operator.Retry().Await(v1.StatePending, v1.ReasonAwaitingApproval, install.ID).Status.PendingPlan, "a new render makes the same plan")
	annotate(c, install.ID)
	assert.Nil(t, operator.AwaitRevision(1).Status.PendingPlan)

	second := h.Chart{Version: "2.0.0", Templates: []string{h.ConfigMap("stays", "2"), h.ConfigMap("comes", "1"), random}, CRDs: []string{h.Widget.CRD("size colour")}}
	upgrade := awaitPlan(operator.Use(second), install.ID)
	assert.Equal(t, "1.0.0 2.0.0", upgrade.From.Version+" "+upgrade.To.Version)
	assert.Equal(t, c.Expand("[ConfigMap $ID/comes] ["+h.Widget.CRDRef()+" ConfigMap $ID/stays ConfigMap $ID/random] [ConfigMap $ID/goes] [widgets.$ID.test: adds spec.colour]"),
		fmt.Sprint(upgrade.Added, upgrade.Changed, upgrade.Removed, upgrade.CRDChanges))
	operator.HasRecords("1 deployed")
	operator.AwaitEvent("AwaitingApproval", upgrade.ID)

	c.Delete("ConfigMap $ID/goes")
	c.AwaitObject("ConfigMap $ID/goes")
	annotate(c, upgrade.ID)
	operator.AwaitRevision(2)
	c.Absent("ConfigMap $ID/goes")
}

func TestAChangedInputNeedsANewApproval(t *testing.T) {
	c := env.Parallel(t)
	publish := func(value string) string {
		archive := c.Archive(h.Templates(h.ConfigMap("a", value+" {{ .Values.size }}")))
		return c.Handle(c.Expand("/$ID/latest.tgz"), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	}
	c.Namespace()
	c.Kubectl("create secret generic values -n $ID --from-literal", "values.yaml=size: small")
	operator := c.Create("$ID", publish("first"), manual, "interval: 1s", "valuesFrom: [{kind: Secret, name: values}]")
	seen := awaitPlan(operator, "")

	publish("moved")
	moved := awaitPlan(operator, seen.ID)
	c.Patch("Secret $ID/values", "stringData: {values.yaml: 'size: large'}")
	edited := awaitPlan(operator, moved.ID)
	for _, stale := range []string{seen.ID, moved.ID} {
		annotate(c, stale)
		operator.Retry().Await(v1.StatePending, v1.ReasonAwaitingApproval, edited.ID)
	}
	operator.HasRecords()

	annotate(c, edited.ID)
	operator.AwaitRevision(1)
	assert.Equal(t, "moved large", c.Value("a"))
}

func TestRetriesAndRollbacksNeedNoNewApproval(t *testing.T) {
	c := env.Parallel(t)
	good := h.Templates(h.ConfigMap("a", "1"))
	operator := c.Install(good, "retry: {maxAttempts: 2, backoff: 100ms}")
	operator.Use(good.At("2.0.0").With(h.Object("v1", "Service", "name: refused", "spec: {ports: [{port: 70000}]}")), manual)
	annotate(c, awaitPlan(operator, "").ID)
	stalled := operator.AwaitCondition(v1.ConditionStalled, "True", v1.ReasonRetriesExhausted)
	assert.EqualValues(t, 5, stalled.Status.Revision, "two upgrades, each rolled back")
}

func TestAPendingPlanShowsARefusalUntilItClears(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Chart{CRDs: []string{h.Widget.CRD("size colour")}})
	c.Apply(h.Widget.Instance("mine", "colour: red", "namespace: $ID"))
	refused := awaitPlan(operator.Use(h.Chart{Version: "2.0.0", CRDs: []string{h.Widget.CRD("size")}}, manual), "")
	assert.Equal(t, []string{c.Expand("Widget $ID/mine would lose spec.colour")}, refused.AtRisk)
	require.Len(t, refused.Refusals, 1)
	assert.Contains(t, refused.Refusals[0], v1.ReasonUnsafeCRDChange)

	c.Patch(h.Widget.Ref("$ID/mine"), "spec: {colour: null}")
	operator.Until(func(t *assert.CollectT, now *v1.Operator) {
		require.NotNil(t, now.Status.PendingPlan)
		assert.Empty(t, now.Status.PendingPlan.Refusals)
		assert.Equal(t, refused.ID, now.Status.PendingPlan.ID)
	})
}
