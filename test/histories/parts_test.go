package histories

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// The annotations that keep an object, and the finalizer that the stand-in for operators removes.
const (
	helmKeep          = "helm.sh/resource-policy"
	managerKeep       = "operatorcontroller.kubeplus/keep"
	instanceFinalizer = "example.test/finalize"
)

var keepValues = map[string]string{helmKeep: "keep", managerKeep: "true"}

// twin is a second copy of a part in the same chart, which has no keep.
type twin string

const (
	plainTwin twin = "rendered again without keep"
	hookTwin  twin = "rendered again as a pre-upgrade hook without keep"
)

// part is one object, of a chart or made by hand.
type part struct {
	ref
	// body is the YAML below the metadata, and trait says in a few words what is special about it.
	body, trait string
	// keep is the annotation that keeps it, if any.
	keep string
	// otherPolicy gives Helm's annotation a value that does not keep.
	otherPolicy      bool
	hook, hookPolicy string
	finalizer        bool
	inCRDsFolder     bool
	// keptByList puts its keep on a List around it.
	keptByList bool
	// lostOwner gives it a reference to an owner that does not exist, as an exported manifest may have.
	lostOwner bool
	// controlled says that the owner which provisions it is its controller.
	controlled bool
	// tokenOf is the ServiceAccount that a Secret belongs to.
	tokenOf string
	// writesStatusOf is the custom kind that a role is for.
	writesStatusOf string
	// fails says that a hook does, and waits that it runs until it is told to end.
	fails, waits bool
	// replicas is set for a StatefulSet with whenScaled: Delete, which is left to a user if nullRetention is set.
	replicas      int
	nullRetention bool
	// optional says that the chart renders it only while its values say "extra: true".
	optional bool
	// unlessServed is a custom kind. The chart renders the part only while the cluster lacks that.
	unlessServed string
	twin         twin
	// nested is what an Operator in a chart asks for.
	nested *draft
}

// kept gives the part as a chart marks it keep.
func (p part) kept() part {
	p.keep = helmKeep
	return p
}

// asHook gives the part as a hook that asks to be deleted once it has run.
func (p part) asHook() part {
	p.keep, p.hook, p.hookPolicy = "", "pre-upgrade", "hook-succeeded"
	return p
}

// second gives the part's twin.
func (p part) second() part {
	if p.twin == hookTwin {
		return p.asHook()
	}
	p.keep = ""
	return p
}

func crd(kind string) part {
	scope := "Namespaced"
	if kind == kindPool {
		scope = "Cluster"
	}
	return part{ref: crdOf(kind), body: fmt.Sprintf("spec: {group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: %s}",
		customGroup, scope, kind, plural(kind), crdVersions(true))}
}

func crdVersions(served bool) string {
	return fmt.Sprintf("[{name: v1, served: %t, storage: true, subresources: {status: {} }, "+
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true} } }]", served)
}

func instance(kind, namespace, name string) part {
	return part{ref: named(kind, namespace, name), body: "spec: {size: small}"}
}

func configMap(namespace, name string) part { return part{ref: named(kindConfigMap, namespace, name)} }

const claimSpec = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi} }"

func claim(namespace, name string) part {
	return part{ref: named(kindClaim, namespace, name), body: "spec: {" + claimSpec + "}"}
}

func volumeSpec(name string) string {
	return "accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, storageClassName: $ID, csi: {driver: simulated.test, volumeHandle: " + name + "}"
}

// releasedVolume was bound to an earlier claim of the same name.
func releasedVolume(name string, of ref) part {
	return part{ref: named(kindVolume, "", name), trait: "released by an earlier " + of.String(),
		body: fmt.Sprintf("spec: {%s, claimRef: {namespace: %s, name: %s, uid: earlier} }", volumeSpec(name), of.namespace, of.name)}
}

// reclaimable is a released volume that the controller manager can reclaim by itself. Its folder never exists.
func reclaimable(namespace, name, policy string) part {
	return part{ref: named(kindVolume, "", name), trait: "released, with the reclaim policy " + policy, body: fmt.Sprintf(
		"spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /tmp/operator-manager-absent/$ID}, persistentVolumeReclaimPolicy: %s, "+
			"claimRef: {namespace: %s, name: %s, uid: earlier} }", policy, namespace, name)}
}

// reservedVolume gives a volume like reclaimable that is reserved for the claim, and the claim.
func reservedVolume(name string, bound part) []part {
	volume := reclaimable(bound.namespace, bound.name, "Delete")
	volume.ref, volume.trait, volume.body = named(kindVolume, "", name), "reserved for "+bound.name, strings.Replace(volume.body, ", uid: earlier", "", 1)
	bound.body = fmt.Sprintf("spec: {%s, storageClassName: '', volumeName: %s}", claimSpec, volume.name)
	return []part{volume, bound}
}

