package data

import (
	"fmt"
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
	refuses := h.Job("refuse", h.Failing, h.Hook("pre-delete", 0, ""))
	chart := h.Templates(db.CRD(""), refuses)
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
	t.Run("the policy becomes Delete after the hooks were skipped", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(chart.With(h.ClusterRole("$ID", finalizer)), "deletionPolicy: KeepResources")
		c.Apply(teamNamespace, db.Instance("users", "", inTeam))
		c.Delete("Namespace $ID")
		c.Kubectl("delete operator $ID --wait=false")
		operator.Await(v1.StateDeleting, v1.ReasonDeleting, "ClusterRole $ID")
		operator.Edit("deletionPolicy: Delete")
		assertBlocked(c, operator)
	})
	t.Run("the CRD is another Operator's", func(t *testing.T) {
		c := env.Parallel(t)
		definitions := c.Create("$ID-crds", c.Serve(h.Templates(db.CRD(""))), "namespace: $ID-crds")
		definitions.AwaitReady()
		operator := c.Install(h.Templates(operatesDbs, refuses), "dependsOn: [$ID-crds]")
		c.Apply(teamNamespace, db.Instance("users", "", inTeam))
		c.Delete("Namespace $ID")
		c.Kubectl("delete operator $ID-crds $ID --wait=false")
		assertBlocked(c, operator)
	})
	t.Run("a claim would go with its StatefulSet", func(t *testing.T) {
		c := env.Parallel(t)
		c.Apply(teamNamespace)
		operator := c.Install(h.Templates(statefulSet("Delete", "db", inTeam), refuses))
		c.Eventually(func(t *assert.CollectT) {
			if data := c.Find(t, "PersistentVolumeClaim $ID-team/data-db-0"); assert.NotNil(t, data) {
				assert.NotEmpty(t, data.GetOwnerReferences())
			}
		})
		c.Delete("Namespace $ID")
		c.Kubectl("delete operator $ID --wait=false")
		operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "pre-delete hooks cannot run", "data-db-0")
	})
	t.Run("the manager has begun to install again", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Create("$ID", c.Serve(chart.With(h.Job("prepare", h.Waiting, h.Hook("pre-install", 0, "")))))
		first := c.AwaitObject("Job $ID/prepare").GetUID()
		c.SetPods("prepare", h.Healthy)
		operator.AwaitReady()
		c.Apply(teamNamespace, db.Instance("users", "", inTeam))
		c.Delete("Namespace $ID")
		c.Eventually(func(t *assert.CollectT) {
			if job := c.Find(t, "Job $ID/prepare"); assert.NotNil(t, job) {
				assert.NotEqual(t, first, job.GetUID())
			}
		})
		c.Delete(operator.Ref())
		operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "pre-delete hooks cannot run", "Db $ID-team/users")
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
			for _, owner := range role.GetOwnerReferences() {
				assert.Equal(t, "kube-system", owner.Name, "the garbage collector has taken the other owners off")
			}
		}
	})

	c.Delete(db.Ref("$ID-team/users"))
	c.AwaitGone(operator.Ref(), "ClusterRole $ID")
	assertSafe(c, "ConfigMap $ID-team/kept")
}

func TestClusterRoleOutlastsAForegroundDeletionThatFollowsTheNamespace(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), h.ClusterRole("$ID")), "deletionPolicy: Protect")
	c.Apply(teamNamespace, db.Instance("users", "", inTeam, ownedBy(c, "ClusterRole $ID")), h.ConfigMap("hold", "", inID, finalizer))
	c.Delete("Namespace $ID")
	operator.Await(v1.StatePending, v1.ReasonNamespaceTerminating)
	// The garbage collector takes this reference off if the namespace is deleted in the foreground, but at a time of its own.
	c.Kubectl("patch clusterrole $ID --patch", fmt.Sprintf(`{"metadata": {"ownerReferences": [{"$patch": "delete", "uid": %q}]}}`,
		c.Kubectl("get namespace $ID -o jsonpath={.metadata.uid}")))

	c.Kubectl("delete operator $ID --cascade=foreground --wait=false")
	c.Eventually(func(t *assert.CollectT) {
		if now := c.Find(t, operator.Ref()); assert.NotNil(t, now) {
			assert.Equal(t, []string{v1.Finalizer}, now.GetFinalizers(), "the garbage collector has finished")
		}
	})
	c.Present("ClusterRole $ID", db.Ref("$ID-team/users"))
	c.Patch("ConfigMap $ID/hold", "metadata: {finalizers: null}")
}

func TestKeepOnASharedCRDOutlastsTheRecords(t *testing.T) {
	c := env.Parallel(t)
	writer := c.Create("$ID-writer", c.Serve(h.Templates(db.CRD(""))), "namespace: $ID-writer")
	writer.AwaitReady()
	operator := c.Install(h.Templates(db.CRD("", h.Keep)))
	c.Apply(teamNamespace, db.Instance("users", "", inTeam))
	writer.Delete()
	operator.Edit("suspend: true").Until(func(*assert.CollectT, *v1.Operator) {})
	c.Kubectl("delete secrets -n $ID -l owner=helm")
	assertDestroys(c, operator)
	c.Delete(operator.Ref())
	operator.Edit("suspend: false")
	c.AwaitGone(operator.Ref())
	assertSafe(c, db.CRDRef(), db.Ref("$ID-team/users"))
}
