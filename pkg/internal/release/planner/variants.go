package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/core/fields"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/apply"
)

// These say when a variant's data would be destroyed.
const (
	afterRetry       = "if the upgrade is tried again, when its new CRDs exist"
	afterKeepRemoved = "if the files are applied first, since they remove a keep annotation"
	afterApply       = "if the fields that the file lacks stay, as they do with kubectl apply"
	afterCreate      = "if the file's null values are dropped, as they are with kubectl apply"
)

// IncludeApplied adds to a plan the data that the plan of one of AfterKubectlApply's outcomes destroys.
func IncludeApplied(result, applied *plan.Plan) {
	merge(&result.Impact, plan.Impact{DataDestroyed: applied.DataDestroyed}, afterApply)
}

// includeVariants adds the data that an Operator's upgrade destroys in circumstances that its manifest does not decide.
// operator is the admitted manifest.
func (s *Session) includeVariants(ctx context.Context, object *unstructured.Unstructured, operator *v1.Operator, result *plan.Plan, options Options) error {
	live, err := s.Cluster.Client.GetFull(ctx, manifest.NewRef(manifest.Operator, "", operator.Name))
	// A new Operator that adopts a release begins with an upgrade.
	if err != nil || (live == nil && result.Action != v1.ActionUpgrade) {
		return err
	}
	if apiVersions := append(s.newAPIVersions(others(s.upgrades, result)...), s.apiVersionsOfFiles...); len(apiVersions) > 0 && result.Action != "" {
		if err := s.includeVariant(ctx, operator, apiVersions, result, options, "if the CRDs that are applied with it come first"); err != nil {
			return err
		}
	}
	if err := s.includeCircumstances(ctx, operator, result, options); err != nil {
		return err
	}
	reason := afterApply
	if live == nil {
		live, reason = &unstructured.Unstructured{Object: map[string]any{}}, afterCreate
	}
	outcomes, err := AfterKubectlApply(live, object)
	if err != nil {
		return err
	}
	for _, applied := range outcomes {
		merged, _, err := s.admit(ctx, applied)
		if err != nil || equality.Semantic.DeepEqual(merged.Spec, operator.Spec) {
			// A spec that is refused destroys nothing.
			continue
		}
		if !equality.Semantic.DeepEqual(merged.Spec.SecretRef, operator.Spec.SecretRef) && s.sendsLoginElsewhere(merged) {
			merged.Spec.SecretRef = nil
		}
		if err := s.includeVariant(ctx, merged, nil, result, options, reason); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// includeCircumstances adds what depends on how an upgrade's attempts fall among the other parts of the change.
func (s *Session) includeCircumstances(ctx context.Context, operator *v1.Operator, result *plan.Plan, options Options) error {
	return cmp.Or(
		s.includeRetry(ctx, operator, result, options), s.includeLookups(ctx, operator, result, options),
		s.includeJointEffects(ctx, operator, result, options), s.includeRemovedKeep(ctx, operator, result, options),
	)
}

// includeRemovedKeep adds the data that an upgrade leaves only for a keep annotation which the files remove.
func (s *Session) includeRemovedKeep(ctx context.Context, operator *v1.Operator, result *plan.Plan, options Options) error {
	unkept := s.filesWithoutKeep()
	if len(unkept) == 0 || len(result.Kept) == 0 {
		return nil
	}
	later := *s
	later.settings.expected.AppliedWithoutKeep = unkept
	return later.includeVariant(ctx, operator, nil, result, options, afterKeepRemoved)
}

// includeRetry adds the data that a second attempt destroys. A rollback leaves the CRDs that the first has created, and the
// chart may render differently once it sees them.
func (s *Session) includeRetry(ctx context.Context, operator *v1.Operator, result *plan.Plan, options Options) error {
	if result.Action != v1.ActionUpgrade || len(s.newAPIVersions(result)) == 0 {
		return nil
	}
	return s.includeVariant(ctx, operator, s.newAPIVersions(s.upgrades...), result, options, afterRetry)
}

func (s *Session) includeVariant(ctx context.Context, operator *v1.Operator, apiVersions []string, result *plan.Plan, options Options, reason string) error {
	other := *s
	other.settings.expected.APIVersions = apiVersions
	fresh, err := other.reopen(ctx)
	if err != nil {
		return err
	}
	// An upgrade that cannot be rendered destroys nothing.
	if variant, err := fresh.plan(ctx, operator, options); err == nil {
		merge(&result.Impact, plan.Impact{DataDestroyed: variant.DataDestroyed}, reason)
	}
	return ctx.Err()
}

// nested opens a session for one more plan within the present one, which does not count on its outcome.
func (s *Session) nested(ctx context.Context, expected apply.ExpectedChanges) (*Session, error) {
	other := *s
	other.settings.expected = expected
	fresh, err := other.reopen(ctx)
	if err != nil {
		return nil, err
	}
	// Operators that read each other's values must not be planned without end.
	maps.Copy(fresh.planning, s.planning)
	fresh.feedbackDepth = s.feedbackDepth
	return fresh, nil
}

// withChart returns the options with a chart that has been read already.
func (o Options) withChart(chart source.Chart) Options {
	o.ReadChart = func(context.Context, source.Request) (source.Chart, error) { return chart, nil }
	return o
}

// newAPIVersions returns what the upgrades add to the cluster's APIs.
func (s *Session) newAPIVersions(upgrades ...*plan.Plan) []string {
	added := sets.New[string]()
	for _, upgrade := range upgrades {
		if upgrade.Rendered != nil {
			added.Insert(upgrade.Rendered.APIVersions...)
		}
	}
	return sets.List(added.Delete(s.Cluster.APIs.Catalog().APIVersions...))
}

func others(plans []*plan.Plan, one *plan.Plan) []*plan.Plan {
	return slices.DeleteFunc(slices.Clone(plans), func(other *plan.Plan) bool { return other == one })
}

// AfterKubectlApply returns an Operator or a roll-out as each of those who have applied it so far would leave it. An apply removes only the
// fields that the same applier has set before.
func AfterKubectlApply(live, object *unstructured.Unstructured) (outcomes []*unstructured.Unstructured, err error) {
	for _, entry := range live.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			outcomes = append(outcomes, fields.AfterApply(live, object, entry.Manager))
		}
	}
	if _, clientSide := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; !clientSide && len(outcomes) > 0 {
		return outcomes, nil
	}
	after, err := afterClientSideApply(live, object)
	return append(outcomes, after), err
}

func afterClientSideApply(live, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	lastApplied := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	current, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	modified, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(lastApplied), modified, current)
	if err != nil {
		return nil, err
	}
	patched, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, err
	}
	after := &unstructured.Unstructured{}
	return after, after.UnmarshalJSON(patched)
}
