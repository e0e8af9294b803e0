package target

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/files"
)

// Files is the flags that say which files to read, and how.
type Files struct {
	files.Input

	// destination is the only one to judge, unless it is empty.
	destination string
}

// AddFlags adds -f, and the flags that say how to render and follow what it names.
func (f *Files) AddFlags(command *cobra.Command, usage string) {
	f.FollowsDeployers = true
	flags.AddFiles(command, &f.Paths, usage)
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.StringArrayVar(&f.Values, "values", nil,
		"With -f, a file of values for every chart that nothing deploys; may be repeated, and the last one wins.")
	set.StringArrayVar(&f.Set, "set", nil, "With -f, values for those charts, as in Helm: a.b=1,c=2; may be repeated.")
	set.StringVar(&f.Capabilities.KubeVersion, "kube-version", "", "With -f, the Kubernetes version that charts see.")
	set.StringSliceVar(&f.Capabilities.APIVersions, "api-versions", nil,
		"With -f, the APIs that charts see beside those of Kubernetes, such as security.openshift.io/v1.")
	set.StringArrayVar(&f.Repositories, "repo", nil,
		"With -f, the URL by which Flux or Argo CD knows this work tree, or URL=DIR for another checkout; may be repeated.")
	set.BoolVar(&f.Fetch, "fetch", false, "With -f, bring remote charts and Git sources into the cache.")
	set.Var((*patterns)(&f.Exclude), "exclude",
		"With -f, leave out the files and directories that match, "+
			"such as vendor or 'charts/**/tests'; may be repeated.")
	command.Flags().AddFlagSet(set)
	command.PreRunE = func(*cobra.Command, []string) error {
		var given []string
		set.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				given = append(given, "--"+flag.Name)
			}
		})
		if f.destination != "" {
			given = append(given, "--destination")
		}
		if len(f.Paths) == 0 && len(given) > 0 {
			return exit.Errorf(exit.Usage, "the flags for files need -f: %s", strings.Join(given, ", "))
		}
		if err := f.Capabilities.Check(); err != nil {
			return exit.Errorf(exit.Usage, "--kube-version %s: give one such as 1.34", f.Capabilities.KubeVersion)
		}
		return nil
	}
}

// AddDestinationFlag adds --destination. A command that edits files must not have it, since an edit has to be checked
// against every deployment of its file.
func (f *Files) AddDestinationFlag(command *cobra.Command) {
	command.Flags().StringVar(&f.destination, "destination", "",
		"With -f, only what Flux or Argo CD deploys to this cluster, as a report names it.")
}

// Destination is the value of --destination.
func (f *Files) Destination() string { return f.destination }

// patterns is the flag --exclude.
type patterns []string

func (p *patterns) String() string { return strings.Join(*p, " ") }

// GetSlice is as in pflag's own lists.
func (p *patterns) GetSlice() []string { return *p }

func (*patterns) Type() string { return "glob" }

func (p *patterns) Set(pattern string) error {
	*p = append(*p, pattern)
	return files.CheckPattern(pattern)
}

// readObjects visits the objects in the files, with progress on a terminal meanwhile, and prints the reader's warnings.
func readObjects(
	ctx context.Context, streams output.Streams, input files.Input, visit func(files.Object) error,
) (*files.Coverage, error) {
	progress := &output.Progress{Stop: func() {}}
	// Someone may be typing or pasting into standard input.
	if !output.IsTerminal(streams.In) || !slices.Contains(input.Paths, "-") {
		progress = output.StartProgress(streams.ErrOut, "Reading the files")
	}
	defer progress.Stop()
	var coverage *files.Coverage
	done := make(chan error, 1)
	count := 0
	kinds := newKindChecker()
	input.Stdin = streams.In
	go func() {
		var err error
		coverage, err = files.Read(ctx, input, func(object files.Object) error {
			count++
			progress.Set("Reading %s: %d objects", object.File(), count)
			kinds.check(object)
			return visit(object)
		})
		done <- err
	}()
	// A read of standard input cannot be interrupted, so it is left behind.
	select {
	case err := <-done:
		progress.Stop()
		if err == nil {
			output.Warn(streams, slices.Concat(coverage.Warnings, kinds.warnings)...)
		}
		return coverage, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ReadSettings visits files that say how to judge, and so are no target. Whatever cannot be read there is an error.
func ReadSettings(
	ctx context.Context, streams output.Streams, input files.Input, visit func(files.Object) error,
) error {
	coverage, err := readObjects(ctx, streams, input, visit)
	if err == nil && len(coverage.NotJudged) > 0 {
		return coverage.NotJudged[0]
	}
	return err
}
