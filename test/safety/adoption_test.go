package safety

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

func adoptable(label string) h.Chart {
	return h.Templates(h.Deployment("operator", h.Healthy), h.ConfigMap("settings", "", "labels: {"+label+": x}"), h.Widget.CRD(""))
}

func awaitPods(c *h.Case) string {
	c.T.Helper()
	c.Kubectl("rollout status -n $ID deployment/operator")
	return podUIDs(c)
}

func TestAdoptsAReleaseOfTheHelmCLI(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{tools.Helm3, tools.Helm4} {
		t.Run(tool, func(t *testing.T) {
			c := env.Parallel(t)
			hook := h.ConfigMap("hook", "", h.Hook("pre-install,pre-upgrade", 0, ""))
			c.Run(tool, "install $ID -n $ID --create-namespace", c.File("chart.tgz", c.Archive(adoptable("old").With(hook, h.ConfigMap("dropped", "")))))
			c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))
			pods := awaitPods(c)

			operator := c.Create("$ID", c.Serve(adoptable("new").With(hook)))
			operator.Await(v1.StateFailed, v1.ReasonOwnershipConflict, "adopt: true")
			operator.Edit("adopt: true").AwaitRevision(2)

			assert.Equal(t, pods, podUIDs(c))
			assert.NotContains(t, c.Get("ConfigMap $ID/settings").GetLabels(), "old")
			assert.Equal(t, operator.Get().UID, c.Get("Deployment $ID/operator").GetOwnerReferences()[0].UID)
			c.Absent("ConfigMap $ID/dropped")
			assert.NotContains(t, c.Run(tool, "get manifest $ID -n $ID --revision 1"), "CustomResourceDefinition")

			operator.Edit("deletionPolicy: Orphan").Delete()
			c.Run(tool, "rollback $ID 1 -n $ID")
			c.Run(tool, "uninstall $ID -n $ID")
			c.Present(h.Widget.Ref("$ID/users"))
		})
	}
}

func TestAdoptsAReleaseWithFluxsMarks(t *testing.T) {
	c := env.Parallel(t)
	// Flux writes ordinary Helm records, adds its labels to the manifest, and holds the fields as helm-controller.
	c.Helm("install $ID -n $ID --create-namespace", c.File("chart.tgz", c.Archive(adoptable("helm.toolkit.fluxcd.io/name"))))
	c.Kubectl("patch configmap settings -n $ID --type=json -p", `[{"op":"replace","path":"/metadata/managedFields/0/manager","value":"helm-controller"}]`)
	pods := awaitPods(c)
	c.Install(adoptable("new"), "adopt: true")
	assert.Equal(t, pods, podUIDs(c))
	assert.NotContains(t, c.Get("ConfigMap $ID/settings").GetLabels(), "helm.toolkit.fluxcd.io/name")
}

func TestAdoptsPlainObjects(t *testing.T) {
	c := env.Parallel(t)
	c.Namespace()
	c.Kubectl("apply -n $ID --field-manager=argocd-controller -f", c.File("all.yaml", []byte(c.Expand(strings.Join(adoptable("argocd").Templates, "---\n")))))
	pods := awaitPods(c)
	operator := c.Install(adoptable("new"), "adopt: true")
	assert.Equal(t, pods, podUIDs(c))
	assert.NotContains(t, c.Get("ConfigMap $ID/settings").GetLabels(), "argocd")

	c.Create("$ID-thief", c.Serve(adoptable("new")), "adopt: true").Await(v1.StateFailed, v1.ReasonOwnershipConflict, "Operator $ID.")
	c.Operator("$ID-thief").Delete()
	operator.Delete()
	c.Absent(h.Widget.CRDRef(), "Deployment $ID/operator")
}

func TestSuccessorInheritsWhateverThePolicy(t *testing.T) {
	c := env.Parallel(t)
	old := c.Create("$ID-0.2.1", c.Serve(adoptable("old").With(h.ConfigMap("dropped", ""))), "name: mysql", "deletionPolicy: Delete")
	old.AwaitReady()
	c.Apply(h.Widget.Instance("users", "", "namespace: $ID"))
	pods := podUIDs(c)

	heir := c.Create("$ID-0.3.0", c.Serve(adoptable("new").At("2.0.0")), "name: mysql", "adopt: true")
	heir.Await(v1.StateFailed, v1.ReasonOwnershipConflict, "Operator $ID-0.2.1")
	old.Delete(client.PropagationPolicy(metav1.DeletePropagationForeground))

	uid := heir.AwaitRevision(2).UID
	heir.HasRecords("1 superseded", "2 deployed")
	assert.Equal(t, pods, podUIDs(c))
	references := c.Get("Deployment $ID/operator").GetOwnerReferences()
	require.Len(t, references, 2)
	assert.Equal(t, uid, references[0].UID)
	assert.Equal(t, heir.Name, c.Get(h.Widget.CRDRef()).GetLabels()[v1.OperatorLabel])
	c.Present(h.Widget.Ref("$ID/users"))
	c.Absent("ConfigMap $ID/dropped")
}

func TestRestoreFromBackupIntoAnotherCluster(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(adoptable("a").With(h.ConfigMap("random", "{{ randAlpha 9 }}")))
	operator.Edit("values: {a: 1}").AwaitRevision(2)

	restored := h.New(t, h.Options{}).Case(t)
	restored.Manager.Kill()
	for _, ref := range []string{
		"Namespace $ID", h.Widget.CRDRef(), "Secret $ID/sh.helm.release.v1.$ID.v1", "Secret $ID/sh.helm.release.v1.$ID.v2",
		"ConfigMap $ID/settings", "ConfigMap $ID/random", "Deployment $ID/operator", "ClusterRole operatorcontroller.kubeplus:marker:$ID", operator.Ref(),
	} {
		saved := c.Get(ref)
		for _, field := range []string{"uid", "resourceVersion", "ownerReferences", "managedFields"} {
			unstructured.RemoveNestedField(saved.Object, "metadata", field)
		}
		delete(saved.Object, "status")
		require.NoError(t, restored.Client.Create(t.Context(), saved))
	}
	restored.ID = c.ID
	require.NoError(t, restored.StartManager(t.Context()))

	again := restored.Operator("$ID")
	ready := again.AwaitRevision(2)
	again.HasRecords("1 superseded", "2 deployed")
	assert.Equal(t, operator.Get().Status.CustomResourceDefinitions, ready.Status.CustomResourceDefinitions)
	assert.Equal(t, ready.UID, restored.Get("Deployment $ID/operator").GetOwnerReferences()[0].UID)
	assert.Equal(t, c.Value("random"), restored.Value("random"))
	again.Delete()
	restored.Absent("Deployment $ID/operator")
}
