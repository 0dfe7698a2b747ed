package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OperatorStatus says what runs, and why the Operator is not ready if it is not.
type OperatorStatus struct {
	// Status is the state in one word: PENDING, INSTALLING, UPGRADING, READY, DEGRADED, FAILED or DELETING.
	// +optional
	Status State `json:"status,omitempty"`

	// ObservedGeneration is the generation that this status describes, or -1 before the manager has seen the Operator.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling, Stalled, Available, InstancesHealthy, Drifted
	// and SourceAvailable. While Ready is false, its reason names the cause and its
	// message says what to do.
	//
	// Ready is true while the release matches the spec, its CRDs are established, its
	// workloads and APIServices are available, and readyWhen is met. Reconciling is
	// true while the manager is at work or will try again. Stalled is true while it
	// will not try again soon. Drifted is true if an object differs from the chart and
	// has not been corrected. SourceAvailable is false if the chart or the values
	// cannot be read, which leaves a deployed Operator READY.
	//
	// Available is true while the deployed revision's workloads are available and none
	// was scaled to 0 by hand, whatever is pending, suspended or has failed.
	// InstancesHealthy says whether the instances settled after the last upgrade, and
	// is Unknown until that is known.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Chart is the chart that is deployed. After a failed upgrade it is still the last good one.
	// +optional
	Chart *ChartInfo `json:"chart,omitempty"`

	// Revision is the Helm revision that is deployed.
	// +optional
	Revision int32 `json:"revision,omitempty"`

	// Namespaces are those in which the deployed revision has objects, sorted.
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// CustomResourceDefinitions are the sorted names of the CRDs that the chart
	// installs, from crds/ or from its templates.
	// +listType=atomic
	// +optional
	CustomResourceDefinitions []string `json:"customResourceDefinitions,omitempty"`

	// OperatedKinds are custom kinds that the operator looks after, although its chart
	// may not install their CRDs. They are the kinds whose status the chart's RBAC
	// rules allow it to write, and those whose CRDs are left out by crds: Skip. The
	// list is sorted, and uses the names of the CRDs.
	//
	// The deletion policy Protect waits for instances of these kinds, and the deletion
	// of another Operator does not delete their CRDs.
	// +listType=atomic
	// +optional
	OperatedKinds []string `json:"operatedKinds,omitempty"`

	// ExpectedKinds are the kinds of a chart that is waiting to be deployed, for
	// example for an approval, a dependency or the release of another Operator. The
	// list is sorted, and uses the names of the CRDs. The deletion of another Operator
	// does not delete these CRDs.
	// +listType=atomic
	// +optional
	ExpectedKinds []string `json:"expectedKinds,omitempty"`

	// KeptCRDs are the CRDs that the chart marks keep, sorted by name. Another chart
	// may have written them without that annotation, so the list outlasts the Helm
	// records.
	// +listType=atomic
	// +optional
	KeptCRDs []string `json:"keptCRDs,omitempty"`

	// HasPreDeleteHooks is true if the chart that was last deployed has pre-delete
	// hooks. It outlasts the Helm records, so that deleting the release namespace does
	// not get around a hook that would refuse the deletion.
	// +optional
	HasPreDeleteHooks bool `json:"hasPreDeleteHooks,omitempty"`

	// DefaultDeletionPolicy is the value of the manager's flag
	// --default-deletion-policy, unless that is Delete. The plugin reads it to preview
	// the deletion of an Operator that sets no policy. Once it is set and the deletion
	// has begun, it no longer changes.
	// +optional
	DefaultDeletionPolicy DeletionPolicy `json:"defaultDeletionPolicy,omitempty"`

	// Instances says how the instances fared in the last upgrade. The counts stop
	// changing once it has settled.
	// +optional
	Instances *InstanceCounts `json:"instances,omitempty"`

	// Updates names newer versions of the chart in its repository or registry, or among
	// its Git tags.
	// +optional
	Updates *Updates `json:"updates,omitempty"`

	// UpgradeSteps are the chart versions that are still to come under upgrade.steps:
	// EachMinor, in order. The list includes the one that is being applied.
	// +listType=atomic
	// +optional
	UpgradeSteps []string `json:"upgradeSteps,omitempty"`

	// Rollback is the rollback that the annotation operatorcontroller.kubeplus/rollback
	// has asked for. It holds, even if the annotation is removed, until another chart
	// is wanted, the values in the spec change, or the Operator is retried or resumed.
	// +optional
	Rollback *RollbackHold `json:"rollback,omitempty"`

	// LastHandledRollback is the last value of the annotation operatorcontroller.kubeplus/rollback that the manager acted on.
	// +optional
	LastHandledRollback string `json:"lastHandledRollback,omitempty"`

	// PendingPlan describes the install or upgrade that waits for approval or for a
	// window. A list in it that would have more than 100 entries ends with a count of
	// the rest.
	// +optional
	PendingPlan *PendingPlan `json:"pendingPlan,omitempty"`

	// DataInPlan remembers which data the latest pending plan listed as destroyed when
	// it was first shown. Approving that plan destroys no other data, even if the
	// cluster or deletionPolicy has changed since. Without approval Manual, it is what
	// the plan listed last, and binds an upgrade whose window is waived.
	// +optional
	DataInPlan *DataInPlan `json:"dataInPlan,omitempty"`

	// DataInApprovedPlan is the dataInPlan of an approved plan that another has replaced.
	// It applies again if that plan comes back.
	// +optional
	DataInApprovedPlan *DataInPlan `json:"dataInApprovedPlan,omitempty"`

	// Attempts is the number of failed attempts in the current round.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`

	// NextAttemptTime is when the manager will try again after a failure.
	// +optional
	NextAttemptTime *metav1.Time `json:"nextAttemptTime,omitempty"`

	// Round identifies the inputs with which the current round of attempts is made.
	// When one of them changes, a new round starts and the count in attempts is reset.
	// +optional
	Round *Round `json:"round,omitempty"`

	// LastHandledRetry is the last value of the annotation operatorcontroller.kubeplus/retry that the manager acted on.
	// +optional
	LastHandledRetry string `json:"lastHandledRetry,omitempty"`

	// History says how the last 10 installs, upgrades, rollbacks and deletions ended,
	// oldest first.
	// +listType=atomic
	// +optional
	History []Outcome `json:"history,omitempty"`
}

