package node

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatormanager/operator-manager/hack/process"
)

const (
	// maxGracePeriod keeps a program that ignores SIGTERM from holding up a test.
	maxGracePeriod = 5 * time.Second
	restartDelay   = time.Second
	// tokenLifetime is long because, unlike a kubelet, the stand-in renews no tokens.
	tokenLifetime = 365 * 24 * time.Hour
)

// podPrograms holds a pod's processes by container name. The queue gives a pod to one worker at a time.
type podPrograms map[string]*process.Process

// startPrograms starts those of a pod's programs that are not running.
func (n *Node) startPrograms(ctx context.Context, pod *corev1.Pod) error {
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		executable, ok := n.options.Programs[container.Image]
		if !ok {
			continue
		}
		programs := n.programsOf(pod.UID)
		if isRunning(programs[container.Name]) {
			continue
		}
		started, err := n.startProgram(ctx, pod, container, executable)
		if err != nil {
			return fmt.Errorf("starting %s for pod %s/%s: %w", executable, pod.Namespace, pod.Name, err)
		}
		programs[container.Name] = started
		go func() {
			<-started.Exited()
			n.queue.AddAfter(pod.UID, restartDelay)
		}()
	}
	return nil
}

func (n *Node) startProgram(ctx context.Context, pod *corev1.Pod, container *corev1.Container, executable string) (*process.Process, error) {
	token, err := n.client.ServiceAccounts(pod.Namespace).CreateToken(ctx, pod.Spec.ServiceAccountName,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: new(int64(tokenLifetime.Seconds())),
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
		}}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	stem := filepath.Join(n.options.Dir, pod.Namespace+"_"+pod.Name+"_"+container.Name)
	if err := n.options.WriteKubeconfig(stem+".kubeconfig", pod.Namespace, token.Status.Token); err != nil {
		return nil, err
	}
	env := []string{"KUBECONFIG=" + stem + ".kubeconfig"}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return process.Start(process.Spec{Path: executable, Args: container.Args, Env: env, LogPath: stem + ".log"})
}

func (n *Node) programsOf(uid types.UID) podPrograms {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.programs[uid] == nil {
		n.programs[uid] = podPrograms{}
	}
	return n.programs[uid]
}

func (n *Node) stopPrograms(uid types.UID, grace time.Duration) {
	n.mutex.Lock()
	programs := n.programs[uid]
	delete(n.programs, uid)
	n.mutex.Unlock()
	for _, program := range programs {
		program.Terminate(grace)
	}
}

func isRunning(program *process.Process) bool {
	if program == nil {
		return false
	}
	select {
	case <-program.Exited():
		return false
	default:
		return true
	}
}
