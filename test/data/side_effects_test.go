package data

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These tests are about what Kubernetes destroys by itself, without an owner reference that says so.

func TestWhatAKeptObjectGoesWithStays(t *testing.T) {
	t.Parallel()
	const keptByChart = "annotations: {helm.sh/resource-policy: keep"
	account, service := h.Object("v1", "ServiceAccount", "name: db"), h.Object("v1", "Service", "name: db", "spec: {ports: [{port: 5432}]}")
	token := func(annotations string) string {
		return h.Object("v1", "Secret", "name: db, "+annotations+", kubernetes.io/service-account.name: db}", "type: kubernetes.io/service-account-token")
	}
	for name, pair := range map[string]struct{ carrier, carrierKind, kept, keptKind, byHand string }{
		"token":                    {account, "ServiceAccount", token(keptByChart), "Secret", ""},
		"token that a user keeps":  {account, "ServiceAccount", token("annotations: {a: b"), "Secret", keepByHand},
		"Endpoints of the Service": {service, "Service", h.Object("v1", "Endpoints", "name: db, "+keptByChart+"}"), "Endpoints", ""},
	} {
		for _, act := range []string{"upgrade", "Delete", "KeepResources"} {
			t.Run(name+"/"+act, func(t *testing.T) {
				c := env.Parallel(t)
				operator := c.Install(h.Templates(settings, pair.carrier, pair.kept))
				if pair.byHand != "" {
					c.Patch(pair.keptKind+" $ID/db", pair.byHand)
				}
				if act == "upgrade" {
					operator.Use(h.Templates(settings)).AwaitRevision(2)
				} else {
					operator.Edit("deletionPolicy: " + act).AwaitReady()
					assert.Contains(t, c.Plugin(0, "delete --dry-run $ID"), c.Expand(pair.carrierKind+" $ID/db ("+pair.keptKind))
					operator.Delete()
				}
				assertSafe(c, pair.carrierKind+" $ID/db", pair.keptKind+" $ID/db")
			})
		}
	}
}

func TestWriteCostsAClaimedVolumeNothing(t *testing.T) {
	t.Parallel()
	const ref, field = "PersistentVolume $ID", "spec.persistentVolumeReclaimPolicy"
	volume := func(policy string) h.Chart {
		return h.Templates(h.Object("v1", "PersistentVolume", "name: $ID", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, storageClassName: $ID, "+
			"csi: {driver: simulated.test, volumeHandle: $ID}, persistentVolumeReclaimPolicy: "+policy+"}"))
	}
	claimed := func(c *h.Case) {
		c.Apply(h.Object("v1", "PersistentVolumeClaim", "name: data, "+inID, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, storageClassName: $ID, volumeName: $ID}"))
		c.Patch(ref, fmt.Sprintf("spec: {claimRef: {namespace: $ID, name: data, uid: %s}}", c.Get(claim("data")).GetUID()))
	}

	t.Run("in an upgrade", func(t *testing.T) {
		c := env.Parallel(t)
		operator := c.Install(volume("Retain"))
		claimed(c)
		c.Delete(claim("data"))
		var plans []struct{ Warnings []string }
		require.NoError(t, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json", h.OperatorYAML("$ID", c.Serve(volume("Delete"))))), &plans))
		assert.Contains(t, fmt.Sprint(plans), "keeps its persistentVolumeReclaimPolicy")

		operator.Use(volume("Delete")).AwaitRevision(2)
		assert.Equal(t, "Retain", c.Field(ref, field))
		c.Plugin(0, "diff $ID")
	})
	for name, next := range map[string]string{"names another claim": "Delete, claimRef: {name: other, namespace: $ID}", "names none any more": "Delete"} {
		t.Run("when the chart "+name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(volume("Delete, claimRef: {name: data, namespace: $ID}"))
			claimed(c)
			operator.Use(volume(next)).AwaitRevision(2)
			assert.Equal(t, "data", c.Field(ref, "spec.claimRef.name"))
			assert.EqualValues(t, c.Get(claim("data")).GetUID(), c.Field(ref, "spec.claimRef.uid"))
			c.Plugin(0, "diff $ID")
		})
	}
	t.Run("when a user has set Retain", func(t *testing.T) {
		c := env.Parallel(t)
		c.Install(volume("Delete"))
		claimed(c)
		c.Patch(ref, "spec: {persistentVolumeReclaimPolicy: Retain, accessModes: [ReadWriteMany]}")
		c.Eventually(func(t *assert.CollectT) { assert.Equal(t, []any{"ReadWriteOnce"}, c.Field(ref, "spec.accessModes")) })
		assert.Equal(t, "Retain", c.Field(ref, field))
	})
	t.Run("unless it was never claimed", func(t *testing.T) {
		c := env.Parallel(t)
		c.Install(volume("Retain")).Use(volume("Delete")).AwaitRevision(2)
		assert.Equal(t, "Delete", c.Field(ref, field))
	})
}

func TestJobLetsGoOfItsClaimBeforeItGetsATimeToLive(t *testing.T) {
	c := env.Parallel(t)
	job := func(spec string) h.Chart {
		return h.Templates(h.Object("batch/v1", "Job", "name: restore", "spec: {"+spec+"template: {spec: {restartPolicy: Never, containers: [{name: main, image: simulated}]}}}"))
	}
	operator := c.Install(job(""), "drift: Ignore")
	c.Apply(h.Claim("data", inID, ownedBy(c, "batch/v1 Job $ID/restore")))
	operator.Use(job("ttlSecondsAfterFinished: 3600, ")).AwaitRevision(2)
	assertSafe(c, claim("data"))
}

func TestTakingAnOwnerOffAnInstanceCostsItNoField(t *testing.T) {
	c := env.Parallel(t)
	// Discovery prefers v2.
	definition := db.CRDWithVersions([]string{
		h.Version("v1", true, "{type: object, properties: {a: {type: string}, b: {type: string} } }"), h.Version("v2", false, "{type: object, properties: {a: {type: string} } }"),
	})
	operator := c.Install(h.Templates(definition, settings, db.Instance("own", "a: one, b: two")), "deletionPolicy: KeepResources")
	c.Apply(db.Instance("users", "a: one, b: two", inID, ownedBy(c, "ConfigMap $ID/settings")))
	operator.Delete()
	for _, ref := range []string{db.Ref("$ID/own"), db.Ref("$ID/users")} {
		assertSafe(c, ref)
		assert.Equal(t, "two", c.Field(ref, "spec.b"), ref)
	}
}

func TestFieldThatOthersHaveAddedToTheChartsInstanceStopsACRDChange(t *testing.T) {
	t.Parallel()
	for _, writer := range []string{"kubectl-patch", "operator"} {
		t.Run(writer, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(db.CRD("a b c"), db.Instance("own", "a: one, c: dropped")))
			c.PatchAs(writer, db.Ref("$ID/own"), "spec: {b: mine}")
			operator.Use(h.Templates(db.CRD("a b"), db.Instance("own", "a: one"))).AwaitRevision(2)
			operator.Use(h.Templates(db.CRD("a"), db.Instance("own", "a: one"))).Await(v1.StateFailed, v1.ReasonUnsafeCRDChange, "spec.b")
			assert.Equal(t, "mine", c.Field(db.Ref("$ID/own"), "spec.b"))
		})
	}
}

