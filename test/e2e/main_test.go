//go:build e2e

// Package e2e runs the manager's image as a pod on a real kubelet: one that it starts, or that of a kind cluster.
//
// It starts a node without a pod network, and the chart, with bootstrap: true, brings one through an Operator. The manager
// then installs the sample operator, moves to the pod network as two restricted replicas, upgrades the sample, and deletes
// it after its instance. The discovery API answers from the pods, with the chart's etcd as the journal.
//
// Its own node runs in new network, mount and process namespaces, with the kernel's settings read-only, and pulls no
// image. On kind, the step that brings the network is skipped.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatormanager/operator-manager/hack/tools"
)

const (
	managerImage = "localhost/operator-manager:e2e"
	sampleImage  = "localhost/sample-operator:e2e"
	standbyImage = "localhost/standby:e2e"
	etcdImage    = "localhost/etcd:e2e"
	// sandboxVariable names the working folder, and tells the copy of this program in the sandbox that it is there.
	sandboxVariable = "E2E_SANDBOX_DIR"
)

var (
	programs    = map[string]string{managerImage: "", sampleImage: "examples/sample-operator", standbyImage: "test/e2e/standby"}
	kindCluster = os.Getenv("KIND_CLUSTER")
	workDir     = os.Getenv(sandboxVariable)
)

func TestMain(m *testing.M) {
	if workDir != "" {
		os.Exit(m.Run())
	}
	if err := prepareAndRun(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

// prepareAndRun first does all that needs the network, which the sandbox lacks.
func prepareAndRun(ctx context.Context, m *testing.M) (err error) {
	if err := findPrograms(ctx); err != nil {
		return err
	}
	if workDir, err = os.MkdirTemp("", "e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(workDir)
	if err := buildImages(ctx); err != nil {
		return err
	}
	if kindCluster != "" {
		if m.Run() != 0 {
			return errors.New("the test failed")
		}
		return nil
	}
	return runVisibly(ctx, []string{sandboxVariable + "=" + workDir}, "sh", append([]string{"testdata/sandbox.sh", workDir}, os.Args...)...)
}

func findPrograms(ctx context.Context) error {
	needed := []string{"kind", "docker"}
	if kindCluster == "" {
		if os.Geteuid() != 0 {
			return errors.New("a kubelet needs root: run this as root, or use kind with: make e2e KIND_CLUSTER=NAME")
		}
		needed = []string{"unshare", "ip", "buildah", "containerd", "ctr", "runc", "/usr/lib/cni/bridge", "kubeadm", "kubelet", "kube-scheduler"}
	}
	for _, name := range []string{tools.Helm3, tools.Kubectl, tools.Etcd, tools.KubeControllerManager, tools.KubeAPIServer} {
		link, err := tools.Path(ctx, name)
		if err != nil {
			return err
		}
		// conda-forge's package holds the other Kubernetes programs beside the API server.
		program, err := filepath.EvalSymlinks(link)
		if err != nil {
			return err
		}
		if err := os.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH")); err != nil {
			return err
		}
	}
	for _, name := range needed {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%w; docs/development.md lists what to install", err)
		}
	}
	return nil
}

func buildImages(ctx context.Context) error {
	builder := "docker"
	var env []string
	if kindCluster == "" {
		builder = "buildah"
		// Left to itself, buildah keeps its images and a lock among the host's.
		for variable, settings := range map[string]string{
			"CONTAINERS_STORAGE_CONF": "[storage]\ndriver = 'vfs'\ngraphroot = '$DIR/images'\nrunroot = '$DIR/images-run'",
			"CONTAINERS_CONF":         "[network]\nnetwork_config_dir = '$DIR/networks'",
		} {
			path := filepath.Join(workDir, variable)
			if err := os.WriteFile(path, []byte(strings.ReplaceAll(settings, "$DIR", workDir)), 0o600); err != nil {
				return err
			}
			env = append(env, variable+"="+path)
		}
	}
	for image, program := range programs {
		// Without -trimpath, the build shares its cache with the tests.
		err := runVisibly(ctx, env, "make", "--silent", "--directory=../..", "image", "TRIMPATH=false", "PUSH=false", "PLATFORMS=",
			"BUILDER="+builder, "IMAGE="+image, "PROGRAM="+program, "ARCHIVE="+archiveOf(image))
		if err != nil {
			return err
		}
	}
	if kindCluster != "" {
		return nil
	}
	// The bundled etcd's image cannot be pulled, so the etcd of the tests, a static program, is put into one.
	etcd, err := exec.LookPath("etcd")
	if err != nil {
		return err
	}
	dockerfile, err := filepath.Abs("testdata/etcd.Dockerfile")
	return errors.Join(err,
		runVisibly(ctx, env, "buildah", "build", "--isolation=chroot", "--file="+dockerfile, "--tag="+etcdImage, filepath.Dir(etcd)),
		runVisibly(ctx, env, "buildah", "push", etcdImage, "docker-archive:"+archiveOf(etcdImage)+":"+etcdImage),
	)
}

func archiveOf(image string) string {
	return filepath.Join(workDir, strings.TrimSuffix(filepath.Base(image), ":e2e")+".tar")
}

func runVisibly(ctx context.Context, env []string, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}
