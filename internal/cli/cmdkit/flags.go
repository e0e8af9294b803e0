package cmdkit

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
	*c.value, err = OneOf(word, c.allowed)
	return err
}

// OneOf finds a word among those allowed, in any letter case.
func OneOf[T ~string](word string, allowed []T) (T, error) {
	at := slices.IndexFunc(allowed, func(value T) bool { return strings.EqualFold(string(value), word) })
	if at < 0 {
		return "", fmt.Errorf("use one of %s", strings.Join(Spellings(allowed), ", "))
	}
	return allowed[at], nil
}

// Spellings returns values as plain strings.
func Spellings[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

// AddChoiceFlag adds a flag whose help and completion list its values. The default is what value holds.
func AddChoiceFlag[T ~string](command *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	command.Flags().VarP(choice[T]{value, allowed}, name, shorthand, usage+" One of "+strings.Join(Spellings(allowed), ", ")+".")
	CompleteFlag(command, name, cobra.FixedCompletions(Spellings(allowed), cobra.ShellCompDirectiveNoFileComp))
}

// AddFormatFlag adds -o, with the formats of every command and any others.
func AddFormatFlag(command *cobra.Command, others ...output.Format) *output.Format {
	format := output.Table
	AddChoiceFlag(command, &format, "output", "o", "The format.", append([]output.Format{output.Table, output.JSON, output.YAML}, others...)...)
	return &format
}

// CompleteFlag sets what the shell offers for a flag.
func CompleteFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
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

// Warn writes a line that is no part of the answer.
func Warn(streams Streams, warnings ...string) {
	for _, warning := range warnings {
		_, _ = fmt.Fprintln(streams.ErrOut, "warning:", output.Safe(warning))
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

// AddAllNamespacesFlag takes -A on a command that covers them all anyway, since kubectl has taught people to type it.
func AddAllNamespacesFlag(command *cobra.Command) {
	command.Flags().BoolP("all-namespaces", "A", false, "All namespaces, as is the default.")
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}
