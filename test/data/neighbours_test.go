package data

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These tests are about what other releases and other Operators have to do with a release's data.

const sharedNamespace = "Namespace $ID-shared"

var (
	bringsNamespace   = h.Object("v1", "Namespace", "name: $ID-shared")
	inSharedNamespace = "namespace: $ID-shared"
)

func TestLeftoverThatAnotherHelmReleaseHasTakenStays(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Claim("data")))
	operator.Use(h.Templates()).AwaitRevision(2)
	c.Helm("install other -n $ID --take-ownership", c.Serve(h.Templates(h.Claim("data"))))
	assertDestroys(c, operator)
	operator.Delete()
	assertSafe(c, claim("data"))
}

func TestObjectThatAnotherHelmReleaseHasTakenIsNotTakenBack(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Claim("data"))
	operator := c.Install(chart)
	c.Helm("install other -n $ID --take-ownership", c.Serve(chart))
	operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
		assert.Contains(t, h.Condition(operator, v1.ConditionDrifted).Message, c.Expand("now belongs to Helm release $ID/other"))
	})
	operator.Use(chart.At("2.0.0")).Await(v1.StateFailed, v1.ReasonOwnershipConflict, "Helm release $ID/other")
	assertDestroys(c, operator)
	operator.Delete()
	assertSafe(c, claim("data"))
}

func TestPlanSeesThatAReleaseInAnotherNamespaceHasTakenAnObject(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Claim("data", inID))
	c.Install(chart)
	c.Helm("install other -n $ID-other --create-namespace --take-ownership", c.Serve(chart))
	assert.Contains(t, c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(chart.At("2.0.0")))), v1.ReasonOwnershipConflict)
}

func TestForegroundDeletionLetsGoOfWhatAReleaseInAnotherNamespaceHasTaken(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.ConfigMap("taken", "", inID))
	operator := c.Install(chart, "deletionPolicy: KeepResources")
	c.Helm("install other -n $ID-other --create-namespace --take-ownership", c.Serve(chart))
	// The garbage collector may be the first to take the Operator's reference off.
	c.Patch("ConfigMap $ID/taken", "metadata: {"+ownedBy(c, "Namespace $ID")+"}")
	operator.Delete(client.PropagationPolicy(metav1.DeletePropagationForeground))
	assertSafe(c, "ConfigMap $ID/taken")
}

func TestOperatorOfTheSameNameTakesBackWhatItsOrphanedReleaseHas(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.ClusterRole("$ID"))
	c.Install(chart, "deletionPolicy: Orphan").Delete()
	c.Install(chart, "namespace: $ID-new")
	assert.Equal(t, c.Expand("$ID-new"), c.Get("ClusterRole $ID").GetAnnotations()["meta.helm.sh/release-namespace"])
}

func TestRollbackHandsBackAnAdoptedCRD(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	operator := c.Install(h.Templates(settings), once, "adopt: true")
	c.Apply(db.Instance("users", "", inID))
	operator.Use(h.Templates(settings, db.CRD(""), failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
	assertDestroys(c, operator)
	operator.Delete()
	c.Present(db.CRDRef(), db.Ref("$ID/users"))
}

func TestKeepOnASkippedCRDCounts(t *testing.T) {
	c := env.Parallel(t)
	bringer := c.Install(h.Templates(db.CRD("")))
	skipper := c.Create("$ID-skips", c.Serve(h.Templates(db.CRD("", h.Keep))), "crds: Skip")
	skipper.AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	c.Kubectl("label op $ID $ID-skips team=$ID")
	c.Plugin(1, "plan -f - --fail-on-data-loss --prune -l team=$ID", h.ConfigMap("other", "", inID))
	skipper.Delete()
	bringer.Delete()
	c.Present(db.CRDRef(), db.Ref("$ID/users"))
}

func TestNamespaceStaysWithObjectsOfAReleaseWhoseRecordsAreElsewhere(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(bringsNamespace))
	c.Helm("install other -n $ID", c.Serve(h.Templates(h.ConfigMap("theirs", "", inSharedNamespace))))
	assertDestroys(c, operator)
	operator.Delete()
	c.Present(sharedNamespace)
}

func TestPreviewNamesWhatGoesOnceTheDependentsHaveGone(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(bringsNamespace))
	c.Create("$ID-dependent", c.Serve(h.Templates(h.ConfigMap("theirs", "", inSharedNamespace))), "dependsOn: [$ID]").AwaitReady()
	assertDestroys(c, operator, sharedNamespace)
}

func TestPruneKnowsThatProtectHoldsNothingBackWithoutUsersInstances(t *testing.T) {
	c := env.Parallel(t)
	c.Install(h.Templates(db.CRD("")))
	c.Create("$ID-protected", c.Serve(h.Templates(operatesDbs, db.Instance("own", ""))), "deletionPolicy: Protect", "dependsOn: [$ID]").AwaitReady()
	c.Kubectl("label op $ID $ID-protected team=$ID")
	nothing := h.ConfigMap("other", "", inID)
	assertPlanDestroys(c, "own", "--prune -l team=$ID", nothing)

	c.Apply(db.Instance("users", "", inID))
	assert.NotContains(t, c.Plugin(1, "plan -f - --fail-on-data-loss --prune -l team=$ID", nothing), "Data destroyed")
}

func TestPruneSeesWhatTheUpgradesBesideItChange(t *testing.T) {
	t.Parallel()
	kept := h.ConfigMap("part", "", h.Keep)
	for name, test := range map[string]struct {
		after     h.Chart
		destroyed string
	}{
		"a keep is taken off":  {h.Templates(h.ConfigMap("part", "")), "users"},
		"an instance is added": {h.Templates(db.Instance("added", ""), h.ConfigMap("part", "")), "added"},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			c.Install(h.Templates(db.CRD("")))
			c.Create("$ID-app", c.Serve(h.Templates(kept))).AwaitReady()
			c.Apply(db.Instance("users", "", inID))
			c.Patch("ConfigMap $ID/part", "metadata: {"+ownedBy(c, db.Ref("$ID/users"))+"}")
			c.Kubectl("label op $ID team=$ID")
			assertPlanDestroys(c, test.destroyed, "--prune -l team=$ID", h.OperatorYAML("$ID-app", c.Serve(test.after)))
		})
	}
}

func TestOperatorThatFailsBeforeItsFirstWriteSharesItsCRDs(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(db.CRD(""))
	operator := c.Install(chart)
	c.Apply(db.Instance("users", "", inID), h.Object("v1", "ServiceAccount", "name: powerless, "+inID))
	c.Create("$ID-other", c.Serve(chart), "serviceAccountName: powerless", "deletionPolicy: Protect", once).Await(v1.StateFailed, v1.ReasonApplyFailed)
	assertDestroys(c, operator)
	operator.Delete()
	assertSafe(c, db.Ref("$ID/users"))
}
