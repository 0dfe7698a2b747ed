package data

import (
	"testing"

	"github.com/stretchr/testify/assert"

	h "github.com/operatormanager/operator-manager/test/harness"
)

func TestPlanOfAnAdoptionCountsTheKindsThatAreYetToCome(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Kubectl("wait --for=condition=Established crd/" + db.Name())
	chart := h.Templates(`{{ if not (.Capabilities.APIVersions.Has "$ID.test/v1/Backup") }}` + "\n" + db.Instance("optional", "") + "\n{{ end }}")
	c.Helm("install $ID --namespace $ID --create-namespace", c.File("chart.tgz", c.Archive(chart)))
	adopting := func(chart h.Chart) string {
		return h.OperatorYAML("$ID", c.Serve(chart), "adopt: true", "deletionPolicy: Protect")
	}
	c.Plugin(1, "plan -f - --fail-on-data-loss", adopting(chart))

	assert.Contains(t, assertPlanDestroys(c, "optional", "", adopting(chart), h.OperatorYAML("$ID-backups", c.Serve(h.Templates(backup.CRD(""))))), "come first")
	assert.Contains(t, assertPlanDestroys(c, "optional", "", adopting(chart.With(backup.CRD("")))), "tried again")
}

func TestPlanOfAnAdoptionKnowsThatKubectlDropsANull(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := h.Templates(settings, "{{ if not .Values.external }}\n"+db.Instance("own", "")+"\n{{ end }}")
	chart.Files = map[string]string{"values.yaml": "external: true"}
	c.Helm("install $ID -n $ID --create-namespace --set external=null", c.Serve(chart))
	manifest := h.OperatorYAML("$ID", c.Serve(chart), "adopt: true", "values: {external: null}")
	assert.Equal(t, []string{"Db $ID/own"}, destroyedBy(c, manifest))
	c.Kubectl("apply -f", c.File("operator.yaml", []byte(c.Expand(manifest))))
	c.AwaitGone(db.Ref("$ID/own"))
}

func TestPlanOfAnAdoptionFollowsAValueThatHelmGaveARenderedOperator(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	c.Helm("install $ID -n $ID --create-namespace", c.Serve(renders(c, "$ID-child", optionalDatabase, "values: {database: true, other: 1}")))
	c.Operator("$ID-child").AwaitReady()
	next := renders(c, "$ID-child", optionalDatabase, "values: {other: 1}")
	destroyed, _ := previewUpgrade(c, next, "adopt: true")
	assert.Equal(t, []string{"Db $ID/optional"}, destroyed)
	c.Install(next, "adopt: true")
	c.AwaitGone(db.Ref("$ID/optional"))
}
