package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/display"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/core/rollout"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
	"github.com/operatormanager/operator-manager/pkg/internal/store/members"
)

func (p *plugin) fleetPlan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what a roll-out would do in every member",
		Long: `Runs the pre-flight: it plans each member's Operator against that member's own
instances, and groups the members whose plans are equal. "Data destroyed" also
lists what goes if another roll-out's CRDs come first, or if kubectl apply
leaves a field that the file lacks.

It stores nothing. It exits with 0 if nothing would change, 1 if something
would, and 2 for an error, such as a member that cannot be planned. A member
that is held, or waits for a dependency, is an error only with
--fail-on-data-loss, if it would lose data or cannot be planned yet.

The plans are made on this machine, which must reach the chart's source and the
members. You need to read the Secrets in the fleet's namespaces.`,
		Example: "  kubectl operators fleet plan -f rollout.yaml --fail-on-refusal",
		Args:    argCount(0, 0),
	}
	options, files := planFlags(command), &resource.FilenameOptions{}
	_ = command.Flags().MarkHidden("chart-path") // The flag was just added.
	command.Flags().StringSliceVarP(&files.Filenames, "filename", "f", nil, "a file or folder of manifests, or - for standard input")
	command.Flags().BoolVarP(&files.Recursive, "recursive", "R", false, "also read the folders inside a folder")
	plugins := command.Flags().String("exec-plugin-dir", "", "the only folder whose programs the members' Secrets may run on this machine")
	command.RunE = func(command *cobra.Command, _ []string) error {
		switch {
		case len(files.Filenames) == 0:
			return usageError(command, errors.New("name the manifests with -f"))
		case options.plan.Chart != "":
			return usageError(command, errors.New("a roll-out is planned from its source, so --chart-path cannot be used"))
		}
		objects, err := p.readRollouts(files)
		if err != nil {
			return err
		}
		previews, err := p.planRollouts(command.Context(), objects, *plugins)
		if err != nil {
			return err
		}
		return cmp.Or(printResult(p, options.output, previews, func() {
			for i, preview := range previews {
				if i > 0 {
					p.out.Line(display.Plain, "")
				}
				p.out.FleetPreview(preview, options.full)
			}
		}), fleetExitError(options, previews))
	}
	return command
}

func rolloutsIn(change planner.Change) (objects []*unstructured.Unstructured) {
	for _, other := range change.Others {
		if manifest.RefOf(other.Object).GroupKind() == manifest.Rollout {
			other.Object.SetNamespace("")
			other.Object.SetResourceVersion("")
			objects = append(objects, other.Object)
		}
	}
	return objects
}

func (p *plugin) readRollouts(files *resource.FilenameOptions) ([]*unstructured.Unstructured, error) {
	change, err := p.readManifests(files)
	objects := rolloutsIn(change)
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("the files hold no OperatorRollout of %s", v1.GroupVersion)
	}
	return objects, err
}

func (p *plugin) planRollouts(ctx context.Context, objects []*unstructured.Unstructured, plugins string) ([]*rollout.Preview, error) {
	hub, err := p.hub(ctx)
	if err != nil {
		return nil, err
	}
	settings := members.Settings{Hub: hub.Hub.Config}
	if settings.Namespaces, err = p.fleetNamespaces(ctx, hub); err != nil {
		return nil, err
	}
	if plugins != "" {
		if settings.ExecPluginDir, err = filepath.Abs(plugins); err != nil {
			return nil, err
		}
	}
	preflight, err := hub.NewPlanner(ctx, settings)
	if err != nil {
		return nil, err
	}
	defer preflight.Close()
	progress := p.errOut.Progress()
	defer progress.Stop()
	return preflight.Plan(ctx, objects, func(name, member string) { progress.Set("Planned " + name + " in " + member + ".") })
}

// fleetExitError returns the error that sets the exit code.
func fleetExitError(options *planOptions, previews []*rollout.Preview) error {
	var plans []*plan.Plan
	for _, preview := range previews {
		for _, group := range preview.Groups {
			counted, err := planForExitCode(preview.Rollout+" in "+cause.List(group.Members), group, options.failOnDataLoss)
			if err != nil {
				return err
			}
			if counted != nil {
				plans = append(plans, counted)
			}
		}
	}
	return options.exitError(plans...)
}

// planForExitCode returns what a group of members adds to the exit code, which may be nothing.
func planForExitCode(where string, group *rollout.Group, failOnDataLoss bool) (*plan.Plan, error) {
	cannotPlan := fmt.Errorf("cannot plan %s: %s", where, group.Message)
	switch group.State {
	case v1.MemberUnstaged:
		return nil, nil
	case v1.MemberHeld, v1.MemberWaiting:
		// The hub writes to such a member later, so its data counts although its refusals may end.
		switch {
		case failOnDataLoss && (group.Plan == nil || (group.Plan.Action == "" && len(group.Plan.Refusals) > 0)):
			return nil, cannotPlan
		case failOnDataLoss && len(group.Plan.DataDestroyed)+len(group.Plan.Unplanned) > 0:
			return &plan.Plan{Operator: where, Impact: group.Plan.Impact}, nil
		case group.State == v1.MemberWaiting:
			return &plan.Plan{Action: v1.ActionUpgrade}, nil
		}
		return nil, nil
	default:
		if group.Plan == nil || (group.State != "" && group.Plan.Action == "") {
			return nil, cannotPlan
		}
		named := *group.Plan
		named.Operator = where
		return &named, nil
	}
}
