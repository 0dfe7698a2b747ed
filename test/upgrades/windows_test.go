package upgrades

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestUpgradeAwaitsItsWindowAndNothingElseDoes(t *testing.T) {
	c := env.Parallel(t)
	window, opens := h.ClosedWindow()
	operator := c.Install(widgets, window)
	dependent := c.Create("$ID-old", c.Serve(h.Templates(h.ConfigMap("old", "1"))), "dependsOn: [$ID]")
	dependent.AwaitReady()

	waiting := operator.Use(widgets.At("1.1.0"), "values: {a: {b: 1}}").Await(v1.StatePending, v1.ReasonAwaitingWindow, "--now")
	assert.True(t, opens.Equal(waiting.Status.PendingPlan.NotBefore.Time))
	assert.Contains(t, c.Plugin(1, "diff $ID"), "It waits for the window")

	t.Log("drift is corrected, and a dependent is installed but not upgraded")
	c.Delete("ConfigMap $ID/version")
	c.AwaitObject("ConfigMap $ID/version")
	assert.Equal(t, "1.0.0", c.Value("version"))
	c.Create("$ID-new", c.Serve(h.Templates(h.ConfigMap("new", "1"))), "dependsOn: [$ID]").AwaitReady()
	dependent.Use(h.Templates(h.ConfigMap("old", "2"))).Await(v1.StatePending, v1.ReasonDependencyNotReady)

	assert.Contains(t, c.TryPlugin("approve $ID").Stderr, "--now")
	c.Plugin(0, "approve $ID --now --wait")
	outcome := lastOutcome(operator.AwaitRevision(2))
	assert.Equal(t, waiting.Status.PendingPlan.ID, outcome.PlanID)
	assert.Equal(t, []string{"a.b"}, outcome.ChangedValues)
	assert.NotEmpty(t, outcome.ApprovedBy)
	assert.False(t, outcome.ApproverVerified)
	dependent.AwaitRevision(2)

	t.Log("a waiver is for one plan, and an approval is no waiver")
	operator.Use(widgets.At("1.2.0"), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval)
	assert.Contains(t, c.Plugin(0, "approve $ID --wait"), "waits for the window")
	operator.Await(v1.StatePending, v1.ReasonAwaitingWindow)
	operator.Edit("upgrade: {windows: [{schedule: '* * * * *', duration: 2m}]}").AwaitRevision(3)
}

func TestBadWindowsAndExpressionsAreNamed(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(widgets)
	for field, message := range map[string]string{
		"upgrade: {windows: [{schedule: '0 2 * *', duration: 1h}]}":                       "five fields of cron",
		"upgrade: {windows: [{schedule: 'TZ=UTC 0 2 * * 0', duration: 1h}]}":              "goes in timeZone",
		"upgrade: {windows: [{schedule: '@every 1h', duration: 1h}]}":                     "five fields of cron",
		"upgrade: {windows: [{schedule: '0 2 * * 0', duration: 0s}]}":                     "positive duration",
		"upgrade: {windows: [{schedule: '0 2 * * 0', duration: 1h, timeZone: '+01:00'}]}": "IANA",
		"upgrade: {steps: EachMinor}":                                                     "needs a Helm repository",
		"instances: {policy: halt}":                                                       "supported values",
	} {
		require.ErrorContains(t, c.TryApply(h.OperatorYAML("$ID-refused", "https://charts.example/x.tgz", field)), message, field)
	}
	const good = "{schedule: '@daily', duration: 1h}, "
	for _, bad := range [][2]string{
		{"upgrade: {windows: [" + good + "{schedule: '0 25 * * 0', duration: 1h}]}", "spec.upgrade.windows[1].schedule"},
		{"upgrade: {windows: [{schedule: '0 0 30 2 *', duration: 1h}]}", "a day that does not exist"},
		{"upgrade: {windows: [" + good + "{schedule: '0 2 * * 0', duration: 1h, timeZone: Europe/Berlinn}]}", "spec.upgrade.windows[1].timeZone"},
		{"upgrade: {windows: null, require: [{group: a.test, kind: A, expression: 'true && form.version'}]}", "spec.upgrade.require[0].expression is not valid CEL: column 9"},
	} {
		operator.Edit(bad[0]).Await(v1.StateFailed, v1.ReasonInvalidValues, bad[1])
	}
	operator.Edit("upgrade: null").AwaitRevision(1)
}

func TestRepairWaitsForNoWindow(t *testing.T) {
	c := env.Parallel(t)
	window, _ := h.ClosedWindow()
	operator := c.Install(widgets, window)
	operator.Use(widgets.At("1.1.0")).Await(v1.StatePending, v1.ReasonAwaitingWindow)
	uid := c.Get(h.Widget.CRDRef()).GetUID()

	c.Delete(h.Widget.CRDRef())

	c.Eventually(func(t *assert.CollectT) {
		restored := c.Find(t, h.Widget.CRDRef())
		assert.True(t, restored != nil && restored.GetUID() != uid)
	})
	operator.Await(v1.StatePending, v1.ReasonAwaitingWindow)
	operator.HasRecords("1 deployed")
}
