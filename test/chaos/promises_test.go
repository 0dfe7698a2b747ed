package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
	"github.com/operatormanager/operator-manager/test/ledger"
)

// promise is an invariant of one feature. It fails for a change that breaks it.
type promise func(transition) error

// transition is a change, with its object as it was before, or nil, and with all objects as they are after it.
type transition struct {
	ledger.Change
	before *unstructured.Unstructured
	all    objects
}

// turnsRecord says whether a Helm record has just got that status.
func (t transition) turnsRecord(status string) bool {
	return isRecord(t.Object) && t.Object.GetLabels()["status"] == status && (t.before == nil || t.before.GetLabels()["status"] != status)
}

// deletes says whether this is the change that has asked for the object's deletion.
func (t transition) deletes() bool {
	return t.Ends() && (t.before == nil || t.before.GetDeletionTimestamp() == nil)
}

// switchesVersion gives the chart versions between which the operator's Deployment has just changed.
func (t transition) switchesVersion() (from, to string, switched bool) {
	if t.Name != operatorDeployment || t.before == nil {
		return "", "", false
	}
	from, to = versionOf(t.before), versionOf(t.Object)
	return from, to, from != to
}

// versionOf gives the chart version in a Deployment's image.
func versionOf(deployment *unstructured.Unstructured) string {
	_, tag, _ := strings.Cut(encode(deployment.Object["spec"]), "simulated:")
	version, _, _ := strings.Cut(tag, `"`)
	return version
}

// climbs promises that the operator runs these versions in this order, each deployed before the next, and is ready only at the last.
func climbs(versions ...string) promise {
	deployed := versions[0]
	return func(t transition) error {
		if t.turnsRecord("deployed") {
			deployed = versionOf(t.all[operatorDeployment])
		}
		if from, to, switched := t.switchesVersion(); switched && (from != deployed || slices.Index(versions, to) != slices.Index(versions, from)+1) {
			return fmt.Errorf("the operator went from %s to %s with %s deployed, and its way is %q", from, to, deployed, versions)
		}
		if t.Object.GetKind() != "Operator" {
			return nil
		}
		operator := asOperator(t.Object)
		if status := operator.Status; status.Status == v1.StateReady && status.ObservedGeneration > 1 && deployed != versions[len(versions)-1] {
			return fmt.Errorf("the Operator is ready at %s: %s", deployed, h.Condition(operator, v1.ConditionReady).Message)
		}
		return nil
	}
}

// awaitsInstances promises that a version is neither completed nor left until it is cleared.
func awaitsInstances(cleared func(all objects, version string) bool) promise {
	return func(t transition) error {
		version := versionOf(t.all[operatorDeployment])
		from, _, switched := t.switchesVersion()
		var deed string
		switch {
		case t.turnsRecord("pending-rollback"):
			return errors.New("a regression was rolled back")
		case t.deletes() && strings.HasPrefix(t.Name, "ConfigMap $ID/only-"):
			deed = "pruned"
		case t.Name == usersWidget && t.before != nil && t.before.GetAPIVersion() != t.Object.GetAPIVersion():
			deed = "migrated"
		case t.turnsRecord("deployed"):
			deed = "marked as deployed"
		case switched && from != firstVersion:
			deed, version = "upgraded again", from
		}
		if deed != "" && !cleared(t.all, version) {
			return fmt.Errorf("%s was %s before the instances had settled under %s", t.Name, deed, version)
		}
		return nil
	}
}

// untouchedUntil promises that nothing of the release is written before the Operator has once met the condition.
func untouchedUntil(allows func(*v1.Operator) bool) promise {
	allowed := false
	content := func(object *unstructured.Unstructured) string {
		return encode(object.Object["spec"]) + encode(object.Object["data"])
	}
	return func(t transition) error {
		allowed = allowed || allows(t.all.operator("$ID"))
		if allowed || t.Object.GetKind() == "Operator" || len(objects{t.Name: t.Object}.ours()) == 0 {
			return nil
		}
		if t.before == nil || t.deletes() || content(t.before) != content(t.Object) {
			return fmt.Errorf("%s was written outside the window", t.Name)
		}
		return nil
	}
}

// staysBack promises that a requested rollback is the only new revision, and that its hold does not end.
func staysBack(t transition) error {
	switch {
	case t.Created && isRecord(t.Object) && (!t.turnsRecord("pending-rollback") || t.Object.GetLabels()["version"] != "3"):
		return fmt.Errorf("%s was begun as %s during the hold of a rollback", t.Name, t.Object.GetLabels()["status"])
	case t.Object.GetKind() == "Operator" && asOperator(t.before).Status.Rollback != nil && asOperator(t.Object).Status.Rollback == nil:
		return errors.New("the hold of the rollback has ended by itself")
	default:
		return nil
	}
}

// dropsReasonWithHold is that the status does not say RolledBack once it shows that the hold has ended.
func dropsReasonWithHold(t transition) error {
	if t.Object.GetKind() != "Operator" {
		return nil
	}
	status := asOperator(t.Object).Status
	if ready := meta.FindStatusCondition(status.Conditions, v1.ConditionReady); status.Rollback == nil && ready != nil && ready.Reason == v1.ReasonRolledBack {
		return fmt.Errorf("the hold of %s has ended, and it still says: %s", t.Name, ready.Message)
	}
	return nil
}

// namesCommit promises that the status gives each chart version with the commit that brought it.
func namesCommit(commits map[string]string) promise {
	return func(t transition) error {
		if t.Object.GetKind() != "Operator" {
			return nil
		}
		if chart := asOperator(t.Object).Status.Chart; chart == nil || chart.Commit != commits[chart.Version] {
			return fmt.Errorf("the status names the chart %s, and the commits are %v", encode(chart), commits)
		}
		return nil
	}
}
