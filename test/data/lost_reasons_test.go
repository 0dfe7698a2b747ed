package data

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// In these tests the reason for which something stays goes away between the preview and the deletion.

func TestBelatedRollbackDeletesNoCustomResource(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD("")), once, "rollback: false")
	operator.Use(h.Templates(db.CRD(""), db.Instance("own", ""), settings, failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed)
	c.Apply(db.Instance("made", "", inID, ownedBy(c, "ConfigMap $ID/settings")))

	operator.Edit("rollback: true").Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
	c.Absent("ConfigMap $ID/settings")
	assertSafe(c, db.Ref("$ID/own"), db.Ref("$ID/made"))
}

func TestPendingPlanLearnsThatAKeepHasGone(t *testing.T) {
	c := env.Parallel(t)
	c.Patience += time.Minute
	c.Apply(db.CRD(""))
	operator := c.Install(h.Templates(db.Instance("own", "")))
	c.Patch(db.Ref("$ID/own"), keepByHand)
	window, _ := h.ClosedWindow()
	assert.Empty(t, operator.Use(h.Templates(), window).Await(v1.StatePending, v1.ReasonAwaitingWindow).Status.PendingPlan.DataDestroyed)

	c.Patch(db.Ref("$ID/own"), "metadata: {annotations: {operatorcontroller.kubeplus/keep: null}}")
	operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
		require.NotNil(t, operator.Status.PendingPlan)
		assert.Len(t, operator.Status.PendingPlan.DataDestroyed, 1)
	})
}

func TestNamespaceAndVolumeStayWhenTheirDataGoesDuringTheDeletion(t *testing.T) {
	t.Parallel()
	chart := h.Templates(db.CRD(""), h.Object("v1", "Namespace", "name: $ID-data"), h.Object("v1", "PersistentVolume", "name: $ID",
		"spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, storageClassName: $ID, hostPath: {path: /nonexistent}, claimRef: {namespace: $ID-data, name: data}}"))
	begin := func(c *h.Case, chart h.Chart, instance string) *h.Operator {
		operator := c.Install(chart)
		c.Apply(instance, h.ConfigMap("owner", "", "namespace: $ID-data"))
		c.Apply(h.Claim("data", "namespace: $ID-data", ownedBy(c, "ConfigMap $ID-data/owner")))
		assertDestroys(c, operator, db.CRDRef(), "Db $ID/users")
		c.Delete(operator.Ref())
		return operator
	}
	loseClaim := func(c *h.Case) {
		c.Delete("PersistentVolumeClaim $ID-data/data")
		c.AwaitGone("PersistentVolumeClaim $ID-data/data")
	}
	assertStay := func(c *h.Case, operator *h.Operator) {
		c.AwaitGone(operator.Ref())
		assert.Nil(c.T, c.Get("Namespace $ID-data").GetDeletionTimestamp())
		assert.Nil(c.T, c.Get("PersistentVolume $ID").GetDeletionTimestamp())
	}
	t.Run("an operator deletes it", func(t *testing.T) {
		c := env.Parallel(t)
		operator := begin(c, chart, db.Instance("users", "", inID, finalizer))
		c.Eventually(func(t *assert.CollectT) { assert.NotNil(t, c.Find(t, db.Ref("$ID/users")).GetDeletionTimestamp()) })
		loseClaim(c)
		c.Patch(db.Ref("$ID/users"), "metadata: {finalizers: null}")
		assertStay(c, operator)
	})
	t.Run("a hook deletes it", func(t *testing.T) {
		c := env.Parallel(t)
		operator := begin(c, chart.With(h.Job("clean", h.Waiting, h.Hook("pre-delete", 0, ""))), db.Instance("users", "", inID))
		c.AwaitObject("Job $ID/clean")
		loseClaim(c)
		c.SetPods("clean", h.Healthy)
		assertStay(c, operator)
	})
}

