package lifecycle

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

const finalizer = "finalizers: [example.test/finalize]"

var (
	fullChart = h.Chart{CRDs: []string{h.Widget.CRD("")}, Templates: []string{
		h.Deployment("operator", h.Healthy), h.ClusterRole("$ID"), h.Widget.Instance("own", ""), h.Claim("data"), h.Object("v1", "Namespace", "name: $ID-more"),
	}}
	theOperator = []string{"Deployment $ID/operator", "ClusterRole $ID"}
	theData     = []string{h.Widget.CRDRef(), h.Widget.Ref("$ID/own"), "PersistentVolumeClaim $ID/data", "Namespace $ID-more"}
	theMarker   = "ClusterRole operatorcontroller.kubeplus:marker:$ID"
)

func cascade(propagation metav1.DeletionPropagation) client.DeleteOption {
	return client.PropagationPolicy(propagation)
}

func assertDisowned(c *h.Case, refs ...string) {
	c.T.Helper()
	for _, ref := range refs {
		assert.Empty(c.T, c.Get(ref).GetOwnerReferences(), ref)
	}
}

func TestDeleteFinalizesInstancesWhileTheOperatorRuns(t *testing.T) {
	t.Parallel()
	for _, propagation := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		t.Run(string(propagation), func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(fullChart.With(
				h.Job("before", h.Waiting, h.Hook("pre-delete", 0, "")), h.Job("after", h.Waiting, h.Hook("post-delete", 0, ""))))
			c.Patch(h.Widget.Ref("$ID/own"), "metadata: {"+finalizer+"}")
			c.Apply(h.Widget.Instance("$ID", "", "namespace: default", finalizer))

			c.Delete(operator.Ref(), cascade(propagation))
			operator.Await(v1.StateDeleting, v1.ReasonDeleting, "pre-delete hook")
			c.Present(h.Widget.Ref("default/$ID"))
			c.SetPods("before", h.Healthy)
			operator.Await(v1.StateDeleting, v1.ReasonDeleting, "Widget default/$ID", "example.test/finalize")
			operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
				assert.Equal(t, []string{v1.Finalizer}, operator.Finalizers)
			})
			c.Present(slices.Concat(theOperator, theData)...)

			c.Patch(h.Widget.Ref("default/$ID"), "metadata: {finalizers: null}")
			operator.Await(v1.StateDeleting, v1.ReasonDeleting, "Widget $ID/own")
			c.Present(theOperator...)
			c.Patch(h.Widget.Ref("$ID/own"), "metadata: {finalizers: null}")

			operator.Await(v1.StateDeleting, v1.ReasonDeleting, "post-delete hook")
			c.Absent(theOperator...)
			c.Present(h.Widget.CRDRef())
			c.SetPods("after", h.Healthy)

			c.AwaitGone(h.Widget.CRDRef(), "PersistentVolumeClaim $ID/data", "Namespace $ID-more", operator.Ref())
			c.Absent("Job $ID/before", "Job $ID/after", theMarker)
			operator.HasRecords()
			c.Present("Namespace $ID")
		})
	}
}

// These hooks finish at once, so they create their objects in the same reconcile that found them missing.
func TestObjectsOfPostDeleteHooksGoWithTheOperator(t *testing.T) {
	t.Parallel()
	for _, policy := range []v1.DeletionPolicy{v1.DeletionDelete, v1.DeletionProtect, v1.DeletionKeepResources} {
		t.Run(string(policy), func(t *testing.T) {
			c := env.Parallel(t)
			hook := h.Hook("post-delete", 0, "")
			c.Apply(h.Gadget.CRD(""))
			operator := c.Install(h.Templates(h.ConfigMap("plain", "1"), h.ConfigMap("after", "1", hook), h.Gadget.Instance("last", "", hook),
				h.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: $ID, "+hook),
				h.ConfigMap("kept", "1", "annotations: {helm.sh/hook: post-delete, helm.sh/resource-policy: keep}")), "deletionPolicy: "+string(policy))
			operator.Delete()
			c.Absent("ConfigMap $ID/after", "ValidatingWebhookConfiguration $ID")
			assertDisowned(c, "ConfigMap $ID/kept")
			if policy == v1.DeletionDelete {
				c.Absent(h.Gadget.Ref("$ID/last"))
			} else {
				assertDisowned(c, h.Gadget.Ref("$ID/last"))
			}
		})
	}
}

