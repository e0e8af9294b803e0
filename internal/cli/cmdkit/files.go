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
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/manifest"
)

// AddFilesFlag adds -f.
func AddFilesFlag(command *cobra.Command, files *[]string, usage string) {
	command.Flags().StringArrayVarP(files, "filename", "f", nil, usage+" A file, a directory, or - for standard input; may be repeated.")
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

// ReadFiles visits the objects in files, with progress on a terminal meanwhile.
func ReadFiles(ctx context.Context, streams Streams, files []string, visit func(manifest.Object) error) error {
	progress := &output.Progress{Stop: func() {}}
	// Someone may be typing or pasting into standard input.
	if !output.IsTerminal(streams.In) || !slices.Contains(files, "-") {
		progress = output.StartProgress(streams.ErrOut, "Reading the files")
	}
	defer progress.Stop()
	done, count, kinds := make(chan error, 1), 0, newKindChecker()
	go func() {
		done <- manifest.Read(files, streams.In, func(object manifest.Object) error {
			count++
			progress.Set("Reading %s: %d objects", object.File(), count)
			kinds.check(object)
			return visit(object)
		})
	}()
	// A read of standard input cannot be interrupted, so it is left behind.
	select {
	case err := <-done:
		if progress.Stop(); err == nil {
			Warn(streams, kinds.warnings...)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// kindChecker warns of a mistyped kind, which would otherwise be passed over like any kind of no interest.
type kindChecker struct {
	// seen starts with the kinds that exist.
	seen     map[string]bool
	warnings []string
}

func newKindChecker() *kindChecker {
	k := &kindChecker{seen: map[string]bool{}}
	for kind := range feed.NewScheme().AllKnownTypes() {
		k.seen[strings.ToLower(kind.GroupKind().String())] = true
	}
	return k
}

func (k *kindChecker) check(object manifest.Object) {
	// Of other groups, posture does not know every kind.
	closedGroups := []string{"", "apps", "batch", "rbac.authorization.k8s.io", v1alpha1.GroupVersion.Group}
	if !k.seen[object.Type()] && slices.Contains(closedGroups, object.GroupVersionKind().Group) {
		k.seen[object.Type()] = true
		k.warnings = append(k.warnings, object.Errorf("kind", "%s has no such kind: check kind and apiVersion", object.APIVersion).Error())
	}
}
