package data

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

const theDeployment = "Deployment $ID/operator"

func TestReplacedJobLetsGoOfItsClaims(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Job("seed", h.Healthy, h.Hook("post-install,post-upgrade", 0, "")))
	operator := c.Install(chart)
	first := c.Get("Job $ID/seed").GetUID()
	c.Apply(h.Claim("data", inID, ownedBy(c, "Job $ID/seed")))
	operator.Use(chart.At("2.0.0")).AwaitRevision(2)
	assert.NotEqual(t, first, c.Get("Job $ID/seed").GetUID())
	assertSafe(c, claim("data"))
}

func TestWorkloadLetsGoOfAStatefulSetWithClaims(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Deployment("operator", h.Healthy)), "deletionPolicy: KeepResources")
	c.Apply(statefulSet("Delete", "db", inID, ownedBy(c, theDeployment)))
	awaitOwnedClaims(c)
	assertDestroys(c, operator)
	operator.Delete()
	c.Absent(theDeployment)
	assertSafe(c, "StatefulSet $ID/db")
}

func TestPreviewNamesAForeignCustomResourceThatGoesWithAPlainOwner(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(backup.CRD(""))
	operator := c.Install(h.Templates(settings))
	c.Apply(backup.Instance("made", "", inID, ownedBy(c, "ConfigMap $ID/settings")))
	assertDestroys(c, operator, "Backup $ID/made")
}

func TestInstanceThatStaysDoesNotGoWithTheOperatorsWorkload(t *testing.T) {
	t.Parallel()
	for name, kept := range map[string]string{"another instance is kept": db.Ref("$ID/other"), "its CRD is kept": db.CRDRef()} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(db.CRD(""), h.Deployment("operator", h.Healthy)))
			c.Apply(db.Instance("other", "", inID), db.Instance("made", "", inID, ownedBy(c, theDeployment)))
			c.Patch(kept, keepByHand)
			assertDestroys(c, operator)
			operator.Delete()
			c.Absent(theDeployment)
			assertSafe(c, db.Ref("$ID/made"))
		})
	}
}

func TestRecreatedWorkloadLetsGoOfACustomResource(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	deployment := h.Deployment("operator", h.Healthy)
	operator := c.Install(h.Templates(deployment), "recreate: true", once)
	c.Apply(db.Instance("made", "", inID, ownedBy(c, theDeployment)))
	relabelled := h.Templates(strings.ReplaceAll(deployment, "app: operator", "app: other"))
	operator.Use(relabelled).AwaitRevision(2)
	assertSafe(c, db.Ref("$ID/made"))
}

func TestDroppedWorkloadOfAnOperatorLetsGoOfWhatIsKept(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), h.Deployment("operator", h.Healthy)))
	c.Apply(h.Object("v1", "Secret", "name: key, "+inID+", "+h.Keep+", "+ownedBy(c, theDeployment)))
	operator.Use(h.Templates(db.CRD(""))).AwaitRevision(2)
	c.Absent(theDeployment)
	assertSafe(c, "Secret $ID/key")
	operator.AwaitEvent("Warning Kept", "Secret $ID/key")
}

func TestReplacedJobLetsGoOfItsInstances(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(db.CRD(""), h.Job("seed", h.Healthy, h.Hook("post-install,post-upgrade", 0, "")))
	operator := c.Install(chart)
	c.Apply(db.Instance("made", "", inID, ownedBy(c, "Job $ID/seed")))
	operator.Use(chart.At("2.0.0")).AwaitRevision(2)
	assertSafe(c, db.Ref("$ID/made"))
}

func TestDroppedClusterRoleLetsGoOfItsNamespace(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), h.ClusterRole("$ID")))
	c.Apply(h.Object("v1", "Namespace", "name: $ID-made, "+ownedBy(c, "ClusterRole $ID")))
	operator.Use(h.Templates(db.CRD(""))).AwaitRevision(2)
	c.Absent("ClusterRole $ID")
	assertSafe(c, "Namespace $ID-made")
}