func TestObjectsOfPostDeleteHooksStayWhileALaterHookRuns(t *testing.T) {
	c := env.Parallel(t)
	first := h.Hook("post-delete", 0, "")
	c.Apply(h.Gadget.CRD(""))
	operator := c.Install(h.Templates(h.ConfigMap("plain", "1"), h.Gadget.Instance("last", "", first),
		h.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: $ID, "+first),
		h.Job("later", h.Waiting, h.Hook("post-delete", 1, ""))))
	needed := []string{h.Gadget.Ref("$ID/last"), "ValidatingWebhookConfiguration $ID"}

	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeleting, "post-delete hook")
	// The edit causes another reconcile, which begins with the deletion's earlier steps.
	operator.Edit("timeout: 7m").Await(v1.StateDeleting, v1.ReasonDeleting, "post-delete hook")
	c.Present(needed...)

	c.SetPods("later", h.Healthy)
	c.AwaitGone(operator.Ref())
	c.Absent(needed...)
}

func TestBlockedDeletionSaysWhyAndCanBeUndone(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(fullChart)
	c.Apply(h.Widget.Instance("stuck", "", "namespace: $ID", finalizer))
	c.Patch("Deployment $ID/operator", "spec: {replicas: 0}")
	operator.Edit("timeout: 2s")
	c.Delete(operator.Ref())

	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Widget $ID/stuck", "example.test/finalize", "Deployment $ID/operator (it is scaled to 0)", "Orphan")
	assert.NotEmpty(t, c.Find(t, h.Widget.Ref("$ID/stuck")).GetFinalizers())
	operator.Edit("deletionPolicy: Orphan")
	c.AwaitGone(operator.Ref())

	c.Install(fullChart).HasRecords("1 deployed")
	assert.Equal(t, operator.Get().UID, c.Get("ClusterRole $ID").GetOwnerReferences()[0].UID)
}

func TestProtectWaitsForUsersInstances(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(h.Gadget.CRD(""))
	operator := c.Install(fullChart.With(h.Gadget.Instance("database", "")), "deletionPolicy: Protect")
	own := c.Get(h.Widget.Ref("$ID/own"))
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"),
		h.Widget.Instance("derived", "", "namespace: $ID", fmt.Sprintf("ownerReferences: [{apiVersion: $ID.test/v1, kind: Widget, name: own, uid: %s}]", own.GetUID())))

	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Protect", "instances: Widget $ID/users.")
	c.Present(append(theOperator, h.Widget.Ref("$ID/users"))...)

	c.Delete(h.Widget.Ref("$ID/users"))
	c.AwaitGone(operator.Ref())
	c.Absent(theOperator...)
	assertDisowned(c, append(theData, h.Gadget.Ref("$ID/database"))...)
}

func TestKeepResourcesAndTakingBack(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(fullChart, "deletionPolicy: KeepResources")
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))
	operator.Delete()
	c.Absent(theOperator...)
	assertDisowned(c, append(theData, h.Widget.Ref("$ID/users"))...)
	operator.HasRecords()

	c.Create("$ID", "never-found").Await(v1.StatePending, v1.ReasonSourceNotFound)
	operator.Delete()
	c.Present(theData...)

	newer := fullChart
	newer.CRDs = []string{h.Widget.CRD("colour")}
	c.Install(newer)
	assert.Contains(t, fmt.Sprint(c.Field(h.Widget.CRDRef(), "spec")), "colour")
	c.Present(h.Widget.Ref("$ID/users"))
}

func TestOrphanLeavesEverythingRunning(t *testing.T) {
	t.Parallel()
	for name, orphan := range map[string]func(*h.Case, *h.Operator){
		"policy":  func(_ *h.Case, operator *h.Operator) { operator.Edit("deletionPolicy: Orphan").Delete() },
		"cascade": func(_ *h.Case, operator *h.Operator) { operator.Delete(cascade(metav1.DeletePropagationOrphan)) },
		"cascade, seen only after the garbage collector is done": func(c *h.Case, operator *h.Operator) {
			c.Delete(operator.Edit("suspend: true").Ref(), cascade(metav1.DeletePropagationOrphan))
			operator.Until(func(t *assert.CollectT, operator *v1.Operator) {
				assert.Equal(t, []string{v1.Finalizer}, operator.Finalizers)
			})
			c.Patch(operator.Ref(), "{metadata: {annotations: null}, spec: {suspend: false}}")
			c.AwaitGone(operator.Ref())
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := env.Parallel(t)
			operator := c.Install(fullChart)
			c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))
			orphan(c, operator)
			assertDisowned(c, slices.Concat(theOperator, theData, []string{h.Widget.Ref("$ID/users")})...)
			operator.HasRecords("1 deployed")
			c.Absent(theMarker)
		})
	}
}

