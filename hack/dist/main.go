// Command dist is "make dist" and "make image". It runs in the checkout's top folder.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run() error {
	var (
		version   = flag.String("version", "", "the semantic version to stamp in")
		platforms = flag.String("platforms", "", "OS/ARCH pairs, separated by commas")
		trimPath  = flag.Bool("trimpath", true, "keep this machine's paths out of the programs")
		out       = flag.String("out", "dist", "packages: the folder to write")
		image     image
	)
	flag.StringVar(&image.name, "image", "", "image: its name and tag")
	flag.StringVar(&image.program, "program", "", "image: the folder of another main package than the manager's, with its own Dockerfile")
	flag.StringVar(&image.builder, "builder", "", "image: docker or buildah (default: docker if its engine answers)")
	flag.StringVar(&image.archive, "archive", "", "image: also save it to this tar file")
	flag.BoolVar(&image.push, "push", false, "image: also push it")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	defaultPlatforms := map[string]string{"packages": "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "image": "linux/" + runtime.GOARCH}[flag.Arg(0)]
	if defaultPlatforms == "" {
		return errors.New("usage: dist [flags] packages|image")
	}
	if *platforms == "" {
		*platforms = defaultPlatforms
	}
	release, err := newRelease(*version, *platforms, *trimPath)
	if err != nil {
		return err
	}
	if flag.Arg(0) == "image" {
		return image.build(ctx, release)
	}
	return writePackages(ctx, release, *out)
}
