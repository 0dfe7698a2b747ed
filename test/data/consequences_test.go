package data

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// assertPlanDestroys asserts that a plan fails on the loss of the Db, and gives its text.
func assertPlanDestroys(c *h.Case, name, flags string, manifests ...string) string {
	c.T.Helper()
	text := c.Plugin(2, "plan -f - --fail-on-data-loss "+flags, manifests...)
	assert.Regexp(c.T, `Data destroyed\n(  - .*\n(    .*\n)*)*  - Db \S+/`+name, text)
	return text
}

func TestPruneSeesTheKindsThatTheOtherFilesGiveUpOrGain(t *testing.T) {
	c := env.Parallel(t)
	shared := c.Serve(h.Templates(db.CRD("")))
	c.Create("$ID-a", shared).AwaitReady()
	c.Create("$ID-b", shared).AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	c.Kubectl("label op $ID-a team=$ID")
	without := h.OperatorYAML("$ID-b", c.Serve(h.Templates()))

	c.Plugin(1, "plan -f - --fail-on-data-loss --prune -l team=$ID", h.OperatorYAML("$ID-b", shared))
	assertPlanDestroys(c, "users", "--prune -l team=$ID", without)
	text := assertPlanDestroys(c, "users", "--prune -l team=$ID", without, h.OperatorYAML("$ID-new", shared))
	assert.Contains(t, text, "(unless another Operator")
}

func TestPreviewOfAnInheritanceNamesWhatTheHeirDrops(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	old := c.Install(h.Templates(settings, db.Instance("dropped", "")))
	c.Kubectl("label op $ID team=$ID")
	heir := h.OperatorYAML("$ID-new", c.Serve(h.Templates(settings)), "name: $ID", "adopt: true")
	assert.NotContains(t, assertPlanDestroys(c, "dropped", "--prune -l team=$ID", heir), "OwnershipConflict")

	c.Apply(heir)
	c.Operator("$ID-new").Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	assertDestroys(c, old, "Db $ID/dropped")
	old.Delete()
	c.AwaitGone(db.Ref("$ID/dropped"))
}

func TestPruneOfARenamedOperatorNamesWhatGoesIfTheHeirIsLate(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	chart := c.Serve(h.Templates(db.Instance("users", "")))
	c.Create("$ID", chart).AwaitReady()
	c.Kubectl("label op $ID team=$ID")
	heir := h.OperatorYAML("$ID-new", chart, "name: $ID", "adopt: true")
	assert.Contains(t, assertPlanDestroys(c, "users", "--prune -l team=$ID", heir), "(unless Operator")

	c.Apply(heir)
	c.Operator("$ID-new").Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	c.Plugin(1, "plan -f - --fail-on-data-loss --prune -l team=$ID", heir)
}

func TestPlanShowsTheDeletionThatItLetsGoOn(t *testing.T) {
	c := env.Parallel(t)
	chart, empty := c.Serve(h.Templates(db.CRD(""))), c.Serve(h.Templates())
	base := c.Create("$ID", chart)
	c.Create("$ID-dependent", empty, "dependsOn: [$ID]").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	c.Delete(base.Ref())
	base.Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "still depends")
	c.Plugin(0, "plan -f -", h.OperatorYAML("$ID-dependent", empty, "dependsOn: [$ID]"))
	assertPlanDestroys(c, "users", "", h.OperatorYAML("$ID-dependent", empty))

	base.Edit("deletionPolicy: Protect").Await(v1.StateDeleting, v1.ReasonDeletionBlocked, "Protect")
	assertPlanDestroys(c, "users", "", h.OperatorYAML("$ID", chart, "deletionPolicy: Delete"))
}

func TestPlanFollowsTheUpgradeOfARenderedOperator(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	parent := func(child h.Chart) h.Chart { return h.Templates(h.OperatorYAML("$ID-child", c.Serve(child))) }
	c.Install(parent(h.Templates(db.Instance("dropped", ""))))
	c.Operator("$ID-child").AwaitReady()
	destroyed, _ := previewUpgrade(c, parent(h.Templates()))
	assert.Equal(t, []string{"Db $ID/dropped"}, destroyed)
}

