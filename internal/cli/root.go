// Package cli is the root command and `run`. Each other command has a package below this one.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/posture-operator/posture/internal/cli/accessreport"
	"github.com/posture-operator/posture/internal/cli/can"
	"github.com/posture-operator/posture/internal/cli/explain"
	"github.com/posture-operator/posture/internal/cli/fix"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/fleet"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report"
	"github.com/posture-operator/posture/internal/cli/sccreview"
	"github.com/posture-operator/posture/internal/cli/tlscmd"
	"github.com/posture-operator/posture/internal/cli/usage"
	"github.com/posture-operator/posture/internal/cli/whocan"
	"github.com/posture-operator/posture/internal/version"
)

// Streams are a command's standard input, output and error.
type Streams = output.Streams

// Execute runs the command line in args, whose first is the program's name, and returns the exit code.
func Execute(ctx context.Context, args []string, streams Streams) int {
	root := NewRoot(streams)
	root.SetArgs(adoptName(root, args))
	// Cobra's own errors are all about the command line, and all come before this hook or from required flags.
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		parsed = err == nil
		if command.Name() != "run" {
			silenceLibraries()
		}
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exit.OK
	}
	code, message := exit.Failed, "error: "+exit.Describe(err)
	if coded, ok := errors.AsType[exit.Error](err); ok {
		code = coded.Code
	}
	switch {
	case !parsed || code == exit.Usage:
		code, message = exit.Usage, fmt.Sprintf("%s (see %s --help)", message, command.CommandPath())
	case code != exit.Failed:
		message = err.Error()
	case ctx.Err() != nil:
		code, message = exit.Interrupted, "interrupted"
	}
	_, _ = fmt.Fprintln(streams.ErrOut, output.Safe(message))
	return code
}

// silenceLibraries keeps their retries off standard error. Whatever matters comes back as an error. The loggers are
// global and have no lock, so they are set before a command starts any work.
var silenceLibraries = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
})

// adoptName makes the program a plugin if it is linked under a plugin's name, and returns the arguments to run.
func adoptName(root *cobra.Command, args []string) []string {
	host, _, isPlugin := strings.Cut(filepath.Base(args[0]), "-posture")
	host, completes := strings.CutSuffix(host, "_complete")
	if !isPlugin || host != "kubectl" && host != "oc" {
		return args[1:]
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " posture"}
	if completes {
		return append([]string{cobra.ShellCompRequestCmd}, args[1:]...)
	}
	return args[1:]
}

// NewRoot returns the `posture` command.
func NewRoot(streams Streams) *cobra.Command {
	reports := fleet.Adopt(streams, report.New)
	reports.AddCommand(
		fleet.Adopt(streams, usage.New), fleet.Adopt(streams, sccreview.New), fleet.Adopt(streams, accessreport.New),
	)
	root := flags.NewGroup("posture", "Keep Pod Security labels, kubelet TLS and pod identity true",
		newRun(streams), newVersion(streams), fleet.Adopt(streams, whocan.New), fleet.Adopt(streams, can.New), reports,
		explain.New(streams), fix.New(streams), tlscmd.New(streams),
	)
	root.Long = `posture keeps Pod Security labels, kubelet TLS and pod identity true.

"run" is the operator. No other command writes to a cluster, and all work before anything is installed.

Exit codes: 0 success, 1 no answer, 2 bad command line, 3 a check failed, 4 a check could not be made.

Guides: https://github.com/posture-operator/posture#guides`
	root.SilenceUsage, root.SilenceErrors = true, true
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetUsageFunc(writeUsage)
	return root
}

type versionAnswer struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (v versionAnswer) Describe(text *output.Text) {
	text.Line("posture %s (%s %s)", v.Version, v.Go, v.Platform)
}

func newVersion(streams Streams) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print posture's version",
		Example: "  posture version",
		Args:    cobra.NoArgs,
	}
	format := flags.AddFormat(command)
	command.RunE = func(*cobra.Command, []string) error {
		answer := versionAnswer{version.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		return output.Write(streams.Out, *format, answer)
	}
	return command
}
