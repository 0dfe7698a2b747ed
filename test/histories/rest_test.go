package histories

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	h "github.com/operatormanager/operator-manager/test/harness"
)

const (
	pollInterval = 100 * time.Millisecond
	// quiet is how long nothing must have changed before a state is taken for rest.
	quiet = 200 * time.Millisecond
)

// patience is generous, because many histories share two cores; only a failing one uses it up.
var patience = flag.Duration("patience", 5*time.Minute, "how long a step may take to come to rest")

// catchUp returns once the ledger is no older than the call.
func (r *run) catchUp() error {
	revision, err := r.rig.log.Newest(r.T.Context())
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(*patience); ; time.Sleep(pollInterval / 10) {
		if err := r.rig.log.Reached(revision); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// awaitRest waits until nothing more will happen. An Operator that waits for something may take many seconds to see that
// it has come, which would be in the midst of a later step, so it is woken until that changes nothing.
func (r *run) awaitRest() error {
	deadline := time.Now().Add(*patience)
	for seen := standing(r.last.after); ; {
		if err := r.awaitStandstill(deadline); err != nil {
			return err
		}
		now := r.snapshot()
		if seen == standing(now) || !slices.ContainsFunc(now.operators(), operator.waits) {
			return nil
		}
		seen = standing(now)
		if err := r.wake(operator.waits); err != nil {
			return err
		}
	}
}

// standing sums up all that a waiting Operator may be waiting for.
func standing(s snapshot) string {
	var lines []string
	for _, o := range s {
		switch {
		case o.kind == kindOperator:
			lines = append(lines, fmt.Sprint(o.GetUID(), asOperator(o).generation, asOperator(o).reason()))
		case o.isStorage() || o.isInstance() || o.kind == kindStatefulSet:
			lines = append(lines, fmt.Sprint(o.GetUID(), o.label()))
		case o.field("data", valuesKey) != "":
			// An Operator whose chart keeps changing its own values looks ready between two upgrades.
			lines = append(lines, fmt.Sprint(o, o.field("data", valuesKey)))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// waits says whether the Operator goes on by itself when a cause clears, or when its values change.
// One that has been rolled back on request is left out, since waking it would end its hold.
func (o operator) waits() bool {
	return !o.spec.Suspend && (o.status.Rollback == nil || o.ending()) && (o.status.Status == v1.StatePending || (o.isReady() && len(o.spec.ValuesFrom) > 0) ||
		slices.Contains([]string{v1.ReasonOwnershipConflict, v1.ReasonUnsafeCRDChange, v1.ReasonDependencyCycle, v1.ReasonDeletionBlocked, v1.ReasonDeleting}, o.reason()))
}

// wake has the manager look at some Operators at once.
func (r *run) wake(chosen func(operator) bool) (err error) {
	r.wakes++
	for _, o := range r.snapshot().operators() {
		if chosen(o) {
			err = errors.Join(err, r.patch(o.ref, fmt.Sprintf("metadata: {annotations: {%s: wake-%d}}", v1.RetryAnnotation, r.wakes)))
		}
	}
	return err
}

func (r *run) awaitStandstill(deadline time.Time) error {
	motion, lookedAt, toldAt := errChanging, time.Time{}, time.Now()
	for ; time.Now().Before(deadline); time.Sleep(pollInterval) {
		// A step that only a timer brings to rest passes, and would otherwise go unnoticed.
		if time.Since(toldAt) > time.Minute {
			r.T.Logf("%s has waited for a minute: %v", r.ID, motion)
			toldAt = time.Now()
		}
		if err := r.rig.manager.running(); err != nil {
			return err
		}
		if still := r.ledger.Still(); still < quiet || time.Since(lookedAt) < min(still, 2*time.Second) {
			continue
		}
		if err := r.catchUp(); err != nil {
			return err
		}
		now := r.snapshot()
		motion, lookedAt = cmp.Or(r.standIn(now), now.motion()), time.Now()
		if motion == nil && r.ledger.Still() >= quiet {
			return nil
		}
		motion = cmp.Or(motion, errChanging)
	}
	return &breach{ruleRests, fmt.Sprintf("after %s: %v", *patience, motion)}
}

var errChanging = errors.New("objects keep changing")

// motion names something that is still under way.
func (s snapshot) motion() error {
	for _, o := range s {
		switch {
		case o.kind == kindOperator:
			if err := s.operatorMotion(asOperator(o)); err != nil {
				return err
			}
		case o.ending() && o.kind != kindVolume: // A volume waits for its claim, which may stay.
			return fmt.Errorf("%s is held by %v", o.ref, o.GetFinalizers())
		case o.kind == kindCRD && !o.isEstablished():
			return fmt.Errorf("%s is not established", o.ref)
		case o.kind == kindStatefulSet && !s.hasItsClaims(o):
			return fmt.Errorf("%s has yet to see to its pods and claims", o.ref)
		case o.kind == kindClaim && s.isBinding(o):
			return fmt.Errorf("%s has yet to be bound", o.ref)
		}
	}
	return nil
}

func (s snapshot) operatorMotion(o operator) error {
	_, reason, message := o.condition(v1.ConditionReady)
	stalled, _, _ := o.condition(v1.ConditionStalled)
	rests := false
	switch o.status.Status {
	case v1.StateReady, v1.StatePending, v1.StateDegraded:
		rests = !o.ending()
	case v1.StateFailed:
		rests = !o.ending() && stalled
		if reason == v1.ReasonInstancesDegraded {
			rests = !o.ending() && s.first((*object).isBroken) != nil
		}
	case v1.StateDeleting:
		rests = s.isBlocked(o)
	default:
	}
	switch {
	case o.status.ObservedGeneration != o.generation, !o.spec.Suspend && o.status.LastHandledRetry != o.GetAnnotations()[v1.RetryAnnotation],
		!o.ending() && !slices.Contains([]string{"", o.status.LastHandledRollback}, o.GetAnnotations()[v1.RollbackAnnotation]):
		return fmt.Errorf("%s has not been looked at", o.ref)
	case !rests || reason == "" || message == "":
		return fmt.Errorf("%s is %s, %s: %s", o.ref, o.status.Status, reason, message)
	case o.ending() && len(o.GetFinalizers()) > 1:
		return fmt.Errorf("%s is held by %v", o.ref, o.GetFinalizers())
	default:
		return nil
	}
}

// isBlocked says whether a deletion cannot go on. One that waits for a blocked Operator says so itself only after its timeout.
func (s snapshot) isBlocked(o operator) bool {
	_, reason, message := o.condition(v1.ConditionReady)
	stalled, _, _ := o.condition(v1.ConditionStalled)
	others := s.where(func(other *object) bool { return other.ref != o.ref })
	if s.first(func(hook *object) bool { return hook.holdsDeletionOf(o) }) != nil {
		return true
	}
	return stalled || reason == v1.ReasonDeletionBlocked || reason == v1.ReasonSuspended || slices.ContainsFunc(others.operators(), func(other operator) bool {
		return other.ending() && other.status.Status == v1.StateDeleting && strings.Contains(message, other.name) && others.isBlocked(other)
	})
}

// holdsDeletionOf says whether the object is a pre-delete hook of the Operator that runs until it is told to end.
func (o *object) holdsDeletionOf(deleted operator) bool {
	annotations := o.GetAnnotations()
	return o.label() == deleted.name && annotations["helm.sh/hook"] == "pre-delete" && annotations[localcluster.StateAnnotation] == h.Waiting
}

func (o *object) isEstablished() bool {
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == "Established" && fields["status"] == "True"
	})
}

// hasItsClaims also waits for the pod that a StatefulSet has lost, since its claim may go with it.
func (s snapshot) hasItsClaims(statefulSet *object) bool {
	replicas := statefulSet.replicas()
	owns := statefulSet.field("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
	for ordinal := range replicas {
		if claim := s.find(claimOf(statefulSet.ref, ordinal)); claim == nil || slices.Contains(claim.owners(), statefulSet.GetUID()) != owns {
			return false
		}
	}
	return s.find(ref{kindPod, statefulSet.namespace, fmt.Sprint(statefulSet.name, "-", replicas)}) == nil
}

func (s snapshot) isBinding(claim *object) bool {
	volume := s.find(ref{kind: kindVolume, name: claim.field("spec", "volumeName")})
	// Pending is the default, which etcd does not store.
	isPending := cmp.Or(claim.field("status", "phase"), "Pending") == "Pending"
	return volume != nil && !volume.ending() && volume.field("spec", "claimRef", "uid") == "" && isPending
}
