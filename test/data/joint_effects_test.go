package data

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// previewTogether plans giving the Operators $ID and $ID-b the chart, and gives what the plan of the first says.
func previewTogether(c *h.Case, chart h.Chart) (destroyed, left []string) {
	c.T.Helper()
	var plans []preview
	manifests := h.OperatorYAML("$ID", c.Serve(chart)) + "\n---\n" + h.OperatorYAML("$ID-b", c.Serve(chart))
	require.NoError(c.T, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json", manifests)), &plans))
	return names(c, plans[0].DataDestroyed), names(c, plans[0].LeftWithoutOperator)
}

func TestPlanNamesWhatGoesOnlyWithTwoUpgrades(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := h.Templates(db.Instance("'{{ .Release.Name }}'", ""))
	c.Install(chart)
	c.Create("$ID-b", c.Serve(chart)).AwaitReady()
	c.Apply(db.Instance("joint", "", inID, ownedBy(c, db.Ref("$ID/$ID"), db.Ref("$ID/$ID-b"))))

	alone, _ := previewUpgrade(c, h.Templates())
	assert.Equal(t, []string{"Db $ID/$ID"}, alone)
	together, _ := previewTogether(c, h.Templates())
	assert.Equal(t, []string{"Db $ID/$ID", "Db $ID/joint"}, together)
}

func TestPlanNamesWhatTwoUpgradesLeaveWithoutAnOperator(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Install(h.Templates(operatesDbs))
	c.Create("$ID-b", c.Serve(h.Templates(operatesDbs))).AwaitReady()
	c.Apply(db.Instance("users", "", inID))

	_, alone := previewUpgrade(c, h.Templates())
	assert.Empty(t, alone)
	_, together := previewTogether(c, h.Templates())
	assert.Equal(t, []string{"Db $ID/users"}, together)
}

func TestPlanTellsAnOperatorThatGoesFromAnotherWorkloadThatStays(t *testing.T) {
	c := env.Parallel(t)
	rest := h.Templates(db.CRD(""), h.Deployment("other", h.Healthy))
	c.Install(rest.With(operatesDbs))
	c.Apply(db.Instance("users", "", inID))

	_, left := previewUpgrade(c, rest)
	assert.Equal(t, []string{"Db $ID/users"}, left)
	_, left = previewUpgrade(c, rest.With(strings.Replace(operatesDbs, "dbs/status", "'*'", 1)))
	assert.Empty(t, left, "a wildcard covers the kind")
}

func TestPreviewNamesWhatGoesOnlyWithTwoDeletions(t *testing.T) {
	c := env.Parallel(t)
	c.Install(h.Templates(db.CRD("")))
	c.Create("$ID-b", c.Serve(h.Templates(backup.CRD("")))).AwaitReady()
	c.Apply(db.Instance("users", "", inID), backup.Instance("users", "", inID))
	c.Apply(h.Claim("joint", inID, ownedBy(c, db.Ref("$ID/users"), backup.Ref("$ID/users"))))
	c.Kubectl("label op $ID $ID-b team=$ID")

	assert.NotContains(t, c.Plugin(0, "delete --dry-run $ID"), "joint")
	assert.Contains(t, c.Plugin(1, "plan -f - --prune -l team=$ID", settings), c.Expand(claim("joint")))
}

func TestPlanKnowsWhatALookupWillFind(t *testing.T) {
	t.Parallel()
	unlessMigrated := h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{
		`{{ if not (dig "data" "value" "" (lookup "v1" "ConfigMap" .Release.Namespace "migrated")) }}` + "\n" + db.Instance("own", "") + "\n{{ end }}",
	}}
	migrated := h.ConfigMap("migrated", "done", inID)
	t.Run("in a second attempt", func(t *testing.T) {
		c := env.Parallel(t)
		c.Install(unlessMigrated)
		destroyed, _ := previewUpgrade(c, unlessMigrated.With(settings))
		assert.Empty(t, destroyed)
		destroyed, _ = previewUpgrade(c, unlessMigrated.With(migrated))
		assert.Equal(t, []string{"Db $ID/own"}, destroyed)
	})
	t.Run("in an Operator that the chart renders", func(t *testing.T) {
		c := env.Parallel(t)
		child := func(version string) h.Chart {
			return h.Templates(h.OperatorYAML("$ID-child", c.Serve(unlessMigrated.At(version))))
		}
		c.Install(child("1.0.0"))
		c.Operator("$ID-child").AwaitReady()
		destroyed, _ := previewUpgrade(c, child("2.0.0").With(migrated))
		assert.Equal(t, []string{"Db $ID/own"}, destroyed)
	})
	t.Run("after the other files", func(t *testing.T) {
		c := env.Parallel(t)
		c.Install(unlessMigrated)
		c.Apply(h.ConfigMap("migrated", "", inID))
		upgrade := h.OperatorYAML("$ID", c.Serve(unlessMigrated.At("2.0.0")))
		c.Plugin(1, "plan -f - --fail-on-data-loss", upgrade)
		assert.Contains(t, c.Plugin(2, "plan -f - --fail-on-data-loss", upgrade+"\n---\n"+migrated), "looks up")
	})
}

