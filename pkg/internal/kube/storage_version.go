package kube

import (
	"context"

	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
)

// ForWriting returns the version of a resource in which to patch or delete an object. Even a change of the metadata stores the
// whole object again, and would lose the fields of a custom resource that the request's version lacks. So that is the storage version.
func (c *Client) ForWriting(ctx context.Context, resource Resource) (Resource, error) {
	catalog := c.apis.Catalog()
	if !catalog.inSeveralVersions.Has(resource.Kind) || !c.apis.IsCustom(resource.Kind) {
		return resource, nil
	}
	known, _ := catalog.storage.Load(resource.Kind)
	if storage, found := known.(Resource); found {
		return storage, nil
	}
	// A release's own account may not read CRDs.
	definition, err := c.apis.cluster.Client.GetCRD(ctx, resource.GroupResource().String())
	if definition == nil || crd.ReadVersion(definition) == "" {
		return resource, err
	}
	resource = ResourceOf(definition, crd.ReadVersion(definition))
	catalog.storage.Store(resource.Kind, resource)
	return resource, nil
}
