package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
	"github.com/operatormanager/operator-manager/pkg/internal/release"
	"github.com/operatormanager/operator-manager/pkg/internal/retry"
	"github.com/operatormanager/operator-manager/pkg/internal/status"
)

// observation is what one step of a pass rests on.
type observation struct {
	lifecycle.Facts
	inputs inputs
	// head is the newest record, and summary is nil if there is none.
	head    record.Head
	summary *release.Summary
	// news is whether the record's outcome has just entered the status.
	news bool
}

// observe gathers the facts, and brings the status up to date with the records. It writes nothing.
func (p *pass) observe(ctx context.Context, salt types.UID) (*observation, error) {
	seen := &observation{Facts: lifecycle.Facts{Suspended: p.operator.Spec.Suspend}}
	repairAsked := p.retryAsked() && (p.status.Status == v1.StateDegraded || p.drifted())
	credentials, err := p.credentialsRound(ctx, salt)
	if err != nil {
		return nil, err
	}
	p.renewRound(v1.Round{Generation: p.operator.Generation, Credentials: credentials})

	// A fetch is an attempt, so a source that failed is left alone until the next is due.
	fetchHeld := !p.due() && status.Ready(p.status.OperatorStatus).Reason == v1.ReasonFetchFailed
	if seen.Suspended || fetchHeld {
		seen.inputs.Digests = record.InputsOf(&p.operator.Spec)
	} else if seen.inputs, err = p.readInputs(ctx, false); err != nil {
		return nil, err
	}
	p.renewRound(p.roundOf(seen.inputs.Digests, salt))

	if seen.head, seen.summary, err = p.release.Latest(ctx); err != nil {
		return nil, err
	}
	if seen.head.Progress != nil {
		seen.Current = !fetchHeld && p.current(seen, salt)
		seen.Intact = p.intact(seen, repairAsked)
		if seen.Undo, err = p.release.CanRollBack(ctx, seen.head); err != nil {
			return nil, err
		}
		seen.news = p.absorb(seen)
	}
	if seen.Release, err = p.releaseState(ctx, seen); err != nil {
		return nil, err
	}
	seen.Due = p.due()
	return seen, p.describeDeployed(ctx, seen)
}

// current says whether the newest revision is what the inputs ask for, or the rollback of that.
func (p *pass) current(seen *observation, salt types.UID) bool {
	progress, wanted := seen.head.Progress, seen.inputs.Digests
	switch {
	case seen.summary.Chart.Name == "":
		return false
	case progress.Undoes != nil && seen.head.Status.IsPending() && progress.Undoes.Inputs.Satisfy(wanted):
		return true
	case seen.inputs.problem != nil && retry.Changed(p.status.Round, p.roundOf(progress.Inputs, salt)):
		// A source that cannot be read is taken to hold what it held last, and that is what has been failing.
		return false
	default:
		return progress.Inputs.Satisfy(wanted)
	}
}

// intact says whether the newest revision needs no repair.
func (p *pass) intact(seen *observation, repairAsked bool) bool {
	progress, deployed := seen.head.Progress, seen.head.Status == record.Deployed
	if progress.Operator != p.operator.UID || progress.Repairing || (deployed && repairAsked) {
		return false
	}
	// A deleted CRD is drift, unless an attempt needs it.
	return !p.release.MissesCRD(seen.summary) || (deployed && p.operator.Spec.Drift != v1.DriftCorrect)
}

func (p *pass) releaseState(ctx context.Context, seen *observation) (lifecycle.Release, error) {
	switch head := seen.head; {
	case head.Progress == nil:
		// A Helm command that has not ended within the timeout is taken to have died.
		if until := head.Modified.Add(p.operator.Spec.Timeout.Duration); head.InFlight() && time.Now().Before(until) {
			p.wakeBy(until)
			return lifecycle.Busy, nil
		}
		return lifecycle.Absent, nil
	case head.Status.IsPending():
		return lifecycle.UnderWay, nil
	case head.Status == record.Deployed:
		return lifecycle.Deployed, nil
	}
	if recovered, err := p.release.Recovered(ctx, seen.head, seen.summary); recovered || err != nil {
		return lifecycle.Recovered, err
	}
	return lifecycle.Failed, nil
}

// describeDeployed says in the status what runs.
func (p *pass) describeDeployed(ctx context.Context, seen *observation) error {
	p.status.Chart, p.status.Revision, p.status.Namespaces = nil, 0, nil
	if good, found := p.release.History().LastGood(); found {
		summary, err := p.release.Summary(ctx, good)
		if err != nil {
			return fmt.Errorf("reading revision %d: %w", good.Revision, err)
		}
		p.status.Chart, p.status.Revision = new(summary.Chart), int32(good.Revision)
		p.status.Namespaces = summary.Namespaces(p.operator.Spec.Namespace)
	}
	if seen.summary == nil {
		return nil
	}
	// Until an attempt has succeeded, the CRDs of all that were tried are in use.
	if seen.Release == lifecycle.Deployed && seen.Current {
		p.status.CustomResourceDefinitions = nil
	}
	p.useCRDs(crd.Names(seen.summary.Note.CRDs))
	return nil
}

func (p *pass) useCRDs(names []string) {
	p.status.CustomResourceDefinitions = sets.List(sets.New(p.status.CustomResourceDefinitions...).Insert(names...))
}

// roundOf identifies the inputs in the status, which more people can read than the Secrets behind the values.
// So their digest is salted with something that those people cannot read.
func (p *pass) roundOf(digests record.Inputs, salt types.UID) v1.Round {
	round := v1.Round{Generation: p.operator.Generation, Credentials: p.round.Credentials, Chart: digests.Chart, APIs: p.cluster.APIs.Catalog().Fingerprint}
	if digests.Values != "" {
		round.Values = record.Fingerprint(string(salt) + digests.Values)
	}
	return round
}

func (p *pass) drifted() bool {
	return meta.IsStatusConditionTrue(p.status.Conditions, v1.ConditionDrifted)
}

func (p *pass) retryAsked() bool {
	return p.operator.Annotations[v1.RetryAnnotation] != p.status.LastHandledRetry
}

// renewRound starts a new round if the inputs have changed, a person asked for one, or the cool-down is over.
func (p *pass) renewRound(now v1.Round) {
	current := p.status.OperatorStatus
	if next := current.NextAttemptTime; next != nil && p.due() && next.After(p.freshAfter) {
		p.freshAfter = next.Time
	}
	if p.retryAsked() || retry.Changed(current.Round, now) || (retry.Stalled(current) && p.due()) {
		p.status.NewRound()
	}
	p.round, current.LastHandledRetry = now, p.operator.Annotations[v1.RetryAnnotation]
}

func (p *pass) due() bool { return retry.Due(p.status.OperatorStatus, time.Now()) }

// expire turns a polled wait that has lasted past the timeout into a failure. It is for waits that no record times.
func (p *pass) expire(err error) error {
	c := cause.From(err)
	if c != nil && c.Class() == cause.Waiting && c.Polled && !p.waitingSince.IsZero() && time.Now().After(p.release.Deadline(p.waitingSince)) {
		return p.release.TimedOut(c, "")
	}
	return err
}
