package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

	h "github.com/operatormanager/operator-manager/test/harness"
)

const rbac = "rbac.authorization.k8s.io/v1"

func TestOperatorOfAnotherNamespaceLooksAfterOnlyThat(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(db.CRD(""), h.Object(rbac, "Role", "name: operator", "rules: [{apiGroups: [$ID.test], resources: [dbs, dbs/status], verbs: [update]}]"),
		h.Object(rbac, "RoleBinding", "name: operator", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}", "subjects: [{kind: ServiceAccount, name: operator}]"))
	operator := c.Install(chart)
	c.Create("$ID-other", c.Serve(chart), "namespace: $ID-other").AwaitReady()
	c.Apply(db.Instance("ours", "", inID), db.Instance("theirs", "", "namespace: $ID-other"))

	_, left := previewUpgrade(c, h.Templates(settings))
	assert.Equal(t, []string{"Db $ID/ours"}, left, "an upgrade")
	_, left = previewDeletion(c, operator)
	assert.Equal(t, []string{"Db $ID/ours"}, left, "a deletion")
	operator.Delete()
	operator.AwaitEvent("Warning LeftWithoutOperator", "Db $ID/ours.")
}

func TestUpgradeThatDropsAnOperatorWithAWildcardRoleNamesItsInstances(t *testing.T) {
	c := env.Parallel(t)
	role := h.Object(rbac, "ClusterRole", "name: $ID", "rules: [{apiGroups: [$ID.test], resources: ['*'], verbs: [update]}]")
	c.Install(h.Templates(db.CRD(""), role, h.Deployment("operator", h.Healthy)))
	c.Apply(db.Instance("users", "", inID))
	for _, next := range []h.Chart{h.Templates(db.CRD("")), h.Templates(db.CRD(""), h.Deployment("other", h.Healthy))} {
		_, left := previewUpgrade(c, next)
		assert.Equal(t, []string{"Db $ID/users"}, left)
	}
}

func TestSkippingACRDMakesNoOperator(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	idle := h.Templates(db.CRD(""))
	operator := c.Install(idle.With(operatesDbs, h.Deployment("operator", h.Healthy)), "crds: Skip")
	c.Create("$ID-idle", c.Serve(idle), "crds: Skip").AwaitReady()
	c.Apply(db.Instance("users", "", inID))

	_, left := previewUpgrade(c, idle, "crds: Skip")
	assert.Equal(t, []string{"Db $ID/users"}, left, "an upgrade")
	_, left = previewDeletion(c, operator)
	assert.Equal(t, []string{"Db $ID/users"}, left, "a deletion")
}

func TestRolesWithoutAWorkloadAreNoOperator(t *testing.T) {
	c := env.Parallel(t)
	roles := h.Templates(db.CRD(""), operatesDbs)
	operator := c.Install(roles.With(h.Deployment("operator", h.Healthy)), "deletionPolicy: KeepResources")
	c.Create("$ID-roles", c.Serve(roles), "namespace: $ID-roles").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	_, left := previewUpgrade(c, roles)
	assert.Equal(t, []string{"Db $ID/users"}, left, "an upgrade")
	_, left = previewDeletion(c, operator)
	assert.Equal(t, []string{"Db $ID/users"}, left, "a deletion")
}
