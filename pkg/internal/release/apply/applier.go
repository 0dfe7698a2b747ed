// Package apply writes and deletes the objects of one Operator's release. It uses the Operator's service account, checks
// ownership before it changes an object, and masks the Operator's secrets in messages. The order of the steps belongs in the
// packages install and uninstall.
//
// Every deletion starts with a review, which reads the live objects and passes them to package retention.
// The result is one verdict per object: delete it, or keep it for a stated reason.
package apply

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/core/readiness"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
	"github.com/operatormanager/operator-manager/pkg/internal/store/operators"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// Shared holds the dependencies that the Appliers of all Operators share.
type Shared struct {
	Cluster   *kube.Cluster
	Operators *operators.Store
	Records   *record.Store
	// DefaultDeletionPolicy applies to Operators that do not set spec.deletionPolicy.
	DefaultDeletionPolicy v1.DeletionPolicy
	// Preview is true when the code only predicts what the manager would do, possibly with a user's credentials.
	Preview bool
	// Expected is set only in a preview.
	Expected ExpectedChanges
	// SendWarning sends a warning Event.
	SendWarning func(operator *v1.Operator, reason, message string)
}

// Applier reads and writes the cluster on behalf of one Operator. Only the methods that take objects are safe for concurrent use.
type Applier struct {
	Shared
	Operator *v1.Operator
	// AsServiceAccount writes the chart's objects. It impersonates spec.serviceAccountName if that is set.
	AsServiceAccount *kube.Client
	// AsManager has the manager's own permissions. It is for Helm records and for objects that are not the chart's.
	AsManager *kube.Client

	secrets secrets
	// written are the UIDs that the release's records list.
	written sets.Set[types.UID]
	// namespaceSet is the generation and namespace for which namespaceMetadata was last applied.
	namespaceSet namespaceStamp
}

// New returns the Applier for an Operator.
func New(shared Shared, operator *v1.Operator) *Applier {
	a := &Applier{Shared: shared, AsManager: shared.Cluster.Client, secrets: secrets{revisions: map[int]revisionSecrets{}, lookups: map[manifest.Ref]cause.Secrets{}}}
	a.Update(operator)
	return a
}

// Update replaces the Applier's Operator with its current version.
func (a *Applier) Update(operator *v1.Operator) {
	if a.Operator == nil || a.Operator.Spec.ServiceAccountName != operator.Spec.ServiceAccountName {
		a.AsServiceAccount = a.Cluster.Impersonate(operator.Spec.Namespace, operator.Spec.ServiceAccountName)
	}
	a.Operator = operator
}

// Now reads the injected clock.
func (a *Applier) Now() time.Time { return a.Cluster.Clock.Now() }

// Message formats a cause (why the Operator is not ready) with the Operator's secrets masked.
func (a *Applier) Message(c *cause.Cause) string { return a.Redactor().Message(c) }

// Warn sends a warning Event.
func (a *Applier) Warn(reason, format string, args ...any) {
	a.SendWarning(a.Operator, reason, a.Message(cause.New(reason, format, args...)))
}

// AnyHistory returns the Helm records of the release that the Operator names, even if the release belongs to someone else.
func (a *Applier) AnyHistory() record.History {
	history := a.Records.History(a.Operator.Spec.Namespace, a.Operator.ReleaseName())
	if holder := a.ExpectedRelease().Holder; holder != "" {
		for i := range history {
			history[i].Operator = holder
		}
	}
	return history
}

// History returns the release's Helm records, or nil if the release belongs to someone else.
func (a *Applier) History() record.History {
	if history := a.AnyHistory(); history.Holder() == a.Operator.Name {
		return history
	}
	return nil
}

// Owner returns the identity that the Operator's objects carry in their labels, annotations and owner references.
func (a *Applier) Owner() ownership.Owner {
	owner := ownership.Owner{Name: a.Operator.Name, UID: a.Operator.UID, Release: a.Operator.ReleaseName(), Namespace: a.Operator.Spec.Namespace}
	if namespace, found := a.Cluster.Namespaces.Get("", owner.Namespace); found {
		owner.NamespaceUID = namespace.UID
	}
	return owner
}

// OwnerOf is Owner for one object. If the object is outside the release namespace, and may hold data or is of a kind that operators
// make the owner of data, it also gets the anchor as an owner.
// Otherwise the garbage collector would delete it once the Operator and the release namespace had both gone.
func (a *Applier) OwnerOf(ref manifest.Ref) ownership.Owner {
	owner := a.Owner()
	if kind := ref.GroupKind(); ref.Namespace != owner.Namespace && (MayHoldData(kind) || kind == manifest.ClusterRole || readiness.IsWorkload(kind)) {
		if anchor, found := a.Cluster.Namespaces.Get("", ownership.AnchorNamespace); found {
			owner.AnchorUID = anchor.UID
		}
	}
	return owner
}

// Claimant returns the current facts that decide which objects the Operator may change.
func (a *Applier) Claimant() ownership.Claimant {
	return ownership.Claimant{
		Owner: a.Owner(), OwnsRelease: len(a.History()) > 0, Adopts: a.Operator.Spec.Adopt, Written: a.written,
		ReleaseExists: func(namespace, name string) bool { return len(a.Records.History(namespace, name)) > 0 },
		ReleaseHolder: func(namespace, name string) string { return a.Records.History(namespace, name).Holder() },
		OperatorExists: func(name string) bool {
			_, found := a.Operators.Get(name)
			return found
		},
	}
}
