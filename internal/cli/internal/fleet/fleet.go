// Package fleet gives a command --contexts and --all-contexts.
//
// Each context gets a command of its own, with the same flags, and their answers are joined. So a command knows of one
// cluster only, and no state of one cluster can reach the answer about another.
package fleet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/words"
)

const (
	flagContexts = "contexts"
	flagAll      = "all-contexts"
	flagParallel = "parallel-clusters"
	flagTimeout  = "cluster-timeout"
)

// oneClusterFlags would send every context to one server, or one cluster's credentials to all.
var oneClusterFlags = []string{
	clientcmd.FlagContext, clientcmd.FlagClusterName, clientcmd.FlagAPIServer, clientcmd.FlagTLSServerName,
	clientcmd.FlagAuthInfoName, clientcmd.FlagBearerToken, clientcmd.FlagUsername, clientcmd.FlagPassword,
}

// A Builder returns a new command that has -o and the flags of a target.Source.
type Builder func(output.Streams) *cobra.Command

// An Instead names what on a command line is to be judged instead of a cluster, or returns "".
type Instead func(command *cobra.Command, args []string) string

// fleet is the flags of a command that can ask many clusters.
type fleet struct {
	build   Builder
	instead Instead
	streams output.Streams

	contexts []string
	all      bool
	parallel int
	timeout  time.Duration
}

// Adopt builds a command that judges a cluster or the files of -f, and lets it ask many clusters.
func Adopt(streams output.Streams, build Builder) *cobra.Command {
	return AdoptUnless(streams, build, func(command *cobra.Command, _ []string) string {
		if command.Flags().Changed("filename") {
			return "-f"
		}
		return ""
	})
}

// AdoptUnless is Adopt for a command that has another way than -f to do without a cluster.
func AdoptUnless(streams output.Streams, build Builder, instead Instead) *cobra.Command {
	f := &fleet{build: build, instead: instead, streams: streams}
	command := build(streams)
	set := command.Flags()
	set.StringSliceVar(&f.contexts, flagContexts, nil, "Ask the clusters of these kubeconfig contexts, such as prod,edge.")
	set.BoolVar(&f.all, flagAll, false, "Ask the cluster of every context in the kubeconfig.")
	set.IntVar(&f.parallel, flagParallel, 8, "With several contexts, how many clusters to read at once.")
	set.DurationVar(&f.timeout, flagTimeout, 5*time.Minute, "With several contexts, how long each cluster may take.")
	flags.Complete(command, flagContexts, completeContexts)
	askOne := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if f.all || set.Changed(flagContexts) {
			return f.run(command, args)
		}
		if set.Changed(flagParallel) || set.Changed(flagTimeout) {
			return exit.Errorf(exit.Usage, "--%s and --%s need --contexts or --all-contexts", flagParallel, flagTimeout)
		}
		return askOne(command, args)
	}
	return command
}

func (f *fleet) run(command *cobra.Command, args []string) error {
	format := output.Format(valueOf(command, "output"))
	if err := f.validate(command, args, format); err != nil {
		return exit.Errorf(exit.Usage, "%w", err)
	}
	kubeconfig, err := loadKubeconfig(command)
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	names, err := f.choose(kubeconfig)
	if err != nil {
		return err
	}
	earlier, err := readEarlier(valueOf(command, flagSince))
	if err != nil {
		return err
	}
	defer earlier.remove()
	q := question{fleet: f, typed: command, args: args, kubeconfig: kubeconfig, earlier: earlier}
	answers, err := q.askAll(command.Context(), names)
	if err != nil {
		return err
	}
	if err := writers[format](f.streams.Out, joined{command.CommandPath(), answers}); err != nil {
		return err
	}
	answers.writeRemarks(f.streams.ErrOut)
	return answers.verdict()
}

func (f *fleet) validate(command *cobra.Command, args []string, format output.Format) error {
	for _, name := range oneClusterFlags {
		if command.Flags().Changed(name) {
			return fmt.Errorf("--%s is for one cluster, and does not go with --contexts or --all-contexts", name)
		}
	}
	instead := f.instead(command, args)
	switch {
	case instead != "":
		return fmt.Errorf("give %s, or --contexts or --all-contexts, not both", instead)
	case f.all && command.Flags().Changed(flagContexts):
		return errors.New("give --contexts or --all-contexts, not both")
	case !f.all && len(f.contexts) == 0:
		return errors.New("--contexts needs at least one name")
	case f.parallel <= 0 || f.timeout <= 0:
		return fmt.Errorf("--%s and --%s must be more than 0", flagParallel, flagTimeout)
	case writers[format] == nil:
		return fmt.Errorf("-o %s does not go with --contexts or --all-contexts", format)
	}
	return nil
}

// choose returns each context once: in the order given, or else by name.
func (f *fleet) choose(kubeconfig *clientcmdapi.Config) ([]string, error) {
	known := slices.Sorted(maps.Keys(kubeconfig.Contexts))
	if len(known) == 0 {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	}
	if f.all {
		return known, nil
	}
	var names []string
	for _, name := range f.contexts {
		name = strings.TrimSpace(name)
		if !slices.Contains(known, name) {
			return nil, exit.Errorf(exit.Usage, "the kubeconfig has no context %q: it has %s", name, words.Some(known, 10))
		}
		names = words.AppendNew(names, name)
	}
	return names, nil
}

// valueOf is empty for a flag that the command does not have.
func valueOf(command *cobra.Command, name string) string {
	flag := command.Flags().Lookup(name)
	if flag == nil {
		return ""
	}
	return flag.Value.String()
}

func loadKubeconfig(command *cobra.Command) (*clientcmdapi.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = valueOf(command, clientcmd.RecommendedConfigPathFlag)
	return rules.Load()
}

// completeContexts offers what may follow the last comma.
func completeContexts(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	kubeconfig, err := loadKubeconfig(command)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	before := typed[:strings.LastIndex(typed, ",")+1]
	var offers []string
	for _, name := range slices.Sorted(maps.Keys(kubeconfig.Contexts)) {
		if name == output.Safe(name) && !slices.Contains(strings.Split(before, ","), name) {
			offers = append(offers, before+name)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
