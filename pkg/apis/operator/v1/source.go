package v1

// SecretReference points at a Secret.
type SecretReference struct {
	// Name is the name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Namespace is its namespace. It defaults to the release namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// Verification says who must have signed the chart.
type Verification struct {
	// Provider is helm for the .prov file that `helm package --sign` makes, or
	// cosign for a signature in an OCI registry.
	//
	// The .prov file lies beside the archive, or is the layer that `helm push`
	// adds. It must be for the archive's file name, where a URL or a version tag
	// gives one.
	//
	// For cosign, both cosign 3's bundles and the legacy .sig tags are read. An
	// attestation does not count. The transparency log, timestamps, and the
	// repository and tag under which the chart was signed are not checked.
	Provider VerificationProvider `json:"provider"`

	// SecretRef names the Secret that holds the trusted keys, under any names:
	// OpenPGP keyrings for helm, or PEM public keys for cosign. A signature by any
	// one of them is enough.
	//
	// Keyrings may be binary or armored. To rotate a key, add the new one first.
	SecretRef SecretReference `json:"secretRef"`
}

// VerificationProvider is a kind of signature.
// +kubebuilder:validation:Enum=helm;cosign
type VerificationProvider string

// The values of spec.verify.provider.
const (
	VerifyHelm   VerificationProvider = "helm"
	VerifyCosign VerificationProvider = "cosign"
)

// Patch changes what a chart renders, as an entry of a kustomization's patches does.
type Patch struct {
	// Target selects the objects to patch. Without it, a strategic merge patch
	// applies to the object that it names.
	//
	// A target that selects nothing is no error, but a patch without a target must
	// name an object that the chart renders.
	// +optional
	Target *PatchTarget `json:"target,omitempty"`

	// Patch is a strategic merge patch, or a list of JSON patch operations, as
	// YAML or JSON.
	//
	// "$patch: delete" leaves an object out. A merge patch replaces the lists of a
	// custom resource whole, since their keys are not known.
	// +kubebuilder:validation:MinLength=1
	Patch string `json:"patch"`
}

// PatchTarget selects the objects that match all of its fields. All but the selectors are regular expressions
// for the whole value.
type PatchTarget struct {
	// Group matches the API group.
	// +optional
	Group string `json:"group,omitempty"`

	// Version matches the API version, without the group.
	// +optional
	Version string `json:"version,omitempty"`

	// Kind matches the kind.
	// +optional
	Kind string `json:"kind,omitempty"`

	// Name matches the name.
	// +optional
	Name string `json:"name,omitempty"`

	// Namespace matches the namespace. An object that names none counts as in the release namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// LabelSelector selects by labels, as kubectl's --selector does.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`

	// AnnotationSelector selects by annotations, in the syntax of a label selector.
	// +optional
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}
