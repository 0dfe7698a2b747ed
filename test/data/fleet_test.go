package data

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestPreviewsOfRollouts(t *testing.T) {
	t.Parallel()
	hub, memberEnv := h.New(t, h.Options{}), env.Env(t)
	require.NoError(t, hub.PrepareHub(t.Context()))
	hub.Manager.Kill()
	require.NoError(t, hub.StartManager(t.Context(), h.HubFlag))
	withoutDatabase := h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{settings}}
	template := func(c *h.Case, chart h.Chart) string { return "chartURL: '" + c.Serve(chart) + "'" }

	withDatabaseUnless := func(condition string) h.Chart {
		return withoutDatabase.With("{{ if not (" + condition + ") }}\n" + db.Instance("own", "") + "\n{{ end }}")
	}
	rollOut := func(c *h.Case, chart h.Chart) (*h.Rollout, *h.Operator) {
		member := c.Join(c.Member("a", memberEnv))
		rollout := c.CreateRollout("$ID", template(c, chart))
		member.AwaitObject(db.Ref("$ID/own"))
		operator := member.Operator("$ID")
		operator.AwaitReady()
		return rollout, operator
	}
	const check = "fleet plan -n " + h.FleetNamespace + " -f - --fail-on-data-loss"
	destroys := func(c *h.Case, manifests ...string) string {
		result := c.TryPlugin(check, strings.Join(manifests, "\n---\n"))
		assert.Equal(c.T, 2, result.Code)
		assert.Regexp(c.T, `would destroy data: Db \S+/own`, result.Stderr)
		assert.Regexp(c.T, `Data destroyed\n  - Db \S+/own`, result.Stdout)
		return strings.Join(strings.Fields(result.Stdout), " ")
	}

	t.Run("a member that is held or waits counts, since it gets the change later", func(t *testing.T) {
		c := hub.Case(t)
		chart := withDatabaseUnless(".Values.drop")
		_, operator := rollOut(c, chart)
		needsAPI := template(c, withoutDatabase.With(backup.Instance("b", ""))) + ", dependsOn: [absent]"
		assert.Contains(t, destroys(c, h.RolloutYAML("$ID", needsAPI)), "until these Operators are ready")
		unrendered := h.RolloutYAML("$ID", template(c, h.Templates(`{{ fail "too early" }}`))+", dependsOn: [absent]")
		c.Plugin(2, check, unrendered)
		c.Plugin(1, strings.TrimSuffix(check, " --fail-on-data-loss"), unrendered)

		operator.Edit("suspend: true")
		c.Plugin(0, check, h.RolloutYAML("$ID", template(c, chart)))
		assert.Contains(t, destroys(c, h.RolloutYAML("$ID", template(c, withoutDatabase))), string(v1.MemberHeld))
	})

	t.Run("another roll-out's CRDs may come first", func(t *testing.T) {
		c := hub.Case(t)
		chart := withDatabaseUnless(`.Capabilities.APIVersions.Has "$ID.test/v1/Backup"`)
		rollOut(c, chart)
		upgrade := h.RolloutYAML("$ID", template(c, chart.At("2.0.0")))
		c.Plugin(1, check, upgrade)
		assert.Contains(t, destroys(c, upgrade, h.RolloutYAML("$ID-backups", template(c, h.Templates(backup.CRD(""))))), "come first")
	})

	t.Run("another roll-out's ConfigMap may come first", func(t *testing.T) {
		c := hub.Case(t)
		rollOut(c, withoutDatabase.With(db.Instance("own", "")))
		writer := h.RolloutYAML("$ID-writer", template(c, h.Templates(h.Object("v1", "ConfigMap", "name: switch, "+inID, "data: {values.yaml: 'drop: true'}"))))
		for _, upgrade := range []string{
			template(c, withDatabaseUnless(".Values.drop")) + ", valuesFrom: [{name: switch, namespace: $ID, optional: true}]",
			template(c, withDatabaseUnless(`lookup "v1" "ConfigMap" "$ID" "switch"`)),
		} {
			c.Plugin(1, check, h.RolloutYAML("$ID", upgrade))
			assert.Contains(t, destroys(c, h.RolloutYAML("$ID", upgrade), writer), "come first")
		}
	})

	t.Run("kubectl apply leaves what was patched in", func(t *testing.T) {
		c := hub.Case(t)
		rollout, _ := rollOut(c, withoutDatabase.With(db.Instance("own", "")))
		upgrade := h.RolloutYAML("$ID", template(c, withDatabaseUnless(".Values.drop").At("2.0.0")))
		c.Plugin(1, check, upgrade)
		rollout.EditTemplate("values: {drop: true}").Await(v1.RolloutComplete, v1.ReasonComplete, "a Done 1.0.0")
		assert.Contains(t, destroys(c, upgrade), "kubectl apply")
	})

	t.Run("plan says that it passes over a roll-out", func(t *testing.T) {
		c := hub.Case(t)
		result := c.TryPlugin("plan -f -", h.OperatorYAML("$ID", c.Serve(withoutDatabase))+"\n---\n"+h.RolloutYAML("$ID", template(c, withoutDatabase)))
		assert.Contains(t, result.Stderr, "does not plan the OperatorRollouts")
	})

	t.Run("the plan of a chart that changes a roll-out says that it has not planned the members", func(t *testing.T) {
		c := hub.Case(t)
		rollout := h.Templates(h.RolloutYAML("$ID-fleet", template(c, withoutDatabase.With(db.Instance("own", "")))))
		c.Install(rollout)
		plan := func(chart h.Chart) string {
			return c.Plugin(1, "plan -f - -o yaml", h.OperatorYAML("$ID", c.Serve(chart)))
		}

		assert.NotContains(t, plan(rollout.With(settings)), "unplanned")
		text := plan(h.Templates(h.RolloutYAML("$ID-fleet", template(c, withoutDatabase))))
		assert.Regexp(t, c.Expand(`unplanned:\s+- $ID-fleet`), text)
		assert.Regexp(t, `kubectl\s+operators\s+fleet\s+plan`, text)
		c.Plugin(2, "plan -f - --fail-on-data-loss", h.OperatorYAML("$ID", c.Serve(h.Templates(h.RolloutYAML("$ID-fleet", template(c, withoutDatabase))))))
	})
}
