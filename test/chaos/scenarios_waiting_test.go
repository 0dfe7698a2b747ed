package chaos

import (
	"errors"
	"fmt"
	"time"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

const alwaysOpen = "* * * * *"

// closedSchedule opens in twelve hours.
func closedSchedule() string {
	return fmt.Sprintf("0 %d * * *", time.Now().UTC().Add(12*time.Hour).Hour())
}

func windowsAt(schedule string) string {
	return fmt.Sprintf(`{"windows": [{"schedule": %q, "duration": "1h"}]}`, schedule)
}

// awaitingWindow is an upgrade that finds its window closed, until release makes the Operator allow it.
func awaitingWindow(name string, allows func(*v1.Operator) bool, release func(*run)) *scenario {
	s := upgradeTo(name, chart(2, "v1"), 2, v1.StateReady, v1.ReasonDeployed, 5)
	begin := s.act
	s.prepare = func(r *run) { installed(chart(1, "v1"), "upgrade: "+windowsAt(closedSchedule()))(r) }
	s.act = func(r *run) {
		r.referee.expect(untouchedUntil(allows), climbs(firstVersion, "2.0.0"))
		begin(r)
		r.awaitOperator("$ID", runs(v1.StatePending, v1.ReasonAwaitingWindow, firstVersion))
		release(r)
	}
	return s.withoutEdits()
}

// awaitRecord waits until the attempt at that revision has begun.
func (r *run) awaitRecord(revision int) {
	r.T.Helper()
	r.await(fmt.Sprint("revision ", revision), func(all objects) error {
		if all[fmt.Sprint("Secret $ID/sh.helm.release.v1.$ID.v", revision)] == nil {
			return errors.New("it has no record, and the status is " + encode(all.operator("$ID").Status))
		}
		return nil
	})
}

var (
	// window closes again as soon as the attempt has begun, which must run on.
	window = awaitingWindow("window", func(o *v1.Operator) bool { return o.Spec.Upgrade.Windows[0].Schedule == alwaysOpen }, func(r *run) {
		r.change(`{"spec": {"upgrade": ` + windowsAt(alwaysOpen) + `}}`)
		r.awaitRecord(2)
		r.change(`{"spec": {"upgrade": ` + windowsAt(closedSchedule()) + `}}`)
	})
	// waiver names the plan that was shown first, whose ID must outlast every restart.
	waiver = awaitingWindow("waiver", func(o *v1.Operator) bool { return o.Annotations[v1.WaiveWindowAnnotation] != "" }, func(r *run) {
		all, _ := r.read()
		r.annotate(v1.WaiveWindowAnnotation, all.operator("$ID").Status.PendingPlan.ID)
	})
)

var heldBack = runs(v1.StatePending, v1.ReasonRolledBack, firstVersion)

func upgraded(r *run) {
	upgrade.prepare(r)
	upgrade.act(r)
	r.awaitOperator("$ID", upgrade.done)
}

// goingBack loses its annotation as soon as the request has been noted, as it would under Flux.
var goingBack = (&scenario{
	name: "going-back", subject: "$ID", maxAttempts: 5,
	prepare: upgraded,
	act: func(r *run) {
		r.referee.expect(staysBack)
		r.annotate(v1.RollbackAnnotation, "1")
		r.awaitOperator("$ID", func(operator *v1.Operator) error {
			if operator.Status.Rollback == nil {
				return errors.New("it has not noted the request")
			}
			return nil
		})
		r.change(fmt.Sprintf(`{"metadata": {"annotations": {%q: null}}}`, v1.RollbackAnnotation))
	},
	done: heldBack, keeps: rollback.keeps, leaves: rollback.leaves,
}).withoutEdits()

// goingOn ends a hold with a retry. The annotation stays, and must not count as a new request.
var goingOn = &scenario{
	name: "going-on", subject: "$ID", maxAttempts: 5,
	prepare: func(r *run) {
		upgraded(r)
		r.annotate(v1.RollbackAnnotation, "1")
		r.awaitOperator("$ID", heldBack)
	},
	act: func(r *run) {
		r.referee.expect(climbs(firstVersion, "2.0.0"), dropsReasonWithHold)
		r.annotate(v1.RetryAnnotation, "go-on")
	},
	done: upgrade.done, keeps: upgrade.keeps, leaves: upgrade.leaves,
}