func TestPreviewKnowsThatATakenObjectIsUntiedFromTheNamespace(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""), teamNamespace)
	taken := db.Instance("own", "", inTeam)
	operator := c.Install(h.Templates(h.Object("v1", "Namespace", "name: $ID"), taken), "adopt: true")
	c.Helm("install other -n $ID-team --take-ownership", c.Serve(h.Templates(taken)))
	assertDestroys(c, operator, "Namespace $ID")
	operator.Delete()
	assertSafe(c, db.Ref("$ID-team/own"))
}

func TestPlanKnowsThatAReplacedJobOwnsNothing(t *testing.T) {
	t.Parallel()
	hook := h.Job("seed", h.Healthy, h.Hook("pre-install,pre-upgrade", 0, ""))
	job := h.Job("seed", h.Healthy)
	for name, jobs := range map[string][2]string{"as a hook": {hook, hook}, "by recreate": {job, strings.Replace(job, "image: ", "image: other-", 1)}} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(backup.CRD(""))
			c.Install(h.Templates(db.CRD(""), jobs[0], settings))
			c.Apply(backup.Instance("made", "", inID, ownedBy(c, "ConfigMap $ID/settings", "Job $ID/seed")))
			destroyed, _ := previewUpgrade(c, h.Templates(db.CRD(""), jobs[1]), "recreate: true")
			assert.Equal(t, []string{"Backup $ID/made"}, destroyed)
		})
	}
}

func TestPruneKnowsThatItTakesAnotherUpgradesReasonToLeaveAnInstance(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	pruned := c.Create("$ID-pruned", c.Serve(h.Templates(settings)))
	pruned.AwaitReady()
	c.Kubectl("label operator $ID-pruned team=$ID")
	c.Install(h.Templates(db.Instance("own", "")), "deletionPolicy: Protect")
	c.Patch("ConfigMap $ID/settings", "metadata: {"+ownedBy(c, db.Ref("$ID/own"))+"}")
	file := h.OperatorYAML("$ID", c.Serve(h.Templates()), "deletionPolicy: Protect")
	c.Plugin(1, "plan -f - --fail-on-data-loss", file)
	assert.Contains(t, c.Plugin(2, "plan -f - --fail-on-data-loss --prune -l team=$ID", file), c.Expand("Db $ID/own (if the other Operators have removed"))
}

func TestCopyWithAnotherOwnerDoesNotGoUnnamed(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), settings))
	c.Apply(h.ConfigMap("part", "", inID, finalizer, ownedBy(c, "ConfigMap $ID/settings")))
	c.Apply(h.Claim("copy", inID, "labels: {"+v1.OperatorLabel+": $ID}", ownedBy(c, operator.Ref(), "Namespace $ID", "ConfigMap $ID/part")))
	assertDestroys(c, operator, db.CRDRef())
	operator.Delete()
	c.Delete("ConfigMap $ID/part")
	c.Patch("ConfigMap $ID/part", "metadata: {finalizers: null}")
	c.Eventually(func(t *assert.CollectT) {
		if data := c.Find(t, claim("copy")); assert.NotNil(t, data) && assert.Len(t, data.GetOwnerReferences(), 1) {
			assert.Equal(t, "Namespace", data.GetOwnerReferences()[0].Kind)
		}
	})
}

