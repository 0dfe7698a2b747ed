package data

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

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
