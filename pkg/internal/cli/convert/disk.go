package convert

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

var localFiles = filesys.MakeFsOnDisk()

var manifestExtensions = []string{".yaml", ".yml", ".json"}

// fileSet holds real paths.
type fileSet = sets.Set[string]

// disk reads each file, and builds each kustomization, once.
type disk struct {
	files     map[string]*file
	builds    map[string]*build
	checkouts map[string]*checkout
}

type file struct {
	contents []*unstructured.Unstructured
	// text is kept only if there are contents.
	text []byte
	// gitOps says that the text names an API of Flux or Argo CD.
	gitOps bool
	err    error
}

func newDisk() *disk {
	return &disk{files: map[string]*file{}, builds: map[string]*build{}, checkouts: map[string]*checkout{}}
}

func (d *disk) file(path string) *file {
	if d.files[path] == nil {
		f := &file{}
		d.files[path] = f
		var text []byte
		if text, f.err = readFile(path); f.err != nil {
			f.gitOps = true // It might.
			return f
		}
		f.gitOps = mentionsGitOps.Match(text)
		if f.contents, f.err = parse(filepath.Base(path), text); len(f.contents) > 0 {
			f.text = text
		}
	}
	return d.files[path]
}

func (d *disk) holdsGitOps(dir string) bool {
	paths, _ := walk(dir, never) // A folder that cannot be read is reported if it is to be converted.
	return slices.ContainsFunc(paths, func(path string) bool { return d.file(path).gitOps })
}

func readFile(path string) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return readText(opened)
}

// walk returns the YAML and JSON files below a folder, other than hidden ones. It does not enter a folder for which
// stop is true, and returns that folder itself.
func walk(root string, stop func(dir string) bool) (paths []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != root && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() && stop(path):
			paths = append(paths, path)
			return fs.SkipDir
		case !entry.IsDir() && !hidden && slices.Contains(manifestExtensions, filepath.Ext(path)):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

func never(string) bool { return false }

// kustomizationIn returns the path of a folder's kustomization, or nothing.
func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(dir, name); localFiles.Exists(path) {
			return path
		}
	}
	return ""
}

func hasKustomization(dir string) bool { return kustomizationIn(dir) != "" }
func isChart(dir string) bool          { return localFiles.Exists(filepath.Join(dir, "Chart.yaml")) }

// realPath returns the absolute path without links, as kustomize reports it, or as much of that as can be found.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

// shown returns a real path as the user would type it.
func shown(path string) string {
	if relative, err := filepath.Rel(realPath("."), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
