package lifecycle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestReleasedObjectsNameTheirOperator(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(
		h.ConfigMap("plain", ""), h.ConfigMap("$ID", "", "namespace: default"), h.ClusterRole("$ID"), h.ConfigMap("hook", "", h.Hook("post-install", 0, "")),
		h.ConfigMap("kept", "", h.Keep), h.Claim("data"), h.Object("v1", "Namespace", "name: $ID"), h.Widget.CRD(""),
	)).Get()
	assert.Equal(t, []string{"default", c.ID}, operator.Status.Namespaces)

	references := []metav1.OwnerReference{
		{APIVersion: v1.GroupVersion.String(), Kind: "Operator", Name: c.ID, UID: operator.UID},
		{APIVersion: "v1", Kind: "Namespace", Name: c.ID, UID: c.Get("Namespace $ID").GetUID()},
	}
	anchored := append(slices.Clone(references), metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: "kube-system", UID: c.Get("Namespace kube-system").GetUID()})
	for ref, want := range map[string][]metav1.OwnerReference{
		"ConfigMap $ID/plain": references, "ConfigMap default/$ID": references, "ClusterRole $ID": anchored, "ConfigMap $ID/hook": references,
		"ConfigMap $ID/kept": nil, "PersistentVolumeClaim $ID/data": nil, "Namespace $ID": nil, h.Widget.CRDRef(): nil,
	} {
		assert.Equal(t, c.ID, c.Get(ref).GetLabels()[v1.OperatorLabel], ref)
		assert.Equal(t, want, c.Get(ref).GetOwnerReferences(), ref)
	}
	assert.NotContains(t, c.Helm("get manifest $ID -n $ID"), string(operator.UID))
}

func TestLeftoverObjectIsAConflictUntilRemoved(t *testing.T) {
	c := env.Parallel(t)
	binding := h.Object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "name: $ID", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}")
	c.Apply(binding)
	operator := c.Create("$ID", c.Serve(h.Templates(h.Widget.CRD(""), binding)))
	failed := operator.Await(v1.StateFailed, v1.ReasonOwnershipConflict, "ClusterRoleBinding $ID")
	assert.Equal(t, metav1.ConditionTrue, h.Condition(failed, v1.ConditionStalled).Status)
	c.Absent("Namespace $ID", h.Widget.CRDRef())

	c.Delete("ClusterRoleBinding $ID")
	operator.AwaitRevision(1)
}

func TestRoleThatAggregationBroughtBackIsNoConflict(t *testing.T) {
	c := env.Parallel(t)
	c.Kubectl("apply --server-side --field-manager=clusterrole-aggregation-controller -f",
		c.File("role.yaml", []byte(c.Expand(h.ClusterRole("$ID")))))
	c.Install(h.Templates(h.ClusterRole("$ID") + "aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: $ID}}]}")).Delete()
	c.Absent("ClusterRole $ID")
}

func TestOnlyOneOperatorGetsAnObject(t *testing.T) {
	c := env.Parallel(t)
	address := c.Serve(h.Templates(h.ClusterRole("$ID")))
	winner, loser := c.Create("$ID-a", address), c.Create("$ID-b", address)
	if c.AwaitObject("ClusterRole $ID").GetLabels()[v1.OperatorLabel] != winner.Name {
		winner, loser = loser, winner
	}
	winner.AwaitReady()
	loser.Await(v1.StateFailed, v1.ReasonOwnershipConflict, "Operator "+winner.Name)
	loser.Delete()
	assert.Equal(t, winner.Name, c.Get("ClusterRole $ID").GetLabels()[v1.OperatorLabel])
}

func TestOthersReleasesAreLeftAlone(t *testing.T) {
	c := env.Parallel(t)
	c.Helm("install by-hand -n $ID --create-namespace", c.File("chart.tgz", c.Archive(showValues)))
	sameRelease := c.Create("$ID-release", c.Serve(showValues), "name: by-hand")
	sameRelease.Await(v1.StateFailed, v1.ReasonOwnershipConflict, "Helm release $ID/by-hand")
	sameObject := c.Create("$ID-object", c.Serve(showValues))
	sameObject.Await(v1.StateFailed, v1.ReasonOwnershipConflict, "ConfigMap $ID/values", "Helm release $ID/by-hand")

	sameRelease.Delete()
	sameObject.Delete()
	c.Present("ConfigMap $ID/values")
	assert.Contains(t, c.Helm("status by-hand -n $ID"), "STATUS: deployed")
}

func TestStrippedFinalizerDestroysNothing(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Deployment("operator", h.Healthy)))
	operator.Edit("suspend: true")
	c.Delete(operator.Ref())
	c.Patch(operator.Ref(), "metadata: {finalizers: null}")
	c.Eventually(func(t *assert.CollectT) {
		deployment := c.Find(t, "Deployment $ID/operator")
		require.NotNil(t, deployment)
		assert.Len(t, deployment.GetOwnerReferences(), 1, "the garbage collector has only taken the reference")
	})
}
