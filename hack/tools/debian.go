package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// unpackDebian takes one program out of a Debian package. It needs no root, and leaves the system's apt state alone.
func unpackDebian(ctx context.Context, pkg, program string) error {
	if err := os.MkdirAll(filepath.Dir(program), 0o750); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(program), "apt")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	run := func(name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir = scratch
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w %s", name, err, output)
		}
		return nil
	}
	lists, cache := "-oDir::State::lists="+scratch, "-oDir::Cache="+scratch
	// An unrelated repository may be down, so a failed update matters only if the download fails too.
	updateErr := run("apt-get", lists, cache, "-qq", "update")
	if err := run("apt-get", lists, cache, "-qq", "download", pkg); err != nil {
		return errors.Join(updateErr, err)
	}
	archives, _ := filepath.Glob(filepath.Join(scratch, "*.deb"))
	if len(archives) != 1 {
		return fmt.Errorf("apt-get downloaded %d packages for %s", len(archives), pkg)
	}
	if err := run("dpkg-deb", "--extract", archives[0], "files"); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, "files", "usr", "bin", filepath.Base(program)), program)
}
