package main

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// stagingDir is what the Dockerfiles copy from.
const stagingDir = "bin/image"

// image says which image to build, and where it goes.
type image struct {
	name, program, builder, archive string
	push                            bool
}

func (i image) build(ctx context.Context, r release) error {
	if i.builder == "" {
		i.builder = findBuilder(ctx)
	}
	commands, err := i.commands(r)
	if err != nil {
		return err
	}
	if err := i.stage(ctx, r); err != nil {
		return err
	}
	if i.builder == "buildah" {
		// A list that is there would be added to, and an image would be refused in a list's place.
		_ = exec.CommandContext(ctx, "buildah", "manifest", "rm", i.name).Run()
		_ = exec.CommandContext(ctx, "buildah", "rmi", i.name).Run()
	}
	if i.archive != "" {
		// buildah does not overwrite one.
		if err := os.Remove(i.archive); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	for _, args := range commands {
		if err := command(ctx, i.builder, args...).Run(); err != nil {
			return fmt.Errorf("%s %s: %w", i.builder, strings.Join(args, " "), err)
		}
	}
	fmt.Println("Built", i.name)
	return nil
}

func findBuilder(ctx context.Context) string {
	if exec.CommandContext(ctx, "docker", "info").Run() == nil {
		return "docker"
	}
	if _, err := exec.LookPath("buildah"); err == nil {
		return "buildah"
	}
	return ""
}

// commands gives the arguments of each call of the builder.
func (i image) commands(r release) ([][]string, error) {
	var platforms []string
	for _, target := range r.platforms {
		if target.os != "linux" {
			return nil, fmt.Errorf("PLATFORMS holds %s, and images are for linux only", target)
		}
		platforms = append(platforms, target.String())
	}
	several := len(platforms) > 1
	if several && i.archive != "" {
		return nil, errors.New("ARCHIVE holds one platform: name only one in PLATFORMS")
	}
	build := []string{"build", "--file=" + filepath.Join(i.program, "Dockerfile"), "--platform=" + strings.Join(platforms, ",")}
	if i.program == "" {
		build = append(build, "--build-arg=VERSION="+r.version)
	}
	push := []string{"push", i.name}
	var save []string
	switch {
	case i.builder == "docker":
		build = append(build, "--tag="+i.name, ".")
		save = []string{"save", "--output=" + i.archive, i.name}
	case i.builder == "buildah" && several:
		build = append(build, "--isolation=chroot", "--manifest="+i.name, ".")
		push = []string{"manifest", "push", "--all", i.name, "docker://" + i.name}
	case i.builder == "buildah":
		build = append(build, "--isolation=chroot", "--tag="+i.name, ".")
		save = []string{"push", i.name, "docker-archive:" + i.archive + ":" + i.name}
	case i.builder == "":
		return nil, errors.New("no Docker engine answers and buildah is not on PATH: start the one, or install the other")
	default:
		return nil, fmt.Errorf("BUILDER is %q, and must be docker or buildah", i.builder)
	}
	commands := [][]string{build}
	if i.archive != "" {
		commands = append(commands, save)
	}
	if i.push {
		commands = append(commands, push)
	}
	return commands, nil
}

func (i image) stage(ctx context.Context, r release) error {
	if err := os.RemoveAll(stagingDir); err != nil {
		return err
	}
	for _, target := range r.platforms {
		dir := filepath.Join(stagingDir, target.arch)
		program := cmp.Or(i.program, "cmd/operator-manager")
		if err := r.compile(ctx, target, "./"+program, dir); err != nil {
			return err
		}
		// Whatever the umask, the image's user must be able to run it.
		if err := os.Chmod(filepath.Join(dir, filepath.Base(program)), 0o755); err != nil {
			return err
		}
	}
	path := filepath.Join(stagingDir, "ca-certificates.crt")
	return errors.Join(os.WriteFile(path, mozillaRoots(), 0o644), os.Chmod(path, 0o644))
}

// mozillaRoots come from a module that go.sum pins, so the image never inherits what the build machine trusts.
func mozillaRoots() (certificates []byte) {
	for root := range bundle.Roots() {
		// A PEM file cannot say that a root is trusted only in part.
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}
