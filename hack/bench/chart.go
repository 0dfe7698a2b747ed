package main

import (
	"context"
	"fmt"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// versionLabel is on every object of charts/bench.
const versionLabel = "bench.test/version"

// chart is an archive on the arena's server.
type chart struct{ name, version, archive, url string }

// chartKind says where the objects of one kind live.
type chartKind struct {
	resource  schema.GroupVersionResource
	namespace string
}

var chartKinds = map[string]chartKind{
	"ServiceAccount":     {schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}, namespace},
	"ConfigMap":          {schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, namespace},
	"Secret":             {schema.GroupVersionResource{Version: "v1", Resource: "secrets"}, namespace},
	"Service":            {schema.GroupVersionResource{Version: "v1", Resource: "services"}, namespace},
	"Deployment":         {schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}, namespace},
	"ClusterRole":        {schema.GroupVersionResource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"}, ""},
	"ClusterRoleBinding": {schema.GroupVersionResource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterrolebindings"}, ""},
}

func (k chartKind) in(client dynamic.Interface) dynamic.ResourceInterface {
	return client.Resource(k.resource).Namespace(k.namespace)
}

// archives is the folder that the arena serves.
func (a *arena) archives() string { return filepath.Join(a.dir, "charts") }

func (a *arena) chart(name, version string) chart {
	file := name + "-" + version + ".tgz"
	return chart{name: name, version: version, archive: filepath.Join(a.archives(), file), url: a.chartServer + "/" + file}
}

// publish serves a chart of ./charts in the given version.
func (a *arena) publish(ctx context.Context, name, version string) (chart, error) {
	root, err := tools.ModuleRoot()
	if err == nil {
		_, err = a.cluster.Run(ctx, tools.Helm3, "package", filepath.Join(root, "hack", "bench", "charts", name), "--version", version, "--destination", a.archives())
	}
	return a.chart(name, version), err
}

// expectObjects keeps a contender from winning by leaving work undone.
func (a *arena) expectObjects(ctx context.Context, selector string, want int) error {
	for name, kind := range chartKinds {
		list, err := kind.in(a.admin).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return err
		}
		if len(list.Items) != want {
			return fmt.Errorf("it reported success, but %d objects of kind %s match %s, not %d", len(list.Items), name, selector, want)
		}
	}
	return nil
}
