package fleet

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

const manualProduction = "stages: [{name: canary, clusterSelector: {matchLabels: {env: staging}}}, {name: production, approval: Manual}]"

func TestMembersGetOneArchiveWithTheirOverrides(t *testing.T) {
	f := newFleet(hub.Parallel(t))
	f.Join(f.c, "env: production", "size: large")
	f.rollout = f.CreateRollout("$ID", f.template("1.x")+", values: {size: small}, deletionPolicy: Protect", twoStages,
		"overrides: [{clusterSelector: {matchLabels: {env: production}}, values: {size: medium}}, {clusterSelector: {matchLabels: {size: large}}, values: {size: large}}]")
	complete := f.rollout.AwaitComplete(allAt110)

	for member, size := range map[*harness.Member]string{f.a: "small", f.b: "medium", f.c: "large"} {
		operator := member.Operator("$ID").Get()
		assert.Equal(t, "1.1.0", operator.Spec.Version)
		assert.Equal(t, complete.Status.Archive.Digest, operator.Spec.Digest)
		assert.Equal(t, v1.InstancesHalt, operator.Spec.Instances.Policy)
		assert.Equal(t, size, member.Value("settings"))
		assert.Len(t, member.Link.Writes(), 1)
	}
	assert.Regexp(t, `1\.1\.0 +3/3 +COMPLETE`, f.Kubectl("get opr $ID"))
	f.rollout.AwaitEvent("Normal StageDone: Stage canary is done.")

	// A changed label changes one member, and a policy that the template drops stays.
	others := f.unwritten(f.a, f.b)
	f.Join(f.c, "env: production")
	f.Eventually(func(t *assert.CollectT) { assert.Equal(t, "medium", f.c.Value("settings")) })
	f.rollout.EditTemplate("deletionPolicy: null").AwaitComplete(allAt110)
	others()
	f.rollout.EditTemplate("timeout: 7m").AwaitComplete(allAt110)
	assert.Equal(t, v1.DeletionProtect, f.a.Operator("$ID").Get().Spec.DeletionPolicy)
}

func TestHarmInTheLastMemberBlocksEveryWrite(t *testing.T) {
	f := installed(hub.Parallel(t))
	setWidget(f.c, "state: ok, note: precious")
	nothingWritten := f.unwritten(f.members()...)

	manifest := harness.RolloutYAML("$ID", f.template("2.0.0"), twoStages)
	shown := f.Plugin(1, "fleet plan -f -", manifest)
	assert.Contains(t, shown, f.a.Name+", "+f.b.Name+": Upgrade example 1.0.0 → 2.0.0")
	assert.Contains(t, shown, f.c.Name+": Refused. UnsafeCRDChange")
	f.Plugin(2, "fleet plan -f - --fail-on-refusal", manifest)
	f.Plugin(0, "fleet plan -f -", harness.RolloutYAML("$ID", f.template("1.0.0"), twoStages))

	blocked := f.rollout.EditTemplate("version: 2.0.0").Await(v1.RolloutBlocked, v1.ReasonPreflightFailed, "a Waiting 1.0.0, b Waiting 1.0.0, c Refused 1.0.0")
	assert.Contains(t, harness.RolloutReady(blocked).Message, f.c.Name)
	assert.Contains(t, harness.RolloutReady(blocked).Message, "orders")
	f.rollout.AwaitEvent("Warning PreflightFailed", "orders")
	nothingWritten()

	// With the scope Stage, the canary goes first.
	f.rollout.Edit("preflight: Stage").Await(v1.RolloutBlocked, v1.ReasonPreflightFailed, "a Done 2.0.0, b Waiting 1.0.0, c Refused 1.0.0")
	setWidget(f.c, "state: ok")
	f.rollout.AwaitComplete("a Done 2.0.0, b Done 2.0.0, c Done 2.0.0")
}

func TestAMemberIsPlannedAgainBeforeItsWrite(t *testing.T) {
	f := installed(hub.Parallel(t))
	f.rollout.Edit(manualProduction, "template: {spec: {version: 2.0.0}}").Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, "a Done 2.0.0, b Waiting 1.0.0, c Waiting 1.0.0")
	setWidget(f.b, "state: ok, note: written since the pre-flight")
	production := f.unwritten(f.b, f.c)
	f.Plugin(1, "fleet approve $ID --wait")
	f.rollout.Await(v1.RolloutBlocked, v1.ReasonPreflightFailed, "a Done 2.0.0, b Refused 1.0.0, c Waiting 1.0.0")
	production()

	f.Plugin(0, "fleet skip $ID $ID-b --wait")
	f.rollout.AwaitComplete("a Done 2.0.0, b Skipped 1.0.0, c Done 2.0.0")
}

