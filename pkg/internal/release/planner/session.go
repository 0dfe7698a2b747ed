// Package planner previews changes to Operators, including their effects on other Operators. It runs the manager's own code
// against a snapshot of the cluster, with the caller's credentials. It persists nothing and starts no watches.
//
// The followers of a plan are the other Operators that it causes to upgrade: those that its chart renders, and those that read
// one of its ConfigMaps or Secrets.
package planner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/render"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/deletion"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/dryrun"
	"github.com/operatormanager/operator-manager/pkg/internal/release/install"
	"github.com/operatormanager/operator-manager/pkg/internal/store/operators"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// renderTimeout is longer than the manager's, since a person can interrupt.
const renderTimeout = 2 * time.Minute

var errNoInput = errors.New(v1.ReasonSourceNotFound)

// Settings configure how a session reaches the cluster and the charts.
type Settings struct {
	Config *rest.Config
	Clock  clock.PassiveClock
	// The fields below are set when the manager itself runs the preview. Its renderer outlives the session.
	Renderer              *render.Pool
	Sources               source.Settings
	DefaultDeletionPolicy v1.DeletionPolicy

	expected apply.ExpectedChanges
}

// Session is one snapshot of a cluster, plus the changes that its plans have assumed so far.
type Session struct {
	Cluster   *kube.Cluster
	Operators *operators.Store
	// staged is the data of ConfigMaps and Secrets that are about to be applied, or nil for deleted ones. It overrides the cluster's.
	staged map[manifest.Ref]map[string][]byte
	// files are the objects other than Operators that the change applies.
	files objectsByRef
	// apiVersionsOfFiles are what the CRDs among those add to the cluster's.
	apiVersionsOfFiles []string

	settings Settings
	close    func()
	records  *record.Store
	engine   *install.Engine
	sources  *source.Reader
	fetched  chan struct{}
	// planning are the Operators whose followers are being planned. It breaks cycles.
	planning sets.Set[string]
	// feedbackDepth counts how many of those are being planned a second time.
	feedbackDepth int
	// applied are the Operators that the change applies or upgrades, as they will be afterwards.
	applied map[string]*v1.Operator
	// upgrades are the plans of the applied Operators.
	upgrades []*plan.Plan
}

// Open reads the cluster's Operators and APIs.
// Unless settings has a Renderer, the running program is started as the render worker, so it must handle render.WorkerArgument.
func Open(ctx context.Context, settings Settings) (s *Session, err error) {
	s = &Session{close: func() {}, fetched: make(chan struct{}, 1), planning: sets.New[string](), applied: map[string]*v1.Operator{}}
	if s.Cluster, err = kube.New(ctx, settings.Config, settings.Clock); err != nil {
		return nil, err
	}
	if s.Operators, err = operators.NewStore(ctx, s.Cluster, func(string) {}); err != nil {
		return nil, err
	}
	if err := s.Operators.Snapshot(ctx); err != nil {
		return nil, err
	}
	if err := s.Cluster.Snapshot(ctx); err != nil {
		return nil, err
	}
	if settings.DefaultDeletionPolicy == "" {
		settings.DefaultDeletionPolicy = deletion.ReportedDefault(s.Operators.All())
	}
	if settings.Renderer == nil {
		program, err := os.Executable()
		if err != nil {
			return nil, err
		}
		settings.Renderer = render.NewPool(program, 1, renderTimeout)
		s.close = settings.Renderer.Close
		settings.Sources.Keychain = source.PersonalLogins{}
	}
	settings.expected.Upgrading, settings.expected.Creates = s.planning, func(ref manifest.Ref) bool { return s.staged[ref] != nil }
	settings.expected.Applies = func(name string) bool {
		operator, exists := s.Operators.Get(name)
		return s.applied[name] != nil || (exists && s.readsStaged(operator))
	}
	settings.expected.RollingBack, settings.expected.Pruned = settings.expected.RollingBack.Clone(), settings.expected.Pruned.Clone()
	objects := map[string][]*unstructured.Unstructured{}
	maps.Copy(objects, settings.expected.Objects)
	settings.expected.Objects = objects
	untimed := func(time.Duration) {}
	s.settings, s.records = settings, record.NewStore(ctx, s.Cluster, s.Operators.EnqueueRelease)
	s.engine = install.NewEngine(install.Options{
		Shared: apply.Shared{
			Cluster: s.Cluster, Operators: s.Operators, Records: s.records, DefaultDeletionPolicy: settings.DefaultDeletionPolicy, Preview: true, Expected: settings.expected,
			SendWarning: func(*v1.Operator, string, string) {},
		},
		Renderer: settings.Renderer, Rendered: untimed, Applied: untimed,
	})
	s.sources = source.NewReader(ctx, source.Options{Settings: settings.Sources, Objects: s, Clock: settings.Clock, Fetched: untimed, Enqueue: func(string) {
		select {
		case s.fetched <- struct{}{}:
		default:
		}
	}})
	return s, nil
}

