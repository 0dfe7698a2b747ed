// Package kube holds the generic access to one cluster: clients, API discovery, shared watches and the classification of API
// errors. Code that reads or writes Operator objects does not belong here.
package kube

import (
	"context"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/operatormanager/operator-manager/pkg/internal/kube/watchcache"
)

// Cluster holds the clients and the watches that all releases share.
type Cluster struct {
	Client     *Client
	Clock      clock.PassiveClock
	Core       corev1client.CoreV1Interface
	APIs       *APIs
	Namespaces *Namespaces
	Workloads  *Workloads
	Released   *Released
	DataOwners *DataOwners
	Configs    *ConfigReader

	// lifetime is the context that stops the watches.
	lifetime     context.Context
	observer     Observer
	config       *rest.Config
	httpClient   *http.Client
	reachability reachability
}

// New creates the clients without sending a request. Watches start on first use, and stop when ctx is cancelled.
func New(ctx context.Context, config *rest.Config, clock clock.PassiveClock) (*Cluster, error) {
	c := &Cluster{Clock: clock, lifetime: ctx, observer: noObserver{}}
	c.reachability.clock, c.reachability.probe = clock, c.probe
	c.reachability.noteOutage()
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return outageDetector{writeLogger{next}, &c.reachability}
	})
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}

	c.Client, c.config, c.httpClient = &Client{}, config, httpClient
	if c.Client.metadata, err = metadata.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if c.Client.dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if c.Core, err = corev1client.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}

	c.APIs = newAPIs(ctx, c, discoveryClient)
	c.Namespaces = newNamespaces(ctx, c)
	c.Workloads = newWorkloads(ctx, c)
	c.Configs = newConfigReader(ctx, c)
	c.DataOwners = newDataOwners(ctx, c)
	c.Released = &Released{cluster: c, watches: map[schema.GroupKind]releasedWatch{}}
	c.Client.apis, c.Client.workloads, c.Client.released = c.APIs, c.Workloads, c.Released
	return c, nil
}

// Sync waits for the caches that every reconcile reads.
func (c *Cluster) Sync(ctx context.Context) error {
	for _, sync := range []func(context.Context) error{c.Namespaces.Sync, c.APIs.sync} {
		if err := sync(ctx); err != nil {
			return err
		}
	}
	c.DataOwners.start(ctx)
	// The time spent starting, or waiting for the leader lease, must not count against a release's timeout.
	c.reachability.noteOutage()
	return nil
}

// ReachableSince returns when the manager started, or when the control plane was last down or hanging. Time before that does
// not count against a release's timeout.
func (c *Cluster) ReachableSince() time.Time { return c.reachability.since() }

// CheckReachable probes the control plane, so that ReachableSince accounts for a hang in progress. It returns within seconds.
func (c *Cluster) CheckReachable(ctx context.Context) { c.reachability.check(ctx) }

func (c *Cluster) probe() error {
	_, err := c.Core.Namespaces().Get(c.lifetime, metav1.NamespaceDefault, metav1.GetOptions{})
	return err
}

const (
	// HelmRecordType is the type of Helm's records, the Secrets that each store one revision of a release.
	HelmRecordType = "helm.sh/release.v1"
	// notHelmRecords is a field selector that excludes Helm's records, which have their own watch.
	notHelmRecords = "type!=" + HelmRecordType
)

// WatchMetadata returns a watchcache source for the metadata of a resource in all namespaces.
func (c *Client) WatchMetadata(resource schema.GroupVersionResource, selector watchcache.Selector) cache.ListerWatcherWithContext {
	client := c.metadata.Resource(resource)
	return watchcache.ListWatch(client.List, client.Watch, selector)
}
