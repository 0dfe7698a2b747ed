package plugin

import (
	"context"

	"github.com/spf13/cobra"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/actions"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/display"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
)

func (p *plugin) approve() *cobra.Command {
	command := &cobra.Command{
		Use:   "approve NAME",
		Short: "Approve an Operator's pending plan, or accept a regression",
		Long: `Releases the pending plan of an Operator with approval: Manual. With --plan it
does so only if that is still the plan that you have read. With --now the plan
does not wait for a window either.

With --accept-regression it approves no plan, and accepts that instances have
not recovered from the last upgrade. The history shows your name for each.`,
		Example: `  kubectl operators approve strimzi --wait
  kubectl operators approve strimzi --plan 3f9c2a71d04be685 --now
  kubectl operators approve strimzi --accept-regression`,
	}
	id := command.Flags().String("plan", "", "the ID that the pending plan must have")
	now := command.Flags().Bool("now", false, "also waive the window that the plan waits for")
	accept := command.Flags().Bool("accept-regression", false, "go on although instances have regressed")
	command.MarkFlagsMutuallyExclusive("accept-regression", "plan")
	command.MarkFlagsMutuallyExclusive("accept-regression", "now")
	w := waitFlags(command, false, "is ready")
	return p.withOperatorArg(command, func(ctx context.Context, name string) error {
		operator, client, err := p.find(ctx, name)
		switch {
		case err != nil:
			return err
		case *accept:
			return p.acceptRegression(ctx, client, operator, w)
		default:
			return p.approvePlan(ctx, client, operator, *id, *now, w)
		}
	})
}

func (p *plugin) approvePlan(ctx context.Context, client *actions.Client, operator *v1.Operator, id string, waive bool, w *waitOptions) error {
	made, err := client.Approve(ctx, operator, id, waive)
	if err != nil {
		return err
	}
	pending := operator.Status.PendingPlan
	p.out.Wrap(display.Plain, "", display.DescribeApproval(pending))
	if len(pending.DataDestroyed) > 0 {
		p.errOut.Wrap(display.Yellow, "warning: ", "This plan destroys data: "+cause.List(pending.DataDestroyed)+".")
	}
	for _, refusal := range pending.Refusals {
		p.errOut.Wrap(display.Yellow, "warning: ", refusal)
	}
	if pending.NotBefore != nil && !waive {
		p.out.Wrap(display.Plain, "", display.DescribeWindow(pending.NotBefore.Time)+" To begin now, add --now.")
		return nil
	}
	return p.awaitReady(ctx, client.Operators, made.Operator, w, made.Handled)
}

func (p *plugin) acceptRegression(ctx context.Context, client *actions.Client, operator *v1.Operator, w *waitOptions) error {
	made, err := client.AcceptRegression(ctx, operator)
	if err != nil {
		return err
	}
	p.out.Wrap(display.Plain, "", display.DescribeAcceptance(operator.Status.Instances))
	return p.awaitReady(ctx, client.Operators, made.Operator, w, made.Handled)
}
