package release

import (
	"context"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/teardown"
)

// PlanDeletion says what deleting the Operator would do, and writes nothing.
func (r *Release) PlanDeletion(ctx context.Context) (*plan.Deletion, error) {
	u := &uninstall{Release: r, policy: r.DeletionPolicy(r.operator)}
	deletion := &plan.Deletion{Operator: r.operator.Name, Policy: u.policy}
	if successor := r.Successor(); successor != nil {
		deletion.Heir = successor.Name
		return deletion, nil
	}
	var err error
	if u.inventory, err = r.everything(ctx, r.History()); err != nil {
		return nil, err
	}
	u.plan = teardown.NewPlan(u.inventory.Where(func(item manifest.Item) bool { return !isCRD(item) }), u.policy, r.Cluster.APIs.Custom)
	if err := u.weighCRDs(ctx); err != nil {
		return nil, err
	}

	for _, item := range slices.Concat(u.plan.CustomResources, u.plan.Registrations, u.plan.Workloads, u.plan.Rest, u.plan.Namespaces) {
		if item.HoldsData() {
			deletion.Data = append(deletion.Data, item.Ref)
		} else {
			deletion.Objects = append(deletion.Objects, item.Ref)
		}
	}
	for _, item := range u.plan.Stay.Where(func(item manifest.Item) bool { return !item.Hook }) {
		deletion.Stay = append(deletion.Stay, item.Ref)
	}
	for _, c := range u.crds {
		if c.Stays(u.policy) == "" {
			deletion.CRDs = append(deletion.CRDs, c.Name)
		} else {
			deletion.Stay = append(deletion.Stay, crdRef(c.Name))
		}
	}
	for _, dependent := range r.Cluster.Operators.Dependents(r.operator.Name) {
		deletion.Dependents = append(deletion.Dependents, dependent.Name)
	}
	slices.Sort(deletion.Dependents)

	if u.policy == v1.DeletionProtect {
		users, _, err := u.listInstances(ctx, u.crds)
		deletion.Blockers = refsOf(users)
		return deletion, err
	}
	users, own, err := u.listInstances(ctx, u.goingCRDs())
	deletion.Instances = refsOf(append(users, own...))
	return deletion, err
}

func refsOf(instances []teardown.Instance) (refs []manifest.Ref) {
	for _, instance := range instances {
		refs = append(refs, instance.Ref)
	}
	return refs
}
