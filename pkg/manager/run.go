package manager

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/controller"
	"github.com/operatormanager/operator-manager/pkg/internal/store/crdinstall"
)

const (
	leaseName = "operator-manager"
	// leaseLost is the text of controller-runtime's error, which has no type.
	leaseLost = "leader election lost"
)

func run(ctx context.Context, options *options) error {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-options.verbosity)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	program, err := os.Executable()
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	err = serve(ctx, program, options)
	if err == nil || err.Error() != leaseLost || ctx.Err() != nil {
		return err
	}
	// Re-executing the program guarantees that every goroutine has stopped writing. Unlike exiting, it avoids
	// CrashLoopBackOff, which would delay the restart once the API server is back.
	logger.Info("Lost the lease; starting again as a candidate")
	return syscall.Exec(program, os.Args, os.Environ())
}

func serve(ctx context.Context, program string, options *options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	notifier, err := options.notifications.load()
	if err != nil {
		return err
	}
	config, err := loadConfig(options.kubeconfig)
	if err != nil {
		return err
	}
	if err := options.charts.loadCredentialProviders(config); err != nil {
		return err
	}
	namespace := cmp.Or(options.leaderElectionNamespace, ownNamespace())
	mgr, err := manager.New(config, manager.Options{
		LeaderElection:                options.leaderElect,
		LeaderElectionID:              leaseName,
		LeaderElectionNamespace:       namespace,
		LeaderElectionReleaseOnCancel: true,
		Metrics:                       metricsserver.Options{BindAddress: options.metricsAddress},
		HealthProbeBindAddress:        options.probeAddress,
	})
	if err != nil {
		return err
	}
	history, err := options.journal.addTo(mgr, namespace)
	if err != nil {
		return err
	}
	// A hub plans its members with workers of their own, which start only when they are used.
	renderer, fleetRenderer := options.charts.newRenderer(program), options.charts.newRenderer(program)
	defer renderer.Close()
	defer fleetRenderer.Close()

	err = errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return crdinstall.Apply(ctx, config) })),
		options.api.addTo(mgr, history),
		addNotifier(mgr, notifier),
		addHub(ctx, mgr, config, options, fleetRenderer, notifier),
		controller.Add(ctx, mgr, controller.Options{
			Clock: clock.RealClock{}, Config: config, Renderer: renderer, Concurrency: options.concurrency, Journal: history,
			Sources: options.charts.source, DefaultDeletionPolicy: v1.DeletionPolicy(options.defaultDeletionPolicy),
			Notifier: notifier, ApprovalsEnforced: options.approvalsEnforced,
		}),
	)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
