package install

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/render"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// lookup implements Helm's lookup template function.
func (r *Release) lookup(ctx context.Context, query render.Query) ([]byte, error) {
	kind := schema.FromAPIVersionAndKind(query.APIVersion, query.Kind)
	catalog := r.Applier.Cluster.APIs.Catalog()
	resource, served := catalog.Exact(kind)
	if !served && (slices.Contains(catalog.APIVersions, query.APIVersion) || slices.Contains(r.Applier.Expected.APIVersions, query.APIVersion)) {
		// Helm fails only if the whole API version is missing.
		return nil, nil
	} else if !served {
		return nil, r.missingAPI(kind, "A template looks up "+query.Kind)
	}

	wanted := manifest.NewRef(kind.GroupKind(), query.Namespace, query.Name)
	if !resource.Namespaced {
		wanted.Namespace = ""
	}
	if r.Applier.Preview {
		r.LookedUp = append(r.LookedUp, wanted)
	}
	var err error
	list := &unstructured.UnstructuredList{}
	if client := r.Applier.AsServiceAccount.Dynamic(resource, query.Namespace); query.Name == "" {
		list, err = client.List(ctx, metav1.ListOptions{})
	} else {
		var object *unstructured.Unstructured
		if object, err = client.Get(ctx, query.Name, metav1.GetOptions{}); err == nil {
			list.Items = append(list.Items, *object)
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, kube.CauseOf(err, v1.ReasonRenderFailed, "look up", wanted)
	} else if list == nil {
		return nil, nil
	}
	list.Items = afterWrites(list.Items, wanted, r.Applier.Expected.Written)
	for i := range list.Items {
		r.Applier.MaskLookupSecrets(&list.Items[i])
	}
	switch {
	case query.Name == "":
		return list.MarshalJSON()
	case len(list.Items) == 0:
		return nil, nil
	default:
		return list.Items[0].MarshalJSON()
	}
}

// afterWrites returns what a lookup finds once the objects have been written.
func afterWrites(found []unstructured.Unstructured, wanted manifest.Ref, written map[manifest.Ref]*unstructured.Unstructured) []unstructured.Unstructured {
	for ref, object := range written {
		if !wanted.Selects(ref) {
			continue
		}
		live := &unstructured.Unstructured{Object: map[string]any{}}
		if i := slices.IndexFunc(found, func(o unstructured.Unstructured) bool { return manifest.RefOf(&o) == ref }); i >= 0 {
			live, found = found[i].DeepCopy(), slices.Delete(found, i, i+1)
		}
		if object != nil {
			object = object.DeepCopy()
			manifest.FoldStringData(object)
			found = append(found, *fields.Merge(live, object))
		}
	}
	return found
}

// missingAPI returns the cause for a kind that the cluster does not serve. use describes what needs the kind.
func (r *Release) missingAPI(kind schema.GroupVersionKind, use string) error {
	if removal, removed := manifest.Removed(kind); removed {
		return cause.New(v1.ReasonInvalidChart, "%v of %s, which Kubernetes removed in %s. Use a version of the chart that has moved to %s.",
			errors.New(use), kind.GroupVersion(), removal.Release, removal.Replacement)
	}
	missing := cause.New(v1.ReasonMissingAPI, "%v of %s, which the cluster does not serve. Install the operator or CRD that brings it, and this goes on by itself.",
		errors.New(use), kind.GroupVersion())
	missing.StillApplies = func(context.Context) bool {
		_, served := r.Applier.Cluster.APIs.Catalog().Exact(kind)
		return !served
	}
	return missing
}
