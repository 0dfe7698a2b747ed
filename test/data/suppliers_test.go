package data

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// slowCheck holds an upgrade after its objects have been applied, until the test lets it succeed or fail.
var slowCheck = h.Job("check", h.Waiting, h.Hook("post-upgrade", 0, ""))

func TestParentDoesNotChangeThePolicyOfAnOperatorThatIsBeingDeleted(t *testing.T) {
	c := env.Parallel(t)
	chart := renders(c, "$ID-child", h.Templates(db.CRD("")), "deletionPolicy: Delete")
	parent := c.Install(chart, "drift: Ignore")
	child := c.Operator("$ID-child")
	child.AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	child.Edit("deletionPolicy: Protect").AwaitReady()
	c.Delete(child.Ref())
	child.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Protect")

	parent.Use(chart.At("2.0.0")).Await(v1.StateUpgrading, v1.ReasonProgressing, "Operator $ID-child to go")
	assert.Equal(t, v1.DeletionProtect, child.Get().Spec.DeletionPolicy)
	c.Present(db.Ref("$ID/users"))
}

func TestRollbackOfItsValuesCostsAnOperatorNoInstance(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]h.Chart{"restored": h.Templates(databaseValues("false")), "removed": h.Templates()} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			supplier := c.Install(before, once)
			c.Apply(db.CRD(""), db.Instance("optional", "", inID))
			reader := c.Create("$ID-reader", c.Serve(optionalDatabase), "adopt: true", "valuesFrom: [{name: values, optional: true, "+inID+"}]")
			reader.AwaitReady()

			supplier.Use(h.Templates(databaseValues("true"), slowCheck))
			reader.AwaitRevision(2)
			c.SetPods("check", h.Failing)
			reader.AwaitRevision(3)
			reader.AwaitEvent("Db $ID/optional", "rollback of Operator $ID")
			c.Present(db.Ref("$ID/optional"))
		})
	}
}

func TestHalfAppliedChangeOfItsInputsCostsAnOperatorNoInstance(t *testing.T) {
	t.Parallel()
	for _, outcome := range []string{"succeeds", "fails"} {
		t.Run("the hook "+outcome, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(db.CRD(""))
			// The child's next chart has the instance whatever the values say, and its current one only if they ask for it.
			chart := func(wanted string, child h.Chart) h.Chart {
				return renders(c, "$ID-child", child, "valuesFrom: [{name: values, "+inID+"}]").With(databaseValues(wanted, h.Hook("pre-install,pre-upgrade", 0, "")))
			}
			parent := c.Install(chart("true", optionalDatabase), once)
			child := c.Operator("$ID-child")
			child.AwaitReady()
			before := c.Get(db.Ref("$ID/optional")).GetUID()

			next := chart("false", h.Templates(db.Instance("optional", ""))).With(h.Job("slow", h.Waiting, h.Hook("pre-upgrade", 1, "")))
			destroyed, _ := previewUpgrade(c, next)
			assert.Empty(t, destroyed)
			parent.Use(next)
			child.Until(func(t *assert.CollectT, operator *v1.Operator) {
				assert.Contains(t, h.Condition(operator, v1.ConditionReady).Message, c.Expand("Operator $ID to apply"))
			})
			c.SetPods("slow", map[string]string{"succeeds": h.Healthy, "fails": h.Failing}[outcome])
			child.AwaitRevision(2)
			assert.Equal(t, before, c.Get(db.Ref("$ID/optional")).GetUID())
		})
	}
}

func TestPreviewFollowsAnInheritanceAmongRenderedOperators(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	withDb := h.Templates(db.Instance("inherited", ""))
	first := renders(c, "$ID-holder", withDb, "name: shared", "deletionPolicy: KeepResources")
	parent := c.Install(first)
	c.Operator("$ID-holder").AwaitReady()
	parent.Use(first.With(h.OperatorYAML("$ID-between", c.Serve(renders(c, "$ID-heir", withDb, "name: shared", "adopt: true"))))).AwaitRevision(2)
	c.Operator("$ID-heir").Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	destroyed, _ := previewDeletion(c, parent)
	assert.Contains(t, destroyed, "Db $ID/inherited")
}

