package convert

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A file seldom says all about its objects: a kustomization or a Flux Kustomization may set their namespace, patch them,
// or leave them out. So a folder is read as Flux would apply it, starting from what nothing else in it includes.

// entry is a file or a kustomization from which to start.
type entry struct {
	objects []*object
	reads   fileSet
}

func (in *input) addFolder(path string) error {
	dir := realPath(path)
	home := in.disk.checkoutOf(dir, in.options.RepositoryURL)
	all, err := walk(dir, never)
	if err != nil {
		return err
	}
	entries, err := in.entriesOf(dir, all, home)
	if err != nil {
		return err
	}

	// Where Flux Kustomizations lead to HelmReleases, one that they do not lead to is not installed.
	used, before := fileSet{}, len(in.objects)
	isRelease := func(o *object) bool { return o.kind() == helmReleaseKind }
	for _, e := range entries {
		in.addAll(slices.DeleteFunc(slices.Clone(e.objects), isRelease), used)
	}
	synced := slices.ContainsFunc(in.objects[before:], isRelease)
	for _, e := range entries {
		for _, o := range e.objects {
			switch {
			case !isRelease(o):
			case !synced:
				in.addAll([]*object{o}, used)
			default:
				e.reads = e.reads.Difference(fileSet{realPath(o.file): {}})
			}
		}
		maps.Copy(used, e.reads)
	}
	in.reportUnused(all, used)
	return nil
}

func (in *input) entriesOf(dir string, all []string, home *checkout) (entries []entry, err error) {
	tops, err := walk(dir, func(dir string) bool { return hasKustomization(dir) || isChart(dir) })
	if err != nil {
		return nil, err
	}
	included, entries := in.includedByFlux(all, home)
	for _, top := range slices.DeleteFunc(slices.Clone(tops), func(top string) bool { return !hasKustomization(top) }) {
		maps.Copy(included, in.disk.build(top, overlay{}).reads.Difference(fileSet{kustomizationIn(top): {}}))
	}
	for _, top := range tops {
		switch kustomization := kustomizationIn(top); {
		case included.Has(kustomization), included.Has(realPath(top)):
		case kustomization != "":
			built := in.disk.build(top, overlay{})
			if slices.ContainsFunc(all, func(path string) bool {
				return (built.reads.Has(path) || isBelow(top, path)) && in.disk.file(path).gitOps
			}) {
				in.reportBuild(built, "", shown(kustomization))
			}
			entries = append(entries, entry{built.objects(home), built.reads})
		case !localFiles.IsDir(top) && in.disk.file(top).err == nil:
			entries = append(entries, entry{objectsOf(in.disk.file(top), shown(top), home), fileSet{realPath(top): {}}})
		}
	}
	return entries, nil
}

// includedByFlux returns the files that the Flux Kustomizations among the files apply. One that applies itself, as that of
// `flux bootstrap` does, is an entry.
func (in *input) includedByFlux(paths []string, home *checkout) (included fileSet, entries []entry) {
	included = fileSet{}
	for _, path := range paths {
		for _, o := range objectsOf(in.disk.file(path), shown(path), home) {
			if dir, _ := in.folderOf(o); dir != "" {
				reads := in.disk.build(dir, overlay{}).reads
				maps.Copy(included, reads)
				if reads.Has(realPath(path)) {
					entries = append(entries, entry{objects: []*object{o}})
				}
			}
		}
	}
	return included, entries
}

func (in *input) reportBuild(built *build, subject, file string) {
	for _, missing := range built.missing {
		in.leaveOut(subject, file, "%s is not among the files, so nothing in it is converted. If it is remote, download it and give it to -f.", missing)
	}
	if built.err != nil {
		in.leaveOut(subject, file, "The kustomization cannot be built: %v", built.err)
	}
}

// reportUnused names the releases in files that nothing has applied, so that none is left out in silence.
func (in *input) reportUnused(paths []string, used fileSet) {
	for _, path := range paths {
		switch f := in.disk.file(path); {
		case !f.gitOps || used.Has(realPath(path)):
		case inChart(path):
			in.leaveOut("", shown(path), "It is part of a chart. Convert what that renders: helm template CHART | kubectl operators convert -f -")
		case f.err != nil:
			in.leaveOut("", shown(path), "It is not valid: %v.", f.err)
		default:
			for _, o := range objectsOf(f, shown(path), nil) {
				if deploys(o.kind()) {
					in.leaveOut(o.String(), o.file, "No kustomization applies this file. If it is installed all the same, give the file itself to -f.")
				}
			}
		}
	}
}

func inChart(path string) bool {
	chart, _, found := strings.Cut(path, string(filepath.Separator)+"templates"+string(filepath.Separator))
	return found && isChart(chart)
}

func isBelow(dir, path string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
