package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// OperatorSpec says which chart to run, and how.
//
// +kubebuilder:validation:XValidation:rule="!has(self.chart) || self.chartURL.matches('^https?://')",message="chart is only for a Helm repository, whose chartURL is https://host/repo. An OCI address ends in the chart's name: oci://host/path/chart"
// +kubebuilder:validation:XValidation:rule="has(self.version) || !(has(self.chart) || self.chartURL.matches('^oci://[^/]+/[^:@]+$'))",message="version is required for a Helm repository and for an OCI address without a tag or digest. Use '*' to follow the newest"
// +kubebuilder:validation:XValidation:rule="!has(self.version) || has(self.chart) || self.chartURL.matches('^oci://[^/]+/[^:@]+$') || (self.chartURL.startsWith('oci://') && self.chartURL.endsWith(':' + self.version))",message="version needs chart, for a Helm repository, or an OCI address without a tag or digest"
// +kubebuilder:validation:XValidation:rule="!has(self.secretRef) || self.chartURL.matches('^(https?|oci)://')",message="secretRef is only for a chartURL that starts with https://, http:// or oci://"
// +kubebuilder:validation:XValidation:rule="!has(self.verify) || self.verify.provider != 'cosign' || self.chartURL.startsWith('oci://')",message="cosign signatures live in OCI registries: use an oci:// chartURL, or the provider helm"
type OperatorSpec struct {
	// ChartURL says where the chart is. It is an archive's URL (https://host/x.tgz), a Helm repository
	// (https://host/repo, with chart and version), an OCI address (oci://host/path/chart, with version, :tag or @sha256:...),
	// a ConfigMap that holds an archive (name, namespace:name or configmap://namespace/name[/key]),
	// or an archive or folder inside the manager's --local-chart-dir (/charts/x or file:///charts/x.tgz).
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(https?://[^/?#\\s]+\\S*|oci://[^/?#@\\s]+/[a-z0-9._/-]+(:[A-Za-z0-9_][A-Za-z0-9._+-]*)?(@sha256:[0-9a-f]{64})?|(file://)?/.+|configmap://[a-z0-9-]+/[a-z0-9.-]+(/[A-Za-z0-9._-]+)?|([a-z0-9-]+:)?[a-z0-9][a-z0-9.-]*)$')`,message="must be https://host/chart.tgz, https://host/repo, oci://host/path/chart, a ConfigMap (name, namespace:name or configmap://namespace/name[/key]) or a local path (/charts/x or file:///charts/x.tgz)"
	ChartURL string `json:"chartURL"`

	// Chart is the chart's name in the Helm repository at chartURL.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Chart string `json:"chart,omitempty"`

	// Version is an exact version, or a semver range such as "1.2.x" or "*" whose newest match is followed.
	// A Helm repository needs it, and so does an OCI address without a tag or digest. Quote it: YAML reads 1.20 as a number.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^[=!<>~^ ]*v?[0-9xX*][-+0-9A-Za-z.*=!<>~^|, ]*$')",message="must be a version, such as 1.2.3, or a semver range, such as 1.2.x, ^1.2 or *"
	// +optional
	Version string `json:"version,omitempty"`

	// Interval is how often a remote or local source is checked for change.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 10m or 1h"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// SecretRef names a Secret for the host in chartURL. Its keys are username and password, token, .dockerconfigjson,
	// ca.crt, and tls.crt and tls.key. An edit to it takes effect at once.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// PlainHTTP reaches an OCI registry without TLS.
	// +kubebuilder:default=false
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`

	// Digest is the SHA-256 that the chart's archive must have, as sha256:HEX. status.chart.digest shows the deployed one.
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	// +optional
	Digest string `json:"digest,omitempty"`

	// Verify refuses a chart that none of the given keys has signed.
	// +optional
	Verify *Verification `json:"verify,omitempty"`

	// Name is the name of the Helm release. It defaults to metadata.name and is immutable.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +optional
	Name string `json:"name,omitempty"`

	// Namespace is the release namespace. It is created if missing, and never deleted unless
	// the chart holds it. Every reference that names no namespace means this one. It is immutable.
	// +kubebuilder:default=default
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable. To move the operator and keep its instances: set deletionPolicy to KeepResources, delete the Operator, and apply it again with the new namespace"
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// NamespaceMetadata holds labels and annotations for the release namespace, such as its Pod Security level.
	// +optional
	NamespaceMetadata *NamespaceMetadata `json:"namespaceMetadata,omitempty"`

	// ValuesFrom lists ConfigMaps and Secrets that hold values files. Later ones win over earlier ones,
	// and valuesYAML and values win over all of them. An edit to one takes effect at once.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ValuesFrom []ValuesReference `json:"valuesFrom,omitempty"`

	// ValuesYAML holds values as one YAML text. It is the way to pass null, which client-side
	// kubectl apply drops from values. It wins over valuesFrom.
	// +optional
	ValuesYAML string `json:"valuesYAML,omitempty"`

	// Values holds the chart's values. It wins over valuesFrom and valuesYAML.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`

	// Patches change what the chart renders, its hooks and CRDs included. They apply in order.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Patches []Patch `json:"patches,omitempty"`

	// ServiceAccountName is an account in the release namespace, with whose rights the chart's objects are written and its
	// lookups are read. It bounds the chart, not the author of this Operator, who has the manager's rights.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Approval is Manual to stop before each install or upgrade, with status.pendingPlan, until the annotation
	// operatorcontroller.kubeplus/approve holds that plan's ID.
	// +kubebuilder:default=Automatic
	// +optional
	Approval Approval `json:"approval,omitempty"`

	// Retry bounds how often a failure is tried again.
	// +kubebuilder:default={}
	// +optional
	Retry RetryPolicy `json:"retry,omitzero"`

	// Timeout bounds one attempt, hooks and readiness included. A deletion that takes longer is reported as blocked.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 90s or 10m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// Wait says whether Ready waits for the release's workloads and APIServices to be available.
	// +kubebuilder:default=true
	// +optional
	Wait *bool `json:"wait,omitempty"`

	// Suspend is the emergency brake. It stops the attempt under way, without a rollback, and pauses repair and deletion.
	// +kubebuilder:default=false
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// CRDs is Manage to install, upgrade and delete the chart's CRDs, or Skip when another Operator brings them.
	// +kubebuilder:default=Manage
	// +optional
	CRDs CRDPolicy `json:"crds,omitempty"`

	// DependsOn names the Operators that must be ready before this one is installed or upgraded,
	// and that are uninstalled only after it.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +listType=set
	// +optional
	DependsOn []string `json:"dependsOn,omitempty"`

	// ReadyWhen lists states of other objects that Ready also waits for, such as a storage cluster being healthy.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ReadyWhen []Requirement `json:"readyWhen,omitempty"`

	// Rollback says whether a failed upgrade returns to the last good revision. CRDs stay as they are.
	// +kubebuilder:default=true
	// +optional
	Rollback *bool `json:"rollback,omitempty"`

	// CRDSafety is Enforce to refuse a change of a CRD by which an existing instance would lose a field, or become
	// invalid or unreadable. Warn applies it, with a warning Event.
	// +kubebuilder:default=Enforce
	// +optional
	CRDSafety CRDSafety `json:"crdSafety,omitempty"`

	// Drift is Correct to restore a released object that is edited or deleted, Report to only set the Drifted condition, or Ignore.
	// +kubebuilder:default=Correct
	// +optional
	Drift DriftPolicy `json:"drift,omitempty"`

	// DriftIgnore lists objects and fields whose drift is neither corrected nor reported.
	// +listType=atomic
	// +optional
	DriftIgnore []DriftExemption `json:"driftIgnore,omitempty"`

	// Adopt takes over the Helm release of the same name, and objects that no release holds. It never takes from
	// a live Operator, but inherits the release when that Operator is deleted.
	// +kubebuilder:default=false
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// Recreate replaces an object whose immutable field the chart changes. It never replaces a CRD, Namespace, volume,
	// kept object or custom resource.
	// +kubebuilder:default=false
	// +optional
	Recreate bool `json:"recreate,omitempty"`

	// Test runs the chart's test hooks after each install or upgrade. A failed test fails the attempt.
	// +kubebuilder:default=false
	// +optional
	Test bool `json:"test,omitempty"`

	// DisableHooks runs no hooks, in a deletion either.
	// +kubebuilder:default=false
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// DeletionPolicy says what deleting this Operator does. Delete removes the instances of its CRDs, then everything else.
	// Protect waits while users have instances, then acts as KeepResources. KeepResources removes the operator and leaves
	// CRDs, instances, volumes and Namespaces. Orphan leaves everything running.
	// It defaults to the manager's --default-deletion-policy, and may be changed while deletion is under way.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// NamespaceMetadata holds labels and annotations for the release namespace.
type NamespaceMetadata struct {
	// Labels are set on the namespace, beside those that it has.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are set on the namespace, beside those that it has.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ValuesReference points at a values file in a ConfigMap or Secret.
type ValuesReference struct {
	// Kind is ConfigMap or Secret. What a Secret holds is masked in every message.
	// +kubebuilder:validation:Enum=ConfigMap;Secret
	// +kubebuilder:default=ConfigMap
	// +optional
	Kind string `json:"kind,omitempty"`

	// Name is the name of the ConfigMap or Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Namespace is its namespace. It defaults to the release namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Key is the key that holds the values. It defaults to values.yaml, or else to the only key.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +optional
	Key string `json:"key,omitempty"`

	// TargetPath makes the key's text one string value at this path, such as auth.password or hosts[0].name.
	// A backslash escapes a dot, as in `helm --set`.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^([^.\[\]\\]|\\.)+(\[[0-9]{1,3}\])*(\.([^.\[\]\\]|\\.)+(\[[0-9]{1,3}\])*)*$`
	// +optional
	TargetPath string `json:"targetPath,omitempty"`

	// Optional lets the release go on while the object or the key is missing.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// RetryPolicy bounds how often a failure is tried again.
type RetryPolicy struct {
	// MaxAttempts is the number of failures after which the Operator is stalled.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxAttempts int32 `json:"maxAttempts,omitempty"`

	// Backoff is the wait after the first failure. It doubles with each further one.
	// +kubebuilder:default="10s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 10s or 1m"
	// +optional
	Backoff *metav1.Duration `json:"backoff,omitempty"`

	// CoolDown is the time after which a stalled Operator starts a new round of attempts. 0s means never.
	// +kubebuilder:default="30m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, such as 30m, or 0s for never"
	// +optional
	CoolDown *metav1.Duration `json:"coolDown,omitempty"`
}

// CRDPolicy says who brings a chart's CRDs.
// +kubebuilder:validation:Enum=Manage;Skip
type CRDPolicy string

// The values of spec.crds.
const (
	CRDsManage CRDPolicy = "Manage"
	CRDsSkip   CRDPolicy = "Skip"
)

// DeletionPolicy says what deleting an Operator does.
// +kubebuilder:validation:Enum=Delete;Protect;KeepResources;Orphan
type DeletionPolicy string

// The values of spec.deletionPolicy.
const (
	DeletionDelete        DeletionPolicy = "Delete"
	DeletionProtect       DeletionPolicy = "Protect"
	DeletionKeepResources DeletionPolicy = "KeepResources"
	DeletionOrphan        DeletionPolicy = "Orphan"
)
