// Command operator-manager installs, upgrades and deletes the Helm charts of Kubernetes operators.
package main

import (
	"os"

	"github.com/operatormanager/operator-manager/pkg/manager"
)

func main() {
	if manager.NewCommand().Execute() != nil {
		os.Exit(1)
	}
}
