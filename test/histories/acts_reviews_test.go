package histories

import (
	"errors"
	"fmt"
	"strings"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

// approve applies an edit under approval: Manual. The plan is read, something else happens, and then that plan is approved.
type approve struct {
	edit
	meanwhile act
	// rereads says that the plan is read once more before it is approved, and so must be up to date.
	rereads bool
}

func (a approve) String() string {
	verb := "approve"
	if a.rereads {
		verb = "reread and approve"
	}
	return fmt.Sprintf("apply Operator %s with approval: Manual, and %s its plan after this: %s%s", a.operator, verb, strings.ReplaceAll(a.meanwhile.String(), "\n", "\n    "), a.edit)
}

func (a approve) simpler() []act {
	acts := []act{apply{edit: a.edit}}
	for _, simple := range a.edit.simpler() {
		acts = append(acts, approve{simple, a.meanwhile, a.rereads})
	}
	return acts
}

func (a approve) play(r *run) error {
	if live := r.find(a.operator.ref()); live != nil && live.GetDeletionTimestamp() != nil {
		return errPointless
	}
	r.drafts[a.operator] = a.of(r)
	manual := func() draft { return r.drafts[a.operator].with([]setting{{"approval", "Manual"}}) }
	if err := r.deploy(manual()); err != nil {
		return err
	}
	if o := asOperator(r.snapshot().find(a.operator.ref())); o.status.PendingPlan != nil {
		shown := r.previewPending(o)
		if err := a.meanwhile.play(r); err != nil && !errors.Is(err, errPointless) {
			return err
		}
		if now := asOperator(r.snapshot().find(o.ref)); a.rereads && now.status.PendingPlan != nil {
			o, shown = now, r.previewPending(now)
			shown.follows = r.rig.listsData
		}
		// The approval is in the manifest, so that the next apply takes it off again.
		approval := fmt.Sprintf("annotations: {%s: %q}", v1.ApproveAnnotation, o.status.PendingPlan.ID)
		d := manual()
		err := r.step(step{applied: d.name, preview: shown.again, do: func() error {
			// An annotation makes no new generation, so only the wake shows that the manager has seen it.
			return errors.Join(r.applyManifest(d.operator(r.publish(d).url).manifest(d.label(), approval)), r.wake(func(other operator) bool { return other.ref == o.ref }))
		}})
		if err != nil {
			return err
		}
	}
	return r.deploy(r.drafts[a.operator])
}

// applyTwice applies an edit whose first attempt fails. Nobody asks for another preview before the second.
type applyTwice struct {
	edit
	failure failure
}

func (t applyTwice) String() string {
	return fmt.Sprintf("apply Operator %s, and try again after %s%s", t.operator, t.failure, t.edit)
}

func (t applyTwice) simpler() []act { return []act{apply(t)} }

func (t applyTwice) play(r *run) error {
	now := r.snapshot()
	if live := now.find(t.operator.ref()); live != nil && live.ending() {
		return errPointless
	}
	d := t.of(r)
	r.drafts[t.operator] = d
	shown, err := r.previewPlan(d.operator(r.publish(d).url).manifest(d.label()))
	if err != nil {
		return err
	}
	shown.exact, shown.saw = false, now.uids()
	for _, attempt := range []draft{t.failure.spoil(d), d} {
		s := r.deployment(attempt)
		s.preview = shown.again
		if err := r.step(s); err != nil {
			return err
		}
	}
	return nil
}

// pruneNothing plans an edit with --prune, by a selector that also matches the Operators that the chart renders, and applies it.
// Those have no file, but nobody deletes them, so the preview must be that of the edit alone.
type pruneNothing struct{ edit }

func (p pruneNothing) String() string {
	return fmt.Sprintf("plan with --prune over its rendered Operators, and apply Operator %s%s", p.operator, p.edit)
}

func (p pruneNothing) simpler() []act {
	acts := []act{apply{edit: p.edit}}
	for _, simple := range p.edit.simpler() {
		acts = append(acts, pruneNothing{simple})
	}
	return acts
}

func (p pruneNothing) play(r *run) error {
	now := r.snapshot()
	live := now.find(p.operator.ref())
	if live == nil || live.ending() || !r.rig.listsData {
		return errPointless
	}
	d := p.of(r)
	r.drafts[p.operator] = d
	published, names := r.publish(d), []string{d.name}
	for _, o := range now.operators() {
		if o.label() == d.name && published.has(o.ref) && r.memory.deployed(asOperator(live)).has(o.ref) {
			names = append(names, o.name)
		}
	}
	s := r.deployment(d)
	s.preview = func() (preview, error) {
		return r.previewPlan(d.operator(published.url).manifest(d.label()), "--prune", selectorOf(names))
	}
	return r.step(s)
}
