package plan

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// Impact is what an upgrade or a deletion does to data.
type Impact struct {
	// DataDestroyed are the instances, other custom resources, claims, volumes, CRDs and Namespaces that are deleted.
	DataDestroyed Entries `json:"dataDestroyed"`
	// LeftWithoutOperator are the instances that remain after their operator is removed.
	LeftWithoutOperator Entries `json:"leftWithoutOperator"`
	// Unplanned are other Operators that this change triggers, but that could not be planned. The lists above omit their impact.
	Unplanned []string `json:"unplanned,omitempty"`
	// Cascade is everything that is deleted, by the manager or by the cluster. Other Operators may take their values from it.
	Cascade []manifest.Ref `json:"-"`
}

// Entries is a list that is never null in JSON, so that a script can always count it.
type Entries []retention.Entry

// MarshalJSON encodes nil as an empty list.
func (e Entries) MarshalJSON() ([]byte, error) {
	return json.Marshal(append([]retention.Entry{}, e...))
}

// Refs returns the objects that the entries name.
func (e Entries) Refs() sets.Set[manifest.Ref] {
	named := sets.New[manifest.Ref]()
	for _, entry := range e {
		named.Insert(entry.Ref)
	}
	return named
}

// Without returns the entries for objects that are not in other.
func (e Entries) Without(other Entries) Entries {
	named := other.Refs()
	return slices.DeleteFunc(slices.Clone(e), func(entry retention.Entry) bool { return named.Has(entry.Ref) })
}

// WarnUnlisted returns a warning about the resources that could not be listed, or nil if there are none.
func WarnUnlisted(resources []string) []string {
	if len(resources) == 0 {
		return nil
	}
	return []string{"These resources could not be listed, so any of them that goes along with its owner or Namespace is not named: " + cause.List(resources) + "."}
}

// Deletion is what deleting an Operator would do.
type Deletion struct {
	Operator string            `json:"operator"`
	Policy   v1.DeletionPolicy `json:"policy"`
	// Successor is the Operator that inherits the release, in which case nothing is deleted.
	Successor string `json:"heir,omitempty"`
	Impact
	Warnings []string `json:"warnings,omitempty"`
	// Hooks are the chart's own code, and may delete more than is listed.
	Hooks []Hook `json:"hooks,omitempty"`

	// What the manager deletes directly: the Instances of the Operator's kinds, the CRDs, the chart's volumes and Namespaces
	// (Data), and the chart's other Objects.
	Instances []manifest.Ref `json:"instances,omitempty"`
	CRDs      []string       `json:"crds,omitempty"`
	Data      []manifest.Ref `json:"data,omitempty"`
	Objects   []manifest.Ref `json:"objects,omitempty"`

	Stay Entries `json:"stay,omitempty"`
	// Blockers are the instances, and Dependents the Operators, for which the deletion waits.
	Blockers   []manifest.Ref `json:"blockers,omitempty"`
	Dependents []string       `json:"dependents,omitempty"`
	// KeepsInstances is set if the policy, or an instance that a user has kept, leaves all instances of the Operator's kinds.
	KeepsInstances bool `json:"-"`
}

// AsPlan wraps the deletion in a Plan, for a list of plans. chart is the deployed chart, or nil.
func (d *Deletion) AsPlan(chart *v1.ChartInfo) *Plan {
	return &Plan{Operator: d.Operator, Action: v1.ActionDelete, From: chart, Impact: d.Impact, Deletion: d}
}
