// Package approvals tests the admission policy of the chart value approvals.enforce, with impersonated users.
package approvals

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/operatormanager/operator-manager/hack/localmanager"
	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

// The users, by their roles.
const (
	approver = "alice"
	editor   = "eddie"
	both     = "bob"
	applier  = "system:serviceaccount:flux-system:kustomize-controller"
	manager  = "system:serviceaccount:default:operator-manager"
)

// Parts of the policy's messages.
const (
	needsRole   = "need the ClusterRole operator-manager-approver"
	needsName   = "to your own name"
	needsEditor = "Any other change needs operator-manager-editor"
)

var (
	env       *harness.Env
	decisions = []string{v1.ApproveAnnotation, v1.WaiveWindowAnnotation, v1.AcceptRegressionAnnotation, v1.RollbackAnnotation}
)

func TestMain(m *testing.M) {
	if !tools.HasAdmissionPolicies() {
		fmt.Println("Skipped: this version of Kubernetes has no admission policies.")
		return
	}
	harness.Main(m, &env, harness.Options{Manager: localmanager.Options{Args: []string{"--approvals-enforced"}}}, enforce)
}

// enforce installs the chart without pods, and runs the manager under the chart's ServiceAccount.
func enforce(ctx context.Context) error {
	_, err := env.Cluster.Run(ctx, tools.Helm3, "install", "operator-manager", "../../charts/operator-manager", "--namespace=default", "--skip-crds",
		"--set=replicas=0,api.enabled=false,fleet.namespaces={"+harness.FleetNamespace+"},approvals.enforce=true,approvals.trustedAppliers={"+applier+"}")
	if err != nil {
		return err
	}
	kubeconfig, err := env.Cluster.KubeconfigFor(manager)
	if err != nil {
		return err
	}
	for role, users := range map[string][]string{"approver": {approver, both}, "editor": {editor, both, applier}} {
		line := fmt.Sprintf("create clusterrolebinding %s --clusterrole=operator-manager-%[1]s --user=%s", role, strings.Join(users, " --user="))
		if _, err := env.Cluster.Run(ctx, tools.Kubectl, strings.Fields(line)...); err != nil {
			return err
		}
	}
	if err := env.PrepareHub(ctx); err != nil {
		return err
	}
	env.Manager.Kill()
	return env.StartManager(ctx, "--kubeconfig="+kubeconfig, harness.HubFlag)
}

// awaitingApproval creates the Operator $ID, and waits until the policy guards it.
func awaitingApproval(t *testing.T, chart harness.Chart) (c *harness.Case, planID string) {
	t.Helper()
	c = env.Parallel(t)
	operator := c.Create("$ID", c.Serve(chart), "approval: Manual", "values: {size: 1, nested: {list: [a, null]}}")
	c.Patch(operator.Ref(), "metadata: {labels: {team: a}, annotations: {note: a}}")
	planID = operator.Await(v1.StatePending, v1.ReasonAwaitingApproval).Status.PendingPlan.ID
	c.Eventually(func(t *assert.CollectT) { assert.ErrorContains(t, try(c, editor, signed(editor)), needsRole) })
	return c, planID
}

// try sends a merge patch as a dry run.
func try(c *harness.Case, user, patch string) error {
	_, err := c.Try(tools.Kubectl, "patch op $ID --dry-run=server --type=merge --as="+user, "--patch="+patch)
	return err
}

func send(c *harness.Case, user, patch string) {
	c.T.Helper()
	c.Kubectl("patch op $ID --type=merge --as="+user, "--patch="+patch)
}

// signed returns a patch that sets approved-by, and further annotations.
func signed(name string, annotations ...string) string {
	return annotate(append(annotations, fmt.Sprintf("%s: %q", v1.ApprovedByAnnotation, name))...)
}

func annotate(annotations ...string) string {
	return "metadata: {annotations: {" + strings.Join(annotations, ", ") + "}}\n"
}

func TestADecisionNeedsTheRoleAndTheCallersName(t *testing.T) {
	c, _ := awaitingApproval(t, harness.Templates())
	patches := map[string]func(name string) string{"Manual off": func(name string) string { return signed(name) + "spec: {approval: Automatic}" }}
	for _, key := range decisions {
		patches[key] = func(name string) string { return signed(name, key+": '1'") }
		assert.ErrorContains(t, try(c, editor, annotate(key+": '1'")), needsRole, key)
		assert.ErrorContains(t, try(c, approver, annotate(key+": '1'")), needsName, key)
	}
	for name, patch := range patches {
		assert.NoError(t, try(c, approver, patch(approver)), name)
		assert.NoError(t, try(c, applier, patch(approver)), name)
		assert.ErrorContains(t, try(c, editor, patch(editor)), needsRole, name)
		assert.ErrorContains(t, try(c, both, patch(approver)), needsName+", "+both, name)
	}
	for _, off := range []string{"spec: {approval: Automatic}", "spec: {approval: null}"} {
		assert.ErrorContains(t, try(c, editor, off), needsRole)
		assert.ErrorContains(t, try(c, both, off), needsName)
	}
}

