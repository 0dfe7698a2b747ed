package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/health"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/retention"
)

// noteAnnotation holds the Note. It is in the record's chart metadata, which Helm preserves whenever it rewrites or copies a record.
const noteAnnotation = v1.Group + "/note"

// Note is the manager's own data about a revision, for which Helm's format has no fields.
type Note struct {
	Format int `json:"format"`
	// Revision distinguishes the manager's record from the copy that `helm rollback` makes under a new number.
	Revision int                `json:"revision"`
	Inputs   checkpoint.Digests `json:"inputs"`
	CRDs     []crd.Use          `json:"crds,omitempty"`
	// Retire is the cleanup of old CRD versions that runs once the revision is healthy.
	Retire []crd.Retirement `json:"retire,omitempty"`
	// CRDSettings are the settings to restore for this revision in the CRDs that a later, unfinished upgrade has changed.
	CRDSettings []crd.Settings `json:"crdSettings,omitempty"`
	// Leftovers are objects of earlier revisions that this one no longer has, and that may still exist. They are copied from
	// revision to revision, so that old records can be deleted at the limit of ten.
	Leftovers manifest.Inventory `json:"leftovers,omitempty"`
	// Introduced are the objects that an upgrade creates. A rollback may delete only these. Its own note repeats those of the
	// upgrades that it undoes.
	Introduced []manifest.Ref `json:"introduced,omitempty"`
	// Adopted are the objects taken over from other owners since the last deployed revision. If one never becomes part of a
	// deployed revision, the manager removes its ownership labels again.
	Adopted []manifest.Ref `json:"adopted,omitempty"`
	// Spared are objects that the chart dropped, but that had to stay when the upgrade began. The upgrade's own
	// writes may remove the reason, so they stay until an upgrade has been deployed.
	Spared []retention.Entry `json:"spared,omitempty"`
	// SkippedCRDs are the chart's CRDs that spec.crds excludes.
	SkippedCRDs []crd.Use `json:"skippedCRDs,omitempty"`
	// Restores is the revision whose content a rollback restored. After a chain of rollbacks, it is the original one.
	Restores int `json:"restores,omitempty"`
	// BelatedAs is the revision of a rollback whose failed upgrade had been left in place.
	BelatedAs int `json:"belatedAs,omitempty"`
	// RequestedAs is the revision that a requested rollback made. The automatic rollbacks that restore it keep the number.
	RequestedAs int `json:"requestedAs,omitempty"`
	// UIDs identify the objects that the manager has written, by UIDKey.
	UIDs map[string]types.UID `json:"uids,omitempty"`
	// Integers are the paths of the values that templates get as integers, because they did under the Helm CLI.
	Integers []string `json:"integers,omitempty"`
	// Helm4 is true if the revision was rendered with helmVersion: 4.
	Helm4 bool `json:"helm4,omitempty"`
	// Commit and Tag say where in a Git repository the chart is from.
	Commit string `json:"commit,omitempty"`
	Tag    string `json:"tag,omitempty"`
	// OwnValues is set if the revision renders values that its own Operator reads.
	OwnValues OwnValues `json:"ownValues,omitzero"`
	// Baseline holds the instances that were healthy before the revision, and must be so after it.
	Baseline *health.Baseline `json:"baseline,omitempty"`
	// SecretPaths are the paths of the values that came from Secrets, so that a later plan masks them too.
	SecretPaths []string `json:"concealed,omitempty"`
}

// IsRequestedRollback reports whether a person asked for this very revision, to go back.
func (n Note) IsRequestedRollback() bool { return n.RequestedAs > 0 && n.RequestedAs == n.Revision }

// IsBelatedRollback reports whether the revision undoes a failed upgrade that had been left in place.
func (n Note) IsBelatedRollback() bool { return n.BelatedAs > 0 && n.BelatedAs == n.Revision }

// UIDKey returns an object's key in Note.UIDs.
func UIDKey(ref manifest.Ref) string {
	return path.Join(ref.GroupKind().String(), ref.Namespace, ref.Name)
}

