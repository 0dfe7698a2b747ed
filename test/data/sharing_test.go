package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// splitCharts installs a chart of CRDs and the chart of their operator, and gives them an instance.
func splitCharts(c *h.Case, operatorChart h.Chart, fields ...string) (crds, operator *h.Operator) {
	c.T.Helper()
	crds = c.Create("$ID-crds", c.Serve(h.Templates(db.CRD(""))))
	crds.AwaitReady()
	operator = c.Install(operatorChart, fields...)
	c.Apply(db.Instance("users", "", inID))
	return crds, operator
}

func TestProtectWaitsForInstancesOfAllItsKinds(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		chart  h.Chart
		fields []string
	}{
		"its role writes their status": {chart: h.Templates(operatesDbs)},
		"it skips their CRD":           {chart: h.Chart{CRDs: []string{db.CRD("")}}, fields: []string{"crds: Skip"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			_, operator := splitCharts(c, test.chart, append(test.fields, "deletionPolicy: Protect")...)
			_, left := previewDeletion(c, operator)
			assert.Equal(t, []string{"Db $ID/users"}, left)
			c.Delete(operator.Ref())
			operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Db $ID/users")

			// Only the CRDs that it brings are ever deleted.
			operator.Edit("deletionPolicy: Delete")
			c.AwaitGone(operator.Ref())
			c.Present(db.CRDRef(), db.Ref("$ID/users"))
		})
	}
}

func TestWildcardsAndFinalizersNameNoKind(t *testing.T) {
	c := env.Parallel(t)
	_, operator := splitCharts(c, h.Templates(h.Object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: $ID", `rules:
  - {apiGroups: ['*'], resources: ['*', '*/status', dbs/status], verbs: ['*']}
  - {apiGroups: [$ID.test], resources: ['*', dbs, dbs/finalizers], verbs: [update]}
  - {apiGroups: [$ID.test], resources: [dbs/status], verbs: [get]}`)), "deletionPolicy: Protect")
	operator.Delete()
}

func TestCRDsStayWhileAnotherOperatorOperatesThem(t *testing.T) {
	c := env.Parallel(t)
	crds, _ := splitCharts(c, h.Templates(operatesDbs))
	destroyed, left := previewDeletion(c, crds)
	assert.Empty(t, destroyed)
	assert.Empty(t, left)
	crds.Delete()
	c.Present(db.CRDRef(), db.Ref("$ID/users"))
}

func TestKeepInTheChartOfAnotherUserOfTheCRD(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]string{"the writer first": {"$ID-a", "$ID-b"}, "the writer last": {"$ID-b", "$ID-a"}} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Create("$ID-a", c.Serve(h.Templates(db.CRD(""), backup.CRD("")))).AwaitReady()
			c.Create("$ID-b", c.Serve(h.Templates(db.CRD("", h.Keep), db.Instance("kept", "", h.Keep)))).AwaitReady()
			c.Apply(db.Instance("users", "", inID))
			c.Kubectl("delete op", order...)
			c.Present(db.CRDRef(), db.Ref("$ID/kept"), db.Ref("$ID/users"))
		})
	}
}

func TestKeepOnTheCRDAloneOutlivesItsChart(t *testing.T) {
	c := env.Parallel(t)
	writer := c.Install(h.Templates(db.CRD("")))
	other := c.Create("$ID-b", c.Serve(h.Templates(db.CRD("", h.Keep))))
	other.AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	other.Delete()
	assertDestroys(c, writer)
	writer.Delete()
	c.Present(db.Ref("$ID/users"))
}

// The deletion of the CRDs' chart waits for its dependent, so what then happens to the data is decided by the second deletion.
func TestSecondDeletionDecidesForOneThatWaits(t *testing.T) {
	t.Parallel()
	for policy, destroyed := range map[string][]string{"KeepResources": nil, "Orphan": nil, "Delete": {db.CRDRef(), "Db $ID/users"}} {
		t.Run(policy, func(t *testing.T) {
			c := env.Parallel(t)
			crds, operator := splitCharts(c, h.Templates(operatesDbs), "dependsOn: [$ID-crds]", "deletionPolicy: "+policy)
			assertDestroys(c, crds, destroyed...)
			c.Delete(crds.Ref())
			crds.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "still depends")

			assertDestroys(c, operator, destroyed...)
			operator.Delete()
			c.AwaitGone(crds.Ref())
			assert.Equal(t, destroyed == nil, c.Find(t, db.CRDRef()) != nil)
		})
	}
}

func TestSharerThatKeepsItsInstancesSparesACRDThatTheWriterHasDropped(t *testing.T) {
	c := env.Parallel(t)
	writer := c.Install(h.Templates(db.CRD("")))
	sharer := c.Create("$ID-sharer", c.Serve(h.Templates(db.CRD(""))), "deletionPolicy: KeepResources", "dependsOn: [$ID]")
	sharer.AwaitReady()
	writer.Use(h.Templates(settings)).AwaitRevision(2)
	c.Apply(db.Instance("users", "", inID))
	c.Delete(writer.Ref())
	writer.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "still depends")

	assertDestroys(c, sharer)
	sharer.Delete()
	c.AwaitGone(writer.Ref())
	c.Present(db.Ref("$ID/users"))
}

// The rendered Operator's records still list the CRD that it installed, but its policy no longer protects the kind.
func TestOperatorThatHasDroppedACRDDoesNotSpareIt(t *testing.T) {
	c := env.Parallel(t)
	parent := c.Install(renders(c, "$ID-child", h.Templates(db.CRD("")), "deletionPolicy: KeepResources"))
	child := c.Operator("$ID-child")
	child.AwaitReady()
	dropped := renders(c, "$ID-child", h.Templates(settings), "deletionPolicy: KeepResources")
	parent.Use(dropped).AwaitRevision(2)
	child.AwaitRevision(2)
	parent.Use(dropped.With(db.CRD(""))).AwaitRevision(3)
	c.Apply(db.Instance("users", "", inID))

	assertDestroys(c, parent, db.CRDRef(), "Db $ID/users", "Operator $ID-child")
	parent.Delete()
	c.Absent(db.CRDRef())
}

func TestSharerWithoutAReleaseSparesACRD(t *testing.T) {
	c := env.Parallel(t)
	withCRD := h.Templates(db.CRD(""))
	writer := c.Install(withCRD)
	sharer := c.Create("$ID-sharer", c.Serve(withCRD), "deletionPolicy: KeepResources", "dependsOn: [$ID]", "approval: Manual")
	sharer.Await(v1.StatePending, v1.ReasonAwaitingApproval)
	c.Apply(db.Instance("users", "", inID))
	c.Delete(writer.Ref())
	writer.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "still depends")

	assertDestroys(c, sharer)
	sharer.Delete()
	c.AwaitGone(writer.Ref())
	c.Present(db.Ref("$ID/users"))
}

// An orphaning deletion waits for nobody, so it ends before the parent has deleted its child.
func TestSharerSparesACRDFromAnOperatorThatGoesWithItsParent(t *testing.T) {
	c := env.Parallel(t)
	withCRD := h.Templates(db.CRD(""))
	parent := c.Install(renders(c, "$ID-child", withCRD))
	c.Operator("$ID-child").AwaitReady()
	sharer := c.Create("$ID-sharer", c.Serve(withCRD), "deletionPolicy: Orphan", "dependsOn: [$ID]")
	sharer.AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	c.Delete(parent.Ref())
	parent.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "still depends")

	assertDestroys(c, sharer, "Operator $ID-child")
	sharer.Delete()
	c.AwaitGone(parent.Ref())
	c.Present(db.Ref("$ID/users"))
}