func TestPlanCountsFieldsThatApplyingLeaves(t *testing.T) {
	t.Parallel()
	// The next chart drops the instance only for a value that somebody has patched into the Operator.
	first, next := h.Templates(db.Instance("optional", "")), h.Templates("{{ if not .Values.external }}\n"+db.Instance("optional", "")+"\n{{ end }}")
	const patched = "values: {external: true}"
	t.Run("in a rendered Operator", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(db.CRD(""))
		c.Install(renders(c, "$ID-child", first))
		c.Operator("$ID-child").AwaitReady()
		c.Operator("$ID-child").Edit(patched).AwaitReady()
		destroyed, _ := previewUpgrade(c, renders(c, "$ID-child", next))
		assert.Equal(t, []string{"Db $ID/optional"}, destroyed)
	})
	for _, flags := range []string{"--server-side=false", "--server-side"} {
		t.Run("with kubectl apply "+flags, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(db.CRD(""))
			apply := func(fields ...string) *h.Operator {
				c.Kubectl("apply " + flags + " -f " + c.File("operator.yaml", []byte(c.Expand(h.OperatorYAML("$ID", c.Serve(first), fields...)))))
				return c.Operator("$ID")
			}
			apply(patched).AwaitReady()
			destroyed, _ := previewUpgrade(c, next)
			assert.Empty(t, destroyed, "applying removes a field that was applied")

			apply().AwaitReady()
			c.Operator("$ID").Edit(patched).AwaitReady()
			destroyed, _ = previewUpgrade(c, next)
			assert.Equal(t, []string{"Db $ID/optional"}, destroyed)
		})
	}
	t.Run("with two appliers", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(db.CRD(""))
		url := c.Serve(first)
		for manager, fields := range map[string][]string{"git": nil, "person": {patched}} {
			c.Kubectl("apply --server-side --field-manager " + manager + " -f " + c.File(manager+".yaml", []byte(c.Expand(h.OperatorYAML("$ID", url, fields...)))))
		}
		c.Operator("$ID").AwaitReady()
		destroyed, _ := previewUpgrade(c, next)
		assert.Equal(t, []string{"Db $ID/optional"}, destroyed)
	})
}

func TestPlanCountsTheKindsThatAnotherOperatorBrings(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := h.Templates(`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1/Backup") }}` + "\n" + db.Instance("optional", "") + "\n{{ end }}")
	c.Install(chart)
	upgrade := h.OperatorYAML("$ID", c.Serve(chart.At("2.0.0")))
	c.Plugin(1, "plan -f - --fail-on-data-loss", upgrade)
	assertPlanDestroys(c, "optional", "", upgrade, h.OperatorYAML("$ID-backups", c.Serve(h.Templates(backup.CRD("")))))
}

func TestPlanOfValuesAlone(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Namespace()
	c.Apply(databaseValues("true", inID))
	c.Install(optionalDatabase, "valuesFrom: [{name: values, "+inID+"}]")
	assertPlanDestroys(c, "optional", "", databaseValues("false", inID))
}

func TestPlanCountsItsOwnKindsForASecondAttempt(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := h.Templates(`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1/Backup") }}` + "\n" + db.Instance("optional", "") + "\n{{ end }}")
	c.Install(chart)
	assert.Contains(t, assertPlanDestroys(c, "optional", "", h.OperatorYAML("$ID", c.Serve(chart.With(backup.CRD(""))))), "tried again")
}

func TestChartThatKeepsChangingItsOwnValuesComesToRest(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Object("v1", "Secret", "name: own", "stringData: {values.yaml: 'password: p{{ randAlphaNum 16 }}'}"))
	operator := c.Create("$ID", c.Serve(chart), "valuesFrom: [{kind: Secret, name: own, optional: true}]")
	stopped := operator.Await(v1.StateFailed, v1.ReasonRenderFailed, "every upgrade causes another")
	assert.Less(t, stopped.Status.Revision, int32(10))
}

func TestPlanFollowsAChartThatChangesItsOwnValues(t *testing.T) {
	c := env.Parallel(t)
	chart := func(extra string) h.Chart {
		return h.Chart{CRDs: []string{db.CRD("")}, Templates: []string{
			h.Object("v1", "ConfigMap", "name: own", "data: {values.yaml: 'extra: "+extra+"'}"), "{{ if .Values.extra }}\n" + db.Instance("optional", "") + "\n{{ end }}",
		}}
	}
	const readsItself = "valuesFrom: [{name: own, optional: true}]"
	c.Create("$ID", c.Serve(chart("true")), readsItself).AwaitRevision(2)
	assertPlanDestroys(c, "optional", "", h.OperatorYAML("$ID", c.Serve(chart("false")), readsItself))
}

func TestPreviewOfARollbackKnowsThatItsReadersKeepTheirInstances(t *testing.T) {
	c := env.Parallel(t)
	supplier := c.Install(h.Templates(databaseValues("false")))
	c.Apply(db.CRD(""))
	reader := c.Create("$ID-reader", c.Serve(optionalDatabase), "valuesFrom: [{name: values, "+inID+"}]")
	reader.AwaitReady()
	supplier.Use(h.Templates(databaseValues("true")))
	reader.AwaitRevision(2)

	assert.NotContains(t, c.Plugin(0, "rollback $ID --dry-run"), "Data destroyed")
	c.Plugin(0, "rollback $ID --yes")
	reader.AwaitRevision(3)
	c.Present(db.Ref("$ID/optional"))
}

