// Package source reads an Operator's chart and values from where its spec says they are.
package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
)

const maxArchiveBytes = 32 << 20

// Objects reads ConfigMaps and Secrets. It gives nil for a missing one.
type Objects interface {
	Read(ctx context.Context, ref manifest.Ref, live bool) (map[string][]byte, error)
}

// Chart is a chart's archive. What is no archive has a digest too, so that a corrected source counts as a change.
type Chart struct {
	Digest string
	// Archive is certain to be set only when the request asked for it. It is shared: do not change it.
	Archive []byte
}

// Request asks for an Operator's inputs.
type Request struct {
	Operator *v1.Operator
	// FreshAfter rules out what was fetched before it.
	FreshAfter time.Time
	// ForAttempt asks for the archive itself, and for ConfigMaps and Secrets as they are this moment.
	ForAttempt bool
}

// Settings are what the manager's flags say about sources.
type Settings struct {
	// LocalDir is the only folder from which local charts are read.
	LocalDir string
}

// Options configure a Reader.
type Options struct {
	Settings
	Objects Objects
	// Wake is called with an Operator's name when the fetch that it waits for has ended.
	Wake func(operator string)
	// Fetched is told how long each fetch took.
	Fetched func(time.Duration)
}

// Reader reads the inputs of all Operators.
type Reader struct {
	options Options
	fetches *fetches
	web     *web
}

// NewReader makes a reader whose fetches end with ctx.
func NewReader(ctx context.Context, options Options) *Reader {
	return &Reader{options: options, fetches: newFetches(ctx, options), web: newWeb()}
}

// Chart reads the chart. While a fetch is under way it returns a wait, and wakes the Operator later.
func (r *Reader) Chart(ctx context.Context, request Request) (Chart, error) {
	switch address := parseAddress(&request.Operator.Spec); {
	case address.url != "":
		return r.fetches.get(ctx, request, func(ctx context.Context) (Chart, error) { return r.web.download(ctx, address.url) })
	case address.path != "":
		return r.fetches.get(ctx, request, func(context.Context) (Chart, error) { return readLocal(r.options.LocalDir, address.path) })
	default:
		return r.fromConfigMap(ctx, address, request.ForAttempt)
	}
}

func chartOf(archive []byte) Chart {
	return Chart{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(archive)), Archive: archive}
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }
