package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

const keptByUser = "annotations: {operatorcontroller.kubeplus/keep: 'true'}"

func TestReleaseWithDataAndNoKindsIsSearched(t *testing.T) {
	t.Parallel()
	for _, act := range []string{"upgrade", "deletion"} {
		t.Run(act, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(h.Claim("data"), settings))
			c.Apply(h.ConfigMap("password", "", inID, keptByUser, ownedBy(c, "ConfigMap $ID/settings")))
			if act == "upgrade" {
				operator.Use(h.Templates(h.Claim("data"))).AwaitRevision(2)
				assertSafe(c, "ConfigMap $ID/password")
			} else {
				operator.Delete()
				assertSafe(c, "ConfigMap $ID/settings")
			}
		})
	}
}

func TestDataThatOwnsAKeptObjectStays(t *testing.T) {
	t.Parallel()
	for name, owner := range map[string]struct{ template, ref, namespace string }{
		"CRD":       {db.CRD(""), db.CRDRef(), "$ID-elsewhere"},
		"Namespace": {h.Object("v1", "Namespace", "name: $ID-own"), "Namespace $ID-own", "$ID-elsewhere"},
		"claim":     {h.Claim("data"), claim("data"), "$ID"},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(owner.template))
			c.Apply(h.Object("v1", "Namespace", "name: $ID-elsewhere"), h.ConfigMap("password", "", "namespace: "+owner.namespace, keptByUser, ownedBy(c, owner.ref)))
			assertDestroys(c, operator)
			operator.Delete()
			assert.Nil(t, c.Get(owner.ref).GetDeletionTimestamp())
		})
	}
}

func TestPreviewKnowsWhatDeleteHooksKeep(t *testing.T) {
	t.Parallel()
	kept := func(event string) string {
		return "annotations: {helm.sh/hook: " + event + ", helm.sh/resource-policy: keep}"
	}
	t.Run("the CRD of a post-delete hook", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(backup.CRD(""), backup.Instance("last", "", kept("post-delete"))))
		assertDestroys(c, operator)
		operator.Delete()
		c.Present(backup.Ref("$ID/last"))
	})
	t.Run("the Namespace of a claim", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(h.Object("v1", "Namespace", "name: $ID-own"), h.Claim("dump", "namespace: $ID-own", kept("pre-delete"))))
		assertDestroys(c, operator)
		operator.Delete()
		assert.Nil(t, c.Get("Namespace $ID-own").GetDeletionTimestamp())
	})
	t.Run("an instance beside a kept one", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(db.CRD(""), db.Instance("last", "", h.Hook("pre-delete", 0, ""))))
		c.Apply(db.Instance("users", "", inID, keptByUser))
		assertDestroys(c, operator)
		operator.Delete()
		c.Present(db.Ref("$ID/last"))
	})
}

func TestPlanKnowsThatTheUpgradeKeepsAnOwner(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	operator := c.Install(h.Templates(settings, db.Instance("part", "")))
	c.Patch(db.Ref("$ID/part"), "metadata: {"+ownedBy(c, "ConfigMap $ID/settings")+"}")
	next := h.Templates(h.ConfigMap("settings", "", h.Keep))
	destroyed, _ := previewUpgrade(c, next)
	assert.Empty(t, destroyed)
	operator.Use(next).AwaitRevision(2)
	c.Present(db.Ref("$ID/part"))
}

func TestUpgradeThatTakesKeepOffAnOwnerSparesWhatThePlanCalledKept(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.ConfigMap("owner", "", h.Keep), h.ConfigMap("part", "")))
	c.Patch("ConfigMap $ID/part", "metadata: {"+ownedBy(c, "ConfigMap $ID/owner")+"}")
	next := h.Templates(h.ConfigMap("owner", ""))
	assert.Regexp(t, `and kept\n  - ConfigMap \S+/part`, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(next))))
	operator.Use(next).AwaitRevision(2)
	c.Present("ConfigMap $ID/part")
}

