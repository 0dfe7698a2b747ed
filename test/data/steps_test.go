package data

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestPlanNamesWhatLaterStepsDestroy(t *testing.T) {
	t.Parallel()
	without := h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{settings}}
	with, kept := without.With(db.Instance("own", "")), without.With(db.Instance("own", "", "annotations: {helm.sh/resource-policy: keep}"))
	hook := without.With(db.Instance("own", "", h.Hook("post-install", 0, "")))
	unlessMigrated := without.With(`{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "migrated") }}` + "\n" + db.Instance("own", "") + "\n{{ end }}")
	own := []string{"Db $ID/own"}
	install := func(c *h.Case, charts [4]h.Chart) (*h.Operator, string) {
		url := c.ServeRepository(charts[0].At("1.0.0"), charts[1].At("1.1.0"), charts[2].At("1.2.0"), charts[3].At("1.3.0"))
		operator := c.Create("$ID", url, "chart: example", "version: 1.0.0", "upgrade: {steps: EachMinor}")
		operator.AwaitReady()
		return operator, h.OperatorYAML("$ID", url, "chart: example", "version: 1.3.0", "upgrade: {steps: EachMinor}")
	}
	for name, way := range map[string]struct {
		charts    [4]h.Chart
		destroyed []string
	}{
		"the last drops it":                                {[4]h.Chart{with, with, with, without}, own},
		"one drops it and the next has it again":           {[4]h.Chart{with, with, without, with}, own},
		"one takes keep off and another drops it":          {[4]h.Chart{kept, with, without, without}, own},
		"one makes a hook an object, and another drops it": {[4]h.Chart{hook, with, without, without}, own},
		"one looks up what another has written":            {[4]h.Chart{with, with.With(h.ConfigMap("migrated", "")), unlessMigrated, unlessMigrated}, own},
		"one keeps it and another drops it":                {[4]h.Chart{with, kept, without, without}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator, manifest := install(c, way.charts)
			uid := c.Get(db.Ref("$ID/own")).GetUID()
			assert.Equal(t, way.destroyed, destroyedBy(c, manifest))

			operator.Edit("version: 1.3.0").AwaitRevision(4)
			now := c.Find(t, db.Ref("$ID/own"))
			assert.Equal(t, way.destroyed == nil, now != nil && now.GetUID() == uid)
		})
	}
	t.Run("a step that cannot be planned fails the check", func(t *testing.T) {
		c := env.Parallel(t)
		_, manifest := install(c, [4]h.Chart{with, with, with.With(`{{ fail "too early" }}`), with})
		c.Plugin(1, "plan -f -", manifest)
		result := c.TryPlugin("plan -f - --fail-on-data-loss", manifest)
		assert.Equal(t, 2, result.Code)
		assert.Contains(t, result.Stderr, "may destroy data")
	})
}

// installForSteps installs the first of the charts, and returns the manifest that upgrades it to the third by way of the second.
func installForSteps(c *h.Case, policy string, first, second, third h.Chart) (operator *h.Operator, manifest string) {
	url := c.ServeRepository(first.At("1.0.0"), second.At("1.1.0"), third.At("1.2.0"))
	fields := []string{"chart: example", "upgrade: {steps: EachMinor}", "crdSafety: Warn", "deletionPolicy: " + policy}
	operator = c.Create("$ID", url, append(fields, "version: 1.0.0")...)
	operator.AwaitReady()
	return operator, h.OperatorYAML("$ID", url, append(fields, "version: 1.2.0")...)
}