// regress upgrades to 1.1.0, and has the canary's Widget break while it settles.
func (f *fleet) regress() {
	f.T.Helper()
	setWidget(f.a, "state: ok")
	f.rollout.EditTemplate("version: 1.1.0, instances: {settle: 1h, timeout: 2h}")
	f.a.Operator("$ID").AwaitCondition(v1.ConditionInstancesHealthy, metav1.ConditionUnknown, v1.ReasonSettling)
	setWidget(f.a, "state: broken")
	f.rollout.EditTemplate("instances: {settle: 1s, timeout: 1s}").Await(v1.RolloutHalted, v1.ReasonMembersFailed, "a Failed 1.0.0, b Waiting 1.0.0, c Waiting 1.0.0")
}

func TestACanaryThatRegressesHaltsUntilItRecovers(t *testing.T) {
	f := installed(hub.Parallel(t))
	production := f.unwritten(f.b, f.c)
	f.regress()
	assert.Contains(t, f.Plugin(0, "fleet status $ID"), "InstancesDegraded")
	f.rollout.AwaitEvent("Warning MembersFailed", "orders")
	f.Eventually(func(t *assert.CollectT) {
		var types []string
		for body := range notifications.Range {
			if text, _ := body.(string); strings.Contains(text, `"subject":"`+f.ID+`"`) {
				types = append(types, text)
			}
		}
		assert.Contains(t, strings.Join(types, ""), "kubeplus.operatorcontroller.operatorrollout.StageDone")
		assert.Contains(t, strings.Join(types, ""), "kubeplus.operatorcontroller.operatorrollout.Halted")
	})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+metricsAddress+"/metrics", http.NoBody)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	assert.Contains(t, string(metrics), f.Expand(`operator_manager_rollout_state{reason="MembersFailed",rollout="$ID",state="HALTED"} 1`))
	assert.Contains(t, string(metrics), f.Expand(`operator_manager_rollout_members{rollout="$ID",stage="production",state="Waiting"} 2`))

	// Neither cutting the canary off nor losing its Secret ends the halt.
	f.a.Link.Cut()
	f.rollout.Await(v1.RolloutHalted, v1.ReasonMembersFailed, "a Unreachable 1.0.0, b Waiting 1.0.0, c Waiting 1.0.0")
	f.Delete("Secret fleet/$ID-a")
	f.rollout.Until(func(t *assert.CollectT, r *v1.OperatorRollout) {
		assert.Contains(t, harness.RolloutReady(r).Message, "has left the roll-out")
	})
	production()

	f.a.Link.Mend()
	f.Join(f.a, "env: staging")
	setWidget(f.a, "state: ok")
	f.rollout.AwaitComplete(allAt110)
}

func TestRollbackBringsAHaltedCanaryBack(t *testing.T) {
	f := installed(hub.Parallel(t))
	production := f.unwritten(f.b, f.c)
	f.regress()
	assert.Contains(t, f.TryPlugin("fleet rollback $ID", "no\n").Stderr, "nothing was changed")
	shown := f.Plugin(0, "fleet rollback $ID --yes")
	assert.Regexp(t, f.a.Name+" +canary +Failed +1.0.0 +revision 1", shown)
	f.rollout.Await(v1.RolloutHalted, v1.ReasonRolledBack, "a Held 1.0.0, b Waiting 1.0.0, c Waiting 1.0.0")
	assert.Contains(t, f.a.Helm("get metadata $ID --namespace $ID"), "VERSION: 1.0.0")
	production()

	// The hub's own rollback is no person's hold.
	setWidget(f.a, "state: ok")
	f.rollout.EditTemplate("instances: {settle: 0s, timeout: 1h}").AwaitComplete(allAt110)

	f.Plugin(0, "fleet rollback $ID --yes")
	f.rollout.Await(v1.RolloutHalted, v1.ReasonRolledBack, "a Held 1.0.0, b Held 1.0.0, c Held 1.0.0")
	assert.Contains(t, f.Plugin(0, "fleet resume $ID --wait"), "rolls 1.1.0 out again")
	f.rollout.AwaitComplete(allAt110)
}

