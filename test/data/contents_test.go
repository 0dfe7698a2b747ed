package data

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These tests are about fields that others have added to a chart's objects, when the manager takes those over.

const ownDatabase, ownSecret = "$ID.test/v1 Db $ID/own", "Secret $ID/login"

func chartWithContents(version, spec string) h.Chart {
	return h.Templates(db.Instance("own", spec), h.Object("v1", "Secret", "name: login", "data: {filled: ''}")).At(version)
}

func assertContents(c *h.Case, spec map[string]any) {
	c.T.Helper()
	assert.Equal(c.T, spec, c.Field(ownDatabase, "spec"))
	assert.Len(c.T, c.Get(ownDatabase).GetFinalizers(), 1)
	assert.Equal(c.T, map[string]any{"filled": "YQ==", "added": "Yg=="}, c.Field(ownSecret, "data"))
}

func TestRestoredObjectsKeepWhatOthersHadAdded(t *testing.T) {
	t.Parallel()
	for _, restorer := range []string{"kubectl-create", "velero-server"} {
		t.Run(restorer, func(t *testing.T) {
			c := env.Parallel(t)
			c.Apply(db.CRD("a dropped users"))
			operator := c.Install(chartWithContents("1.0.0", "a: one, dropped: two"))
			c.Plugin(0, "suspend $ID")
			c.PatchAs("operator", ownSecret, "data: {filled: YQ==, added: Yg==}")
			c.PatchAs("operator", ownDatabase, "spec: {users: three}")
			for ref, finalizers := range map[string][]string{ownSecret: nil, ownDatabase: {"example.test/finalize"}} {
				saved := c.Get(ref)
				c.Delete(ref)
				saved.SetUID("")
				saved.SetResourceVersion("")
				saved.SetOwnerReferences(nil)
				saved.SetManagedFields(nil)
				saved.SetFinalizers(finalizers)
				file, err := yaml.Marshal(saved.Object)
				require.NoError(t, err)
				c.Kubectl("create --field-manager "+restorer+" -f", c.File("saved.yaml", file))
			}

			operator.Edit("suspend: false").AwaitReady()
			c.Eventually(func(t *assert.CollectT) { assert.NotEmpty(t, c.Get(ownSecret).GetOwnerReferences()) })
			assertContents(c, map[string]any{"a": "one", "dropped": "two", "users": "three"})
			operator.Use(chartWithContents("2.0.0", "a: one")).AwaitRevision(2)
			assertContents(c, map[string]any{"a": "one", "users": "three"})
		})
	}
}

func TestAdoptedObjectsKeepWhatTheChartDoesNotSet(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD("a users"))
	c.Namespace()
	objects := db.Instance("own", "a: old, users: three", finalizer) + "\n---\n" + h.Object("v1", "Secret", "name: login", "data: {filled: YQ==, added: Yg==}")
	c.Kubectl("apply -n $ID -f", c.File("objects.yaml", []byte(c.Expand(objects))))
	chart := chartWithContents("1.0.0", "a: one")

	assert.NotContains(t, c.Plugin(1, "plan -f - --full", h.OperatorYAML("$ID", c.Serve(chart), "adopt: true")), "data.filled")
	c.Install(chart, "adopt: true")
	assertContents(c, map[string]any{"a": "one", "users": "three"})
}

func TestRollbackLeavesAKeyThatAPersonHadSetBefore(t *testing.T) {
	c := env.Parallel(t)
	objects := func(data string) h.Chart {
		return h.Templates(h.Object("v1", "Secret", "name: login", "data: {"+data+"}"), h.Object("v1", "ConfigMap", "name: identity, "+h.Keep, "data: {"+data+"}"))
	}
	refs := []string{ownSecret, "ConfigMap $ID/identity"}
	operator := c.Install(objects("own: YQ=="), once)
	for _, ref := range refs {
		c.PatchAs("kubectl-patch", ref, "data: {added: Yg==}")
	}

	operator.Use(objects("own: YQ==, added: Yg==").With(failsLate)).Await(v1.StateFailed, v1.ReasonHookFailed, "Rolled back")
	for _, ref := range refs {
		assert.Equal(t, map[string]any{"own": "YQ==", "added": "Yg=="}, c.Field(ref, "data"), ref)
	}
}

func TestPlanWarnsOfContentsThatNoRollbackRestores(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD("a b same"))
	c.Install(h.Templates(db.Instance("own", "a: one"), h.Object("v1", "Secret", "name: login", "data: {own: YQ==}")))
	c.PatchAs("operator", ownDatabase, "spec: {b: theirs, same: alike}")
	c.PatchAs("kubectl-patch", ownSecret, "data: {added: c2VjcmV0}")
	next := h.Templates(db.Instance("own", "a: two, b: ours, same: alike"), h.Object("v1", "Secret", "name: login", "stringData: {own: b, added: other}"))

	text := strings.Join(strings.Fields(c.Plugin(1, "plan -f -", h.OperatorYAML("$ID", c.Serve(next)))), " ")
	assert.Contains(t, text, c.Expand("somebody else has set in Db $ID/own: spec.b. A rollback"))
	assert.Contains(t, text, c.Expand("somebody else has set in Secret $ID/login: data.added. A rollback"))
	assert.NotContains(t, text, "c2VjcmV0")
}

func TestCRDThatMakesAListAtomicIsRefusedIfOthersHaveAddedToIt(t *testing.T) {
	c := env.Parallel(t)
	chart := func(listType string) h.Chart {
		users := "{type: array, " + listType + " items: {type: object, required: [name], properties: {name: {type: string}, role: {type: string, default: reader} } } }"
		definition := db.CRDWithVersions([]string{h.Version("v1", true, "{type: object, properties: {users: "+users+" } }")})
		return h.Templates(definition, db.Instance("own", "users: [{name: chart}]"))
	}
	operator := c.Install(chart("x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],"))
	c.Plugin(1, "plan -f - --fail-on-refusal", h.OperatorYAML("$ID", c.Serve(chart(""))))
	c.PatchAs("kubectl-patch", ownDatabase, "spec: {users: [{name: chart}, {name: person}]}")

	operator.Use(chart("")).Await(v1.StateFailed, v1.ReasonUnsafeCRDChange, "would lose what others have added to spec.users")
	assert.Len(t, c.Field(ownDatabase, "spec.users"), 2)
}
