// Package cmdkit is what the commands share: flags, the connection to a cluster, reading files, and exit codes.
package cmdkit

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// Streams are a command's standard input, output and error.
type Streams = genericiooptions.IOStreams

// NewGroup returns a command that only holds others. Left to cobra, one would answer a typing mistake with its help
// and exit 0, which a CI gate takes for a pass.
func NewGroup(name, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name + " COMMAND", DisableFlagsInUseLine: true, Short: short, Args: NoSuchCommand,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(children...)
	return group
}

// NoSuchCommand refuses any argument, and names the commands that it is near to.
func NoSuchCommand(command *cobra.Command, args []string) error {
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
