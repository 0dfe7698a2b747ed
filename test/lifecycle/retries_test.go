package lifecycle

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestRetriesAreBounded(t *testing.T) {
	c := env.Parallel(t)
	var requests atomic.Int32
	address := c.Handle("/"+c.ID, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	})
	operator := c.Create("$ID", address, quickly)

	stalled := operator.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	assert.Equal(t, v1.ReasonFetchFailed, h.Condition(stalled, v1.ConditionReady).Reason)
	assert.EqualValues(t, 3, stalled.Status.Attempts)
	assert.Nil(t, stalled.Status.NextAttemptTime)
	assert.EqualValues(t, 3, requests.Load())
	result, err := kstatus.Compute(c.Get(operator.Ref()))
	require.NoError(t, err)
	assert.Equal(t, kstatus.FailedStatus, result.Status)
	operator.AwaitEvent("Warning RetriesExhausted", v1.RetryAnnotation)

	operator.Retry().AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	assert.EqualValues(t, 6, requests.Load())
	operator.Edit("timeout: 6m").AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	assert.EqualValues(t, 9, requests.Load())
}

func TestBackoffIsInTheStatus(t *testing.T) {
	c := env.Parallel(t)
	failed := c.Create("$ID", c.Serve(h.Templates(h.RefusedObject)), "retry: {backoff: 1h}").Await(v1.StateFailed, v1.ReasonApplyFailed)
	assert.EqualValues(t, 1, failed.Status.Attempts)
	assert.Equal(t, metav1.ConditionTrue, h.Condition(failed, v1.ConditionReconciling).Status)
	assert.WithinDuration(t, failed.Status.History[0].Time.Add(time.Hour), failed.Status.NextAttemptTime.Time, time.Second)
}

func TestCoolDownStartsANewRound(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Create("$ID", c.Handle("/"+c.ID, http.NotFound), "retry: {maxAttempts: 1, coolDown: 2s}")
	operator.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	archive := c.Archive(showValues)
	c.Handle("/"+c.ID, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	operator.AwaitReady()
}

func TestEditedValuesStartANewRound(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Apply(h.ConfigMap("values", "port: 70000", "namespace: $ID"))
	chart := h.Templates(h.Object("v1", "Service", "name: a", "spec: {ports: [{port: {{ .Values.port }} }]}"))
	operator := c.Create("$ID", c.Serve(chart), once, "valuesFrom: [{name: values}]")
	operator.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted)
	c.Apply(h.ConfigMap("values", "port: 80", "namespace: $ID"))
	operator.AwaitRevision(2)
}

func TestSuspendStopsTheAttemptAndTheDeletion(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(h.Job("slow", h.Waiting, h.Hook("pre-install", 0, "")), h.ConfigMap("main", ""))
	operator := c.Create("$ID", c.Serve(chart))
	operator.Await(v1.StateInstalling, v1.ReasonProgressing, "Job $ID/slow")

	assert.Zero(t, operator.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended).Status.Attempts)
	operator.HasRecords("1 failed")
	c.SetPods("slow", h.Healthy)
	operator.Use(h.Templates(h.ConfigMap("main", ""))).Await(v1.StatePending, v1.ReasonSuspended)
	c.Absent("ConfigMap $ID/main")
	operator.Edit("suspend: false").AwaitRevision(2)

	operator.Edit("suspend: true")
	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonSuspended)
	c.Present("ConfigMap $ID/main")
	operator.Edit("suspend: false")
	c.AwaitGone(operator.Ref(), "ConfigMap $ID/main")
}

func TestEditDuringAnAttemptReplacesIt(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Create("$ID", c.Serve(h.Templates(h.Deployment("stuck", h.Waiting))))
	operator.Await(v1.StateInstalling, v1.ReasonProgressing, "Deployment $ID/stuck")
	operator.Use(showValues).AwaitRevision(2)
	operator.HasRecords("1 failed", "2 deployed")
	c.Absent("Deployment $ID/stuck")
}
