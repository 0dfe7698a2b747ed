package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// writePackages writes an archive of the programs for each platform, the chart, and their checksums.
func writePackages(ctx context.Context, r release, out string) error {
	helm, err := tools.Path(ctx, tools.Helm3)
	if err != nil {
		return err
	}
	if err := command(ctx, helm, "package", "charts/operator-manager", "--version", r.version, "--app-version", r.version, "--destination", out).Run(); err != nil {
		return fmt.Errorf("packaging the chart: %w", err)
	}
	names := []string{"operator-manager-" + r.version + ".tgz"}
	for _, target := range r.platforms {
		name := fmt.Sprintf("operator-manager_%s_%s_%s.tar.gz", r.version, target.os, target.arch)
		if err := writePrograms(ctx, r, target, filepath.Join(out, name)); err != nil {
			return err
		}
		names = append(names, name)
	}

	var sums bytes.Buffer
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	fmt.Print(&sums)
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums.Bytes(), 0o644)
}

func writePrograms(ctx context.Context, r release, target platform, path string) error {
	dir, err := os.MkdirTemp("", "dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	packages := "./cmd/..."
	if target.os == "windows" {
		// The manager restarts itself with exec, which Windows lacks.
		packages = "./cmd/kubectl-operators"
	}
	if err := r.compile(ctx, target, packages, dir); err != nil {
		return err
	}
	programs, err := os.ReadDir(dir)
	if err != nil {
		return err
	}

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	zipper := gzip.NewWriter(file)
	archive := tar.NewWriter(zipper)
	err = addFile(archive, "LICENSE", 0o644)
	for _, program := range programs {
		err = errors.Join(err, addFile(archive, filepath.Join(dir, program.Name()), 0o755))
	}
	return errors.Join(err, archive.Close(), zipper.Close(), file.Close())
}

// addFile leaves out times and owners, so that the same programs give the same checksum.
func addFile(archive *tar.Writer, path string, mode int64) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: filepath.Base(path), Mode: mode, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
