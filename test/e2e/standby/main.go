// Command standby is the image for pods that only have to run, so that the end-to-end test pulls none.
// Given a path and a text, it first writes that file, as a network plugin's installer does.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) == 3 {
		if err := os.WriteFile(os.Args[1], []byte(os.Args[2]), 0o600); err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	<-ctx.Done()
}