// ChartInfo identifies a chart.
type ChartInfo struct {
	// Name is the name in Chart.yaml. For plain manifests, it is the name of the release.
	Name string `json:"name"`

	// Version is the version in Chart.yaml. For plain manifests, it is their tag, or
	// else sha256- and the start of their digest.
	Version string `json:"version"`

	// AppVersion is the appVersion in Chart.yaml.
	// +optional
	AppVersion string `json:"appVersion,omitempty"`

	// Digest is the SHA-256 digest of the archive.
	// +optional
	Digest string `json:"digest,omitempty"`

	// Commit is the Git commit from which the chart was deployed. It stays the same
	// while later commits leave the chart's files as they were.
	// +optional
	Commit string `json:"commit,omitempty"`

	// Tag is that commit's Git tag, if the tag is a version and no branch was asked for.
	// +optional
	Tag string `json:"tag,omitempty"`
}

// Round identifies the inputs whose failures are being counted. A change to one starts a new round.
type Round struct {
	// Generation is the Operator's generation.
	Generation int64 `json:"generation"`

	// Chart is the digest of the archive, if it could be read.
	// +optional
	Chart string `json:"chart,omitempty"`

	// Values is a salted fingerprint of the values, if they could be read.
	// +optional
	Values string `json:"values,omitempty"`

	// Credentials is a salted fingerprint of the Secret that spec.secretRef names.
	// +optional
	Credentials string `json:"credentials,omitempty"`

	// APIs is a fingerprint of the APIs that the cluster serves. It is set after a
	// template has failed, so that the chart is rendered again when they change.
	// +optional
	APIs string `json:"apis,omitempty"`
}

// Outcome is how one attempt ended.
type Outcome struct {
	// Sequence numbers this Operator's outcomes, from 1.
	Sequence int64 `json:"sequence"`

	// Time is when the attempt ended.
	Time metav1.Time `json:"time"`

	// Action is Install, Upgrade, Rollback or Delete.
	Action Action `json:"action"`

	// Outcome is Succeeded or Failed.
	Outcome Result `json:"outcome"`

	// Reason is the cause of a failure.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Chart is the name of the chart, if the attempt got far enough to know it.
	// +optional
	Chart string `json:"chart,omitempty"`

	// Version is the version of that chart.
	// +optional
	Version string `json:"version,omitempty"`

	// Revision is the Helm revision, if the attempt made one.
	// +optional
	Revision int32 `json:"revision,omitempty"`

	// PlanID is the ID of the plan that an install or upgrade carried out.
	// +optional
	PlanID string `json:"planID,omitempty"`

	// ApprovedBy is the user who approved the plan, waived its window, accepted its
	// regression or asked for the rollback, as the annotation
	// operatorcontroller.kubeplus/approved-by gave it.
	// +optional
	ApprovedBy string `json:"approvedBy,omitempty"`

	// ApproverVerified is true if the manager's chart had approvals.enforce set, so
	// that the API server checked the name in approvedBy.
	// +optional
	ApproverVerified bool `json:"approverVerified,omitempty"`

	// ChangedValues are the paths of up to 20 values that differ from those of the
	// last good revision. The values themselves are never shown.
	// +listType=atomic
	// +optional
	ChangedValues []string `json:"changedValues,omitempty"`

	// Message says what happened.
	// +optional
	Message string `json:"message,omitempty"`
}

// State is an Operator's state in one word.
type State string

// The values of status.status.
const (
	StatePending    State = "PENDING"
	StateInstalling State = "INSTALLING"
	StateUpgrading  State = "UPGRADING"
	StateReady      State = "READY"
	StateDegraded   State = "DEGRADED"
	StateFailed     State = "FAILED"
	StateDeleting   State = "DELETING"
)

// Action is what an attempt set out to do.
type Action string

// The actions of an outcome.
const (
	ActionInstall  Action = "Install"
	ActionUpgrade  Action = "Upgrade"
	ActionRollback Action = "Rollback"
	ActionDelete   Action = "Delete"
)

// Result is whether an attempt did what it set out to do.
type Result string

// The results of an outcome.
const (
	ResultSucceeded Result = "Succeeded"
	ResultFailed    Result = "Failed"
)
