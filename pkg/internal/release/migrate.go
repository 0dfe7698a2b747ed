package release

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/cluster"
	"github.com/operatormanager/operator-manager/pkg/internal/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/record"
)

// migrationSlice is how long a migration keeps its worker before it lets others have a turn.
const migrationSlice = 10 * time.Second

// migration rewrites the instances of one CRD, so that all are stored in one version and the others can go.
type migration struct {
	*Release
	crd.Retirement
	// reason is that of a failure.
	reason string
	// cursor is the next page, and advanced is told whenever it has moved.
	cursor   string
	advanced func(cursor string) error
}

// retire migrates the CRDs whose versions the revision changes. It is the last step, because there is no way back from it.
func (a *attempt) retire(ctx context.Context) error {
	if len(a.revision.Note.Retire) > 0 && a.progress.Phase != record.PhaseMigration {
		a.progress.Phase = record.PhaseMigration
		if err := a.save(ctx); err != nil {
			return err
		}
	}
	for _, retirement := range a.revision.Note.Retire {
		m := &migration{Release: a.Release, Retirement: retirement, reason: v1.ReasonApplyFailed, advanced: func(cursor string) error {
			// The timeout is for a migration that stands still, not for one that has much to do.
			a.progress.Cursor, a.progress.Started = record.Cursor{CRD: retirement.Name, Page: cursor}, time.Now()
			return a.save(ctx)
		}}
		if a.progress.Cursor.CRD == retirement.Name {
			m.cursor = a.progress.Cursor.Page
		}
		if err := m.run(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// run does what is still to do. conversion, if set, replaces the CRD's in the end.
func (m *migration) run(ctx context.Context, conversion *conversionPatch) error {
	live, err := m.Cluster.GetCRD(ctx, m.Name)
	if live == nil {
		return m.explain(err, "read")
	}
	switch {
	case crd.Storage(live) != m.Storage:
		err = m.patch(ctx, live, crdPatch{Spec: &crdSpecPatch{Versions: crd.WithStorage(live.Spec.Versions, m.Storage)}})
	case !crd.StoredOnlyAs(live, m.Storage):
		if err = m.rewriteAll(ctx, live); err == nil {
			err = m.patch(ctx, live, crdPatch{Status: &crdStatusPatch{StoredVersions: []string{m.Storage}}}, "status")
		}
	case conversion != nil || !equality.Semantic.DeepEqual(m.Finish(live.Spec.Versions), live.Spec.Versions):
		return m.patch(ctx, live, crdPatch{Spec: &crdSpecPatch{Versions: m.Finish(live.Spec.Versions), Conversion: conversion}})
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return m.run(ctx, conversion)
}

func (m *migration) rewriteAll(ctx context.Context, live *apiextensionsv1.CustomResourceDefinition) error {
	resource := cluster.ResourceOf(live, crd.Readable(live))
	if stores, err := m.Cluster.APIs.Stores(ctx, resource, m.Storage); err != nil {
		return m.explain(err, "read")
	} else if !stores {
		return cause.Poll("the API server to store %s as %s.", m.Name, m.Storage)
	}
	for started := time.Now(); time.Since(started) < migrationSlice; {
		instances, next, err := m.Cluster.Page(ctx, resource, m.cursor)
		if err != nil {
			return m.explain(err, "list the instances of")
		}
		err = inParallel(instances, func(instance unstructured.Unstructured) error { return m.rewrite(ctx, resource, &instance) })
		if err != nil || next == "" {
			return err
		}
		m.cursor = next
		if err := m.advanced(next); err != nil {
			return err
		}
	}
	return cause.Poll("the instances of %s to be stored as %s.", m.Name, m.Storage)
}

// rewrite has the API server store an instance again. Managed fields that name a version which is about to go are moved
// to the one that stays, or every later server-side apply of the instance would fail.
func (m *migration) rewrite(ctx context.Context, resource cluster.Resource, instance *unstructured.Unstructured) error {
	var patch cluster.MetadataPatch
	entries := instance.GetManagedFields()
	for i, entry := range entries {
		if slices.ContainsFunc(m.Drop, func(version string) bool { return entry.APIVersion == resource.Group+"/"+version }) {
			entries[i].APIVersion = resource.Group + "/" + m.Storage
			patch = cluster.MetadataPatch{ResourceVersion: instance.GetResourceVersion(), ManagedFields: entries}
		}
	}
	err := m.Cluster.PatchAt(ctx, resource, instance, patch.Encode())
	if cluster.Conflicts(err) {
		// Its operator has written it since the page was read.
		if instance, err = m.Cluster.Dynamic(resource, instance.GetNamespace()).Get(ctx, instance.GetName(), metav1.GetOptions{}); err == nil {
			return m.rewrite(ctx, resource, instance)
		}
		return err
	}
	return cluster.Explain(err, m.reason, "store as "+m.Storage, manifest.RefOf(instance))
}

type crdPatch struct {
	Metadata cluster.MetadataPatch `json:"metadata"`
	Spec     *crdSpecPatch         `json:"spec,omitempty"`
	Status   *crdStatusPatch       `json:"status,omitempty"`
}

type crdSpecPatch struct {
	Versions   []apiextensionsv1.CustomResourceDefinitionVersion `json:"versions"`
	Conversion *conversionPatch                                  `json:"conversion,omitempty"`
}

// conversionPatch sends a nil webhook as null, which removes it.
type conversionPatch struct {
	Strategy apiextensionsv1.ConversionStrategyType `json:"strategy"`
	Webhook  *apiextensionsv1.WebhookConversion     `json:"webhook"`
}

type crdStatusPatch struct {
	StoredVersions []string `json:"storedVersions"`
}

func (m *migration) patch(ctx context.Context, live *apiextensionsv1.CustomResourceDefinition, patch crdPatch, subresource ...string) error {
	patch.Metadata.ResourceVersion = live.ResourceVersion
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	definitions, _ := m.Cluster.APIs.Catalog().Preferred(manifest.CRD)
	return m.explain(m.Cluster.PatchAt(ctx, definitions, live, encoded, subresource...), "change the versions of")
}

func (m *migration) explain(err error, verb string) error {
	return cluster.Explain(err, m.reason, verb, crdRef(m.Name))
}

// detachCRDs frees each CRD that stays from a conversion webhook that goes. Its instances are brought into one version,
// which alone is served from then on, so that they stay readable and their namespaces can be deleted.
func (u *uninstall) detachCRDs(ctx context.Context) error {
	going := u.plan.Rest.Refs()
	for _, c := range u.crds {
		if c.Stays(u.policy) == "" || u.detached.Has(c.Name) {
			continue
		}
		live, err := u.Cluster.GetCRD(ctx, c.Name)
		if err != nil {
			return cluster.Explain(err, v1.ReasonDeletionBlocked, "read", crdRef(c.Name))
		}
		if live != nil && going.Has(crd.WebhookService(live)) {
			m := &migration{
				Release: u.Release, Retirement: crd.Detachment(live), reason: v1.ReasonDeletionBlocked,
				cursor: u.cursors[c.Name], advanced: func(cursor string) error { u.cursors[c.Name] = cursor; return nil },
			}
			if err := m.run(ctx, &conversionPatch{Strategy: apiextensionsv1.NoneConverter}); err != nil {
				return err
			}
			u.warn(eventKept, "%s stays without its conversion webhook, and serves only %s until the operator is installed again.", crdRef(c.Name), m.Storage)
		}
		u.detached.Insert(c.Name)
	}
	return nil
}