func TestGoingBackCostsAReaderInAnotherNamespaceNoInstance(t *testing.T) {
	c := env.Parallel(t)
	const elsewhere = "namespace: $ID-reader"
	c.Apply(db.CRD(""))
	supplier := c.Install(h.Templates(settings))
	reader := c.Create("$ID-reader", c.Serve(optionalDatabase), elsewhere, "valuesFrom: [{name: values, optional: true, "+elsewhere+"}]")
	reader.AwaitReady()
	supplier.Use(h.Templates(settings, databaseValues("true", elsewhere))).AwaitRevision(2)
	reader.AwaitRevision(2)

	// The reader reacts only when the supplier has nothing left in its namespace.
	reader.Edit("suspend: true").Until(func(*assert.CollectT, *v1.Operator) {})
	c.Plugin(0, "rollback $ID --yes")
	supplier.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.NotContains(t, operator.Status.Namespaces, c.Expand("$ID-reader"))
	})
	reader.Edit("suspend: false").AwaitRevision(3)
	c.Present(db.Ref("$ID-reader/optional"))
}

func TestGoingBackOnABundleCostsAReaderOfItsOperatorNoInstance(t *testing.T) {
	c := env.Parallel(t)
	const elsewhere = "namespace: $ID-reader"
	c.Apply(db.CRD(""))
	bundle := c.Install(renders(c, "$ID-supplier", h.Templates(settings)))
	reader := c.Create("$ID-reader", c.Serve(optionalDatabase), elsewhere, "valuesFrom: [{name: values, optional: true, "+elsewhere+"}]")
	reader.AwaitReady()
	bundle.Use(renders(c, "$ID-supplier", h.Templates(settings, databaseValues("true", elsewhere)))).AwaitRevision(2)
	reader.AwaitRevision(2)

	reader.Edit("suspend: true").Until(func(*assert.CollectT, *v1.Operator) {})
	c.Plugin(0, "rollback $ID --yes")
	c.Operator("$ID-supplier").AwaitRevision(3)
	reader.Edit("suspend: false").AwaitRevision(3)
	c.Present(db.Ref("$ID-reader/optional"))
}

func TestPlanDoesNotCountOnTheRollbackOfASupplierThatItMends(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	values, reads := databaseValues("true"), []string{"valuesFrom: [{name: values}]", "dependsOn: [$ID]"}
	supplier := c.Install(h.Templates(values), once)
	c.Create("$ID-reader", c.Serve(optionalDatabase), reads...).AwaitReady()
	supplier.Use(h.Templates(values, failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed)

	change := []string{h.OperatorYAML("$ID", c.Serve(h.Templates(values, settings)), once), h.OperatorYAML("$ID-reader", c.Serve(h.Templates()), reads...)}
	assert.Contains(t, c.Plugin(2, "plan -f - --fail-on-data-loss", strings.Join(change, "---\n")), c.Expand("Db $ID/optional"))
	c.Apply(change...)
	c.AwaitGone(db.Ref("$ID/optional"))
}

func TestHalfAppliedChangeOfItsInputsTakesNoKeepOff(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := func(keeps string, child h.Chart) h.Chart {
		return renders(c, "$ID-child", child, "valuesFrom: [{name: values}]").With(databaseValues(keeps, h.Hook("pre-install,pre-upgrade", 0, "")))
	}
	parent := c.Install(chart("true", h.Templates(db.Instance("own", "", "annotations: {helm.sh/resource-policy: '{{ if .Values.database }}keep{{ end }}'}"))))
	child := c.Operator("$ID-child")
	child.AwaitReady()

	next := chart("false", h.Templates()).With(h.Job("slow", h.Waiting, h.Hook("pre-upgrade", 1, "")))
	destroyed, _ := previewUpgrade(c, next)
	assert.Empty(t, destroyed)
	parent.Use(next)
	child.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Contains(t, h.Condition(operator, v1.ConditionReady).Message, c.Expand("Operator $ID to apply"))
	})
	c.SetPods("slow", h.Healthy)
	child.AwaitRevision(2)
	assertSafe(c, db.Ref("$ID/own"))
}

func TestGoingBackCostsAnUnfinishedInstallNoInstance(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	child := optionalDatabase.With("{{ if .Values.database }}\n" + h.Deployment("slow", h.Waiting) + "\n{{ end }}")
	parent := c.Install(h.Templates(databaseValues("false")))
	parent.Use(h.Templates(databaseValues("true"))).AwaitRevision(2)
	reader := c.Create("$ID-reader", c.Serve(child), "valuesFrom: [{name: values}]")
	c.AwaitObject(db.Ref("$ID/optional"))
	c.Plugin(0, "rollback $ID --yes")
	reader.AwaitReady()
	c.AwaitGone("Deployment $ID/slow")
	assertSafe(c, db.Ref("$ID/optional"))
}

