package harness

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// casesPerEnv keeps a cluster's kinds few. Most tests leave CRDs behind, and every search for data lists them all.
const casesPerEnv = 60

// Rotation shares Envs among a package's tests, and replaces each when it has served enough of them. The zero value is ready.
type Rotation struct {
	mu      sync.Mutex
	current *turn
}

type turn struct {
	env            *Env
	begun, running int
}

// Parallel is Env.Parallel.
func (r *Rotation) Parallel(t *testing.T) *Case {
	t.Helper()
	t.Parallel()
	return r.Env(t).Case(t)
}

// Env gives an Env that lasts until the test has ended.
func (r *Rotation) Env(t *testing.T) *Env {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil || r.current.begun == casesPerEnv {
		env, err := Start(context.Background(), Options{})
		require.NoError(t, err)
		r.retire(r.current)
		r.current = &turn{env: env}
	}
	mine := r.current
	mine.begun++
	mine.running++
	t.Cleanup(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if mine.running--; mine != r.current {
			r.retire(mine)
		}
	})
	return mine.env
}

func (r *Rotation) retire(old *turn) {
	if old != nil && old.running == 0 {
		old.env.Stop()
	}
}

// Main runs a package's tests, and stops the last Env. It is for TestMain.
func (r *Rotation) Main(m *testing.M) {
	code := m.Run()
	r.retire(r.current)
	Exit(code, nil)
}
