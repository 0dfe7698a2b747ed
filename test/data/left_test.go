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

// boundTo lets the default account of the namespace $ID operate the kind db, in a namespace or, for "", everywhere.
func boundTo(namespace string) string {
	kind, metadata := "RoleBinding", "name: operator, namespace: "+namespace
	if namespace == "" {
		kind, metadata = "ClusterRoleBinding", "name: $ID"
	}
	return h.Object(rbac, kind, metadata, "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $ID}",
		"subjects: [{kind: ServiceAccount, name: default, namespace: $ID}]")
}

func TestUpgradeThatNarrowsTheOperatorsReachNamesTheInstancesBeyondIt(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(teamNamespace)
	roles, running := h.Templates(db.CRD(""), operatesDbs), h.Deployment("operator", h.Healthy)
	c.Install(roles.With(running, boundTo("")))
	c.Apply(db.Instance("ours", "", inID), db.Instance("theirs", "", inTeam))
	both := []string{"Db $ID-team/theirs", "Db $ID/ours"}
	for name, test := range map[string]struct {
		objects, left []string
	}{
		"both namespaces": {[]string{running, boundTo("$ID"), boundTo("$ID-team")}, nil},
		"one namespace":   {[]string{running, boundTo("$ID")}, both[:1]},
		"no binding":      {[]string{running}, both},
		"no replicas":     {[]string{strings.Replace(running, "replicas: 1", "replicas: 0", 1), boundTo("")}, both},
		"another account": {[]string{strings.Replace(running, "restartPolicy:", "serviceAccountName: webhook, restartPolicy:", 1), boundTo("")}, both},
	} {
		_, left := previewUpgrade(c, roles.With(test.objects...))
		assert.Equal(t, test.left, left, name)
	}
}

func TestLeavingAFailedRevisionNamesTheInstancesOfItsKinds(t *testing.T) {
	c := env.Parallel(t)
	first := h.Templates(settings)
	operator := c.Install(first, "rollback: false", once)
	operator.Use(first.With(db.CRD(""), operatesDbs, failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed)
	c.Apply(db.Instance("users", "", inID))
	_, left := previewUpgrade(c, first.At("3.0.0"), "rollback: false", once)
	assert.Equal(t, []string{"Db $ID/users"}, left)
	assert.Contains(t, c.Plugin(0, "rollback $ID 1 --dry-run"), c.Expand("Left without an operator\n  - Db $ID/users"))
}

func TestOperatorThatCannotWorkStandsInForNone(t *testing.T) {
	t.Parallel()
	running := h.Deployment("second", h.Healthy)
	for name, test := range map[string]struct {
		definition     string
		other, changed h.Chart
	}{
		"it is scaled to 0":          {definition: db.CRD(""), other: h.Templates(operatesDbs, strings.Replace(running, "replicas: 1", "replicas: 0", 1))},
		"it has only a RoleBinding":  {definition: clusterScoped(db.CRD("")), other: h.Templates(operatesDbs, running, boundTo("$ID"))},
		"its upgrade drops its pods": {db.CRD(""), h.Templates(operatesDbs, running), h.Templates(operatesDbs)},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			pruned := deployed(c, "$ID-pruned", h.Templates(test.definition, operatesDbs, h.Deployment("first", h.Healthy)), "deletionPolicy: KeepResources")
			c.Install(test.other)
			c.Apply(db.Instance("users", "", inID))
			files := "# No other Operator is selected."
			if test.changed.Templates != nil {
				files = h.OperatorYAML("$ID", c.Serve(test.changed))
			}
			var plans []preview
			require.NoError(t, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json "+pruning(c, pruned), files)), &plans))
			assert.Len(t, plans[len(plans)-1].LeftWithoutOperator, 1)
		})
	}
}
