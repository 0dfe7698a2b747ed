package manifest

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Reach is where the bindings of a chart grant the right to write a resource.
type Reach struct {
	everywhere bool
	namespaces []string
}

// Covers reports whether the right holds in a namespace. The empty one stands for cluster-scoped objects.
func (r Reach) Covers(namespace string) bool {
	return r.everywhere || slices.Contains(r.namespaces, namespace)
}

// Includes reports whether the right holds wherever the other does.
func (r Reach) Includes(other Reach) bool {
	return r.everywhere || (!other.everywhere && !slices.ContainsFunc(other.namespaces, func(namespace string) bool { return !r.Covers(namespace) }))
}

// ReachOfRoles returns where the bindings among the objects let anyone write a resource. If they do not show that, it is everywhere.
func ReachOfRoles(objects []*unstructured.Unstructured, resource schema.GroupResource) Reach {
	reach := reachOf(objects, resource, func(rbacv1.RoleBinding) bool { return true })
	reach.everywhere = len(reach.namespaces) == 0
	return reach
}

// ReachOfPods returns where the pods of the workloads among the objects may write a resource.
func ReachOfPods(objects []*unstructured.Unstructured, resource schema.GroupResource) Reach {
	accounts := podAccounts(objects)
	return reachOf(objects, resource, func(binding rbacv1.RoleBinding) bool {
		return slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
			// A group or a user may stand for any account.
			return (subject.Kind != rbacv1.ServiceAccountKind && len(accounts) > 0) ||
				slices.Contains(accounts, Ref{Kind: subject.Kind, Namespace: cmp.Or(subject.Namespace, binding.Namespace), Name: subject.Name})
		})
	})
}

// RunsOperatorOf reports whether a chart's objects seem to run an operator for one of its kinds: their roles may write the kind's status
// by name, or they have a workload that may write the kind. A chart without any roles leaves those to its users.
func RunsOperatorOf(objects []*unstructured.Unstructured, resource schema.GroupResource) bool {
	return slices.Contains(StatusWritable(objects), resource) || (RunsPods(objects) && (MayWrite(objects, resource) || !HasRBAC(objects)))
}

// RunsPods reports whether there is a workload among the objects that is not scaled to 0.
func RunsPods(objects []*unstructured.Unstructured) bool { return len(podAccounts(objects)) > 0 }

func reachOf(objects []*unstructured.Unstructured, resource schema.GroupResource, counts func(rbacv1.RoleBinding) bool) (reach Reach) {
	for _, object := range objects {
		var binding rbacv1.RoleBinding
		if !isBinding(RefOf(object).GroupKind()) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &binding) != nil || !counts(binding) {
			continue
		}
		bound := slices.DeleteFunc(slices.Clone(objects), func(role *unstructured.Unstructured) bool {
			return role.GetKind() != binding.RoleRef.Kind || role.GetName() != binding.RoleRef.Name || (role.GetNamespace() != "" && role.GetNamespace() != binding.Namespace)
		})
		if !MayWrite(append(bound, object), resource) {
			continue
		}
		if binding.Kind == "ClusterRoleBinding" {
			return Reach{everywhere: true}
		}
		reach.namespaces = append(reach.namespaces, binding.Namespace)
	}
	return reach
}

// podAccounts returns the service accounts of the workloads that are not scaled to 0.
func podAccounts(objects []*unstructured.Unstructured) (accounts []Ref) {
	for _, workload := range objects {
		if replicas, set, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas"); runsPods(RefOf(workload).GroupKind()) && (!set || replicas > 0) {
			pod := podTemplateOf(workload).Spec
			accounts = append(accounts, Ref{Kind: rbacv1.ServiceAccountKind, Namespace: workload.GetNamespace(), Name: cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")})
		}
	}
	return accounts
}
