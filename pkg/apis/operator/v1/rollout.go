package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// ClusterLabel makes a Secret with the key kubeconfig a member of the fleet. Its value is the member's name.
	ClusterLabel = Group + "/cluster"
	// RolloutLabel names the OperatorRollout on each Operator that a hub has written.
	RolloutLabel = Group + "/rollout"
	// SkipAnnotation excuses members from one roll-out. It holds SEQUENCE/MEMBER entries, separated by commas.
	SkipAnnotation = Group + "/skip"
)

// An OperatorRollout gives each selected member of a fleet an Operator of the same
// name, stage by stage. Each member's own manager then does the work. Whoever may
// write an OperatorRollout is an admin of every member.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=opr
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.archive.version`
// +kubebuilder:printcolumn:name="Stage",type=string,JSONPath=`.status.stage`
// +kubebuilder:printcolumn:name="Done",type=string,JSONPath=`.status.done`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name may have at most 63 characters, because it becomes a label value"
// +kubebuilder:validation:XValidation:rule="has(self.spec.template.spec.name) || size(self.metadata.name) <= 53",message="a Helm release name has at most 53 characters: shorten metadata.name, or set spec.template.spec.name"
// +kubebuilder:validation:XValidation:rule="(has(self.spec.template.spec.name) ? self.spec.template.spec.name : self.metadata.name) == (has(oldSelf.spec.template.spec.name) ? oldSelf.spec.template.spec.name : oldSelf.metadata.name)",message="spec.template.spec.name is immutable, as it is in an Operator"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.template.spec.dependsOn) || !(self.metadata.name in self.spec.template.spec.dependsOn)",message="an Operator cannot depend on itself"
type OperatorRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what the members run, and in which order they get it.
	Spec OperatorRolloutSpec `json:"spec"`

	// Status says how far the roll-out has got. Only the hub writes it.
	// +kubebuilder:default={}
	// +optional
	Status OperatorRolloutStatus `json:"status,omitzero"`
}

// OperatorRolloutList is a list of OperatorRollouts.
//
// +kubebuilder:object:root=true
type OperatorRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OperatorRollout `json:"items"`
}

// OperatorRolloutSpec says what the members run, and in which order they get it.
type OperatorRolloutSpec struct {
	// ClusterSelector selects the members by their labels. Write {} to select all. A
	// member that is no longer selected keeps its Operator.
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// Template is the Operator that each member gets.
	Template OperatorTemplate `json:"template"`

	// Overrides change the values for some members. They are merged into
	// template.spec.values in order, so later ones win.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Overrides []ValuesOverride `json:"overrides,omitempty"`

	// Stages give the order. A member is in the first stage that matches it. One that
	// no stage matches is Unstaged, and is not written to. Without stages, there is
	// one named "all", with the defaults.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each stage needs a name of its own"
	// +listType=atomic
	// +optional
	Stages []Stage `json:"stages,omitempty"`

	// Preflight says when the members are planned against their own instances. With
	// All, every member is planned before the first is written to. With Stage, each
	// stage's members are planned as it starts. Either way, a member is planned again
	// just before its write.
	// +kubebuilder:default=All
	// +optional
	Preflight PreflightScope `json:"preflight,omitempty"`

	// Unreachable says what happens to a member that does not answer, or has no
	// manager. With Wait, the roll-out waits for it. With Skip, the roll-out goes on,
	// and the member catches up when it returns.
	//
	// A member that stops answering after it has been written to is always waited for,
	// because the change may be the cause.
	// +kubebuilder:default=Wait
	// +optional
	Unreachable UnreachablePolicy `json:"unreachable,omitempty"`

	// Suspend stops the hub from writing to further members. Those that it has written
	// to go on. Afterwards, the roll-out continues where it was.
	// +kubebuilder:default=false
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// TakeOver lets the roll-out replace the spec of an Operator of this name that no
	// roll-out made. Otherwise such a member is a Conflict.
	// +kubebuilder:default=false
	// +optional
	TakeOver bool `json:"takeOver,omitempty"`

	// SourceSecretRef names a Secret in the hub, with the credentials with which the hub
	// reads the chart. It has the same keys as an Operator's secretRef. It must be in
	// one of the fleet's namespaces, and its namespace defaults to the first of those.
	// +optional
	SourceSecretRef *SecretReference `json:"sourceSecretRef,omitempty"`
}

// OperatorTemplate is the Operator that each member gets.
//
// +kubebuilder:validation:XValidation:rule="self.spec.chartURL.matches('^(https?|oci|git[+][a-z]+)://')",message="the hub and every member must reach the chart: use a repository, a registry, a URL or Git, and not a local path or a ConfigMap"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.approval) || self.spec.approval != 'Manual'",message="set approval: Manual on a stage, and not in the template"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.suspend) || !self.spec.suspend",message="set spec.suspend of the roll-out, and not of the template"
type OperatorTemplate struct {
	// Metadata holds labels for the Operators.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// Spec is the spec of the Operators. Its references name objects in each member.
	//
	// The hub replaces the version by the exact one that it has resolved. If
	// instances.policy is not set, it writes Halt. If deletionPolicy is not set, each
	// Operator keeps the one that it has.
	Spec OperatorSpec `json:"spec"`
}

// TemplateMetadata holds labels for the Operators of a roll-out.
type TemplateMetadata struct {
	// Labels are added to each Operator's other labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// ValuesOverride changes the values for some members.
type ValuesOverride struct {
	// ClusterSelector selects those members by their labels.
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	// Values are merged as a further values file would be.
	// +kubebuilder:pruning:PreserveUnknownFields
	Values runtime.RawExtension `json:"values"`
}

// Stage is a group of members that get a change together.
type Stage struct {
	// Name names the stage in the status and in approvals.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// ClusterSelector selects the stage's members by their labels. Without it, the stage
	// has all that no earlier stage has.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// The next two rules avoid == and matches, whose cost older API servers estimate as too high.

	// MaxConcurrent is how many of the stage's members are updated at once: a number, or
	// a percentage such as 10%, which is rounded down but is at least one member.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:Pattern=`^(100|[1-9][0-9]?)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || (self >= 1 && self <= 100000)",message="must be a number from 1, or a percentage from 1% to 100%"
	// +optional
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`

	// MaxFailures is how many of the stage's members may be Failed or Held before the
	// roll-out halts: a number, or a percentage, which is rounded down.
	// +kubebuilder:default=0
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || (self >= 0 && self <= 100000)",message="must be a number from 0, or a percentage from 0% to 100%"
	// +optional
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`

	// Soak is how long the roll-out waits after the stage's members are done. The hub then
	// looks at them and their instances again, and soaks anew if one has stopped being
	// healthy.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, such as 30m or 24h"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`

	// Approval says whether a person must approve the stage before its first member is
	// written to. With Manual, the hub sets status.pendingApproval, and waits until the
	// annotation operatorcontroller.kubeplus/approve holds its ID.
	// +kubebuilder:default=Automatic
	// +optional
	Approval Approval `json:"approval,omitempty"`
}

// PreflightScope says which members are planned before any of them is written to.
// +kubebuilder:validation:Enum=All;Stage
type PreflightScope string

// The values of spec.preflight.
const (
	PreflightAll   PreflightScope = "All"
	PreflightStage PreflightScope = "Stage"
)

// UnreachablePolicy says whether a roll-out waits for a member that does not answer.
// +kubebuilder:validation:Enum=Wait;Skip
type UnreachablePolicy string

// The values of spec.unreachable.
const (
	UnreachableWait UnreachablePolicy = "Wait"
	UnreachableSkip UnreachablePolicy = "Skip"
)