func TestKeepOnAListKeepsItsItems(t *testing.T) {
	c := env.Parallel(t)
	item := "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: listed}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}"
	operator := c.Install(h.Templates(h.Object("v1", "List", h.Keep, "items: ["+item+"]"), h.Claim("data")))
	assertDestroys(c, operator, claim("data"))
	operator.Delete()
	assertSafe(c, claim("listed"))
}

func TestNamespaceStaysForWhatIsKept(t *testing.T) {
	t.Parallel()
	namespace := h.Object("v1", "Namespace", "name: $ID-data")
	stays := func(c *h.Case, operator *h.Operator) {
		assertDestroys(c, operator)
		operator.Delete()
		assert.Nil(c.T, c.Get("Namespace $ID-data").GetDeletionTimestamp())
	}
	t.Run("a custom resource whose kind is called Event", func(t *testing.T) {
		c := env.Parallel(t)
		const event h.Kind = "Event"
		operator := c.Install(h.Templates(namespace))
		c.Apply(event.CRD(""), event.Instance("launch", "", "namespace: $ID-data", h.Keep))
		stays(c, operator)
	})
	t.Run("a CRD from the folder crds that it owns", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Chart{CRDs: []string{db.CRD("", h.Keep)}, Templates: []string{namespace}})
		c.Patch(db.CRDRef(), "metadata: {"+ownedBy(c, "Namespace $ID-data")+"}")
		stays(c, operator)
	})
	t.Run("a volume of the chart that it owns", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(h.Templates(namespace, h.Object("v1", "PersistentVolume", "name: $ID, "+h.Keep,
			"spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, storageClassName: $ID, hostPath: {path: /nonexistent}}")))
		c.Patch("PersistentVolume $ID", "metadata: {"+ownedBy(c, "Namespace $ID-data")+"}")
		stays(c, operator)
	})
}

func TestHelmRollbackLeavesAClaimWhoseKeepIsSpeltOtherwise(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(settings))
	operator.Use(h.Templates(settings, h.Claim("data", "annotations: {helm.sh/resource-policy: Keep}"))).AwaitRevision(2)
	operator.Edit("suspend: true").Until(func(*assert.CollectT, *v1.Operator) {})
	c.Helm("rollback $ID 1 -n $ID")
	assert.Nil(t, c.Get(claim("data")).GetDeletionTimestamp())
}

func TestCopyOfAChartsInstanceIsUntiedFromTheReleaseNamespace(t *testing.T) {
	t.Parallel()
	for _, cascade := range []string{"background", "foreground", "orphan"} {
		t.Run(cascade, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(db.CRD(""), db.Instance("own", "")), "deletionPolicy: KeepResources")
			marks := "labels: {" + v1.OperatorLabel + ": $ID}, " + ownedBy(c, operator.Ref(), "Namespace $ID")
			c.Apply(teamNamespace, db.Instance("copy", "", inTeam, marks))
			c.Kubectl("delete operator $ID --cascade=" + cascade)
			assertSafe(c, db.Ref("$ID-team/copy"))
		})
	}
}

func TestPreviewWarnsThatAKeptOperatorStillDestroysData(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Claim("data")))
	const warning = "The keep annotation on the Operator does not protect this data"
	assert.NotContains(t, c.Plugin(0, "delete $ID --dry-run"), warning)
	c.Patch(operator.Ref(), keepByHand)
	assert.Contains(t, c.Plugin(0, "delete $ID --dry-run"), warning)
}

func TestPreviewWarnsThatAHelmRecordCannotBeKept(t *testing.T) {
	c := env.Parallel(t)
	c.Install(h.Templates(settings), "deletionPolicy: KeepResources")
	const warning = "The Helm records are deleted despite their keep annotation."
	assert.NotContains(t, c.Plugin(0, "delete $ID --dry-run"), warning)
	c.Patch("Secret $ID/sh.helm.release.v1.$ID.v1", keepByHand)
	assert.Contains(t, c.Plugin(0, "delete $ID --dry-run"), warning)
}
