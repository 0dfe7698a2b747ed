package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/operatormanager/operator-manager/pkg/internal/chart/render"
	"github.com/operatormanager/operator-manager/pkg/internal/controller/notify"
	"github.com/operatormanager/operator-manager/pkg/internal/controller/rollout"
	"github.com/operatormanager/operator-manager/pkg/internal/store/crdinstall"
	"github.com/operatormanager/operator-manager/pkg/internal/store/members"
)

// fleetOptions hold the flag that makes the manager a hub.
type fleetOptions struct{ namespaces []string }

func (o *fleetOptions) bind(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.namespaces, "fleet-namespace", nil, "be the hub of the fleet whose members are Secrets in this namespace; may be repeated")
}

func (o *fleetOptions) validate() error {
	for i, namespace := range o.namespaces {
		if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
			return fmt.Errorf("--fleet-namespace is %q, which is no name of a namespace: %s", namespace, strings.Join(problems, "; "))
		}
		if slices.Contains(o.namespaces[:i], namespace) {
			return fmt.Errorf("--fleet-namespace names %s twice", namespace)
		}
	}
	return nil
}

// addHub adds the controller of roll-outs, if the flags ask for it.
func addHub(ctx context.Context, mgr manager.Manager, config *rest.Config, options *options, renderer *render.Pool, notifier *notify.Notifier) error {
	namespaces := options.fleet.namespaces
	if len(namespaces) == 0 {
		return nil
	}
	if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return crdinstall.ApplyRollouts(ctx, config, namespaces) })); err != nil {
		return err
	}
	return rollout.Add(ctx, mgr, rollout.Options{
		Members: members.Settings{Namespaces: namespaces, ExecPluginDir: options.charts.execPluginDir, Hub: config},
		Sources: options.charts.source, Renderer: renderer, Clock: clock.RealClock{}, Notifier: notifier, ApprovalsEnforced: options.approvalsEnforced,
	})
}
