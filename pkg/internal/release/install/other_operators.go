package install

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// WithoutOtherOperator returns the instances that no other Operator goes on looking after. An operator whose chart lets it write
// a kind only in some namespaces looks after only those.
func (r *Release) WithoutOtherOperator(ctx context.Context, instances []*retention.Object) []*retention.Object {
	reaches, deployed := map[string][]manifest.Reach{}, map[string][]*unstructured.Unstructured{}
	objectsOf := func(operator *v1.Operator) []*unstructured.Unstructured {
		if _, loaded := deployed[operator.Name]; !loaded {
			deployed[operator.Name] = r.deployedObjectsOf(ctx, operator)
		}
		return deployed[operator.Name]
	}
	return slices.DeleteFunc(slices.Clone(instances), func(instance *retention.Object) bool {
		if _, known := reaches[instance.CRD]; !known {
			reaches[instance.CRD] = r.reachesOfOthers(instance.CRD, objectsOf)
		}
		return slices.ContainsFunc(reaches[instance.CRD], func(reach manifest.Reach) bool { return reach.Covers(instance.Namespace) })
	})
}

// reachesOfOthers returns the reach of each other Operator of a kind that is deployed and stays.
// A chart with only the roles does not stand in for one that runs pods.
func (r *Release) reachesOfOthers(crd string, objectsOf func(*v1.Operator) []*unstructured.Unstructured) (reaches []manifest.Reach) {
	resource := schema.ParseGroupResource(crd)
	for _, other := range r.Applier.Operators.Operating(crd) {
		if other.Name == r.Applier.Operator.Name || other.DeletionTimestamp != nil || other.Status.Revision == 0 {
			continue
		}
		objects, upgraded := r.Applier.Expected.Objects[other.Name]
		if !upgraded {
			objects = objectsOf(other)
		}
		unknown := objects == nil && !upgraded
		if unknown || (manifest.RunsOperatorOf(objects, resource) && (manifest.RunsPods(objects) || !manifest.RunsPods(objectsOf(r.Applier.Operator)))) {
			reaches = append(reaches, manifest.ReachOfRoles(objects, resource))
		}
	}
	return reaches
}

// deployedObjectsOf returns nil only if the records cannot be read, since the answer decides no deletion, and a user may lack the right.
func (r *Release) deployedObjectsOf(ctx context.Context, other *v1.Operator) []*unstructured.Unstructured {
	if r.Applier.Preview && r.Applier.Records.Snapshot(ctx, other.Spec.Namespace) != nil {
		return nil
	}
	theirs := r.ForOperator(other)
	if good, found := theirs.Applier.History().LastGood(); found {
		if content, err := theirs.Revisions.Load(ctx, good); err == nil {
			return append([]*unstructured.Unstructured{}, content.Objects...)
		}
	}
	return nil
}
