package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"

	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// Client reads and writes objects of any kind. It requests only metadata wherever that is enough.
type Client struct {
	metadata  metadata.Interface
	dynamic   dynamic.Interface
	apis      *APIs
	workloads *Workloads
	released  *Released
}

// MetadataPatch is a merge patch of an object's metadata. With a ResourceVersion it fails if the object has changed.
type MetadataPatch struct {
	ResourceVersion string                      `json:"resourceVersion,omitempty"`
	Labels          map[string]string           `json:"labels,omitempty"`
	Annotations     map[string]string           `json:"annotations,omitempty"`
	Finalizers      *[]string                   `json:"finalizers,omitempty"`
	OwnerReferences *[]metav1.OwnerReference    `json:"ownerReferences,omitempty"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

// Encode returns the body of the PATCH request.
func (p MetadataPatch) Encode() []byte {
	encoded, _ := json.Marshal(map[string]MetadataPatch{"metadata": p}) // Strings always encode.
	return encoded
}

// locate finds the resource of a kind. It refreshes discovery before it reports a kind as not served, because callers then
// conclude that no such object exists.
func (c *Client) locate(ctx context.Context, kind schema.GroupKind) (resource Resource, served bool, err error) {
	if resource, served = c.apis.Catalog().Preferred(kind); served {
		return resource, true, nil
	}
	catalog, err := c.apis.Refresh(ctx)
	if err != nil {
		return resource, false, err
	}
	if resource, served = catalog.Preferred(kind); !served && catalog.unavailable.Has(kind.Group) {
		return resource, false, apierrors.NewServiceUnavailable(fmt.Sprintf("the aggregated API %s is not available", kind.Group))
	}
	return resource, served, nil
}

func (r Resource) scope(namespace string) string {
	if r.Namespaced {
		return namespace
	}
	return ""
}

// Get reads an object's metadata. It returns nil if there is no such object, or no such kind.
func (c *Client) Get(ctx context.Context, ref manifest.Ref) (*metav1.PartialObjectMetadata, error) {
	return read(ctx, c, ref, func(resource Resource) (*metav1.PartialObjectMetadata, error) {
		return c.metadataClient(resource, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	})
}

// GetFull is like Get, but reads the full object.
func (c *Client) GetFull(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	return read(ctx, c, ref, func(resource Resource) (*unstructured.Unstructured, error) {
		return c.Dynamic(resource, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	})
}

func read[T any](ctx context.Context, c *Client, ref manifest.Ref, get func(Resource) (*T, error)) (*T, error) {
	resource, served, err := c.locate(ctx, ref.GroupKind())
	if !served {
		return nil, err
	}
	object, err := get(resource)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return object, nil
}

// GetCRD reads a full CRD. It returns nil if there is none.
func (c *Client) GetCRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	object, err := c.GetFull(ctx, crd.Ref(name))
	if object == nil {
		return nil, err
	}
	definition := &apiextensionsv1.CustomResourceDefinition{}
	return definition, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, definition)
}

// Dynamic returns the dynamic client for a resource. It ignores the namespace for a cluster-scoped one.
func (c *Client) Dynamic(resource Resource, namespace string) dynamic.ResourceInterface {
	return c.dynamic.Resource(resource.GroupVersionResource).Namespace(resource.scope(namespace))
}

func (c *Client) metadataClient(resource Resource, namespace string) metadata.ResourceInterface {
	return c.metadata.Resource(resource.GroupVersionResource).Namespace(resource.scope(namespace))
}

// EachMetadata visits the metadata of a resource's objects, page by page. An empty namespace means all.
// A resource that is not served has no objects.
func (c *Client) EachMetadata(ctx context.Context, resource Resource, namespace, labelSelector string, visit func(*metav1.PartialObjectMetadata)) error {
	return ignoreNotFound(c.eachMetadata(ctx, resource, namespace, labelSelector, visit))
}

func (c *Client) eachMetadata(ctx context.Context, resource Resource, namespace, labelSelector string, visit func(*metav1.PartialObjectMetadata)) error {
	client := c.metadataClient(resource, namespace)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: labelSelector}, func(item runtime.Object) error {
		if object, ok := item.(*metav1.PartialObjectMetadata); ok {
			visit(object)
		}
		return nil
	})
}

// Apply writes an object with server-side apply, and forces conflicts.
func (c *Client) Apply(ctx context.Context, object *unstructured.Unstructured) (*metav1.PartialObjectMetadata, error) {
	return c.ApplyAs(ctx, object, ownership.FieldManager)
}

// ApplyAs is Apply under another field manager.
func (c *Client) ApplyAs(ctx context.Context, object *unstructured.Unstructured, manager string) (*metav1.PartialObjectMetadata, error) {
	kind := object.GroupVersionKind()
	resource, served := c.apis.Catalog().Exact(kind)
	if !served {
		return nil, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: manager, Force: new(true)}
	workloadCache, watched := c.workloads.caches[kind.GroupKind()]
	if !watched {
		written, err := c.metadataClient(resource, object.GetNamespace()).Patch(ctx, object.GetName(), types.ApplyPatchType, body, options)
		if err == nil {
			c.released.assume(kind.GroupKind(), written)
		}
		return written, err
	}
	// The watch must be running before the write, or the end of a short Job could be missed.
	if err := workloadCache.Sync(ctx); err != nil {
		return nil, err
	}
	written, err := c.Dynamic(resource, object.GetNamespace()).Patch(ctx, object.GetName(), types.ApplyPatchType, body, options)
	if err != nil {
		return nil, err
	}
	workloadCache.Assume(written)
	return meta.AsPartialObjectMetadata(written), nil
}

// Patch sends a JSON merge patch. It returns nil if there is no such object.
func (c *Client) Patch(ctx context.Context, ref manifest.Ref, patch []byte) (*metav1.PartialObjectMetadata, error) {
	return read(ctx, c, ref, func(resource Resource) (*metav1.PartialObjectMetadata, error) {
		resource, err := c.ForWriting(ctx, resource)
		if err != nil {
			return nil, err
		}
		return c.metadataClient(resource, ref.Namespace).
			Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: ownership.FieldManager})
	})
}

// Version holds the preconditions of a write. An empty field matches any value.
type Version struct {
	UID             types.UID
	ResourceVersion string
}

// Delete is the only way in which the manager deletes an object. It uses background propagation, and fails with a conflict if
// the object no longer matches the UID and resource version that the permit was issued for.
func (c *Client) Delete(ctx context.Context, permit retention.Permit) error {
	ref, uid, resourceVersion := permit.Target()
	if ref.Name == "" {
		return errors.New("a deletion was not permitted by the rule on data; this is a bug in the manager")
	}
	resource, served, err := c.locate(ctx, ref.GroupKind())
	if !served {
		return err
	}
	if resource, err = c.ForWriting(ctx, resource); err != nil {
		return err
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &metav1.Preconditions{}}
	if uid != "" {
		options.Preconditions.UID = &uid
	}
	if resourceVersion != "" {
		options.Preconditions.ResourceVersion = &resourceVersion
	}
	return ignoreNotFound(c.metadataClient(resource, ref.Namespace).Delete(ctx, ref.Name, options))
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) && !IsDenied(err) {
		return nil
	}
	return err
}

func ownerOf(object metav1.Object) string { return object.GetLabels()[ownership.Label] }

// DryRun returns the object as Apply would store it, using a server-side dry run.
func (c *Client) DryRun(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := object.GroupVersionKind()
	resource, served := c.apis.Catalog().Exact(kind)
	if !served {
		return nil, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
	}
	options := metav1.ApplyOptions{FieldManager: ownership.FieldManager, Force: true, DryRun: []string{metav1.DryRunAll}}
	return c.Dynamic(resource, object.GetNamespace()).Apply(ctx, object.GetName(), object, options)
}

// GetInVersionOf reads the full live object in the given object's API version, or in the preferred version if that one is not served.
func (c *Client) GetInVersionOf(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resource, served := c.apis.Catalog().Exact(object.GroupVersionKind())
	if !served {
		if resource, served = c.apis.Catalog().Preferred(manifest.RefOf(object).GroupKind()); !served {
			return nil, nil
		}
	}
	live, err := c.Dynamic(resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return live, nil
}
