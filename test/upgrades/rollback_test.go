package upgrades

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func awaitRolledBack(operator *h.Operator, revision int32) *v1.Operator {
	return operator.Until(func(t *assert.CollectT, now *v1.Operator) {
		ready := h.Condition(now, v1.ConditionReady)
		assert.Equal(t, v1.ReasonRolledBack, ready.Reason, ready.Message)
		assert.Equal(t, revision, now.Status.Revision)
	})
}

func TestRollbackNeedsNoSourceKeepsDataAndHolds(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(h.Object("v1", "ConfigMap", "namespace: $ID, name: values", "data: {values.yaml: 'password: one'}"), h.ConfigMap("adopted", "mine", "namespace: $ID"))
	window, _ := h.ClosedWindow()
	operator := c.Install(widgets, "valuesFrom: [{name: values}]", "adopt: true")
	operator.Use(widgets.At("2.0.0").With(h.ConfigMap("added", "x"), h.ConfigMap("adopted", "x"), h.Claim("data"))).AwaitRevision(2)
	c.Handle("/"+c.ID+"/"+path.Base(operator.Get().Spec.ChartURL), http.NotFound)
	operator.Edit(window, "approval: Manual", "suspend: true").Await(v1.StatePending, v1.ReasonSuspended)

	declined := c.TryPlugin("rollback $ID", "n\n")
	assert.Equal(t, 1, declined.Code)
	assert.Regexp(t, `(?s)Rollback example 2.0.0 → 1.0.0.*- ConfigMap \S+/added.*kept.*PersistentVolumeClaim`, declined.Stdout)
	assert.Contains(t, c.Plugin(0, "rollback $ID", "y\n"), "runs example 1.0.0 again, as revision 3")

	back := awaitRolledBack(operator, 3)
	assert.Equal(t, v1.StatePending, back.Status.Status)
	assert.Equal(t, metav1.ConditionTrue, h.Condition(back, v1.ConditionAvailable).Status)
	assert.NotEmpty(t, lastOutcome(back).ApprovedBy)
	assert.Equal(t, "1.0.0", c.Value("version"))
	c.Absent("ConfigMap $ID/added")
	c.Present("PersistentVolumeClaim $ID/data", "ConfigMap $ID/adopted")
	assert.Contains(t, c.TryPlugin("rollback $ID --yes").Stderr, "no good revision before revision 1", "going back twice must not lead to the bad version")

	t.Log("it holds without the annotation, and through a change of valuesFrom, and is looked after")
	c.Kubectl("annotate op $ID " + v1.RollbackAnnotation + "-")
	c.Patch("ConfigMap $ID/values", "data: {values.yaml: 'password: two'}")
	operator.Edit("approval: Automatic", "upgrade: null")
	c.Delete("ConfigMap $ID/version")
	c.AwaitObject("ConfigMap $ID/version")
	awaitRolledBack(operator, 3)
	c.Create("$ID-new", c.Serve(h.Templates(h.ConfigMap("new", "1"))), "dependsOn: [$ID]").AwaitReady()

	assert.Nil(t, operator.Use(widgets.At("2.0.1")).AwaitRevision(4).Status.Rollback)
}

func TestWhatEndsTheHoldOfARollback(t *testing.T) {
	for name, test := range map[string]struct {
		end      func(*h.Operator)
		revision int
	}{
		"other values":    {func(o *h.Operator) { o.Edit("values: {a: 1}") }, 4},
		"a retry":         {func(o *h.Operator) { o.Retry() }, 4},
		"a reverted spec": {func(o *h.Operator) { o.Use(widgets) }, 3},
		"a resumption": {func(o *h.Operator) {
			o.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended)
			o.Edit("suspend: false")
		}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(widgets)
			operator.Use(widgets.At("2.0.0")).AwaitRevision(2)
			annotate(c, operator, v1.RollbackAnnotation, "1")
			awaitRolledBack(operator, 3)

			test.end(operator)

			operator.AwaitRevision(test.revision)
			operator.Retry().AwaitRevision(test.revision)
		})
	}
}

func TestRollbackToNoGoodRevisionChangesNothing(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets)
	for request, message := range map[string]string{"7@now": "Choose one of these: 1", "latest": "must be REVISION"} {
		annotate(c, operator, v1.RollbackAnnotation, request)
		operator.AwaitEvent("Warning RollbackRefused", message)
	}
	assert.Nil(t, operator.AwaitRevision(1).Status.Rollback)
	assert.Contains(t, c.TryPlugin("rollback $ID 7").Stderr, "Choose one of these: 1")
}

func TestOldRequestIsNotCarriedOutAgainWhenTheStatusIsLost(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets)
	operator.Use(widgets.At("2.0.0")).AwaitRevision(2)
	annotate(c, operator, v1.RollbackAnnotation, "1")
	awaitRolledBack(operator, 3)
	loseStatus := func() {
		c.Kubectl(`patch op $ID --subresource=status --type=json -p [{"op":"replace","path":"/status","value":{}}]`)
	}

	loseStatus()
	awaitRolledBack(operator, 3)
	operator.Use(widgets.At("2.0.1")).AwaitRevision(4)
	loseStatus()

	assert.Nil(t, operator.AwaitRevision(4).Status.Rollback)
}

// Before it applies, Flux hands the fields of every field manager whose name starts with "kubectl" to its own, and so removes them.
func applyAsFlux(c *h.Case, operator *h.Operator, manifest string) {
	c.T.Helper()
	const flux = "kustomize-controller"
	live := operator.Get()
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range live.ManagedFields {
		if strings.HasPrefix(entry.Manager, "kubectl") {
			entry.Manager, entry.Operation = flux, metav1.ManagedFieldsOperationApply
		} else if entry.Manager == flux {
			continue
		}
		kept = append(kept, entry)
	}
	live.ManagedFields = kept
	require.NoError(c.T, c.Client.Update(c.T.Context(), live))
	c.Kubectl("apply --server-side --force-conflicts --field-manager="+flux+" -f", c.File("operator.yaml", []byte(c.Expand(manifest))))
}

func TestWhatThePluginWritesSurvivesFlux(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets)
	manifest := h.OperatorYAML("$ID", c.Serve(widgets.At("2.0.0")), "approval: Manual")
	applyAsFlux(c, operator, manifest)
	plan := operator.Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan
	c.Plugin(0, "approve $ID --wait")
	c.Plugin(0, "rollback $ID --yes")
	c.Plugin(0, "suspend $ID")
	c.Kubectl("annotate op $ID by-kubectl=yes")
	operator.Await(v1.StatePending, v1.ReasonSuspended)

	applyAsFlux(c, operator, manifest)

	after := operator.Await(v1.StatePending, v1.ReasonSuspended)
	require.NotContains(t, after.Annotations, "by-kubectl", "the clean-up has run")
	assert.Equal(t, plan.ID, after.Annotations[v1.ApproveAnnotation])
	assert.Contains(t, after.Annotations, v1.RollbackAnnotation)
	assert.Contains(t, after.Annotations, v1.ApprovedByAnnotation)
	assert.NotNil(t, after.Status.Rollback)
}

func TestHoldOutlastsTheUndoingOfADeletion(t *testing.T) {
	c := env.Parallel(t)
	operator, bad := c.Install(widgets), c.Serve(widgets.At("2.0.0"))
	operator.Edit("chartURL: " + bad).AwaitRevision(2)
	c.Plugin(0, "rollback $ID --yes")
	operator.Edit("deletionPolicy: Orphan").Delete()

	awaitRolledBack(c.Create("$ID", bad), 3)
}
