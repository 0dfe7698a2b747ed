package data

import (
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

var inForeground = client.PropagationPolicy(metav1.DeletePropagationForeground)

func awaitCollector(operator *h.Operator) {
	operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Equal(t, []string{v1.Finalizer}, operator.Finalizers)
	})
}

func TestBlockedForegroundDeletionOutlastsItsNamespace(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(clusterScoped(db.CRD("")), db.Instance("$ID", ""), h.ClusterRole("$ID")), "deletionPolicy: Protect")
	c.Apply(db.Instance("$ID-users", ""))
	c.Delete(operator.Ref(), inForeground)
	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)
	assertSafe(c, db.Ref("$ID"))

	awaitCollector(operator)
	c.Delete("Namespace $ID")
	c.AwaitGone("Namespace $ID")
	assertSafe(c, db.Ref("$ID"))
}

// These need a manager of their own, to stop it or to take its CRD.
func TestWithTheManagerAtStake(t *testing.T) {
	t.Parallel()
	own := h.New(t, h.Options{})

	t.Run("orphaning a blocked foreground deletion while it is down", func(t *testing.T) {
		c := own.Case(t)
		operator := c.Install(h.Templates(settings, db.CRD("")))
		dependent := c.Create("$ID-dependent", c.Serve(h.Templates()), "dependsOn: [$ID]")
		c.Apply(db.Instance("users", "", inID))
		c.Delete(operator.Ref(), inForeground)
		awaitCollector(operator)
		operator.Retry().Await(v1.StateDeleting, v1.ReasonDeletionBlocked)

		c.Manager.Kill()
		c.Kubectl("delete op $ID --cascade=orphan --wait=false")
		c.Eventually(func(t *assert.CollectT) { assert.Equal(t, []string{v1.Finalizer}, operator.Get().Finalizers) })
		dependent.Edit("dependsOn: null")
		require.NoError(t, c.StartManager(t.Context()))
		c.AwaitGone(operator.Ref())
		c.Present(db.Ref("$ID/users"), "ConfigMap $ID/settings")
	})

	t.Run("deleting the namespace and the Operator in the foreground while it is down", func(t *testing.T) {
		c := own.Case(t)
		operator := c.Install(h.Templates(clusterScoped(db.CRD("")), db.Instance("$ID", "")), "deletionPolicy: Protect")
		c.Manager.Kill()
		c.Delete("Namespace $ID", inForeground)
		c.Delete(operator.Ref(), inForeground)
		c.AwaitGone("Namespace $ID")
		c.Eventually(func(t *assert.CollectT) { assert.Equal(t, []string{v1.Finalizer}, operator.Get().Finalizers) })
		require.NoError(t, c.StartManager(t.Context()))
		c.AwaitGone(operator.Ref())
		assertSafe(c, db.Ref("$ID"))
	})

	t.Run("a sharer that was applied while it was down", func(t *testing.T) {
		c := own.Case(t)
		shared := h.Templates(db.CRD(""))
		operator := c.Install(shared)
		c.Apply(db.Instance("users", "", inID))
		c.Manager.Kill()
		c.Create("$ID-sharer", c.Serve(shared))
		c.Delete(operator.Ref())
		require.NoError(t, c.StartManager(t.Context()))
		c.AwaitGone(operator.Ref())
		c.Present(db.Ref("$ID/users"))
	})

	// Only the records know that the release had the kind of the kept instance.
	t.Run("a restart after the records have gone deletes nothing more", func(t *testing.T) {
		c := own.Case(t)
		chart := h.Templates(db.CRD("", h.Keep), db.Instance("own", ""))
		operator := c.Install(chart.With(backup.CRD("")))
		operator.Use(chart).AwaitRevision(2)
		var restarted atomic.Bool
		const finalized = "object.metadata.name == '$ID' && !has(object.metadata.finalizers) && has(object.metadata.deletionTimestamp)"
		holds := c.ValidatingWebhook("operators", finalized, func(*unstructured.Unstructured) string {
			if restarted.Load() {
				return ""
			}
			return "not before the restart"
		})
		c.Apply(holds.Service, holds.Configuration)
		c.Apply(backup.Instance("users", "", inID, h.Keep))
		assertDestroys(c, operator)

		c.Delete(operator.Ref())
		c.AwaitGone("Secret $ID/sh.helm.release.v1.$ID.v2")
		c.Manager.Kill()
		restarted.Store(true)
		require.NoError(t, c.StartManager(t.Context()))
		c.AwaitGone(operator.Ref())
		c.Present(db.Ref("$ID/own"))
	})

	t.Run("previews know its default policy", func(t *testing.T) {
		c := own.Case(t)
		c.Manager.Kill()
		require.NoError(t, c.StartManager(t.Context(), "--default-deletion-policy=KeepResources"))
		operator := c.Install(h.Templates(h.Claim("data")))
		assertDestroys(c, operator)

		// The manager no longer writes the status of an Operator that only another finalizer holds.
		held := c.Create("$ID-held", c.Serve(h.Templates(settings)))
		held.AwaitReady()
		c.Patch(held.Ref(), "metadata: {finalizers: [example.test/hold, "+v1.Finalizer+"]}")
		c.Delete(held.Ref())
		c.Eventually(func(t *assert.CollectT) { assert.Len(t, c.Find(t, held.Ref()).GetFinalizers(), 1) })
		c.Manager.Kill()
		require.NoError(t, c.StartManager(t.Context()))
		operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
			assert.Empty(t, operator.Status.DefaultDeletionPolicy)
		})
		assertDestroys(c, operator, claim("data"))
	})

	t.Run("a deletion keeps the default policy under which it began", func(t *testing.T) {
		c := own.Case(t)
		c.Manager.Kill()
		require.NoError(t, c.StartManager(t.Context(), "--default-deletion-policy=Protect"))
		operator := c.Install(h.Templates(db.CRD(""), h.Claim("data")))
		c.Apply(db.Instance("users", "", inID))
		c.Delete(operator.Ref())
		operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked)
		c.Manager.Kill()
		require.NoError(t, c.StartManager(t.Context()))
		assertDestroys(c, operator)
		c.Delete(db.Ref("$ID/users"))
		c.AwaitGone(operator.Ref())
		assertSafe(c, db.CRDRef(), claim("data"))
	})

	t.Run("without records, what an earlier Operator of the same name has left stays", func(t *testing.T) {
		c := own.Case(t)
		c.Apply(teamNamespace)
		c.Install(h.Templates(h.Claim("left", inTeam)), "deletionPolicy: KeepResources").Delete()
		// Creation times have whole seconds.
		time.Sleep(time.Until(c.Get("PersistentVolumeClaim $ID-team/left").GetCreationTimestamp().Add(time.Second)))
		operator := c.Install(h.Templates(h.Claim("data", inTeam)))
		c.Manager.Kill()
		c.Kubectl("delete secrets -n $ID -l owner=helm")
		c.Delete(operator.Ref())
		require.NoError(t, c.StartManager(t.Context()))
		c.AwaitGone(operator.Ref(), "PersistentVolumeClaim $ID-team/data")
		assertSafe(c, "PersistentVolumeClaim $ID-team/left")
	})

	t.Run("deleting the Operator that has adopted its CRD", func(t *testing.T) {
		c := own.Case(t)
		definition, err := os.ReadFile("../../charts/operator-manager/crds/operatorcontroller.kubeplus_operators.yaml")
		require.NoError(t, err)
		other := c.Create("$ID-other", c.Serve(h.Templates(db.CRD(""))), "deletionPolicy: Delete")
		c.Apply(db.Instance("users", "", "namespace: default"))
		manager := c.Install(h.Chart{CRDs: []string{string(definition)}}, "adopt: true", "deletionPolicy: Delete")

		assertDestroys(c, manager)
		manager.Delete()
		other.AwaitReady()
		c.Present(other.Ref(), db.Ref("default/users"), "CustomResourceDefinition operators.operatorcontroller.kubeplus")
	})
}

