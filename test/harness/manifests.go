package harness

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/operatormanager/operator-manager/hack/localcluster"
)

// The states that a workload's pods start in.
const (
	Healthy = ""
	Waiting = localcluster.StateWaiting
	Failing = localcluster.StateFailed
)

// Keep is the metadata with which a chart keeps an object.
const Keep = "annotations: {helm.sh/resource-policy: keep}"

// RefusedObject passes every check before the attempt, and is refused by the API server.
var RefusedObject = Object("v1", "Service", "name: refused", "spec: {ports: [{port: 70000}]}")

// Object gives a manifest. metadata and body are fields in flow style, such as "name: a" and "data: {a: b}".
func Object(apiVersion, kind, metadata string, body ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: { %s }\n%s\n", apiVersion, kind, metadata, strings.Join(body, "\n"))
}

func metadataOf(name string, more []string) string {
	return strings.Join(append([]string{"name: " + name}, more...), ", ")
}

// ConfigMap gives a ConfigMap whose key "value" holds the value.
func ConfigMap(name, value string, metadata ...string) string {
	return Object("v1", "ConfigMap", metadataOf(name, metadata), "data:\n  value: '"+value+"'")
}

// ClusterRole gives a ClusterRole without rules.
func ClusterRole(name string, metadata ...string) string {
	return Object("rbac.authorization.k8s.io/v1", "ClusterRole", metadataOf(name, metadata))
}

// Claim gives a PersistentVolumeClaim.
func Claim(name string, metadata ...string) string {
	return Object("v1", "PersistentVolumeClaim", metadataOf(name, metadata), "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}")
}

func podTemplate(name, state, restartPolicy string) string {
	return fmt.Sprintf("{metadata: {labels: {app: %s}, annotations: {%s: '%s'}}, spec: {restartPolicy: %s, containers: [{name: main, image: simulated}]}}",
		name, localcluster.StateAnnotation, state, restartPolicy)
}

// Deployment gives a Deployment of one pod, with the label app=name, that starts in the state.
func Deployment(name, state string, metadata ...string) string {
	return Object("apps/v1", "Deployment", metadataOf(name, metadata),
		fmt.Sprintf("spec:\n  replicas: 1\n  selector: {matchLabels: {app: %s}}\n  template: %s", name, podTemplate(name, state, "Always")))
}

// Job gives a Job of one try, whose pod has the label app=name and starts in the state.
func Job(name, state string, metadata ...string) string {
	return Object("batch/v1", "Job", metadataOf(name, metadata), "spec:\n  backoffLimit: 0\n  template: "+podTemplate(name, state, "Never"))
}

// Hook gives the metadata of a hook.
func Hook(events string, weight int, deletePolicy string) string {
	return fmt.Sprintf("annotations: {helm.sh/hook: '%s', helm.sh/hook-weight: '%d', helm.sh/hook-delete-policy: '%s'}",
		events, weight, cmp.Or(deletePolicy, "before-hook-creation"))
}

// Kind is a namespaced custom kind in the group $ID.test.
type Kind string

// The kinds that tests use.
const (
	Widget Kind = "Widget"
	Gadget Kind = "Gadget"
)

// Name gives the name of the kind's CRD.
func (k Kind) Name() string { return strings.ToLower(string(k)) + "s.$ID.test" }

// CRDRef names the kind's CRD for Get and its like.
func (k Kind) CRDRef() string { return "CustomResourceDefinition " + k.Name() }

// Ref names an instance, given as namespace/name, for Get and its like.
func (k Kind) Ref(name string) string { return fmt.Sprintf("$ID.test/v1 %s %s", k, name) }

// CRD gives the kind's CRD, whose spec has the string fields that the words name.
func (k Kind) CRD(fields string, metadata ...string) string {
	var properties []string
	for field := range strings.FieldsSeq(fields) {
		properties = append(properties, field+": {type: string}")
	}
	return k.CRDWithVersions([]string{Version("v1", true, "{type: object, properties: {"+strings.Join(properties, ", ")+"}}")}, metadata...)
}

// CRDWithVersions gives the kind's CRD with the versions that Version makes.
func (k Kind) CRDWithVersions(versions []string, metadata ...string) string {
	return Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", metadataOf(k.Name(), metadata),
		fmt.Sprintf("spec:\n  group: $ID.test\n  scope: Namespaced\n  names: {kind: %s, plural: %ss}\n  versions: [%s]", k, strings.ToLower(string(k)), strings.Join(versions, ", ")))
}

// Version gives a served version of a CRD, with the schema of its spec.
func Version(name string, storage bool, spec string) string {
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: %s } } } }", name, storage, spec)
}

// Instance gives an instance of the kind, with the fields of its spec.
func (k Kind) Instance(name, spec string, metadata ...string) string {
	return Object("$ID.test/v1", string(k), metadataOf(name, metadata), "spec: { "+spec+" }")
}

// ClosedWindow gives a spec.upgrade whose only window opens in twelve hours, and that time.
func ClosedWindow() (field string, opens time.Time) {
	opens = time.Now().UTC().Add(12 * time.Hour).Truncate(time.Hour)
	return fmt.Sprintf("upgrade: {windows: [{schedule: '0 %d * * *', duration: 1h}]}", opens.Hour()), opens
}