// Revision is a decoded record.
type Revision struct {
	Note    Note
	helm    *release.Release
	foreign foreignFields
}

// HookEvent is a point at which hooks run, such as pre-upgrade.
type HookEvent = release.HookEvent

// TestEvent is the event of test hooks.
const TestEvent = release.HookTest

// HookEvents returns the events before and after an action.
func HookEvents(action v1.Action) (before, after HookEvent) {
	switch action {
	case v1.ActionInstall:
		return release.HookPreInstall, release.HookPostInstall
	case v1.ActionUpgrade:
		return release.HookPreUpgrade, release.HookPostUpgrade
	case v1.ActionRollback:
		return release.HookPreRollback, release.HookPostRollback
	default:
		return release.HookPreDelete, release.HookPostDelete
	}
}

// Hook is one object of a hook.
type Hook struct {
	Object *unstructured.Unstructured
	helm   *release.Hook
}

// Parse reads a Helm release from its JSON.
func Parse(encoded []byte) (*Revision, error) {
	revision := &Revision{helm: &release.Release{}}
	if err := json.Unmarshal(encoded, revision.helm); err != nil {
		return nil, err
	}
	if revision.helm.Info == nil || revision.helm.Chart == nil || revision.helm.Chart.Metadata == nil || slices.Contains(revision.helm.Hooks, nil) {
		return nil, errors.New("it is not a whole release")
	}
	if note, found := revision.helm.Chart.Metadata.Annotations[noteAnnotation]; found {
		if err := json.Unmarshal([]byte(note), &revision.Note); err != nil {
			return nil, err
		}
	}
	return revision, nil
}

// Placeholder returns an empty revision to use in place of a record that cannot be decoded.
func Placeholder(head Head) *Revision {
	return &Revision{helm: &release.Release{
		Name: head.Release, Namespace: head.Namespace, Version: head.Revision,
		Info: &release.Info{}, Chart: &chart.Chart{Metadata: &chart.Metadata{}},
	}}
}

// OwnValues tells whether a release that renders its own values is coming to rest.
type OwnValues struct {
	Digest string `json:"digest"`
	// Changes counts the revisions in a row that have changed them, with the same chart and spec.
	Changes int `json:"changes,omitempty"`
}

// Number returns the revision's number.
func (r *Revision) Number() int { return r.helm.Version }

// Renumber makes the revision a new one, with the same content.
func (r *Revision) Renumber(number int) { r.helm.Version, r.Note.Revision = number, number }

// UseManifestOf replaces the manifest, but not the hooks, with that of another revision.
func (r *Revision) UseManifestOf(other *Revision) { r.helm.Manifest = other.helm.Manifest }

// DropCRDs moves the CRDs from a manifest that Helm wrote into the note, and reports whether there were any.
func (r *Revision) DropCRDs() (dropped bool) {
	var kept strings.Builder
	for _, document := range manifest.Split(r.helm.Manifest) {
		objects, _ := manifest.Parse(document)
		if !slices.ContainsFunc(objects, crd.Is) {
			kept.WriteString("---\n" + document + "\n")
			continue
		}
		for _, object := range objects {
			if crd.Is(object) {
				r.Note.CRDs = append(r.Note.CRDs, crd.Use{Name: object.GetName(), Keep: manifest.Kept(object)})
			} else if encoded, err := object.MarshalJSON(); err == nil {
				kept.WriteString("---\n" + string(encoded) + "\n")
			}
		}
		dropped = true
	}
	if dropped {
		r.helm.Manifest = kept.String()
	}
	return dropped
}

// Chart identifies the revision's chart.
func (r *Revision) Chart() v1.ChartInfo {
	metadata := r.helm.Chart.Metadata
	return v1.ChartInfo{
		Name: metadata.Name, Version: metadata.Version, AppVersion: metadata.AppVersion,
		Digest: r.Note.Inputs.Chart, Commit: r.Note.Commit, Tag: r.Note.Tag,
	}
}

