package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/operatormanager/operator-manager/pkg/internal/chart/manifests"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// overlay is what a Flux Kustomization adds to the kustomization of its folder.
type overlay struct {
	TargetNamespace string        `json:"targetNamespace"`
	NamePrefix      string        `json:"namePrefix"`
	NameSuffix      string        `json:"nameSuffix"`
	Patches         []types.Patch `json:"patches"`
	Components      []string      `json:"components"`
	Images          []types.Image `json:"images"`
}

// build is the result of `kustomize build`.
type build struct {
	built []object
	reads fileSet
	// missing are the resources that are remote, or do not exist.
	missing []string
	err     error
}

func (b *build) objects(from *checkout) (objects []*object) {
	for _, o := range b.built {
		o.content, o.checkout = o.content.DeepCopy(), from
		objects = append(objects, &o)
	}
	return objects
}

func (d *disk) build(dir string, added overlay) *build {
	settings, _ := json.Marshal(added) // It came from JSON.
	key := dir + string(settings)
	if d.builds[key] == nil {
		files := &buildFiles{disk: d, dir: dir, added: added, build: &build{reads: fileSet{}}}
		files.build.err = files.run()
		d.builds[key] = files.build
	}
	return d.builds[key]
}

// buildFiles is the disk as one build sees it.
type buildFiles struct {
	onDisk
	disk  *disk
	dir   string
	added overlay
	build *build
	// remote are the files that would have to be downloaded. One ends the build.
	remote []string
}

// onDisk names the embedded file system, all of whose other methods kustomize needs as they are.
type onDisk = filesys.FileSystem

func (f *buildFiles) run() (err error) {
	// Kustomize panics on some malformed patches.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	f.onDisk = localFiles
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // As in Flux.
	resources, err := krusty.MakeKustomizer(options).Run(f, f.dir)
	if len(f.remote) > 0 {
		return fmt.Errorf("it names %s, and remote files are not fetched: copy it into the repository", f.remote[0])
	}
	if err != nil {
		return manifests.WithoutContent(err)
	}
	var built []object
	for _, resource := range resources.Resources() {
		origin, _ := resource.GetOrigin() // Kustomize wrote it.
		if err := resource.SetOrigin(nil); err != nil {
			return err
		}
		text, err := resource.MarshalJSON()
		if err != nil {
			return err
		}
		contents, err := parseDocument(text)
		if err != nil {
			return err
		}
		for _, content := range contents {
			o := object{content: content, file: shown(f.dir)}
			if origin != nil {
				o.file, o.generated = shown(filepath.Join(f.dir, cmp.Or(origin.Path, origin.ConfiguredIn))), origin.ConfiguredIn != ""
			}
			built = append(built, o)
		}
	}
	f.build.built = built
	return nil
}

// ReadFile notes what is read. It keeps kustomize off the network, and gives it the root kustomization as Flux would.
func (f *buildFiles) ReadFile(path string) ([]byte, error) {
	dir := filepath.Dir(path)
	var kustomization types.Kustomization
	switch {
	case path == filepath.Join(f.dir, konfig.DefaultKustomizationFileName()) && !hasKustomization(dir):
		if err := f.listResources(&kustomization); err != nil {
			return nil, err
		}
	case path == kustomizationIn(dir):
		f.build.reads.Insert(path)
		text, err := readFile(path)
		if err == nil {
			err = kustomization.Unmarshal(text)
		}
		if err != nil {
			// Kustomize would report a kustomization that it cannot read as missing.
			return f.onDisk.ReadFile(path)
		}
		kustomization.FixKustomization()
	default:
		f.build.reads.Insert(realPath(path))
		content, err := f.onDisk.ReadFile(path)
		if f.needsRemoteFile(&kustomization, content) {
			return nil, fs.ErrNotExist
		}
		if file := f.disk.file(path); err == nil && (file.gitOps || len(file.contents) > 0) {
			return manifests.ForKustomize(content)
		}
		return content, err
	}
	if dir == f.dir {
		f.added.applyTo(&kustomization)
	}
	for _, list := range []*[]string{&kustomization.Resources, &kustomization.Components, &kustomization.Generators, &kustomization.Transformers, &kustomization.Validators} {
		*list = slices.DeleteFunc(*list, func(name string) bool {
			inline := strings.Contains(name, "\n")
			if inline || localFiles.Exists(filepath.Join(dir, name)) {
				return false
			}
			f.build.missing = append(f.build.missing, manifests.WithoutLogin(name))
			return true
		})
	}
	if f.needsRemoteFile(&kustomization, nil) {
		return nil, fs.ErrNotExist
	}
	// This also keeps a kustomization that has lost all its resources from counting as empty.
	kustomization.BuildMetadata = []string{types.OriginAnnotations}
	return json.Marshal(kustomization)
}

func (f *buildFiles) needsRemoteFile(kustomization *types.Kustomization, content []byte) bool {
	f.remote = append(f.remote, manifests.RemoteFiles(kustomization, manifests.Text(content))...)
	return len(f.remote) > 0
}

// listResources fills the kustomization that Flux generates for a folder without one.
func (f *buildFiles) listResources(kustomization *types.Kustomization) error {
	paths, err := walk(f.dir, hasKustomization)
	for _, path := range paths {
		if !localFiles.IsDir(path) {
			// Other files are no resources, or are reported as unused.
			if f.disk.file(path).err != nil || filepath.Ext(path) == ".json" {
				continue
			}
			text, _ := readFile(path)
			if objects, err := manifest.Parse(manifests.Text(text)); err != nil || len(objects) == 0 {
				continue
			}
		}
		kustomization.Resources = append(kustomization.Resources, strings.TrimPrefix(path, f.dir+string(filepath.Separator)))
	}
	return err
}

func (o overlay) applyTo(k *types.Kustomization) {
	k.Namespace = cmp.Or(o.TargetNamespace, k.Namespace)
	k.NamePrefix = cmp.Or(o.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(o.NameSuffix, k.NameSuffix)
	k.Patches = append(k.Patches, o.Patches...)
	k.Components = append(k.Components, o.Components...)
	k.Images = slices.DeleteFunc(k.Images, func(own types.Image) bool {
		return slices.ContainsFunc(o.Images, func(image types.Image) bool { return image.Name == own.Name })
	})
	k.Images = append(k.Images, o.Images...)
}
