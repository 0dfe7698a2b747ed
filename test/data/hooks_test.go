package data

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func preDelete(name, state string) string { return h.Job(name, state, h.Hook("pre-delete", 0, "")) }

func TestPreDeleteHookRefusesBeforeAnyInstanceGoes(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), db.Instance("own", ""), preDelete("confirm", h.Failing)), once)
	c.Apply(db.Instance("users", "", inID))
	assert.Contains(t, c.Plugin(0, "delete $ID --dry-run"), c.Expand("pre-delete: Job $ID/confirm"))

	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonHookFailed, "Job $ID/confirm")
	c.Present(db.Ref("$ID/users"), db.Ref("$ID/own"))
}

func TestNoHookRunsWhileProtectBlocks(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(db.CRD(""), preDelete("goodbye", h.Healthy)), "deletionPolicy: Protect")
	c.Apply(db.Instance("users", "", inID))
	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Db $ID/users")
	c.Absent("Job $ID/goodbye")
	operator.HasRecords("1 deployed")
}

func TestOrphanDuringAPreDeleteHookLetsTheReleaseGoOn(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(settings, preDelete("goodbye", h.Waiting), h.ConfigMap("key", "{{ randAlphaNum 16 }}", h.Hook("pre-install", 0, "")))
	operator := c.Install(chart)
	key := c.Value("key")
	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeleting, "pre-delete hook")
	operator.Edit("deletionPolicy: Orphan")
	c.AwaitGone(operator.Ref())

	c.Install(chart)
	assert.Equal(t, key, c.Value("key"))
	operator.HasRecords("1 deployed")
}

func TestOperatorThatAHookStopsRunsUntilItsInstancesHaveGone(t *testing.T) {
	t.Parallel()
	webhook := "ValidatingWebhookConfiguration $ID-runtime"
	for name, stop := range map[string]func(*h.Case){
		"scaled to 0": func(c *h.Case) { c.Kubectl("scale -n $ID deployment operator --replicas=0") },
		"deleted":     func(c *h.Case) { c.Delete("Deployment $ID/operator") },
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(h.Templates(db.CRD(""), h.Deployment("operator", h.Healthy), preDelete("stop", h.Waiting)))
			c.Apply(db.Instance("users", "", inID, finalizer))
			c.Delete(operator.Ref())

			// The test plays the hook, and then the operator, which registers a webhook when it starts.
			operator.Await(v1.StateDeleting, v1.ReasonDeleting, "pre-delete hook")
			firstRun := c.Get("Job $ID/stop").GetUID()
			stop(c)
			c.SetPods("stop", h.Healthy)
			c.Eventually(func(t *assert.CollectT) {
				deployment := c.Find(t, "Deployment $ID/operator")
				require.NotNil(t, deployment)
				assert.EqualValues(t, 1, deployment.Object["spec"].(map[string]any)["replicas"])
			})
			c.Apply(h.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: $ID-runtime"))
			c.Patch(db.Ref("$ID/users"), "metadata: {finalizers: null}")

			c.Eventually(func(t *assert.CollectT) {
				job := c.Find(t, "Job $ID/stop")
				require.NotNil(t, job)
				assert.NotEqual(t, firstRun, job.GetUID())
			})
			stop(c)
			c.Delete(webhook)
			c.Eventually(func(t *assert.CollectT) {
				_, _ = c.Try("kubectl", "annotate --overwrite -n $ID pods -l app=stop localcluster.test/state=")
				assert.Nil(t, c.Find(t, operator.Ref()))
			})
			c.Absent("Deployment $ID/operator", db.CRDRef(), webhook)
		})
	}
}

func TestHooksOfASetComeBeforeAnyInstanceDependentsFirst(t *testing.T) {
	c := env.Parallel(t)
	base := c.Create("$ID-base", c.Serve(h.Templates(db.CRD(""), preDelete("base", h.Waiting))))
	dependent := c.Install(h.Templates(backup.CRD(""), preDelete("dependent", h.Waiting)), "dependsOn: [$ID-base]")
	instances := []string{db.Ref("$ID/users"), backup.Ref("$ID/users")}
	c.Apply(db.Instance("users", "", inID), backup.Instance("users", "", inID))
	c.Kubectl("delete op $ID-base $ID --wait=false")

	dependent.Await(v1.StateDeleting, v1.ReasonDeleting, "pre-delete hook Job $ID/dependent")
	base.Await(v1.StateDeleting, v1.ReasonDeleting, "pre-delete hooks of Operator $ID,")
	c.Absent("Job $ID/base")
	c.SetPods("dependent", h.Healthy)
	dependent.Await(v1.StateDeleting, v1.ReasonDeleting, "Operator $ID-base", "pre-delete hooks")
	c.Present(instances...)
	c.SetPods("base", h.Healthy)
	c.AwaitGone(base.Ref(), dependent.Ref(), db.CRDRef(), backup.CRDRef())
}

func TestBlockedMemberHoldsWhatItDependsOn(t *testing.T) {
	c := env.Parallel(t)
	base := c.Create("$ID-base", c.Serve(h.Templates(db.CRD(""), preDelete("base", h.Healthy))))
	c.Install(h.Templates(backup.CRD("")), "dependsOn: [$ID-base]", "deletionPolicy: Protect")
	c.Apply(db.Instance("users", "", inID), backup.Instance("users", "", inID))
	c.Kubectl("delete op $ID-base $ID --wait=false")

	base.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "its own deletion is blocked")
	c.Absent("Job $ID/base")
	c.Present(db.Ref("$ID/users"))
}

func TestFailedInstallDestroysNothingThatItsHookWouldHaveGuarded(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(db.CRD(""))
	c.Apply(db.Instance("users", "", inID))
	broken := h.Templates(h.Job("setup", h.Failing, h.Hook("pre-install", 0, "")), h.Job("guard", h.Failing, h.Hook("pre-delete", 0, "")))
	operator := c.Create("$ID", c.Serve(broken.With(db.CRD(""))), "adopt: true", once)
	operator.Await(v1.StateFailed, v1.ReasonHookFailed)
	assert.Contains(t, c.Plugin(0, "delete $ID --dry-run"), "The deletion will be blocked. The chart's pre-delete hooks cannot run")
	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "its install has not applied all objects", "Db $ID/users")
	operator.Edit("deletionPolicy: KeepResources")
	c.AwaitGone(operator.Ref())
	assertSafe(c, db.Ref("$ID/users"))

	fresh := c.Create("$ID-fresh", c.Serve(broken.With(backup.CRD(""))), once)
	fresh.Await(v1.StateFailed, v1.ReasonHookFailed)
	fresh.Delete()
	c.Absent(backup.CRDRef())
}