func TestDataOutsideTheReleaseNamespaceOutlastsBothOwners(t *testing.T) {
	c := env.Parallel(t)
	const elsewhere = "namespace: $ID-data"
	c.Apply(h.Object("v1", "Namespace", "name: $ID-data"))
	operator := c.Install(h.Templates(db.CRD(""), db.Instance("main", "", elsewhere), statefulSet("Delete", "db", elsewhere), h.ClusterRole("$ID")), "deletionPolicy: KeepResources")
	operator.Edit("suspend: true").AwaitCondition(v1.ConditionReady, metav1.ConditionFalse, v1.ReasonSuspended)
	c.Delete("Namespace $ID")
	c.AwaitGone("Namespace $ID")

	c.Delete(operator.Ref(), inForeground)
	awaitCollector(operator)
	c.Present(db.Ref("$ID-data/main"), "StatefulSet $ID-data/db")
	operator.Edit("suspend: false")
	c.AwaitGone(operator.Ref())
	assertSafe(c, db.Ref("$ID-data/main"), "PersistentVolumeClaim $ID-data/data-db-0")
}

func TestPreviewKnowsThatANamespacedOwnerTakesNothingClusterScopedAlong(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD("")))
	c.Apply(db.Instance("users", "", inID))
	c.Apply(h.Object("v1", "Namespace", "name: $ID-team, "+ownedBy(c, db.Ref("$ID/users"))))
	assertDestroys(c, operator, db.CRDRef(), "Db $ID/users")
	operator.Delete()
	assert.Nil(t, c.Get("Namespace $ID-team").GetDeletionTimestamp())
}
