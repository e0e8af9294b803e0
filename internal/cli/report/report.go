// Package report is `posture report`.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/settings"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/cli/report/accept"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/cli/report/page"
	"github.com/posture-operator/posture/internal/cli/report/sarif"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/version"
	"github.com/posture-operator/posture/internal/words"
)

// formatSARIF is a value of -o that only this command has.
const formatSARIF output.Format = "sarif"

// answer is the command's result.
type answer struct {
	overview.Overview
	kubeletTLS

	// acceptedAt is true where the settings accept all that would fail such a gate.
	acceptedAt map[levelGate]bool
}

// report is one run of the command.
type report struct {
	flags.Judging

	streams  output.Streams
	source   *target.Source
	selector string
	failOn   []string
	rollout  rollout

	settingsFlags *settings.Flags
	settings      *settings.File
}

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	r := report{streams: streams}
	command := &cobra.Command{
		Use:   "report",
		Short: "Show every namespace's Pod Security level, and every pool's kubelet TLS",
		Long: `Show for each namespace the level that is enforced, the strictest level that it passes and why no stricter, and
its blockers: the workloads that would fail the target. The target is --level, or else the strictest of those two
levels and the policy's cap. An exception loosens it. Then show each MachineConfigPool's kubelet TLS, and
the KubeletConfigs of posture's that no policy keeps.

With -f, it judges files and needs no cluster: plain manifests, kustomizations, charts and OpenShift Templates.
Namespaces, SCCs, RBAC and policies among them count too. What Flux or Argo CD deploys is judged as it is deployed,
each cluster apart. It uses no network without --fetch, and lists what it could not judge.
.posture.yaml at the top of the repository holds the flags that every run repeats, and the findings that are accepted.

--fail-on makes the exit code 3 if any of these is found:
  blockers    a workload would fail the target
  drift       the enforce label is not the one that the operator would want there
  baseline    a namespace does not pass restricted
  privileged  a namespace does not pass baseline
  unenforced  the enforce label is missing, or looser than --level
  tls         a pool lacks its policy's profile on some machine, or a KubeletConfig that is left behind is stale
Otherwise the exit code is 4 if something was not judged, or if there was nothing to check. In a cluster, the
platform's own namespaces other than default fail no gate unless -n names one.`,
		Example: `  posture report

  # What would break under restricted, after an upgrade?
  posture report --level restricted --version v1.34

  # A CI gate on a repository, with no cluster
  posture report -f . --exclude examples --level restricted --fail-on blockers

  # Accept today's findings, so that only new ones fail
  posture report -f . --level restricted --fail-on blockers -o accept > .posture.yaml

  # A chart with your values, for GitHub's code scanning
  posture report -f chart --values prod.yaml --level restricted -o sarif > posture.sarif

  # A ticket for each team, with what has changed since last week
  posture report --level restricted --group-by team --since last.json -o markdown

  posture report -o html > report.html`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := flags.AddFormat(command, output.CSV, output.HTML, formatSARIF, formatAccept, formatMarkdown)
	r.source = target.NewSource(command, streams,
		"Only this namespace, and no pools. With -f, also that of objects which name none. By default, all.")
	command.Args = flags.MoreFiles(&r.source.Files.Paths)
	flags.AddAllNamespaces(command)
	r.AddFlags(command, "The level to preview.")
	r.source.Files.AddFlags(command, "Judge these files, and not a cluster.")
	r.source.Files.AddDestinationFlag(command)
	r.settingsFlags = settings.AddFlags(command)
	command.Flags().StringVarP(
		&r.selector, "selector", "l", "", "Only the namespaces with these labels, such as team=shop.",
	)
	r.rollout.addFlags(command)
	gateNames := flags.Spellings(gates())
	command.Flags().StringSliceVar(&r.failOn, "fail-on", nil, "Exit with 3 on any of "+strings.Join(gateNames, ", ")+".")
	flags.Complete(command, "fail-on", cobra.FixedCompletions(gateNames, cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		gatesOfFiles := slices.DeleteFunc(gates(), func(g gate) bool { return g == gateTLS })
		r.settings, err = r.settingsFlags.Load(&r.source.Files.Input, flags.Spellings(gatesOfFiles))
		if err != nil {
			return err
		}
		r.Scope.Namespace = r.source.NamespaceFlag()
		return r.run(command.Context(), *format)
	}
	return command
}

func (r *report) run(ctx context.Context, format output.Format) error {
	selector, err := labels.Parse(r.selector)
	if err != nil {
		return exit.Errorf(exit.Usage, "--selector: %w", err)
	}
	gates, err := r.gates()
	if err != nil {
		return err
	}
	if format == formatSARIF && !r.source.IsFiles() {
		return exit.Errorf(exit.Usage, "-o sarif points into files, so it needs -f")
	}
	if format == formatAccept && !r.source.IsFiles() {
		return exit.Errorf(exit.Usage, "-o accept prints the settings of a repository, so it needs -f")
	}
	if err := r.rollout.prepare(); err != nil {
		return err
	}
	worlds, err := r.read(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	a, err := r.assess(worlds, selector, now)
	if err != nil {
		return err
	}
	a.summarize(ctx)
	inventories := map[string]*assess.Inventory{}
	var warnings []string
	for _, world := range worlds {
		inventories[world.Name] = world.Facts.inventory
		for _, warning := range world.Facts.inventory.Warnings {
			warnings = words.AppendNew(warnings, warning)
		}
	}
	accepted := r.accept(&a, gates, inventories, now)
	warnings = append(warnings, accept.Warnings(a.Acceptance)...)
	if format == formatAccept {
		output.Warn(r.streams, warnings...)
		return r.writeSettings(a, accepted)
	}
	a.NeededExceptions = overview.ExceptionsToAdmit(a.Namespaces)
	warnings = append(warnings, r.rollout.apply(&a.Overview, inventories)...)
	more, verdict := a.check(gates, inventories, now)
	output.Warn(r.streams, slices.Concat(warnings, more)...)
	return cmp.Or(r.write(a, format), verdict)
}

// read returns the cluster, or each destination of the files.
func (r *report) read(ctx context.Context) (target.Targets[reading], error) {
	if !r.source.IsFiles() {
		read, err := target.ReadClusters(ctx, r.source, r.readCluster).Only()
		return target.Targets[reading]{{Facts: read}}, err
	}
	worlds := target.ReadDestinations(ctx, r.source, r.newFileReader)
	_, err := worlds.Without(podfacts.ErrNothingToJudge)
	return worlds, err
}

func (r *report) assess(worlds target.Targets[reading], selector labels.Selector, now time.Time) (answer, error) {
	var assessed []overview.World
	judged, selected := 0, 0
	for _, world := range worlds {
		read := world.Facts
		one := overview.World{Destination: world.Name, Coverage: read.coverage}
		for _, namespace := range read.inventory.Namespaces {
			if !selector.Matches(labels.Set(namespace.Labels)) {
				continue
			}
			selected++
			one.Assessments = append(one.Assessments, read.inventory.Assess(namespace, r.Preview, now))
			if read.coverage != nil {
				judged += len(read.inventory.Facts(namespace.Name).Workloads)
			}
		}
		assessed = append(assessed, one)
	}
	if selected == 0 && !selector.Empty() {
		return answer{}, fmt.Errorf("no namespace has the labels %s", selector)
	}
	read := worlds[0].Facts
	about := overview.About{
		Time:           now.UTC().Truncate(time.Second),
		PostureVersion: version.String(),
		Cluster:        read.cluster,
		Paths:          r.source.Files.Paths,
		Filter: overview.Filter{
			Namespace:   r.Scope.Namespace,
			Selector:    r.selector,
			Level:       r.Preview.Level,
			Version:     r.Preview.Version,
			Source:      r.Scope.Source,
			Values:      r.source.Files.Values,
			Exclude:     r.source.Files.Exclude,
			Destination: r.source.Files.Destination(),
			KubeVersion: r.source.Files.Capabilities.KubeVersion,
			APIVersions: r.source.Files.Capabilities.APIVersions,
		},
	}
	a := answer{Overview: overview.OfWorlds(about, assessed), kubeletTLS: read.tls}
	a.Pools = append([]poolReport{}, a.Pools...)
	a.Judged = judged
	return a, nil
}

func (r *report) gates() ([]gate, error) {
	var chosen []gate
	for _, word := range r.failOn {
		g, err := flags.OneOf(strings.TrimSpace(word), gates())
		if err != nil {
			return nil, exit.Errorf(exit.Usage, "--fail-on %q: %w", word, err)
		}
		chosen = append(chosen, g)
	}
	if slices.Contains(chosen, gateTLS) && (r.source.IsFiles() || r.Scope.Namespace != "") {
		return nil, exit.Errorf(exit.Usage, "--fail-on tls needs a cluster's pools, which -f and -n leave out")
	}
	return chosen, nil
}

// reading is what was read: of files with their coverage, or of a cluster with its pools.
type reading struct {
	inventory *assess.Inventory
	coverage  *files.Coverage
	cluster   *overview.Cluster
	tls       kubeletTLS
}

func (r *report) newFileReader() target.FileReader[reading] {
	facts := podfacts.NewFiles(r.Scope)
	finish := func(coverage *files.Coverage) (reading, error) {
		inventory, err := facts.Inventory(coverage)
		// An empty answer is still one if it tells what was left out, or if a gate has to say that it checked nothing.
		leavesOut := len(coverage.NotJudged)+len(r.source.Files.Exclude) > 0
		gateSawFiles := len(r.failOn) > 0 && coverage.Objects+coverage.Files.Skipped > 0
		if errors.Is(err, podfacts.ErrNothingToJudge) && (leavesOut || gateSawFiles) {
			err = nil
		}
		return reading{inventory: inventory, coverage: coverage}, err
	}
	return target.FileReader[reading]{Add: facts.Add, Finish: finish}
}

func (r *report) readCluster(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (reading, error) {
	progress.Set("Reading namespaces, their grants and their workloads")
	read := reading{cluster: &overview.Cluster{Server: cluster.Host, Version: cluster.Version.GitVersion}}
	err := feed.InParallel(ctx,
		func(ctx context.Context) (err error) {
			read.inventory, err = cluster.Inventory(ctx, r.Scope)
			return err
		},
		func(ctx context.Context) (err error) {
			if r.Scope.Namespace == "" {
				read.tls, err = reportPools(ctx, cluster.Client)
			}
			return err
		})
	return read, err
}

func (r *report) write(a answer, format output.Format) error {
	switch format {
	case output.CSV:
		return output.WriteCSV(r.streams.Out, a.csv())
	case output.HTML:
		return page.Write(r.streams.Out, a.Overview, a.poolTable(), a.leftBehindTable())
	case formatMarkdown:
		return a.writeMarkdown(r.streams.Out)
	case formatSARIF:
		warnings, err := sarif.Write(r.streams.Out, a.Overview)
		hasTarget := func(n overview.Namespace) bool { return n.HasOutsideTarget() }
		if r.Preview.Level == "" && !slices.ContainsFunc(a.Namespaces, hasTarget) {
			warnings = append(warnings, "no label or policy sets a level, so nothing can be a finding: give one with --level")
		}
		output.Warn(r.streams, warnings...)
		return err
	default:
		return output.Write(r.streams.Out, format, a)
	}
}
