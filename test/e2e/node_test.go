//go:build e2e

package e2e

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/operatormanager/operator-manager/hack/process"
)

const (
	// nodeAddress is what testdata/sandbox.sh gives the node.
	nodeAddress = "10.200.0.1"
	// serviceAddress is that of the Service "kubernetes".
	serviceAddress = "10.96.0.1"
	ctr            = "ctr --address=/run/containerd/containerd.sock --namespace=k8s.io "
)

// startNode starts a cluster of one node that has no pod network. It must run in the sandbox.
func startNode(s shell) {
	pki := filepath.Join(workDir, "pki")
	identity := " --kubernetes-version=" + s.run("kubeadm version --output=short") + " --cert-dir=" + pki + " --apiserver-advertise-address=" + nodeAddress
	s.run("kubeadm init phase certs all" + identity)
	s.run("kubeadm init phase kubeconfig super-admin --apiserver-bind-port=443 --kubeconfig-dir=" + workDir + identity)
	start := func(line string) {
		words := strings.Fields(strings.NewReplacer("$PKI", pki, "$KUBECONFIG", kubeconfig()).Replace(line))
		log := filepath.Join(workDir, words[0]+".log")
		started, err := process.Start(process.Spec{Path: words[0], Args: words[1:], Env: []string{"PATH=" + os.Getenv("PATH")}, LogPath: log})
		require.NoError(s.t, err)
		s.t.Cleanup(func() {
			started.Kill()
			if s.t.Failed() {
				s.t.Logf("%s ends:\n%s", words[0], s.run("tail --lines=8", log))
			}
		})
	}

	start("containerd --config=testdata/containerd.toml")
	start("etcd --data-dir=/var/lib/etcd --unsafe-no-fsync --experimental-watch-progress-notify-interval=1s")
	start(`kube-apiserver --etcd-servers=http://127.0.0.1:2379 --secure-port=443 --advertise-address=` + nodeAddress + `
		--service-cluster-ip-range=10.96.0.0/16 --authorization-mode=RBAC --kubelet-preferred-address-types=InternalIP
		--tls-cert-file=$PKI/apiserver.crt --tls-private-key-file=$PKI/apiserver.key --client-ca-file=$PKI/ca.crt
		--service-account-issuer=https://kubernetes.default.svc --service-account-key-file=$PKI/sa.pub --service-account-signing-key-file=$PKI/sa.key
		--enable-aggregator-routing --proxy-client-cert-file=$PKI/front-proxy-client.crt --proxy-client-key-file=$PKI/front-proxy-client.key
		--requestheader-client-ca-file=$PKI/front-proxy-ca.crt --requestheader-allowed-names=front-proxy-client
		--requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group --requestheader-extra-headers-prefix=X-Remote-Extra-`)
	s.await("ok", "kubectl get --raw=/readyz")
	start(`kube-controller-manager --kubeconfig=$KUBECONFIG --leader-elect=false --secure-port=0 --root-ca-file=$PKI/ca.crt
		--service-account-private-key-file=$PKI/sa.key --flex-volume-plugin-dir=/var/lib/volume-plugins`)
	start("kube-scheduler --kubeconfig=$KUBECONFIG --leader-elect=false --secure-port=0")
	s.await("Server", ctr+"version")
	for _, image := range []string{managerImage, sampleImage, standbyImage, etcdImage} {
		s.run(ctr+"images import", archiveOf(image))
	}
	// Between the kubelet's end and containerd's. Killed with the sandbox, containers would leave their cgroups behind.
	s.t.Cleanup(func() {
		for task := range strings.FieldsSeq(s.run(ctr + "tasks list --quiet")) {
			_, _ = s.try(ctr+"tasks delete --force", task)
		}
	})
	start("kubelet --config=testdata/kubelet.yaml --kubeconfig=$KUBECONFIG --node-ip=" + nodeAddress)
	s.await("cni plugin not initialized", "kubectl get node node --output=yaml")
}

// routeServiceAddress does the one thing that these pods need of kube-proxy.
func routeServiceAddress(s shell) { s.run("ip address add " + serviceAddress + "/32 dev lo") }

// provideVolume does what a storage provisioner would.
func provideVolume(s shell) {
	s.run("install --directory --owner=65532 /var/lib/volume")
	s.run("kubectl create --filename", s.file("volume.yaml", `{apiVersion: v1, kind: PersistentVolume, metadata: {name: volume},
  spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /var/lib/volume}}}`))
}

// resolveJournal does what the cluster's DNS and kube-proxy would: it leads the name of etcd's Service to its endpoint.
func resolveJournal(s shell) {
	const endpoint = "kubectl get endpointslices --namespace=operator-manager --selector=kubernetes.io/service-name=operator-manager-etcd --output=jsonpath={..addresses[0]}"
	s.await(`^[\d.]+$`, endpoint)
	s.run("kubectl patch deployment operator-manager --namespace=operator-manager --patch",
		`{"spec":{"template":{"spec":{"hostAliases":[{"ip":"`+s.run(endpoint)+`","hostnames":["operator-manager-etcd.operator-manager.svc"]}]}}}}`)
	s.run("kubectl rollout status deployment/operator-manager --namespace=operator-manager --timeout=5m")
}

// serveCharts serves a folder to the node, and gives its URL and the file of the private CA behind it.
func serveCharts(s shell, dir string) (url, caFile string) {
	chain, key, err := cert.GenerateSelfSignedCertKey(nodeAddress, nil, nil)
	require.NoError(s.t, err)
	pair, err := tls.X509KeyPair(chain, key)
	require.NoError(s.t, err)
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", nodeAddress+":0")
	require.NoError(s.t, err)
	server := &httptest.Server{
		Listener: listener, Config: &http.Server{Handler: http.FileServer(http.Dir(dir))}, TLS: &tls.Config{Certificates: []tls.Certificate{pair}},
	}
	server.StartTLS()
	s.t.Cleanup(server.Close)
	return server.URL, s.file("charts-ca.crt", string(chain))
}

// useKind loads the images into a cluster that has its network already.
func useKind(s shell) {
	s.file(filepath.Base(kubeconfig()), s.run("kind get kubeconfig --name", kindCluster))
	for image := range programs {
		s.run("kind load image-archive --name", kindCluster, archiveOf(image))
	}
}
