package upgrades

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// regress upgrades to a chart whose hook waits, breaks the Widget "orders" meanwhile, and lets the hook finish.
func regress(c *h.Case, operator *h.Operator) {
	c.T.Helper()
	operator.Use(widgets.At("2.0.0").With(h.Job("gate", h.Waiting, h.Hook("post-upgrade", 0, "")))).Await(v1.StateUpgrading, v1.ReasonProgressing, "Job")
	setWidget(c, "orders", "broken")
	c.SetPods("gate", "")
}

func TestHaltPrunesNothingAndGoesOnAfterRecovery(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets.With(h.ConfigMap("dropped", "x")), judged("policy: Halt, settle: 1s, timeout: 1s"))
	assert.Equal(t, metav1.ConditionUnknown, h.Condition(operator.Get(), v1.ConditionInstancesHealthy).Status)
	setWidget(c, "orders", "ok")
	setWidget(c, "broken-before", "broken")
	regress(c, operator)

	halted := operator.Await(v1.StateFailed, v1.ReasonInstancesDegraded, "Widget $ID/orders", "--accept-regression")
	assert.Equal(t, &v1.InstanceCounts{Revision: 2, Total: 2, Regressed: []string{"Widget " + c.ID + "/orders"}}, halted.Status.Instances)
	assert.Equal(t, metav1.ConditionTrue, h.Condition(halted, v1.ConditionAvailable).Status)
	dependent := c.Create("$ID-dependent", c.Serve(h.Templates(h.ConfigMap("dependent", "x"))), "dependsOn: [$ID]")
	dependent.Await(v1.StatePending, v1.ReasonDependencyNotReady)

	t.Log("neither a retry, nor spec.timeout, nor the acceptance of another revision lets it go on")
	annotate(c, operator, v1.AcceptRegressionAnnotation, "1")
	operator.Edit("timeout: 1ms").Retry().Await(v1.StateFailed, v1.ReasonInstancesDegraded)
	operator.HasRecords("1 deployed", "2 pending-upgrade")
	c.Present("ConfigMap $ID/dropped")

	t.Log("nor does a mistake in the rules, which must not start a rollback")
	operator.Edit("timeout: 5m", "instances: {health: [{group: $ID.test, kind: Widget, expression: 'self.'}]}").Await(v1.StateFailed, v1.ReasonInvalidValues, "spec.instances.health[0]")
	operator.HasRecords("1 deployed", "2 pending-upgrade")
	operator.Edit(judged("policy: Halt")).Await(v1.StateFailed, v1.ReasonInstancesDegraded)

	setWidget(c, "orders", "ok")
	done := operator.AwaitRevision(2)
	assert.Equal(t, []string{"Install Succeeded 1", "Upgrade Failed 2 InstancesDegraded", "Upgrade Failed 0 InvalidValues", "Upgrade Succeeded 2"}, outcomes(done))
	assert.Equal(t, &v1.InstanceCounts{Revision: 2, Total: 2, Healthy: 1}, done.Status.Instances)
	c.Absent("ConfigMap $ID/dropped")
	dependent.AwaitReady()
}

func TestAcceptedRegressionIsInTheHistory(t *testing.T) {
	for _, policy := range []string{"Halt", "Report"} {
		t.Run(policy, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(widgets, judged("policy: "+policy+", settle: 1s, timeout: 1s"))
			setWidget(c, "orders", "ok")
			assert.Contains(t, c.TryPlugin("approve $ID --accept-regression").Stderr, "no instance of")
			regress(c, operator)
			awaitVerdict(operator, 2, metav1.ConditionFalse, v1.ReasonInstancesDegraded)

			assert.Contains(t, c.Plugin(0, "approve $ID --accept-regression --wait"), "is READY")
			accepted := awaitVerdict(operator, 2, metav1.ConditionTrue, v1.ReasonRegressionAccepted)
			require.Contains(t, outcomes(accepted), "Upgrade Succeeded 2 RegressionAccepted")
			for _, outcome := range accepted.Status.History {
				assert.Equal(t, outcome.Reason == v1.ReasonRegressionAccepted, outcome.ApprovedBy != "", outcome)
			}

			t.Log("what was accepted does not hold up the next upgrade")
			operator.Use(widgets.At("3.0.0")).AwaitRevision(3)
			awaitVerdict(operator, 3, metav1.ConditionTrue, v1.ReasonSettled)
		})
	}
}

func TestDeletedOrNewInstancesHoldNothingUp(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets, judged("policy: Halt, settle: 1s, timeout: 1s"))
	setWidget(c, "orders", "ok")
	regress(c, operator)
	operator.Await(v1.StateFailed, v1.ReasonInstancesDegraded)

	c.Delete(h.Widget.Ref("$ID/orders"))
	setWidget(c, "orders", "broken")

	operator.AwaitRevision(2)
}

