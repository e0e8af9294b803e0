// Package report is `posture report`.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/cli/report/page"
	"github.com/posture-operator/posture/internal/facts/levels"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// report is one run of the command.
type report struct {
	cmdkit.Judging

	streams    cmdkit.Streams
	connection *cmdkit.Connection
	files      cmdkit.Files
	selector   string
	failOn     []string
}

// New returns the command.
func New(streams cmdkit.Streams) *cobra.Command {
	r := report{streams: streams}
	command := &cobra.Command{
		Use:   "report",
		Short: "Show every namespace's Pod Security level, and every pool's kubelet TLS",
		Long: `Show each namespace's present level (its enforce label), the level that it needs and why, and its blockers:
the workloads that would fail the target. The target is --level, or else the strictest of the present level, the
needed level and the policy's cap. Then show each MachineConfigPool's kubelet TLS.

With -f, it judges manifests and needs no cluster. Namespaces, SCCs, RBAC and policies among them count too.

--fail-on makes the exit code 3 if any of these is found:
  blockers    a workload would fail the target
  drift       the enforce label is missing, or is not the needed level
  baseline    a namespace needs baseline or privileged
  privileged  a namespace needs privileged
  tls         a pool does not have its policy's profile on every machine
In a cluster, the platform's own namespaces other than default fail no gate unless -n names one.`,
		Example: `  posture report

  # What would break under restricted, after an upgrade?
  posture report --level restricted --version v1.34

  # A CI gate, with no cluster
  helm template ./chart | posture report -f - --level restricted --fail-on blockers

  posture report -o html > report.html`,
		Args:              cmdkit.MoreFiles(&r.files.Paths),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := cmdkit.AddFormatFlag(command, output.CSV, output.HTML)
	r.connection = cmdkit.AddConnectionFlags(command, "Only this namespace, and no pools. With -f, also that of objects which name none. By default, all.")
	cmdkit.AddAllNamespacesFlag(command)
	r.AddFlags(command, "The level to preview.")
	r.files.AddFlags(command, "Judge these manifests, and not a cluster.")
	command.Flags().StringVarP(&r.selector, "selector", "l", "", "Only the namespaces with these labels, such as team=shop.")
	command.Flags().StringSliceVar(&r.failOn, "fail-on", nil, "Exit with 3 on any of "+strings.Join(cmdkit.Spellings(gates()), ", ")+".")
	cmdkit.CompleteFlag(command, "fail-on", cobra.FixedCompletions(cmdkit.Spellings(gates()), cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(command *cobra.Command, _ []string) error {
		r.Scope.Namespace = r.connection.NamespaceFlag()
		return r.run(command.Context(), *format)
	}
	return command
}

func (r *report) run(ctx context.Context, format output.Format) error {
	selector, err := labels.Parse(r.selector)
	if err != nil {
		return cmdkit.Exitf(cmdkit.ExitUsage, "--selector: %w", err)
	}
	gates, err := r.gates()
	if err != nil {
		return err
	}
	answer := reportAnswer{Namespaces: []podsecurity.Assessment{}, Pools: []poolReport{}}
	inventory, err := r.read(ctx, &answer)
	if err != nil {
		return err
	}
	now := time.Now()
	for _, namespace := range inventory.Namespaces {
		if selector.Matches(labels.Set(namespace.Labels)) {
			answer.Namespaces = append(answer.Namespaces, inventory.Assess(namespace, r.Preview, now))
		}
	}
	if len(answer.Namespaces) == 0 && len(inventory.Namespaces) > 0 {
		return fmt.Errorf("no namespace has the labels %s", selector)
	}
	cmdkit.Warn(r.streams, inventory.Warnings...)
	if slices.Contains(gates, gateBlockers) && r.Preview.Level == "" && !slices.ContainsFunc(answer.Namespaces, podsecurity.Assessment.HasOutsideTarget) {
		cmdkit.Warn(r.streams, "--fail-on blockers cannot fail here, since no label or policy sets a level: give one with --level")
	}
	if err := answer.write(r.streams.Out, format, now); err != nil {
		return err
	}
	return answer.check(gates, len(r.files.Paths) == 0 && r.Scope.Namespace == "")
}

func (r *report) gates() ([]gate, error) {
	var chosen []gate
	for _, word := range r.failOn {
		g, err := cmdkit.OneOf(strings.TrimSpace(word), gates())
		if err != nil {
			return nil, cmdkit.Exitf(cmdkit.ExitUsage, "--fail-on %q: %w", word, err)
		}
		chosen = append(chosen, g)
	}
	if slices.Contains(chosen, gateTLS) && (len(r.files.Paths) > 0 || r.Scope.Namespace != "") {
		return nil, cmdkit.Exitf(cmdkit.ExitUsage, "--fail-on tls needs a cluster's pools, which -f and -n leave out")
	}
	return chosen, nil
}

// read fills in the answer's subject and pools.
func (r *report) read(ctx context.Context, answer *reportAnswer) (*podsecurity.Inventory, error) {
	if len(r.files.Paths) > 0 {
		answer.subject = words.Some(r.files.Paths, 3)
		files := levels.NewFiles(r.Scope)
		r.files.Namespace = r.Scope.Namespace
		coverage, err := r.files.Read(ctx, r.streams, files.Add)
		if err != nil {
			return nil, err
		}
		inventory, err := files.Inventory(coverage)
		answer.NotJudged = coverage.NotJudged
		if errors.Is(err, levels.ErrNothingToJudge) && len(coverage.NotJudged) > 0 {
			err = nil
		}
		return inventory, err
	}
	return cmdkit.Ask(ctx, r.streams, r.connection, func(cluster *cmdkit.Cluster, progress *output.Progress) (inventory *podsecurity.Inventory, err error) {
		progress.Set("Reading namespaces, their grants and their workloads")
		answer.subject = fmt.Sprintf("%s, Kubernetes %s", cluster.Host, cluster.Version.GitVersion)
		err = feed.Together(ctx,
			func(ctx context.Context) (err error) {
				inventory, err = r.Inventory(ctx, cluster)
				return err
			},
			func(ctx context.Context) (err error) {
				if r.Scope.Namespace == "" {
					answer.Pools, err = reportPools(ctx, cluster.Client)
				}
				return err
			})
		return inventory, err
	})
}

func (a reportAnswer) write(w io.Writer, format output.Format, now time.Time) error {
	switch format {
	case output.CSV:
		return output.WriteCSV(w, a.csv())
	case output.HTML:
		return page.Write(w, page.Report{Subject: a.subject, Time: now, Summary: a.summary(), Namespaces: a.Namespaces, Pools: a.poolTable()})
	default:
		return output.Write(w, format, a)
	}
}
