package localcluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// Run runs a client such as tools.Kubectl or tools.Helm3 as the administrator, and returns its standard output.
// The user's own kubectl and Helm settings are neither read nor written.
func (c *Cluster) Run(ctx context.Context, tool string, args ...string) (string, error) {
	path, err := tools.Path(ctx, tool)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.path("home"), "PATH=" + os.Getenv("PATH")}
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", tool, strings.Join(args, " "), err, &stderr)
	}
	return string(output), err
}

// InstallCRDs applies the CRDs in a file or folder, and waits until all CRDs are established.
func (c *Cluster) InstallCRDs(ctx context.Context, path string) error {
	if _, err := c.Run(ctx, tools.Kubectl, "apply", "--server-side", "--filename", path); err != nil {
		return err
	}
	client, err := apiextensionsclient.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	// "kubectl wait" fails on a CRD so new that it has no conditions.
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		crds, err := client.CustomResourceDefinitions().List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for i := range crds.Items {
			if !apihelpers.IsCRDConditionTrue(&crds.Items[i], apiextensionsv1.Established) {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the CRDs of %s to be established: %w", path, err)
	}
	return nil
}
