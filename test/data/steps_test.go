package data

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
			var plans []preview
			require.NoError(t, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json", manifest)), &plans))
			assert.Equal(t, way.destroyed, names(c, plans[0].DataDestroyed))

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
