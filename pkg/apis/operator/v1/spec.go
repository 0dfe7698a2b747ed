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
	// ChartURL says where the chart is. It is an archive's URL
	// (https://host/x.tgz), a Helm repository (https://host/repo, with chart and
	// version), an OCI address (oci://host/path/chart, with version, :tag or
	// @sha256:...), a ConfigMap that holds an archive (name, namespace:name or
	// configmap://namespace/name[/key]), or an archive or folder inside the
	// manager's --local-chart-dir (/charts/x or file:///charts/x.tgz).
	//
	// Redirects are followed, except from HTTPS to HTTP, and a query is kept: for
	// a file on GitHub, add ?raw=true. In a ConfigMap the archive is found by its
	// content, so name the key only if there are two. A local folder is packed
	// with its .helmignore applied, and its subcharts must be in charts/ already.
	// No symbolic link may lead out of --local-chart-dir.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(https?://[^/?#\\s]+\\S*|oci://[^/?#@\\s]+/[a-z0-9._/-]+(:[A-Za-z0-9_][A-Za-z0-9._+-]*)?(@sha256:[0-9a-f]{64})?|(file://)?/.+|configmap://[a-z0-9-]+/[a-z0-9.-]+(/[A-Za-z0-9._-]+)?|([a-z0-9-]+:)?[a-z0-9][a-z0-9.-]*)$')`,message="must be https://host/chart.tgz, https://host/repo, oci://host/path/chart, a ConfigMap (name, namespace:name or configmap://namespace/name[/key]) or a local path (/charts/x or file:///charts/x.tgz)"
	ChartURL string `json:"chartURL"`

	// Chart is the chart's name in the Helm repository at chartURL.
	//
	// The archive must have the digest that the index gives. Entries may hold
	// relative URLs, other hosts and oci:// addresses. An index of more than 1 MiB
	// must be JSON, or block-style YAML without aliases between entries, as `helm
	// repo index` writes it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Chart string `json:"chart,omitempty"`

	// Version is an exact version, or a semver range such as "1.2.x" or "*" whose
	// newest match is followed. A Helm repository needs it, and so does an OCI
	// address without a tag or digest. Quote it: YAML reads 1.20 as a number.
	//
	// The manager takes the version that `helm pull` takes. A range skips
	// prereleases unless it names one, as ">=1.0.0-0" does. In an OCI registry,
	// "1.2" is a tag and not a range, and ranges skip tags that start with v. If
	// the publisher withdraws the newest version, an Operator on a range goes back
	// to the one before.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^[=!<>~^ ]*v?[0-9xX*][-+0-9A-Za-z.*=!<>~^|, ]*$')",message="must be a version, such as 1.2.3, or a semver range, such as 1.2.x, ^1.2 or *"
	// +optional
	Version string `json:"version,omitempty"`

	// Interval is how often a remote or local source is checked for change.
	//
	// It is also checked after an edit of the Operator, and when the annotation
	// operatorcontroller.kubeplus/retry changes. A changed archive or a moved tag
	// is an upgrade. A source that cannot be reached is tried again within a
	// minute.
	//
	// Operators with the same credentials share what was fetched. It is
	// revalidated by digest, ETag or Last-Modified, and downloaded at each check
	// from a server that gives none. On 429, and on 503 with Retry-After, a
	// request waits as asked, up to three times and within timeout. A server that
	// sends nothing for 20 seconds is given up.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 10m or 1h"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// SecretRef names a Secret for the host in chartURL. Its keys are username and
	// password, token, .dockerconfigjson, ca.crt, and tls.crt and tls.key. An edit
	// to it takes effect at once.
	//
	// username and password are a basic login, or the login for a registry's token
	// service, and token is a bearer token in their place. .dockerconfigjson holds
	// logins by host; credential helpers are not run. ca.crt holds CAs to trust
	// beside the system's. tls.crt and tls.key are a client certificate.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// PlainHTTP reaches an OCI registry without TLS.
	//
	// The manager never falls back to plain HTTP by itself.
	// +kubebuilder:default=false
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`

	// Digest is the SHA-256 that the chart's archive must have, as sha256:HEX.
	// status.chart.digest shows the deployed one.
	//
	// It is not the digest of an OCI manifest, which `helm push` prints: that goes
	// into chartURL, as @sha256:HEX.
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	// +optional
	Digest string `json:"digest,omitempty"`

	// Verify refuses a chart that none of the given keys has signed.
	//
	// Nothing of a refused chart is rendered, and a deployed release runs on. The
	// Operator goes on at once when the keys or the spec are corrected, and at the
	// next check when the source is.
	// +optional
	Verify *Verification `json:"verify,omitempty"`

	// Name is the name of the Helm release. It defaults to metadata.name and is immutable.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +optional
	Name string `json:"name,omitempty"`

	// Namespace is the release namespace. It is created if missing, and never
	// deleted unless the chart holds it. Every reference that names no namespace
	// means this one. It is immutable.
	// +kubebuilder:default=default
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable. To move the operator and keep its instances: set deletionPolicy to KeepResources, delete the Operator, and apply it again with the new namespace"
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// NamespaceMetadata holds labels and annotations for the release namespace, such as its Pod Security level.
	// +optional
	NamespaceMetadata *NamespaceMetadata `json:"namespaceMetadata,omitempty"`

	// ValuesFrom lists ConfigMaps and Secrets that hold values files. Later ones
	// win over earlier ones, and valuesYAML and values win over all of them. An
	// edit to one takes effect at once.
	//
	// A file may have CRLF line ends, anchors or only comments, and may be UTF-8
	// or UTF-16 with a byte order mark. As in Helm 3, only its first document
	// counts. YAML aliases may add at most 8 MiB.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ValuesFrom []ValuesReference `json:"valuesFrom,omitempty"`

	// ValuesYAML holds values as one YAML text. It is the way to pass null, which
	// client-side kubectl apply drops from values. It wins over valuesFrom.
	// +optional
	ValuesYAML string `json:"valuesYAML,omitempty"`

	// Values holds the chart's values. It wins over valuesFrom and valuesYAML.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`

	// Patches change what the chart renders, its hooks and CRDs included. They
	// apply in order.
	//
	// They apply before any check, and `helm get manifest` shows the result.
	// Changing them is an upgrade.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Patches []Patch `json:"patches,omitempty"`

	// ServiceAccountName is an account in the release namespace, with whose rights
	// the chart's objects are written and its lookups are read. It bounds the
	// chart, not the author of this Operator, who has the manager's rights.
	//
	// The account needs get, create, patch and delete on each kind, those of hooks
	// and CRDs included. Keep its rights until the Operator is deleted, or clear
	// this field.
	//
	// The manager uses its own rights for the chart's source, values and
	// credentials, the release namespace, Helm's records, watching for readiness,
	// finding and checking the instances of a CRD, and handing a release on to an
	// Operator that inherits it.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Approval is Manual to stop before each install or upgrade, with
	// status.pendingPlan, until the annotation operatorcontroller.kubeplus/approve
	// holds that plan's ID.
	//
	// Approval does not override a refusal, and whoever may edit the Operator may
	// approve it. What runs is still looked after meanwhile.
	// +kubebuilder:default=Automatic
	// +optional
	Approval Approval `json:"approval,omitempty"`

	// Retry bounds how often a failure is tried again.
	// +kubebuilder:default={}
	// +optional
	Retry RetryPolicy `json:"retry,omitzero"`

	// Timeout bounds one attempt, hooks and readiness included. A deletion that
	// takes longer is reported as blocked.
	//
	// It starts again after a time in which the manager was down or could not
	// reach the API server. For a storage migration it counts only while that
	// makes no progress.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 90s or 10m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// Wait says whether Ready waits for the release's workloads and APIServices to
	// be available.
	//
	// Jobs, volume claims, custom resources and LoadBalancer addresses are never
	// waited for: see readyWhen.
	// +kubebuilder:default=true
	// +optional
	Wait *bool `json:"wait,omitempty"`

	// Suspend is the emergency brake. It stops the attempt under way, without a rollback, and pauses repair and deletion.
	// +kubebuilder:default=false
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// CRDs is Manage to install, upgrade and delete the chart's CRDs, or Skip when
	// another Operator brings them.
	//
	// Under Manage, a missing CRD is created and upgraded with the chart. One that
	// another Operator brought is used as it is; when that Operator goes, this one
	// inherits it and changes it at its next upgrade, and it is deleted with its
	// last user. One that was there before is neither changed nor deleted unless
	// adopted. One that a newer version of the chart wrote is left as it is. The
	// warning Event CRDDiffers names a CRD in use that is not as the chart has it.
	// +kubebuilder:default=Manage
	// +optional
	CRDs CRDPolicy `json:"crds,omitempty"`

	// DependsOn names the Operators that must be ready before this one is
	// installed or upgraded, and that are uninstalled only after it.
	//
	// An upgrade also accepts one that is DEGRADED. Of a set that is deleted
	// together, the instances of all go first, and an Operator with dependsOn
	// waits two seconds for the rest of its set.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +listType=set
	// +optional
	DependsOn []string `json:"dependsOn,omitempty"`

	// ReadyWhen lists states of other objects that Ready also waits for, such as a
	// storage cluster being healthy.
	//
	// A missing object or field counts as not yet. If a state stops holding, the
	// Operator is DEGRADED.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ReadyWhen []Requirement `json:"readyWhen,omitempty"`

	// Rollback says whether a failed upgrade returns to the last good revision.
	// CRDs stay as they are.
	//
	// Without it, a failed upgrade stays where it stopped. A failed storage
	// migration is retried, and never rolled back.
	// +kubebuilder:default=true
	// +optional
	Rollback *bool `json:"rollback,omitempty"`

	// CRDSafety is Enforce to refuse a change of a CRD by which an existing
	// instance would lose a field, or become invalid or unreadable. Warn applies
	// it, with a warning Event.
	//
	// A change passes if an instance was invalid in the same way before, or if a
	// dropped field stands at its old default and no apply named it. Harm to
	// status alone is a warning. An instance that the chart renders is judged as
	// newly rendered. What a conversion webhook will make of an instance, in a
	// version that is not yet served, cannot be judged.
	// +kubebuilder:default=Enforce
	// +optional
	CRDSafety CRDSafety `json:"crdSafety,omitempty"`

	// Drift is Correct to restore a released object that is edited or deleted,
	// Report to only set the Drifted condition, or Ignore.
	//
	// Only fields that the chart sets count. An autoscaler's replicas, an injected
	// CA bundle and a Job that has been cleaned up are no drift. A workload that
	// was scaled to 0 by hand, and an object that needed three corrections in five
	// minutes, are left alone and reported. While Drifted is true, a new value of
	// the annotation operatorcontroller.kubeplus/retry applies the whole revision
	// again. A deleted CRD comes back, but an edit of one stands until the next
	// upgrade.
	// +kubebuilder:default=Correct
	// +optional
	Drift DriftPolicy `json:"drift,omitempty"`

	// DriftIgnore lists objects and fields whose drift is neither corrected nor reported.
	// +listType=atomic
	// +optional
	DriftIgnore []DriftExemption `json:"driftIgnore,omitempty"`

	// Adopt takes over the Helm release of the same name, and objects that no
	// release holds. It never takes from a live Operator, but inherits the release
	// when that Operator is deleted.
	//
	// CRDs are taken out of the release's older records, so that no `helm
	// rollback` deletes them. Fields that Argo CD or `kubectl apply` set and the
	// chart does not, such as tracking labels, are removed.
	// +kubebuilder:default=false
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// Recreate replaces an object whose immutable field the chart changes. It
	// never replaces a CRD, Namespace, volume, kept object, custom resource, or
	// StatefulSet that deletes its claims.
	// +kubebuilder:default=false
	// +optional
	Recreate bool `json:"recreate,omitempty"`

	// Test runs the chart's test hooks after each install or upgrade. A failed test fails the attempt.
	// +kubebuilder:default=false
	// +optional
	Test bool `json:"test,omitempty"`

	// DisableHooks runs no hooks, in a deletion either.
	//
	// Hooks differ from Helm's in these ways. Post-install and post-upgrade hooks
	// always run as with `helm --wait`, once the workloads are available. A hook's
	// object from an earlier run is always replaced, unless it holds data. A hook
	// may run twice if its Job has vanished while the manager was down.
	// +kubebuilder:default=false
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// DeletionPolicy says what deleting this Operator does. Delete removes the
	// instances of its CRDs, then everything else. Protect waits while users have
	// instances, then acts as KeepResources. KeepResources removes the operator
	// and leaves CRDs, instances, volumes and Namespaces. Orphan leaves everything
	// running. It defaults to the manager's --default-deletion-policy, and may be
	// changed while deletion is under way.
	//
	// Even under Delete, these stay, and the warning Event Kept says why: objects
	// marked helm.sh/resource-policy: keep, a kept or shared CRD with users'
	// instances, and a Namespace that holds another release, a kept object or a
	// custom resource. A CRD that stays loses the conversion webhook that goes,
	// and serves only its storage version until the operator is installed again.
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

	// TargetPath makes the key's text one string value at this path, such as
	// auth.password or hosts[0].name. A backslash escapes a dot, as in `helm
	// --set`.
	//
	// As with `helm --set-file`, a final line break is kept.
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

	// CoolDown is the time after which a stalled Operator starts a new round of
	// attempts. 0s means never.
	//
	// An upgrade that was rolled back starts no new round by itself.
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
