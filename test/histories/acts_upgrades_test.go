package histories

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// These acts go back to an earlier revision, or make an upgrade wait for its instances or for a window, and then let it go on.

// brokenSize is the spec.size of an instance that is not healthy.
const brokenSize = "broken"

var (
	// closedWindow opens for one minute in four years.
	closedWindow = setting{"upgrade", "{windows: [{schedule: '0 0 29 2 *', duration: 1m}]}"}
	noWindow     = setting{"upgrade", "{}"}
	halting      = haltingWith("settle: 1s, timeout: 3s")
)

func haltingWith(times string) setting {
	var rules []string
	for _, kind := range customKinds {
		rules = append(rules, fmt.Sprintf(`{group: %s, kind: %s, expression: "self.spec.size != '%s'"}`, customGroup, kind, brokenSize))
	}
	return setting{"instances", fmt.Sprintf("{policy: Halt, %s, health: [%s]}", times, strings.Join(rules, ", "))}
}

func (o *object) isBroken() bool {
	return o != nil && !o.ending() && o.isInstance() && o.field("spec", "size") == brokenSize
}

// running gives the Operator if it has been deployed, and is neither suspended nor being deleted.
func (r *run) running(target ref) (operator, bool) {
	live := r.snapshot().find(target)
	if live == nil {
		return operator{}, false
	}
	o := asOperator(live)
	return o, !o.ending() && !o.spec.Suspend && o.status.Revision > 0
}

// command runs the plugin for its effect.
func (r *run) command(format string, args ...any) error {
	_, err := r.rig.plugin("", strings.Fields(r.Expand(fmt.Sprintf(format, args...)))...)
	return err
}

// previewWaiting plans what an Operator has yet to do.
func (r *run) previewWaiting(o operator) func() (preview, error) {
	return func() (preview, error) {
		planned, err := askPlugin[answer](r, "", "diff", o.name)
		return r.previewOf([]answer{planned}), err
	}
}

// goBack asks for an earlier revision.
type goBack struct {
	operator identity
	// skipped is how many revisions lie between the newest and that one, not counting those that failed.
	skipped      int
	byAnnotation bool
}

func (b goBack) String() string {
	how := "kubectl operators rollback"
	if b.byAnnotation {
		how = "the annotation"
	}
	return fmt.Sprintf("go back %d revisions with Operator %s, by %s", b.skipped+1, b.operator, how)
}

func (b goBack) simpler() (acts []act) {
	if b.skipped > 0 {
		acts = append(acts, goBack{b.operator, 0, b.byAnnotation})
	}
	return acts
}

func (b goBack) play(r *run) error {
	o, runs := r.running(b.operator.ref())
	records := r.snapshot().records(b.operator.release)
	if !runs || len(records) == 0 || !r.rig.goesBack {
		return errPointless
	}
	slices.SortFunc(records, func(a, b *object) int { return b.revision() - a.revision() })
	good := records[1:].where(func(record *object) bool {
		return slices.Contains([]string{"deployed", "superseded"}, record.recordStatus()) && !r.memory.corrupt.Has(record.GetUID())
	})
	if len(good) == 0 {
		return errPointless
	}
	target := good[min(b.skipped, len(good)-1)]
	var planned answer
	return r.step(step{
		applied: o.name, goesBackTo: target,
		preview: func() (shown preview, err error) {
			planned, err = askPlugin[answer](r, "", "rollback", o.name, fmt.Sprint(target.revision()), "--dry-run")
			return r.previewOf([]answer{planned}), err
		},
		do: func() error {
			// The plugin does not ask for what the manager would refuse.
			if b.byAnnotation || len(planned.Refusals) > 0 {
				return r.patch(o.ref, fmt.Sprintf("metadata: {annotations: {%s: %d@%d}}", v1.RollbackAnnotation, target.revision(), len(r.played)))
			}
			return r.command("rollback %s %d --yes --wait=false", o.name, target.revision())
		},
	})
}

// endHold has an Operator that was rolled back apply its spec again.
type endHold struct {
	operator ref
	// command is resume or retry.
	command string
}

func (e endHold) String() string {
	return fmt.Sprintf("%s %s after its rollback", e.command, e.operator)
}

func (e endHold) play(r *run) error {
	o, runs := r.running(e.operator)
	if !runs || o.status.Rollback == nil {
		return errPointless
	}
	delete(r.memory.holds, o.GetUID())
	return r.step(step{applied: o.name, preview: r.previewWaiting(o), do: func() error { return r.command("%s %s --wait=false", e.command, o.name) }})
}

// regress applies an edit under instances.policy: Halt, and breaks an instance before it has settled.
type regress struct {
	edit
	instance ref
}

func (g regress) String() string {
	return fmt.Sprintf("apply Operator %s with instances.policy: Halt, and %s regresses%s", g.operator, g.instance, g.edit)
}

func (g regress) simpler() []act {
	acts := []act{apply{edit: g.edit}}
	for _, simple := range g.edit.simpler() {
		acts = append(acts, regress{simple, g.instance})
	}
	return acts
}