func TestPlanWarnsThatAHookWritesOverAKeptSecret(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Object("v1", "Secret", "name: password, annotations: {helm.sh/hook: pre-install, helm.sh/resource-policy: keep}", "stringData: {password: '{{ randAlphaNum 16 }}'}"))
	c.Install(chart, "deletionPolicy: KeepResources").Delete()
	assert.Regexp(t, `writes\s+over\s+its\s+values`, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(chart))))
}

func TestApplyInAnOlderVersionCostsAnInstanceNoFieldOfAPerson(t *testing.T) {
	c := env.Parallel(t)
	definition := db.CRDWithVersions([]string{
		h.Version("v1", false, "{type: object, properties: {a: {type: string} } }"), h.Version("v2", true, "{type: object, properties: {a: {type: string}, b: {type: string} } }"),
	})
	operator := c.Install(h.Templates(definition, db.Instance("own", "a: one")))
	c.Kubectl("patch -n $ID dbs.v2.$ID.test own --type merge -p", `{"spec":{"b":"mine"}}`)
	operator.Use(h.Templates(definition, db.Instance("own", "a: two"))).AwaitRevision(2)
	operator.Use(h.Templates(definition, db.Instance("own", "a: three"))).AwaitRevision(3)
	assert.Equal(t, map[string]any{"a": "three", "b": "mine"}, c.Field("$ID.test/v2 Db $ID/own", "spec"))
}

// No other test may have made a plain owner of data, or the search would be for that one's sake.
func TestDroppedClusterRoleLetsGoOfAnOperator(t *testing.T) {
	t.Parallel()
	c := h.New(t, h.Options{}).Case(t)
	operator, other := c.Install(h.Templates(h.ClusterRole("$ID"))), c.Create("$ID-b", c.Serve(h.Templates(settings)))
	other.AwaitReady()
	c.Patch(other.Ref(), "metadata: {"+ownedBy(c, "ClusterRole $ID")+"}")
	destroyed, _ := previewUpgrade(c, h.Templates())
	assert.Empty(t, destroyed)
	operator.Use(h.Templates()).AwaitRevision(2)
	assertSafe(c, other.Ref())
}

func TestStatefulSetLetsGoOfAnInstanceTogetherWithItsClaims(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), statefulSet("Delete", "db")), "deletionPolicy: Protect")
	awaitOwnedClaims(c)
	c.Apply(db.Instance("users", "", inID, ownedBy(c, "StatefulSet $ID/db")))
	destroyed, _ := previewUpgrade(c, h.Templates(db.CRD("")), "deletionPolicy: Protect")
	assert.Empty(t, destroyed)

	operator.Use(h.Templates(db.CRD(""))).AwaitRevision(2)
	c.AwaitGone("StatefulSet $ID/db")
	assertSafe(c, db.Ref("$ID/users"), setClaims[0])
}

func TestPlanWarnsOfAnAutoscalerThatMayCostClaims(t *testing.T) {
	c := env.Parallel(t)
	chart := func(whenScaled, most string) h.Chart {
		return h.Templates(strings.Replace(statefulSet(whenScaled, "db"), "whenDeleted", "whenScaled", 1), h.Object("autoscaling/v2", "HorizontalPodAutoscaler", "name: db",
			"spec: {maxReplicas: "+most+", scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}"))
	}
	c.Install(chart("Delete", "2"))
	const warning = "deletes the claims of the pods that go"
	assert.Contains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(chart("Delete", "1")))), warning)
	assert.NotContains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(chart("Retain", "1")))), warning)
}
