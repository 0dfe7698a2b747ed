package manifest

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// StatusWritable returns the resources whose status subresource the roles among the objects may write. Only a resource's
// controller needs that permission. A wildcard group or resource is ignored.
func StatusWritable(objects []*unstructured.Unstructured) (resources []schema.GroupResource) {
	for _, rule := range writingRules(objects) {
		resources = append(resources, statusesIn(rule)...)
	}
	return resources
}

// MayWrite reports whether the objects may grant the right to write a resource or its status, by a wildcard too.
// Roles that are aggregated into others do not count, since they are for people.
func MayWrite(objects []*unstructured.Unstructured, resource schema.GroupResource) bool {
	forPeople := func(object *unstructured.Unstructured) bool {
		labels := object.GetLabels()
		return labels[rbacv1.GroupName+"/aggregate-to-edit"] != "" || labels[rbacv1.GroupName+"/aggregate-to-admin"] != ""
	}
	bindsAdmin := func(object *unstructured.Unstructured) bool {
		role, _, _ := unstructured.NestedString(object.Object, "roleRef", "name")
		return role == "cluster-admin"
	}
	return slices.ContainsFunc(objects, bindsAdmin) || slices.ContainsFunc(writingRules(slices.DeleteFunc(slices.Clone(objects), forPeople)), func(rule rbacv1.PolicyRule) bool {
		return covers(rule.APIGroups, resource.Group) && covers(rule.Resources, resource.Resource, resource.Resource+"/status", "*/status")
	})
}

// HasRBAC reports whether there is a role or a binding among the objects.
func HasRBAC(objects []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return RefOf(object).Group == rbacv1.GroupName })
}

// writingRules returns the rules of the roles among the objects that allow an update or a patch.
func writingRules(objects []*unstructured.Unstructured) (rules []rbacv1.PolicyRule) {
	for _, object := range objects {
		var role rbacv1.Role
		// The API server would reject a role that cannot be decoded, so it grants nothing.
		if RefOf(object).Group == rbacv1.GroupName && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) == nil {
			rules = append(rules, role.Rules...)
		}
	}
	return slices.DeleteFunc(rules, func(rule rbacv1.PolicyRule) bool { return !covers(rule.Verbs, "update", "patch") })
}

// covers reports whether a list in a rule has the wildcard or one of the names.
func covers(list []string, names ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return entry == "*" || slices.Contains(names, entry) })
}

func statusesIn(rule rbacv1.PolicyRule) (resources []schema.GroupResource) {
	for _, group := range rule.APIGroups {
		for _, name := range rule.Resources {
			if resource, isStatus := strings.CutSuffix(name, "/status"); isStatus && group != rbacv1.APIGroupAll && resource != rbacv1.ResourceAll {
				resources = append(resources, schema.GroupResource{Group: group, Resource: resource})
			}
		}
	}
	return resources
}

// AllowsCreatingCRDs reports whether the object is a ClusterRole with the right to create CRDs.
func AllowsCreatingCRDs(object *unstructured.Unstructured) bool {
	var role rbacv1.ClusterRole
	if RefOf(object).GroupKind() != ClusterRole || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) != nil {
		return false
	}
	return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return covers(rule.APIGroups, CRD.Group) && covers(rule.Resources, "customresourcedefinitions") && covers(rule.Verbs, "create")
	})
}
