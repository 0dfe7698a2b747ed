package render

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
)

const notesFile = "NOTES.txt"

// output sorts a chart's documents into CRDs and all the rest. CRDs are most of the text, and are parsed only here.
type output struct {
	skipCRDs bool
	crds     []crd.Definition
	files    map[string]string
}

func newOutput(skipCRDs bool) *output {
	return &output{skipCRDs: skipCRDs, files: map[string]string{}}
}

func (o *output) add(file, content string, templated bool) error {
	for _, document := range manifest.Split(content) {
		objects, err := manifest.Parse(document)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(objects, crd.Is) {
			if len(objects) > 0 {
				o.addDocument(file, document)
			}
			continue
		}
		for _, object := range objects {
			if err := o.addObject(file, object, templated); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *output) addDocument(file, document string) {
	o.files[file] += "---\n" + document + "\n"
}

func (o *output) addObject(file string, object *unstructured.Unstructured, templated bool) error {
	if !crd.Is(object) {
		encoded, err := object.MarshalJSON()
		o.addDocument(file, string(encoded))
		return err
	}
	// Helm 3 ignores this hook of Helm 2, which charts for both use for a second copy of their CRDs.
	if o.skipCRDs || (templated && object.GetAnnotations()[release.HookAnnotation] == "crd-install") {
		return nil
	}
	definition, err := crd.New(object, templated)
	o.crds = append(slices.DeleteFunc(o.crds, func(known crd.Definition) bool { return known.Name == definition.Name }), definition)
	return err
}

// apiVersions gives what the CRDs so far add to .Capabilities.APIVersions.
func (o *output) apiVersions() sets.Set[string] {
	added := sets.New[string]()
	for _, definition := range o.crds {
		for _, version := range definition.Served {
			apiVersion := definition.Kind.Group + "/" + version
			added.Insert(apiVersion, apiVersion+"/"+definition.Kind.Kind)
		}
	}
	return added
}

// finish adds the rendered templates, and fills in the release's manifest and hooks as Helm would.
func (o *output) finish(templates map[string]string, into *release.Release) *refusal {
	for _, file := range slices.Sorted(maps.Keys(templates)) {
		if strings.HasSuffix(file, notesFile) || strings.HasPrefix(path.Base(file), "_") {
			continue
		}
		if err := o.add(file, templates[file], true); err != nil {
			return renderFailed(file+" does not render to valid objects", err)
		}
	}
	hooks, documents, err := releaseutil.SortManifests(o.files, nil, releaseutil.InstallOrder)
	if err != nil {
		return renderFailed("A template does not render to valid objects", err)
	}
	var text strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	into.Manifest, into.Hooks = text.String(), hooks
	return nil
}