// boundClaim gives a volume and its claim.
func boundClaim(namespace, name string) []part {
	volume := part{ref: named(kindVolume, "", name), body: "spec: {" + volumeSpec(name) + " }"}
	bound := claim(namespace, name)
	bound.body, bound.trait = fmt.Sprintf("spec: {%s, storageClassName: $ID, volumeName: %s}", claimSpec, volume.name), "bound to "+volume.name
	return []part{volume, bound}
}

const containers = "containers: [{name: main, image: simulated}], terminationGracePeriodSeconds: 0"

// podWithClaim gives a pod, and a claim that is named and controlled like an ephemeral one. The pod mounts it by name, so it is none.
func podWithClaim(namespace, name string) []part {
	data := claim(namespace, name+"-data")
	data.controlled = true
	body := fmt.Sprintf("spec: {%s, volumes: [{name: data, persistentVolumeClaim: {claimName: %s} }]}", containers, data.name)
	return []part{{ref: named(kindPod, namespace, name), body: body}, data}
}

// statefulSet has one pod, with the claim that claimOf names.
func statefulSet(namespace, name, whenDeleted string) part {
	return part{ref: named(kindStatefulSet, namespace, name), trait: "whenDeleted: " + whenDeleted, body: fmt.Sprintf(
		"spec: {replicas: 1, serviceName: first, persistentVolumeClaimRetentionPolicy: {whenDeleted: %s}, selector: {matchLabels: {app: %s} }, "+
			"template: {metadata: {labels: {app: %[2]s} }, spec: {%s} }, volumeClaimTemplates: [{metadata: {name: data}, spec: {%s} }]}",
		whenDeleted, name, containers, claimSpec)}
}

// nullRetentionSet has two pods, and a retention policy that a template has left empty.
func nullRetentionSet(namespace, name string) part {
	p := statefulSet(namespace, name, "Retain")
	p.body = strings.Replace(p.body, "{whenDeleted: Retain}", "null", 1)
	p.trait, p.nullRetention = "persistentVolumeClaimRetentionPolicy: null", true
	return p.scaledTo(2)
}

// scaledTo gives a StatefulSet that many pods, and has it give up the claims of those that it loses.
func (p part) scaledTo(replicas int) part {
	const retention = "persistentVolumeClaimRetentionPolicy: {"
	if p.replicas == 0 {
		p.body = strings.Replace(p.body, retention, retention+"whenScaled: Delete, ", 1)
	}
	p.body = strings.Replace(p.body, fmt.Sprint("replicas: ", max(p.replicas, 1)), fmt.Sprint("replicas: ", replicas), 1)
	p.replicas = replicas
	return p
}

func claimOf(statefulSet ref, ordinal int) ref {
	return ref{kindClaim, statefulSet.namespace, fmt.Sprintf("data-%s-%d", statefulSet.name, ordinal)}
}

// deployment has no pods, which would only cost time.
func deployment(namespace, name string) part {
	return part{ref: named(kindDeployment, namespace, name), body: fmt.Sprintf(
		"spec: {replicas: 0, selector: {matchLabels: {app: %s, track: first} }, template: {metadata: {labels: {app: %[1]s, track: first} }, spec: {%s} } }", name, containers)}
}

// hookJob is replaced by each upgrade.
func hookJob(namespace, name string) part {
	return part{ref: named(kindJob, namespace, name), hook: "post-install,post-upgrade", body: "spec: {template: {spec: {restartPolicy: Never, " + containers + "} } }"}
}

// valuesMap holds values for another Operator, which say whether its chart renders the optional parts.
func valuesMap(namespace, name string, extra bool) part {
	p := configMap(namespace, name)
	p.trait = fmt.Sprint("extra: ", extra)
	p.body = fmt.Sprintf("data: {%s: %q}", valuesKey, p.trait)
	return p
}

// restlessValues holds values that differ each time the chart is rendered.
func restlessValues(namespace, name string) part {
	p := configMap(namespace, name)
	p.trait, p.body = "with a random value", fmt.Sprintf("data: {%s: 'password: p{{ randAlphaNum 16 }}'}", valuesKey)
	return p
}

const valuesKey = "values.yaml"

func (p part) refusesDeletion() bool { return p.fails && p.hook == "pre-delete" }

func (p part) holdsValues() bool { return strings.Contains(p.body, valuesKey) }

func (p part) hasImmutableField() bool {
	return p.kind == kindStatefulSet || p.kind == kindClaim || p.kind == kindDeployment
}

// withImmutableChange gives a claim, StatefulSet or Deployment that can only be had by replacing the one there is.
func (p part) withImmutableChange() part {
	p.body = strings.NewReplacer("ReadWriteOnce", "ReadWriteMany", "track: first", "track: second").Replace(p.body)
	p.trait = strings.TrimPrefix(p.trait+", an immutable field changed", ", ")
	return p
}

// statusWriter makes the kind one of its Operator's.
func statusWriter(name, kind string) part {
	return part{ref: named(kindClusterRole, "", name), writesStatusOf: kind, trait: "writes the status of " + kind,
		body: fmt.Sprintf("rules: [{apiGroups: [%s], resources: [%s/status], verbs: [update, patch]}]", customGroup, plural(kind))}
}