// Description returns the revision's description in `helm history`.
func (r *Revision) Description() string { return r.helm.Info.Description }

// SetDeployTimes sets the times that `helm history` and `helm status` show.
func (r *Revision) SetDeployTimes(first, last time.Time) {
	r.helm.Info.FirstDeployed, r.helm.Info.LastDeployed = helmtime.Time{Time: first}, helmtime.Time{Time: last}
}

// Objects parses the manifest, in the order of installation.
func (r *Revision) Objects() ([]*unstructured.Unstructured, error) {
	return r.parse(r.helm.Manifest, map[manifest.Ref]int{})
}

// Hooks parses the hooks, in the order in which they run.
func (r *Revision) Hooks() ([]Hook, error) {
	ordered := slices.Clone(r.helm.Hooks)
	slices.SortStableFunc(ordered, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	var hooks []Hook
	generated := map[manifest.Ref]int{}
	for _, hook := range ordered {
		objects, err := r.parse(hook.Manifest, generated)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			hooks = append(hooks, Hook{Object: object, helm: hook})
		}
	}
	return hooks, nil
}

// parse resolves generateName, because a name that the API server generates could not be found again after a crash.
// generated counts the objects of each kind and prefix so far.
func (r *Revision) parse(text string, generated map[manifest.Ref]int) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Parse(text)
	for _, object := range objects {
		// An exported manifest has the UID of another object. A create ignores that, but an apply takes it for a precondition.
		object.SetUID("")
		if object.GetName() != "" {
			continue
		}
		// Kubernetes shortens the prefix too, since a Job's name becomes a label.
		const maxSuffix = 5
		prefix := fmt.Sprintf("%.*s", validation.LabelValueMaxLength-maxSuffix, object.GetGenerateName())
		key, suffix := manifest.NewRef(manifest.RefOf(object).GroupKind(), "", prefix), fmt.Sprintf("r%d", r.Number())
		if generated[key]++; generated[key] > 1 {
			suffix += fmt.Sprintf("-%d", generated[key])
		}
		object.SetName(fmt.Sprintf("%.*s%s", validation.LabelValueMaxLength-len(suffix), prefix, suffix))
	}
	return objects, err
}

func (r *Revision) marshal() ([]byte, error) {
	r.Note.Format = format
	note, err := json.Marshal(r.Note)
	if err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, r.helm.Chart.Metadata.Annotations)
	annotations[noteAnnotation] = string(note)
	r.helm.Chart.Metadata.Annotations = annotations
	// No Helm command reads these from a record, and they are most of its size.
	r.helm.Chart.Templates, r.helm.Chart.Files, r.helm.Chart.Schema = nil, nil, nil
	encoded, err := json.Marshal(r.helm)
	if err != nil {
		return nil, err
	}
	return r.foreign.addTo(encoded)
}

// RunsOn reports whether the hook belongs to the event.
func (h Hook) RunsOn(event HookEvent) bool { return slices.Contains(h.helm.Events, event) }

// DeleteOnSuccess reports whether the object is deleted once the event's hooks have succeeded.
func (h Hook) DeleteOnSuccess() bool {
	return slices.Contains(h.helm.DeletePolicies, release.HookSucceeded)
}

// DeleteOnFailure reports whether the object is deleted when the hook has failed.
func (h Hook) DeleteOnFailure() bool {
	return slices.Contains(h.helm.DeletePolicies, release.HookFailed)
}

// Ended records the hook's result for `helm status`.
func (h Hook) Ended(started, ended time.Time, succeeded bool) {
	h.helm.LastRun = release.HookExecution{StartedAt: helmtime.Time{Time: started}, CompletedAt: helmtime.Time{Time: ended}, Phase: release.HookPhaseFailed}
	if succeeded {
		h.helm.LastRun.Phase = release.HookPhaseSucceeded
	}
}
