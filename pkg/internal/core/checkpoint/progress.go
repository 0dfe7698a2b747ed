// Package checkpoint defines what the manager saves in a Helm record about an attempt (one try at an install, upgrade or rollback): its
// inputs, and how far it got. These types are persisted, so a field may be added, but none may change its meaning.
package checkpoint

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/health"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// Phase is the step that an attempt has reached.
type Phase string

// The phases of an attempt, in order.
const (
	PhasePreHooks  Phase = "PreHooks"
	PhaseObjects   Phase = "Objects"
	PhaseReadiness Phase = "Readiness"
	PhasePostHooks Phase = "PostHooks"
	// PhaseReadyWhen waits for spec.readyWhen. Records store it under the name "Requirements".
	PhaseReadyWhen Phase = "Requirements"
	PhaseTests     Phase = "Tests"
	// PhaseInstances waits for the instances to settle, under the policy Halt.
	PhaseInstances Phase = "Instances"
	// PhaseCleanUp prunes the objects that the chart has dropped. From here on, a failure is not rolled back.
	PhaseCleanUp   Phase = "CleanUp"
	PhaseMigration Phase = "Migration"
)

// Progress is how far an attempt got, so that another process can resume it.
type Progress struct {
	Format   int       `json:"format"`
	Operator types.UID `json:"operator"`
	Inputs   Digests   `json:"inputs"`
	Action   v1.Action `json:"action"`
	Started  time.Time `json:"started"`
	Phase    Phase     `json:"phase"`
	// HooksDone counts the finished hooks of the phase.
	HooksDone int `json:"hooksDone,omitempty"`
	// AwaitsAPI is set while the attempt waits for a kind that its pre hooks have not created.
	AwaitsAPI bool `json:"awaitsAPI,omitempty"`
	// PostHooksStarted is when the API server created the first Job or Pod among the post hooks.
	PostHooksStarted time.Time `json:"postHooksStarted,omitzero"`
	// HookChanges are what post hooks changed in the chart's fields when they last ran, in this revision or an earlier one.
	HookChanges []fields.HookChange `json:"hookChanges,omitempty"`
	// Cursor is where a storage migration resumes.
	Cursor Cursor `json:"cursor,omitzero"`
	// Undoes is set for a rollback.
	Undoes *FailedUpgrade `json:"undoes,omitempty"`
	// RequestedRevision is the revision that is deployed again, in a rollback that a person has asked for.
	RequestedRevision int `json:"requestedRevision,omitempty"`
	// SpecAtRequest is the Digests.Spec of the Operator then.
	SpecAtRequest string `json:"specAtRequest,omitempty"`
	Audit         Audit  `json:"audit,omitzero"`
	// Settling is set if the revision is judged by its instances. It is shared: replace it, and do not modify it.
	Settling *health.Settling `json:"settling,omitempty"`
	// Deletion is set while the delete hooks run.
	Deletion *Deletion `json:"deletion,omitempty"`
	// Signature is a hash of the fields that the manager owned right after it applied the objects. See drift.Signature.
	Signature uint64 `json:"signature,string,omitempty"`
	// Repairing is set while a deployed revision is being reapplied.
	Repairing bool `json:"repairing,omitempty"`

	Ended time.Time `json:"ended,omitzero"`
	// Reason is set if the attempt failed, but not if it was stopped. A hook failure may set it before the attempt has ended.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// LeftInPlace is set if an upgrade failed while spec.rollback was false, so that what it created may have come into use.
	LeftInPlace bool `json:"leftInPlace,omitempty"`
}

// AwaitsInstances reports whether the attempt is waiting for instances to settle. That wait has its own timeout.
func (p *Progress) AwaitsInstances() bool {
	return p.Phase == PhaseInstances && p.Settling != nil && !p.Settling.Started.IsZero()
}

// Audit says who did what. Its fields are those of an outcome.
type Audit struct {
	PlanID           string   `json:"planID,omitempty"`
	ApprovedBy       string   `json:"approvedBy,omitempty"`
	ApproverVerified bool     `json:"approverVerified,omitempty"`
	ChangedValues    []string `json:"changedValues,omitempty"`
}

// Cursor is a position in the paginated list of a CRD's instances.
type Cursor struct {
	CRD  string `json:"crd"`
	Page string `json:"page"`
}

// FailedUpgrade describes the failed upgrade that a rollback undoes.
type FailedUpgrade struct {
	Inputs  Digests `json:"inputs"`
	Reason  string  `json:"reason"`
	Message string  `json:"message"`
	// To is the revision that the rollback restores.
	To int `json:"to"`
}

// Deletion is the state that a deletion saves while it runs hooks.
type Deletion struct {
	// Status, Description and Progress are the record's values before the deletion. They are restored if the deletion is undone.
	Status      string    `json:"status"`
	Description string    `json:"description,omitempty"`
	Progress    *Progress `json:"progress,omitempty"`
	// Running are the workloads that had pods before the pre-delete hooks.
	Running []manifest.Ref `json:"running,omitempty"`
	// Restarted is set once the manager has restarted those workloads, which means that the hooks have to run again.
	Restarted bool `json:"restarted,omitempty"`
}