// reopen opens a new session without this one's assumptions about Operators. The new session needs no Close.
func (s *Session) reopen(ctx context.Context) (*Session, error) {
	fresh, err := Open(ctx, s.settings)
	if err == nil {
		fresh.staged = s.staged
	}
	return fresh, err
}

// fork opens a session that expects other changes, and has only the given Operators. The new session needs no Close.
func (s *Session) fork(ctx context.Context, expected apply.ExpectedChanges, operators map[string]*v1.Operator) (*Session, error) {
	other := *s
	other.settings.expected = expected
	fresh, err := other.reopenWith(ctx, slices.Collect(maps.Values(operators)))
	if err != nil {
		return nil, err
	}
	for _, operator := range fresh.Operators.All() {
		if operators[operator.Name] == nil {
			fresh.Operators.AssumeGone(operator)
		}
	}
	maps.Copy(fresh.planning, s.planning)
	return fresh, nil
}

// assume replaces an Operator in the snapshot, even if it was read for an earlier snapshot and has been written since.
func (s *Session) assume(operator *v1.Operator) {
	operator = operator.DeepCopy()
	if known, exists := s.Operators.Get(operator.Name); exists {
		operator.ResourceVersion = known.ResourceVersion
	}
	// An Operator that was admitted without the API server has no UID.
	operator.UID = cmp.Or(operator.UID, types.UID(operator.Name))
	s.Operators.Assume(operator)
}

// readsStaged reports whether an Operator reads a ConfigMap or a Secret that the change writes.
func (s *Session) readsStaged(operator *v1.Operator) bool {
	return sets.KeySet(s.staged).HasAny(source.References(operator)...)
}

// Close stops the render workers that the session has started.
func (s *Session) Close() { s.close() }

// Read implements source.Objects.
func (s *Session) Read(ctx context.Context, ref manifest.Ref, _ bool) (map[string][]byte, error) {
	if data, staged := s.staged[ref]; staged {
		return data, nil
	}
	return s.Cluster.Configs.ReadOnce(ctx, ref)
}

// Options adjust a plan.
type Options struct {
	// Chart is a local archive or directory to use instead of the Operator's source.
	Chart string
	// ReadChart, if set, reads the chart in place of the session.
	ReadChart func(context.Context, source.Request) (source.Chart, error)
	// Drift makes the plan of an up-to-date release list what was changed by hand.
	Drift bool
	// Beside is what other roll-outs may bring to a member before PlanUpdate's Operator is written.
	Beside Brought

	// inherits is set if the Operator is about to inherit its release.
	inherits bool
	// earlier is what the rest of the change brings before the Operator is applied.
	earlier additions
	// known, if set, is the inventory of a plan that has been made. A chart that renders the same needs no second plan.
	known manifest.Inventory
}

func (o Options) readsSource() bool { return o.ReadChart == nil && o.Chart == "" }

// Plan returns what the manager would do with an existing Operator, including the effects on other Operators.
func (s *Session) Plan(ctx context.Context, operator *v1.Operator, options Options) (*plan.Plan, error) {
	result, err := s.plan(ctx, operator, options)
	if err != nil {
		return nil, err
	}
	return result, cmp.Or(s.includeCircumstances(ctx, operator, result, options), s.includeUnblocked(ctx, result))
}

