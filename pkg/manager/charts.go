package manager

import (
	"errors"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/pflag"

	"github.com/operatormanager/operator-manager/pkg/internal/render"
	"github.com/operatormanager/operator-manager/pkg/internal/source"
)

// With two workers, one chart that never ends cannot hold up the others. More than four only cost memory.
const minRenderWorkers, maxRenderWorkers = 2, 4

// chartOptions say where charts may come from, and how much one may take.
type chartOptions struct {
	source        source.Settings
	renderTimeout time.Duration
}

func (o *chartOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.source.LocalDir, "local-chart-dir", "/charts", "the only folder from which local charts are read")
	flags.DurationVar(&o.renderTimeout, "render-timeout", 30*time.Second, "time that a chart's templates may take")
}

func (o *chartOptions) validate() (err error) {
	if o.renderTimeout <= 0 {
		return errors.New("--render-timeout must be positive, such as 30s")
	}
	o.source.LocalDir, err = filepath.Abs(o.source.LocalDir)
	return err
}

func (o *chartOptions) newRenderer(program string) *render.Pool {
	return render.NewPool(program, min(max(runtime.GOMAXPROCS(0), minRenderWorkers), maxRenderWorkers), o.renderTimeout)
}
