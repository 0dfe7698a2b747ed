package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/compat"
	"github.com/operatormanager/operator-manager/pkg/internal/store/crdinstall"
)

var operatorSchema = sync.OnceValues(func() (*compat.Schema, error) {
	definition, err := crdinstall.OperatorDefinition()
	return compat.NewSchema(definition, v1.GroupVersion.Version), err
})

func tryConvert(t *testing.T, options Options) (_ []Conversion, err error) {
	t.Helper()
	options.Schema, err = operatorSchema()
	require.NoError(t, err)
	return Convert(t.Context(), options)
}

func convertWith(t *testing.T, options Options, documents ...string) []Conversion {
	t.Helper()
	if options.Paths == nil {
		options.Paths, options.Stdin = []string{"-"}, strings.NewReader(strings.Join(documents, "\n---\n"))
	}
	conversions, err := tryConvert(t, options)
	require.NoError(t, err)
	return conversions
}

// folder writes files, and returns their root.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	writeFiles(t, root, files)
	return root
}

func writeFiles(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// document takes the metadata and the spec in YAML's flow style, without their braces.
func document(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {%s}\n", apiVersion, kind, metadata, spec)
}

func helmRelease(metadata, spec string) string {
	return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", metadata, spec)
}

func fluxSource(kind, metadata, spec string) string {
	return document("source.toolkit.fluxcd.io/v1", kind, metadata, spec)
}

func fluxKustomization(metadata, spec string) string {
	return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", metadata, spec)
}

// findingsOf gives each finding as "EFFECT SETTING".
func findingsOf(c Conversion) (findings []string) {
	for _, finding := range c.Findings {
		findings = append(findings, strings.TrimSpace(strings.Trim(labels[finding.Effect].text, " :")+" "+finding.Setting))
	}
	return findings
}

// outcome is what a conversion must come to.
type outcome struct {
	// spec has the fields that differ from a base, in flow style. A null removes one.
	spec     string
	findings []string
}

// check compares the whole spec, so that a field which should not be set fails too.
func (want outcome) check(t *testing.T, base string, got Conversion) {
	t.Helper()
	assert.ElementsMatch(t, want.findings, findingsOf(got), "%+v", got.Findings)
	if got.Effect() == Refused {
		assert.Nil(t, got.Operator)
		return
	}
	spec := map[string]any{"adopt": true, "deletionPolicy": "Protect"}
	for _, fields := range []string{base, want.spec} {
		var parsed map[string]any
		require.NoError(t, yaml.Unmarshal([]byte("{"+fields+"}"), &parsed))
		for key, value := range parsed {
			if spec[key] = value; value == nil {
				delete(spec, key)
			}
		}
	}
	if got.Effect() == Held {
		spec["approval"] = "Manual"
	}
	wanted, err := yaml.Marshal(spec)
	require.NoError(t, err)
	written, err := yaml.Marshal(got.Operator.Spec)
	require.NoError(t, err)
	assert.Equal(t, string(wanted), string(written))
}

func gives(spec string, findings ...string) outcome { return outcome{spec, findings} }

// summary gives each conversion as "OPERATOR NAMESPACE/RELEASE", or as its subject or file if it was refused.
func summary(conversions []Conversion) (lines []string) {
	for _, c := range conversions {
		switch {
		case c.Operator != nil:
			lines = append(lines, fmt.Sprintf("%s %s/%s", c.Operator.Name, c.Operator.Spec.Namespace, c.Operator.ReleaseName()))
		case c.Subject != "":
			lines = append(lines, "refused "+c.Subject)
		default:
			lines = append(lines, "refused "+filepath.Base(c.File))
		}
	}
	return lines
}
