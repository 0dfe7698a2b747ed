package data

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// renders is a chart with one Operator, in the namespace $ID.
func renders(c *h.Case, name string, chart h.Chart, fields ...string) h.Chart {
	return h.Templates(h.OperatorYAML(name, c.Serve(chart), fields...))
}

func TestRenderedOperatorFinalizesTheInstancesOfItsParentsCRD(t *testing.T) {
	t.Parallel()
	for _, depth := range []string{"child", "grandchild"} {
		t.Run(depth, func(t *testing.T) {
			c := env.Parallel(t)
			chart := renders(c, "$ID-operator", h.Templates(operatesDbs, h.Deployment("operator", h.Healthy)))
			if depth == "grandchild" {
				chart = renders(c, "$ID-between", chart)
			}
			parent := c.Install(chart.With(db.CRD("")))
			c.Operator("$ID-operator").AwaitReady()
			c.Apply(db.Instance("users", "", inID, finalizer))
			c.Delete(parent.Ref())
			parent.Await(v1.StateDeleting, v1.ReasonDeleting, "to finalize Db $ID/users")
			c.Operator("$ID-operator").Await(v1.StateDeleting, v1.ReasonDeleting, "may have to finalize them")
			c.Present(theDeployment)
			c.Patch(db.Ref("$ID/users"), "metadata: {finalizers: null}")
			c.AwaitGone(parent.Ref())
			c.Absent("Operator $ID-operator", db.CRDRef(), theDeployment)
		})
	}
}

func TestHookOfARenderedOperatorRefusesBeforeAnyInstanceGoes(t *testing.T) {
	c := env.Parallel(t)
	refusing := h.Templates(h.Job("refuse", h.Failing, h.Hook("pre-delete", 0, "")))
	parent := c.Install(renders(c, "$ID-child", refusing, once).With(db.CRD("")))
	c.Operator("$ID-child").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	c.Delete(parent.Ref())
	c.Operator("$ID-child").AwaitCondition(v1.ConditionReady, "False", v1.ReasonHookFailed)
	parent.Await(v1.StateDeleting, v1.ReasonDeleting, "$ID-child", "they may refuse")
	c.Present(db.Ref("$ID/users"))
}

func TestRenderedOperatorsThatDependOnTheSetGoWithIt(t *testing.T) {
	t.Parallel()
	empty := h.Templates()
	for name, install := range map[string]func(*h.Case){
		"on a dependent of the parent": func(c *h.Case) {
			c.Install(renders(c, "$ID-leaf", empty, "dependsOn: [$ID-other]"))
			c.Create("$ID-other", c.Serve(empty), "dependsOn: [$ID]")
		},
		"on the grandparent": func(c *h.Case) {
			c.Install(renders(c, "$ID-child", renders(c, "$ID-leaf", empty, "dependsOn: [$ID]")))
			c.Create("$ID-other", c.Serve(empty))
		},
		"on each other's parents": func(c *h.Case) {
			c.Install(renders(c, "$ID-child", empty, "dependsOn: [$ID-other]"))
			c.Create("$ID-other", c.Serve(renders(c, "$ID-leaf", empty, "dependsOn: [$ID, $ID-child]")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			install(c)
			c.Operator("$ID-other").AwaitReady()
			c.Operator("$ID-leaf").AwaitReady()
			c.Kubectl("delete op $ID $ID-other --wait=false")
			c.AwaitGone("Operator $ID")
			c.AwaitGone("Operator $ID-other")
			c.Absent("Operator $ID-leaf", "Operator $ID-child")
		})
	}
}

func TestDependentOfARenderedDependentBlocksTheParent(t *testing.T) {
	c := env.Parallel(t)
	parent := c.Install(renders(c, "$ID-child", h.Templates(), "dependsOn: [$ID]").With(h.Job("before", h.Healthy, h.Hook("pre-delete", 0, ""))))
	c.Create("$ID-user", c.Serve(h.Templates()), "dependsOn: [$ID-child]").AwaitReady()
	c.Delete(parent.Ref())
	parent.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "$ID-user still depends")
	c.Absent("Job $ID/before")
	assert.Nil(t, c.Get("Operator $ID-child").GetDeletionTimestamp())
}

