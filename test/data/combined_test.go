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

// In these tests no single part of a change destroys anything.

const readsValues = "valuesFrom: [{name: values, namespace: $ID, optional: true}]"

// destroyedByFiles gives all that the plans of the files list as destroyed.
func destroyedByFiles(c *h.Case, flags string, files ...string) []string {
	c.T.Helper()
	var plans []preview
	require.NoError(c.T, json.Unmarshal([]byte(c.Plugin(2, "plan -f - -o json --fail-on-data-loss "+flags, strings.Join(files, "\n---\n"))), &plans))
	var destroyed []entry
	for _, p := range plans {
		destroyed = append(destroyed, p.DataDestroyed...)
	}
	return names(c, destroyed)
}

// pruning gives the flags that prune only the Operator.
func pruning(c *h.Case, operator *h.Operator) string {
	c.Kubectl("label operator " + operator.Name + " team=$ID")
	return "--prune -l team=$ID"
}

func deployed(c *h.Case, name string, chart h.Chart, fields ...string) *h.Operator {
	operator := c.Create(name, c.Serve(chart), fields...)
	operator.AwaitReady()
	return operator
}

func TestPruneKnowsThatARevertedOperatorLetsGoOfAKind(t *testing.T) {
	c := env.Parallel(t)
	pruned, plain := deployed(c, "$ID-pruned", h.Templates(db.CRD(""))), c.Serve(h.Templates(settings))
	c.Apply(db.Instance("users", "", inID))
	operator := c.Create("$ID", plain)
	operator.AwaitReady()
	operator.Use(h.Templates(settings, operatesDbs), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval)
	assert.Contains(t, destroyedByFiles(c, pruning(c, pruned), h.OperatorYAML("$ID", plain)), "Db $ID/users")
}

func TestPlanOfABundleGivesOneOperatorsNewChartAnothersNewValues(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	bundle := func(wanted string, reader h.Chart) h.Chart {
		return renders(c, "$ID-a", h.Templates(databaseValues(wanted))).With(h.OperatorYAML("$ID-b", c.Serve(reader), readsValues))
	}
	always := h.Templates(db.Instance("optional", ""))
	c.Install(bundle("true", always))
	c.Operator("$ID-a").AwaitReady()
	c.Operator("$ID-b").AwaitReady()
	destroyed, _ := previewUpgrade(c, bundle("false", optionalDatabase))
	assert.Equal(t, []string{"Db $ID/optional"}, destroyed)
}

func TestPlanCombinesTheValuesOfTwoSuppliers(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	supplying := func(name, wanted string) h.Chart {
		return h.Templates(h.Object("v1", "ConfigMap", "name: "+name, "data: {values.yaml: '"+name+": "+wanted+"'}"))
	}
	deployed(c, "$ID-one", supplying("one", "true"))
	second := deployed(c, "$ID-two", supplying("two", "true"))
	c.Install(h.Templates("{{ if or .Values.one .Values.two }}\n"+db.Instance("own", "")+"\n{{ end }}"), "valuesFrom: [{name: one}, {name: two, optional: true}]")

	first := h.OperatorYAML("$ID-one", c.Serve(supplying("one", "false")))
	assert.Equal(t, []string{"Db $ID/own"}, destroyedByFiles(c, "", first, h.OperatorYAML("$ID-two", c.Serve(supplying("two", "false")))))
	assert.Equal(t, []string{"Db $ID/own"}, destroyedByFiles(c, pruning(c, second), first))
}

func TestPruneFollowsAReaderWhoseFileIsUnchanged(t *testing.T) {
	c := env.Parallel(t)
	pruned := deployed(c, "$ID-pruned", h.Templates(db.CRD("")))
	c.Apply(db.Instance("users", "", inID))
	c.Install(h.Templates(databaseValues("true")))
	reader := h.OperatorYAML("$ID-reader", c.Serve(h.Templates("{{ if .Values.database }}\n"+operatesDbs+"\n{{ end }}")), readsValues)
	c.Apply(reader)
	c.Operator("$ID-reader").AwaitReady()
	assert.Contains(t, destroyedByFiles(c, pruning(c, pruned), h.OperatorYAML("$ID", c.Serve(h.Templates(databaseValues("false")))), reader), "Db $ID/users")
}

func TestPruneKnowsThatNewValuesMayComeFirst(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(db.CRD(""), databaseValues("true", inID))
	bundle := renders(c, "$ID-child", optionalDatabase, "values: {database: {{ .Values.database }} }")
	pruned := c.Install(bundle, readsValues, "deletionPolicy: KeepResources")
	c.Operator("$ID-child").AwaitReady()
	assert.Equal(t, []string{"Db $ID/optional"}, destroyedByFiles(c, pruning(c, pruned), databaseValues("false", inID)))
}

func TestPlanKnowsThatAnotherUpgradeRemovesAKeep(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	deployed(c, "$ID-base", h.Templates(h.ConfigMap("password", "", h.Keep)))
	c.Install(h.Templates(db.Instance("own", "")))
	c.Patch("ConfigMap $ID/password", "metadata: {"+ownedBy(c, db.Ref("$ID/own"))+"}")
	assert.Equal(t, []string{"Db $ID/own"},
		destroyedByFiles(c, "", h.OperatorYAML("$ID-base", c.Serve(h.Templates(h.ConfigMap("password", "")))), h.OperatorYAML("$ID", c.Serve(h.Templates()))))
}

