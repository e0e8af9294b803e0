// Package cli holds the cobra commands and their rendering.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/version"
)

// Streams are a command's standard input, output and error.
type Streams = genericiooptions.IOStreams

// Execute runs the command line in args, whose first is the program's name, and returns the exit code.
func Execute(ctx context.Context, args []string, streams Streams) int {
	root := NewRoot(streams)
	root.SetArgs(adoptName(root, args))
	// Cobra's own errors are all about the command line, and all come before this hook or from required flags.
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	code, message := exitFailed, "error: "+describeError(err)
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.code
	}
	switch {
	case !parsed || code == exitUsage:
		code, message = exitUsage, fmt.Sprintf("%s (see %s --help)", message, command.CommandPath())
	case code != exitFailed:
		message = err.Error()
	case ctx.Err() != nil:
		code, message = exitInterrupted, "interrupted"
	}
	_, _ = fmt.Fprintln(streams.ErrOut, output.Safe(message))
	return code
}

// describeError is one line. The server's refusal says all of it, so what was being read is left out.
func describeError(err error) string {
	message := err.Error()
	if _, refusal, found := strings.Cut(message, " is forbidden: "); found && apierrors.IsForbidden(err) {
		message = "permission denied: " + refusal
	}
	return strings.Join(strings.Fields(message), " ")
}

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
	root := newGroup("posture", "Keep Pod Security labels, kubelet TLS and pod identity true",
		newRun(streams), newVersion(streams), newWhoCan(streams), newReport(streams),
		newGroup("explain", "Say why a namespace has its level, or a pod its user", newExplainNamespace(streams), newExplainPod(streams)),
		newGroup("tls", "Clamp TLS profiles, and check what kubelets really accept", newTLSClamp(streams), newTLSVerify(streams)),
	)
	root.Long = `posture keeps Pod Security labels, kubelet TLS and pod identity true.

"run" is the operator. Every other command only reads, and works before anything is installed.

Exit codes: 0 success, 1 no answer, 2 bad command line, 3 a check failed, 4 a check could not be made.`
	root.SilenceUsage, root.SilenceErrors = true, true
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetUsageFunc(writeUsage)
	return root
}

// newGroup returns a command that only holds others. Left to cobra, one would answer a typing mistake with its help
// and exit 0, which a CI gate takes for a pass.
func newGroup(name, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name + " COMMAND", DisableFlagsInUseLine: true, Short: short, Args: noSuchCommand,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(children...)
	return group
}

// noSuchCommand refuses any argument, and names the commands that it is near to.
func noSuchCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	command.SuggestionsMinimumDistance = 2
	if near := command.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
	}
	if command.Example == "" { // It only holds others.
		return fmt.Errorf("unknown command %q: use one of %s", args[0], strings.Join(command.SuggestionsFor(""), ", "))
	}
	return fmt.Errorf("unexpected argument %q", args[0])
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
	format := addFormatFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		return output.Write(streams.Out, *format, versionAnswer{version.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH})
	}
	return command
}
