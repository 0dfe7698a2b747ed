package planner

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
)

// includeRemovals adds the data that an upgrade destroys if it is rendered after the other plans of the change have removed
// objects and API versions.
func (s *Session) includeRemovals(ctx context.Context, operator *v1.Operator, result *plan.Plan, rest []*plan.Plan, options Options) error {
	if result.Action != v1.ActionUpgrade {
		return nil
	}
	deleted, served := objectsByRef{}, map[schema.GroupKind][]string{}
	looksUp, untied := false, sets.New[manifest.Ref]()
	for _, other := range rest {
		for _, ref := range other.Cascade {
			deleted[ref], looksUp = nil, looksUp || result.Rendered.LooksUp(ref)
		}
		untied = untied.Union(plan.Entries(other.Kept).Refs())
		if other.Deletion != nil {
			untied = untied.Union(other.Deletion.Stay.Refs())
		}
		if other.Rendered != nil {
			for _, definition := range other.Rendered.WrittenCRDs {
				served[definition.Kind] = definition.Served
			}
		}
	}
	removed := s.Cluster.APIs.Catalog().APIVersionsOnlyOf(func(kind schema.GroupVersionKind) bool {
		_, isDeleted := deleted[crd.Ref(s.Cluster.APIs.CRDOf(kind.GroupKind()))]
		versions, isWritten := served[kind.GroupKind()]
		return isDeleted || (isWritten && !slices.Contains(versions, kind.Version))
	})
	// What the upgrade drops and leaves may stay only for an object that the others remove.
	// What the others leave may then have one of its dropped objects as the only owner.
	mayLoseReason := (len(deleted) > 0 && result.LeavesOnCondition()) || (len(untied) > 0 && len(result.Cascade) > 0)
	if len(removed) == 0 && !looksUp && !mayLoseReason {
		return nil
	}
	other := *s
	if mayLoseReason {
		other.settings.expected.Removed, other.settings.expected.Untied = s.settings.expected.Removed.Union(sets.KeySet(deleted)), untied
	} else {
		options = s.unlessRenderedAlike(result, options)
	}
	other.settings.expected.Written, other.settings.expected.RemovedAPIVersions = deleted, removed
	return other.includeVariant(ctx, operator, s.newAPIVersions(rest...), result, options, "if the other Operators have removed their kinds and objects first")
}
