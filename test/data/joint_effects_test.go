package data

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestPlanOfAnUpgradeKnowsThatTheFilesRemoveAKeep(t *testing.T) {
	c := env.Parallel(t)
	without := h.Templates(db.CRD(""), backup.CRD(""))
	c.Install(without.With(db.Instance("own", "")))
	owner := ownedBy(c, db.Ref("$ID/own"))
	kept, unkept := backup.Instance("users", "", inID, owner, keptByUser), backup.Instance("users", "", inID, owner)
	c.Kubectl("apply -f", c.File("backup.yaml", []byte(c.Expand(kept))))
	upgrade := h.OperatorYAML("$ID", c.Serve(without)) + "\n---\n"

	c.Plugin(1, "plan -f - --fail-on-data-loss", upgrade+kept)
	assert.Regexp(t, `Db \S+/own \(if the files`, c.Plugin(2, "plan -f - --fail-on-data-loss", upgrade+unkept))
}

func TestPlanDoesNotLeaveAnInstanceThatAPrunedOperatorDestroys(t *testing.T) {
	c := env.Parallel(t)
	c.Create("$ID-b", c.Serve(h.Templates(db.Instance("theirs", ""), db.CRD("")))).AwaitReady()
	c.Install(h.Templates(operatesDbs))
	c.Kubectl("label op $ID-b team=$ID")

	text := c.Plugin(1, "plan -f - --prune -l team=$ID", h.OperatorYAML("$ID", c.Serve(h.Templates(settings))))
	assert.Contains(t, text, c.Expand("Db $ID/theirs"))
	assert.NotContains(t, text, "Left without an operator")
}

func TestPlanCountsTheKindsOfCRDsInTheFiles(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1/Backup") }}` + "\n" + db.Instance("own", "") + "\n{{ end }}"}}
	c.Install(chart)
	upgrade := h.OperatorYAML("$ID", c.Serve(chart.At("2.0.0")))
	c.Plugin(1, "plan -f - --fail-on-data-loss", upgrade)
	c.Plugin(2, "plan -f - --fail-on-data-loss", upgrade+"\n---\n"+backup.CRD(""))
}
