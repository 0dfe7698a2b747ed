package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// Resource is where the API server serves a kind.
type Resource struct {
	schema.GroupVersionResource
	Kind       schema.GroupKind
	Namespaced bool
	// Listable is true if the resource supports both list and delete.
	Listable bool
}

// Catalog is an immutable snapshot of the cluster's API discovery.
type Catalog struct {
	Version version.Info
	// APIVersions are sorted, and in the form of Helm's .Capabilities.APIVersions.
	APIVersions []string
	Fingerprint string

	readAt    time.Time
	exact     map[schema.GroupVersionKind]Resource
	preferred map[schema.GroupKind]Resource
	byName    map[string]Resource
	// unavailable are the groups of aggregated APIs that did not answer.
	unavailable sets.Set[string]
	scalable    sets.Set[schema.GroupResource]
	// inSeveralVersions are the kinds with more than one served version. storage caches what Client.ForWriting has read of them.
	inSeveralVersions sets.Set[schema.GroupKind]
	storage           sync.Map
}

func readCatalog(ctx context.Context, client *discovery.DiscoveryClient) (*Catalog, error) {
	catalog := &Catalog{
		readAt: time.Now(),
		exact:  map[schema.GroupVersionKind]Resource{}, preferred: map[schema.GroupKind]Resource{}, byName: map[string]Resource{},
		unavailable: sets.New[string](), scalable: sets.New[schema.GroupResource](), inSeveralVersions: sets.New[schema.GroupKind](),
	}
	serverVersion, err := client.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	groups, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, err
	}
	for groupVersion := range failed {
		catalog.unavailable.Insert(groupVersion.Group)
	}

	apiVersions, preferred := sets.New[string](), sets.New[string]()
	for _, group := range groups {
		preferred.Insert(group.PreferredVersion.GroupVersion)
		for _, groupVersion := range group.Versions {
			apiVersions.Insert(groupVersion.GroupVersion)
		}
	}
	for _, list := range lists {
		for _, served := range list.APIResources {
			apiVersions.Insert(list.GroupVersion + "/" + served.Kind)
			if resource, isScale := strings.CutSuffix(served.Name, "/scale"); isScale {
				catalog.scalable.Insert(schema.GroupResource{Group: schema.FromAPIVersionAndKind(list.GroupVersion, "").Group, Resource: resource})
			}
			catalog.add(list.GroupVersion, served, preferred.Has(list.GroupVersion))
		}
	}
	catalog.Version, catalog.APIVersions = *serverVersion, sets.List(apiVersions)
	sum := sha256.Sum256([]byte(serverVersion.GitVersion + strings.Join(catalog.APIVersions, " ")))
	catalog.Fingerprint = hex.EncodeToString(sum[:8])
	return catalog, nil
}

func (c *Catalog) add(apiVersion string, served metav1.APIResource, preferred bool) {
	if strings.Contains(served.Name, "/") {
		return
	}
	kind := schema.FromAPIVersionAndKind(apiVersion, served.Kind)
	resource := Resource{
		GroupVersionResource: kind.GroupVersion().WithResource(served.Name),
		Kind:                 kind.GroupKind(),
		Namespaced:           served.Namespaced,
		Listable:             slices.Contains(served.Verbs, "list") && slices.Contains(served.Verbs, "delete"),
	}
	c.exact[kind] = resource
	_, known := c.preferred[resource.Kind]
	if known {
		c.inSeveralVersions.Insert(resource.Kind)
	}
	if preferred || !known {
		c.preferred[resource.Kind] = resource
		c.byName[resource.GroupResource().String()] = resource
	}
}

// Exact finds the resource of a kind in one version.
func (c *Catalog) Exact(kind schema.GroupVersionKind) (resource Resource, served bool) {
	resource, served = c.exact[kind]
	return resource, served
}

// Preferred finds the resource of a kind in the version that the cluster prefers.
func (c *Catalog) Preferred(kind schema.GroupKind) (resource Resource, served bool) {
	resource, served = c.preferred[kind]
	return resource, served
}

// OfCRD finds the resource that a CRD defines. Only an established CRD has one.
func (c *Catalog) OfCRD(name string) (resource Resource, served bool) {
	resource, served = c.byName[name]
	return resource, served
}

// Resources returns every resource in its preferred version.
func (c *Catalog) Resources() []Resource {
	resources := make([]Resource, 0, len(c.preferred))
	for _, resource := range c.preferred {
		resources = append(resources, resource)
	}
	return resources
}

// APIVersionsOnlyOf returns the entries of APIVersions that are gone once the matching kinds are no longer served.
func (c *Catalog) APIVersionsOnlyOf(matches func(schema.GroupVersionKind) bool) []string {
	gone, remaining := sets.New[string](), sets.New[string]()
	for kind := range c.exact {
		if apiVersion := kind.GroupVersion().String(); matches(kind) {
			gone.Insert(apiVersion, apiVersion+"/"+kind.Kind)
		} else {
			remaining.Insert(apiVersion)
		}
	}
	return sets.List(gone.Difference(remaining))
}

// Scalable reports whether the kind has the scale subresource.
func (c *Catalog) Scalable(kind schema.GroupKind) bool {
	return c.scalable.Has(c.preferred[kind].GroupResource())
}
