package flags

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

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
	near := command.SuggestionsFor(args[0])
	if len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
	}
	if command.Example == "" { // It only holds others.
		return fmt.Errorf("unknown command %q: use one of %s", args[0], strings.Join(command.SuggestionsFor(""), ", "))
	}
	return fmt.Errorf("unexpected argument %q", args[0])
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

// Takes checks the number of arguments, and says what is wanted rather than how many.
func Takes(least, most int, wanted string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most || slices.Contains(args, "") {
			return fmt.Errorf("give %s", wanted)
		}
		return nil
	}
}

// FirstArgument completes only the first.
func FirstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
}