func destroyedBy(c *h.Case, manifest string) []string {
	c.T.Helper()
	var plans []preview
	require.NoError(c.T, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json", manifest)), &plans))
	return names(c, plans[0].DataDestroyed)
}

func TestPlanOfStepsKnowsThatAReasonToStayGoesOnTheWay(t *testing.T) {
	t.Parallel()
	bare, own := h.Templates(db.CRD("")), db.Instance("own", "")
	for name, part := range map[string]struct{ policy, manifest, ref string }{
		"a ConfigMap":               {"Protect", h.ConfigMap("part", ""), "ConfigMap $ID/part"},
		"a StatefulSet with claims": {"Delete", statefulSet("Delete", "db"), "StatefulSet $ID/db"},
	} {
		t.Run("it owns "+name, func(t *testing.T) {
			c := env.Parallel(t)
			operator, manifest := installForSteps(c, part.policy, bare.With(own, part.manifest), bare.With(own), bare)
			if part.policy == "Delete" {
				awaitOwnedClaims(c)
			}
			c.Patch(part.ref, "metadata: {"+ownedBy(c, db.Ref("$ID/own"))+"}")
			assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
			operator.Edit("version: 1.2.0").AwaitRevision(3)
			c.AwaitGone(db.Ref("$ID/own"))
		})
	}
	t.Run("it has a finalizer", func(t *testing.T) {
		c := env.Parallel(t)
		operator, manifest := installForSteps(c, "Protect", bare.With(db.Instance("own", "", finalizer)), bare.With(own), bare)
		assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
		operator.Edit("version: 1.2.0").AwaitRevision(3)
		c.AwaitGone(db.Ref("$ID/own"))
	})
	t.Run("it is a user's, until a rendered Operator adopts it", func(t *testing.T) {
		c := env.Parallel(t)
		child := func(templates ...string) h.Chart {
			return renders(c, "$ID-child", bare.With(templates...), "adopt: true")
		}
		_, manifest := installForSteps(c, "Protect", child(), child(own), child(settings))
		c.Operator("$ID-child").AwaitReady()
		c.Apply(db.Instance("own", "", inID))
		assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
	})
	t.Run("a rendered Operator may skip the chart that keeps it", func(t *testing.T) {
		c := env.Parallel(t)
		child := func(templates ...string) h.Chart { return renders(c, "$ID-child", bare.With(templates...)) }
		_, manifest := installForSteps(c, "Protect", child(own), child(db.Instance("own", "", h.Keep)), child())
		c.Operator("$ID-child").AwaitReady()
		assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
	})
	t.Run("a rendered Operator's chart keeps it", func(t *testing.T) {
		c := env.Parallel(t)
		child := func(templates ...string) h.Chart { return renders(c, "$ID-child", bare.With(templates...)) }
		_, manifest := installForSteps(c, "Protect", child(db.Instance("own", "", h.Keep)), child(own), child())
		c.Operator("$ID-child").AwaitReady()
		assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
	})
}

func TestLaterStepLeavesWhatAnEarlierOneHasLeft(t *testing.T) {
	c := env.Parallel(t)
	bare := h.Templates(db.CRD(""))
	// The first step leaves the instance because it owns the part, and deletes the part.
	operator, manifest := installForSteps(c, "Protect", bare.With(db.Instance("own", ""), h.ConfigMap("part", "")), bare, bare.With(settings))
	c.Patch("ConfigMap $ID/part", "metadata: {"+ownedBy(c, db.Ref("$ID/own"))+"}")
	assert.Empty(t, destroyedBy(c, manifest))
	operator.Edit("version: 1.2.0").AwaitRevision(3)
	c.Absent("ConfigMap $ID/part")
	assertSafe(c, db.Ref("$ID/own"))
	operator.AwaitEvent("Warning Kept", "left by an earlier step")
}

func TestPlanThatAwaitsAWindowNamesWhatLaterStepsDestroy(t *testing.T) {
	c := env.Parallel(t)
	bare := h.Templates(db.CRD(""))
	with := bare.With(db.Instance("own", ""))
	operator, _ := installForSteps(c, "Delete", with, with, bare)
	window, _ := h.ClosedWindow()
	pending := operator.Edit("version: 1.2.0", window).Await(v1.StatePending, v1.ReasonAwaitingWindow).Status.PendingPlan
	assert.Equal(t, []string{c.Expand("Db $ID/own (at the later step to 1.2.0)")}, pending.DataDestroyed)
}