func TestAnEditStartsAgainAndASuspensionDoesNot(t *testing.T) {
	f := installed(hub.Parallel(t))
	const canaryDone = "a Done 1.1.0, b Waiting 1.0.0, c Waiting 1.0.0"
	first := f.rollout.Edit(manualProduction, "template: {spec: {version: 1.1.0}}").Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, canaryDone)
	assert.Equal(t, "production", first.Status.PendingApproval.Stage)
	nothingWritten, production := f.unwritten(f.members()...), f.unwritten(f.b, f.c)

	f.Plugin(0, "fleet suspend $ID")
	f.rollout.Await(v1.RolloutSuspended, v1.ReasonSuspended, canaryDone)
	f.Plugin(0, "fleet resume $ID")
	resumed := f.rollout.Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, canaryDone)
	assert.Equal(t, first.Status.PendingApproval, resumed.Status.PendingApproval)
	nothingWritten()

	// The old approval comes in the same request as the edit.
	f.Patch(f.rollout.Ref(), "{metadata: {annotations: {"+v1.ApproveAnnotation+": '"+first.Status.PendingApproval.ID+"'}}, spec: {template: {spec: {values: {size: large}}}}}")
	second := f.rollout.Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, canaryDone)
	assert.NotEqual(t, first.Status.PendingApproval.ID, second.Status.PendingApproval.ID)
	assert.Equal(t, "large", f.a.Value("settings"))
	assert.Contains(t, f.TryPlugin("fleet approve $ID --id "+first.Status.PendingApproval.ID).Stderr, "the roll-out has changed")
	production()

	assert.Contains(t, f.Plugin(0, "fleet approve $ID --wait"), "approved by admin (unverified)")
	f.rollout.AwaitComplete(allAt110)
}

func TestASoakStartsAnewIfAnInstanceHasRelapsed(t *testing.T) {
	f := installed(hub.Parallel(t))
	setWidget(f.a, "state: ok")
	production := f.unwritten(f.b, f.c)
	soakFor := func(time string) string {
		return "stages: [{name: canary, clusterSelector: {matchLabels: {env: staging}}, soak: " + time + "}, {name: production}]"
	}
	soaking := f.rollout.Edit(soakFor("1h"), "template: {spec: {version: 1.1.0}}").Await(v1.RolloutSoaking, v1.ReasonSoaking, "a Done 1.1.0, b Waiting 1.0.0, c Waiting 1.0.0")
	require.NotNil(t, soaking.Status.Stages[0].SoakUntil)

	setWidget(f.a, "state: broken")
	f.rollout.Edit(soakFor("1s")).Until(func(t *assert.CollectT, r *v1.OperatorRollout) {
		assert.Regexp(t, "soaks anew.*orders", harness.RolloutReady(r).Message)
	})
	production()
	setWidget(f.a, "state: ok")
	f.rollout.AwaitComplete(allAt110)
}

func TestANewerVersionWaitsForTheEnd(t *testing.T) {
	f := newFleet(hub.Parallel(t))
	charts := []harness.Chart{chartAt("1.0.0", "state"), chartAt("1.1.0", "state")}
	f.ServeRepository(charts[0])
	f.rollout = f.CreateRollout("$ID", f.template("1.x")+", interval: 1s", manualProduction)
	f.rollout.Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, "a Done 1.0.0, b Waiting, c Waiting")
	f.ServeRepository(charts...)
	f.Plugin(0, "fleet retry $ID")
	f.Plugin(0, "fleet approve $ID")
	f.rollout.Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, "a Done 1.1.0, b Waiting 1.0.0, c Waiting 1.0.0")
}

func TestANewMemberGetsWhatItsStageHasReached(t *testing.T) {
	f := newFleet(hub.Parallel(t))
	f.Delete("Secret fleet/$ID-c")
	f.rollout = f.CreateRollout("$ID", f.template("1.0.0"), twoStages)
	f.rollout.AwaitComplete("a Done 1.0.0, b Done 1.0.0")
	f.rollout.Edit(manualProduction, "template: {spec: {version: 1.1.0}}").Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, "a Done 1.1.0, b Waiting 1.0.0")
	f.Join(f.c, "env: production")
	f.rollout.Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, "a Done 1.1.0, b Waiting 1.0.0, c Waiting 1.0.0")
	f.Plugin(0, "fleet approve $ID --wait")
	assert.Regexp(t, f.c.Name+" .*1.1.0", f.Plugin(0, "fleet list"))
}

func TestPeopleComeFirst(t *testing.T) {
	f := installed(hub.Parallel(t))
	f.b.Plugin(0, "suspend $ID")
	held := f.unwritten(f.b, f.c)
	f.rollout.EditTemplate("version: 1.1.0").Await(v1.RolloutHalted, v1.ReasonMembersFailed, "a Done 1.1.0, b Held 1.0.0, c Waiting 1.0.0")
	held()
	f.rollout.Edit("stages: [{name: canary, clusterSelector: {matchLabels: {env: staging}}}, {name: production, maxFailures: 50%}]").
		AwaitComplete("a Done 1.1.0, b Held 1.0.0, c Done 1.1.0")
	f.b.Plugin(0, "resume $ID")
	f.rollout.AwaitComplete(allAt110)

	rolledBack := f.unwritten(f.a)
	f.a.Plugin(0, "rollback $ID --yes")
	f.rollout.EditTemplate("version: 2.0.0").Await(v1.RolloutHalted, v1.ReasonMembersFailed, "a Held 1.0.0, b Waiting 1.1.0, c Waiting 1.1.0")
	rolledBack()
}

