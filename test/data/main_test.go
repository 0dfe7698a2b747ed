// Package data tests that nothing which holds data is deleted unless a person asked for it and the preview named it.
// The tests share clusters, but for those that stop the manager.
package data

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	h "github.com/operatormanager/operator-manager/test/harness"
)

var env h.Rotation

func TestMain(m *testing.M) {
	env.Main(m)
}

const (
	// db is the kind of a database, and backup that of something which belongs to one.
	db     h.Kind = "Db"
	backup h.Kind = "Backup"

	finalizer  = "finalizers: [example.test/finalize]"
	keepByHand = "metadata: {annotations: {operatorcontroller.kubeplus/keep: 'true'}}"
	once       = "retry: {maxAttempts: 1, coolDown: 0s}"
	inID       = "namespace: $ID"
)

var (
	// settings gives a chart something that is no data.
	settings = h.ConfigMap("settings", "")
	// failsLate fails an upgrade after its objects have been applied.
	failsLate = h.Job("check", h.Failing, h.Hook("post-upgrade", 0, ""))
)

func claim(name string) string { return "PersistentVolumeClaim $ID/" + name }

// ownedBy gives the metadata that makes the objects owners.
func ownedBy(c *h.Case, refs ...string) string {
	c.T.Helper()
	var owners []string
	for _, ref := range refs {
		owner := c.Get(ref)
		owners = append(owners, fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s}", owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID()))
	}
	return "ownerReferences: [" + strings.Join(owners, ", ") + "]"
}

// operatesDbs is the role of an operator that looks after the kind db.
var operatesDbs = h.Object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: '{{ .Release.Name }}'",
	"rules: [{apiGroups: [$ID.test], resources: [dbs/status], verbs: [update]}]")

// clusterScoped turns the manifest of a CRD into that of a cluster-scoped kind.
func clusterScoped(definition string) string {
	return strings.Replace(definition, "scope: Namespaced", "scope: Cluster", 1)
}

// entry is an object in a preview.
type entry struct{ Kind, Namespace, Name string }

// preview is the part of the plugin's JSON that deletions and plans share.
type preview struct {
	Operator                           string
	DataDestroyed, LeftWithoutOperator []entry
}

func names(c *h.Case, entries []entry) []string {
	var all []string
	for _, e := range entries {
		all = append(all, strings.ReplaceAll(e.Kind+" "+strings.TrimPrefix(e.Namespace+"/"+e.Name, "/"), c.ID, "$ID"))
	}
	slices.Sort(all)
	return all
}

// previewDeletion gives what the plugin says that deleting the Operator destroys, and leaves without an operator.
func previewDeletion(c *h.Case, operator *h.Operator) (destroyed, left []string) {
	c.T.Helper()
	var p preview
	require.NoError(c.T, json.Unmarshal([]byte(c.Plugin(0, "delete --dry-run -o json "+operator.Name)), &p))
	return names(c, p.DataDestroyed), names(c, p.LeftWithoutOperator)
}

// assertDestroys asserts what the preview of a deletion lists under "Data destroyed".
func assertDestroys(c *h.Case, operator *h.Operator, want ...string) {
	c.T.Helper()
	destroyed, _ := previewDeletion(c, operator)
	assert.ElementsMatch(c.T, want, destroyed)
}

// previewUpgrade is previewDeletion for giving the Operator $ID another chart.
func previewUpgrade(c *h.Case, chart h.Chart, fields ...string) (destroyed, left []string) {
	c.T.Helper()
	var plans []preview
	require.NoError(c.T, json.Unmarshal([]byte(c.Plugin(1, "plan -f - -o json", h.OperatorYAML("$ID", c.Serve(chart), fields...))), &plans))
	require.Len(c.T, plans, 1)
	return names(c, plans[0].DataDestroyed), names(c, plans[0].LeftWithoutOperator)
}

// assertSafe asserts that the objects are there, and have no owner through which the garbage collector could take them.
func assertSafe(c *h.Case, refs ...string) {
	c.T.Helper()
	for _, ref := range refs {
		assert.Empty(c.T, c.Get(ref).GetOwnerReferences(), ref)
	}
}

func awaitDisowned(c *h.Case, ref string) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) {
		object := c.Find(t, ref)
		require.NotNil(t, object)
		assert.Empty(t, object.GetOwnerReferences(), ref)
	})
}

func statefulSet(whenDeleted, serviceName string, metadata ...string) string {
	return h.Object("apps/v1", "StatefulSet", strings.Join(append([]string{"name: db"}, metadata...), ", "), fmt.Sprintf(`spec:
  replicas: 2
  serviceName: %s
  persistentVolumeClaimRetentionPolicy: {whenDeleted: %s}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: simulated}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]`, serviceName, whenDeleted))
}

var setClaims = []string{claim("data-db-0"), claim("data-db-1")}

// awaitOwnedClaims waits until the StatefulSet's controller has tied the claims to it.
func awaitOwnedClaims(c *h.Case) {
	c.T.Helper()
	for _, ref := range setClaims {
		c.Eventually(func(t *assert.CollectT) {
			object := c.Find(t, ref)
			require.NotNil(t, object)
			assert.NotEmpty(t, object.GetOwnerReferences())
		})
	}
}
