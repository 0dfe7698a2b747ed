package controller

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/lifecycle"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retry"
	"github.com/operatormanager/operator-manager/pkg/internal/core/status"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// observation is the state from which a reconcile chooses its next step.
type observation struct {
	lifecycle.Facts
	inputs desiredInputs
	// head is the newest Helm record, and summary describes it. summary is nil if there is no record.
	head    record.Head
	summary *revisions.Summary
	// newOutcome is true if this observation added the record's outcome to the draft status.
	newOutcome bool
	// mustSave is true if it began or ended the hold of a rollback, which the next step must not get ahead of.
	mustSave bool
}

// observe gathers the facts, and updates the draft status from the Helm records. It writes nothing to the cluster.
func (p *pass) observe(ctx context.Context, salt types.UID) (*observation, error) {
	observed := &observation{Facts: lifecycle.Facts{Suspended: p.operator.Spec.Suspend}}
	retried := p.retryAsked()
	repairAsked := retried && (p.status.Status == v1.StateDegraded || p.drifted())
	credentials, err := p.credentialsFingerprint(ctx, salt)
	if err != nil {
		return nil, err
	}
	p.renewRound(v1.Round{Generation: p.operator.Generation, Credentials: credentials})

	// A failed fetch counts as an attempt, so the source is not contacted again until the next attempt is due.
	fetchInBackoff := !p.attemptDue() && status.Ready(p.status.OperatorStatus).Reason == v1.ReasonFetchFailed
	if observed.Suspended || fetchInBackoff {
		observed.inputs.Digests = checkpoint.DigestsOf(&p.operator.Spec)
	} else if observed.inputs, err = p.readInputs(ctx, false); err != nil {
		return nil, err
	}
	p.renewRound(p.roundOf(observed.inputs.Digests, salt))

	if observed.head, observed.summary, err = p.revisions.Latest(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.importHelmOutcomes(ctx, observed), p.observeHold(ctx, observed, retried)); err != nil {
		return nil, err
	}
	p.importInstances(observed)
	if observed.head.Progress != nil {
		err = p.observeRevision(ctx, observed, salt, fetchInBackoff, repairAsked)
	} else if until := observed.head.BusyUntil(p.operator.Spec.Timeout.Duration); p.clock.Now().Before(until) {
		observed.Release = lifecycle.HelmBusy
		p.requeueBy(until)
	}
	if err != nil {
		return nil, err
	}
	observed.Due = p.attemptDue()
	err = p.setDeployedStatus(ctx, observed)
	p.lookForUpdates(ctx, observed)
	return observed, err
}

// observeRevision gathers the facts about the newest record when the manager wrote it, and copies its outcome to the draft status.
func (p *pass) observeRevision(ctx context.Context, observed *observation, salt types.UID, fetchInBackoff, repairAsked bool) error {
	head := observed.head
	revision := lifecycle.Revision{Progress: head.Progress, State: stateOf(head), Corrupt: observed.summary.Corrupt()}
	newInputsFail := observed.inputs.problem != nil && retry.Changed(p.status.Round, p.roundOf(revision.Progress.Inputs, salt))
	if observed.Release = revision.State; revision.State == lifecycle.InProgress && head.Progress.AwaitsInstances() {
		observed.Release = lifecycle.Settling
	}
	observed.Current = !fetchInBackoff && revision.Current(observed.inputs.Digests, newInputsFail)
	if hold := p.status.Rollback; hold != nil {
		observed.Current = lifecycle.CarriesOut(hold, head.Revision, head.Progress) && !revision.Corrupt
	}
	observed.Intact = revision.Intact(p.operator, p.cluster.APIs.FirstMissing(observed.summary.Note.CRDs) != "", repairAsked)
	if good, found := p.applier.History().LastGood(); found && head.Status == record.Failed && revision.WantsRollback(p.operator) && !p.applier.History().RanUnsettled() {
		summary, err := p.revisions.Summary(ctx, good)
		if err != nil {
			return err
		}
		observed.CanRollBack = !summary.Corrupt()
	}
	observed.newOutcome = p.status.ImportOutcome(status.AttemptOutcome{
		Progress: head.Progress, Chart: observed.summary.Chart, Revision: int32(head.Revision), Deployed: revision.State == lifecycle.Deployed,
		Wanted: observed.inputs.Digests, CountFailure: observed.Current && !observed.CanRollBack,
	}, p.round, p.applier.Message) || observed.newOutcome
	if revision.State != lifecycle.Failed {
		return nil
	}
	recovered, err := p.release.Recovered(ctx, head, observed.summary)
	if recovered {
		observed.Release = lifecycle.Recovered
	}
	return err
}

func stateOf(head record.Head) lifecycle.Release {
	switch {
	case head.Status.IsPending():
		return lifecycle.InProgress
	case head.Status == record.Deployed:
		return lifecycle.Deployed
	default:
		return lifecycle.Failed
	}
}

// setDeployedStatus sets the deployed chart, revision, namespaces, CRDs and kinds in the draft status.
func (p *pass) setDeployedStatus(ctx context.Context, observed *observation) error {
	if good, found := p.applier.History().LastGood(); found {
		summary, err := p.revisions.Summary(ctx, good)
		if err != nil {
			return fmt.Errorf("reading revision %d: %w", good.Revision, err)
		}
		p.status.Chart, p.status.Revision = new(summary.Chart), int32(good.Revision)
		p.status.HasPreDeleteHooks = summary.HasPreDeleteHooks
		p.status.Namespaces = summary.Namespaces(p.operator.Spec.Namespace)
	} else {
		p.status.Chart, p.status.Revision, p.status.Namespaces = nil, 0, nil
	}
	if observed.summary == nil {
		return nil
	}
	// Until an attempt succeeds, the CRDs of every attempted revision count as in use. During a hold, those of the spec's chart do too.
	if observed.Release == lifecycle.Deployed && observed.Current && p.status.Rollback == nil {
		p.status.CustomResourceDefinitions, p.status.OperatedKinds, p.status.ExpectedKinds = nil, nil, nil
	}
	p.status.OperatedKinds = sets.List(sets.New(p.status.OperatedKinds...).Insert(observed.summary.OperatedKinds...))
	p.addCRDsToStatus(crd.Names(observed.summary.Note.CRDs))
	if !observed.summary.Corrupt() {
		p.status.KeptCRDs = observed.summary.KeptCRDs
	}
	return nil
}

func (p *pass) addCRDsToStatus(names []string) {
	p.status.CustomResourceDefinitions = sets.List(sets.New(p.status.CustomResourceDefinitions...).Insert(names...))
}

func (p *pass) drifted() bool {
	return meta.IsStatusConditionTrue(p.status.Conditions, v1.ConditionDrifted)
}
