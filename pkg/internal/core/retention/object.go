// Package retention is the only place that decides what the manager may delete. It takes facts about live objects, and
// returns a verdict for each: delete it, or leave it for a stated reason. Only a verdict yields the Permit that deleting
// a released object needs, and previews read the same verdicts.
package retention

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// RetainingAnnotation is on a StatefulSet whose whenDeleted policy the manager has set to Retain, so that its claims survive it.
const RetainingAnnotation = v1.Group + "/retaining-claims"

// Stop is the value of ownership.StopAnnotation.
type Stop string

// Only a search that begins after the pods have gone sees their last writes, so Stopping permits no deletion.
const (
	Stopping Stop = "Stopping"
	Stopped  Stop = "Stopped"
)

// Keep is who put a keep annotation on an object.
type Keep int

// A user's annotation outranks a chart's: on one instance, it keeps all of the Operator's instances.
const (
	NotKept Keep = iota
	KeptByChart
	KeptByUser
)

// Owner is an owner reference.
type Owner struct {
	Kind schema.GroupKind
	UID  types.UID
}

func ownerOf(ref metav1.OwnerReference) Owner {
	return Owner{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), UID: ref.UID}
}

// Object holds the facts about one live object.
type Object struct {
	manifest.Ref
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	// Owners excludes the manager's own owner references, which say nothing about data.
	Owners      []Owner
	Finalizers  []string
	Terminating bool
	Keep        Keep
	// CRD is the name of a custom resource's CRD, and empty for any other object.
	CRD string
	// Released is true if the release lists the object and still owns it.
	Released bool
	// Referenced is true if the object has one of the manager's owner references.
	Referenced bool
	// Operators are the UIDs of the Operators in its owner references.
	Operators []types.UID
	// Holder is the Operator in its label, which a copy of a released object has too.
	Holder string
	// onlyOwner is set if the object has exactly one owner reference, of any kind.
	onlyOwner types.UID
	// Release is the Helm release that the object's annotations name, or that it is a record of.
	Release manifest.Ref
	// TakenOver is set if the release lists the object, and another Helm release has taken it over since.
	TakenOver bool
	// NeededElsewhere is why another Operator or release may need the object, or "". It begins with "it".
	NeededElsewhere string
	// SparedFor names the data for which a Namespace or a volume had to stay when the Operator's deletion began, or is "".
	SparedFor string
	// KeptOnlyForHelm is set if it was the manager that annotated the object with helm.sh/resource-policy, which then binds only Helm.
	KeptOnlyForHelm bool
	// goesWith is the object with which Kubernetes deletes this one although no owner reference says so, or the zero value.
	goesWith manifest.Ref
	// Stop is set for a Deployment with ownership.StopAnnotation.
	Stop Stop
	// Uncollectable is set if the garbage collector passes over the object, since it is cluster-scoped and names a namespaced owner.
	Uncollectable bool
	// Ephemeral is set for the claim behind a pod's ephemeral volume.
	Ephemeral bool
	// ephemeralClaims are the names of a pod's ephemeral claims.
	ephemeralClaims []string

	// The remaining fields are set only if the whole object was read, not just its metadata.

	HasStatus bool
	// BoundClaim is a PersistentVolume's claimRef.
	BoundClaim manifest.Ref
	// ClaimPolicy is what happens to a StatefulSet's claims when it is deleted.
	ClaimPolicy ClaimPolicy
}

// ClaimPolicy is the state of a StatefulSet's persistentVolumeClaimRetentionPolicy.whenDeleted.
type ClaimPolicy int

const (
	// ClaimsStay is Kubernetes' default.
	ClaimsStay ClaimPolicy = iota
	// ClaimsDeleted is whenDeleted: Delete.
	ClaimsDeleted
	// ClaimsRetaining means that the manager has set Retain, and the StatefulSet controller has not observed that yet.
	ClaimsRetaining
	// ClaimsRetained means that the StatefulSet controller has observed the manager's Retain.
	ClaimsRetained
)

// terminates reports whether the object goes without another delete request. The API server deletes a Pod in two steps, and a request
// that is cut off between them leaves one that has neither a grace period nor a finalizer.
func terminates(kind schema.GroupKind, live metav1.Object) bool {
	halfDeleted := kind == manifest.Pod && len(live.GetFinalizers()) == 0 && ptr.Deref(live.GetDeletionGracePeriodSeconds(), 0) == 0
	return live.GetDeletionTimestamp() != nil && !halfDeleted
}

