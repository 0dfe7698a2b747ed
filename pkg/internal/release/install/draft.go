package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/render"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/values"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/compat"
	"github.com/operatormanager/operator-manager/pkg/internal/core/health"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
	"github.com/operatormanager/operator-manager/pkg/internal/release/revisions"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

// The reasons of the Events in Draft.Warnings.
const (
	eventObjectRepeated = "ObjectRepeated"
	eventValuesIgnored  = "ValuesIgnored"
)

// Inputs are what a revision is rendered from.
type Inputs struct {
	Digests checkpoint.Digests
	Archive []byte
	// Commit and Tag say where in a Git repository the archive is from.
	Commit, Tag string
	// Version is what the source has published the archive as, if it says.
	Version string
	// Values are JSON.
	Values []byte
	// IgnoredValues name the values files of which only the first document was read.
	IgnoredValues []string
	// Audit is recorded with the attempt.
	Audit checkpoint.Audit
}

// InputsOf combines what has been read for a spec.
func InputsOf(spec *v1.OperatorSpec, chart source.Chart, merged values.Merged) Inputs {
	digests := checkpoint.DigestsOf(spec)
	digests.Chart, digests.Values, digests.Intermediate = chart.Digest, merged.Digest, len(chart.Steps) > 1
	return Inputs{Digests: digests, Archive: chart.Archive, Commit: chart.Commit, Tag: chart.Tag, Version: chart.Version, Values: merged.JSON, IgnoredValues: merged.Ignored}
}

// manifestsVersion is the version of plain manifests. Unless their source gives one, it is no semantic version, so that
// no change of them counts as a downgrade, which would leave their CRDs as they are.
func (i Inputs) manifestsVersion() string {
	return cmp.Or(i.Version, fmt.Sprintf("sha256-%.8s", strings.TrimPrefix(i.Digests.Chart, "sha256:")))
}

// Draft is a revision that has been rendered but not yet stored. The attempt applies the same render that was checked.
type Draft struct {
	Content *revisions.Content
	Action  v1.Action
	// PlanID is set if the draft is for a plan.
	PlanID string
	CRDs   []crd.Definition
	// CRDActions is what will be done with each CRD, by name.
	CRDActions map[string]crd.Action
	Safety     compat.Report
	// Warnings are about what the render has left out. Their reasons are those of Events.
	Warnings []*cause.Cause

	history record.History
	// earlierObjects are the objects that earlier revisions may have left in the cluster.
	earlierObjects sets.Set[manifest.Ref]
	// removesKeep is true if one of those loses its keep annotation.
	removesKeep bool
	// adoptedCRDs are the CRDs that the draft takes over from someone else.
	adoptedCRDs sets.Set[string]
	// transitions hold the interim form that each changed CRD has until the revision is healthy, by name.
	transitions map[string]crd.Transition
	// previousSettings are the current settings of the CRDs that those transitions change, saved for a rollback.
	previousSettings []crd.Settings
	// crdsToRecheck are the CRDs whose change could break an instance.
	crdsToRecheck sets.Set[string]
	// rolledBackCRDs are the CRDs that a failed upgrade wrote last. It is set only if the draft's chart is newer than the last good revision's.
	rolledBackCRDs []crd.Settings
	// undoes is set for the rollback of a failed upgrade.
	undoes *checkpoint.FailedUpgrade
	// requestedRevision is set for a rollback that a person has asked for. introducedSince are the objects that later revisions created.
	requestedRevision int
	introducedSince   sets.Set[manifest.Ref]
	audit             checkpoint.Audit
	settling          *health.Settling
	// ownershipChecks are the results of checkOwnership.
	ownershipChecks map[manifest.Ref]apply.OwnershipCheck
	// droppedReview caches the result of ReviewDropped.
	droppedReview *apply.Review
}

// Events returns the hook events of the draft's attempt, in order.
func (d *Draft) Events() []record.HookEvent {
	before, after := record.HookEvents(d.Action)
	return []record.HookEvent{before, after, record.TestEvent}
}

