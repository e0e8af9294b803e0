// Package sccreview is `posture report scc`.
package sccreview

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/words"
)

// run is one run of the command.
type run struct {
	streams output.Streams
	source  *target.Source
	now     time.Time

	inspectImages, inspectCluster bool
}

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	r := &run{streams: streams}
	command := &cobra.Command{
		Use:   "scc",
		Short: "Show the least SCC that each service account needs",
		Long: `Show each service account that may use more SCCs than every account may: what it is granted, through which
binding, and the least SCCs that admit all its workloads with the users that they have now.

  Unused   nothing runs as it, or its work needs no grant
  Narrow   a stricter SCC serves
  Needed   nothing stricter serves
  Unknown  it turns on something that posture has not seen

Then come the bindings to add first, what to revoke afterwards, and the level that each namespace reaches. Nothing is
changed. In a cluster, the platform's own namespaces are left out unless -n names one. The exit code is 4 if
something could not be read.`,
		Example: `  posture report scc
  posture report scc -n shop --inspect-images

  # A repository. OpenShift's default SCCs need not be in it.
  posture report scc -f deploy -o json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := flags.AddFormat(command, output.CSV)
	r.source = target.NewSource(command, streams,
		"Only this namespace. With -f, also that of objects which name none. By default, all.")
	command.Args = flags.MoreFiles(&r.source.Files.Paths)
	flags.AddAllNamespaces(command)
	r.source.Files.AddFlags(command, "Review these files, and not a cluster.")
	r.source.Files.AddDestinationFlag(command)
	command.Flags().BoolVar(&r.inspectImages, "inspect-images", false,
		"Read from their registries the users of the images on which a verdict turns.")
	command.Flags().BoolVar(&r.inspectCluster, "inspect-cluster", false,
		"With -f, read the UIDs that the workloads' pods report in the cluster.")
	command.RunE = func(command *cobra.Command, _ []string) error { return r.run(command.Context(), *format) }
	return command
}

func (r *run) run(ctx context.Context, format output.Format) error {
	if r.inspectCluster && !r.source.IsFiles() {
		return exit.Errorf(exit.Usage, "--inspect-cluster needs -f: without it, the pods are read anyway")
	}
	r.now = time.Now()
	newFileReader := func() target.FileReader[answer] { return r.newFileReader(ctx) }
	worlds, err := target.Read(ctx, r.source, r.readCluster, newFileReader).Without(podfacts.ErrNothingToJudge)
	if err != nil {
		return err
	}
	var (
		parts     output.Parts
		unread    []string
		notJudged []files.NotJudged
	)
	for _, world := range worlds {
		a := world.Facts
		parts = append(parts, output.Part{Destination: world.Name, Answer: a, Warnings: a.warnings})
		unread, notJudged = append(unread, a.Unread...), append(notJudged, a.NotJudged...)
	}
	output.Warn(r.streams, parts.Warnings()...)
	err = parts.Write(r.streams.Out, format)
	if err == nil && len(unread) > 0 {
		return exit.Errorf(exit.Unknown, "unknown: not everything could be read: %s", words.Some(unread, 5))
	}
	return cmp.Or(err, exit.IfNotJudged(notJudged))
}
