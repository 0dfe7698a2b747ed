package controller

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
	"github.com/operatormanager/operator-manager/pkg/internal/status"
)

// absorb takes the end of an attempt from its record into the status, and says whether that was news.
// This is the only way there, so a crash between the two writes loses nothing.
func (p *pass) absorb(seen *observation) bool {
	progress := seen.head.Progress
	stopped := seen.head.Status != record.Deployed && progress.Reason == ""
	if progress.Ended.IsZero() || progress.Operator != p.operator.UID || stopped {
		return false
	}
	outcome := v1.Outcome{
		Time: metav1.NewTime(progress.Ended), Action: progress.Action, Outcome: v1.ResultSucceeded, Reason: progress.Reason, Message: progress.Message,
		Chart: seen.summary.Chart.Name, Version: seen.summary.Chart.Version, Revision: int32(seen.head.Revision),
	}
	if progress.Reason != "" {
		outcome.Outcome = v1.ResultFailed
	}
	if !p.status.Record(outcome) {
		return false
	}

	switch undone := progress.Undoes; {
	case undone != nil && undone.Inputs.Satisfy(seen.inputs.Digests):
		// A failed upgrade counts when its rollback has ended, so that FAILED is reported with what really runs.
		message := cause.New("", "Rolled back to revision %d. %v.", undone.To, errors.New(undone.Message))
		if progress.Reason != "" {
			message = cause.New("", "%v. The rollback failed too. %v.", errors.New(undone.Message), errors.New(progress.Message))
		}
		p.status.Fail(status.Failure{Reason: undone.Reason, Message: p.release.Message(message), At: progress.Ended, RolledBack: true}, p.round)
	case progress.Reason == "":
		p.status.NewRound()
	case seen.Current && !seen.Undo:
		p.status.Fail(status.Failure{Reason: progress.Reason, Message: progress.Message, At: progress.Ended}, p.round)
	}
	return true
}
