package histories

import (
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// These acts change the cluster while an attempt or a deletion is under way.

// await returns once the condition holds, or the Operator has gone or come to rest.
func (r *run) await(operator ref, holds func() bool) error {
	for deadline := time.Now().Add(*patience); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if err := r.catchUp(); err != nil {
			return err
		}
		now := r.snapshot()
		if live := now.find(operator); holds() || live == nil || now.operatorMotion(asOperator(live)) == nil {
			return nil
		}
	}
	return &breach{ruleRests, fmt.Sprintf("%s has not, after %s", operator, *patience)}
}

// ownMidway applies an edit whose last hook waits. An object gets one more owner meanwhile, and then the hook fails.
type ownMidway struct {
	edit
	own own
}

func (m ownMidway) String() string {
	return fmt.Sprintf("apply Operator %s, and its last hook fails after %s%s", m.operator, m.own, m.edit)
}

func (m ownMidway) simpler() []act { return []act{apply{m.edit, failingHook}} }

func (m ownMidway) play(r *run) error {
	if live := r.find(m.operator.ref()); live == nil || live.GetDeletionTimestamp() != nil || r.find(m.own.object) == nil {
		return errPointless
	}
	r.drafts[m.operator] = m.of(r)
	hook := hookPod(m.operator.namespace, m.own.owner.name+"-check", "post-install,post-upgrade", false)
	hook.waits = true
	s := r.deployment(r.drafts[m.operator].with(nil, hook))
	begin := s.do
	s.do = func() error {
		if err := errors.Join(begin(), r.await(m.operator.ref(), func() bool { return r.find(hook.ref) != nil })); err != nil || r.find(hook.ref) == nil {
			return err
		}
		return errors.Join(m.own.send(r), r.endHook(hook.ref, h.Failing))
	}
	return r.step(s)
}

// deleteSlowly deletes an Operator whose pre-delete hook waits. Nobody previews that deletion a second time.
type deleteSlowly struct {
	operator identity
	// While the hook waits, meanwhile happens, or else next is previewed on its own and deleted.
	meanwhile act
	next      ref
}

func (d deleteSlowly) String() string {
	what := "delete " + d.next.String()
	if d.meanwhile != nil {
		what = d.meanwhile.String()
	}
	return fmt.Sprintf("delete Operator %s, and while its hook runs: %s", d.operator, what)
}

func (d deleteSlowly) play(r *run) error {
	if _, runs := r.running(d.operator.ref()); !runs {
		return errPointless
	}
	hook := hookPod(d.operator.namespace, d.operator.name+"-farewell", "pre-delete", false)
	hook.waits = true
	if err := r.deploy(r.drafts[d.operator].with([]setting{{"timeout", "1h"}}, hook)); err != nil {
		return err
	}
	shown := preview{}
	deleting := func(o ref) error {
		alone, err := r.previewAlone(o)
		if err != nil {
			return err
		}
		shown = shown.and(alone)
		return r.deleteInTurn([]ref{o}, shown)
	}
	err := deleting(d.operator.ref())
	if err == nil && d.meanwhile != nil {
		err = d.meanwhile.play(r)
	} else if err == nil && r.find(d.next) != nil {
		err = deleting(d.next)
	}
	if err != nil && !errors.Is(err, errPointless) {
		return err
	}
	return r.step(step{preview: shown.again, do: func() error { return r.endHook(hook.ref, h.Healthy) }})
}

func (r *run) endHook(pod ref, state string) error {
	return r.patch(pod, fmt.Sprintf("metadata: {annotations: {%s: %s}}", localcluster.StateAnnotation, state))
}

// unheld plays acts between which no blocked deletion is previewed again. The act that unblocks one must name what it destroys.
type unheld history

func (u unheld) String() string {
	return "with no new preview of a blocked deletion:\n" + strings.Join(describe(u), "\n")
}

func (u unheld) play(r *run) error {
	for _, a := range u {
		if err := a.play(r); err != nil && !errors.Is(err, errPointless) {
			return err
		}
	}
	return nil
}

// deleteNested deletes an Operator that its parent then brings back.
type deleteNested struct{ operator ref }

func (d deleteNested) String() string { return "delete the nested " + d.operator.String() }

func (d deleteNested) play(r *run) error {
	if _, runs := r.running(d.operator); !runs {
		return errPointless
	}
	shown, err := r.previewAlone(d.operator)
	if err != nil {
		return err
	}
	// The parent may bring it back only after this step seems to be at rest.
	shown.exact = false
	if err := r.deleteInTurn([]ref{d.operator}, shown); err != nil {
		return err
	}
	return r.step(step{preview: shown.again, do: func() error {
		return r.wake(func(o operator) bool { return o.isReady() && r.memory.deployed(o).has(d.operator) })
	}})
}

// deleteUnserved deletes an Operator while a CRD serves no version, and serves it again once the deletion has ended or is blocked.
type deleteUnserved struct{ operator, crd ref }

func (d deleteUnserved) String() string {
	return fmt.Sprintf("delete %s while %s serves no version", d.operator, d.crd)
}

func (d deleteUnserved) previews(ref) bool { return true }

func (d deleteUnserved) play(r *run) error {
	now := r.snapshot()
	live := now.find(d.operator)
	if live == nil || live.ending() || now.find(d.crd) == nil {
		return errPointless
	}
	return r.step(step{
		deleted: []ref{d.operator}, preview: func() (preview, error) { return r.previewDeletions(d.operator) },
		do: func() error {
			return errors.Join(r.serve(d.crd, false), r.delete(d.operator, metav1.DeleteOptions{}), r.await(d.operator, func() bool { return false }), r.serve(d.crd, true))
		},
	})
}

func (r *run) serve(crd ref, served bool) error {
	return r.patch(crd, "spec: {versions: "+crdVersions(served)+"}")
}
