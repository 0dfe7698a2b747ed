// Package operators caches and writes Operator objects, maintains their markers, and maps changes in the cluster to the
// Operators that need a reconcile.
package operators

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/kube/watchcache"
)

// maxOwnCRDAge limits how stale CRDDeleted can be, and so how late an ongoing deletion learns that the manager is being removed.
const maxOwnCRDAge = time.Second

// Client is the typed client for Operators.
type Client = *gentype.ClientWithList[*v1.Operator, *v1.OperatorList]

// NewClient returns a client that shares the cluster's connections.
func NewClient(cluster *kube.Cluster) (Client, error) {
	return kube.NewTypedClient(cluster, v1.GroupVersion.WithResource("operators"), v1.AddToScheme,
		func() *v1.Operator { return &v1.Operator{} }, func() *v1.OperatorList { return &v1.OperatorList{} })
}

// Store caches all Operators, and writes their status and metadata.
type Store struct {
	// OnEdit, if set before the first Sync, is called for each new generation and each deletion.
	OnEdit func(name string)

	cluster *kube.Cluster
	client  Client
	cache   *watchcache.Cache[*v1.Operator, *v1.Operator]
	enqueue func(name string)
	ownCRD  kube.SharedRead[bool]
}

// NewStore returns a store whose watch ends with ctx. It calls enqueue with the name of each Operator that needs a reconcile.
func NewStore(ctx context.Context, cluster *kube.Cluster, enqueue func(name string)) (*Store, error) {
	client, err := NewClient(cluster)
	if err != nil {
		return nil, err
	}
	s := &Store{cluster: cluster, client: client, enqueue: enqueue}
	s.cache = watchcache.New(ctx, watchcache.Options[*v1.Operator, *v1.Operator]{
		Name:   "Operators",
		Source: watchcache.ListWatch(client.List, client.Watch, watchcache.Selector{}),
		Trim: func(operator *v1.Operator) *v1.Operator {
			operator.ManagedFields = nil
			return operator
		},
		Index:    indexKeys,
		OnChange: s.changed,
	})
	return s, nil
}

// Sync starts the watch, and waits for its first list.
func (s *Store) Sync(ctx context.Context) error { return s.cache.Sync(ctx) }

// Snapshot is Sync for a short-lived reader: it lists the Operators once, and watches nothing.
func (s *Store) Snapshot(ctx context.Context) error {
	list, err := s.client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range list.Items {
		s.cache.Assume(&list.Items[i])
	}
	return nil
}

// Assume adds an Operator to a snapshot, as if it had been applied.
func (s *Store) Assume(operator *v1.Operator) {
	operator = operator.DeepCopy()
	// The cache needs a resourceVersion, which an Operator that does not exist yet lacks.
	operator.ResourceVersion = cmp.Or(operator.ResourceVersion, "1")
	s.cache.Assume(operator)
}

// AssumeGone removes an Operator from a snapshot, as if it had been deleted.
func (s *Store) AssumeGone(operator *v1.Operator) { s.cache.Forget("", operator.Name, operator.UID) }

// Get returns an Operator from the cache. It is shared: do not modify it.
func (s *Store) Get(name string) (operator *v1.Operator, found bool) { return s.cache.Get("", name) }

// All returns every Operator in the cache, in no particular order.
func (s *Store) All() []*v1.Operator { return s.cache.All() }

// Client returns the typed client.
func (s *Store) Client() Client { return s.client }

// CRDDeleted reports whether the manager's own CRD is terminating or gone. The answer comes from an API server read made after the cache
// saw the named Operator's deletion. The CRD is expensive to read, so Operators that are deleted together share one read.
func (s *Store) CRDDeleted(ctx context.Context, operator string) (bool, error) {
	return s.ownCRD.Recent(s.cache.ObservedAt("", operator), maxOwnCRDAge, func() (bool, error) {
		live, err := s.cluster.Client.Get(ctx, crd.Ref(manifest.OperatorCRD))
		return live == nil || live.DeletionTimestamp != nil, err
	})
}

// Live reads the Operator from the API server.
func (s *Store) Live(ctx context.Context, name string) (*v1.Operator, error) {
	return s.client.Get(ctx, name, metav1.GetOptions{})
}

// SetStatus replaces the status. It has no resourceVersion precondition, so that a concurrent edit of the spec cannot lose an outcome.
func (s *Store) SetStatus(ctx context.Context, operator *v1.Operator, status *v1.OperatorStatus) error {
	type operation[T any] struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value T      `json:"value"`
	}
	patch, err := json.Marshal([]any{
		operation[types.UID]{"test", "/metadata/uid", operator.UID},
		operation[*v1.OperatorStatus]{"add", "/status", status},
	})
	if err != nil {
		return err
	}
	_, err = s.patch(ctx, operator, types.JSONPatchType, patch, "status")
	return err
}

// Patch changes the Operator's metadata, and returns the updated Operator.
func (s *Store) Patch(ctx context.Context, operator *v1.Operator, change kube.MetadataPatch) (*v1.Operator, error) {
	return s.patch(ctx, operator, types.MergePatchType, change.Encode())
}

func (s *Store) patch(ctx context.Context, operator *v1.Operator, kind types.PatchType, patch []byte, subresource ...string) (*v1.Operator, error) {
	written, err := s.client.Patch(ctx, operator.Name, kind, patch, metav1.PatchOptions{FieldManager: ownership.FieldManager}, subresource...)
	if err != nil {
		return nil, err
	}
	s.cache.Assume(written)
	// The response may contain an edit that the watch has not delivered yet. The watch event will then look unchanged, so report it here.
	if written.Generation != operator.Generation || !maps.Equal(written.Annotations, operator.Annotations) {
		s.changed(watchcache.Change[*v1.Operator]{Old: operator, New: written})
	} else if concernsRelated(&operator.Status, &written.Status) {
		s.enqueueRelated(operator, written)
	}
	return written, nil
}