func TestPruneKnowsThatWhatItLeavesHasOnlyADroppedOwner(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""), backup.CRD(""))
	c.Install(h.Templates(db.Instance("own", "")))
	pruned := deployed(c, "$ID-pruned", h.Templates(backup.Instance("nightly", "")), "deletionPolicy: KeepResources")
	c.Patch(backup.Ref("$ID/nightly"), "metadata: {"+ownedBy(c, pruned.Ref(), db.Ref("$ID/own"))+"}")
	assert.Equal(t, []string{"Backup $ID/nightly", "Db $ID/own"}, destroyedByFiles(c, pruning(c, pruned), h.OperatorYAML("$ID", c.Serve(h.Templates()))))
}

func TestPlanOfADependentLooksBeyondItsSuppliersFailure(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	base := deployed(c, "$ID-base", h.Templates(databaseValues("true")), once)
	fields := []string{readsValues, "dependsOn: [$ID-base]"}
	operator := c.Install(optionalDatabase, fields...)
	base.Use(h.Templates(databaseValues("true"), failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
	destroyed, _ := previewUpgrade(c, h.Templates(), fields...)
	assert.Equal(t, []string{"Db $ID/optional"}, destroyed, "the rollback is over before it can begin")

	operator.Use(h.Templates(`{{ if not (lookup "v1" "ConfigMap" "$ID" "settings") }}{{ fail "upgrade the base first" }}{{ end }}`)).Await(v1.StatePending, v1.ReasonDependencyNotReady)
	mended := h.OperatorYAML("$ID-base", c.Serve(h.Templates(databaseValues("true"), settings)), once)
	assert.Equal(t, []string{"Db $ID/optional"}, destroyedByFiles(c, "", mended), "it renders only after that")
}

func TestPreviewsKnowThatATakeOverUndoesDrift(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	url := c.Serve(renders(c, "$ID-child", optionalDatabase, "values: {database: false}"))
	fields := []string{"name: $ID", "drift: Report", "deletionPolicy: Orphan"}
	operator := c.Create("$ID", url, fields...)
	operator.AwaitReady()
	c.Operator("$ID-child").Edit("values: {database: true}").AwaitReady()
	file, want := h.OperatorYAML("$ID", url, fields...), []string{"Db $ID/optional"}

	assert.Equal(t, want, destroyedByFiles(c, "", strings.Replace(file, "{name: $ID}", "{name: $ID, annotations: {"+v1.RetryAnnotation+": again}}", 1)), "a retry")
	successor := c.Create("$ID-next", url, append(fields, "adopt: true")...)
	successor.Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	assertDestroys(c, operator, want...)
	successor.Delete()
	operator.Delete()
	assert.Equal(t, want, destroyedByFiles(c, "", file), "an Operator of the same name")
}

func TestLaterStepsArePlannedWithTheRestOfTheChange(t *testing.T) {
	t.Parallel()
	stepwise := func(c *h.Case, first, last h.Chart) (file string) {
		url := c.ServeRepository(first.At("1.0.0"), first.At("1.1.0"), last.At("1.2.0"))
		c.Create("$ID", url, "chart: example", "version: 1.0.0", "upgrade: {steps: EachMinor}").AwaitReady()
		return h.OperatorYAML("$ID", url, "chart: example", "version: 1.2.0", "upgrade: {steps: EachMinor}")
	}
	t.Run("a reader's new chart", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(db.CRD(""))
		file := stepwise(c, h.Templates(databaseValues("true")), h.Templates(databaseValues("false")))
		deployed(c, "$ID-reader", h.Templates(db.Instance("optional", "")), readsValues)
		assert.Equal(t, []string{"Db $ID/optional"}, destroyedByFiles(c, "", file, h.OperatorYAML("$ID-reader", c.Serve(optionalDatabase), readsValues)))
	})
	t.Run("a pruned sharer", func(t *testing.T) {
		c := env.Parallel(t)
		pruned := deployed(c, "$ID-pruned", h.Templates(db.CRD("")))
		file := stepwise(c, h.Templates(db.CRD("")), h.Templates(settings))
		c.Apply(db.Instance("users", "", inID))
		assert.Contains(t, destroyedByFiles(c, pruning(c, pruned), file), "Db $ID/users")
	})
}

func TestPlanKeepsAnUnchangedReaderThatFreesADependent(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(db.CRD(""), databaseValues("false", inID))
	base := deployed(c, "$ID-base", h.Templates(settings, "{{ if .Values.database }}\n"+failsLate+"\n{{ end }}"), readsValues, once)
	operator := c.Install(h.Templates(db.Instance("own", "")), "dependsOn: [$ID-base]")
	c.Apply(databaseValues("true", inID))
	base.Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
	operator.Use(h.Templates()).Await(v1.StatePending, v1.ReasonDependencyNotReady)
	assert.Equal(t, []string{"Db $ID/own"}, destroyedByFiles(c, "", databaseValues("false", inID), h.OperatorYAML("$ID-unrelated", c.Serve(h.Templates()))))
}

func TestNoPlanSaysThatWhatAnotherDestroysStays(t *testing.T) {
	c := env.Parallel(t)
	pruned := deployed(c, "$ID-pruned", h.Templates(db.CRD("")))
	operator := c.Install(h.Templates(db.Instance("own", "")), "deletionPolicy: KeepResources")
	c.Apply(h.Claim("data", inID, ownedBy(c, db.Ref("$ID/own"))))
	flags := "plan -f - " + pruning(c, pruned)
	assert.NotContains(t, c.Plugin(1, flags, h.OperatorYAML("$ID", c.Serve(h.Templates()), "deletionPolicy: KeepResources")), "and kept", "an upgrade")
	pruning(c, operator)
	assert.NotContains(t, c.Plugin(1, flags, "# No Operator is left."), "it stays under the policy", "a deletion")
}
