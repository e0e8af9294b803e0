// Package operator wires the manager, its probes and the controllers together.
package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/guards"
	"github.com/posture-operator/posture/controllers/operatorcondition"
	podsecuritycontroller "github.com/posture-operator/posture/controllers/podsecurity"
	"github.com/posture-operator/posture/controllers/policymetrics"
	tlscontroller "github.com/posture-operator/posture/controllers/tlsprofile"
	"github.com/posture-operator/posture/controllers/verify"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/version"
)

// Options are the flags of `posture run`.
type Options struct {
	Namespace          string
	LeaderElect        bool
	MetricsAddress     string
	HealthProbeAddress string
	PprofAddress       string
	WebhookAddress     string
	WebhookURL         string
	CertValidity       time.Duration
	CAValidity         time.Duration
	TLS                ServingFlags
}

// Leader election:
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=posture-system,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=posture-system,resources=leases,resourceNames=posture-operator,verbs=get;update
// +kubebuilder:rbac:groups="",namespace=posture-system,resources=events,verbs=create;patch

// Run runs the operator until ctx ends or the lease is lost.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	limitMemory(ctx)
	serving, err := newServingProfile(options.TLS)
	if err != nil {
		return err
	}
	env, err := newEnv(config, options, serving)
	if err != nil {
		return err
	}
	if err := serving.follow(env); err != nil {
		return fmt.Errorf("following the cluster's TLS profile: %w", err)
	}
	if err := env.Manager.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return fmt.Errorf("adding the liveness probe: %w", err)
	}
	if err := guards.Setup(env); err != nil {
		return fmt.Errorf("setting up the admission policies: %w", err)
	}
	if err := podsecuritycontroller.Setup(env); err != nil {
		return fmt.Errorf("setting up PodSecurityPolicySync: %w", err)
	}
	rollouts := &tlscontroller.Rollouts{}
	err = errors.Join(tlscontroller.Setup(env, rollouts), verify.Setup(env), operatorcondition.Setup(env, rollouts))
	if err != nil {
		return fmt.Errorf("setting up TLSProfilePolicy: %w", err)
	}
	if err := policymetrics.Setup(env); err != nil {
		return fmt.Errorf("setting up the metrics: %w", err)
	}
	if ctx, err = addWebhook(ctx, env, options, serving); err != nil {
		return err
	}

	ctrl.Log.Info("Starting", "version", version.String(), "namespace", options.Namespace)
	return env.Manager.Start(ctrl.LoggerInto(ctx, ctrl.Log))
}

func newEnv(config *rest.Config, options Options, serving *servingProfile) (controllers.Env, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	// The API server takes the default field manager from the user agent, up to the slash.
	config.UserAgent = controllers.FieldManager + "/" + version.String()
	if options.LeaderElect {
		config.Wrap((&leaseGuard{}).wrap)
	}

	live, err := kube.NewClient(config)
	if err != nil {
		return controllers.Env{}, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: live.Scheme(),
		Metrics: metricsserver.Options{
			BindAddress:    options.MetricsAddress,
			SecureServing:  true,
			FilterProvider: guardMetrics,
			TLSOpts:        []func(*tls.Config){serving.configure},
		},
		HealthProbeBindAddress:        options.HealthProbeAddress,
		PprofBindAddress:              options.PprofAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              leaseName,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(renewDeadline),
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return controllers.Env{}, fmt.Errorf("starting against %s: %w", config.Host, err)
	}
	return controllers.NewEnv(manager, live, options.Namespace)
}
