// Package tools finds or installs the pinned programs that tests, the demo and the benchmark run,
// and builds this module's own. It writes only to .tools/ and bin/ in the checkout.
package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// resolved spares later calls in this process the version checks.
var resolved sync.Map

// Names lists the programs that Path knows.
func Names() []string {
	return slices.Sorted(maps.Keys(catalog))
}

// Path returns the link to the named program in .tools/bin. It takes a copy from PATH if that reports a
// suitable version, else installs one with micromamba, else downloads the official build. The registry is compiled.
// Several processes may call it at once.
func Path(ctx context.Context, name string) (string, error) {
	if link, ok := resolved.Load(name); ok {
		return fmt.Sprint(link), nil
	}
	wanted, ok := catalog[name]
	if !ok {
		return "", fmt.Errorf("unknown tool %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	root, err := ModuleRoot()
	if err != nil {
		return "", err
	}
	link, err := provide(ctx, filepath.Join(root, ".tools"), name, wanted)
	if err != nil {
		return "", fmt.Errorf("getting %s: %w", name, err)
	}
	resolved.Store(name, link)
	return link, nil
}

func provide(ctx context.Context, toolsDir, name string, wanted tool) (string, error) {
	// The pin names the folder, so a new pin is a new install, and programs of one package share it.
	prefix := filepath.Join(toolsDir, strings.ReplaceAll(wanted.conda, "=", "-"))
	linkDir := filepath.Join(toolsDir, "bin")
	unlock, err := lock(ctx, prefix+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()

	program := filepath.Join(prefix, "bin", wanted.executable)
	// The marker tells a finished install from one that was interrupted.
	marker := filepath.Join(prefix, wanted.executable+".installed")
	if _, err := os.Stat(marker); err != nil {
		if found := findOnPath(ctx, wanted, linkDir); found != "" {
			return replaceLink(found, filepath.Join(linkDir, name))
		}
		fmt.Fprintf(os.Stderr, "Installing %s into %s\n", name, prefix)
		if err := install(ctx, wanted, prefix); err != nil {
			return "", err
		}
		if err := os.WriteFile(marker, nil, 0o600); err != nil {
			return "", err
		}
	}
	return replaceLink(program, filepath.Join(linkDir, name))
}

// findOnPath skips linkDir, which users put on their PATH: a link must not point at itself.
func findOnPath(ctx context.Context, wanted tool, linkDir string) string {
	links, _ := os.Stat(linkDir)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(dir); err != nil || !filepath.IsAbs(dir) || os.SameFile(info, links) {
			continue
		}
		if candidate := filepath.Join(dir, wanted.executable); isSuitable(ctx, wanted, candidate) {
			return candidate
		}
	}
	return ""
}

func isSuitable(ctx context.Context, wanted tool, candidate string) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, candidate, wanted.versionArgs...)
	// Some kubectl wrappers ask the current cluster which version to be.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
	output, err := cmd.CombinedOutput()
	return err == nil && wanted.suitable.Match(output)
}

func install(ctx context.Context, wanted tool, prefix string) error {
	program := filepath.Join(prefix, "bin", wanted.executable)
	if wanted.module != "" {
		root, err := ModuleRoot()
		if err != nil {
			return err
		}
		return compile(ctx, filepath.Join(root, wanted.module), ".", program, false)
	}
	var packageErr error
	if wanted.debian != "" {
		packageErr = unpackDebian(ctx, wanted.debian, program)
	} else {
		packageErr = installWithMicromamba(ctx, wanted.conda, prefix, program)
	}
	if packageErr == nil {
		return nil
	}
	downloadErr := fmt.Errorf("there is no official build for %s/%s", runtime.GOOS, runtime.GOARCH)
	if build := wanted.official(runtime.GOOS, runtime.GOARCH); build.url != "" {
		if downloadErr = download(ctx, build, program); downloadErr == nil {
			return nil
		}
	}
	return fmt.Errorf("%w\nInstall micromamba, or put %s from %s on PATH",
		errors.Join(packageErr, downloadErr), wanted.executable, wanted.conda)
}

func installWithMicromamba(ctx context.Context, pin, prefix, program string) error {
	verb := "create"
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err == nil {
		verb = "install" // another program of this package may be running from there
	}
	cmd := exec.CommandContext(ctx, "micromamba", verb, "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", strings.Replace(pin, "=", "==", 1))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("micromamba: %w %s", err, output)
	}
	_, err := os.Stat(program)
	return err
}

// replaceLink never leaves the link missing, since another process may be about to run it.
func replaceLink(target, link string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(link), 0o750); err != nil {
		return "", err
	}
	staged := link + ".new"
	_ = os.Remove(staged)
	if err := os.Symlink(target, staged); err != nil {
		return "", err
	}
	return link, os.Rename(staged, link)
}
