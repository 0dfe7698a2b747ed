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
