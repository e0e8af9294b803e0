package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/output"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }

func (choice[T]) Type() string { return "string" }

func (c choice[T]) Set(word string) (err error) {
	*c.value, err = oneOf(word, c.allowed)
	return err
}

func oneOf[T ~string](word string, allowed []T) (T, error) {
	at := slices.IndexFunc(allowed, func(value T) bool { return strings.EqualFold(string(value), word) })
	if at < 0 {
		return "", fmt.Errorf("use one of %s", strings.Join(words(allowed), ", "))
	}
	return allowed[at], nil
}

func words[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

// addChoiceFlag adds a flag whose help and completion list its values. The default is what value holds.
func addChoiceFlag[T ~string](command *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	command.Flags().VarP(choice[T]{value, allowed}, name, shorthand, usage+" One of "+strings.Join(words(allowed), ", ")+".")
	completeFlag(command, name, cobra.FixedCompletions(words(allowed), cobra.ShellCompDirectiveNoFileComp))
}

// addFormatFlag adds -o, with the formats of every command and any others.
func addFormatFlag(command *cobra.Command, others ...output.Format) *output.Format {
	format := output.Table
	addChoiceFlag(command, &format, "output", "o", "The format.", append([]output.Format{output.Table, output.JSON, output.YAML}, others...)...)
	return &format
}

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
}

// takes checks the number of arguments, and says what is wanted rather than how many.
func takes(least, most int, wanted string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most || slices.Contains(args, "") {
			return fmt.Errorf("give %s", wanted)
		}
		return nil
	}
}

// warn writes a line that is no part of the answer.
func warn(streams Streams, warnings ...string) {
	for _, warning := range warnings {
		_, _ = fmt.Fprintln(streams.ErrOut, "warning:", output.Safe(warning))
	}
}

// firstArgument completes only the first.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
}

// addAllNamespacesFlag takes -A on a command that covers them all anyway, since kubectl has taught people to type it.
func addAllNamespacesFlag(command *cobra.Command) {
	command.Flags().BoolP("all-namespaces", "A", false, "All namespaces, as is the default.")
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}
