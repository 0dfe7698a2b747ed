package node

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotation that steers a pod, and its values. Package localcluster describes them.
const (
	StateAnnotation = "localcluster.test/state"
	StateWaiting    = "Waiting"
	StateFailed     = "Failed"
)

// simulate gives a pod the status that a kubelet would report. Doing it again changes nothing.
func simulate(pod *corev1.Pod, now metav1.Time) {
	status := &pod.Status
	if status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed {
		return
	}
	if status.StartTime == nil {
		status.StartTime = &now
	}
	status.HostIP, status.HostIPs = address, []corev1.HostIP{{IP: address}}
	status.PodIP, status.PodIPs = address, []corev1.PodIP{{IP: address}}

	var state corev1.ContainerState
	status.Phase, state = outcome(pod)
	status.InitContainerStatuses = containerStatuses(pod.Spec.InitContainers, exited(pod, 0, "Completed"))
	status.ContainerStatuses = containerStatuses(pod.Spec.Containers, state)

	ready := state.Running != nil
	setCondition(status, corev1.PodInitialized, true, now)
	setCondition(status, corev1.ContainersReady, ready, now)
	setCondition(status, corev1.PodReady, ready, now)
}

func outcome(pod *corev1.Pod) (corev1.PodPhase, corev1.ContainerState) {
	runsToCompletion := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	switch steered := pod.Annotations[StateAnnotation]; {
	case steered == StateWaiting:
		// The phase stays: a pod that has run never returns to Pending.
		return pod.Status.Phase, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
			Reason: "ImagePullBackOff", Message: "Back-off pulling image",
		}}
	case steered == StateFailed && runsToCompletion:
		return corev1.PodFailed, exited(pod, 1, "Error")
	case steered == StateFailed:
		return corev1.PodRunning, exited(pod, 1, "Error")
	case runsToCompletion:
		return corev1.PodSucceeded, exited(pod, 0, "Completed")
	default:
		return corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *pod.Status.StartTime}}
	}
}

func exited(pod *corev1.Pod, code int32, reason string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, StartedAt: *pod.Status.StartTime, FinishedAt: *pod.Status.StartTime,
	}}
}

func containerStatuses(containers []corev1.Container, state corev1.ContainerState) []corev1.ContainerStatus {
	running := state.Running != nil
	statuses := make([]corev1.ContainerStatus, 0, len(containers))
	for _, container := range containers {
		statuses = append(statuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: running, Started: &running,
		})
	}
	return statuses
}

func setCondition(status *corev1.PodStatus, conditionType corev1.PodConditionType, holds bool, now metav1.Time) {
	condition := corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	for i, existing := range status.Conditions {
		if existing.Type == conditionType {
			if existing.Status != condition.Status {
				status.Conditions[i] = condition
			}
			return
		}
	}
	status.Conditions = append(status.Conditions, condition)
}