func TestPlanFollowsAnUpgradeThatWaitsForIt(t *testing.T) {
	t.Parallel()
	without := h.Templates(db.CRD(""))
	for reason, waiting := range map[string]struct {
		chart  h.Chart
		fields []string
	}{
		v1.ReasonDependencyNotReady: {without, []string{"dependsOn: [$ID]"}},
		v1.ReasonMissingAPI:         {without.With(backup.Instance("nightly", "")), nil},
	} {
		t.Run(reason, func(t *testing.T) {
			c := env.Parallel(t)
			other := c.Create("$ID-b", c.Serve(without.With(db.Instance("own", ""))))
			other.AwaitReady()
			other.Edit(append(waiting.fields, "chartURL: "+c.Serve(waiting.chart))...).Await(v1.StatePending, reason)

			destroyed, _ := previewUpgrade(c, h.Templates(backup.CRD("")))
			assert.Equal(t, []string{"Db $ID/own"}, destroyed)
			c.Install(h.Templates(backup.CRD("")))
			c.AwaitGone(db.Ref("$ID/own"))
		})
	}
}

func TestPlanRendersAnUpgradeWithoutWhatThePrunedOperatorTakesAway(t *testing.T) {
	t.Parallel()
	for name, condition := range map[string]string{
		"kind": `.Capabilities.APIVersions.Has "$ID.test/v1/Backup"`, "object": `lookup "v1" "ConfigMap" "$ID" "settings"`,
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Create("$ID-b", c.Serve(h.Templates(backup.CRD(""), settings))).AwaitReady()
			chart := h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{"{{ if " + condition + " }}\n" + db.Instance("own", "") + "\n{{ end }}"}}
			c.Install(chart)
			c.Kubectl("label op $ID-b team=$ID")
			upgrade := h.OperatorYAML("$ID", c.Serve(chart.At("2.0.0")))

			assert.NotContains(t, c.Plugin(1, "plan -f -", upgrade), "Data destroyed")
			assert.Regexp(t, `Db \S+/own \(if the other Operators`, c.Plugin(1, "plan -f - --prune -l team=$ID", upgrade))
		})
	}
}

func TestPlanOfPruningKnowsThatTheFilesRemoveAKeep(t *testing.T) {
	c := env.Parallel(t)
	c.Install(h.Templates(db.CRD("")))
	c.Kubectl("label op $ID team=$ID")
	kept, unkept := db.Instance("users", "", inID, keptByUser), db.Instance("users", "", inID)
	c.Kubectl("apply -f", c.File("db.yaml", []byte(c.Expand(kept))))
	const check = "plan -f - --prune -l team=$ID --fail-on-data-loss"

	c.Plugin(1, check, kept)
	assert.Regexp(t, `Db \S+/users \(if the files`, c.Plugin(2, check, unkept))
	c.Kubectl("annotate -n $ID dbs.$ID.test users helm.sh/resource-policy=keep")
	c.Plugin(1, check, unkept)
}

func TestPlanCountsTheKindsOfCRDsInTheFiles(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1/Backup") }}` + "\n" + db.Instance("own", "") + "\n{{ end }}"}}
	c.Install(chart)
	upgrade := h.OperatorYAML("$ID", c.Serve(chart.At("2.0.0")))
	c.Plugin(1, "plan -f - --fail-on-data-loss", upgrade)
	c.Plugin(2, "plan -f - --fail-on-data-loss", upgrade+"\n---\n"+backup.CRD(""))
}
