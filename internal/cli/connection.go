package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/version"
)

// completionTimeout keeps a cluster that is down from freezing the shell.
const completionTimeout = 5 * time.Second

// connection is kubectl's flags for reaching a cluster. They come from client-go: cli-runtime's would link kustomize
// into the operator.
type connection struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

// addConnectionFlags adds them all. With a namespaceUsage, -n counts among the command's own flags.
func addConnectionFlags(command *cobra.Command, namespaceUsage string) *connection {
	c := &connection{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	flags.String("cache-dir", "", "Taken for kubectl's sake: posture keeps no cache")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.Timeout.Default, names.Timeout.Description = "1m", "How long to wait for each request, such as 10s. 0 waits for ever"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name == clientcmd.FlagNamespace && namespaceUsage != "" {
			flag.Usage = namespaceUsage
		} else {
			flag.Annotations = map[string][]string{connectionFlag: nil}
		}
	})
	command.Flags().AddFlagSet(flags)
	completeFlag(command, clientcmd.FlagNamespace, c.completeNames("Namespace"))
	completeFlag(command, clientcmd.FlagContext, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.kubeconfig().RawConfig() // A broken kubeconfig has no contexts to offer.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
	return c
}

func (c *connection) kubeconfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
}

// namespaceFlag is -n as it was given, or empty.
func (c *connection) namespaceFlag() string { return c.overrides.Context.Namespace }

// cluster is a cluster that has answered.
type cluster struct {
	client    client.WithWatch
	discovery *discovery.DiscoveryClient
	host      string
	version   *apiversion.Info
	// namespace is that of -n, else the context's.
	namespace string
}

// silenceLibraries keeps their retries off standard error. Whatever matters comes back as an error.
var silenceLibraries = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
})

func (c *connection) connect(ctx context.Context) (*cluster, error) {
	silenceLibraries()
	kubeconfig := c.kubeconfig()
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS, config.WarningHandler, config.UserAgent = -1, rest.NoWarnings{}, "posture/"+version.String()
	reached := &cluster{host: config.Host}
	if reached.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if reached.discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if reached.version, err = reached.discovery.ServerVersionWithContext(ctx); err != nil {
		return nil, unreachable(config.Host, err)
	}
	reached.client, err = feed.NewClient(config)
	return reached, err
}

func unreachable(host string, err error) error {
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the cluster at %s does not accept your credentials: log in again", host)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot reach the cluster at %s: %w", host, err)
}

// ask runs a query against the cluster, with progress on a terminal meanwhile.
func ask[T any](ctx context.Context, streams Streams, c *connection, query func(*cluster, *output.Progress) (T, error)) (T, error) {
	progress := output.StartProgress(streams.ErrOut, "Connecting")
	defer progress.Stop()
	reached, err := c.connect(ctx)
	if err != nil {
		var none T
		return none, err
	}
	return query(reached, progress)
}

// complete offers what a query finds, and nothing if it fails.
func (c *connection) complete(command *cobra.Command, query func(context.Context, *cluster) ([]string, error)) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	reached, err := c.connect(ctx)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, _ := query(ctx, reached)
	return slices.DeleteFunc(names, func(name string) bool { return name != output.Safe(name) }), cobra.ShellCompDirectiveNoFileComp
}

// completeNames offers the names of a core kind's objects.
func (c *connection) completeNames(kind string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return c.complete(command, func(ctx context.Context, reached *cluster) ([]string, error) {
			return reached.names(ctx, schema.GroupVersionKind{Version: "v1", Kind: kind})
		})
	}
}

// names lists a kind's objects; for a namespaced kind, those of the current namespace.
func (c *cluster) names(ctx context.Context, kind schema.GroupVersionKind) ([]string, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := c.client.List(ctx, &list, client.InNamespace(c.namespace))
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names, err
}

// lacksNamespace tells a mistyped -n from an empty namespace. Whoever may not look gets no for an answer.
func lacksNamespace(ctx context.Context, c client.Reader, name string) bool {
	return apierrors.IsNotFound(c.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}))
}

// ServerVersion returns what the cluster answered when it was reached.
func (c *cluster) ServerVersion() (*apiversion.Info, error) { return c.version, nil }
