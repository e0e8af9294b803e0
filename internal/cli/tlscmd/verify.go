package tlscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
)

// verify is one run of the command.
type verify struct {
	streams     output.Streams
	source      *target.Source
	profile     profileFiles
	policy      string
	atLeast     floor
	postQuantum bool
	kinds       []string
	selector    string
	timeout     time.Duration
	parallel    int
}

func newTLSVerify(streams output.Streams) *cobra.Command {
	v := verify{streams: streams, profile: profileFiles{verifying: true}}
	command := &cobra.Command{
		Use:   "verify [ADDRESS...]",
		Short: "Shake hands with kubelets and other servers, and compare what they accept with a profile",
		Long: `Shake hands with each node's kubelet, with the servers of --targets, or with the given addresses (port 10250 by
default), at SSLv3 to TLS 1.3 and with every registered suite and key exchange group. List what each accepts.
A server that has a name is asked with it and without. A certificate that is expired or not yet valid differs.

A kubelet is compared with the TLSProfilePolicy of its pool. A server that has no policy must be at least as strict
as the cluster's own profile, if there is one. --policy, -f and --at-least name another profile for all.

The exit code is 3 if any differs. Otherwise it is 4 if any could not be reached, which is never a pass.
Run it from where the servers can be reached. It sends no request, and does not check whom a certificate is from.`,
		Example: `  # Every node, against its pool's policy
  posture tls verify

  posture tls verify -l node-role.kubernetes.io/worker --policy workers

  # On any Kubernetes, as evidence for an audit
  posture tls verify --targets kubelets,apiserver,webhooks --at-least Intermediate -o html > tls.html

  # With no cluster
  posture tls verify 192.0.2.10 192.0.2.11:10250 -f /var/lib/kubelet/config.yaml --require-post-quantum`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := flags.AddFormat(command, output.CSV, output.HTML)
	v.source = target.NewSource(command, streams, "")
	v.profile.addFlags(
		command, "Compare all with this: a policy as it is clamped, or a kubelet's own configuration as it stands.",
	)
	set := command.Flags()
	set.StringVar(&v.policy, "policy", "", "Compare all with this TLSProfilePolicy.")
	flags.AddChoice(
		command, &v.atLeast, "at-least", "",
		"Pass any server that is as strict as this profile, or stricter. "+
			"cluster is the APIServer's, and policy the one that it would be compared with anyway.",
		floors...)
	set.BoolVar(&v.postQuantum, "require-post-quantum", false, "Fail a server that accepts no key exchange with ML-KEM.")
	set.StringSliceVar(
		&v.kinds, "targets", nil,
		"Which servers to find in the cluster: any of kubelets (the default), apiserver and webhooks.",
	)
	flags.Complete(
		command, "targets", cobra.FixedCompletions(flags.Spellings(targetKinds), cobra.ShellCompDirectiveNoFileComp),
	)
	set.StringVarP(&v.selector, "selector", "l", "", "Only the nodes with these labels.")
	set.DurationVar(&v.timeout, "timeout", 30*time.Second, "How long all the handshakes with one server may take.")
	set.IntVar(&v.parallel, "parallel", 32, "How many servers to try at once.")
	command.MarkFlagsMutuallyExclusive("filename", "policy")
	flags.Complete(
		command, "policy",
		func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return v.source.Complete(command, func(ctx context.Context, cluster *target.Cluster) ([]string, error) {
				return cluster.Names(ctx, v1alpha1.GroupVersion.WithKind("TLSProfilePolicy"))
			})
		},
	)
	command.RunE = func(command *cobra.Command, addresses []string) error {
		answer, err := v.run(command.Context(), addresses)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(answer.Servers, func(s verified) bool { return s.Expected != nil }) && !v.postQuantum {
			output.Warn(streams, "nothing was compared, since no policy applies: name a profile with --at-least, --policy or -f")
		}
		answer.summarize(command.Context())
		if err := answer.write(streams.Out, *format); err != nil {
			return err
		}
		return answer.check()
	}
	return command
}

// search is where the flags say to look for servers.
type search struct {
	typed    []endpoint
	kinds    []targetKind
	selector labels.Selector
}

