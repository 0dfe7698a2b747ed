package install

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
)

// WithoutOtherOperator returns the instances that no other Operator goes on looking after. An operator whose chart lets it write
// a kind only in some namespaces looks after only those.
func (r *Release) WithoutOtherOperator(ctx context.Context, instances []*retention.Object) []*retention.Object {
	reaches, contents := map[string][][]string{}, map[string]*revisions.Content{}
	contentOf := func(operator *v1.Operator) *revisions.Content {
		if _, loaded := contents[operator.Name]; !loaded {
			contents[operator.Name] = r.deployedContentOf(ctx, operator)
		}
		return contents[operator.Name]
	}
	return slices.DeleteFunc(slices.Clone(instances), func(instance *retention.Object) bool {
		if _, known := reaches[instance.CRD]; !known {
			reaches[instance.CRD] = r.reachesOfOthers(instance.CRD, contentOf)
		}
		return slices.ContainsFunc(reaches[instance.CRD], func(namespaces []string) bool {
			return namespaces == nil || instance.Namespace == "" || slices.Contains(namespaces, instance.Namespace)
		})
	})
}

// reachesOfOthers returns, for each other Operator of a kind that is deployed and stays, the namespaces to which it is confined, or nil for all.
// A chart with only the roles does not stand in for one that runs pods.
func (r *Release) reachesOfOthers(crd string, contentOf func(*v1.Operator) *revisions.Content) (reaches [][]string) {
	ownHasWorkload := func() bool {
		own := contentOf(r.Applier.Operator)
		return own != nil && own.HasWorkload()
	}
	for _, other := range r.Applier.Operators.Operating(crd) {
		if other.Name == r.Applier.Operator.Name || other.DeletionTimestamp != nil || other.Status.Revision == 0 {
			continue
		}
		content := contentOf(other)
		if content == nil {
			reaches = append(reaches, nil)
		} else if content.RunsOperatorOf(crd) && (content.HasWorkload() || !ownHasWorkload()) {
			reaches = append(reaches, manifest.WritesOnlyIn(content.Objects, schema.ParseGroupResource(crd)))
		}
	}
	return reaches
}

// deployedContentOf returns nil if the records cannot be read, since the answer decides no deletion, and a user may lack the right.
func (r *Release) deployedContentOf(ctx context.Context, other *v1.Operator) *revisions.Content {
	if r.Applier.Preview && r.Applier.Records.Snapshot(ctx, other.Spec.Namespace) != nil {
		return nil
	}
	theirs := r.ForOperator(other)
	if good, found := theirs.Applier.History().LastGood(); found {
		if content, err := theirs.Revisions.Load(ctx, good); err == nil {
			return content
		}
	}
	return nil
}