func TestPlanFollowsANewRenderedOperatorThatAdopts(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Install(h.Templates())
	c.Create("$ID-child", c.Serve(h.Templates(db.Instance("dropped", ""))), "deletionPolicy: Orphan").AwaitReady()
	c.Operator("$ID-child").Delete()
	destroyed, _ := previewUpgrade(c, renders(c, "$ID-child", h.Templates(), "adopt: true"))
	assert.Equal(t, []string{"Db $ID/dropped"}, destroyed)
}

func TestPlanFollowsARenderedOperatorThatStopsHoldingADeletionBack(t *testing.T) {
	c := env.Parallel(t)
	shared := h.Templates(db.CRD(""))
	base := c.Create("$ID-base", c.Serve(shared))
	base.AwaitReady()
	parent := c.Install(renders(c, "$ID-child", shared, "dependsOn: [$ID-base]"))
	c.Operator("$ID-child").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	c.Kubectl("label op $ID-base team=$ID")
	free := renders(c, "$ID-child", h.Templates())
	assertPlanDestroys(c, "users", "--prune -l team=$ID", h.OperatorYAML("$ID", c.Serve(free)))

	c.Delete(base.Ref())
	base.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "still depends")
	assertPlanDestroys(c, "users", "", h.OperatorYAML("$ID", c.Serve(free)))
	pending := parent.Use(free, "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan
	assert.Contains(t, pending.DataDestroyed, c.Expand("Db $ID/users (with the deletion of Operator $ID-base)"))
	assert.Contains(t, c.Plugin(2, "diff $ID --fail-on-data-loss"), c.Expand("Db $ID/users"))
}

func TestPendingPlanFollowsTheUpgradeOfARenderedOperator(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	parent := c.Install(renders(c, "$ID-child", h.Templates(db.Instance("dropped", ""))))
	c.Operator("$ID-child").AwaitReady()
	pending := parent.Use(renders(c, "$ID-child", h.Templates()), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan
	assert.Equal(t, []string{c.Expand("Db $ID/dropped (by what Operator $ID-child then does)")}, pending.DataDestroyed)
}

func TestUnapprovedChartCannotHaveCredentialsSent(t *testing.T) {
	c := env.Parallel(t)
	parent := c.Install(h.Templates())
	c.Apply(h.Object("v1", "Secret", "name: login, "+inID, "stringData: {username: a, password: b}"))
	parent.Use(renders(c, "$ID-child", h.Templates(), "secretRef: {name: login}"), "approval: Manual").
		Await(v1.StatePending, v1.ReasonAwaitingApproval, "What Operator $ID-child then does could not be planned")
}

func TestUnapprovedChartCannotHaveCredentialsSentForAReaderOfItsSibling(t *testing.T) {
	c := env.Parallel(t)
	parent := c.Install(h.Templates())
	c.Apply(h.Object("v1", "Secret", "name: login, "+inID, "stringData: {username: a, password: b}"))
	var sent atomic.Bool
	url := c.Handle(c.Expand("/$ID/private.tgz"), func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			sent.Store(true)
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	})
	bundle := renders(c, "$ID-supplier", h.Templates(databaseValues("true"))).With(h.OperatorYAML("$ID-reader", url, "secretRef: {name: login}", readsValues))
	parent.Use(bundle, "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval, "$ID-reader", "could not be planned")
	assert.False(t, sent.Load())
}

func TestPruneLeavesOutAKeptRenderedOperatorUntilAFileHasIt(t *testing.T) {
	c := env.Parallel(t)
	child := h.Object(v1.GroupVersion.String(), "Operator", "name: $ID-child, labels: {team: $ID}, "+h.Keep,
		"spec: {namespace: $ID, chartURL: '"+c.Serve(h.Templates(h.Claim("data")))+"'}")
	parent := c.Serve(h.Templates(child))
	c.Create("$ID", parent).AwaitReady()
	c.Operator("$ID-child").AwaitReady()
	const check = "plan -f - --fail-on-data-loss --prune -l team=$ID"
	c.Plugin(0, check, h.OperatorYAML("$ID", parent))

	c.Kubectl("apply -f", c.File("child.yaml", []byte(c.Expand(child))))
	assert.Contains(t, c.Plugin(2, check, h.OperatorYAML("$ID", parent)), c.Expand(claim("data")))
}

func TestPruneGoesByTheKustomizationOfAFolder(t *testing.T) {
	c := env.Parallel(t)
	file := h.Object(v1.GroupVersion.String(), "Operator", "name: $ID, labels: {team: $ID}", "spec: {namespace: $ID, chartURL: '"+c.Serve(h.Templates(h.Claim("data")))+"'}")
	c.Apply(file)
	c.Operator("$ID").AwaitReady()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"operator.yaml": file, "settings.yaml": settings,
		"Kustomization": "resources: [settings.yaml]",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(c.Expand(content)), 0o600))
	}
	const check = "plan --fail-on-data-loss --prune -l team=$ID "
	refused := c.TryPlugin(check + "-f " + dir)
	assert.Equal(t, 2, refused.Code)
	assert.Contains(t, refused.Stderr, "name its folder with -k")
	assert.Contains(t, c.Plugin(2, check+"-k "+dir), c.Expand(claim("data")))
}

