// Package accessreport is `posture report access`.
package accessreport

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/fleet"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/version"
	"github.com/posture-operator/posture/internal/words"
)

// report is one run of the command.
type report struct {
	source        *review.Source
	since, failOn string
}

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	var r report
	command := &cobra.Command{
		Use:   "access",
		Short: "List everyone who can do harm, worst first",
		Long: `List every user, group and service account that is or can become cluster admin, reads Secrets, enters pods or
nodes, impersonates, binds or escalates, or can change what guards the cluster. Bindings to everyone and to
accounts that do not exist are listed too. Each risk has its path, the binding to change, and its CIS controls.

--since compares with an earlier -o json. With --fail-on new, the exit code is 3 if someone has gained a risk.
Otherwise it is 4 if something could not be read.`,
		Example: `  # This quarter's review: a record to keep, and a page to sign
  posture report access -o json > q2.json
  posture report access --since q1.json -o html > q2.html

  # A gate for pull requests
  posture report access -f deploy/ --since accepted.json --fail-on new`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	r.source = review.AddReportFlags(command, streams)
	command.Args = flags.MoreFiles(&r.source.Files.Paths)
	command.Flags().StringVar(&r.since, "since", "", "Show what has changed since the review in this JSON file.")
	flags.AddChoice(command, &r.failOn, "fail-on", "", "With --since, exit with 3 on such a risk.", "new")
	command.RunE = func(command *cobra.Command, _ []string) error { return r.run(command.Context()) }
	return command
}

func (r *report) run(ctx context.Context) error {
	if r.failOn != "" && r.since == "" {
		return exit.Errorf(exit.Usage, "--fail-on new needs --since, with the -o json of an earlier review")
	}
	var earlier *answer
	if r.since != "" {
		var err error
		if earlier, err = readEarlier(r.since, r.source.NamespaceFlag()); err != nil {
			return err
		}
	}
	return r.source.Review(ctx, func(ctx context.Context, world *review.Access) (review.Answer, error) {
		a, err := r.answer(ctx, world)
		if err == nil && earlier != nil {
			a.Changes = compare(earlier.in(world.Destination), a)
			a.failsOnNew = r.failOn != ""
		}
		return a, err
	})
}

func (r *report) answer(ctx context.Context, world *review.Access) (*answer, error) {
	namespace := r.source.NamespaceFlag()
	facts, err := world.Load(ctx, accessfacts.Wanted{
		Namespace: namespace, AllNamespaces: namespace == "", OtherNamespaces: true, SCCs: true, Existing: true,
	})
	if err != nil {
		return nil, err
	}
	a := &answer{About: about{
		Time: time.Now().UTC().Truncate(time.Second), PostureVersion: version.String(), Benchmark: benchmark,
		Paths: r.source.Files.Paths, Namespace: namespace,
	}}
	if world.Cluster == nil {
		facts.AssumeAggregationController()
	} else {
		a.About.Cluster = &cluster{Server: world.Cluster.Host, Version: world.Cluster.Version.GitVersion}
		if facts.Server.Minor, err = world.ServerMinor(); err != nil {
			return nil, err
		}
	}
	world.NotRead("SecurityContextConstraints", "those whom SCCs list are left out", facts.SCCsErr, review.Needed)
	world.NotRead("Group", "the members of groups are left out", facts.GroupsErr, review.Needed)
	world.NotRead("ServiceAccount", "accounts that do not exist are left out", facts.ExistingErr, review.Needed)
	world.NotRead("RoleBinding", "paths through other namespaces are left out", facts.OtherNamespacesErr, review.Needed)

	a.Subjects, a.Platform = []subject{}, []subject{}
	var unknown []access.Binding
	for _, finding := range facts.Review() {
		if finding.Risk == access.UnknownRole {
			unknown = append(unknown, finding.Path.Binding) // Even in another namespace, it may start a path.
		}
		if namespace == "" || finding.Limit.Namespace == "" || finding.Limit.Namespace == namespace {
			a.add(finding, facts.Members, world.Files)
		}
	}
	world.LacksRoles(unknown)
	a.Omissions = world.Omissions
	fleet.Summarize(ctx, fleet.Summary{Text: words.Count(len(a.Subjects), "subject") + " with risks"})
	return a, nil
}
