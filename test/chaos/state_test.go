package chaos

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/ledger"
)

// objects are those of one run, as its ledger has them.
type objects ledger.Objects

// endState is what runs are compared by, as text by name.
type endState struct {
	// outcome is where the run ended, and course how it got there: the history, the records, how often each object was made.
	outcome, course map[string]string
}

func isRecord(object *unstructured.Unstructured) bool { return object.GetLabels()["owner"] == "helm" }

// ours leaves out what Kubernetes makes by itself, and a Namespace that only waits for Kubernetes to remove it.
func (all objects) ours() objects {
	ours := maps.Clone(all)
	maps.DeleteFunc(ours, func(name string, object *unstructured.Unstructured) bool {
		return object.GetGenerateName() != "" || object.GetKind() == "ReplicaSet" || object.GetKind() == "APIService" ||
			strings.HasSuffix(name, "/kube-root-ca.crt") || strings.HasSuffix(name, "/default") ||
			(object.GetKind() == "Namespace" && object.GetDeletionTimestamp() != nil)
	})
	return ours
}

// operator gives an Operator, or nil.
func (all objects) operator(name string) *v1.Operator {
	object := all["Operator "+name]
	if object == nil {
		return nil
	}
	return asOperator(object)
}

// isRestoredMarker is whether the name is that of the marker of an Operator that is being deleted. A deletion that a fault holds up
// after it has removed the marker rightly creates it again.
func (all objects) isRestoredMarker(name string) bool {
	owner, isMarker := strings.CutPrefix(name, "ClusterRole "+v1.Group+":marker:")
	operator := all.operator(owner)
	return isMarker && operator != nil && operator.DeletionTimestamp != nil
}

func asOperator(object *unstructured.Unstructured) *v1.Operator {
	operator := &v1.Operator{}
	_ = json.Unmarshal([]byte(encode(object.Object)), operator) // The API server has checked it against the schema.
	return operator
}

func stateOf(all objects, id string, made map[string]int) endState {
	state := endState{outcome: map[string]string{}, course: map[string]string{}}
	living := sets.New[types.UID]()
	for _, object := range all {
		living.Insert(object.GetUID())
	}
	for name, object := range all.ours() {
		switch {
		case isRecord(object):
			state.course[name] = describeRecord(object)
			if object.GetLabels()["status"] == "deployed" {
				state.outcome["the deployed record"] += state.course[name]
			}
		case object.GetKind() == "Operator":
			state.outcome[name], state.course[name] = describeOperator(asOperator(object))
		default:
			state.outcome[name] = describeObject(object, living)
		}
	}
	for name, count := range made {
		state.course["creations of "+name] = fmt.Sprint(count)
	}
	for _, texts := range []map[string]string{state.outcome, state.course} {
		for name, text := range texts {
			texts[name] = strings.ReplaceAll(text, id, "$ID")
		}
	}
	return state
}

// describeObject gives all that is not Kubernetes' own bookkeeping. Its apiVersion is the one that it is stored as.
func describeObject(object *unstructured.Unstructured, living sets.Set[types.UID]) string {
	object = object.DeepCopy()
	owners := object.GetOwnerReferences()
	for i, owner := range owners {
		owners[i].UID = types.UID(fmt.Sprint("living: ", living.Has(owner.UID)))
	}
	object.SetOwnerReferences(owners)
	object.Object["status"], _, _ = unstructured.NestedFieldNoCopy(object.Object, "status", "storedVersions")
	if len(object.GetAnnotations()) == 0 {
		object.SetAnnotations(nil)
	}
	return encode(scrub(object.Object, "managedFields", "generation", "resourceVersion", "deployment.kubernetes.io/revision", v1.Group+"/hook-run"))
}

func describeOperator(operator *v1.Operator) (outcome, course string) {
	status := operator.Status
	var conditions []string
	for _, condition := range status.Conditions {
		conditions = append(conditions, fmt.Sprintf("%s=%s/%s", condition.Type, condition.Status, condition.Reason))
	}
	slices.Sort(conditions)
	outcome = fmt.Sprintln(status.Status, conditions, "attempts:", status.Attempts, encode(scrub(ledger.Decode([]byte(encode(status.Chart))))),
		status.Namespaces, status.CustomResourceDefinitions, operator.Finalizers)
	course = fmt.Sprint("revision ", status.Revision)
	for _, past := range status.History {
		course += fmt.Sprintf("; %s of %s as revision %d %s %s", past.Action, past.Version, past.Revision, past.Outcome, past.Reason)
	}
	return outcome, course
}

// describeRecord gives what Helm reads in a record.
func describeRecord(secret *unstructured.Unstructured) string {
	text, _, _ := unstructured.NestedString(secret.Object, "data", "release")
	var release struct {
		Info     struct{ Status string }
		Manifest string
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(text))))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(&release)
	}
	if err != nil {
		return fmt.Sprint(secret.GetUID(), " is corrupt: ", err)
	}
	labels := secret.GetLabels()
	return fmt.Sprintf("%s (labelled %s) of %s: %q", release.Info.Status, labels["status"], labels[v1.OperatorLabel], release.Manifest)
}

// differences lists where the texts differ.
func differences(got, want map[string]string) string {
	var list bytes.Buffer
	for _, name := range sets.List(sets.KeySet(got).Union(sets.KeySet(want))) {
		if got[name] != want[name] {
			fmt.Fprintf(&list, "\n%s\n  is:             %s\n  without faults: %s", name, strings.TrimSpace(got[name]), strings.TrimSpace(want[name]))
		}
	}
	return list.String()
}
