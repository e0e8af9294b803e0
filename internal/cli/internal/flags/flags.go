// Package flags holds the flags and the checks of arguments that several commands share.
package flags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/output"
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

// AddChoice adds a flag whose help and completion list its values. The default is what value holds.
func AddChoice[T ~string](command *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	command.Flags().VarP(
		choice[T]{value, allowed}, name, shorthand, usage+" One of "+strings.Join(Spellings(allowed), ", ")+".",
	)
	Complete(command, name, cobra.FixedCompletions(Spellings(allowed), cobra.ShellCompDirectiveNoFileComp))
}

// AddFormat adds -o, with the formats of every command and any others.
func AddFormat(command *cobra.Command, others ...output.Format) *output.Format {
	format := output.Table
	AddChoice(
		command, &format, "output", "o", "The format.",
		append([]output.Format{output.Table, output.JSON, output.YAML}, others...)...)
	return &format
}

// Complete sets what the shell offers for a flag.
func Complete(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
}

// AddAllNamespaces takes -A on a command that covers them all anyway, since kubectl has taught people to type it.
func AddAllNamespaces(command *cobra.Command) {
	command.Flags().BoolP("all-namespaces", "A", false, "All namespaces, as is the default.")
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}

// AddFiles adds -f.
func AddFiles(command *cobra.Command, files *[]string, usage string) {
	command.Flags().StringArrayVarP(
		files, "filename", "f", nil, usage+" A file, a directory, or - for standard input; may be repeated.",
	)
}