func TestBlockedDeletionDisownsTheOwnerOfAnInstance(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), h.ClusterRole("$ID")), "deletionPolicy: Protect")
	c.Apply(db.Instance("made", "", inID, ownedBy(c, "ClusterRole $ID")))
	c.Delete(operator.Ref(), inForeground)
	awaitDisowned(c, "ClusterRole $ID")
}

func TestScalingDownKeepsTheClaimsUnderAPolicySetByHand(t *testing.T) {
	for _, inChart := range []string{"{whenDeleted: Retain}", "null"} {
		t.Run("the chart has "+inChart, func(t *testing.T) {
			c := env.Parallel(t)
			set := strings.Replace(statefulSet("Retain", "db"), "{whenDeleted: Retain}", inChart, 1)
			operator := c.Install(h.Templates(set))
			c.Patch("StatefulSet $ID/db", "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}")
			operator.Use(h.Templates(strings.Replace(set, "replicas: 2", "replicas: 1", 1))).AwaitRevision(2)
			c.AwaitGone("Pod $ID/db-1")
			assertSafe(c, setClaims...)
		})
	}
}

func TestOwnersInAnOperatorsChartLetGoOfAnyKind(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(backup.CRD(""))
	chart := h.Templates(db.CRD(""), h.Job("seed", h.Healthy, h.Hook("post-install,post-upgrade", 0, "")))
	operator := c.Install(chart.With(h.ClusterRole("$ID"), settings), "deletionPolicy: KeepResources")
	var made []string
	for name, owner := range map[string]string{"role": "ClusterRole $ID", "job": "Job $ID/seed", "settings": "ConfigMap $ID/settings"} {
		c.Apply(backup.Instance(name, "", inID, ownedBy(c, owner)), h.Object("v1", "Secret", "name: "+name+", "+inID+", "+h.Keep+", "+ownedBy(c, owner)))
		made = append(made, backup.Ref("$ID/"+name), "Secret $ID/"+name)
	}
	operator.Use(chart).AwaitRevision(2)
	c.Absent("ClusterRole $ID", "ConfigMap $ID/settings")
	assertSafe(c, made...)
}

func TestClusterRoleOfAChartWithoutKindsLetsGoOfItsNamespace(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.ClusterRole("$ID")), "deletionPolicy: KeepResources")
	c.Apply(h.Object("v1", "Namespace", "name: $ID-made, "+ownedBy(c, "ClusterRole $ID")))
	assertDestroys(c, operator)
	operator.Delete()
	assertSafe(c, "Namespace $ID-made")
}

func TestPlanNamesWhatGoesWithAReplacedHook(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(backup.CRD(""))
	chart := h.Templates(h.Job("seed", h.Healthy, h.Hook("post-install,post-upgrade", 0, "")))
	c.Install(chart)
	c.Apply(backup.Instance("made", "", inID, ownedBy(c, "Job $ID/seed")))
	destroyed, _ := previewUpgrade(c, chart.At("2.0.0"))
	assert.Equal(t, []string{"Backup $ID/made"}, destroyed)
}

func TestPlanDoesNotNameAPartThatTheChartStillHas(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	next := h.Templates(db.Instance("child", ""))
	operator := c.Install(next.With(db.Instance("parent", "")))
	parent := c.Get(db.Ref("$ID/parent"))
	c.Kubectl("patch dbs.$ID.test child -n $ID --type json -p", fmt.Sprintf(
		`[{"op": "add", "path": "/metadata/ownerReferences/-", "value": {"apiVersion": %q, "kind": "Db", "name": "parent", "uid": %q}}]`, parent.GetAPIVersion(), parent.GetUID()))
	destroyed, _ := previewUpgrade(c, next)
	assert.Equal(t, []string{"Db $ID/parent"}, destroyed)
	operator.Use(next).AwaitRevision(2)
	c.Eventually(func(t *assert.CollectT) { assert.Len(t, c.Get(db.Ref("$ID/child")).GetOwnerReferences(), 2) })
}

