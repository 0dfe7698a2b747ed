package data

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These tests are about what goes with the existing object of a hook's name, when the hook runs.

func TestReplacedHookLeavesTheDataThatItOwns(t *testing.T) {
	t.Parallel()
	hook := h.ConfigMap("conf", "", h.Hook("pre-install,pre-upgrade,pre-delete", 0, ""))
	owned := []string{backup.Ref("$ID/nightly"), "ConfigMap $ID/password"}
	own := func(c *h.Case) {
		owner := ownedBy(c, "ConfigMap $ID/conf")
		c.Apply(backup.CRD(""), backup.Instance("nightly", "", inID, owner), h.ConfigMap("password", "", inID, h.Keep, owner))
	}
	t.Run("in a deletion under KeepResources", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(hook), "deletionPolicy: KeepResources")
		own(c)
		assertDestroys(c, operator)
		operator.Delete()
		assertSafe(c, owned...)
	})
	for name, part := range map[string]string{"kinds": db.CRD(""), "data": h.Claim("data")} {
		t.Run("in the upgrade of a release with "+name, func(t *testing.T) {
			c := env.Parallel(t)
			chart := h.Templates(hook, part)
			operator := c.Install(chart)
			own(c)
			destroyed, _ := previewUpgrade(c, chart.At("2.0.0"))
			assert.Empty(t, destroyed)
			operator.Use(chart.At("2.0.0")).AwaitRevision(2)
			assertSafe(c, owned...)
		})
	}
	t.Run("in an adoption from Helm", func(t *testing.T) {
		c := env.Parallel(t)
		chart := h.Templates(hook, settings)
		c.Helm("install $ID -n $ID --create-namespace", c.Serve(chart))
		own(c)
		destroyed, _ := previewUpgrade(c, chart, "adopt: true")
		assert.Empty(t, destroyed)
		c.Install(chart, "adopt: true")
		assertSafe(c, owned...)
	})
}

func TestHookIsNotReplacedWhileItsTokenIsKept(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Object("v1", "ServiceAccount", "name: job, "+h.Hook("pre-install,pre-upgrade,pre-delete", 0, "")),
		h.Object("v1", "Secret", "name: token, annotations: {helm.sh/resource-policy: keep, kubernetes.io/service-account.name: job}", "type: kubernetes.io/service-account-token"))
	operator := c.Install(chart, "deletionPolicy: KeepResources")
	before := c.Get("ServiceAccount $ID/job").GetUID()
	operator.Use(chart.At("2.0.0")).AwaitRevision(2)
	operator.Delete()
	assert.Equal(t, before, c.Get("ServiceAccount $ID/job").GetUID())
	c.Present("Secret $ID/token")
}

func TestPreviewNamesWhatADeleteHookAdopts(t *testing.T) {
	c := env.Parallel(t)
	hook := h.Hook("pre-delete", 0, "")
	c.Namespace()
	c.Apply(backup.CRD(""), backup.Instance("final", "", inID), h.Claim("backups", inID))
	operator := c.Install(h.Templates(settings, backup.Instance("final", "", hook), h.Claim("backups", hook)), "adopt: true")
	assertDestroys(c, operator, "Backup $ID/final", claim("backups"))
	operator.Delete()
	c.AwaitGone(backup.Ref("$ID/final"), claim("backups"))
}

func TestPreviewKnowsThatADeleteHookReplacesAKeptJob(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Object("v1", "Namespace", "name: $ID-jobs"), h.Job("backup", h.Healthy, "namespace: $ID-jobs", h.Hook("post-install,pre-delete", 0, ""))))
	c.Patch("Job $ID-jobs/backup", keepByHand)
	assertDestroys(c, operator, "Namespace $ID-jobs")
	operator.Delete()
	c.AwaitGone("Job $ID-jobs/backup")
}

