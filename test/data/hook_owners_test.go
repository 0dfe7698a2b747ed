package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
