package chaos

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// objects are those of one run as etcd stores them, by a name such as "Deployment $ID/operator".
type objects map[string]*unstructured.Unstructured

// change is one write to etcd. After a deletion, object is the last state.
type change struct {
	name             string
	object           *unstructured.Unstructured
	created, deleted bool
}

// ends says whether the object has gone, or is bound to.
func (c change) ends() bool { return c.deleted || c.object.GetDeletionTimestamp() != nil }

// ledger follows a run's objects in etcd itself. Unlike the API server's watches, that gives the changes of all kinds
// in the one order in which they happened, and goes on while the API server is away.
type ledger struct {
	etcd *clientv3.Client
	id   string
	// observe hears of each change, with all objects as they are after it.
	observe func(change, objects)

	mu        sync.Mutex
	objects   objects
	names     map[string]string
	revision  int64
	changedAt time.Time
	broken    error
}

// follow starts a ledger, which ends with ctx.
func follow(ctx context.Context, etcd *clientv3.Client, id string, observe func(change, objects)) (*ledger, error) {
	l := &ledger{etcd: etcd, id: id, observe: observe, objects: objects{}, names: map[string]string{}}
	var err error
	if l.revision, err = l.newest(ctx); err != nil {
		return nil, err
	}
	responses := etcd.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(l.revision+1))
	go func() {
		for response := range responses {
			l.mu.Lock()
			for _, event := range response.Events {
				l.enter(event)
			}
			if err := response.Err(); err != nil {
				l.broken = fmt.Errorf("watching etcd: %w", err)
			}
			l.mu.Unlock()
		}
	}()
	return l, nil
}

func (l *ledger) enter(event *clientv3.Event) {
	l.revision = event.Kv.ModRevision
	key := string(event.Kv.Key)
	if !strings.Contains(key, l.id) || strings.HasPrefix(key, "/registry/events/") {
		return
	}
	c := change{name: l.names[key], created: event.IsCreate(), deleted: event.Type == clientv3.EventTypeDelete}
	if c.deleted {
		c.object = l.objects[c.name]
		delete(l.objects, c.name)
	} else {
		content, _ := decode(event.Kv.Value).(map[string]any)
		c.object = &unstructured.Unstructured{Object: content}
		c.name = c.object.GetKind() + " " + strings.ReplaceAll(path.Join(c.object.GetNamespace(), c.object.GetName()), l.id, "$ID")
		l.names[key], l.objects[c.name] = c.name, c.object
	}
	l.changedAt = time.Now()
	l.observe(c, l.objects)
}

func (l *ledger) newest(ctx context.Context) (int64, error) {
	response, err := l.etcd.Get(ctx, "any", clientv3.WithCountOnly())
	if err != nil {
		return 0, err
	}
	return response.Header.Revision, nil
}

// reached fails until the ledger has the changes up to that revision of etcd.
func (l *ledger) reached(revision int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken == nil && l.revision < revision {
		return fmt.Errorf("etcd is at revision %d, and its watch at %d", revision, l.revision)
	}
	return l.broken
}

// read gives the objects, which are shared, and the time since the last change.
func (l *ledger) read() (objects, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.objects), time.Since(l.changedAt)
}
