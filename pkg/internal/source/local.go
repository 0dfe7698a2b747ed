package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"helm.sh/helm/v3/pkg/ignore"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
)

// maxFolderDepth ends a circle of symbolic links.
const maxFolderDepth = 32

var errFolderTooLarge = errors.New("the folder is too large")

// fromLocal reads an archive or a folder. os.Root keeps symbolic links from leading out of the local folder.
func (j *job) fromLocal(name string) (archive, error) {
	dir := j.LocalDir
	relative, err := filepath.Rel(dir, name)
	if err != nil || !filepath.IsLocal(relative) {
		return archive{}, cause.New(v1.ReasonFetchFailed, "%s is outside %s, the manager's --local-chart-dir. Put the chart there.", name, dir)
	}
	unreadable := func(name string, err error) error {
		return cause.New(v1.ReasonFetchFailed, "Cannot read %s: %v. Check spec.chartURL, and what the manager has in %s.", name, err, dir)
	}
	data, err := readInside(dir, filepath.ToSlash(relative), j.MaxArchive)
	switch {
	case errors.Is(err, errFolderTooLarge):
		return archive{}, tooLarge(name, j.MaxArchive)
	case err != nil:
		return archive{}, unreadable(name, err)
	case !isGzip(data):
		return archive{}, cause.New(v1.ReasonInvalidChart, "%s is not a chart archive. Name a chart's folder, or the .tgz file that `helm package` makes.", name)
	}
	found := j.archiveAt(name, digestOf(data))
	j.keep(found, data)
	return found, j.secrets.verifyProvenance(name, "", found.digest, func() ([]byte, error) {
		provenance, err := readInside(dir, filepath.ToSlash(relative)+provenanceExt, maxProvenance)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, unreadable(name+provenanceExt, err)
		}
		return provenance, nil
	})
}

func readInside(dir, name string, limit cause.Size) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	packer := &packer{files: root.FS(), chart: name, budget: int64(limit)}
	if !info.IsDir() {
		return packer.read(name, info)
	}
	return packer.pack()
}

// packer makes an archive of a folder. It leaves out times and owners, so that the digest follows the content alone.
type packer struct {
	files  fs.FS
	chart  string
	budget int64
	rules  *ignore.Rules
	writer *tar.Writer
}

func (p *packer) pack() ([]byte, error) {
	ignored, err := fs.ReadFile(p.files, path.Join(p.chart, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if p.rules, err = ignore.Parse(bytes.NewReader(ignored)); err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	p.rules.AddDefaults()

	var archive bytes.Buffer
	// Stored blocks, because a newer Go may compress differently, and a changed digest is an upgrade.
	zipper, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	p.writer = tar.NewWriter(zipper)
	err = errors.Join(p.addFolder(".", 0), p.writer.Close(), zipper.Close())
	return archive.Bytes(), err
}

func (p *packer) addFolder(folder string, depth int) error {
	if depth > maxFolderDepth {
		return fmt.Errorf("%s is nested too deeply", folder)
	}
	entries, err := fs.ReadDir(p.files, path.Join(p.chart, folder))
	for i := 0; i < len(entries) && err == nil; i++ {
		err = p.add(path.Join(folder, entries[i].Name()), depth)
	}
	return err
}

func (p *packer) add(name string, depth int) error {
	info, err := fs.Stat(p.files, path.Join(p.chart, name))
	if err != nil || p.rules.Ignore(name, info) {
		return err
	}
	if info.IsDir() {
		return p.addFolder(name, depth+1)
	}
	content, err := p.read(path.Join(p.chart, name), info)
	if err != nil {
		return err
	}
	if err := p.writer.WriteHeader(&tar.Header{Name: path.Join("chart", name), Mode: 0o644, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err = p.writer.Write(content)
	return err
}

func (p *packer) read(name string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	if p.budget -= info.Size(); p.budget < 0 {
		return nil, errFolderTooLarge
	}
	return fs.ReadFile(p.files, name)
}