func TestApprovalDestroysOnlyWhatThePlanFirstListed(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	operator := c.Install(h.Templates(db.Instance("inert", ""), db.Instance("live", "")), "deletionPolicy: Protect")
	c.Apply(h.ConfigMap("part", "", inID, ownedBy(c, db.Ref("$ID/live"))))
	shown := operator.Use(h.Templates(), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan
	assert.Equal(t, []string{c.Expand("Db $ID/inert")}, shown.DataDestroyed)

	now := operator.Edit("deletionPolicy: Delete").Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan
	assert.Equal(t, shown.ID, now.ID)
	assert.Equal(t, shown.DataDestroyed, now.DataDestroyed)
	c.Plugin(0, "approve $ID --wait")
	c.Absent(db.Ref("$ID/inert"))
	assertSafe(c, db.Ref("$ID/live"))
}

func TestApprovedPlanThatComesBackDestroysOnlyWhatItFirstListed(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	with, without := h.Templates(db.Instance("own", "")), c.Serve(h.Templates(settings))
	operator := c.Install(with)
	c.Patch(db.Ref("$ID/own"), keepByHand)
	window, _ := h.ClosedWindow()
	operator.Edit("chartURL: "+without, "approval: Manual", window).Await(v1.StatePending, v1.ReasonAwaitingApproval)
	c.Plugin(0, "approve $ID")
	operator.Use(with.At("2.0.0")).Await(v1.StatePending, v1.ReasonAwaitingApproval)

	c.Patch(db.Ref("$ID/own"), "metadata: {annotations: {operatorcontroller.kubeplus/keep: null}}")
	operator.Edit("chartURL: "+without, "upgrade: null").AwaitRevision(2)
	assertSafe(c, db.Ref("$ID/own"))
}

func TestApprovalTellsApartKindsOfTheSameName(t *testing.T) {
	c := env.Parallel(t)
	twin := strings.NewReplacer("$ID.test", "twin.$ID.test").Replace
	c.Apply(db.CRD(""), twin(db.CRD("")))
	operator := c.Install(h.Templates(db.Instance("own", ""), twin(db.Instance("own", ""))))
	c.Patch(twin(db.Ref("$ID/own")), keepByHand)
	operator.Use(h.Templates(), "approval: Manual").Await(v1.StatePending, v1.ReasonAwaitingApproval)
	c.Patch(twin(db.Ref("$ID/own")), "metadata: {annotations: {operatorcontroller.kubeplus/keep: null}}")
	c.Plugin(0, "approve $ID --wait")
	c.Absent(db.Ref("$ID/own"))
	assertSafe(c, twin(db.Ref("$ID/own")))
}

func TestUpgradeThatDropsTheOperatorNamesItsInstances(t *testing.T) {
	c := env.Parallel(t)
	c.Install(h.Templates(db.CRD(""), operatesDbs, h.Deployment("operator", h.Healthy)))
	c.Apply(db.Instance("users", "", inID))
	_, left := previewUpgrade(c, h.Templates(db.CRD("")))
	assert.Equal(t, []string{"Db $ID/users"}, left)
}

func TestPreviewAndDeletionAgreeOnACorruptRecord(t *testing.T) {
	c := env.Parallel(t)
	operator := c.Install(h.Templates(h.Claim("data"), h.Claim("kept", h.Keep)))
	c.Patch("Secret $ID/sh.helm.release.v1.$ID.v1", "stringData: {release: garbage}")
	assertDestroys(c, operator, claim("data"))
	operator.Delete()
	c.Absent(claim("data"))
	c.Present(claim("kept"))
}

func TestRenderedOperatorThatDependsOnItsParentGoesWithIt(t *testing.T) {
	c := env.Parallel(t)
	shared := h.Templates(db.CRD(""))
	parent := c.Install(shared.With(h.OperatorYAML("$ID-child", c.Serve(shared), "dependsOn: [$ID]")))
	c.Operator("$ID-child").AwaitReady()
	c.Apply(db.Instance("users", "", inID))
	assertDestroys(c, parent, "Operator $ID-child", db.CRDRef(), "Db $ID/users")
	parent.Delete()
	c.Absent("Operator $ID-child", db.CRDRef())
}

func TestClaimGoesAfterTheHookThatMountsIt(t *testing.T) {
	c := env.Parallel(t)
	mounting := strings.Replace(h.Job("seed", h.Healthy, h.Hook("post-install", 0, "")), "containers:", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers:", 1)
	c.Install(h.Templates(h.Claim("data"), mounting)).Delete()
	c.Absent(claim("data"))
}

func TestPreviewsFollowAnOperatorThatReadsAChangedConfigMap(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	values := func(enabled string, metadata ...string) string {
		return strings.Replace(h.ConfigMap("values", "database: "+enabled, metadata...), "value:", "values.yaml:", 1)
	}
	producer := c.Install(h.Templates(values("true")))
	reader := c.Serve(h.Templates("{{ if .Values.database }}\n" + db.Instance("dropped", "") + "\n{{ end }}"))
	const from = "valuesFrom: [{kind: ConfigMap, name: values, optional: true}]"
	c.Create("$ID-reader", reader, from).AwaitReady()
	c.Present(db.Ref("$ID/dropped"))

	unchanged := h.OperatorYAML("$ID", c.Serve(h.Templates(values("true"), settings)))
	c.Plugin(1, "plan -f - --fail-on-data-loss", unchanged)
	assertPlanDestroys(c, "dropped", "", h.OperatorYAML("$ID", c.Serve(h.Templates(values("false")))), h.OperatorYAML("$ID-reader", reader, from))
	assertPlanDestroys(c, "dropped", "", h.OperatorYAML("$ID", c.Serve(h.Templates())))
	assertPlanDestroys(c, "dropped", "", unchanged, values("false", inID))
	assertDestroys(c, producer, "Db $ID/dropped")
	producer.Delete()
	c.AwaitGone(db.Ref("$ID/dropped"))
}

func TestPruneOfAHolderAndItsHeirNamesWhatTheHeirWouldDestroy(t *testing.T) {
	c := env.Parallel(t)
	chart := h.Templates(db.CRD(""))
	c.Install(chart, "deletionPolicy: KeepResources")
	c.Apply(db.Instance("users", "", inID))
	c.Create("$ID-heir", c.Serve(chart), "name: $ID", "adopt: true").Await(v1.StateFailed, v1.ReasonOwnershipConflict)
	c.Kubectl("label op $ID $ID-heir team=$ID")
	assert.Contains(t, assertPlanDestroys(c, "users", "--prune -l team=$ID", h.ConfigMap("other", "", inID)), "if it inherits")
}

func TestPreviewFollowsValuesThatGoWithTheirNamespaceOrOwner(t *testing.T) {
	c := env.Parallel(t)
	c.Apply(db.CRD(""))
	producer := c.Install(h.Templates(settings, h.Object("v1", "Namespace", "name: $ID-shared")))
	reader := c.Serve(h.Templates("{{ if .Values.database }}\n" + db.Instance("{{ .Release.Name }}", "") + "\n{{ end }}"))
	for name, source := range map[string]string{"contained": "namespace: $ID-shared", "owned": inID} {
		metadata := "name: values, " + source
		if name == "owned" {
			metadata += ", " + ownedBy(c, "ConfigMap $ID/settings")
		}
		c.Apply(h.Object("v1", "ConfigMap", metadata, "data: {values.yaml: 'database: true'}"))
		c.Create("$ID-"+name, reader, "name: "+name, "valuesFrom: [{kind: ConfigMap, name: values, optional: true, "+source+"}]").AwaitReady()
	}
	destroyed, _ := previewUpgrade(c, h.Templates(h.Object("v1", "Namespace", "name: $ID-shared")))
	assert.Equal(t, []string{"Db $ID/owned"}, destroyed)
	assertDestroys(c, producer, "Namespace $ID-shared", "Db $ID/contained", "Db $ID/owned")
}

func TestPruneSeesThatAnotherFileLeavesTheNamespace(t *testing.T) {
	c := env.Parallel(t)
	c.Install(h.Templates(h.Object("v1", "Namespace", "name: $ID-shared")))
	c.Create("$ID-guest", c.Serve(h.Templates(h.ConfigMap("guest", "", "namespace: $ID-shared")))).AwaitReady()
	c.Kubectl("label op $ID team=$ID")
	text := c.Plugin(2, "plan -f - --fail-on-data-loss --prune -l team=$ID", h.OperatorYAML("$ID-guest", c.Serve(h.Templates())))
	assert.Contains(t, text, c.Expand("Data destroyed\n  - Namespace $ID-shared"))
}
