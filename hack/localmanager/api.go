package localmanager

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1 "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatormanager/operator-manager/hack/localcluster"
	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
)

// The Service through which a local cluster reaches the discovery API.
const (
	ServiceNamespace = metav1.NamespaceSystem
	ServiceName      = "operator-manager"
)

// API is the way from a local cluster to a manager's discovery API.
type API struct {
	// Address is the manager's own HOST:PORT.
	Address string
	// Args make the manager serve there, and register itself.
	Args []string
}

// ExposeAPI does what the manager's chart does for the discovery API, with a Service that leads to a loopback port.
func ExposeAPI(ctx context.Context, cluster *localcluster.Cluster) (API, error) {
	address, err := cluster.ReserveAddress(ctx)
	if err != nil {
		return API{}, err
	}
	client, err := kubernetes.NewForConfig(cluster.Config)
	if err != nil {
		return API{}, err
	}
	const readers = ServiceName + "-discovery"
	options := metav1.ApplyOptions{FieldManager: "localmanager", Force: true}
	port := corev1.ServicePort().WithName("api").WithPort(int32(netip.MustParseAddrPort(address).Port()))
	service := corev1.Service(ServiceName, ServiceNamespace).WithSpec(corev1.ServiceSpec().WithType("ExternalName").WithExternalName("localhost").WithPorts(port))
	if _, err := client.CoreV1().Services(ServiceNamespace).Apply(ctx, service, options); err != nil {
		return API{}, err
	}
	role := rbacv1.ClusterRole(readers).WithRules(rbacv1.PolicyRule().WithAPIGroups(discoveryv1.Group).WithResources("*").WithVerbs("get", "list"))
	if _, err := client.RbacV1().ClusterRoles().Apply(ctx, role, options); err != nil {
		return API{}, err
	}
	binding := rbacv1.ClusterRoleBinding(readers).
		WithRoleRef(rbacv1.RoleRef().WithKind("ClusterRole").WithName(readers)).
		WithSubjects(rbacv1.Subject().WithKind("Group").WithName("system:authenticated"))
	_, err = client.RbacV1().ClusterRoleBindings().Apply(ctx, binding, options)
	return API{Address: address, Args: []string{"--api-bind-address=" + address, "--api-service=" + ServiceNamespace + "/" + ServiceName}}, err
}

// AwaitAPI returns once the cluster's aggregation layer answers for the discovery API.
func AwaitAPI(ctx context.Context, cluster *localcluster.Cluster) error {
	client, err := kubernetes.NewForConfig(cluster.Config)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = client.RESTClient().Get().AbsPath(discoveryv1.ExplainPath).Param("kind", "Operator").MaxRetries(0).Do(ctx).Error()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the discovery API: %w (%w)", err, last)
	}
	return nil
}