func TestAnOperatorOfSomebodyElseIsAConflict(t *testing.T) {
	f := newFleet(hub.Parallel(t))
	f.b.Create("$ID", f.repository, "chart: example", "version: 1.0.0", "deletionPolicy: Protect").AwaitReady()
	nothingWritten := f.unwritten(f.members()...)
	f.rollout = f.CreateRollout("$ID", f.template("1.1.0"), twoStages)
	f.rollout.Await(v1.RolloutBlocked, v1.ReasonPreflightFailed, "a Waiting, b Conflict 1.0.0, c Waiting")
	nothingWritten()
	f.rollout.Edit("takeOver: true").AwaitComplete(allAt110)
	assert.Equal(t, v1.DeletionProtect, f.b.Operator("$ID").Get().Spec.DeletionPolicy)

	// An edit by hand that holds nothing is undone.
	f.b.Operator("$ID").Edit("timeout: 1m").Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Equal(t, "5m0s", operator.Spec.Timeout.Duration.String())
	})
}

func TestAnUnmetDependencyIsAWait(t *testing.T) {
	f := newFleet(hub.Parallel(t))
	user := f.Serve(harness.Templates(harness.Widget.Instance("own", "state: ok")))
	dependent := f.CreateRollout("$ID-user", "chartURL: '"+user+"', dependsOn: [$ID]", twoStages)
	dependent.Until(func(t *assert.CollectT, r *v1.OperatorRollout) {
		assert.Equal(t, v1.RolloutProgressing, r.Status.Status)
		assert.Contains(t, harness.RolloutReady(r).Message, "until these Operators are ready")
	})
	f.CreateRollout("$ID", f.template("1.0.0"), twoStages)
	dependent.AwaitComplete(allAt100)
}

func TestLaterStepsAreNamedAsUnchecked(t *testing.T) {
	f := installed(hub.Parallel(t))
	f.rollout.Edit("stages: [{name: all, approval: Manual, maxConcurrent: 100%}]", "template: {spec: {version: 2.0.0, upgrade: {steps: EachMinor}}}")
	waiting := f.rollout.Await(v1.RolloutAwaitingApproval, v1.ReasonAwaitingApproval, "a Waiting 1.0.0, b Waiting 1.0.0, c Waiting 1.0.0")
	assert.Equal(t, "Only the step to 1.1.0 was planned. Unchecked: 2.0.0.", waiting.Status.Members[0].Message)
	f.Plugin(0, "fleet approve $ID --wait")
	f.c.Operator("$ID").HasRecords("1 superseded", "2 superseded", "3 deployed")
}

func TestBadRolloutsAreRefused(t *testing.T) {
	c := hub.Parallel(t)
	const remote = "chartURL: 'https://charts.test/x.tgz'"
	for want, manifest := range map[string]string{
		"not a local path or a ConfigMap": harness.RolloutYAML("$ID", "chartURL: /charts/x"),
		"use a repository":                harness.RolloutYAML("$ID", "chartURL: some-configmap"),
		"on a stage":                      harness.RolloutYAML("$ID", remote+", approval: Manual"),
		"spec.suspend of the roll-out":    harness.RolloutYAML("$ID", remote+", suspend: true"),
		"a name of its own":               harness.RolloutYAML("$ID", remote, "stages: [{name: a}, {name: a}]"),
		"from 1% to 100%":                 harness.RolloutYAML("$ID", remote, "stages: [{name: a, maxConcurrent: 0}]"),
		"from 0% to 100%":                 harness.RolloutYAML("$ID", remote, "stages: [{name: a, maxFailures: -1}]"),
		"maxFailures in body should":      harness.RolloutYAML("$ID", remote, "stages: [{name: a, maxFailures: many}]"),
		"clusterSelector: Required":       strings.Replace(harness.RolloutYAML("$ID", remote), "clusterSelector: {matchLabels: {test: $ID}}", "", 1),
	} {
		assert.ErrorContains(t, c.TryApply(manifest), want)
	}
	r := c.CreateRollout("$ID", "chartURL: '"+c.Serve(chartAt("1.0.0", "state"))+"'", "stages: [{name: a, clusterSelector: {matchExpressions: [{key: env, operator: Like}]}}]")
	assert.Contains(t, harness.RolloutReady(r.Await(v1.RolloutBlocked, v1.ReasonInvalidSpec, "")).Message, "spec.stages[0].clusterSelector")
	r.Edit("stages: null", "sourceSecretRef: {name: any, namespace: kube-system}")
	assert.Contains(t, harness.RolloutReady(r.Await(v1.RolloutBlocked, v1.ReasonInvalidSpec, "")).Message, "Move the Secret")
}
