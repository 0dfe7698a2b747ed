package harness

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// unusable are the public charts whose CRDs no cluster takes.
var unusable = map[string]bool{"postgres-crd-v2-chart-0.0.2": true, "redis-operator-3.3.0": true}

// EachPublicChartsCRDs runs a subtest with the CRDs of each public chart, as Helm renders them.
// It skips the test where there is no folder of such charts.
func EachPublicChartsCRDs(t *testing.T, test func(*testing.T, []*apiextensionsv1.CustomResourceDefinition)) {
	t.Helper()
	dir := (&Case{T: t}).CorpusDir()
	archives, err := filepath.Glob(filepath.Join(dir, "*.tgz"))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	helm, err := tools.Path(t.Context(), tools.Helm3)
	require.NoError(t, err)
	valueFiles, err := filepath.Glob(filepath.Join(dir, "*.values.yaml"))
	require.NoError(t, err)
	total := 0
	for _, archive := range archives {
		name := strings.TrimSuffix(filepath.Base(archive), ".tgz")
		if unusable[name] {
			continue
		}
		args := []string{"template", "corpus", archive, "--include-crds", "--kube-version=1.34.0"}
		for _, values := range valueFiles {
			if strings.HasPrefix(archive, strings.TrimSuffix(values, ".values.yaml")+"-") {
				args = append(args, "--values", values)
			}
		}
		t.Run(name, func(t *testing.T) {
			command := exec.CommandContext(t.Context(), helm, args...)
			command.Env, command.Stderr = []string{"HOME=" + t.TempDir()}, os.Stderr
			rendered, err := command.Output()
			require.NoError(t, err)
			crds := crdsIn(t, rendered)
			total += len(crds)
			test(t, crds)
		})
	}
	require.NotZero(t, total, "no chart had a CRD")
}

func crdsIn(t *testing.T, manifest []byte) (crds []*apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifest)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return crds
		}
		require.NoError(t, err)
		if crdKind.Match(document) {
			crd := &apiextensionsv1.CustomResourceDefinition{}
			require.NoError(t, yaml.Unmarshal(document, crd))
			crds = append(crds, crd)
		}
	}
}

var crdKind = regexp.MustCompile(`(?m)^"?kind"?: "?CustomResourceDefinition`)
