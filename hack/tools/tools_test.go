package tools

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const officialWidget = "#!/bin/sh\necho widget 2.0 official\n"

// widget is a tool whose makers publish one file and its sums on a loopback server, which counts the downloads.
func widget(t *testing.T, fileName string, content []byte, sums string) (tool, *atomic.Int32) {
	t.Helper()
	downloads := &atomic.Int32{}
	files := http.NewServeMux()
	files.HandleFunc("/"+fileName, func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(content)
	})
	if sums != "" {
		files.HandleFunc("/sums", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, sums) })
	}
	server := httptest.NewServer(files)
	t.Cleanup(server.Close)
	return tool{
		executable: "widget",
		suitable:   regexp.MustCompile(`widget 2\.`),
		conda:      "widget=2.0",
		official: func(string, string) officialBuild {
			return officialBuild{url: server.URL + "/" + fileName, sumsURL: server.URL + "/sums"}
		},
	}, downloads
}

func plainWidget(t *testing.T) (tool, *atomic.Int32) {
	t.Helper()
	return widget(t, "widget", []byte(officialWidget), sum([]byte(officialWidget)))
}

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// dirWith returns a folder for PATH that holds one shell script.
func dirWith(t *testing.T, name, script string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	return dir
}

func provided(t *testing.T, toolsDir string, wanted tool) string {
	t.Helper()
	link, err := provide(t.Context(), toolsDir, "widget2", wanted)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(toolsDir, "bin", "widget2"), link)
	content, err := os.ReadFile(link)
	require.NoError(t, err)
	return string(content)
}

func TestASuitableCopyOnPathIsUsed(t *testing.T) {
	wanted, downloads := plainWidget(t)
	t.Setenv("PATH", dirWith(t, "widget", "echo widget 1.9")+":"+dirWith(t, "widget", "echo widget 2.1"))

	assert.Contains(t, provided(t, t.TempDir(), wanted), "widget 2.1")
	assert.Zero(t, downloads.Load())
}

func TestALinkOnPathIsNotLinkedToItself(t *testing.T) {
	wanted, _ := plainWidget(t)
	toolsDir, own := t.TempDir(), dirWith(t, "widget", "echo widget 2.1")
	t.Setenv("PATH", filepath.Join(toolsDir, "bin")+":"+own)

	for range 2 {
		link, err := provide(t.Context(), toolsDir, "widget", wanted)
		require.NoError(t, err)
		target, err := os.Readlink(link)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(own, "widget"), target)
	}
}

func TestMicromambaComesBeforeADownload(t *testing.T) {
	wanted, downloads := plainWidget(t)
	t.Setenv("PATH", dirWith(t, "micromamba", `/bin/mkdir -p "$5/bin" && echo "$@" >"$5/bin/widget"`))

	assert.Contains(t, provided(t, t.TempDir(), wanted), "--override-channels --channel conda-forge widget==2.0")
	assert.Zero(t, downloads.Load())
}

func TestOfficialBuilds(t *testing.T) {
	t.Setenv("PATH", dirWith(t, "widget", "echo widget 1.9"))
	release := fstest.MapFS{"release/README": {Data: []byte("text")}, "release/widget": {Data: []byte(officialWidget)}}
	var tarball, zipped bytes.Buffer
	compressor := gzip.NewWriter(&tarball)
	tarWriter, zipWriter := tar.NewWriter(compressor), zip.NewWriter(&zipped)
	require.NoError(t, tarWriter.AddFS(release))
	require.NoError(t, tarWriter.Close())
	require.NoError(t, compressor.Close())
	require.NoError(t, zipWriter.AddFS(release))
	require.NoError(t, zipWriter.Close())

	for fileName, content := range map[string][]byte{"widget": []byte(officialWidget), "w.tar.gz": tarball.Bytes(), "w.zip": zipped.Bytes()} {
		t.Run(fileName, func(t *testing.T) {
			wanted, _ := widget(t, fileName, content, sum(nil)+"  another\n"+sum(content)+"  "+fileName+"\n")
			assert.Equal(t, officialWidget, provided(t, t.TempDir(), wanted))
		})
	}
}

func TestAnUnverifiedDownloadIsRefused(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for name, test := range map[string]struct{ sums, want string }{
		"wrong sum":  {sum(nil), "has the SHA-256"},
		"not listed": {sum([]byte(officialWidget)) + "  another", `gives ""`},
		"no sums":    {"", "404 Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			wanted, _ := widget(t, "widget", []byte(officialWidget), test.sums)
			toolsDir := t.TempDir()

			_, err := provide(t.Context(), toolsDir, "widget", wanted)

			require.ErrorContains(t, err, test.want)
			assert.NoDirExists(t, filepath.Join(toolsDir, "widget-2.0"))
		})
	}
}

func TestAPlatformWithoutABuildIsToldTheWayOut(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	wanted, _ := plainWidget(t)
	wanted.official = func(string, string) officialBuild { return officialBuild{} }

	_, err := provide(t.Context(), t.TempDir(), "widget", wanted)

	assert.ErrorContains(t, err, "there is no official build for")
	assert.ErrorContains(t, err, "Install micromamba, or put widget")
}

func TestCallersAtOnceShareOneInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	wanted, downloads := plainWidget(t)
	toolsDir := t.TempDir()

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			link, err := provide(t.Context(), toolsDir, "widget", wanted)
			assert.NoError(t, err)
			assert.FileExists(t, link)
		})
	}
	callers.Wait()

	assert.EqualValues(t, 1, downloads.Load())
}

// This holds the catalog's version patterns to what the real programs print.
func TestThePinnedProgramsAreSuitable(t *testing.T) {
	for _, name := range []string{Etcd, KubeAPIServer, KubeControllerManager, Kubectl, Helm3, Helm4, Promtool, Cosign} {
		path, err := Path(t.Context(), name)
		require.NoError(t, err)
		assert.True(t, isSuitable(t.Context(), catalog[name], path), name)
	}
	helm4, err := Path(t.Context(), Helm4)
	require.NoError(t, err)
	assert.False(t, isSuitable(t.Context(), catalog[Helm3], helm4))
}

func TestAnUnknownNameListsTheKnownOnes(t *testing.T) {
	_, err := Path(t.Context(), "kubecuddle")
	assert.ErrorContains(t, err, "kubectl")
}
