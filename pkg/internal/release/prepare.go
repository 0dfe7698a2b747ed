package release

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/crdsafety"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
	"github.com/operatormanager/operator-manager/pkg/internal/render"
	"github.com/operatormanager/operator-manager/pkg/internal/values"
)

// Inputs are what a revision is made from.
type Inputs struct {
	Digests record.Inputs
	Archive []byte
	// Values are JSON.
	Values []byte
}

// draft is a revision that is rendered and not yet written. What is checked of it is what is applied.
type draft struct {
	*content
	action  v1.Action
	history record.History
	crds    []crd.Definition
	// crdActions says what will be done with each CRD, by name.
	crdActions map[string]crd.Action
	// transitions say how each CRD that changes stands until the revision is healthy, by name.
	transitions map[string]crd.Transition
	safety      crdsafety.Report
	// undoes is set for a rollback.
	undoes *record.Undone
	// live is the metadata of the objects that the checks have read. A missing object is nil.
	live map[manifest.Ref]*metav1.PartialObjectMetadata
}

// render makes the next revision. It writes nothing.
func (r *Release) render(ctx context.Context, inputs Inputs) (*draft, error) {
	catalog, err := r.Cluster.APIs.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	d := &draft{action: v1.ActionInstall, history: r.anyHistory()}
	if _, found := d.history.LastGood(); found {
		d.action = v1.ActionUpgrade
	}

	r.chartSecrets = nil
	started := time.Now()
	result, err := r.Renderer.Render(ctx, render.Request{
		Archive: inputs.Archive, Values: inputs.Values,
		Release: r.operator.ReleaseName(), Namespace: r.operator.Spec.Namespace,
		Revision: d.history.Latest().Revision + 1, IsUpgrade: d.action == v1.ActionUpgrade,
		SkipCRDs:    r.operator.Spec.CRDs == v1.CRDsSkip,
		Patches:     r.operator.Spec.Patches,
		KubeVersion: catalog.Version, APIVersions: catalog.APIVersions,
	}, r.lookup)
	r.Rendered(time.Since(started))
	if err != nil {
		return nil, err
	}

	revision, err := record.Parse(result.Release)
	if err != nil {
		return nil, err
	}
	revision.Note = record.Note{Revision: revision.Number(), Inputs: inputs.Digests, Concealed: values.PathsOf(r.valueSecrets, inputs.Values)}
	for _, definition := range result.CRDs {
		revision.Note.CRDs = append(revision.Note.CRDs, definition.Use)
	}
	d.crds = result.CRDs
	if d.content, err = r.parse(revision, d.crds); err != nil {
		return nil, err
	}
	r.chartSecrets = append(r.chartSecrets, manifest.SecretValues(d.all()...)...)
	return d, nil
}

// lookup answers a template's lookup.
func (r *Release) lookup(ctx context.Context, query render.Query) ([]byte, error) {
	kind := schema.FromAPIVersionAndKind(query.APIVersion, query.Kind)
	resource, served := r.Cluster.APIs.Catalog().Exact(kind)
	if !served {
		return nil, r.missingAPI(kind, "A template looks up "+query.Kind)
	}

	var (
		found   interface{ MarshalJSON() ([]byte, error) }
		objects []unstructured.Unstructured
		err     error
	)
	if client := r.client.Dynamic(resource, query.Namespace); query.Name == "" {
		var list *unstructured.UnstructuredList
		if list, err = client.List(ctx, metav1.ListOptions{}); err == nil {
			found, objects = list, list.Items
		}
	} else {
		var object *unstructured.Unstructured
		if object, err = client.Get(ctx, query.Name, metav1.GetOptions{}); err == nil {
			found, objects = object, []unstructured.Unstructured{*object}
		}
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, cluster.Explain(err, v1.ReasonRenderFailed, "look up", manifest.NewRef(kind.GroupKind(), query.Namespace, query.Name))
	}
	for i := range objects {
		r.chartSecrets = append(r.chartSecrets, manifest.SecretValues(&objects[i])...)
	}
	// A template may look up the same Secrets without end.
	slices.Sort(r.chartSecrets)
	r.chartSecrets = slices.Compact(r.chartSecrets)
	return found.MarshalJSON()
}

// missingAPI is the cause for a kind that the cluster does not serve. use says what needs it.
func (r *Release) missingAPI(kind schema.GroupVersionKind, use string) error {
	if removal, removed := manifest.Removed(kind); removed {
		return cause.New(v1.ReasonInvalidChart, "%v of %s, which Kubernetes removed in %s. Use a version of the chart that has moved to %s.",
			errors.New(use), kind.GroupVersion(), removal.Release, removal.Replacement)
	}
	missing := cause.New(v1.ReasonMissingAPI, "%v of %s, which the cluster does not serve. Install the operator or CRD that brings it, and this goes on by itself.",
		errors.New(use), kind.GroupVersion())
	missing.Holds = func(context.Context) bool {
		_, served := r.Cluster.APIs.Catalog().Exact(kind)
		return !served
	}
	return missing
}