func TestValuesThatAPostUpgradeHookHasYetToWriteCostNoInstance(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	hook := h.Hook("pre-install,post-upgrade", 0, "")
	renamed := h.Templates("{{ if not .Values.database }}\n" + db.Instance("optional", "") + "\n{{ end }}")
	parent := c.Install(renders(c, "$ID-child", optionalDatabase, "valuesFrom: [{name: values}]").With(databaseValues("true", hook)))
	child := c.Operator("$ID-child")
	child.AwaitReady()
	before := c.Get(db.Ref("$ID/optional")).GetUID()

	parent.Use(renders(c, "$ID-child", renamed, "valuesFrom: [{name: values}]").With(databaseValues("false", hook), h.Deployment("slow", h.Waiting)))
	child.AwaitRevision(2)
	c.SetPods("slow", h.Healthy)
	child.AwaitRevision(3)
	assert.Equal(t, before, c.Get(db.Ref("$ID/optional")).GetUID())
}

func TestHalfDeletedValuesCostNoInstance(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	base := strings.Replace(databaseValues("false", h.Hook("pre-install", 0, "")), "name: values", "name: base", 1)
	supplier := c.Install(h.Templates(base, databaseValues("true"), h.Job("last", h.Waiting, h.Hook("post-delete", 0, ""))))
	chart := optionalDatabase
	chart.Files = map[string]string{"values.yaml": "database: true"}
	reader := c.Create("$ID-reader", c.Serve(chart), "valuesFrom: [{name: base, optional: true}, {name: values, optional: true}]")
	reader.AwaitReady()
	before := c.Get(db.Ref("$ID/optional")).GetUID()

	assertDestroys(c, supplier)
	c.Delete(supplier.Ref())
	reader.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Contains(t, h.Condition(operator, v1.ConditionReady).Message, c.Expand("the deletion of Operator $ID"))
	})
	c.AwaitObject("Job $ID/last")
	c.SetPods("last", h.Healthy)
	reader.AwaitRevision(2)
	assert.Equal(t, before, c.Get(db.Ref("$ID/optional")).GetUID())
}

func TestValuesThatChangeDuringTheRenderCostNoInstance(t *testing.T) {
	t.Parallel()
	c := h.New(t, h.Options{}).Case(t)
	link, err := h.NewLink(c.Cluster.Config, "token")
	require.NoError(t, err)
	t.Cleanup(link.Close)
	c.Manager.Kill()
	require.NoError(t, c.StartManager(t.Context(), "--kubeconfig="+c.File("kubeconfig", link.Kubeconfig())))
	c.Namespace()
	c.Apply(db.CRD(""), databaseValues("true", inID))
	operator := c.Install(optionalDatabase.With(`{{ if not .Values.database }}{{ $_ := lookup "v1" "ConfigMap" "default" "gate" }}{{ end }}`), "valuesFrom: [{name: values}]")
	before := c.Get(db.Ref("$ID/optional")).GetUID()

	var rendering atomic.Bool
	gate, open := context.WithCancel(t.Context())
	link.Intercept(func(r *http.Request, forward func()) {
		if strings.HasSuffix(r.URL.Path, "/gate") {
			rendering.Store(true)
			<-gate.Done()
		}
		forward()
	})
	c.Apply(databaseValues("false", inID))
	c.Eventually(func(t *assert.CollectT) { assert.True(t, rendering.Load()) })
	c.Apply(databaseValues("true", inID))
	open()
	operator.Retry().AwaitReady()
	operator.HasRecords("1 deployed")
	assert.Equal(t, before, c.Get(db.Ref("$ID/optional")).GetUID())
}

func TestPreviewCountsOnNoRollbackOfASupplierThatIsDeleted(t *testing.T) {
	t.Parallel()
	rolledBack := func(c *h.Case, bundle h.Chart, fields ...string) *h.Operator {
		operator := c.Install(bundle, append(fields, once)...)
		operator.Use(bundle.With(failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
		return operator
	}
	t.Run("the parent of the one with the values", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(db.CRD(""))
		bundle := rolledBack(c, renders(c, "$ID-child", h.Templates(databaseValues("true"))))
		deployed(c, "$ID-reader", optionalDatabase, readsValues)
		assertDestroys(c, bundle, "Operator $ID-child", "Db $ID/optional")
	})
	t.Run("a parent that is pruned", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(db.CRD(""))
		bundle := rolledBack(c, renders(c, "$ID-child", h.Templates(db.Instance("own", ""))), "deletionPolicy: Orphan")
		assert.Equal(t, []string{"Db $ID/own"}, destroyedByFiles(c, pruning(c, bundle), h.OperatorYAML("$ID-child", c.Serve(h.Templates()))))
	})
}
