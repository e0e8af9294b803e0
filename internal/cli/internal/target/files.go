package target

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/files"
)

// Files is the flags that say which files to read, and how.
type Files struct{ files.Input }

// AddFlags adds -f, --values and --exclude.
func (f *Files) AddFlags(command *cobra.Command, usage string) {
	flags.AddFiles(command, &f.Paths, usage)
	command.Flags().StringArrayVar(
		&f.Values, "values", nil, "With -f, a file of values for every chart; may be repeated, and the last one wins.",
	)
	command.Flags().Var((*patterns)(&f.Exclude), "exclude",
		"With -f, leave out the files and directories that match, "+
			"such as vendor or 'charts/**/tests'; may be repeated.")
	command.PreRunE = func(*cobra.Command, []string) error {
		if len(f.Paths) == 0 && len(f.Values)+len(f.Exclude) > 0 {
			return exit.Errorf(exit.Usage, "--values and --exclude need -f")
		}
		return nil
	}
}

// patterns is the flag --exclude.
type patterns []string

func (p *patterns) String() string { return strings.Join(*p, " ") }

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
