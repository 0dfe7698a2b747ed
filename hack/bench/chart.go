package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/operatormanager/operator-manager/hack/tools"
)

// versionLabel is on every object of the chart.
const versionLabel = "bench.test/version"

// chart is one version of the chart in ./chart.
type chart struct {
	version, archive, url string
	// chained makes each release depend on the one before it.
	chained bool
}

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

// publishCharts packages two versions of the chart, and serves them on loopback.
func (a *arena) publishCharts(ctx context.Context) error {
	root, err := tools.ModuleRoot()
	if err != nil {
		return err
	}
	archives := filepath.Join(a.dir, "charts")
	server := httptest.NewServer(http.FileServer(http.Dir(archives)))
	a.onClose(server.Close)
	a.chartServer = server.URL
	for version, published := range map[string]*chart{"1.0.0": &a.older, "1.1.0": &a.newer} {
		source := filepath.Join(root, "hack", "bench", "chart")
		if _, err := a.cluster.Run(ctx, tools.Helm3, "package", source, "--version", version, "--destination", archives); err != nil {
			return err
		}
		file := "bench-" + version + ".tgz"
		*published = chart{version: version, archive: filepath.Join(archives, file), url: server.URL + "/" + file}
	}
	return nil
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
