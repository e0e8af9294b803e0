package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/operator"
)

func newRun(streams Streams) *cobra.Command {
	var (
		options   operator.Options
		verbosity int
		rules     = clientcmd.NewDefaultClientConfigLoadingRules()
		overrides clientcmd.ConfigOverrides
	)
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Example: `  # In a pod
  posture run

  # Beside a local control plane
  posture run --namespace posture-system --webhook-bind-address 127.0.0.1:9443 --webhook-url https://127.0.0.1:9443`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := options.Validate(); err != nil {
				return exit.Errorf(exit.Usage, "%w", err)
			}
			log := operator.NewLog(command.Context(), streams.ErrOut, verbosity)
			ctrl.SetLogger(log)
			klog.SetLogger(log)

			kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
			config, err := kubeconfig.ClientConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster (see --kubeconfig): %w", err)
			}
			if options.Namespace, _, err = kubeconfig.Namespace(); err != nil {
				return fmt.Errorf("finding the operator's namespace (see --namespace): %w", err)
			}
			return operator.Run(command.Context(), config, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(
		&rules.ExplicitPath, "kubeconfig", "", "Path to a kubeconfig, as in kubectl. In a pod, the service account is used.",
	)
	flags.StringVar(&overrides.CurrentContext, "context", "", "The kubeconfig context to use.")
	flags.StringVarP(
		&overrides.Context.Namespace, "namespace", "n", "",
		"The operator's own namespace. In a pod, that pod's; else the context's.",
	)
	flags.BoolVar(
		&options.LeaderElect, "leader-elect", true, "Write only while holding the lease. Every replica serves the webhook.",
	)
	flags.StringVar(
		&options.MetricsAddress, "metrics-bind-address", ":8443",
		"Where to serve metrics, over HTTPS with authentication. 0 turns them off.",
	)
	flags.StringVar(
		&options.HealthProbeAddress, "health-probe-bind-address", ":8081",
		"Where to serve /healthz and /readyz. 0 turns them off.",
	)
	flags.StringVar(
		&options.PprofAddress, "pprof-bind-address", "0",
		"Where to serve Go's profiles, with no authentication, such as 127.0.0.1:6060. 0 turns them off.",
	)
	flags.StringVar(
		&options.WebhookAddress, "webhook-bind-address", ":9443", "The host:port on which to serve the webhook.",
	)
	flags.StringVar(
		&options.WebhookURL, "webhook-url", "",
		"Outside a cluster: the base URL at which the API server reaches the webhook.",
	)
	flags.DurationVar(
		&options.CertValidity, "cert-validity", 90*24*time.Hour, "Lifetime of the webhook's certificate, 20s or more.",
	)
	flags.DurationVar(&options.CAValidity, "ca-validity", 5*365*24*time.Hour, "Lifetime of the webhook's CA, 60s or more.")
	flags.StringVar(
		&options.TLS.MinVersion, "tls-min-version", "",
		"The oldest TLS version that the webhook and the metrics accept, such as VersionTLS13. "+
			"Like the next two, it overrules the profile: "+
			"Intermediate, or the cluster's if its tlsAdherence asks for that.",
	)
	flags.StringSliceVar(
		&options.TLS.CipherSuites, "tls-cipher-suites", nil,
		"The suites that they accept below TLS 1.3, by IANA or OpenSSL name.",
	)
	flags.StringSliceVar(&options.TLS.CurvePreferences, "tls-curve-preferences", nil,
		"The key exchange groups that they accept, by name or number, such as X25519MLKEM768,X25519.")
	flags.IntVarP(&verbosity, "verbosity", "v", 0, "How much to log. At 0 only changes and errors.")
	return command
}