// plan plans an Operator and its followers. The Operator must be defaulted, and need not exist.
func (s *Session) plan(ctx context.Context, operator *v1.Operator, options Options) (_ *plan.Plan, err error) {
	s.applied[operator.Name] = operator
	if operator.DeletionTimestamp != nil {
		// An edit, for example of the deletion policy, only changes how the deletion proceeds.
		return s.planDeletion(ctx, operator)
	}
	r, err := s.release(ctx, operator)
	if err != nil {
		return nil, err
	}
	defer func() { err = withMessage(r, err) }()
	if revision, err := s.requestedRevision(ctx, r, options); err != nil {
		return nil, err
	} else if revision > 0 {
		return s.planRollback(ctx, r, revision)
	}
	options.earlier.addTo(&r.Applier.Expected)
	deployed, err := r.Revisions.DeployedChart(ctx)
	if err != nil {
		return nil, err
	}
	request := source.Request{Operator: operator, Deployed: deployed, ForAttempt: true}
	merged, err := r.Applier.ReadValues(ctx, s.sources, true)
	if err != nil {
		return nil, err
	}
	chart, err := s.chart(ctx, request, options)
	if err != nil {
		return nil, err
	}
	inputs := install.InputsOf(&operator.Spec, chart, merged)

	if current, err := dryrun.IsUpToDate(ctx, r, inputs.Digests); err != nil {
		return nil, err
	} else if current {
		result, err := s.planUnchanged(ctx, r, options.Drift || s.resumesCorrection(operator))
		if err != nil || !options.readsSource() {
			return result, err
		}
		return result, s.includeFetchedChart(ctx, operator, chart, result)
	}
	if options.inherits && dryrun.IsUpToDateOnceInherited(r, inputs.Digests) {
		return s.planInherited(ctx, r)
	}
	if err := r.CompileRequirements(); err != nil {
		return nil, err
	}
	if options.known != nil {
		if draft, err := r.Render(ctx, inputs); err != nil || slices.Equal(draft.Content.Inventory(), options.known) {
			return &plan.Plan{Operator: operator.Name}, err
		}
	}
	result, _, err := dryrun.Plan(ctx, r, inputs)
	if err != nil {
		return nil, err
	}
	first := len(s.upgrades)
	s.upgrades = append(s.upgrades, result)
	s.warnOfHold(result, operator, chart)
	if options.readsSource() {
		if err := cmp.Or(s.includeDeployedChart(ctx, r, chart, inputs, result), s.includeFetchedChart(ctx, operator, chart, result)); err != nil {
			return nil, err
		}
	}
	if err := s.includeFollowers(ctx, operator, result); err != nil {
		return result, err
	}
	return result, cmp.Or(s.includeLaterSteps(ctx, operator, chart.Steps, s.upgrades[first:], options), s.addPreconditions(ctx, result, operator))
}

// addPreconditions warns about what would delay the plan, and clears its ID if that cannot be known yet.
func (s *Session) addPreconditions(ctx context.Context, result *plan.Plan, operator *v1.Operator) error {
	if operator.Spec.Suspend {
		result.Warnings = append(result.Warnings, "Nothing happens while spec.suspend is true.")
	}
	unready := slices.DeleteFunc(slices.Clone(operator.Spec.DependsOn), func(name string) bool {
		other, found := s.Operators.Get(name)
		return (found && other.Status.Status == v1.StateReady) || (!found && s.applied[name] != nil)
	})
	if len(unready) > 0 {
		result.Warnings = append(result.Warnings, "It depends on Operators that are not ready: "+cause.List(unready)+".")
	}
	for _, ref := range source.SecretValues(operator) {
		if _, staged := s.staged[ref]; !staged {
			continue
		}
		live, err := s.Cluster.Client.Get(ctx, ref)
		if err != nil {
			return err
		}
		if live == nil {
			// The ID is salted with the Secret's UID.
			result.ID = ""
		}
	}
	return nil
}

func (s *Session) chart(ctx context.Context, request source.Request, options Options) (source.Chart, error) {
	if options.ReadChart != nil {
		return options.ReadChart(ctx, request)
	}
	if options.Chart != "" {
		return source.Load(ctx, options.Chart, request.Operator.Spec.Format)
	}
	if spec := &request.Operator.Spec; source.IsLocal(spec) && s.settings.Sources.LocalDir == "" {
		return source.Chart{}, errors.New("the chart " + spec.ChartURL + " is on the manager's disk: name a copy of it with --chart-path")
	}
	for {
		chart, err := s.sources.Chart(ctx, request)
		if !cause.Is(err, cause.Waiting) {
			return chart, err
		}
		select {
		case <-s.fetched:
		case <-ctx.Done():
			return chart, ctx.Err()
		}
	}
}

// Notes returns the deployed chart's rendered NOTES.txt, with secrets masked.
func (s *Session) Notes(ctx context.Context, operator *v1.Operator) (string, error) {
	r, err := s.release(ctx, operator)
	if err != nil {
		return "", err
	}
	notes, err := dryrun.Notes(ctx, r)
	return notes, withMessage(r, err)
}

// release returns the Operator's Release, after reading the metadata of the Helm records in its namespace.
// Only adoption needs the records of other namespaces.
func (s *Session) release(ctx context.Context, operator *v1.Operator) (*install.Release, error) {
	namespace := operator.Spec.Namespace
	if operator.Spec.Adopt {
		namespace = ""
	}
	return s.engine.NewRelease(operator), s.records.Snapshot(ctx, namespace)
}

// withMessage turns a cause into an error that includes its redacted message. A cause's own Error method omits the message.
func withMessage(r *install.Release, err error) error {
	if c := cause.From(err); c != nil {
		return &causeError{c.Reason, r.Applier.Message(c)}
	}
	return err
}

// causeError is a cause whose message has been redacted.
type causeError struct{ reason, message string }

func (e *causeError) Error() string { return e.reason + ": " + e.message }

func (e *causeError) Is(target error) bool {
	return target == errNoInput && e.reason == v1.ReasonSourceNotFound
}