func (g regress) play(r *run) error {
	o, runs := r.running(g.operator.ref())
	d, instance, definition := g.of(r).with([]setting{halting}), r.snapshot().find(g.instance), crdOf(g.instance.kind)
	if !runs || !r.rig.goesBack || !o.isReady() || instance == nil || instance.isBroken() ||
		!slices.Contains(r.memory.kinds(o), definition) || !r.publish(d).has(definition) || r.publish(d) == r.memory.wanted(o) {
		return errPointless
	}
	r.drafts[g.operator] = d
	// The instance has an hour to settle until it is broken, so that the test does not race with the manager.
	s := r.deployment(d.with([]setting{haltingWith("settle: 1h, timeout: 2h")}))
	begin := s.do
	s.do = func() error {
		reached := func() bool {
			now, _ := r.running(o.ref)
			_, verdict, _ := now.condition(v1.ConditionInstancesHealthy)
			settling := verdict == v1.ReasonSettling && now.status.Instances != nil && now.status.Instances.Revision > o.status.Revision
			return now.status.ObservedGeneration > o.generation && (now.isReady() || (settling && now.status.Status == v1.StateUpgrading))
		}
		err := errors.Join(begin(), r.await(o.ref, reached))
		if err == nil && reached() {
			r.memory.regressed[o.GetUID()] = instance.GetUID()
			err = r.patch(g.instance, "spec: {size: "+brokenSize+"}")
		}
		return errors.Join(err, r.applyManifest(d.operator(r.publish(d).url).manifest(d.label())))
	}
	return r.step(s)
}

// endHalt lets an upgrade go on that has halted. The instances recover, or a person accepts that they do not.
type endHalt struct {
	operator ref
	accepts  bool
}

func (e endHalt) String() string {
	if e.accepts {
		return "accept the regression of " + e.operator.String()
	}
	return "the instances of " + e.operator.String() + " recover"
}

func (e endHalt) play(r *run) error {
	o, runs := r.running(e.operator)
	if !runs || o.reason() != v1.ReasonInstancesDegraded {
		return errPointless
	}
	delete(r.memory.regressed, o.GetUID())
	return r.step(step{applied: o.name, preview: r.previewWaiting(o), do: func() (err error) {
		if e.accepts {
			return errors.Join(r.command("approve %s --accept-regression", o.name), r.wake(func(other operator) bool { return other.ref == o.ref }))
		}
		for _, instance := range r.snapshot().where((*object).isBroken) {
			err = errors.Join(err, r.patch(instance.ref, "spec: {size: small}"))
		}
		return err
	}})
}

// waiveWindow begins an upgrade that waits for its window.
type waiveWindow struct{ operator ref }

func (w waiveWindow) String() string { return "waive the window of " + w.operator.String() }

func (w waiveWindow) play(r *run) error {
	o, runs := r.running(w.operator)
	if !runs || o.reason() != v1.ReasonAwaitingWindow {
		return errPointless
	}
	return r.step(step{applied: o.name, preview: r.previewWaiting(o), do: func() error {
		// An annotation makes no new generation, so only the wake shows that the manager has seen it.
		return errors.Join(r.command("approve %s --now", o.name), r.wake(func(other operator) bool { return other.ref == o.ref }))
	}})
}

// closeWindow applies an edit with a window that is closed, which stays in the draft.
type closeWindow struct{ edit }

func (c closeWindow) String() string {
	return fmt.Sprintf("apply Operator %s outside its window%s", c.operator, c.edit)
}

func (c closeWindow) play(r *run) error {
	if !r.rig.goesBack {
		return errPointless
	}
	c.settings = append(slices.Clone(c.settings), closedWindow)
	return apply{edit: c.edit}.play(r)
}

// removeWindow applies the draft without its window.
type removeWindow struct{ operator identity }

func (w removeWindow) String() string {
	return fmt.Sprintf("apply Operator %s without its window", w.operator)
}

func (w removeWindow) play(r *run) error {
	d := r.drafts[w.operator]
	if !slices.Contains(d.settings, closedWindow) {
		return errPointless
	}
	r.drafts[w.operator] = d.with([]setting{noWindow})
	if _, runs := r.running(w.operator.ref()); !runs {
		return errPointless
	}
	return r.deploy(r.drafts[w.operator])
}

// inSteps applies an edit through a minor version that still has the old objects.
type inSteps struct{ edit }

func (s inSteps) String() string {
	return fmt.Sprintf("apply Operator %s in two steps, of which the second has%s", s.operator, s.edit)
}

func (s inSteps) play(r *run) error {
	if !r.canTakeSteps(s.operator) {
		return errPointless
	}
	f := r.publishSteps(s.edit)
	return r.step(step{applied: f.name, preview: func() (preview, error) { return r.previewPlan(f.manifest) }, do: func() error { return r.applyManifest(f.manifest) }})
}

// lastStep is the version that steps lead to. A run has room for one repository.
const lastStep = "1.2.0"

func (r *run) canTakeSteps(operator identity) bool {
	o, runs := r.running(operator.ref())
	return runs && o.isReady() && r.rig.goesBack && !slices.ContainsFunc(r.memory.charts, func(c *chart) bool { return c.version == lastStep })
}

// publishSteps edits the draft, and serves a repository with the chart before and after that.
func (r *run) publishSteps(e edit) file {
	d := e.of(r)
	last := &chart{version: lastStep, url: r.ServeRepository(r.files(r.drafts[e.operator]).At("1.1.0"), r.files(d).At(lastStep)), parts: d.parts}
	r.drafts[e.operator], r.memory.charts = d, append(r.memory.charts, last)
	stepwise := d.with([]setting{{"chart", "example"}, {"version", lastStep}, {"upgrade", "{steps: EachMinor}"}, {"instances", "{policy: Ignore}"}})
	return file{d.ref(), stepwise.operator(last.url).manifest(d.label()), last}
}