func TestDataThatNamesTheOperatorAsItsOwnerOutlivesIt(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"KeepResources", "Orphan"} {
		t.Run(policy, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(db.CRD("")), "deletionPolicy: "+policy)
			owner := ownedBy(c, operator.Ref())
			c.Apply(db.Instance("users", "", inID, owner), h.Claim("data", inID, owner), statefulSet("Delete", "db", inID, owner))
			c.Apply(backup.CRD(""), backup.Instance("foreign", "", inID, owner), h.ConfigMap("password", "", inID, keptByUser, owner))
			awaitOwnedClaims(c)
			assertDestroys(c, operator, setClaims[0], setClaims[1], claim("data"), "Db $ID/users", "Backup $ID/foreign", "ConfigMap $ID/password")
			assert.Contains(t, c.Plugin(0, "delete --dry-run $ID"), "only in a foreground deletion")
			operator.Delete()
			assertSafe(c, db.Ref("$ID/users"), claim("data"), "StatefulSet $ID/db", backup.Ref("$ID/foreign"), "ConfigMap $ID/password")
		})
	}
}

// No other test may have made a plain owner of data, or the search would be for that one's sake.
func TestClusterRoleLetsGoOfAClaimThatItOwnsThroughAnother(t *testing.T) {
	t.Parallel()
	c := h.New(t, h.Options{}).Case(t)
	operator := c.Install(h.Templates(h.ClusterRole("$ID-a"), h.ClusterRole("$ID-b")))

	c.Apply(statefulSet("Delete", "db", inID, ownedBy(c, "ClusterRole $ID-a")))
	awaitOwnedClaims(c)
	operator.Use(h.Templates(h.ClusterRole("$ID-b"))).AwaitRevision(2)
	assertSafe(c, "StatefulSet $ID/db")

	c.Apply(h.ConfigMap("between", "", inID, ownedBy(c, "ClusterRole $ID-b")))
	c.Apply(h.Claim("data", inID, ownedBy(c, "ConfigMap $ID/between")))
	operator.Use(h.Templates()).AwaitRevision(3)
	assertSafe(c, claim("data"))
}

func TestWorkloadThatIsDroppedWithItsKindLetsGoOfAKeptInstance(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]string{"brought": db.CRD(""), "operated": operatesDbs} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			if kind == operatesDbs {
				c.Apply(db.CRD(""))
			}
			operator := c.Install(h.Templates(kind, h.Deployment("operator", h.Healthy)))
			c.Apply(db.Instance("made", "", inID, h.Keep, ownedBy(c, theDeployment)))
			operator.Use(h.Templates()).AwaitRevision(2)
			c.Absent(theDeployment)
			assertSafe(c, db.Ref("$ID/made"))
		})
	}
}

func TestOnlyAPodsSpecMakesAClaimEphemeral(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		volume    string
		destroyed []string
	}{
		"mounted by name": {volume: "persistentVolumeClaim: {claimName: main-0-data}"},
		"ephemeral": {
			volume:    "ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}",
			destroyed: []string{"Db $ID/main"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(db.CRD(""))
			c.Install(h.Templates(db.Instance("main", "")))
			c.Apply(h.Object("v1", "Pod", "name: main-0, "+inID+", "+ownedBy(c, db.Ref("$ID/main")),
				"spec: {containers: [{name: main, image: simulated}], volumes: [{name: data, "+test.volume+"}]}"))
			c.Apply(h.Claim("main-0-data", inID, strings.Replace(ownedBy(c, "Pod $ID/main-0"), "}]", ", controller: true}]", 1)))
			destroyed, _ := previewUpgrade(c, h.Templates())
			assert.Equal(t, test.destroyed, destroyed)
		})
	}
}

