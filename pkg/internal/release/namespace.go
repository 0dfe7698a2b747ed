package release

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/ownership"
)

type namespaceStamp struct {
	generation int64
	namespace  types.UID
}

func (r *Release) namespaceRef() manifest.Ref {
	return manifest.NewRef(manifest.Namespace, "", r.operator.Spec.Namespace)
}

func (r *Release) bareNamespace() *unstructured.Unstructured {
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(manifest.Namespace.WithVersion("v1"))
	namespace.SetName(r.operator.Spec.Namespace)
	return namespace
}

// createNamespace makes the release namespace if it is missing: as the chart has it, if the chart holds it.
func (r *Release) createNamespace(ctx context.Context, revision *content) error {
	if _, found := r.Cluster.Namespaces.Get("", r.operator.Spec.Namespace); found {
		return r.LabelNamespace(ctx)
	}
	live, err := r.Cluster.Get(ctx, r.namespaceRef())
	if live == nil && err == nil {
		namespace := r.bareNamespace()
		namespace.SetAnnotations(map[string]string{ownership.CreatedForAnnotation: r.operator.Name})
		for _, object := range revision.objects {
			if manifest.RefOf(object) == r.namespaceRef() {
				namespace = r.marked(object)
			}
		}
		live, err = r.Cluster.Apply(ctx, namespace)
	}
	if err != nil {
		return cluster.Explain(err, v1.ReasonApplyFailed, "create", r.namespaceRef())
	}
	r.Cluster.Namespaces.Remember(live)
	return r.LabelNamespace(ctx)
}

// LabelNamespace applies spec.namespaceMetadata. Each Operator writes as a field manager of its own, so that several
// can share a namespace, and only once for each generation, so that two which disagree do not fight.
func (r *Release) LabelNamespace(ctx context.Context) error {
	live, found := r.Cluster.Namespaces.Get("", r.operator.Spec.Namespace)
	if !found || r.namespaceSet == (namespaceStamp{r.operator.Generation, live.UID}) {
		return nil
	}
	namespace, manager := r.bareNamespace(), ownership.FieldManager+"/"+r.operator.Name
	if wanted := r.operator.Spec.NamespaceMetadata; wanted != nil {
		namespace.SetLabels(wanted.Labels)
		namespace.SetAnnotations(wanted.Annotations)
	}
	if !hasMetadata(live, namespace, manager) {
		written, err := r.Cluster.ApplyAs(ctx, namespace, manager)
		if err != nil {
			return cluster.Explain(err, v1.ReasonApplyFailed, "apply spec.namespaceMetadata to", r.namespaceRef())
		}
		r.Cluster.Namespaces.Remember(written)
	}
	r.namespaceSet = namespaceStamp{r.operator.Generation, live.UID}
	return nil
}

// hasMetadata says whether the manager has set exactly the wanted labels and annotations.
func hasMetadata(live, wanted metav1.Object, manager string) bool {
	contains := func(all, part map[string]string) bool {
		for key, value := range part {
			if actual, found := all[key]; !found || actual != value {
				return false
			}
		}
		return true
	}
	held := ownership.FieldsOf(live, func(name string) bool { return name == manager }).Size()
	return held == len(wanted.GetLabels())+len(wanted.GetAnnotations()) &&
		contains(live.GetLabels(), wanted.GetLabels()) && contains(live.GetAnnotations(), wanted.GetAnnotations())
}
