// Package deletion decides which deletion policy applies to an Operator, in which order its objects are deleted, and
// which other Operators still need its CRDs. Package retention decides whether an object may be deleted at all.
package deletion

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
)

// Order sorts a release's objects into groups, which are deleted in this order.
type Order struct {
	// CustomResources are deleted while the workloads that handle their finalizers still run. Their order among
	// themselves depends on their live owner references, so uninstall.DeleteInstances works it out.
	CustomResources manifest.Inventory
	// Operators are the ones that the chart renders. They may be needed to finalize the custom resources.
	Operators manifest.Inventory
	// Registrations are webhook configurations and APIServices, which block requests across the cluster if their server is deleted first.
	// Aggregated ClusterRoles are deleted with them, before deleting their member roles triggers the aggregation controller.
	Registrations manifest.Inventory
	Workloads     manifest.Inventory
	Rest          manifest.Inventory
	// Hooks are objects that hooks left behind. The post-delete hooks may still need them, so they are looked up and deleted late.
	// Aggregated ClusterRoles, and hooks that are in an earlier group, are in this one too, for their second deletion.
	Hooks manifest.Inventory
	// Volumes are PersistentVolumes and their claims. They are deleted after every pod that may mount them, including hook pods.
	Volumes    manifest.Inventory
	CRDs       manifest.Inventory
	Namespaces manifest.Inventory
}

// NewOrder sorts the inventory into groups. custom reports whether a kind is defined by a CRD.
func NewOrder(inventory manifest.Inventory, custom func(schema.GroupKind) bool) Order {
	var order Order
	for _, item := range slices.Backward(inventory) {
		group := order.groupOf(item, custom(item.GroupKind()))
		*group = append(*group, item)
		// The aggregation controller may recreate a role, and a post-delete hook creates its object after these groups have gone.
		if item.Aggregated || (item.Hook && (group == &order.CustomResources || group == &order.Registrations)) {
			order.Hooks = append(order.Hooks, item)
		}
	}
	return order
}

func (p *Order) groupOf(item manifest.Item, custom bool) *manifest.Inventory {
	switch kind := item.GroupKind(); {
	case kind == manifest.CRD:
		return &p.CRDs
	case kind == manifest.Namespace:
		return &p.Namespaces
	case manifest.IsDataKind(kind):
		return &p.Volumes
	case kind == manifest.Operator:
		return &p.Operators
	case custom:
		return &p.CustomResources
	case kind == manifest.APIService, kind == manifest.ValidatingWebhooks, kind == manifest.MutatingWebhooks, item.Aggregated:
		return &p.Registrations
	case item.Hook:
		return &p.Hooks
	case readiness.IsWorkload(kind), readiness.RunsToCompletion(kind):
		return &p.Workloads
	default:
		return &p.Rest
	}
}
