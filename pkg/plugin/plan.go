package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/resource"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/display"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/plan"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
)

const aboutPlans = `

It stores nothing. It exits with 0 if nothing would change, 1 if something
would, and 2 for an error.

Secrets are shown as ***: the data of every Secret, and values that come from a
Secret now or did in the revision that runs. A value that a template transforms,
other than by quoting or base64, is not recognised.

Random values are found by rendering twice, and are not shown as changes; nor is
a real change on the same line. An upgrade does write them anew, so the plan
names their objects, and any restart that follows.

Images are those in a field "image", and those with a tag or digest in a flag,
or in a field or variable with "image" in its name. One that an operator has
compiled in, or puts together from parts, is not listed.

The plan is made on this machine, which must reach the chart's source, and with
your rights. It needs:
  list         Operators, Namespaces, CRDs and the instances of the chart's CRDs
  list         claims, volumes and their owners, and whatever else the namespace
               of a custom resource holds, if something that may hold data goes
  list, get    Secrets in the release's namespace, where Helm's records are;
               with adopt: true, it lists their metadata in all namespaces
  get          the chart's objects and CRDs, the roles that it binds, what it
               looks up, and the ConfigMaps and Secrets that the Operator names
  impersonate  serviceAccountName, if it is set

Where you may write, the API server's dry run says what would change, and what
would be refused. Elsewhere the new manifest is compared with the recorded one,
which misses changes by hand, immutable fields and what admission denies.`

// planOptions are what plan and diff share.
type planOptions struct {
	plan                                planner.Options
	output                              *enumFlag
	full, failOnRefusal, failOnDataLoss bool
}

func planFlags(command *cobra.Command) *planOptions {
	o := &planOptions{output: outputFlag(command)}
	command.Annotations = map[string]string{diffExitCodes: "true"}
	command.Flags().BoolVar(&o.full, "full", false, "show the content of new objects, and cut nothing short")
	command.Flags().BoolVar(&o.failOnRefusal, "fail-on-refusal", false, "exit with 2 if the manager would refuse the change")
	command.Flags().BoolVar(&o.failOnDataLoss, "fail-on-data-loss", false, `exit with 2 if anything is listed under "Data destroyed"`)
	command.Flags().StringVar(&o.plan.Chart, "chart-path", "", "a local archive or folder to use in place of spec.chartURL")
	return o
}

// exitError returns the error that sets the exit code.
func (o *planOptions) exitError(plans ...*plan.Plan) error {
	for _, planned := range plans {
		if o.failOnRefusal && len(planned.Refusals) > 0 {
			return fmt.Errorf("the manager would refuse the change to %s with %s", planned.Operator, planned.Refusals[0].Reason)
		}
		if o.failOnDataLoss && len(planned.DataDestroyed) > 0 {
			return fmt.Errorf("the change to %s would destroy data: %s", planned.Operator, cause.List(planned.DataDestroyed))
		}
		if o.failOnDataLoss && len(planned.Unplanned) > 0 {
			return fmt.Errorf("the change to %s may destroy data, because not all that follows for %s could be planned; see its warnings", planned.Operator, cause.List(planned.Unplanned))
		}
	}
	if slices.ContainsFunc(plans, (*plan.Plan).Changes) {
		return errChanges
	}
	return nil
}

