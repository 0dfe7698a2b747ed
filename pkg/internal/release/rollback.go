package release

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// CanRollBack says whether the record is of a failed upgrade that a rollback is to follow.
// One that failed while migrating CRDs is past the point of return.
func (r *Release) CanRollBack(ctx context.Context, head record.Head) (bool, error) {
	progress := head.Progress
	good, found := r.History().LastGood()
	if !*r.operator.Spec.Rollback || !found || head.Status != record.Failed || progress.Operator != r.operator.UID ||
		progress.Action != v1.ActionUpgrade || progress.Reason == "" || progress.Phase == record.PhaseMigration {
		return false, nil
	}
	summary, err := r.Summary(ctx, good)
	return err == nil && summary.Chart.Name != "", err
}

// RollBack starts an attempt that brings back the last good revision, from its record alone. CRDs stay as they are.
func (r *Release) RollBack(ctx context.Context, failed record.Head) error {
	d := &draft{action: v1.ActionRollback, history: r.History()}
	good, _ := d.history.LastGood()
	var err error
	if d.content, err = r.load(ctx, good); err != nil {
		return err
	}
	d.revision.Note.Restores = d.revision.Note.Origin(good)
	d.revision.Renumber(failed.Revision + 1)
	note := &d.revision.Note
	note.Retire = nil
	note.CRDs = slices.DeleteFunc(note.CRDs, func(use crd.Use) bool { return r.unestablished([]crd.Use{use}) != "" })
	if good.Progress != nil {
		note.Inputs = good.Progress.Inputs
	}
	d.undoes = &record.Undone{Inputs: failed.Progress.Inputs, Reason: failed.Progress.Reason, Message: failed.Progress.Message, To: good.Revision}
	if err := r.carryLeftovers(ctx, d); err != nil {
		return err
	}
	return r.record(ctx, d)
}
