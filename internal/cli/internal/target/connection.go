package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/version"
)

// completionTimeout keeps a cluster that is down from freezing the shell.
const completionTimeout = 5 * time.Second

// Connection is kubectl's flags for reaching a cluster. They come from client-go: cli-runtime's would link kustomize
// into the operator.
type Connection struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func addConnectionFlags(command *cobra.Command, namespaceUsage string) *Connection {
	c := &Connection{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	set.String("cache-dir", "", "Taken for kubectl's sake: posture keeps no cache")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.Timeout.Default = "1m"
	names.Timeout.Description = "How long to wait for each request, such as 10s. 0 waits for ever"
	clientcmd.BindOverrideFlags(&c.overrides, set, names)
	set.VisitAll(func(flag *pflag.Flag) {
		if flag.Name == clientcmd.FlagNamespace && namespaceUsage != "" {
			flag.Usage = namespaceUsage
		} else {
			flag.Annotations = map[string][]string{connectionFlag: nil}
		}
	})
	command.Flags().AddFlagSet(set)
	flags.Complete(command, clientcmd.FlagNamespace, c.CompleteNames("Namespace"))
	flags.Complete(command, clientcmd.FlagContext, c.completeContexts)
	return c
}

func (c *Connection) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := c.kubeconfig().RawConfig() // A broken kubeconfig has no contexts to offer.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func (c *Connection) kubeconfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
}

// contextName is that of --context, else the kubeconfig's current one.
func (c *Connection) contextName() string {
	config, _ := c.kubeconfig().RawConfig() // connect reports a broken kubeconfig.
	return cmp.Or(c.overrides.CurrentContext, config.CurrentContext)
}

// NamespaceFlag is -n as it was given, or empty.
func (c *Connection) NamespaceFlag() string { return c.overrides.Context.Namespace }

// Cluster is a cluster that has answered.
type Cluster struct {
	Client    client.WithWatch
	Discovery *discovery.DiscoveryClient
	// API has the typed clients, whose answers include warnings.
	API     kubernetes.Interface
	Host    string
	Version *apiversion.Info
	// Namespace is that of -n, else the context's.
	Namespace string
}

func (c *Connection) connect(ctx context.Context) (*Cluster, error) {
	kubeconfig := c.kubeconfig()
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	config.UserAgent = "posture/" + version.String()
	reached := &Cluster{Host: config.Host}
	if reached.Namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	api, err := kubernetes.NewForConfig(kube.RetryingReads(config))
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	reached.API, reached.Discovery = api, api.DiscoveryClient
	if reached.Version, err = reached.Discovery.ServerVersionWithContext(ctx); err != nil {
		return nil, unreachable(config.Host, err)
	}
	reached.Client, err = kube.NewClient(config)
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

// Complete offers what a query finds, and nothing if it fails.
func (c *Connection) Complete(
	command *cobra.Command, query func(context.Context, *Cluster) ([]string, error),
) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	reached, err := c.connect(ctx)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, _ := query(ctx, reached)
	isUnsafe := func(name string) bool { return name != output.Safe(name) }
	return slices.DeleteFunc(names, isUnsafe), cobra.ShellCompDirectiveNoFileComp
}

// CompleteNames offers the names of a core kind's objects.
func (c *Connection) CompleteNames(kind string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return c.Complete(command, func(ctx context.Context, reached *Cluster) ([]string, error) {
			return reached.Names(ctx, schema.GroupVersionKind{Version: "v1", Kind: kind})
		})
	}
}

// Names lists a kind's objects; for a namespaced kind, those of the current namespace.
func (c *Cluster) Names(ctx context.Context, kind schema.GroupVersionKind) ([]string, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := c.Client.List(ctx, &list, client.InNamespace(c.Namespace))
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names, err
}

// LacksNamespace tells a mistyped -n from an empty namespace. It is false for a user who may not look.
func LacksNamespace(ctx context.Context, c client.Reader, name string) bool {
	return apierrors.IsNotFound(c.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}))
}

// ServerVersion returns what the cluster answered when it was reached.
func (c *Cluster) ServerVersion() (*apiversion.Info, error) { return c.Version, nil }

// connectionFlag is the annotation that marks kubectl's flags.
const connectionFlag = "posture-connection"

// IsConnectionFlag reports whether a flag is one of kubectl's for reaching a cluster.
func IsConnectionFlag(flag *pflag.Flag) bool {
	_, marked := flag.Annotations[connectionFlag]
	return marked
}