func (p *plugin) plan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what applying Operator manifests would change",
		Long: `Shows what the manager would do if the Operators in the files were applied.
It starts with one line for each Operator. A file counts as the whole spec.
ConfigMaps and Secrets in the files stand in for those in the cluster, and every
Operator that reads one is planned too. The other manifests are checked against
the CRDs that the Operators add or change.

The Operators are planned together, so a kind that one of them brings is not
missing for another. "Data destroyed" also lists what goes if such kinds come in
another order, or if kubectl apply leaves a field that the file lacks.

With --prune, it also previews the deletion of each Operator that -l or --all
selects and that the files lack, as a GitOps tool would delete it.` + aboutPlans,
		Example: `  kubectl operators plan -f operator.yaml
  kubectl operators plan -f platform/ --fail-on-refusal
  kubectl operators plan -f platform/ --prune --all --fail-on-data-loss
  kubectl operators plan -f operator.yaml -o json`,
		Args: argCount(0, 0),
	}
	options, files := planFlags(command), &resource.FilenameOptions{}
	command.Flags().StringSliceVarP(&files.Filenames, "filename", "f", nil, "a file or folder of manifests, or - for standard input")
	command.Flags().BoolVarP(&files.Recursive, "recursive", "R", false, "also read the folders inside a folder")
	command.Flags().StringVarP(&files.Kustomize, "kustomize", "k", "", "a kustomization folder, in place of -f")
	pruning := pruneFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if len(files.Filenames) == 0 && files.Kustomize == "" {
			return usageError(command, errors.New("name the manifests with -f or -k"))
		}
		pruned, err := pruning.selected()
		if err != nil {
			return usageError(command, err)
		}
		if pruned != nil {
			if err := refuseKustomizations(files); err != nil {
				return err
			}
		}
		change, err := p.readManifests(files)
		if err != nil {
			return err
		}
		if len(rolloutsIn(change)) > 0 {
			p.errOut.Wrap(display.Yellow, "warning: ", "This does not plan the OperatorRollouts in the files. Check those with: kubectl operators fleet plan")
		}
		plans, err := p.planChange(command.Context(), change, options.plan, pruned)
		if len(plans) == 0 && err != nil {
			return err
		}
		err = errors.Join(err, printResult(p, options.output, plans, func() {
			p.out.Summary(plans, unplanned(change, plans))
			for _, planned := range plans {
				p.out.Line(display.Plain, "")
				p.out.Plan(planned, options.full)
			}
		}))
		return cmp.Or(err, options.exitError(plans...))
	}
	return command
}

// errNothingToPlan keeps a check that is pointed at the wrong files from passing.
var errNothingToPlan = fmt.Errorf("the files hold no Operator of %s, and no ConfigMap or Secret that an Operator reads", v1.GroupVersion)

// unplanned returns the Operators in the files that have no plan.
func unplanned(change planner.Change, plans []*plan.Plan) (names []string) {
	for _, object := range change.Operators {
		if !slices.ContainsFunc(plans, func(planned *plan.Plan) bool { return planned.Operator == object.GetName() }) {
			names = append(names, object.GetName())
		}
	}
	return names
}

// planChange continues past an Operator that cannot be planned. pruned is nil without --prune.
func (p *plugin) planChange(ctx context.Context, change planner.Change, options planner.Options, pruned labels.Selector) ([]*plan.Plan, error) {
	switch {
	case len(change.Operators)+len(change.Configs) == 0 && pruned == nil:
		return nil, errNothingToPlan
	case len(change.Operators) > 1 && options.Chart != "":
		return nil, errors.New("--chart-path is for one Operator, and the files hold several")
	}
	session, err := p.openPlanner(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if change.Deleted, err = operatorsToPrune(ctx, session, change.Operators, pruned); err != nil {
		return nil, err
	}
	plans, err := session.PlanChange(ctx, change, options)
	if err == nil && len(plans) == 0 && pruned == nil {
		return nil, errNothingToPlan
	}
	return plans, err
}

func (p *plugin) diff() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff NAME",
		Short: "Show how the cluster differs from what an Operator asks for",
		Long: `Shows the plan for an Operator as it is in the cluster: an upgrade that awaits
approval, was refused or is due. If there is none, it shows what was changed by
hand, whatever driftIgnore says.` + aboutPlans,
		Example: `  kubectl operators diff strimzi
  kubectl operators diff strimzi --chart-path strimzi-kafka-operator-1.2.0.tgz`,
	}
	options := planFlags(command)
	return p.withOperatorArg(command, func(ctx context.Context, name string) error {
		operator, client, err := p.find(ctx, name)
		if err != nil {
			return err
		}
		planned, err := client.Diff(ctx, operator, options.plan.Chart)
		if err != nil {
			return err
		}
		return cmp.Or(printResult(p, options.output, planned, func() { p.out.Plan(planned, options.full) }), options.exitError(planned))
	})
}