func TestRegressionOutlastsAFailedUpgradeAndHelm(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets, judged("settle: 1s, timeout: 1s"), "retry: {maxAttempts: 1}")
	setWidget(c, "orders", "ok")
	regress(c, operator)
	awaitVerdict(operator, 2, metav1.ConditionFalse, v1.ReasonInstancesDegraded)

	operator.Use(widgets.At("3.0.0").With(h.RefusedObject)).Await(v1.StateFailed, v1.ReasonApplyFailed, "Rolled back")
	awaitVerdict(operator, 4, metav1.ConditionFalse, v1.ReasonInstancesDegraded)
	operator.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended)
	c.Helm("rollback $ID 1 -n $ID")
	operator.Use(widgets.At("4.0.0"), "suspend: false")

	regressed := awaitVerdict(operator, 6, metav1.ConditionFalse, v1.ReasonInstancesDegraded)
	assert.Contains(t, outcomes(regressed), "Rollback Succeeded 5", "what a person's Helm did is an outcome too")
}

func TestSettledUpgradeReadsAndWritesNothing(t *testing.T) {
	// It runs alone, because another Operator's search for data lists this test's kind too.
	c := env.Case(t)
	operator := c.Install(widgets, judged("settle: 1s"))
	setWidget(c, "orders", "ok")
	operator.Use(widgets.At("2.0.0")).AwaitRevision(2)
	awaitVerdict(operator, 2, metav1.ConditionTrue, v1.ReasonSettled)
	requests := func() (lists, watches, writes int) {
		all, err := c.Cluster.Requests(localmanager.User)
		require.NoError(t, err)
		for _, request := range all {
			ofWidgets := strings.Contains(request.URI, c.ID+".test/v1/")
			switch {
			case ofWidgets && request.Verb == "watch":
				watches++
			case ofWidgets:
				lists++
			case request.IsWrite() && (request.Name == c.ID || request.Namespace == c.ID):
				writes++
			}
		}
		return lists, watches, writes
	}
	operator.Retry()
	lists, watches, writes := requests()
	require.Positive(t, lists)
	assert.Zero(t, watches)

	setWidget(c, "orders", "broken")
	after := operator.Retry().Retry().Get()

	listsAfter, _, writesAfter := requests()
	assert.Equal(t, lists, listsAfter)
	assert.LessOrEqual(t, writesAfter, writes+3, "each retry is acknowledged in the status")
	assert.Equal(t, metav1.ConditionTrue, h.Condition(after, v1.ConditionInstancesHealthy).Status)
}

func TestIgnoreAndUnknownInstancesAreNotWaitedFor(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets, "instances: {policy: Halt}")
	setWidget(c, "orders", "ok")
	next := c.Serve(widgets.At("1.1.0"))
	assert.Contains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", next, "instances: {policy: Halt}")), "None of the instances can be judged")

	unknown := operator.Edit("chartURL: " + next).AwaitRevision(2)
	assert.Equal(t, &v1.InstanceCounts{Revision: 2, Total: 1, Unknown: 1}, unknown.Status.Instances)

	next = c.Serve(widgets.At("1.2.0"))
	assert.Contains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", next, judged("policy: Halt"))), "healthy now: 1 of 1. They must stay healthy for 5m0s. A regression halts")
	ignored := operator.Edit("chartURL: "+next, judged("policy: Ignore")).AwaitRevision(3)
	assert.Nil(t, ignored.Status.Instances)
	assert.Equal(t, v1.ReasonNotJudged, h.Condition(ignored, v1.ConditionInstancesHealthy).Reason)
}

func TestChangeThatMustWaitDoesNotEndTheJudging(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets, judged("policy: Halt, settle: 1s, timeout: 1s"))
	setWidget(c, "orders", "ok")
	operator.Use(widgets.At("1.2.0"), "instances: {settle: 1h, timeout: 1h}").Await(v1.StateUpgrading, v1.ReasonProgressing, "stay healthy")
	window, _ := h.ClosedWindow()

	waiting := operator.Use(widgets.At("1.1.0"), window).Await(v1.StateUpgrading, v1.ReasonProgressing, "The next upgrade cannot begin yet", "downgrades example from 1.2.0")
	require.NotNil(t, waiting.Status.PendingPlan)
	setWidget(c, "orders", "broken")
	halted := operator.Edit("instances: {settle: 1s, timeout: 1s}").Await(v1.StateFailed, v1.ReasonInstancesDegraded)
	assert.NotEmpty(t, lastOutcome(halted).PlanID)

	t.Log("drift is corrected, and a suspension makes no new revision")
	c.Delete("ConfigMap $ID/version")
	c.AwaitObject("ConfigMap $ID/version")
	assert.Equal(t, "1.2.0", c.Value("version"))
	operator.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended)
	operator.Edit("suspend: false").Await(v1.StateFailed, v1.ReasonInstancesDegraded)

	setWidget(c, "orders", "ok")
	operator.Await(v1.StatePending, v1.ReasonAwaitingWindow)
	operator.Use(widgets.At("1.2.0")).AwaitRevision(2)
}

func TestFailedFixOfAHaltedUpgradeIsNotRolledBack(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets, judged("policy: Halt, settle: 1s, timeout: 1s"), "retry: {maxAttempts: 1}")
	setWidget(c, "orders", "ok")
	regress(c, operator)
	operator.Await(v1.StateFailed, v1.ReasonInstancesDegraded)

	operator.Use(widgets.At("2.0.1").With(h.RefusedObject)).Await(v1.StateFailed, v1.ReasonApplyFailed)

	operator.HasRecords("1 deployed", "2 failed", "3 failed")
}
