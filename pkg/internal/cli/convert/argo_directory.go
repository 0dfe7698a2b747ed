package convert

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatormanager/operator-manager/pkg/internal/chart/manifests"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// checkPlainFiles holds the Operator if Argo CD reads a folder of this clone as plain files, and the manager would read them differently.
func (d *draft) checkPlainFiles(at string, source argoSource) {
	dir, found := d.folderHere(source)
	recurse := source.Directory != nil && source.Directory.Recurse
	if !found || source.Kustomize != nil || hasKustomization(dir) && !recurse {
		return
	}
	dir = realPath(dir)
	files := map[string][]string{}
	// The manager reports a folder that cannot be read.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != dir && (!recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case !entry.IsDir():
			if difference := d.in.disk.differenceOf(dir, path); difference != "" {
				files[difference] = append(files[difference], shown(path))
			}
		}
		return nil
	})
	for _, difference := range slices.Sorted(maps.Keys(files)) {
		d.add(Held, at+".path", "%s: %s", cause.List(files[difference]), difference)
	}
}

// differenceOf says how the two tools differ on a file below dir, if they do.
func (d *disk) differenceOf(dir, path string) string {
	extension := filepath.Ext(path)
	switch hidden := strings.Contains(strings.TrimPrefix(path, dir), string(filepath.Separator)+"."); {
	case !hidden && localFiles.IsDir(path):
		return "The manager follows a link to a folder, and Argo CD does not. List the files you want in a kustomization."
	case extension == ".jsonnet":
		return "Argo CD evaluates Jsonnet, and the manager skips it. Commit what it renders."
	case !hidden && path == kustomizationIn(filepath.Dir(path)):
		return "The manager builds a kustomization, which Argo CD does not under directory.recurse."
	case !slices.Contains(manifestExtensions, strings.ToLower(extension)):
	case !slices.Contains(manifestExtensions, extension):
		if !hidden {
			return "The manager reads a file whose extension has capitals, and Argo CD does not. Move it out of the folder."
		}
	case hidden:
		if count, _ := d.countObjects(path); count > 0 {
			return "Argo CD applies hidden files and folders, and the manager skips them. Rename them."
		}
	default:
		if _, valid := d.countObjects(path); !valid {
			return "The manager refuses a file that is no manifest, where Argo CD may skip it. Move it, or list the others in a kustomization."
		}
	}
	return ""
}

// countObjects reads a file as the manager does. It drops the error, which might quote the file.
func (d *disk) countObjects(path string) (count int, valid bool) {
	// This also keeps a file whose aliases are too large from the parser.
	if d.file(path).err != nil {
		return 0, false
	}
	text, _ := readFile(path) // It was just read, and parsed.
	documents, _ := manifests.Parse(path, text)
	for _, document := range documents {
		objects, err := manifest.Parse(document.Text)
		if err != nil {
			return 0, false
		}
		count += len(objects)
	}
	return count, true
}
