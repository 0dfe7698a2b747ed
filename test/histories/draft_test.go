package histories

import (
	"fmt"
	"slices"
	"strings"

	h "github.com/operatormanager/operator-manager/test/harness"
)

// nameLabel holds an Operator's own name, so that a selector can pick any set of them.
const nameLabel = "example.test/name"

// release names a Helm release.
type release struct{ namespace, releaseName string }

// identity is what never changes about an Operator.
type identity struct {
	name string
	release
}

func (i identity) ref() ref { return ref{kind: kindOperator, name: i.name} }

func (i identity) String() string {
	if i.releaseName != i.name {
		return fmt.Sprintf("%s (release %s/%s)", i.name, i.namespace, i.releaseName)
	}
	return fmt.Sprintf("%s (in %s)", i.name, i.namespace)
}

// setting is a field of an Operator's spec, with its value as YAML.
type setting struct{ field, value string }

func (s setting) String() string { return s.field + ": " + s.value }

var (
	adopting     = setting{"adopt", "true"}
	skippingCRDs = setting{"crds", "Skip"}
	// usualSettings make an attempt short, and its first failure final.
	usualSettings = []setting{{"wait", "false"}, {"timeout", "90s"}, {"retry", "{maxAttempts: 1, coolDown: 0s}"}}
)

func deletionPolicy(policy string) setting { return setting{"deletionPolicy", policy} }

func dependsOn(name string) setting { return setting{"dependsOn", "[" + name + "]"} }

func valuesFrom(configMaps ...ref) setting {
	var sources []string
	for _, source := range configMaps {
		sources = append(sources, fmt.Sprintf("{namespace: %s, name: %s, optional: true}", source.namespace, source.name))
	}
	return setting{"valuesFrom", "[" + strings.Join(sources, ", ") + "]"}
}

// draft is an Operator and its chart, as they stand in someone's files. Acts edit it, and it outlives the Operator.
type draft struct {
	identity
	settings []setting
	parts    []part
}

// with gives the draft with these settings and parts, in place of those of the same name.
func (d draft) with(settings []setting, parts ...part) draft {
	for _, s := range settings {
		d.settings = append(slices.DeleteFunc(slices.Clone(d.settings), func(old setting) bool { return old.field == s.field }), s)
	}
	for _, p := range parts {
		d = d.without(p.ref)
		d.parts = append(d.parts, p)
	}
	return d
}

func (d draft) without(refs ...ref) draft {
	d.parts = slices.DeleteFunc(slices.Clone(d.parts), func(p part) bool { return slices.Contains(refs, p.ref) })
	return d
}

// operator gives the Operator, for the chart at that URL.
func (d draft) operator(chartURL string) part {
	fields := describe(draft{settings: usualSettings}.with(d.settings).settings)
	return part{ref: d.ref(), body: fmt.Sprintf("spec: {chartURL: %q, name: %s, namespace: %s, %s}", chartURL, d.releaseName, d.namespace, strings.Join(fields, ", "))}
}

func (d draft) label() string { return fmt.Sprintf("labels: {%s: %s}", nameLabel, d.name) }

// chart is a draft's chart, once it is on the web server.
type chart struct {
	version, url string
	parts        []part
	skipsCRDs    bool
	archive      []byte
}

// find gives the part of that name. A nil chart has none.
func (c *chart) find(wanted ref) (part, bool) {
	if c != nil {
		if i := slices.IndexFunc(c.parts, func(p part) bool { return p.ref == wanted }); i >= 0 {
			return c.parts[i], true
		}
	}
	return part{}, false
}

func (c *chart) has(wanted ref) bool {
	_, found := c.find(wanted)
	return found
}

// brings says whether the chart's release writes the object.
func (c *chart) brings(wanted ref) bool {
	return c.has(wanted) && (wanted.kind != kindCRD || !c.skipsCRDs)
}

// publish serves the draft's chart. The same content keeps its version, so that an edit can also go back to an older chart.
func (r *run) publish(d draft) *chart {
	published := &chart{parts: d.parts, skipsCRDs: slices.Contains(d.settings, skippingCRDs)}
	files := r.files(d)
	content := fmt.Sprint(d.release, published.skipsCRDs, files)
	if r.published[content] == nil {
		published.version = fmt.Sprintf("1.0.%d", len(r.published))
		published.archive = r.Archive(files.At(published.version))
		published.url = r.ServeBytes(published.archive)
		r.published[content] = published
		r.memory.charts = append(r.memory.charts, published)
	}
	return r.published[content]
}

func (r *run) files(d draft) (files h.Chart) {
	for _, p := range d.parts {
		switch {
		case p.nested != nil:
			operator := p.nested.operator(r.publish(*p.nested).url)
			operator.keep, operator.otherPolicy = p.keep, p.otherPolicy
			files.Templates = append(files.Templates, operator.manifest(p.nested.label()))
		case p.inCRDsFolder:
			files.CRDs = append(files.CRDs, p.manifest())
		case p.keptByList && p.keep != "":
			files.Templates = append(files.Templates, p.inList())
		case p.optional:
			files.Templates = append(files.Templates, "{{ if .Values.extra }}\n"+p.manifest()+"{{ end }}\n")
		case p.unlessServed != "":
			files.Templates = append(files.Templates, fmt.Sprintf("{{ if not (.Capabilities.APIVersions.Has %q) }}\n%s{{ end }}\n", customGroup+"/v1/"+p.unlessServed, p.manifest()))
		default:
			files.Templates = append(files.Templates, p.manifest())
		}
		if p.twin != "" {
			files.Templates = append(files.Templates, p.second().manifest())
		}
	}
	return files
}