func TestPendingPlanLearnsOfAnOperatorThatReadsItsConfigMap(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	supplying := func(wanted string) h.Chart {
		return h.Templates(h.Object("v1", "ConfigMap", "name: values", "data: {values.yaml: 'wanted: "+wanted+"'}"))
	}
	supplier := c.Install(supplying("true"))
	shown := supplier.Use(supplying("false"), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan
	assert.Empty(t, shown.DataDestroyed)

	reading := h.Templates("{{ if .Values.wanted }}\n" + db.Instance("optional", "") + "\n{{ end }}")
	c.Create("$ID-reader", c.Serve(reading), inID, "valuesFrom: [{name: values}]").AwaitReady()
	supplier.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Len(t, operator.Status.PendingPlan.DataDestroyed, 1)
	})
}

func TestPreviewOfOrphaningARenderedOperatorKnowsThatItComesBack(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Install(renders(c, "$ID-child", optionalDatabase))
	child := c.Operator("$ID-child")
	child.Edit("values: {database: true}", "deletionPolicy: Orphan").AwaitRevision(2)
	assertDestroys(c, child, "Db $ID/optional")
	assert.Contains(t, c.Plugin(0, "delete $ID-child --dry-run"), "will create it again")
	c.Delete(child.Ref())
	c.AwaitGone(db.Ref("$ID/optional"))
}

func TestProtectedChildHoldsWhatItsParentDependsOn(t *testing.T) {
	c := env.Parallel(t)
	storage := deployed(c, "$ID-storage", h.Templates(backup.CRD("")))
	parent := c.Install(renders(c, "$ID-child", h.Templates(db.CRD("")), "deletionPolicy: Protect"), "dependsOn: [$ID-storage]")
	c.Operator("$ID-child").AwaitReady()
	c.Apply(db.Instance("users", "", inID), backup.Instance("disk", "", inID))
	shown := c.Plugin(0, "delete $ID --dry-run")
	assert.Contains(t, shown, c.Expand("Db $ID/users (only if the policy is changed"))
	assert.Contains(t, shown, c.Expand("the deletion of Operator $ID-child waits until these instances have gone: Db $ID/users."))

	c.Delete(storage.Ref())
	c.Delete(parent.Ref())
	storage.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Operator $ID-child is part of a chart")
	c.Present(backup.Ref("$ID/disk"))
	c.Delete(db.Ref("$ID/users"))
	c.AwaitGone(storage.Ref())
}

func TestPlanKnowsThatADroppedMapTakesAPatchedValueAlong(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := h.Templates("{{ if (.Values.db).enabled }}\n" + db.Instance("optional", "") + "\n{{ end }}")
	bundle := c.Install(renders(c, "$ID-child", chart, "values: {logs: info, db: {version: 15} }"))
	c.Patch("Operator $ID-child", "spec: {values: {db: {enabled: true} } }")
	c.AwaitObject(db.Ref("$ID/optional"))

	destroyed, _ := previewUpgrade(c, renders(c, "$ID-child", chart, "values: {logs: info, db: {size: 1} }"))
	assert.Empty(t, destroyed, "the map stays")
	next := renders(c, "$ID-child", chart, "values: {logs: info}")
	destroyed, _ = previewUpgrade(c, next)
	assert.Equal(t, []string{"Db $ID/optional"}, destroyed)
	bundle.Use(next)
	c.AwaitGone(db.Ref("$ID/optional"))
}
