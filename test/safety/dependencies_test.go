package safety

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

var named = h.Templates(h.ConfigMap("'{{ .Release.Name }}'", "{{ .Values.value }}"))

func TestInstallWaitsForReadyAndUpgradeAcceptsDegraded(t *testing.T) {
	c := env.Parallel(t)
	database := c.Create("$ID-database", c.Serve(named), "dependsOn: [$ID-storage]")
	database.Await(v1.StatePending, v1.ReasonDependencyNotReady, "$ID-storage (does not exist)")

	c.Apply(h.Widget.CRD("health"))
	storage := c.Create("$ID-storage", c.Serve(h.Templates(h.Widget.Instance("cluster", ""))),
		"readyWhen: [{apiVersion: $ID.test/v1, kind: Widget, name: cluster, expression: \"self.spec.health == 'OK'\"}]")
	storage.Await(v1.StateInstalling, v1.ReasonProgressing, "Widget $ID/cluster", "no such key: health")
	assert.Zero(t, database.Await(v1.StatePending, v1.ReasonDependencyNotReady, "is not ready").Status.Attempts)

	c.Patch(h.Widget.Ref("$ID/cluster"), "spec: {health: OK}")
	database.AwaitRevision(1)

	c.Patch(h.Widget.Ref("$ID/cluster"), "spec: {health: WARN}")
	storage.Await(v1.StateDegraded, v1.ReasonUnhealthy, "Widget $ID/cluster", "is not true")
	database.Edit("values: {value: new}").AwaitRevision(2)
	c.Create("$ID-late", c.Serve(named), "dependsOn: [$ID-storage]").Await(v1.StatePending, v1.ReasonDependencyNotReady)
}

func TestBadExpressionWritesNothing(t *testing.T) {
	c := env.Parallel(t)
	c.Create("$ID", c.Serve(named), "readyWhen: [{apiVersion: v1, kind: ConfigMap, name: a, expression: 'status.ready'}]").
		Await(v1.StateFailed, v1.ReasonInvalidValues, "spec.readyWhen[0].expression", "undeclared reference")
	c.Absent("Namespace $ID")
}

func TestCycleIsNamedAndItsMembersCanBeDeleted(t *testing.T) {
	c := env.Parallel(t)
	assert.ErrorContains(t, c.TryApply(h.OperatorYAML("$ID", "x", "dependsOn: [$ID]")), "cannot depend on itself")
	first := c.Create("$ID-a", c.Serve(named))
	second := c.Create("$ID-b", c.Serve(named), "dependsOn: [$ID-a]")
	third := c.Create("$ID-c", c.Serve(named), "dependsOn: [$ID-b]")
	third.AwaitReady()

	first.Edit("dependsOn: [$ID-c]").Await(v1.StateFailed, v1.ReasonDependencyCycle, "$ID-a -> $ID-c -> $ID-b -> $ID-a")
	third.Await(v1.StateFailed, v1.ReasonDependencyCycle)
	second.Delete()
	first.AwaitRevision(1)
}

func TestOperatorWaitsForARemainingDependent(t *testing.T) {
	c := env.Parallel(t)
	base := c.Create("$ID-base", c.Serve(named.With(h.Widget.CRD(""))))
	dependent := c.Create("$ID-dependent", c.Serve(named), "dependsOn: [$ID-base]")
	dependent.AwaitReady()
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))

	c.Delete(base.Ref())
	base.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Operator $ID-dependent")
	c.Present(h.Widget.Ref("$ID/users"), "ConfigMap $ID/$ID-base")
	dependent.Edit("dependsOn: null")
	c.AwaitGone(base.Ref())
}

func TestStackGoesInstancesFirst(t *testing.T) {
	c := env.Parallel(t)
	stack := c.File("stack.yaml", []byte(c.Expand(
		h.OperatorYAML("$ID-operator", c.Serve(h.Templates(h.Deployment("operator", h.Healthy, finalizer))), "dependsOn: [$ID-crds]")+"---\n"+
			h.OperatorYAML("$ID-crds", c.Serve(h.Templates(h.Widget.CRD("")))))))
	c.Kubectl("apply -f", stack)
	operator, crds := c.Operator("$ID-operator"), c.Operator("$ID-crds")
	operator.AwaitReady()
	c.Apply(h.Widget.Instance("database", "", "namespace: $ID", finalizer))

	c.Kubectl("delete --wait=false -f", stack)
	operator.Await(v1.StateDeleting, v1.ReasonDeleting, "instances of Operator $ID-crds")
	c.Present("Deployment $ID/operator")

	c.Patch(h.Widget.Ref("$ID/database"), "metadata: {finalizers: null}")
	operator.Await(v1.StateDeleting, v1.ReasonDeleting, "Deployment $ID/operator")
	crds.Await(v1.StateDeleting, v1.ReasonDeleting, "Operator $ID-operator")
	c.Present(h.Widget.CRDRef())
	c.Patch("Deployment $ID/operator", "metadata: {finalizers: null}")
	c.AwaitGone(operator.Ref(), crds.Ref(), h.Widget.CRDRef())
}

func TestRandomGraphsComeUpAndGoDownInOrder(t *testing.T) {
	t.Parallel()
	const nodes = 7
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c, random := env.Parallel(t), rand.New(rand.NewPCG(seed, 0))
			name := func(i int) string { return fmt.Sprintf("%s-%d", c.ID, i) }
			var existing corev1.ConfigMapList
			require.NoError(t, c.Client.List(t.Context(), &existing, client.InNamespace(c.ID)))
			changes, err := c.Client.Watch(t.Context(), &existing, client.InNamespace(c.ID), client.HasLabels{v1.OperatorLabel},
				&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: existing.ResourceVersion}})
			require.NoError(t, err)
			defer changes.Stop()

			dependsOn := map[string][]string{}
			for _, i := range random.Perm(nodes) {
				for j := range i {
					if random.IntN(3) == 0 {
						dependsOn[name(i)] = append(dependsOn[name(i)], name(j))
					}
				}
				c.Create(name(i), c.Serve(named), "dependsOn: ["+strings.Join(dependsOn[name(i)], ", ")+"]")
			}
			for i := range nodes {
				c.Operator(name(i)).AwaitRevision(1)
			}
			for _, i := range random.Perm(nodes) {
				c.Delete("Operator " + name(i))
			}
			for i := range nodes {
				c.AwaitGone("Operator " + name(i))
			}

			order := map[watch.EventType][]string{}
			for len(order[watch.Deleted]) < nodes {
				change := <-changes.ResultChan()
				configMap, ok := change.Object.(*corev1.ConfigMap)
				require.True(t, ok, "%+v", change)
				order[change.Type] = append(order[change.Type], configMap.Name)
			}
			require.NotEmpty(t, dependsOn)
			for dependent, dependencies := range dependsOn {
				for _, dependency := range dependencies {
					assert.Less(t, slices.Index(order[watch.Added], dependency), slices.Index(order[watch.Added], dependent))
					assert.Less(t, slices.Index(order[watch.Deleted], dependent), slices.Index(order[watch.Deleted], dependency))
				}
			}
		})
	}
}
