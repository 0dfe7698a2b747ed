// Package rollouts reads and writes OperatorRollout objects.
package rollouts

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

// Resource is the API resource of roll-outs.
var Resource = v1.GroupVersion.WithResource("operatorrollouts")

// Client is the typed client for roll-outs.
type Client = *gentype.ClientWithList[*v1.OperatorRollout, *v1.OperatorRolloutList]

// NewClient returns a client that shares the cluster's connections.
func NewClient(cluster *kube.Cluster) (Client, error) {
	return kube.NewTypedClient(cluster, Resource, v1.AddToScheme,
		func() *v1.OperatorRollout { return &v1.OperatorRollout{} }, func() *v1.OperatorRolloutList { return &v1.OperatorRolloutList{} })
}

// NamespacesAnnotation is where a hub notes its --fleet-namespace flags for the plugin, on the roll-outs' CRD.
const NamespacesAnnotation = v1.Group + "/fleet-namespaces"

// SetStatus replaces the status. It fails if the roll-out has changed, because the decision would be about an old one.
func SetStatus(ctx context.Context, client Client, rollout *v1.OperatorRollout, status *v1.OperatorRolloutStatus) (*v1.OperatorRollout, error) {
	next := *rollout
	next.Status = *status
	return client.UpdateStatus(ctx, &next, metav1.UpdateOptions{FieldManager: ownership.FieldManager})
}