func TestStatefulSetThatOwnsAKeptObjectStays(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(statefulSet("Retain", "db")))
	c.Apply(h.Object("v1", "Secret", "name: key, "+inID+", "+h.Keep+", "+ownedBy(c, "StatefulSet $ID/db")))
	operator.Use(h.Templates()).AwaitRevision(2)
	c.Present("StatefulSet $ID/db", "Secret $ID/key")
	operator.Delete()
	c.Present("StatefulSet $ID/db", "Secret $ID/key")
}

func TestPlanNamesAKeptObjectThatGoesWithAHook(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Job("seed", h.Healthy, h.Hook("post-install,post-upgrade", 0, "")))
	c.Install(chart)
	c.Apply(h.ConfigMap("result", "", inID, h.Keep, ownedBy(c, "Job $ID/seed")))
	destroyed, _ := previewUpgrade(c, chart.At("2.0.0"))
	assert.Equal(t, []string{"ConfigMap $ID/result"}, destroyed)
}

func TestRollbackLeavesAnOlderCustomResourceThatTheFailedRevisionCameToOwn(t *testing.T) {
	t.Parallel()
	for name, owner := range map[string]struct{ manifest, ref string }{
		"a plain owner":     {h.ConfigMap("added", ""), "ConfigMap $ID/added"},
		"a custom resource": {db.Instance("added", ""), db.Ref("$ID/added")},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(db.CRD(""), backup.CRD(""))
			operator := c.Install(h.Templates(settings), once)
			c.Apply(backup.Instance("older", "", inID))
			operator.Use(h.Templates(settings, owner.manifest, h.Job("check", h.Waiting, h.Hook("post-upgrade", 0, ""))))
			c.AwaitObject("Job $ID/check")
			c.Patch(backup.Ref("$ID/older"), "metadata: {"+ownedBy(c, owner.ref)+"}")
			c.SetPods("check", h.Failing)
			operator.Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
			operator.AwaitEvent("Warning Kept", "Backup $ID/older")
			c.Present(backup.Ref("$ID/older"))
		})
	}
}

func TestKeepResourcesSearchesEvenAReleaseWithoutData(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	operator := c.Install(h.Templates(h.Deployment("operator", h.Healthy)), "deletionPolicy: KeepResources")
	c.Apply(db.Instance("made", "", inID, ownedBy(c, theDeployment)))
	assertDestroys(c, operator)
	operator.Delete()
	assertSafe(c, db.Ref("$ID/made"))
}

func TestRecreatedStatefulSetKeepsTheClaimsOfSurplusPods(t *testing.T) {
	c := env.Parallel(t)
	set := strings.NewReplacer("  replicas: 2\n", "", "whenDeleted: Retain", "whenScaled: Delete").Replace(statefulSet("Retain", "db"))
	operator := c.Install(h.Templates(set))
	c.Kubectl("scale statefulset db -n $ID --replicas 2")
	c.AwaitObject("Pod $ID/db-1")
	c.Kubectl("delete statefulset db -n $ID --cascade=orphan")
	operator.AwaitEvent("Warning Kept", "whenScaled: Retain")
	c.AwaitGone("Pod $ID/db-1")
	assertSafe(c, setClaims...)
}

func TestRollbackLeavesAnOlderSecretThatTheFailedRevisionCameToOwn(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD("")), once)
	c.Apply(h.Object("v1", "Secret", "name: password, "+inID))
	// Creation times have whole seconds.
	time.Sleep(time.Until(c.Get("Secret $ID/password").GetCreationTimestamp().Add(time.Second)))
	operator.Use(h.Templates(db.CRD(""), db.Instance("added", ""), slowCheck))
	c.AwaitObject("Job $ID/check")
	c.Patch("Secret $ID/password", "metadata: {"+ownedBy(c, db.Ref("$ID/added"))+"}")
	c.SetPods("check", h.Failing)
	operator.Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
	c.Present("Secret $ID/password", db.Ref("$ID/added"))
}
