// Command install links the named programs, or all pinned ones, into .tools/bin and prints their paths.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/operatormanager/operator-manager/hack/tools"
)

func main() {
	names := os.Args[1:]
	if len(names) == 0 {
		names = tools.Names()
	}
	for _, name := range names {
		path, err := tools.Path(context.Background(), name)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
