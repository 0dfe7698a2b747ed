// Package release installs, upgrades and deletes Helm releases, in small steps that can be repeated and that return
// instead of waiting. The Helm record says how far an attempt got, so the process may die after any line.
package release

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
	"github.com/operatormanager/operator-manager/pkg/internal/render"
)

// parallelRequests bounds the requests that one release has under way.
const parallelRequests = 8

// Options are what all releases share.
type Options struct {
	Cluster  *cluster.Cluster
	Records  *record.Store
	Renderer *render.Pool
	// DefaultDeletionPolicy is for Operators that name none.
	DefaultDeletionPolicy v1.DeletionPolicy
	// Warn sends a warning Event.
	Warn func(operator *v1.Operator, reason, message string)
	// Rendered and Applied are told how long each render and each pass over a release's objects took.
	Rendered, Applied func(time.Duration)
}

// Engine runs the releases of all Operators.
type Engine struct {
	Options
	claims claims
	// crdLocks keep two Operators from both finding a CRD missing.
	crdLocks keymutex.KeyMutex
}

// NewEngine makes an engine.
func NewEngine(options Options) *Engine {
	const crdLockStripes = 64
	return &Engine{Options: options, crdLocks: keymutex.NewHashed(crdLockStripes)}
}

// Release is one Operator's release. What it keeps between passes only saves requests: a new one does the same work.
// It is not safe for concurrent use.
type Release struct {
	*Engine
	operator *v1.Operator
	// client acts for the chart, as spec.serviceAccountName if there is one. Cluster has the manager's own rights.
	client *cluster.Client
	// valueSecrets come from the Operator's Secrets, and chartSecrets from those that the chart renders or looks up.
	valueSecrets, chartSecrets cause.Secrets

	summaries    map[types.UID]*Summary
	attempt      *attempt
	teardown     *uninstall
	drift        driftWatch
	requirements map[v1.Requirement]*requirement
	// namespaceSet is the generation and namespace for which namespaceMetadata was last applied.
	namespaceSet namespaceStamp
}

// NewRelease makes the release of an Operator.
func (e *Engine) NewRelease(operator *v1.Operator) *Release {
	r := &Release{Engine: e, summaries: map[types.UID]*Summary{}}
	r.Update(operator)
	return r
}

// Update hands the release the Operator as it is now.
func (r *Release) Update(operator *v1.Operator) {
	if r.operator == nil || r.operator.Spec.ServiceAccountName != operator.Spec.ServiceAccountName {
		r.client = r.Cluster.As(operator.Spec.Namespace, operator.Spec.ServiceAccountName)
	}
	r.operator = operator
}

// Conceal hands the release the secrets among the Operator's values.
func (r *Release) Conceal(secrets cause.Secrets) { r.valueSecrets = secrets }

// Message renders a cause without the release's secrets.
func (r *Release) Message(c *cause.Cause) string {
	// A chart may put a value into an object's name. Short ones are spared there, or every message would be holes.
	const minNameSecret = 8
	inNames := slices.DeleteFunc(slices.Clone(r.valueSecrets), func(secret string) bool { return len(secret) < minNameSecret })
	return inNames.Mask(c.Message(slices.Concat(r.valueSecrets, r.chartSecrets)))
}

// Close gives up what the release has claimed.
func (r *Release) Close() {
	r.attempt = nil
	r.claims.drop(r.operator.Name)
}

// Deadline is when what started at the given time has taken too long.
// Time in which the manager was down or could not reach the API server is not held against a release.
func (r *Release) Deadline(started time.Time) time.Time {
	if reachable := r.Cluster.ReachableSince(); reachable.After(started) {
		started = reachable
	}
	return started.Add(r.operator.Spec.Timeout.Duration)
}

// History gives the release's records, unless they are somebody else's.
func (r *Release) History() record.History {
	if history := r.anyHistory(); history.Holder() == r.operator.Name {
		return history
	}
	return nil
}

func (r *Release) anyHistory() record.History {
	return r.Records.History(r.operator.Spec.Namespace, r.operator.ReleaseName())
}

func (r *Release) owner() ownership.Owner {
	owner := ownership.Owner{Name: r.operator.Name, UID: r.operator.UID, Release: r.operator.ReleaseName(), Namespace: r.operator.Spec.Namespace}
	if namespace, found := r.Cluster.Namespaces.Get("", owner.Namespace); found {
		owner.NamespaceUID = namespace.UID
	}
	return owner
}

func (r *Release) warn(reason, format string, args ...any) {
	r.Warn(r.operator, reason, r.Message(cause.New(reason, format, args...)))
}