func TestKeptObjectsStay(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(
		h.Widget.CRD("", h.Keep), h.Widget.Instance("own", ""), h.Gadget.CRD(""), h.Gadget.Instance("kept", "", h.Keep), h.ConfigMap("kept", "", h.Keep)))
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))
	operator.Delete()
	c.Present(h.Widget.CRDRef(), h.Widget.Ref("$ID/users"), h.Gadget.Ref("$ID/kept"), "ConfigMap $ID/kept")
	c.Absent(h.Widget.Ref("$ID/own"))
	operator.AwaitEvent("Warning Kept", "marked keep", "ConfigMap $ID/kept")
	operator.AwaitEvent("Warning Kept", "marked keep", h.Widget.Name())
}

func TestNamespaceWithATenantStays(t *testing.T) {
	c := env.Parallel(t)
	namespace := func(suffix string) string { return h.Object("v1", "Namespace", "name: $ID-"+suffix) }
	c.Apply(h.Gadget.CRD(""))
	operator := c.Install(h.Templates(namespace("empty"), namespace("release"), namespace("kept"), namespace("instance"), h.ConfigMap("kept", "", "namespace: $ID-kept", h.Keep)))
	c.Create("$ID-tenant", c.Serve(showValues), "namespace: $ID-release").AwaitReady()
	c.Apply(h.Gadget.Instance("database", "", "namespace: $ID-instance"))

	operator.Delete()
	c.AwaitGone("Namespace $ID-empty")
	c.Present("Namespace $ID-release", "Namespace $ID-kept", "Namespace $ID-instance")
	operator.AwaitEvent("Warning Kept", "Namespace $ID-instance", "Gadget $ID-instance/database")
}

func TestAppliedAgainWhileItsNamespaceTerminates(t *testing.T) {
	c := env.Parallel(t)
	chart := showValues.With(h.Object("v1", "Namespace", "name: $ID"))
	operator := c.Install(chart)
	c.Apply(h.ConfigMap("slow", "", "namespace: $ID", finalizer))
	operator.Delete()

	assert.Zero(t, c.Create("$ID", c.Serve(chart)).Await(v1.StatePending, v1.ReasonNamespaceTerminating, "Namespace $ID").Status.Attempts)
	c.Patch("ConfigMap $ID/slow", "metadata: {finalizers: null}")
	operator.AwaitRevision(1)
}

func TestWebhooksGoBeforeTheirWorkloads(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Deployment("operator", h.Healthy), h.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: $ID, "+finalizer)))
	c.Delete(operator.Ref())
	operator.Await(v1.StateDeleting, v1.ReasonDeleting, "ValidatingWebhookConfiguration $ID")
	c.Present("Deployment $ID/operator")
	c.Patch("ValidatingWebhookConfiguration $ID", "metadata: {finalizers: null}")
	c.AwaitGone(operator.Ref(), "Deployment $ID/operator")
}

func TestFailingDeleteHookIsBounded(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(showValues.With(h.Job("goodbye", h.Failing, h.Hook("pre-delete", 0, ""))), "retry: {maxAttempts: 2, backoff: 100ms}")
	c.Delete(operator.Ref())
	assert.EqualValues(t, 2, operator.AwaitCondition(v1.ConditionStalled, metav1.ConditionTrue, v1.ReasonRetriesExhausted).Status.Attempts)
	operator.Await(v1.StateDeleting, v1.ReasonHookFailed, "pre-delete hook Job $ID/goodbye", "exited with code 1")
	c.Present("ConfigMap $ID/values")

	operator.Edit("deletionPolicy: Orphan")
	c.AwaitGone(operator.Ref())
	c.Install(showValues).HasRecords("1 superseded", "2 deployed")
}

func TestLostAndCorruptRecords(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(showValues.With(h.ClusterRole("$ID")))
	operator.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended)
	c.Patch("Secret $ID/sh.helm.release.v1.$ID.v1", "stringData: {release: garbage}")
	operator.Use(showValues.At("2.0.0"), "suspend: false").AwaitRevision(2)
	c.Absent("ClusterRole $ID")

	operator.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended)
	c.Kubectl("delete secrets -n $ID -l owner=helm")
	c.Delete(operator.Ref())
	operator.Edit("suspend: false")
	c.AwaitGone(operator.Ref())
	c.Absent("ConfigMap $ID/values")
}

// The watch often brings the end of an Operator before the answer to the write that ended it.
func TestEveryDeletionIsAnnounced(t *testing.T) {
	c := env.Parallel(t)
	chartURL := c.Serve(h.Templates())
	var operators []*h.Operator
	for i := range 24 {
		operators = append(operators, c.Create(fmt.Sprintf("$ID-%d", i), chartURL))
	}
	for _, operator := range operators {
		operator.AwaitReady()
	}
	for _, operator := range operators {
		c.Delete(operator.Ref())
	}
	for _, operator := range operators {
		operator.AwaitEvent("Normal Deleted", "under the policy")
	}
}
