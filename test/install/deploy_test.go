package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/test/harness"
)

func TestPlainManifestsComeAndGo(t *testing.T) {
	t.Parallel()
	c := emptyCluster(t, defaultImage, buildManager(t))
	c.Kubectl("apply --filename " + deployDir)
	c.Kubectl("wait --for=create crd/operators.operatorcontroller.kubeplus --timeout=2m")
	operator := c.Install(workload(harness.Healthy))
	addInstance(c)
	before := footprintOf(c)

	c.Kubectl("delete --timeout=2m --filename " + deployDir)
	awaitNoManager(c)
	requireReady(t, operator)
	assert.Equal(t, before, footprintOf(c))

	c.Kubectl("apply --filename " + deployDir)
	operator.Retry().AwaitRevision(1)
	assert.Equal(t, before, footprintOf(c))
}

// The steps share a cluster and a release, which must outlive them all.
func TestTheOperatorCRD(t *testing.T) {
	t.Parallel()
	c := harness.New(t, harness.Options{}).Case(t)
	operator := c.Install(workload(harness.Healthy))
	addInstance(c)
	before := footprintOf(c)
	program := buildManager(t)
	restart := func() {
		c.Manager.Kill()
		c.Manager = startBare(c, program, "restarted", "--leader-elect=false")
	}
	takeBack := func() {
		assert.Equal(t, before, footprintOf(c))
		restart()
		c.Install(workload(harness.Healthy)).Retry()
		assert.Equal(t, before, footprintOf(c))
		assert.Equal(t, operator.Get().UID, c.Get("Deployment $ID/operator").GetOwnerReferences()[0].UID)
	}

	t.Log("deleting it orphans the release, even just after another deletion has found it in place")
	other := c.Create("$ID-other", c.Serve(harness.Templates()), "namespace: default")
	other.AwaitReady()
	other.Delete()
	c.Delete(operatorCRD)
	c.AwaitGone(operatorCRD)
	assert.Empty(t, c.Get("Deployment $ID/operator").GetOwnerReferences())
	takeBack()

	t.Log("with the manager down, that waits until it returns")
	deleteWithoutManager := func() {
		c.Manager.Kill()
		c.Delete(operatorCRD)
		c.Eventually(func(t *assert.CollectT) { assert.NotNil(t, c.Find(t, operator.Ref()).GetDeletionTimestamp()) })
	}
	deleteWithoutManager()
	restart()
	c.AwaitGone(operatorCRD)
	takeBack()

	t.Log("or until the finalizer is stripped by hand")
	deleteWithoutManager()
	c.Patch(operator.Ref(), "metadata: {finalizers: null}")
	c.AwaitGone(operatorCRD)
	takeBack()

	t.Log("a manager upgrades the CRD of an older one, and leaves that of a newer one")
	writtenBy := func(version string) {
		c.Manager.Kill()
		c.Patch(operatorCRD, "{metadata: {annotations: {operatorcontroller.kubeplus/manager-version: "+version+"}}, spec: {names: {shortNames: [theirs]}}}")
		restart()
	}
	writtenBy("0.0.1")
	c.Eventually(func(t *assert.CollectT) {
		names, _, _ := unstructured.NestedStringSlice(c.Find(t, operatorCRD).Object, "spec", "names", "shortNames")
		assert.Equal(t, []string{"op"}, names)
	})
	writtenBy("99.0.0")
	operator.Edit("values: {colour: red}").AwaitRevision(2)
	assert.Equal(t, []any{"theirs"}, c.Field(operatorCRD, "spec.names.shortNames"))
}
