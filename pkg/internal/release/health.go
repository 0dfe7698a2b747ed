package release

import (
	"context"
	"errors"
	"fmt"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// shortfall is a workload that is not as it should be.
type shortfall struct {
	manifest.Ref
	detail string
}

// shortfalls is an error so that messages mask it: details quote the cluster.
type shortfalls []shortfall

func (s shortfall) String() string { return fmt.Sprintf("%s (%s)", s.Ref, s.detail) }
func (s shortfalls) Error() string { return cause.List(s) }

func rolledOut(state readiness.State) bool { return state.RolledOut }
func available(state readiness.State) bool { return state.Available }

// unready gives the workloads that fall short of the standard, unless the spec does not wait for them.
func (r *Release) unready(ctx context.Context, workloads manifest.Inventory, standard func(readiness.State) bool) (shortfalls, error) {
	if !*r.operator.Spec.Wait {
		return nil, nil
	}
	return r.fallingShort(ctx, workloads, standard)
}

func (r *Release) fallingShort(ctx context.Context, workloads manifest.Inventory, standard func(readiness.State) bool) (shortfalls, error) {
	var lacking shortfalls
	for _, item := range workloads {
		switch workload, found, err := r.Cluster.Workloads.Get(ctx, item.Ref); {
		case err != nil:
			return nil, err
		case !found:
			lacking = append(lacking, shortfall{item.Ref, "it is missing"})
		case !standard(workload.State):
			lacking = append(lacking, shortfall{item.Ref, workload.Detail})
		}
	}
	return lacking, nil
}

// trouble says what is wrong underneath an object that is awaited, or nothing.
func (r *Release) trouble(ctx context.Context, ref manifest.Ref) string {
	switch kind := ref.GroupKind(); {
	case kind == manifest.CRD:
		return r.crdTrouble(ctx, ref.Name)
	case readiness.Runs(kind), readiness.Awaited(kind) && kind != manifest.APIService:
		return r.Cluster.Workloads.Trouble(ctx, ref)
	default:
		return ""
	}
}

// Recovered says whether an attempt timed out waiting for something that has come since.
func (r *Release) Recovered(ctx context.Context, head record.Head, summary *Summary) (bool, error) {
	var (
		lacking shortfalls
		err     error
	)
	switch progress := head.Progress; {
	case progress.Reason != v1.ReasonTimeout:
		return false, nil
	case progress.Phase == record.PhaseReadiness:
		lacking, err = r.unready(ctx, summary.workloads(), rolledOut)
	case progress.Phase == record.PhaseRequirements:
		lacking, err = r.unmet(ctx)
	default:
		return false, nil
	}
	switch {
	case err == nil:
		return len(lacking) == 0, nil
	case cause.From(err) == nil:
		return false, err
	default:
		// The next attempt reports it.
		return false, nil
	}
}

// Monitor says if the deployed revision is not available.
func (r *Release) Monitor(ctx context.Context, summary *Summary) error {
	unmet, err := r.unmet(ctx)
	if err != nil {
		return err
	}
	lacking, err := r.unready(ctx, summary.workloads(), available)
	lacking = append(lacking, unmet...)
	if name := r.unestablished(summary.Note.CRDs); name != "" {
		lacking = append(lacking, shortfall{crdRef(name), "it is not established"})
	}
	if err != nil || len(lacking) == 0 {
		return err
	}
	advice := "Look at it with `kubectl describe`"
	if trouble := r.trouble(ctx, lacking[0].Ref); trouble != "" {
		advice = "Cause: " + trouble
	}
	return cause.New(v1.ReasonUnhealthy, "Not available: %v. %v.", lacking, errors.New(advice))
}

// Supersede marks the earlier records. It follows the write that deploys, so that there is always a deployed one.
func (r *Release) Supersede(ctx context.Context) error {
	for _, head := range r.History().Stale() {
		revision, err := r.Records.Load(ctx, head)
		if errors.Is(err, record.ErrCorrupt) {
			revision = record.Blank(head)
		} else if err != nil {
			return err
		}
		description := revision.Description()
		if head.InFlight() {
			head.Status, description = record.Failed, "Abandoned"
		} else {
			head.Status = record.Superseded
		}
		head.Operator = r.operator.Name
		if _, err := r.Records.Write(ctx, head, revision, description); err != nil {
			return err
		}
	}
	return nil
}
