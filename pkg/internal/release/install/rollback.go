package install

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/steps"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// RollBack starts an attempt that redeploys the last good revision, using only its record.
// CRDs keep the fields that were added, and get back the settings, fields and validation rules that the record saved.
func (r *Release) RollBack(ctx context.Context, failed record.Head) error {
	good, _ := r.Applier.History().LastGood()
	d, err := r.draftFrom(ctx, good)
	if err != nil {
		return err
	}
	if d.history.Latest().UID != failed.UID {
		return kube.ErrStale
	}
	d.undoes = &checkpoint.FailedUpgrade{Inputs: failed.Progress.Inputs, Reason: failed.Progress.Reason, Message: failed.Progress.Message, To: good.Revision}
	if failed.Progress.LeftInPlace {
		d.Content.Revision.Note.BelatedAs = failed.Revision + 1
	}
	return steps.InOrder(
		func() error { return r.carryLeftovers(ctx, d) },
		func() error { return r.carryBaseline(ctx, d, failed) },
		func() error { return r.createRecord(ctx, d) },
	)
}

// draftFrom makes the draft of a rollback from the record of an earlier revision.
func (r *Release) draftFrom(ctx context.Context, earlier record.Head) (d *Draft, err error) {
	d = &Draft{Action: v1.ActionRollback, history: r.Applier.History()}
	if d.Content, err = r.Revisions.Load(ctx, earlier); err != nil {
		return nil, err
	}
	note := &d.Content.Revision.Note
	note.Restores, note.Retire = note.Origin(earlier), nil
	d.Content.Revision.Renumber(d.history.Latest().Revision + 1)
	note.CRDs = slices.DeleteFunc(note.CRDs, func(use crd.Use) bool { return r.Applier.Cluster.APIs.FirstUnestablished(use) != "" })
	if earlier.Progress != nil {
		note.Inputs = earlier.Progress.Inputs
	}
	return d, nil
}
