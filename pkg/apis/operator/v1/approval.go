package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// ApproveAnnotation releases the plan whose ID it holds.
	ApproveAnnotation = Group + "/approve"
	// ApprovedByAnnotation names the user who last approved a plan, waived a window, accepted a regression or asked for a rollback.
	ApprovedByAnnotation = Group + "/approved-by"
)

// Approval says whether an install or upgrade waits for a person.
// +kubebuilder:validation:Enum=Automatic;Manual
type Approval string

// The values of spec.approval.
const (
	ApprovalAutomatic Approval = "Automatic"
	ApprovalManual    Approval = "Manual"
)

// PendingPlan sums up an install or upgrade that waits for approval or for a window. A list of more than 100 entries ends in a count of the rest.
type PendingPlan struct {
	// ID identifies the plan. To approve the plan, set the annotation
	// operatorcontroller.kubeplus/approve to this value.
	//
	// The ID changes with the chart, the values and the deployed revision. It also
	// changes with patches, crds, serviceAccountName, crdSafety, adopt, recreate, test
	// and disableHooks, and when a Secret with values is deleted and created again. It
	// is not changed by edits of other fields, by another address for the same
	// archive, by values that the chart generates at random, by retries and their
	// rollbacks, or by a restart of the manager.
	//
	// The ID does not cover the state of the cluster. When the approved plan is
	// carried out, a template's lookup sees the cluster as it is then, and all checks
	// are made again.
	ID string `json:"id"`

	// Action is Install or Upgrade.
	Action Action `json:"action"`

	// From is the chart that is deployed now.
	// +optional
	From *ChartInfo `json:"from,omitempty"`

	// To is the chart that will be applied.
	To ChartInfo `json:"to"`

	// NotBefore is when the next of spec.upgrade.windows opens. It is not set while one is open.
	// +optional
	NotBefore *metav1.Time `json:"notBefore,omitempty"`

	// Warnings are what a person should know before the plan is applied, such as that it skips a minor version.
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`

	// Refusals say why the plan would not be applied as things stand, even if it were approved.
	// +listType=atomic
	// +optional
	Refusals []string `json:"refusals,omitempty"`

	// DataDestroyed lists the instances, other custom resources, claims, CRDs and
	// Namespaces that will be deleted.
	// +listType=atomic
	// +optional
	DataDestroyed []string `json:"dataDestroyed,omitempty"`

	// LeftWithoutOperator are the instances of kinds that the new chart no longer looks after.
	// +listType=atomic
	// +optional
	LeftWithoutOperator []string `json:"leftWithoutOperator,omitempty"`

	// Kept lists the objects that the new chart no longer has and that will not be
	// deleted, each with the reason.
	// +listType=atomic
	// +optional
	Kept []string `json:"kept,omitempty"`

	// AtRisk are instances that the changed CRDs would harm, each with the harm.
	// +listType=atomic
	// +optional
	AtRisk []string `json:"atRisk,omitempty"`

	// Added are the objects that will be created.
	// +listType=atomic
	// +optional
	Added []string `json:"added,omitempty"`

	// Changed are the objects that will be changed.
	// +listType=atomic
	// +optional
	Changed []string `json:"changed,omitempty"`

	// Removed are the objects that will be deleted.
	// +listType=atomic
	// +optional
	Removed []string `json:"removed,omitempty"`

	// CRDChanges say how the versions and the schema of each changed CRD will differ.
	// +listType=atomic
	// +optional
	CRDChanges []string `json:"crdChanges,omitempty"`

	// Hooks are the hooks that will run, in order.
	// +listType=atomic
	// +optional
	Hooks []string `json:"hooks,omitempty"`

	// Restarts are the workloads whose pods will be replaced.
	// +listType=atomic
	// +optional
	Restarts []string `json:"restarts,omitempty"`

	// RightsGained are the RBAC rights that the release will grant and does not grant now.
	// +listType=atomic
	// +optional
	RightsGained []string `json:"rightsGained,omitempty"`

	// Images are all images that the release will name, those of hooks included.
	// +listType=atomic
	// +optional
	Images []string `json:"images,omitempty"`
}

// DataInPlan is the most data that a plan may destroy.
type DataInPlan struct {
	// ID is the ID of that plan.
	ID string `json:"id"`

	// Destroyed is what the plan's dataDestroyed listed when the plan was first shown,
	// with the API group of each kind.
	// +listType=atomic
	// +optional
	Destroyed []string `json:"destroyed,omitempty"`
}
