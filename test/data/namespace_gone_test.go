package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// In these tests somebody deletes the release namespace along with the Operator.

const inTeam = "namespace: $ID-team"

var teamNamespace = h.Object("v1", "Namespace", "name: $ID-team")

func TestDeletingTheNamespaceDoesNotGetAroundAPreDeleteHook(t *testing.T) {
	t.Parallel()
	chart := h.Templates(db.CRD(""), h.Job("refuse", h.Failing, h.Hook("pre-delete", 0, "")))
	assertBlocked := func(c *h.Case, operator *h.Operator) {
		operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "pre-delete hooks cannot run", "Db $ID-team/users")
		c.AwaitGone("Namespace $ID")
		c.Present(db.Ref("$ID-team/users"))
	}
	t.Run("the namespace goes first", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(chart)
		c.Apply(teamNamespace, db.Instance("users", "", inTeam))
		c.Delete("Namespace $ID")
		c.Kubectl("delete operator $ID --wait=false")
		assertBlocked(c, operator)
		operator.Edit("deletionPolicy: KeepResources")
		c.AwaitGone(operator.Ref())
		assertSafe(c, db.Ref("$ID-team/users"))
	})
	t.Run("the hook has refused", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(chart, "retry: {maxAttempts: 1, coolDown: 1s}")
		c.Apply(teamNamespace, db.Instance("users", "", inTeam))
		c.Delete(operator.Ref())
		operator.Await(v1.StateDeleting, v1.ReasonHookFailed)
		c.Delete("Namespace $ID")
		assertBlocked(c, operator)
		operator.Edit("disableHooks: true")
		c.AwaitGone(operator.Ref(), db.CRDRef())
	})
	t.Run("all data is in the namespace", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(chart)
		c.Apply(db.Instance("users", "", inID))
		c.Delete("Namespace $ID")
		c.Kubectl("delete operator $ID --wait=false")
		c.AwaitGone(operator.Ref(), db.CRDRef())
	})
}

func TestClusterRoleOutlastsTheNamespaceWhileAForegroundDeletionWaits(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), h.ClusterRole("$ID")), "deletionPolicy: Protect")
	c.Apply(teamNamespace, db.Instance("users", "", inTeam), h.ConfigMap("kept", "", inTeam, h.Keep, ownedBy(c, "ClusterRole $ID")))
	c.Kubectl("delete operator $ID --cascade=foreground --wait=false")
	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)
	c.Delete("Namespace $ID")
	c.AwaitGone("Namespace $ID")
	c.Eventually(func(t *assert.CollectT) {
		if role := c.Find(t, "ClusterRole $ID"); assert.NotNil(t, role) {
			assert.Len(t, role.GetOwnerReferences(), 1, "the garbage collector has taken the other owners off")
		}
	})

	c.Delete(db.Ref("$ID-team/users"))
	c.AwaitGone(operator.Ref(), "ClusterRole $ID")
	assertSafe(c, "ConfigMap $ID-team/kept")
}