func TestAnEarlierApproversNameCannotBeBorrowedOrErased(t *testing.T) {
	c, _ := awaitingApproval(t, harness.Templates())
	send(c, approver, signed(approver, v1.ApproveAnnotation+": old"))

	assert.ErrorContains(t, try(c, both, annotate(v1.ApproveAnnotation+": new")), needsName)
	assert.ErrorContains(t, try(c, both, signed("carol")), needsName)
	assert.ErrorContains(t, try(c, editor, annotate(v1.ApprovedByAnnotation+": null")), "removed only together")
	assert.NoError(t, try(c, approver, annotate(v1.ApproveAnnotation+": new")))
	assert.NoError(t, try(c, editor, "spec: {values: {size: 2}}"))
	assert.NoError(t, try(c, editor, "metadata: {annotations: null}"))
}

func TestTheRoleAloneChangesNothingElse(t *testing.T) {
	c, _ := awaitingApproval(t, harness.Templates())
	for _, patch := range []string{
		"spec: {values: {size: 2}}",
		"spec: {values: null}",
		"spec: {suspend: true}",
		signed(approver) + "spec: {approval: Automatic, deletionPolicy: Orphan}",
		signed(approver, v1.ApproveAnnotation+": a", "note: b"),
		annotate(v1.RetryAnnotation + ": now"),
		annotate("note: null"),
		"metadata: {labels: {team: b}}",
		"metadata: {labels: null}",
		"metadata: {finalizers: null}",
		"metadata: {generateName: a}",
		"metadata: {ownerReferences: [{apiVersion: v1, kind: Namespace, name: gone, uid: gone}]}",
		"metadata: {managedFields: [{}]}",
	} {
		assert.ErrorContains(t, try(c, approver, patch), needsEditor, patch)
		assert.NoError(t, try(c, both, strings.ReplaceAll(patch, approver, both)), patch)
	}
	for _, line := range []string{"delete op $ID", "patch op $ID --subresource=status --type=merge --patch={}"} {
		_, err := c.Try(tools.Kubectl, line+" --dry-run=server --as="+approver)
		assert.ErrorContains(t, err, "cannot", line)
	}
}

func TestAnOperatorCannotBeCreatedApproved(t *testing.T) {
	c, _ := awaitingApproval(t, harness.Templates())
	create := func(user, metadata string) error {
		manifest := strings.Replace(harness.OperatorYAML("new", "/charts/a", "approval: Manual"), "name: new", "name: new, "+metadata, 1)
		_, err := c.Try(tools.Kubectl, "create --dry-run=server --as="+user+" --filename="+c.File("operator.yaml", []byte(c.Expand(manifest))))
		return err
	}
	assert.NoError(t, create(editor, "labels: {}"))
	for _, key := range decisions {
		metadata := fmt.Sprintf("annotations: {%s: '1', %s: %s}", key, v1.ApprovedByAnnotation, both)
		assert.ErrorContains(t, create(editor, "annotations: {"+key+": '1'}"), needsRole)
		assert.ErrorContains(t, create(both, "annotations: {"+key+": '1'}"), needsName)
		assert.NoError(t, create(both, metadata))
		assert.NoError(t, create(applier, metadata))
	}
}

func TestAnApproverUsesThePlugin(t *testing.T) {
	c, planID := awaitingApproval(t, harness.Templates())
	assert.Contains(t, c.TryPlugin("approve $ID --as="+editor).Stderr, "operator-manager-approver")
	c.Plugin(0, "approve $ID --wait --as="+approver)
	outcome := c.Operator("$ID").AwaitReady().Status.History[0]
	assert.Equal(t, planID+" "+approver, outcome.PlanID+" "+outcome.ApprovedBy)
	assert.True(t, outcome.ApproverVerified)

	t.Log("the preview of a rollback reads Secrets, which the annotation does not need")
	send(c, both, signed(both)+"spec: {approval: Automatic, values: {size: 2}}")
	c.Operator("$ID").AwaitRevision(2)
	assert.Contains(t, c.TryPlugin("rollback $ID --yes --as="+approver).Stderr, "forbidden")
	send(c, approver, signed(approver, v1.RollbackAnnotation+": '1'"))
	outcome = c.Operator("$ID").Await(v1.StatePending, v1.ReasonRolledBack).Status.History[2]
	assert.Equal(t, approver, outcome.ApprovedBy)
}

func TestTheManagerMayChangeAnOperatorThatAChartRenders(t *testing.T) {
	rendered := harness.OperatorYAML("$ID-inner", env.Case(t).Serve(harness.Templates()), `approval: '{{ .Values.approval | default "Manual" }}'`)
	c, planID := awaitingApproval(t, harness.Templates(rendered))
	outer, inner := c.Operator("$ID"), c.Operator("$ID-inner")
	send(c, approver, signed(approver, fmt.Sprintf("%s: %q", v1.ApproveAnnotation, planID)))
	c.AwaitObject(inner.Ref())
	inner.Await(v1.StatePending, v1.ReasonAwaitingApproval)

	send(c, both, signed(both)+"spec: {approval: Automatic, values: {approval: Automatic}}")
	inner.AwaitReady()
	outer.AwaitReady()
	c.Kubectl("delete op $ID --cascade=foreground --wait=false --as=" + editor)
	c.AwaitGone(outer.Ref(), inner.Ref())
}