// hookPod is a Pod, which ends a second sooner than a Job.
func hookPod(namespace, name, events string, fails bool) part {
	return part{ref: named(kindPod, namespace, name), hook: events, fails: fails, body: "spec: {restartPolicy: Never, " + containers + "}"}
}

// refusedService passes every check before the attempt, and is refused by the API server.
func refusedService(namespace string) part {
	return part{ref: named("Service", namespace, "refused"), body: "spec: {ports: [{port: 70000}]}"}
}

func nestedOperator(wanted draft) part { return part{ref: wanted.ref(), nested: &wanted} }

// manifest gives the YAML, with further fields of the metadata.
func (p part) manifest(metadata ...string) string {
	metadata = append(metadata, "name: "+p.name)
	if p.namespace != "" {
		metadata = append(metadata, "namespace: "+p.namespace)
	}
	if p.finalizer {
		metadata = append(metadata, "finalizers: ["+instanceFinalizer+"]")
	}
	if p.lostOwner {
		metadata = append(metadata, "ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: lost, uid: lost}]")
	}
	var annotations []string
	annotate := func(wanted bool, key, value string) {
		if wanted {
			annotations = append(annotations, fmt.Sprintf("%s: %q", key, value))
		}
	}
	annotate(p.keep != "", p.keep, keepValues[p.keep])
	annotate(p.otherPolicy && p.keep != helmKeep, helmKeep, "delete")
	annotate(p.tokenOf != "", "kubernetes.io/service-account.name", p.tokenOf)
	annotate(p.hook != "", "helm.sh/hook", p.hook)
	annotate(p.hookPolicy != "", "helm.sh/hook-delete-policy", p.hookPolicy)
	annotate(p.fails, localcluster.StateAnnotation, h.Failing)
	annotate(p.waits, localcluster.StateAnnotation, h.Waiting)
	if annotations != nil {
		metadata = append(metadata, "annotations: {"+strings.Join(annotations, ", ")+"}")
	}
	return h.Object(p.apiVersion(), p.kind, strings.Join(metadata, ", "), p.body)
}

// inList gives the YAML of a List that has the part's keep, and the part without that.
func (p part) inList() string {
	annotations := fmt.Sprintf("annotations: {%s: %q}", p.keep, keepValues[p.keep])
	p.keep = ""
	return h.Object("v1", "List", annotations, "items:\n- "+strings.ReplaceAll(p.manifest(), "\n", "\n  "))
}

func (p part) String() string {
	traits := []string{p.trait, p.hookPolicy}
	note := func(holds bool, trait string) {
		if holds {
			traits = append(traits, trait)
		}
	}
	note(p.hook != "", p.hook+" hook")
	note(p.fails, "fails")
	note(p.inCRDsFolder, "in crds/")
	note(p.controlled, "as its controller")
	note(p.lostOwner, "with an owner that does not exist")
	note(p.finalizer, "with a finalizer")
	note(p.keep != "", "marked "+p.keep)
	note(p.keptByList && p.keep != "", "on a List around it")
	note(p.otherPolicy && p.keep != helmKeep, helmKeep+": delete")
	note(p.replicas > 0 && !p.nullRetention, "whenScaled: Delete")
	note(p.replicas > 0, fmt.Sprint("replicas: ", p.replicas))
	note(p.optional, "only with extra: true")
	note(p.unlessServed != "", "only while there is no kind "+p.unlessServed)
	note(p.twin != "", string(p.twin))
	if p.nested != nil {
		traits = append(traits, fmt.Sprintf("in %s, with %s", p.nested.namespace, strings.Join(slices.Concat(describe(p.nested.settings), describe(p.nested.parts)), "; ")))
	}
	if traits = slices.DeleteFunc(traits, func(trait string) bool { return trait == "" }); len(traits) == 0 {
		return p.ref.String()
	}
	return fmt.Sprintf("%s (%s)", p.ref, strings.Join(traits, ", "))
}

// simpler gives the part with one trait less, in each way that there is.
func (p part) simpler() (parts []part) {
	without := func(has bool, remove func(*part)) {
		if simple := p; has {
			remove(&simple)
			parts = append(parts, simple)
		}
	}
	without(p.keep != "", func(p *part) { p.keep = "" })
	without(p.finalizer, func(p *part) { p.finalizer = false })
	without(p.otherPolicy, func(p *part) { p.otherPolicy = false })
	without(p.twin != "", func(p *part) { p.twin = "" })
	if p.nested != nil {
		for _, fewer := range withOneLess(p.nested.settings) {
			without(true, func(p *part) { p.nested = &draft{p.nested.identity, fewer, p.nested.parts} })
		}
		for _, fewer := range withOneLess(p.nested.parts) {
			without(true, func(p *part) { p.nested = &draft{p.nested.identity, p.nested.settings, fewer} })
		}
	}
	return parts
}

func describe[T fmt.Stringer](items []T) (texts []string) {
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return texts
}
