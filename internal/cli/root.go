// Package cli holds the cobra commands and their rendering.
package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/posture-operator/posture/internal/version"
)

// Streams are a command's standard input, output and error.
type Streams = genericiooptions.IOStreams

// Execute runs the command line in args, whose first is the program's name, and returns the exit code.
func Execute(ctx context.Context, args []string, streams Streams) int {
	root := NewRoot(streams)
	root.SetArgs(args[1:])
	if err := root.ExecuteContext(ctx); err != nil {
		_, _ = fmt.Fprintln(streams.ErrOut, "error:", err)
		return 1
	}
	return 0
}

// NewRoot returns the `posture` command.
func NewRoot(streams Streams) *cobra.Command {
	root := &cobra.Command{
		Use:           "posture",
		Short:         "Keep Pod Security labels, kubelet TLS and pod identity true",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.AddCommand(newRun(streams), newVersion(streams))
	return root
}

func newVersion(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print posture's version",
		Example: "  posture version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(streams.Out, "posture %s (%s %s/%s)\n",
				version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
