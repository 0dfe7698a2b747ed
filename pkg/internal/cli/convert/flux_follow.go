package convert

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

var variable = regexp.MustCompile(`\$\{([_a-zA-Z]\w*)`)

// syncSpec is the part of a Flux Kustomization that decides what it applies.
type syncSpec struct {
	overlay
	Path       string        `json:"path"`
	SourceRef  fluxReference `json:"sourceRef"`
	KubeConfig *struct{}     `json:"kubeConfig"`
	PostBuild  *struct {
		Substitute         map[string]string `json:"substitute"`
		SubstituteFrom     []fluxReference   `json:"substituteFrom"`
		SubstituteStrategy string            `json:"substituteStrategy"`
	} `json:"postBuild"`
}

// folderOf returns the folder that a Flux Kustomization applies, if that is among the files.
func (in *input) folderOf(sync *object) (dir string, spec syncSpec) {
	text, err := json.Marshal(sync.content.Object["spec"])
	if sync.kind() != kustomizationKind || sync.checkout == nil || sync.isLive() || err != nil || json.Unmarshal(text, &spec) != nil {
		return "", spec
	}
	dir = sync.checkout.path(spec.Path)
	if spec.SourceRef.Name == "" || !localFiles.IsDir(dir) || !sync.checkout.isSource(in.disk, spec.SourceRef, dir) {
		return "", spec
	}
	return realPath(dir), spec
}

// follow adds what a Flux Kustomization applies from the files.
func (in *input) follow(sync *object, used fileSet) {
	dir, spec := in.folderOf(sync)
	sync.followed = dir != ""
	settings, _ := json.Marshal(spec) // It came from JSON.
	key := sync.String() + dir + string(settings)
	if dir == "" || in.followed[key] {
		return
	}
	in.followed[key] = true

	built := in.disk.build(dir, spec.overlay)
	if used != nil {
		maps.Copy(used, built.reads)
	}
	if spec.KubeConfig != nil {
		in.leaveOut(sync.String(), sync.file, "spec.kubeConfig sends its objects to another cluster. Convert that cluster's objects: %s", listHelmReleases)
		return
	}
	in.reportBuild(built, sync.String(), sync.file)
	variables := in.variablesOf(sync, spec)
	otherRevision := cmp.Or(in.otherRevision(sync, spec.SourceRef), sync.otherRevision)
	var objects []*object
	for _, o := range built.objects(sync.checkout) {
		o.synced, o.otherRevision = true, otherRevision
		if err := variables.substitute(o); err != nil {
			in.leaveOut(o.String(), o.file, "The variables of %s cannot be substituted: %v.", sync, err)
			continue
		}
		// A variable that is unknown in the Flux Kustomization may have come along in a patch or a value.
		inherited := sets.New(sync.variables...).Intersection(sets.New(variablesIn(o.content)...))
		o.variables = sets.List(inherited.Insert(o.variables...))
		objects = append(objects, o)
	}
	in.addAll(objects, used)
}

// variables are those of a Flux Kustomization's postBuild.
type variables struct {
	values map[string]string
	// hidden are defined, but with values that are secret or not final.
	hidden sets.Set[string]
	// open says that an object which is not among the files may define more.
	open bool
	// always says that Flux substitutes even without any variable, so that defaults take effect.
	always bool
}

func (in *input) variablesOf(sync *object, spec syncSpec) variables {
	v := variables{values: map[string]string{}, hidden: sets.New[string]()}
	if spec.PostBuild == nil {
		return v
	}
	switch spec.PostBuild.SubstituteStrategy {
	case "", "WithVariables":
	case "Always":
		v.always = true
	default:
		v.open = true // What it does with a variable that has no value is not known.
	}
	for _, from := range spec.PostBuild.SubstituteFrom {
		ref := manifest.NewRef(schema.GroupKind{Kind: from.Kind}, sync.content.GetNamespace(), from.Name)
		keys, found := in.earlier.keysOf(ref)
		if !found {
			// It may override all that came before.
			v.open = true
			clear(v.values)
		}
		for name, value := range keys {
			if ref.GroupKind() == manifest.Secret || variable.Match(value) {
				v.hidden.Insert(name)
				delete(v.values, name)
			} else {
				v.values[name] = string(value)
			}
		}
	}
	maps.Copy(v.values, spec.PostBuild.Substitute)
	return v
}

// substitute leaves an unknown variable in the text, and notes it in the object.
func (v variables) substitute(o *object) error {
	disabled := o.content.GetLabels()[substituteKey] == "disabled" || o.content.GetAnnotations()[substituteKey] == "disabled"
	if disabled || isConfig(o.kind()) || (len(v.values)+len(v.hidden) == 0 && !v.open && !v.always) {
		return nil
	}
	text, err := yaml.Marshal(o.content.Object)
	if err != nil {
		return err
	}
	substituted, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		value, known := v.values[name]
		if !known && (v.open || v.hidden.Has(name)) {
			o.variables = append(o.variables, name)
			return "${" + name + "}", true
		}
		return strings.ReplaceAll(value, "\n", ""), true
	})
	if err != nil {
		return err
	}
	contents, err := parseDocument([]byte(substituted))
	if len(contents) == 1 {
		o.content = contents[0]
	}
	return err
}

func variablesIn(content *unstructured.Unstructured) (names []string) {
	text, _ := json.Marshal(content.Object["spec"]) // It came from JSON.
	for _, match := range variable.FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
