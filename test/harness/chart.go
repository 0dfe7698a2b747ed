package harness

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Chart is the smallest chart that shows something. Its name is "example".
type Chart struct {
	// Version defaults to 1.0.0.
	Version   string
	Templates []string
	CRDs      []string
	// Files are further files, by path. They may replace Chart.yaml.
	Files map[string]string
}

// Templates makes a chart of templates alone.
func Templates(templates ...string) Chart { return Chart{Templates: templates} }

// At gives the chart another version.
func (chart Chart) At(version string) Chart {
	chart.Version = version
	return chart
}

// With gives the chart further templates.
func (chart Chart) With(templates ...string) Chart {
	chart.Templates = slices.Concat(chart.Templates, templates)
	return chart
}

// Contents gives the chart's files by path.
func (chart Chart) Contents() map[string]string {
	files := map[string]string{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: example, version: %s, appVersion: app-%[1]s}", cmp.Or(chart.Version, "1.0.0"))}
	for i, template := range chart.Templates {
		files[fmt.Sprintf("templates/%02d.yaml", i)] = template
	}
	for i, definition := range chart.CRDs {
		files[fmt.Sprintf("crds/%02d.yaml", i)] = definition
	}
	maps.Copy(files, chart.Files)
	return files
}

// Archive packs the chart.
func (c *Case) Archive(chart Chart) []byte {
	c.T.Helper()
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipper)
	files := chart.Contents()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := c.Expand(files[name])
		require.NoError(c.T, writer.WriteHeader(&tar.Header{Name: "example/" + name, Mode: 0o644, Size: int64(len(content))}))
		_, err := writer.Write([]byte(content))
		require.NoError(c.T, err)
	}
	require.NoError(c.T, writer.Close())
	require.NoError(c.T, zipper.Close())
	return archive.Bytes()
}

// Folder writes the chart into a folder, and gives that.
func (c *Case) Folder(dir string, chart Chart) string {
	c.T.Helper()
	for name, content := range chart.Contents() {
		path := filepath.Join(dir, name)
		require.NoError(c.T, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(c.T, os.WriteFile(path, []byte(c.Expand(content)), 0o600))
	}
	return dir
}

// Serve puts the chart on the web server, and gives its URL.
func (c *Case) Serve(chart Chart) string {
	c.T.Helper()
	return c.ServeBytes(c.Archive(chart))
}

// ServeBytes puts a file on the web server, and gives its URL.
func (c *Case) ServeBytes(content []byte) string {
	sum := sha256.Sum256(content)
	return c.Handle(fmt.Sprintf("/%s/%x.tgz", c.ID, sum[:4]), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
}

// CorpusDir gives the folder of public charts. It skips the test where there is none.
func (c *Case) CorpusDir() string {
	c.T.Helper()
	dir := os.Getenv("CHART_CORPUS")
	if dir == "" {
		c.T.Skip("CHART_CORPUS does not name a folder of public charts")
	}
	return dir
}

// ServePublic puts a public chart, such as "keda-2.20.2", on the web server, and gives its URL.
func (c *Case) ServePublic(name string) string {
	c.T.Helper()
	archive, err := os.ReadFile(filepath.Join(c.CorpusDir(), strings.TrimSuffix(name, ".tgz")+".tgz"))
	require.NoError(c.T, err)
	return c.ServeBytes(archive)
}
