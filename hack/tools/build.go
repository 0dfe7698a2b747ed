package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// built holds the programs that this process has compiled. Even a build with nothing to do takes a second.
var built sync.Map

// ModuleRoot returns the checkout that holds the working directory.
func ModuleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no go.mod above the working directory: run this inside the checkout")
}

// Build compiles a main package of this module, such as "./cmd/operator-manager", into bin/ and returns the
// program's path. Several processes may call it at once, and each compiles a package once.
// Under the race detector the program gets it too, and goes into bin/race/.
func Build(ctx context.Context, pkg string) (string, error) {
	root, err := ModuleRoot()
	if err != nil {
		return "", err
	}
	name := filepath.Base(pkg)
	program := filepath.Join(root, "bin", name)
	if Race {
		program, name = filepath.Join(root, "bin", "race", name), name+"-race"
	}
	if _, done := built.Load(program); done {
		return program, nil
	}
	unlock, err := lock(ctx, filepath.Join(root, ".tools", "build-"+name+".lock"))
	if err != nil {
		return "", err
	}
	defer unlock()

	if err := compile(ctx, root, pkg, program, Race); err != nil {
		return "", err
	}
	built.Store(program, struct{}{})
	return program, nil
}

func compile(ctx context.Context, module, pkg, program string, race bool) error {
	cmd := exec.CommandContext(ctx, "go", "build", fmt.Sprintf("-race=%t", race), "-o", program, pkg)
	cmd.Dir = module
	cgo := "CGO_ENABLED=0"
	if race {
		cgo = "CGO_ENABLED=1"
	}
	cmd.Env = append(os.Environ(), cgo)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", filepath.Base(program), err, output)
	}
	return nil
}

// RaceSettings is for the environment of a built program that inherits none. It has the program report a race to
// where "make test-race" looks.
func RaceSettings() string { return "GORACE=" + os.Getenv("GORACE") }