func TestJobThatIsDeletedAfterItHasRunLeavesTheDataThatItOwns(t *testing.T) {
	t.Parallel()
	owned := []string{backup.Ref("$ID/nightly"), "ConfigMap $ID/password"}
	own := func(c *h.Case) {
		c.AwaitObject("Job $ID/seed")
		owner := ownedBy(c, "Job $ID/seed")
		c.Apply(backup.CRD(""), backup.Instance("nightly", "", inID, owner), h.ConfigMap("password", "", inID, h.Keep, owner))
		c.SetPods("seed", h.Healthy)
	}
	seed := func(event string) string { return h.Job("seed", h.Waiting, h.Hook(event, 0, "hook-succeeded")) }
	t.Run("in the upgrade of a release with data", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(h.Claim("data"))).Use(h.Templates(h.Claim("data"), seed("post-upgrade")))
		own(c)
		operator.AwaitRevision(2)
		assertSafe(c, owned...)
	})
	t.Run("in a deletion under KeepResources", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(seed("pre-delete")), "deletionPolicy: KeepResources")
		c.Delete(operator.Ref())
		own(c)
		c.AwaitGone(operator.Ref())
		assertSafe(c, owned...)
	})
	t.Run("when it stops being a hook", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(h.Job("seed", h.Healthy, h.Hook("post-install", 0, ""))), "recreate: true")
		owner := ownedBy(c, "Job $ID/seed")
		c.Apply(h.ConfigMap("password", "", inID, h.Keep, owner))
		operator.Use(h.Templates(strings.Replace(h.Job("seed", h.Healthy), "name: main", "name: other", 1))).AwaitRevision(2)
		operator.AwaitEvent("Recreated")
		assertSafe(c, "ConfigMap $ID/password")
	})
}

func TestReplacedJobLeavesWhatIsKept(t *testing.T) {
	t.Parallel()
	t.Run("in a rollback", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(h.Job("seed", h.Healthy, h.Hook("pre-install,pre-rollback", 0, ""))), once)
		c.Apply(h.ConfigMap("password", "", inID, h.Keep, ownedBy(c, "Job $ID/seed")))
		operator.Use(h.Templates(failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
		assertSafe(c, "ConfigMap $ID/password")
	})
	t.Run("because the Job is kept", func(t *testing.T) {
		c := env.Parallel(t)
		chart := h.Templates(h.Job("seed", h.Healthy, "annotations: {helm.sh/hook: 'post-install,post-upgrade', helm.sh/resource-policy: keep}"))
		operator := c.Install(chart)
		c.Apply(h.ConfigMap("password", "", inID, ownedBy(c, "Job $ID/seed")))
		operator.Use(chart.At("2.0.0")).AwaitRevision(2)
		assertSafe(c, "ConfigMap $ID/password")
	})
}

func TestPreviewKnowsThatADeleteHookCutsATie(t *testing.T) {
	t.Parallel()
	t.Run("of an instance to a kept claim", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(db.CRD(""), h.Job("backup", h.Healthy, h.Hook("post-install,pre-delete", 0, ""))))
		c.Apply(db.Instance("users", "", inID), h.Claim("backups", inID, h.Keep, ownedBy(c, "Job $ID/backup")))
		c.Patch("Job $ID/backup", "metadata: {"+ownedBy(c, db.Ref("$ID/users"))+"}")
		assertDestroys(c, operator, db.CRDRef(), "Db $ID/users")
		operator.Delete()
		c.Absent(db.CRDRef())
		assertSafe(c, claim("backups"))
	})
	t.Run("of a claim to a kept Job", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(h.Claim("data"), h.Job("backup", h.Healthy, "annotations: {helm.sh/hook: 'post-install,pre-delete', helm.sh/resource-policy: keep}")))
		c.Patch(claim("data"), "metadata: {"+ownedBy(c, "Job $ID/backup")+"}")
		assertDestroys(c, operator, claim("data"))
		operator.Delete()
		c.AwaitGone(claim("data"))
	})
}

func TestScaleDownOverrulesAHookThatHasSetWhenScaled(t *testing.T) {
	c := env.Parallel(t)
	set := strings.Replace(statefulSet("Retain", "db"), "whenDeleted", "whenScaled", 1)
	tune := h.Job("tune", h.Waiting, h.Hook("post-install", 0, ""))
	operator := c.Create("$ID", c.Serve(h.Templates(set, tune)))
	c.AwaitObject("Job $ID/tune")
	c.Patch("StatefulSet $ID/db", "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}")
	c.SetPods("tune", h.Healthy)
	operator.AwaitReady()
	operator.Use(h.Templates(strings.Replace(set, "replicas: 2", "replicas: 1", 1), tune)).AwaitRevision(2)
	assert.Equal(t, "Retain", c.Field("StatefulSet $ID/db", "spec.persistentVolumeClaimRetentionPolicy.whenScaled"))
	c.AwaitGone("Pod $ID/db-1")
	assertSafe(c, setClaims...)
}
