package cmdkit

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/words"
)

// AddFilesFlag adds -f.
func AddFilesFlag(command *cobra.Command, files *[]string, usage string) {
	command.Flags().StringArrayVarP(
		files, "filename", "f", nil, usage+" A file, a directory, or - for standard input; may be repeated.",
	)
}

// MoreFiles takes the arguments after -f for files too, since that is what the shell makes of -f *.yaml.
func MoreFiles(files *[]string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(*files) > 0 {
			*files = append(*files, args...)
			return nil
		}
		if len(args) > 0 && (args[0] == "-" || filepath.Ext(args[0]) != "") {
			return fmt.Errorf("give the file with -f: -f %s", args[0])
		}
		return NoSuchCommand(command, args)
	}
}

// Files is the flags that say which files to read, and how.
type Files struct{ files.Input }

// AddFlags adds -f, --values and --exclude.
func (f *Files) AddFlags(command *cobra.Command, usage string) {
	AddFilesFlag(command, &f.Paths, usage)
	command.Flags().StringArrayVar(
		&f.Values, "values", nil, "With -f, a file of values for every chart; may be repeated, and the last one wins.",
	)
	command.Flags().Var((*patterns)(&f.Exclude), "exclude",
		"With -f, leave out the files and directories that match, "+
			"such as vendor or 'charts/**/tests'; may be repeated.")
	command.PreRunE = func(*cobra.Command, []string) error {
		if len(f.Paths) == 0 && len(f.Values)+len(f.Exclude) > 0 {
			return Exitf(ExitUsage, "--values and --exclude need -f")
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

// Read visits the objects in the files, with progress on a terminal meanwhile, and prints the reader's warnings.
func (f *Files) Read(ctx context.Context, streams Streams, visit func(files.Object) error) (*files.Coverage, error) {
	progress := &output.Progress{Stop: func() {}}
	// Someone may be typing or pasting into standard input.
	if !output.IsTerminal(streams.In) || !slices.Contains(f.Paths, "-") {
		progress = output.StartProgress(streams.ErrOut, "Reading the files")
	}
	defer progress.Stop()
	var coverage *files.Coverage
	input := f.Input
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
			Warn(streams, slices.Concat(coverage.Warnings, kinds.warnings)...)
		}
		return coverage, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ReadAll is Read for a command whose answer cannot be partial: whatever is not judged is an error.
func (f *Files) ReadAll(ctx context.Context, streams Streams, visit func(files.Object) error) error {
	coverage, err := f.Read(ctx, streams, visit)
	if err == nil && len(coverage.NotJudged) > 0 {
		return coverage.NotJudged[0]
	}
	return err
}

// ReadFiles is ReadAll for some paths.
func ReadFiles(ctx context.Context, streams Streams, paths []string, visit func(files.Object) error) error {
	return (&Files{files.Input{Paths: paths}}).ReadAll(ctx, streams, visit)
}

// notJudgedShown bounds the list in a table. The other formats hold them all.
const notJudgedShown = 20

// DescribeNotJudged adds the section of a table that lists what has no answer.
func DescribeNotJudged(text *output.Text, all []files.NotJudged) {
	if len(all) > 0 {
		text.Section("Not judged:")
	}
	for _, n := range all[:min(len(all), notJudgedShown)] {
		text.Line("  %s", n.Error())
	}
	if len(all) > notJudgedShown {
		text.Line("  and %d more; -o json lists them all", len(all)-notJudgedShown)
	}
}

// NotJudgedError returns the error of a check that could not be made on all of the files, or nil.
func NotJudgedError(all []files.NotJudged) error {
	if len(all) == 0 {
		return nil
	}
	var files []string
	for _, n := range all {
		files = append(files, n.File)
	}
	const message = "unknown: not all was judged in %s: mend that, or accept it with --exclude"
	return Exitf(ExitUnknown, message, words.Some(words.SortedSet(files), 3))
}

// kindChecker warns of a mistyped kind, which would otherwise be passed over like any kind of no interest.
type kindChecker struct {
	// seen starts with the kinds that exist.
	seen     map[string]bool
	warnings []string
}

// legacyKinds are those that OpenShift 3 served at apiVersion v1. Many Templates still have them.
var legacyKinds = []string{
	"buildconfig", "deploymentconfig", "imagestream", "imagestreamtag", "route", "role", "rolebinding", "clusterrole",
	"clusterrolebinding",
}

func newKindChecker() *kindChecker {
	k := &kindChecker{seen: map[string]bool{"": true}}
	for kind := range kube.NewScheme().AllKnownTypes() {
		k.seen[strings.ToLower(kind.GroupKind().String())] = true
	}
	return k
}

func (k *kindChecker) check(object files.Object) {
	// Of other groups, posture does not know every kind.
	closedGroups := []string{"", "apps", "batch", "rbac.authorization.k8s.io", v1alpha1.GroupVersion.Group}
	isLegacy := slices.Contains(legacyKinds, object.Type())
	isClosed := slices.Contains(closedGroups, object.GroupVersionKind().Group)
	if !k.seen[object.Type()] && !isLegacy && isClosed && len(k.warnings) < 20 {
		k.seen[object.Type()] = true
		warning := object.Errorf("kind", "%s has no such kind: check kind and apiVersion", object.APIVersion)
		k.warnings = append(k.warnings, warning.Error())
	}
}