func TestOperatorIsStoppedBeforeItsDeploymentLetsGoOfData(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*h.Case, *h.Operator){
		"a deletion": func(c *h.Case, operator *h.Operator) { c.Delete(operator.Ref()) },
		"an upgrade": func(_ *h.Case, operator *h.Operator) { operator.Use(h.Templates(settings)) },
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(h.Deployment("operator", h.Healthy)), "deletionPolicy: KeepResources")
			owner, pod := ownedBy(c, "Deployment $ID/operator"), "Pod $ID/"+c.Kubectl("get pods -n $ID -o jsonpath={.items[0].metadata.name}")
			c.Apply(h.Claim("data", inID, owner))
			// The finalizer stands for the time that a real pod takes to stop.
			c.Patch(pod, "metadata: {"+finalizer+"}")

			remove(c, operator)
			c.Eventually(func(t *assert.CollectT) { assert.NotNil(t, c.Find(t, pod).GetDeletionTimestamp()) })
			c.Present("Deployment $ID/operator")
			c.Patch(claim("data"), "metadata: {"+owner+"}")
			c.Patch(pod, "metadata: {finalizers: null}")
			c.AwaitGone("Deployment $ID/operator")
			assertSafe(c, claim("data"))
		})
	}
}

func TestStoppedOperatorRunsAgainIfItStaysAfterAll(t *testing.T) {
	t.Parallel()
	for name, spare := range map[string]func(*h.Case, *h.Operator){
		"it is kept":             func(c *h.Case, _ *h.Operator) { c.Patch("Deployment $ID/operator", keepByHand) },
		"the deletion is undone": func(_ *h.Case, operator *h.Operator) { operator.Edit("deletionPolicy: Orphan") },
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(h.Deployment("operator", h.Healthy)), "deletionPolicy: KeepResources")
			pod := "Pod $ID/" + c.Kubectl("get pods -n $ID -o jsonpath={.items[0].metadata.name}")
			c.Apply(h.Claim("data", inID, ownedBy(c, "Deployment $ID/operator")))
			c.Patch(pod, "metadata: {"+finalizer+"}")
			c.Delete(operator.Ref())
			c.Eventually(func(t *assert.CollectT) { assert.NotNil(t, c.Find(t, pod).GetDeletionTimestamp()) })

			spare(c, operator)
			c.AwaitGone(operator.Ref())
			assert.EqualValues(t, 1, c.Field("Deployment $ID/operator", "spec.replicas"))
			assert.NotContains(t, c.Get("Deployment $ID/operator").GetAnnotations(), "operatorcontroller.kubeplus/stop")
		})
	}
}

func TestStoppedOperatorRunsAgainIfTheNextChartHasIt(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Deployment("operator", h.Healthy))
	operator := c.Install(chart, "rollback: false")
	pod := "Pod $ID/" + c.Kubectl("get pods -n $ID -o jsonpath={.items[0].metadata.name}")
	c.Apply(h.Claim("data", inID, ownedBy(c, "Deployment $ID/operator")))
	c.Patch(pod, "metadata: {"+finalizer+"}")
	operator.Use(h.Templates(settings))
	c.Eventually(func(t *assert.CollectT) { assert.NotNil(t, c.Find(t, pod).GetDeletionTimestamp()) })

	operator.Use(chart.At("3.0.0")).AwaitReady()
	assert.EqualValues(t, 1, c.Field("Deployment $ID/operator", "spec.replicas"))
	assert.NotContains(t, c.Get("Deployment $ID/operator").GetAnnotations(), "operatorcontroller.kubeplus/stop")
}

func TestWaivedWindowDestroysOnlyWhatThePendingPlanListed(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	operator := c.Install(h.Templates(db.Instance("own", ""), db.Instance("listed", "")))
	c.Patch(db.Ref("$ID/own"), keepByHand)
	window, _ := h.ClosedWindow()
	pending := operator.Use(h.Templates(), window).Await(v1.StatePending, v1.ReasonAwaitingWindow).Status.PendingPlan
	require.Len(t, pending.DataDestroyed, 1)

	c.Patch(db.Ref("$ID/own"), "metadata: {annotations: {operatorcontroller.kubeplus/keep: null}}")
	c.Patch(operator.Ref(), "metadata: {annotations: {"+v1.WaiveWindowAnnotation+": '"+pending.ID+"'}}")
	operator.AwaitRevision(2)
	c.Absent(db.Ref("$ID/listed"))
	assertSafe(c, db.Ref("$ID/own"))
}