// namespaces returns the namespaces that the draft writes to or contains as objects.
func (d *Draft) namespaces(release string) []string {
	inventory := d.Content.Inventory()
	names := inventory.Namespaces(release)
	for _, item := range inventory {
		if item.GroupKind() == manifest.Namespace {
			names = append(names, item.Name)
		}
	}
	return names
}

// WrittenCRDs returns the CRDs that the draft creates or updates, once it has been checked.
func (d *Draft) WrittenCRDs() []crd.Definition {
	return slices.DeleteFunc(slices.Clone(d.CRDs), func(c crd.Definition) bool { return !d.CRDActions[c.Name].Writes() })
}

func (d *Draft) missingCRDs() []crd.Definition {
	return slices.DeleteFunc(slices.Clone(d.CRDs), func(c crd.Definition) bool { return d.CRDActions[c.Name] != crd.Create })
}

// Render renders the next revision as a draft. It writes nothing.
func (r *Release) Render(ctx context.Context, inputs Inputs) (*Draft, error) {
	catalog, err := r.Applier.Cluster.APIs.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	d := &Draft{Action: v1.ActionInstall, history: r.Applier.AnyHistory(), audit: inputs.Audit}
	if _, found := d.history.LastGood(); found {
		d.Action = v1.ActionUpgrade
	}

	request := render.Request{
		Archive: inputs.Archive, Values: inputs.Values,
		Manifests: r.Applier.Operator.Spec.Format == v1.FormatManifests, ManifestsVersion: inputs.manifestsVersion(),
		Release: r.Applier.Operator.ReleaseName(), Namespace: r.Applier.Operator.Spec.Namespace,
		Revision: d.history.Latest().Revision + 1, IsUpgrade: d.Action == v1.ActionUpgrade,
		Helm4:       r.Applier.Operator.Spec.HelmVersion == 4,
		RunsTests:   r.Applier.Operator.Spec.Test,
		SkipCRDs:    r.Applier.Operator.Spec.CRDs == v1.CRDsSkip,
		Patches:     r.Applier.Operator.Spec.Patches,
		KubeVersion: catalog.Version, APIVersions: r.Applier.Expected.APIVersionsAfter(catalog.APIVersions),
	}
	if request.Integers, err = r.integersFor(ctx, d.history, request); err != nil {
		return nil, err
	}
	revision, result, err := r.render(ctx, request)
	if err != nil {
		return nil, err
	}
	revision.Note = record.Note{
		Revision: revision.Number(), Inputs: inputs.Digests, SecretPaths: values.PathsOf(r.Applier.ValueSecrets(), inputs.Values),
		Integers: request.Integers, Helm4: request.Helm4, Commit: inputs.Commit, Tag: inputs.Tag,
	}
	for _, definition := range result.CRDs {
		revision.Note.CRDs = append(revision.Note.CRDs, definition.Use)
	}
	d.CRDs, revision.Note.SkippedCRDs = result.CRDs, result.SkippedCRDs
	if d.Content, err = r.Revisions.Parse(revision, slices.Concat(d.CRDs, r.Applier.Expected.CRDs)); err != nil {
		return nil, err
	}
	if err := r.avoidRestartAtAdoption(ctx, d); err != nil {
		return nil, err
	}
	d.Warnings = ignoredValuesWarnings(slices.Concat(inputs.IgnoredValues, result.IgnoredValues))
	if repeated := d.Content.Repeated; len(repeated) > 0 {
		d.Warnings = append(d.Warnings, cause.New(eventObjectRepeated, "The chart renders %s more than once. Only the last copy is applied.", cause.List(repeated)))
	}
	return d, nil
}

func (r *Release) render(ctx context.Context, request render.Request) (*record.Revision, *render.Result, error) {
	started := r.Applier.Now()
	result, err := r.engine.options.Renderer.Render(ctx, request, r.lookup)
	r.engine.options.Rendered(r.Applier.Now().Sub(started))
	if err != nil {
		return nil, nil, err
	}
	revision, err := record.Parse(result.Release)
	return revision, result, err
}

func ignoredValuesWarnings(files []string) (warnings []*cause.Cause) {
	for _, file := range files {
		warnings = append(warnings, cause.New(eventValuesIgnored, "%s has a second YAML document, which Helm 3 ignores. To have it merged, set helmVersion: 4.", file))
	}
	return warnings
}
