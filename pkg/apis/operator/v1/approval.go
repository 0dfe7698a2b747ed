package v1

// ApproveAnnotation releases the plan whose ID it holds.
const ApproveAnnotation = Group + "/approve"

// Approval says whether an install or upgrade waits for a person.
// +kubebuilder:validation:Enum=Automatic;Manual
type Approval string

// The values of spec.approval.
const (
	ApprovalAutomatic Approval = "Automatic"
	ApprovalManual    Approval = "Manual"
)

// PendingPlan sums up an install or upgrade that waits for approval. A list of more than 100 entries ends in a count of the rest.
type PendingPlan struct {
	// ID is the value of the annotation operatorcontroller.kubeplus/approve that
	// releases this plan. It changes with the chart, the values and the revision
	// that runs.
	//
	// It also changes with patches, crds, serviceAccountName, crdSafety, adopt,
	// recreate, test and disableHooks, and when a values Secret is deleted and
	// made anew. It stays through edits of other fields, another address for the
	// same archive, random values, retries with their rollbacks, and restarts of
	// the manager.
	//
	// It pins these inputs, not the cluster: a template's lookup sees what is
	// there at the attempt, and the checks are made again then.
	ID string `json:"id"`

	// Action is Install or Upgrade.
	Action Action `json:"action"`

	// From is the chart that runs.
	// +optional
	From *ChartInfo `json:"from,omitempty"`

	// To is the chart that will be applied.
	To ChartInfo `json:"to"`

	// Refusals say why the plan would not be applied as things stand, even if it were approved.
	// +listType=atomic
	// +optional
	Refusals []string `json:"refusals,omitempty"`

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
