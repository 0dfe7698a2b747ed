package data

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These tests are about another Operator's upgrade or deletion that has been held, and that a change sets going.

func TestPlanFollowsAnUpgradeThatWaitsForIt(t *testing.T) {
	t.Parallel()
	without := h.Templates(db.CRD(""))
	for reason, waiting := range map[string]struct {
		chart  h.Chart
		fields []string
	}{
		v1.ReasonDependencyNotReady: {without, []string{"dependsOn: [$ID]"}},
		v1.ReasonMissingAPI:         {without.With(backup.Instance("nightly", "")), nil},
		v1.ReasonRenderFailed:       {without.With(`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1/Backup") }}{{ fail "too early" }}{{ end }}`), nil},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			var c *h.Case
			if reason == v1.ReasonRenderFailed {
				// Every plan that brings a CRD follows such an Operator, so it would show up in the plans of other tests.
				c = h.New(t, h.Options{}).Case(t)
			} else {
				c = env.Env(t).Case(t)
			}
			other := c.Create("$ID-b", c.Serve(without.With(db.Instance("own", ""))))
			other.AwaitReady()
			other.Edit(append(waiting.fields, "chartURL: "+c.Serve(waiting.chart))...).AwaitCondition(v1.ConditionReady, metav1.ConditionFalse, reason)

			destroyed, _ := previewUpgrade(c, h.Templates(backup.CRD("")))
			assert.Equal(t, []string{"Db $ID/own"}, destroyed)
			c.Install(h.Templates(backup.CRD("")))
			c.AwaitGone(db.Ref("$ID/own"))
		})
	}
}

func TestPreviewsFollowAnUpgradeThatAnObjectHolds(t *testing.T) {
	t.Parallel()
	const isFine = "group: $ID.test, kind: Db, expression: '!has(self.spec.old)'"
	obstacle := db.Instance("obstacle", "old: x", inID)
	for reason, held := range map[string]struct {
		chart  h.Chart
		fields []string
	}{
		v1.ReasonOwnershipConflict:  {h.Templates(db.CRD("old"), obstacle), nil},
		v1.ReasonUnsafeCRDChange:    {h.Templates(db.CRD("new")), nil},
		v1.ReasonPreconditionFailed: {h.Templates(db.CRD("old")), []string{"upgrade: {require: [{" + isFine + "}]}"}},
	} {
		t.Run(reason, func(t *testing.T) {
			c := env.Parallel(t)
			other := c.Create("$ID-b", c.Serve(h.Templates(db.CRD("old"), db.Instance("own", ""))))
			other.AwaitReady()
			operator := c.Install(h.Templates(obstacle))
			other.Edit(append(held.fields, "chartURL: "+c.Serve(held.chart.At("2.0.0")))...).Await(v1.StateFailed, reason)

			destroyed, _ := previewUpgrade(c, h.Templates(obstacle, settings))
			assert.Empty(t, destroyed, "the obstacle stays as it is")
			destroyed, _ = previewUpgrade(c, h.Templates())
			assert.Equal(t, []string{"Db $ID/obstacle", "Db $ID/own"}, destroyed)
			assertDestroys(c, operator, "Db $ID/obstacle", "Db $ID/own")
			operator.Delete()
			other.Retry()
			c.AwaitGone(db.Ref("$ID/own"))
		})
	}
	t.Run(v1.ReasonInstancesDegraded, func(t *testing.T) {
		c := env.Parallel(t)
		chart := h.Templates(db.CRD("old"), h.Deployment("operator", h.Healthy))
		other := c.Create("$ID-b", c.Serve(chart.With(db.Instance("own", ""))), "instances: {policy: Halt, settle: 1m, timeout: 1m, health: [{"+isFine+"}]}")
		other.AwaitReady()
		operator := c.Install(h.Templates(db.Instance("obstacle", "")), "drift: Report")
		other.Use(chart.At("2.0.0")).AwaitCondition(v1.ConditionInstancesHealthy, "Unknown", v1.ReasonSettling)
		c.Patch(db.Ref("$ID/obstacle"), "spec: {old: x}")
		other.Edit("instances: {settle: 1s, timeout: 1s}").Await(v1.StateFailed, v1.ReasonInstancesDegraded)

		assertDestroys(c, operator, "Db $ID/obstacle", "Db $ID/own")
		operator.Delete()
		c.AwaitGone(db.Ref("$ID/own"))
	})
}