// Describe reads the facts from an object's metadata, or from a whole object. crd is empty unless the kind is custom.
func Describe(kind schema.GroupKind, crd string, live metav1.Object) *Object {
	o := &Object{
		Ref: manifest.NewRef(kind, live.GetNamespace(), live.GetName()), UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(),
		Created: live.GetCreationTimestamp().Time, Finalizers: live.GetFinalizers(), Terminating: terminates(kind, live), CRD: crd, Referenced: ownership.Referenced(live),
	}
	// A Deployment copies its annotations to its ReplicaSets and never removes them, so a keep annotation there may be stale.
	if ownership.Kept(live) && (kind != manifest.ReplicaSet || metav1.GetControllerOf(live) == nil) {
		o.Keep = KeptByUser
	}
	o.KeptOnlyForHelm = manifest.KeptForHelm(live) && !ownership.Kept(live)
	for _, ref := range ownership.LastingReferences(kind, live) {
		o.Owners = append(o.Owners, ownerOf(ref))
	}
	if references := live.GetOwnerReferences(); len(references) == 1 {
		o.onlyOwner = references[0].UID
	}
	o.Operators, o.Release, o.Holder = ownership.ReferencedOperators(live), ownership.ReleaseOf(live), ownership.HolderOf(live).Operator
	if labels := live.GetLabels(); (kind == manifest.Secret || kind == manifest.ConfigMap) && labels["owner"] == "helm" && labels["name"] != "" {
		o.Release = ownership.Owner{Namespace: o.Namespace, Release: labels["name"]}.ReleaseRef()
	}
	o.goesWith = manifest.GoesWith(o.Ref, live)
	if kind == manifest.Deployment {
		o.Stop = Stop(live.GetAnnotations()[ownership.StopAnnotation])
	}
	if kind == manifest.Pod {
		o.ephemeralClaims = ephemeralClaims(live)
	}
	if whole, ok := live.(*unstructured.Unstructured); ok {
		o.describeWhole(whole)
	}
	return o
}

func (o *Object) describeWhole(whole *unstructured.Unstructured) {
	text := func(fields ...string) string {
		value, _, _ := unstructured.NestedString(whole.Object, fields...)
		return value
	}
	status, isMap := whole.Object["status"].(map[string]any)
	o.HasStatus = len(status) > 0 || (!isMap && whole.Object["status"] != nil)
	if claim := text("spec", "claimRef", "name"); claim != "" && o.is(manifest.PersistentVolume) {
		o.BoundClaim = manifest.NewRef(manifest.PersistentVolumeClaim, text("spec", "claimRef", "namespace"), claim)
	}
	observed, _, _ := unstructured.NestedInt64(whole.Object, "status", "observedGeneration")
	switch {
	case !o.is(manifest.StatefulSet):
	case text("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
		o.ClaimPolicy = ClaimsDeleted
	case whole.GetAnnotations()[RetainingAnnotation] == "":
	case observed < whole.GetGeneration():
		o.ClaimPolicy = ClaimsRetaining
	default:
		o.ClaimPolicy = ClaimsRetained
	}
}

// MarkReleased records that the release lists the object as item. own is true if the release still owns the object.
func (o *Object) MarkReleased(item manifest.Item, live metav1.Object, own bool) {
	o.Released = own
	if item.Keep && !manifest.KeptForManager(live) {
		o.Keep = KeptByChart
	}
}

// KeepOnlyOwners drops the other owners. It is for a released object, from which the manager takes its own references even if
// somebody has changed the labels and annotations by which Describe tells them.
func (o *Object) KeepOnlyOwners(references []metav1.OwnerReference) {
	o.Owners = slices.DeleteFunc(o.Owners, func(owner Owner) bool {
		return !slices.ContainsFunc(references, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
	})
}

// MarkCopy records that the object has the manager's marks only because a program has copied them from a released object.
// Its references to Namespaces stay for as long as the deletion lasts, so they count as owners.
func (o *Object) MarkCopy(live metav1.Object) {
	for _, ref := range live.GetOwnerReferences() {
		if owner := ownerOf(ref); owner.Kind == manifest.Namespace && !slices.Contains(o.Owners, owner) {
			o.Owners = append(o.Owners, owner)
		}
	}
}

// IsTiedTo reports whether the object has an owner reference to the Operator, or one that the manager writes for it.
func (o *Object) IsTiedTo(operator *v1.Operator) bool {
	return slices.Contains(o.Operators, operator.UID) || (o.Referenced && o.Holder == operator.Name)
}

// IsData reports whether the object may be data: any custom resource, and any object of a data kind except an ephemeral claim.
// The rules treat such an object with care, and a preview lists it under "Data destroyed" if it is deleted.
func (o *Object) IsData() bool {
	return o.CRD != "" || (manifest.IsDataKind(o.GroupKind()) && !o.Ephemeral)
}

// IsInstance reports whether the object is an instance of one of the CRDs. An Operator or a roll-out never is.
func (o *Object) IsInstance(crds []string) bool {
	return o.CRD != "" && !manifest.IsOwnCRD(o.CRD) && slices.Contains(crds, o.CRD)
}

func (o *Object) is(kind schema.GroupKind) bool { return o.GroupKind() == kind }
