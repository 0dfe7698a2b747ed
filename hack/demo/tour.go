package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/operatormanager/operator-manager/hack/tools"
)

const nextSteps = `
The control plane is real. Pods are simulated, except the sample operator's, which runs as a process.
To go on:

  export KUBECONFIG=%q PATH=%q:"$PATH"
  kubectl describe operator sample-operator
  kubectl patch podset hello --type merge --patch '{"spec":{"replicas":5}}'
  helm list --all-namespaces
  kubectl delete operator sample-operator    # the PodSet goes first, while its operator can still finalize it

The manager's log is %s. To stop: make demo-down
`

// showTour prints what runs in the demo, and how to go on.
func showTour(ctx context.Context, dir stateDir) error {
	kubectl, err := tools.Path(ctx, tools.Kubectl)
	if err != nil {
		return err
	}
	kubeconfig, err := filepath.Abs(dir.kubeconfig())
	if err != nil {
		return err
	}
	for _, kind := range []string{"operators", "podsets", "pods"} {
		fmt.Printf("\n$ kubectl get %s\n", kind)
		cmd := exec.CommandContext(ctx, kubectl, "get", kind, "--kubeconfig", kubeconfig, "--cache-dir", filepath.Join(dir.cluster(), "tour-cache"))
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
		// The PodSet kind is gone if the user has deleted the Operator, and kubectl says so.
		if err := cmd.Run(); err != nil && kind != "podsets" {
			return fmt.Errorf("the cluster does not answer; start afresh with 'make demo-down demo': %w", err)
		}
	}
	fmt.Printf(nextSteps, kubeconfig, filepath.Dir(kubectl), dir.managerLog())
	return nil
}