func TestPlanFollowsAnUpgradeThatOneOfTheFilesHolds(t *testing.T) {
	t.Parallel()
	for reason, held := range map[string]struct {
		state v1.State
		chart h.Chart
		file  string
	}{
		v1.ReasonMissingAPI:      {v1.StatePending, h.Templates(db.CRD("old"), backup.Instance("nightly", "")), backup.CRD("")},
		v1.ReasonUnsafeCRDChange: {v1.StateFailed, h.Templates(db.CRD("new")), db.Instance("users", "", inID)},
	} {
		t.Run(reason, func(t *testing.T) {
			c := env.Parallel(t)
			other := c.Create("$ID-b", c.Serve(h.Templates(db.CRD("old"), db.Instance("own", ""))))
			other.AwaitReady()
			c.Apply(db.Instance("users", "old: x", inID))
			other.Use(held.chart).Await(held.state, reason)
			const check = "plan -f - --fail-on-data-loss"
			unrelated := h.OperatorYAML("$ID", c.Serve(h.Templates(settings)))

			c.Plugin(1, check, unrelated+"\n---\n"+db.Instance("users-2", "", inID))
			assert.Regexp(t, `Data destroyed\n  - Db \S+/own \(if the files`, c.Plugin(2, check, unrelated+"\n---\n"+held.file))
			c.Plugin(1, "plan -f - --fail-on-refusal", unrelated+"\n---\n"+held.file)
		})
	}
}

func TestPreviewsFollowADeletionThatAnInstanceBlocks(t *testing.T) {
	c := env.Parallel(t)
	last := c.Create("$ID-c", c.Serve(h.Templates(h.Claim("files"))))
	last.AwaitReady()
	protected := c.Create("$ID-b", c.Serve(h.Templates(db.CRD(""))), "deletionPolicy: Protect", "dependsOn: [$ID-c]")
	protected.AwaitReady()
	operator := c.Install(h.Templates(db.Instance("obstacle", "")))
	c.Delete(protected.Ref())
	c.Delete(last.Ref())
	protected.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "obstacle")

	assertDestroys(c, operator, "Db $ID/obstacle", claim("files"))
	assert.NotContains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(h.Templates(db.Instance("obstacle", ""), settings)))), "Data destroyed")
	assert.Contains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(h.Templates()))), c.Expand(claim("files")))
	operator.Use(h.Templates())
	c.AwaitGone(claim("files"))
}

func TestPlanThatTakesBackAFailedUpgradeFollowsItsDependents(t *testing.T) {
	c := env.Parallel(t)
	good := c.Serve(h.Templates(settings))
	operator := c.Create("$ID", good, once)
	dependent := c.Create("$ID-b", c.Serve(h.Templates(db.CRD(""), db.Instance("own", ""))), "dependsOn: [$ID]")
	dependent.AwaitReady()
	operator.Use(h.Templates(settings, failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed)
	dependent.Use(h.Templates(db.CRD(""))).Await(v1.StatePending, v1.ReasonDependencyNotReady)

	manifest := h.OperatorYAML("$ID", good, once)
	assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
	c.Apply(manifest)
	c.AwaitGone(db.Ref("$ID/own"))
}

func TestPlanFollowsAnAdoptionThatWaitsForIt(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Helm("install $ID-b -n $ID --create-namespace", c.Serve(h.Templates(db.Instance("own", ""))))
	c.Create("$ID-b", c.Serve(h.Templates()), "adopt: true", "dependsOn: [$ID]").Await(v1.StatePending, v1.ReasonDependencyNotReady)
	destroyed, _ := previewUpgrade(c, h.Templates(settings))
	assert.Equal(t, []string{"Db $ID/own"}, destroyed)
	c.Install(h.Templates(settings))
	c.AwaitGone(db.Ref("$ID/own"))
}

func TestGoingBackFreesNoDependent(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	base := c.Install(h.Templates(settings), "rollback: false", once)
	dependent := deployed(c, "$ID-dependent", h.Templates(db.Instance("own", "")), "dependsOn: [$ID]")
	base.Use(h.Templates(settings, failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed)
	dependent.Use(h.Templates()).Await(v1.StatePending, v1.ReasonDependencyNotReady)
	assert.NotContains(t, c.Plugin(0, "rollback $ID 1 --dry-run"), "Data destroyed")
}

func TestPlanFollowsADependentThatNeedsWhatTheUpgradeBrings(t *testing.T) {
	t.Parallel()
	for name, wait := range map[string]func(*h.Case, *h.Operator) *h.Operator{
		"a namespace": func(_ *h.Case, dependent *h.Operator) *h.Operator {
			return dependent.Use(h.Templates(h.ConfigMap("guest", "", inTeam)))
		},
		"the install of another": func(c *h.Case, dependent *h.Operator) *h.Operator {
			c.Create("$ID-between", c.Serve(h.Templates()), "dependsOn: [$ID]").Await(v1.StatePending, v1.ReasonDependencyNotReady)
			return dependent.Use(h.Templates(), "dependsOn: [$ID-between]")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(db.CRD(""))
			base := c.Install(h.Templates(settings))
			dependent := deployed(c, "$ID-dependent", h.Templates(db.Instance("own", "")), "dependsOn: [$ID]")
			base.Use(h.Templates(settings, teamNamespace), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval)
			wait(c, dependent).Await(v1.StatePending, v1.ReasonDependencyNotReady)
			assert.Contains(t, c.Plugin(2, "diff $ID --fail-on-data-loss"), c.Expand("Db $ID/own"))
		})
	}
}
