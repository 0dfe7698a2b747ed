package chaos

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatormanager/operator-manager/hack/process"
	h "github.com/operatormanager/operator-manager/test/harness"
)

// managers keeps replicas of the manager running, as a kubelet would. Each process has a token of its own, by which the
// proxy knows it.
type managers struct {
	env   *h.Env
	proxy *proxy
	dir   string

	mu       sync.Mutex
	replicas map[string]replica
	// broken is why a replica could not be started again.
	broken error
}

type replica struct {
	*process.Process
	kubeconfig string
}

// replace ends all replicas, and starts new ones.
func (m *managers) replace(ctx context.Context, count int, flags ...string) error {
	m.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range count {
		kubeconfig := filepath.Join(m.dir, fmt.Sprint("kubeconfig-", i))
		token, err := m.issueToken(kubeconfig)
		if err != nil {
			return err
		}
		if err := m.env.StartManager(ctx, append([]string{"--kubeconfig=" + kubeconfig}, flags...)...); err != nil {
			return err
		}
		m.replicas[token] = replica{m.env.Manager, kubeconfig}
	}
	return nil
}

func (m *managers) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for token, replica := range m.replicas {
		m.proxy.silenced.Store(token, true)
		replica.Kill()
	}
	m.replicas = map[string]replica{}
}

// crash kills a replica, and starts it again.
func (m *managers) crash(token string) {
	m.proxy.silenced.Store(token, true)
	m.restart(token, (*process.Process).Kill)
}

// roll asks a replica to stop, and starts it again once it has.
func (m *managers) roll(token string) {
	m.restart(token, func(p *process.Process) { p.Terminate(time.Minute) })
}

func (m *managers) restart(token string, end func(*process.Process)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old, found := m.replicas[token]
	if !found {
		return
	}
	end(old.Process)
	delete(m.replicas, token)
	token, err := m.issueToken(old.kubeconfig)
	if err == nil {
		if old.Process, err = old.Again(); err == nil {
			m.replicas[token] = old
		}
	}
	m.broken = errors.Join(m.broken, err)
}

// running fails if a manager has ended by itself.
func (m *managers) running() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, replica := range m.replicas {
		select {
		case <-replica.Exited():
			return fmt.Errorf("a manager has ended by itself: %s", lastLines(m.env.Log(), "", 60))
		default:
		}
	}
	return m.broken
}

func (m *managers) issueToken(kubeconfig string) (string, error) {
	const name = "proxy"
	token := rand.Text()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.proxy.Certificate().Raw})
	return token, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: m.proxy.URL, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, kubeconfig)
}

// lastLines gives the last lines of a log that hold the word.
func lastLines(log, word string, count int) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(log)), func(line string) bool { return !strings.Contains(line, word) })
	return strings.Join(lines[max(0, len(lines)-count):], "")
}
