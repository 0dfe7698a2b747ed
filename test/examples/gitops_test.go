package examples

import (
	"strings"
	"testing"

	flux "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

// Flux waits by kstatus, and Argo CD runs the example's script in this Lua interpreter.
func TestGitOpsToolsReadAnOperatorsHealth(t *testing.T) {
	c := env.Case(t)
	var patch corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, "gitops/argocd-cm.patch.yaml")), &patch))
	expect := func(object *unstructured.Unstructured, argo string, computed kstatus.Status) {
		t.Helper()
		state := lua.NewState(lua.Options{SkipOpenLibs: true})
		defer state.Close()
		lua.OpenBase(state)
		state.SetGlobal("obj", toLua(state, object.Object))
		require.NoError(t, state.DoString(patch.Data["resource.customizations.health.operatorcontroller.kubeplus_Operator"]))
		assert.Equal(t, argo, state.GetField(state.Get(-1), "status").String())
		result, err := kstatus.Compute(object)
		require.NoError(t, err)
		assert.Equal(t, computed, result.Status)
	}

	url := c.Serve(harness.Templates(harness.Deployment("operator", harness.Waiting)))
	unseen := &unstructured.Unstructured{}
	manifest := c.File("operator.yaml", []byte(c.Expand(harness.OperatorYAML("$ID", url))))
	require.NoError(t, unseen.UnmarshalJSON([]byte(c.Kubectl("create --output=json --filename "+manifest))))
	expect(unseen, "Progressing", kstatus.InProgressStatus)

	operator := c.Operator("$ID")
	operator.Await(v1.StateInstalling, v1.ReasonProgressing)
	expect(c.Get(operator.Ref()), "Progressing", kstatus.InProgressStatus)
	c.SetPods("operator", harness.Healthy)
	operator.AwaitReady()
	expect(c.Get(operator.Ref()), "Healthy", kstatus.CurrentStatus)
	c.SetPods("operator", harness.Failing)
	operator.Await(v1.StateDegraded, v1.ReasonUnhealthy)
	expect(c.Get(operator.Ref()), "Degraded", kstatus.InProgressStatus)
	operator.Use(harness.Templates(`{{ fail "no" }}`)).Await(v1.StateFailed, v1.ReasonRenderFailed)
	expect(c.Get(operator.Ref()), "Degraded", kstatus.FailedStatus)
	operator.Edit("suspend: true").Await(v1.StatePending, v1.ReasonSuspended)
	expect(c.Get(operator.Ref()), "Suspended", kstatus.InProgressStatus)
}

func TestFluxExampleWaitsForOperators(t *testing.T) {
	documents := strings.Split(read(t, "gitops/flux.yaml"), "\n---\n")
	require.Len(t, documents, 2)
	var operators, instances flux.Kustomization
	require.NoError(t, yaml.UnmarshalStrict([]byte(documents[0]), &operators))
	require.NoError(t, yaml.UnmarshalStrict([]byte(documents[1]), &instances))
	assert.Equal(t, flux.GroupVersion.WithKind(flux.KustomizationKind), operators.GroupVersionKind())
	assert.True(t, operators.Spec.Wait)
	assert.Equal(t, operators.Name, instances.Spec.DependsOn[0].Name)
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			table.RawSetString(key, toLua(state, field))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}
