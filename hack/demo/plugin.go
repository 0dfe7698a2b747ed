package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// installPlugin links the plugin beside kubectl, also under the name by which kubectl asks for its completions.
func installPlugin(ctx context.Context) error {
	plugin, err := tools.Build(ctx, "./cmd/kubectl-operators")
	if err != nil {
		return err
	}
	kubectl, err := tools.Path(ctx, tools.Kubectl)
	if err != nil {
		return err
	}
	for _, name := range []string{"kubectl-operators", "kubectl_complete-operators"} {
		link := filepath.Join(filepath.Dir(kubectl), name)
		if err := os.RemoveAll(link); err != nil {
			return err
		}
		if err := os.Symlink(plugin, link); err != nil {
			return err
		}
	}
	return nil
}
