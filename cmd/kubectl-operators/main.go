// Command kubectl-operators is the kubectl plugin for Operators.
package main

import (
	"os"

	"github.com/operatormanager/operator-manager/pkg/plugin"
)

func main() { os.Exit(plugin.Run(os.Args)) }
