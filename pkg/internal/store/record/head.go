// Package record reads and writes Helm records: the Secrets (sh.helm.release.v1.NAME.vN) that each store one revision of
// a release. It uses Helm's format, so that the Helm 3 and 4 CLIs can read them.
package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
)

// format is the version of checkpoint.Progress and Note. A field may be added within a version, but none may change its meaning.
const format = 1

// progressAnnotation holds a checkpoint.Progress on the Secret. Helm drops it on every write, so it also distinguishes
// the manager's unfinished record from that of a user's running `helm upgrade`.
const progressAnnotation = v1.Group + "/progress"

// Status is Helm's state of a revision.
type Status = release.Status

// The states that the manager writes or checks for.
const (
	Deployed     = release.StatusDeployed
	Failed       = release.StatusFailed
	Superseded   = release.StatusSuperseded
	Uninstalling = release.StatusUninstalling
	Uninstalled  = release.StatusUninstalled
)

// Pending returns the state of a revision while the action is in progress.
func Pending(action v1.Action) Status {
	switch action {
	case v1.ActionInstall:
		return release.StatusPendingInstall
	case v1.ActionRollback:
		return release.StatusPendingRollback
	default:
		return release.StatusPendingUpgrade
	}
}

// Head is what the metadata of a record's Secret says, so it is available without decoding the release.
type Head struct {
	Namespace string
	Release   string
	Revision  int
	Status    Status
	// Operator is the value of the Operator label, which Helm copies into the revisions that a user creates.
	Operator string
	Modified time.Time
	// Progress is nil unless the manager was the last to write the record. It is shared: do not modify it.
	Progress *checkpoint.Progress
	UID      types.UID
	// MarkedKeep is set if a person has given the record a keep annotation, which does not keep it: every write drops annotations.
	MarkedKeep bool

	resourceVersion string
	// createdAt is Helm's label of that name.
	createdAt    string
	customLabels map[string]string
}

func headOf(secret metav1.Object) Head {
	labels := secret.GetLabels()
	head := Head{
		Namespace: secret.GetNamespace(), Release: labels["name"], Status: Status(labels["status"]),
		Operator: labels[v1.OperatorLabel], Modified: secret.GetCreationTimestamp().Time,
		UID: secret.GetUID(), MarkedKeep: ownership.Kept(secret), resourceVersion: secret.GetResourceVersion(),
		createdAt: labels["createdAt"], customLabels: customLabels(labels),
	}
	head.Revision, _ = strconv.Atoi(labels["version"])
	if seconds, err := strconv.ParseInt(labels["modifiedAt"], 10, 64); err == nil && seconds > head.Modified.Unix() {
		// Helm copies this label from the previous record into a new one.
		head.Modified = time.Unix(seconds, 0)
	}
	var progress checkpoint.Progress
	if json.Unmarshal([]byte(secret.GetAnnotations()[progressAnnotation]), &progress) == nil {
		head.Progress = &progress
	}
	return head
}

// Ref identifies the record's Secret.
func (h Head) Ref() manifest.Ref {
	return manifest.NewRef(manifest.Secret, h.Namespace, fmt.Sprintf("sh.helm.release.v1.%s.v%d", h.Release, h.Revision))
}

// labels returns the labels of the record's Secret, for a write at the given time.
func (h Head) labels(now time.Time) map[string]string {
	labels := map[string]string{
		"owner": "helm", "name": h.Release, "version": strconv.Itoa(h.Revision), "status": h.Status.String(),
		"modifiedAt": strconv.FormatInt(now.Unix(), 10), v1.OperatorLabel: h.Operator,
	}
	if h.createdAt != "" {
		labels["createdAt"] = h.createdAt
	}
	maps.Copy(labels, h.customLabels)
	return labels
}

// InFlight reports whether the record's status is pending or uninstalling.
func (h Head) InFlight() bool { return h.Status.IsPending() || h.Status == Uninstalling }

// BusyUntil returns when a user's Helm command that left the record in flight is assumed to have died. It returns the
// zero time if there is no such command.
func (h Head) BusyUntil(timeout time.Duration) time.Time {
	if h.Progress != nil || !h.InFlight() {
		return time.Time{}
	}
	return h.Modified.Add(timeout)
}

func encodeProgress(p checkpoint.Progress) string {
	p.Format = format
	encoded, _ := json.Marshal(p) // Strings, numbers and realistic times always encode.
	return string(encoded)
}

// HookChanges returns what post hooks have changed in the chart's fields. A record that Helm wrote says nothing of that.
func (h Head) HookChanges() []fields.HookChange {
	if h.Progress == nil {
		return nil
	}
	return h.Progress.HookChanges
}