func (v *verify) parse(addresses []string) (s search, err error) {
	if s.selector, err = labels.Parse(v.selector); err != nil {
		return s, fmt.Errorf("--selector: %w", err)
	}
	for _, word := range v.kinds {
		kind, err := flags.OneOf(strings.TrimSpace(word), targetKinds)
		if err != nil {
			return s, fmt.Errorf("--targets has %q: %w", word, err)
		}
		if !slices.Contains(s.kinds, kind) {
			s.kinds = append(s.kinds, kind)
		}
	}
	for _, address := range addresses {
		typed, err := parseAddress(address)
		if err != nil {
			return s, err
		}
		s.typed = append(s.typed, typed)
	}
	if len(s.typed)+len(s.kinds) == 0 {
		s.kinds = []targetKind{targetKubelets}
	}
	return s, v.validate(s)
}

func (v *verify) validate(s search) error {
	named := len(v.profile.files) > 0 || v.policy != ""
	switch {
	case v.timeout <= 0 || v.parallel <= 0:
		return errors.New("--timeout and --parallel must be more than 0")
	case len(s.typed) > 0 && (v.selector != "" || len(s.kinds) > 0):
		return errors.New("give addresses, or --selector and --targets, not both")
	case v.selector != "" && !slices.Contains(s.kinds, targetKubelets):
		return errors.New("--selector picks nodes, and --targets has no kubelets")
	case len(v.profile.files) == 0 && (v.profile.bounds != v1alpha1.TLSClamp{} || v.profile.kubeletVersion != ""):
		return errors.New("--min-version, --max-version and --kubelet-version clamp the profile of -f, and there is none")
	case named && v.atLeast != "" && v.atLeast != floorPolicy:
		return fmt.Errorf(
			"--at-least %s names a second profile: to make that of -f or --policy a floor, use --at-least policy", v.atLeast,
		)
	case !named && len(s.typed) > 0 && v.atLeast == floorPolicy:
		return errors.New("an address has no policy of its own: name one with --policy or -f")
	}
	return nil
}

// verifiable is the servers of one cluster.
type verifiable struct {
	host      string
	endpoints []endpoint
}

func (v *verify) run(ctx context.Context, addresses []string) (verifyAnswer, error) {
	answer := verifyAnswer{Time: time.Now().UTC().Truncate(time.Second), PostQuantumRequired: v.postQuantum}
	s, err := v.parse(addresses)
	if err != nil {
		return answer, exit.Errorf(exit.Usage, "%w", err)
	}
	ofAll, err := v.expectedWithoutCluster(ctx)
	if err != nil {
		return answer, err
	}
	targets := s.typed
	if len(s.kinds) == 0 && v.policy == "" && v.atLeast != floorCluster {
		err = v.expect(&tlsprofile.Cluster{}, targets, ofAll)
	} else {
		read := func(ctx context.Context, cluster *target.Cluster, _ *output.Progress) (verifiable, error) {
			endpoints, err := v.find(ctx, cluster, s, ofAll)
			return verifiable{cluster.Host, endpoints}, err
		}
		var found verifiable
		found, err = target.ReadClusters(ctx, v.source, read).Only()
		answer.Cluster, targets = found.host, found.endpoints
	}
	if err == nil {
		answer.Servers, err = v.probe(ctx, targets)
	}
	return answer, err
}

// find returns the servers, each with what is expected of it.
func (v *verify) find(
	ctx context.Context, cluster *target.Cluster, s search, ofAll *tlsprofile.Expectation,
) ([]endpoint, error) {
	state, err := tlsfacts.ReadIfServed(ctx, cluster.Client)
	if ofAll != nil && apierrors.IsForbidden(err) {
		// The profile is known, so the pools would only have been named.
		state, err = &tlsprofile.Cluster{}, nil
	}
	if err != nil {
		return nil, err
	}
	targets := s.typed
	for _, kind := range s.kinds {
		found, err := kind.find(ctx, cluster, state, s.selector)
		if err != nil {
			return nil, err
		}
		targets = append(targets, found...)
	}
	if len(targets) == 0 {
		return nil, errors.New("found no webhook to verify")
	}
	return targets, v.expect(state, targets, ofAll)
}

func (v *verify) probe(ctx context.Context, targets []endpoint) ([]verified, error) {
	progress := output.StartProgress(v.streams.ErrOut, "Shaking hands")
	defer progress.Stop()
	servers := make([]verified, len(targets))
	var (
		group errgroup.Group
		done  atomic.Int32
	)
	group.SetLimit(v.parallel)
	for i, t := range targets {
		group.Go(func() error {
			server, err := handshake.Probe(ctx, handshake.Target{Address: t.Address, ServerName: t.ServerName}, v.timeout)
			servers[i] = newVerified(t, server, err, v.postQuantum)
			progress.Set("Shaking hands: %d of %d done", done.Add(1), len(targets))
			return nil
		})
	}
	return servers, cmp.Or(group.Wait(), ctx.Err())
}
