// Package install installs, upgrades and rolls back Helm releases, and runs their hooks, including the delete hooks. Each step is
// idempotent, and returns instead of blocking when it has to wait. Progress is saved in the Helm record (the Secret that stores a
// revision), so the process can crash at any point.
//
// A draft is a revision that has been rendered but not stored. Begin checks a draft and stores it as a pending record, which
// starts an attempt: one try at deploying that revision. Advance runs the attempt through its phases. Functions named note...
// save facts in the record's note (record.Note), which holds the manager's own data.
package install

import (
	"cmp"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/utils/keymutex"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/render"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/upgrade"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/instances"
	"github.com/operatormanager/operator-manager/pkg/internal/release/readywhen"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
)

// Options are shared by all releases.
type Options struct {
	Shared   apply.Shared
	Renderer *render.Pool
	// Rendered and Applied are called with the duration of each render and of each run of applyObjects, for metrics.
	Rendered, Applied func(time.Duration)
}

// Engine holds the state that the releases of all Operators share.
type Engine struct {
	options      Options
	reservations reservations
	// crdLocks keep two Operators from both finding a CRD missing and both creating it.
	crdLocks keymutex.KeyMutex
	// crdWrites limits how many CRDs are decoded and written at once. One can take 10 MB of memory and a second of API server time.
	crdWrites *semaphore.Weighted
}

// NewEngine returns an Engine.
func NewEngine(options Options) *Engine {
	const crdLockStripes, parallelCRDWrites = 64, 4
	return &Engine{options: options, crdLocks: keymutex.NewHashed(crdLockStripes), crdWrites: semaphore.NewWeighted(parallelCRDWrites)}
}

// Release is one Operator's release. The state that it keeps between reconciles is only a cache: a new Release behaves the same.
// It is not safe for concurrent use.
type Release struct {
	Applier   *apply.Applier
	Revisions *revisions.Store
	// LookedUp is what templates have looked up in a preview. See manifest.Ref.Selects.
	LookedUp []manifest.Ref

	engine    *Engine
	attempt   *attempt
	readyWhen readywhen.Watch
	poller    instances.Poller
	// rules were compiled from the spec of rulesGeneration.
	rules           *upgrade.Rules
	rulesGeneration int64
}

// NewRelease returns the Release for an Operator.
func (e *Engine) NewRelease(operator *v1.Operator) *Release {
	applier := apply.New(e.options.Shared, operator)
	return &Release{Applier: applier, Revisions: revisions.NewStore(applier), engine: e}
}

// CompileRequirements returns an error if an expression or a window in the spec is invalid.
func (r *Release) CompileRequirements() error {
	_, err := r.Rules()
	return cmp.Or(r.readyWhen.Compile(r.Applier.Operator.Spec.ReadyWhen), err)
}

// Rules returns the compiled spec.upgrade and spec.instances.
func (r *Release) Rules() (upgrade.Rules, error) {
	if operator := r.Applier.Operator; r.rules == nil || r.rulesGeneration != operator.Generation {
		rules, err := upgrade.Compile(&operator.Spec)
		if err != nil {
			return rules, err
		}
		r.rules, r.rulesGeneration = &rules, operator.Generation
	}
	return *r.rules, nil
}

// NotBefore returns when the next window opens, or the zero time if an attempt may begin now. An install never waits.
func (r *Release) NotBefore() (time.Time, error) {
	rules, err := r.Rules()
	if _, upgrades := r.Applier.AnyHistory().LastGood(); err != nil || !upgrades {
		return time.Time{}, err
	}
	return rules.Windows.NotBefore(r.Applier.Now()), nil
}

// Forget drops the release's reservations and stops its watches. Call it when the Operator has been deleted.
func (r *Release) Forget() {
	r.dropAttempt()
	r.readyWhen.Stop()
}

func (r *Release) dropAttempt() {
	r.attempt = nil
	r.engine.reservations.drop(r.Applier.Operator.Name)
}

// ForOperator returns the Release of another Operator, for reading its records.
func (r *Release) ForOperator(operator *v1.Operator) *Release { return r.engine.NewRelease(operator) }
