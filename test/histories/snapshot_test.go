package histories

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// object is one state of an object in etcd.
type object struct {
	ref
	*unstructured.Unstructured
	// id is the run's $ID.
	id string
}

func newObject(stored *unstructured.Unstructured, id string) *object {
	return &object{refOf(stored, id), stored, id}
}

func (o *object) ending() bool { return o.GetDeletionTimestamp() != nil }

// withID puts $ID back into a text.
func (o *object) withID(text string) string { return strings.ReplaceAll(text, o.id, "$ID") }

func (o *object) field(path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return o.withID(value)
}

func (o *object) replicas() int {
	replicas, _, _ := unstructured.NestedFloat64(o.Object, "spec", "replicas")
	return int(replicas)
}

// asksForExtra says whether the object is a ConfigMap whose values switch a chart's optional parts on.
func (o *object) asksForExtra() bool { return o != nil && o.field("data", valuesKey) == "extra: true" }

// label gives the name of the Operator that the object is labelled for.
func (o *object) label() string { return o.field("metadata", "labels", v1.OperatorLabel) }

// recordOf gives the release that the object is a Helm record of.
func (o *object) recordOf() (release, bool) {
	return release{o.namespace, o.field("metadata", "labels", "name")}, o.field("metadata", "labels", "owner") == "helm"
}

func (o *object) recordStatus() string {
	if _, isRecord := o.recordOf(); !isRecord {
		return ""
	}
	return o.field("metadata", "labels", "status")
}

// revision gives the number of a Helm record.
func (o *object) revision() int {
	number, _ := strconv.Atoi(o.GetLabels()["version"]) // Any other object has none.
	return number
}

// helmRelease gives the release that Helm takes for the object's owner.
func (o *object) helmRelease() release {
	annotations := o.GetAnnotations()
	return release{o.withID(annotations["meta.helm.sh/release-namespace"]), o.withID(annotations["meta.helm.sh/release-name"])}
}

// names says whether the object has an owner reference to the other.
func (o *object) names(owner *object) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(reference metav1.OwnerReference) bool { return reference.UID == owner.GetUID() })
}

// owners leaves out the manager's two references, through which nothing may be lost.
func (o *object) owners() (uids []types.UID) {
	for _, owner := range o.GetOwnerReferences() {
		if owner.Kind != kindOperator && owner.Kind != kindNamespace {
			uids = append(uids, owner.UID)
		}
	}
	return uids
}

// isOwnedOnlyByAnOperator says so of an object that belongs to no release.
func (o *object) isOwnedOnlyByAnOperator() bool {
	owners := o.GetOwnerReferences()
	return len(owners) == 1 && owners[0].Kind == kindOperator && o.label() == ""
}

// operator is an object of that kind.
type operator struct {
	*object
	release
	generation int64
	spec       v1.OperatorSpec
	status     v1.OperatorStatus
}

func asOperator(o *object) operator {
	var typed v1.Operator
	encoded, _ := json.Marshal(o.Object) // It came from JSON, and the API server has checked it against the schema.
	_ = json.Unmarshal(encoded, &typed)
	return operator{o, release{o.field("spec", "namespace"), o.field("spec", "name")}, typed.Generation, typed.Spec, typed.Status}
}

func (o operator) isReady() bool { return o.status.Status == v1.StateReady }

// isDeployed says whether the Operator runs all of the chart that its status names, and nothing else is under way.
func (o operator) isDeployed() bool { return o.isReady() || o.reason() == v1.ReasonRolledBack }

func (o operator) condition(conditionType string) (holds bool, reason, message string) {
	condition := h.Condition(&v1.Operator{Status: o.status}, conditionType)
	return condition.Status == "True", condition.Reason, o.withID(condition.Message)
}

func (o operator) reason() string {
	_, reason, _ := o.condition(v1.ConditionReady)
	return reason
}

// policy is the one in the spec, or the manager's default.
func (o operator) policy() v1.DeletionPolicy { return cmp.Or(o.spec.DeletionPolicy, v1.DeletionDelete) }

// snapshot holds one state of each of some objects.
type snapshot []*object

func (r *run) snapshot() snapshot {
	all := r.ledger.Read()
	var s snapshot
	for _, name := range sets.List(sets.KeySet(all)) {
		s = append(s, newObject(all[name], r.ID))
	}
	return s
}

func (s snapshot) where(holds func(*object) bool) (found snapshot) {
	for _, o := range s {
		if holds(o) {
			found = append(found, o)
		}
	}
	return found
}

func (s snapshot) first(holds func(*object) bool) *object {
	if i := slices.IndexFunc(s, holds); i >= 0 {
		return s[i]
	}
	return nil
}

func (s snapshot) find(wanted ref) *object {
	return s.first(func(o *object) bool { return o.ref == wanted })
}

func (s snapshot) byUID(uid types.UID) *object {
	return s.first(func(o *object) bool { return o.GetUID() == uid })
}

func (s snapshot) uids() sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for _, o := range s {
		uids.Insert(o.GetUID())
	}
	return uids
}

func (s snapshot) operators() (operators []operator) {
	for _, o := range s {
		if o.kind == kindOperator {
			operators = append(operators, asOperator(o))
		}
	}
	return operators
}

// holder gives the Operator that the object is labelled for, if that exists.
func (s snapshot) holder(o *object) *operator {
	found := s.find(ref{kind: kindOperator, name: o.label()})
	if found == nil {
		return nil
	}
	return new(asOperator(found))
}

func (s snapshot) records(of release) snapshot {
	return s.where(func(o *object) bool {
		release, isRecord := o.recordOf()
		return isRecord && release == of
	})
}

func (s snapshot) instancesOf(crd ref) snapshot {
	return s.where(func(o *object) bool { return o.isInstance() && crdOf(o.kind) == crd })
}

func (s snapshot) ownedBy(owner *object) snapshot {
	return s.where(func(o *object) bool { return slices.Contains(o.owners(), owner.GetUID()) })
}

// collectedWith gives the objects, and all that the garbage collector takes once they have gone.
func (s snapshot) collectedWith(roots ...*object) snapshot {
	going := snapshot(slices.Clone(roots))
	for {
		uids := going.uids()
		more := s.where(func(o *object) bool {
			return !uids.Has(o.GetUID()) && len(o.owners()) > 0 && uids.HasAll(o.owners()...)
		})
		if len(more) == 0 {
			return going
		}
		going = append(going, more...)
	}
}

// collectedOnceReplaced is collectedWith for a root that goes after the hooks have been replaced, which lets go of what they owned.
func (s snapshot) collectedOnceReplaced(root *object, hooks snapshot) snapshot {
	letGo := s.collectedWith(hooks...)
	if slices.Contains(letGo, root) {
		return s.collectedWith(root)
	}
	return s.collectedWith(append(snapshot{root}, hooks...)...).where(func(o *object) bool { return !slices.Contains(letGo, o) })
}
