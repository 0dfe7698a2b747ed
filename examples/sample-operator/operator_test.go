package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	"github.com/operatormanager/operator-manager/hack/tools"
)

// The operator is installed by its chart and runs as the chart's ServiceAccount, so this tests its RBAC too.
func TestPodSetLifecycle(t *testing.T) {
	program, err := tools.Build(t.Context(), "./examples/sample-operator")
	require.NoError(t, err)
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{Programs: map[string]string{"sample-operator:dev": program}})
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)

	kubectl := func(command string) string {
		t.Helper()
		output, err := cluster.Run(t.Context(), tools.Kubectl, strings.Fields(command)...)
		require.NoError(t, err)
		return output
	}
	await := func(command, want string) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			output, err := cluster.Run(t.Context(), tools.Kubectl, strings.Fields(command)...)
			require.NoError(c, err)
			assert.Equal(c, want, output)
		}, time.Minute, 100*time.Millisecond)
	}
	const (
		getStatus = "get podset hello --output jsonpath={.status.replicas}{.status.podNames}"
		getPods   = "get pods --selector " + podSetLabel + "=hello --output jsonpath="
	)

	kubectl("label namespace default pod-security.kubernetes.io/enforce=restricted")
	_, err = cluster.Run(t.Context(), tools.Helm3, "install", "sample-operator", "./chart", "--wait")
	require.NoError(t, err)

	t.Log("it makes the pods and reports them")
	kubectl("apply --filename instance.yaml")
	await(getStatus, `3["hello-0","hello-1","hello-2"]`)

	t.Log("it replaces a pod that is deleted")
	kubectl("label pod hello-1 original=yes")
	kubectl("delete pod hello-1 --wait=false")
	await("get pods --selector "+podSetLabel+",!original --output name", "pod/hello-0\npod/hello-1\npod/hello-2\n")

	t.Log("it follows the spec")
	kubectl(`patch podset hello --type merge --patch {"spec":{"replicas":1,"image":"other"}}`)
	await(getPods+"{.items[*].spec.containers[0].image}", "other")
	await(getStatus, `1["hello-0"]`)

	t.Log("a deleted PodSet stays until its last pod has gone")
	kubectl(`patch pod hello-0 --patch {"metadata":{"finalizers":["example.com/hold"]}}`)
	kubectl("delete podset hello --wait=false")
	await(getPods+"{.items[*].metadata.deletionGracePeriodSeconds}", "0")
	assert.Equal(t, finalizer, kubectl("get podset hello --output jsonpath={.metadata.finalizers[0]}"))
	kubectl(`patch pod hello-0 --patch {"metadata":{"finalizers":null}}`)
	await("get podsets --output name", "")
	assert.Empty(t, kubectl(getPods+"{.items[*].metadata.name}"))
}
