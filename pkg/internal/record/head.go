// Package record stores revisions as Helm does, in Secrets that the Helm 3 and 4 CLIs read.
package record

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
)

// format is the version of Progress and Note. A field may be added within a version, but none may change its meaning.
const format = 1

// progressAnnotation is on the Secret, where Helm drops it whenever it writes. So it also tells the manager's
// unfinished record from that of a person's running `helm upgrade`.
const progressAnnotation = v1.Group + "/progress"

// Status is Helm's state of a revision.
type Status = release.Status

// The states that the manager writes or tells apart.
const (
	PendingInstall  = release.StatusPendingInstall
	PendingUpgrade  = release.StatusPendingUpgrade
	PendingRollback = release.StatusPendingRollback
	Deployed        = release.StatusDeployed
	Failed          = release.StatusFailed
	Superseded      = release.StatusSuperseded
	Uninstalling    = release.StatusUninstalling
	Uninstalled     = release.StatusUninstalled
)

// Phase is the step that an attempt has reached.
type Phase string

// The phases of an attempt, in order.
const (
	PhasePreHooks     Phase = "PreHooks"
	PhaseObjects      Phase = "Objects"
	PhaseReadiness    Phase = "Readiness"
	PhasePostHooks    Phase = "PostHooks"
	PhaseRequirements Phase = "Requirements"
	PhaseTests        Phase = "Tests"
	PhaseCleanUp      Phase = "CleanUp"
	PhaseMigration    Phase = "Migration"
)

// Inputs are digests of what a revision was made from. They decide on an upgrade, which comparing renders could not.
type Inputs struct {
	// Spec covers the fields that say where the chart and the values are. While it is the same, a source
	// that has gone can be taken to be unchanged.
	Spec   string `json:"spec"`
	Chart  string `json:"chart"`
	Values string `json:"values"`
	// Options covers the other fields that change what is rendered.
	Options string `json:"options"`
}

// Satisfy says whether a revision made from these inputs is what is wanted. A wanted digest is empty if it is not known.
func (i Inputs) Satisfy(wanted Inputs) bool {
	same := func(had, want string) bool { return had == want || (want == "" && i.Spec == wanted.Spec) }
	return i.Options == wanted.Options && same(i.Chart, wanted.Chart) && same(i.Values, wanted.Values)
}

// Progress says how far an attempt got, so that another process can go on with it.
type Progress struct {
	Format   int       `json:"format"`
	Operator types.UID `json:"operator"`
	Inputs   Inputs    `json:"inputs"`
	Action   v1.Action `json:"action"`
	Started  time.Time `json:"started"`
	Phase    Phase     `json:"phase"`
	// HooksDone counts the finished hooks of the phase.
	HooksDone int `json:"hooksDone,omitempty"`
	// Cursor is where a migration goes on.
	Cursor Cursor `json:"cursor,omitzero"`
	// Undoes is set for a rollback.
	Undoes *Undone `json:"undoes,omitempty"`
	// Signature sums up the fields that the manager held once it had applied the objects.
	Signature uint64 `json:"signature,string,omitempty"`
	// Repairing is set while a deployed revision is applied again.
	Repairing bool `json:"repairing,omitempty"`

	Ended time.Time `json:"ended,omitzero"`
	// Reason is set for a failure, and not for an attempt that was stopped.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Cursor is a page among the instances of a CRD.
type Cursor struct {
	CRD  string `json:"crd"`
	Page string `json:"page"`
}

// Undone is the failed upgrade that a rollback follows.
type Undone struct {
	Inputs  Inputs `json:"inputs"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// To is the revision that is brought back.
	To int `json:"to"`
}

// Head is what is known of a record without decoding it.
type Head struct {
	Namespace string
	Release   string
	Revision  int
	Status    Status
	// Operator is the name in its label, which Helm copies into the revisions that a person makes.
	Operator string
	Modified time.Time
	// Progress is nil unless the manager was the last to write the record. It is shared: do not change it.
	Progress *Progress
	UID      types.UID

	resourceVersion string
}

func headOf(secret metav1.Object) Head {
	labels := secret.GetLabels()
	head := Head{
		Namespace: secret.GetNamespace(), Release: labels["name"], Status: Status(labels["status"]),
		Operator: labels[v1.OperatorLabel], Modified: secret.GetCreationTimestamp().Time,
		UID: secret.GetUID(), resourceVersion: secret.GetResourceVersion(),
	}
	head.Revision, _ = strconv.Atoi(labels["version"])
	if seconds, err := strconv.ParseInt(labels["modifiedAt"], 10, 64); err == nil {
		head.Modified = time.Unix(seconds, 0)
	}
	var progress Progress
	if json.Unmarshal([]byte(secret.GetAnnotations()[progressAnnotation]), &progress) == nil {
		head.Progress = &progress
	}
	return head
}

// Ref identifies the record's Secret.
func (h Head) Ref() manifest.Ref {
	return manifest.NewRef(manifest.Secret, h.Namespace, fmt.Sprintf("sh.helm.release.v1.%s.v%d", h.Release, h.Revision))
}

// InFlight says whether whoever wrote the record had not finished.
func (h Head) InFlight() bool { return h.Status.IsPending() || h.Status == Uninstalling }

func (p Progress) encode() string {
	p.Format = format
	encoded, _ := json.Marshal(p) // Strings, numbers and present times always encode.
	return string(encoded)
}
