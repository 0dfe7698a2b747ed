// Package plan describes what an install, upgrade or deletion would change. It only compares the objects that it is
// given, and makes no API calls.
package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// maxListed caps each list of a pending plan, to keep the status small for any chart.
const maxListed = 100

// Plan is what the manager would do for one Operator. Secrets in it are masked.
type Plan struct {
	Operator string `json:"operator"`
	// ID is the value with which a user approves the plan.
	ID string `json:"id,omitempty"`
	// Action is empty if the release matches the spec.
	Action v1.Action     `json:"action,omitempty"`
	From   *v1.ChartInfo `json:"from,omitempty"`
	To     v1.ChartInfo  `json:"to,omitzero"`
	// Steps are the chart versions that the upgrade goes through, if there are several. The plan is that of the first, but Impact covers all.
	Steps []string `json:"steps,omitempty"`
	// NotBefore is when the next window opens, if the upgrade has to wait for one.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Instances is set if the upgrade is judged by instances.
	Instances *Instances `json:"judgedBy,omitempty"`
	// Settings are the fields of the Operator's own spec that change.
	Settings []string `json:"settings,omitempty"`
	// After are the Operators of the same change that this one waits for. The plan assumes that they have been applied.
	After []string `json:"after,omitempty"`

	Impact
	// Deletion replaces most other fields when the action is Delete.
	Deletion *Deletion `json:"deletion,omitempty"`

	// Refusals are the reasons why the manager would not start the change.
	Refusals []Refusal `json:"refusals,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	// AtRisk are examples of the AtRiskCount instances that a CRD change would damage.
	AtRisk      []Risk `json:"atRisk,omitempty"`
	AtRiskCount int    `json:"atRiskCount,omitempty"`
	// ApplyFirst are the manifests of the same change that fix instances at risk. BrokenManifests are those that the new CRDs reject.
	ApplyFirst      []Manifest `json:"applyFirst,omitempty"`
	BrokenManifests []Manifest `json:"brokenManifests,omitempty"`

	Added   []Object `json:"added,omitempty"`
	Changed []Object `json:"changed,omitempty"`
	Removed []Object `json:"removed,omitempty"`
	// Regenerated are objects that differ only in values that the chart generates randomly.
	Regenerated []manifest.Ref `json:"regenerated,omitempty"`
	// Kept are objects that the chart no longer has, but that are not deleted.
	Kept []retention.Entry `json:"kept,omitempty"`

	CRDs     []CRDChange    `json:"crds,omitempty"`
	Hooks    []Hook         `json:"hooks,omitempty"`
	Restarts []manifest.Ref `json:"restarts,omitempty"`
	Rights   []Right        `json:"rightsGained,omitempty"`
	Images   []Image        `json:"images,omitempty"`

	// Rendered is used to plan the changes that follow from this one. It may contain secrets, and is never shown.
	Rendered *Rendered `json:"-"`
}

// Instances are the instances by which an upgrade will be judged, as they are now.
type Instances struct {
	Policy  v1.InstancePolicy `json:"policy"`
	Settle  string            `json:"settle"`
	Total   int32             `json:"total"`
	Healthy int32             `json:"healthy"`
	Unknown int32             `json:"unknown"`
}

// Rendered is the content of the planned revision.
type Rendered struct {
	CRDs, OperatedKinds []string
	Objects             []*unstructured.Unstructured
	// Inventory lists the objects, all hooks and the CRDs.
	Inventory manifest.Inventory
	// APIVersions are what the CRDs add to .Capabilities.APIVersions.
	APIVersions []string
	// Hooks are the objects of the hooks that run.
	Hooks []*unstructured.Unstructured
	// WrittenCRDs are the CRDs that the revision creates or updates.
	WrittenCRDs []crd.Definition
	// Secrets must be masked in any text that quotes the above.
	Secrets cause.Secrets
	// LookedUp is what the templates have looked up.
	LookedUp []manifest.Ref
}

// LooksUp reports whether the object matters to one of the templates' lookups.
func (r *Rendered) LooksUp(object manifest.Ref) bool {
	return slices.ContainsFunc(r.LookedUp, func(wanted manifest.Ref) bool { return wanted.Selects(object) })
}

// Refusal is the reason and message that the Ready condition would report.
type Refusal struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (r Refusal) String() string { return r.Reason + ": " + r.Message }

// Risk is an instance, with what a changed CRD does to it.
type Risk struct {
	manifest.Ref
	Problems []string `json:"problems"`
}

func (r Risk) String() string { return r.Ref.String() + " " + strings.Join(r.Problems, " and ") }

// Object is an object that is added, changed or removed.
type Object struct {
	manifest.Ref
	Fields []Field `json:"fields,omitempty"`
}

// Hook is a Helm hook's object, with the event at which it is created.
type Hook struct {
	Event string `json:"event"`
	manifest.Ref
}

func (h Hook) String() string { return h.Event + ": " + h.Ref.String() }

// Changes reports whether anything would be written.
func (p *Plan) Changes() bool {
	return p.Action != "" || len(p.Settings)+len(p.Added)+len(p.Changed)+len(p.Removed)+len(p.DataDestroyed) > 0
}

// Pending summarizes the plan for status.pendingPlan.
func (p *Plan) Pending() *v1.PendingPlan {
	changed := slices.Clone(p.Changed)
	for _, ref := range p.Regenerated {
		changed = append(changed, Object{Ref: ref})
	}
	return &v1.PendingPlan{
		ID: p.ID, Action: p.Action, From: p.From, To: p.To,
		Warnings: formatList(p.Warnings, 0), Refusals: formatList(p.Refusals, 0), AtRisk: formatList(p.AtRisk, p.AtRiskCount),
		DataDestroyed: formatList(p.DataDestroyed, 0), LeftWithoutOperator: formatList(p.LeftWithoutOperator, 0), Kept: formatList(p.Kept, 0),
		Added: formatList(p.Added, 0), Changed: formatList(changed, 0), Removed: formatList(p.Removed, 0),
		CRDChanges: formatList(p.CRDs, 0), Hooks: formatList(p.Hooks, 0), Restarts: formatList(p.Restarts, 0),
		RightsGained: formatList(p.Rights, 0), Images: formatList(p.Images, 0),
	}
}

// DataShown returns the data that Pending lists as destroyed by the plan itself.
func (p *Plan) DataShown() *v1.DataInPlan {
	shown := &v1.DataInPlan{ID: p.ID}
	for _, entry := range p.DataDestroyed[:min(len(p.DataDestroyed), maxListed)] {
		if entry.Reason == "" {
			shown.Destroyed = append(shown.Destroyed, entry.Qualified())
		}
	}
	return shown
}

// formatList formats up to maxListed items and counts the rest. total is the full count if items is already truncated.
func formatList[T any](items []T, total int) (lines []string) {
	const maxLineRunes = 1000
	for _, item := range items[:min(len(items), maxListed)] {
		lines = append(lines, fmt.Sprintf("%.*s", maxLineRunes, fmt.Sprint(item)))
	}
	if more := max(total, len(items)) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// LeavesOnCondition reports whether the plan leaves a dropped object for a reason that may go away. A data kind always stays.
func (p *Plan) LeavesOnCondition() bool {
	return slices.ContainsFunc(p.Kept, func(kept retention.Entry) bool { return !manifest.IsDataKind(kept.GroupKind()) })
}
