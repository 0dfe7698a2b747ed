package lifecycle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestHooksRunInOrderAroundTheObjects(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(
		h.Job("second", h.Waiting, h.Hook("pre-install", 10, "hook-succeeded")),
		h.ConfigMap("first", "{{ .Release.Revision }}", h.Hook("pre-install,pre-upgrade", -1, "")),
		h.ConfigMap("third", "", h.Hook("pre-install", 20, "hook-succeeded")),
		h.Deployment("operator", h.Waiting),
		h.Job("last", h.Healthy, h.Hook("post-install", 0, "")),
		h.Job("test", h.Healthy, h.Hook("test", 0, "")),
	)
	operator := c.Create("$ID", c.Serve(chart))

	operator.Await(v1.StateInstalling, v1.ReasonProgressing, "pre-install hook Job $ID/second")
	first := c.Get("ConfigMap $ID/first")
	c.Absent("ConfigMap $ID/third", "Deployment $ID/operator")
	operator.HasRecords("1 pending-install")
	c.SetPods("second", h.Healthy)

	operator.Await(v1.StateInstalling, v1.ReasonProgressing, "Deployment $ID/operator (0 of 1 pods are available)")
	c.Absent("Job $ID/second", "ConfigMap $ID/third", "Job $ID/last")
	c.SetPods("operator", h.Healthy)
	operator.AwaitReady()
	c.Present("Job $ID/last")
	c.Absent("Job $ID/test")

	operator.Use(chart.At("2.0.0")).AwaitRevision(2)
	assert.NotEqual(t, first.GetUID(), c.Get("ConfigMap $ID/first").GetUID())
	assert.Equal(t, "2", c.Value("first"))

	operator.Use(h.Templates().At("3.0.0")).AwaitRevision(3)
	c.Present("Job $ID/last")
	operator.Delete()
	c.Absent("Job $ID/last", "ConfigMap $ID/first")
}

func TestFailedHook(t *testing.T) {
	c := env.Parallel(t)
	chart := func(policy string) h.Chart {
		return h.Templates(h.Job("migrate", h.Failing, h.Hook("pre-install", 0, policy)), h.ConfigMap("main", ""))
	}
	operator := c.Create("$ID", c.Serve(chart("hook-succeeded")), "retry: {maxAttempts: 2, backoff: 100ms}")
	operator.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	operator.Await(v1.StateFailed, v1.ReasonHookFailed, "pre-install hook Job $ID/migrate", "BackoffLimitExceeded", "exited with code 1", "kubectl logs")
	operator.HasRecords("1 failed", "2 failed")
	c.Present("Job $ID/migrate")
	c.Absent("ConfigMap $ID/main")

	operator.Use(chart("hook-failed"), once).Await(v1.StateFailed, v1.ReasonHookFailed)
	c.Absent("Job $ID/migrate")
}

func TestHookThatVanishesAsItEnds(t *testing.T) {
	c := env.Parallel(t)
	shortLived := func(state string) h.Chart {
		return h.Templates(h.Job("brief", state, h.Hook("pre-install", 0, "")) + "  ttlSecondsAfterFinished: 0")
	}
	operator := c.Create("$ID", c.Serve(shortLived(h.Failing)), once)
	operator.Await(v1.StateFailed, v1.ReasonHookFailed)
	operator.Use(shortLived(h.Healthy)).AwaitRevision(2)
}

func TestHookNeverReplacesWhatIsNotItsOwn(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(h.ConfigMap("theirs", "precious", "namespace: $ID"))
	c.Create("$ID", c.Serve(h.Templates(h.ConfigMap("theirs", "", h.Hook("post-install", 0, ""))))).Await(v1.StateFailed, v1.ReasonOwnershipConflict, "ConfigMap $ID/theirs")
	assert.Equal(t, "precious", c.Value("theirs"))
}
