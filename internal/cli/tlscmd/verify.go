package tlscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/facts/pools"
	"github.com/posture-operator/posture/internal/handshake"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// verify is one run of the command.
type verify struct {
	streams    cmdkit.Streams
	connection *cmdkit.Connection
	profile    profileFiles
	policy     string
	selector   string
	timeout    time.Duration
	parallel   int
}

func newTLSVerify(streams cmdkit.Streams) *cobra.Command {
	v := verify{streams: streams}
	command := &cobra.Command{
		Use:   "verify [ADDRESS...]",
		Short: "Shake hands with kubelets, and compare what they accept with the policy",
		Long: `Shake hands with each node's kubelet, or with the given addresses (port 10250 by default), at TLS 1.0 to 1.3
and with every suite that Go implements. List what each accepts, and compare that with the TLSProfilePolicy of the
node's pool, or with --policy or -f.

The exit code is 3 if any differs. Otherwise it is 4 if any could not be reached, which is never a pass.
Run it from where the nodes can be reached. It sends no request, and checks no certificate.`,
		Example: `  # Every node, against its pool's policy
  posture tls verify

  posture tls verify -l node-role.kubernetes.io/worker --policy workers

  # With no cluster
  posture tls verify 192.0.2.10 192.0.2.11:10250 -f policy.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := cmdkit.AddFormatFlag(command)
	v.connection = cmdkit.AddConnectionFlags(command, "")
	v.profile.addFlags(command, "Compare all with what tls clamp makes of this.")
	flags := command.Flags()
	flags.StringVar(&v.policy, "policy", "", "Compare all with this TLSProfilePolicy.")
	flags.StringVarP(&v.selector, "selector", "l", "", "Only the nodes with these labels.")
	flags.DurationVar(&v.timeout, "timeout", 30*time.Second, "How long all the handshakes with one server may take.")
	flags.IntVar(&v.parallel, "parallel", 32, "How many servers to try at once.")
	command.MarkFlagsMutuallyExclusive("filename", "policy")
	cmdkit.CompleteFlag(command, "policy", func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return v.connection.Complete(command, func(ctx context.Context, cluster *cmdkit.Cluster) ([]string, error) {
			return cluster.Names(ctx, v1alpha1.GroupVersion.WithKind("TLSProfilePolicy"))
		})
	})
	command.RunE = func(command *cobra.Command, addresses []string) error {
		targets, err := v.targets(command.Context(), addresses)
		if err != nil {
			return err
		}
		answer, err := v.probe(command.Context(), targets)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(targets, func(t target) bool { return t.Expected != nil }) {
			cmdkit.Warn(streams, "nothing was compared, since no policy applies: name a profile with --policy or -f")
		}
		if err := output.Write(streams.Out, *format, answer); err != nil {
			return err
		}
		return answer.check()
	}
	return command
}

func (v *verify) validate(addresses []string) (labels.Selector, error) {
	selector, err := labels.Parse(v.selector)
	switch {
	case err != nil:
		err = fmt.Errorf("--selector: %w", err)
	case v.timeout <= 0 || v.parallel <= 0:
		err = errors.New("--timeout and --parallel must be more than 0")
	case len(addresses) > 0 && v.selector != "":
		err = errors.New("give addresses or --selector, not both")
	case len(v.profile.files) == 0 && v.profile.bounds != (v1alpha1.TLSClamp{}):
		err = errors.New("--min-version and --max-version clamp the profile of -f, and there is none")
	default:
		return selector, nil
	}
	return nil, cmdkit.Exitf(cmdkit.ExitUsage, "%w", err)
}

func (v *verify) targets(ctx context.Context, addresses []string) ([]target, error) {
	selector, err := v.validate(addresses)
	if err != nil {
		return nil, err
	}
	targets := make([]target, len(addresses))
	for i, address := range addresses {
		if targets[i], err = parseAddress(address); err != nil {
			return nil, err
		}
	}
	if len(v.profile.files) == 0 && len(targets) > 0 && v.policy == "" {
		return targets, nil
	}
	if len(v.profile.files) == 0 {
		return cmdkit.Ask(ctx, v.streams, v.connection, func(cluster *cmdkit.Cluster, _ *output.Progress) ([]target, error) {
			return v.underPolicies(ctx, cluster, targets, selector)
		})
	}
	profile, err := v.profile.readOne(ctx, v.streams)
	if err == nil && len(targets) == 0 {
		targets, err = cmdkit.Ask(ctx, v.streams, v.connection, func(cluster *cmdkit.Cluster, _ *output.Progress) ([]target, error) {
			return nodeTargets(ctx, cluster.Client, selector, &tlsprofile.Cluster{})
		})
	}
	return expectOfAll(targets, &expectation{profile.ObjectRef, profile.Settings}), err
}

// underPolicies takes the nodes if there are no targets yet, and finds what the cluster's policies expect of each.
func (v *verify) underPolicies(ctx context.Context, cluster *cmdkit.Cluster, targets []target, selector labels.Selector) ([]target, error) {
	state, err := pools.ReadIfServed(ctx, cluster.Client)
	if err == nil && len(targets) == 0 {
		targets, err = nodeTargets(ctx, cluster.Client, selector, state)
	}
	if err != nil {
		return nil, err
	}
	if v.policy == "" {
		return targets, expectPoolPolicies(state, targets)
	}
	at := slices.IndexFunc(state.Policies, func(policy v1alpha1.TLSProfilePolicy) bool { return policy.Name == v.policy })
	if at < 0 {
		return nil, fmt.Errorf("there is no TLSProfilePolicy %s", v.policy)
	}
	expected, err := expectationOf(state, &state.Policies[at])
	return expectOfAll(targets, expected), err
}

func expectOfAll(targets []target, expected *expectation) []target {
	for i := range targets {
		targets[i].Expected = expected
	}
	return targets
}

func (v *verify) probe(ctx context.Context, targets []target) (verifyAnswer, error) {
	progress := output.StartProgress(v.streams.ErrOut, "Shaking hands")
	defer progress.Stop()
	answer := verifyAnswer{Servers: make([]verified, len(targets))}
	var (
		group errgroup.Group
		done  atomic.Int32
	)
	group.SetLimit(v.parallel)
	for i, t := range targets {
		group.Go(func() error {
			server, err := v.probeOne(ctx, t.Address)
			answer.Servers[i] = newVerified(t, server, err)
			progress.Set("Shaking hands: %d of %d done", done.Add(1), len(targets))
			return nil
		})
	}
	return answer, cmp.Or(group.Wait(), ctx.Err())
}

func (v *verify) probeOne(ctx context.Context, address string) (tlsprofile.Server, error) {
	if address == "" {
		return tlsprofile.Server{}, errors.New("the node reports no address")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, v.timeout, fmt.Errorf("no answer within %s", v.timeout))
	defer cancel()
	return handshake.Probe(ctx, address)
}
