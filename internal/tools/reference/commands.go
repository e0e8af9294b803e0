package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/posture-operator/posture/internal/cli"
)

func commandReference() string {
	var page strings.Builder
	commands := documented(cli.NewRoot(cli.Streams{}))
	page.WriteString("# Command reference\n\n[Commands](commands.md) covers exit codes, output formats and permissions, " +
		"and [judging files](files.md) what `-f` reads.\n")
	header(&page, "Command", "Purpose")
	for _, command := range commands {
		row(&page, link(command.CommandPath()), cell(command.Short))
	}
	var shared *pflag.FlagSet
	for _, command := range commands {
		fmt.Fprintf(&page, "\n## %s\n\n```\n%s\n```\n", command.CommandPath(), command.UseLine())
		for paragraph := range strings.SplitSeq(cmp.Or(command.Long, command.Short+"."), "\n\n") {
			fmt.Fprintf(&page, "\n%s\n", markdown(paragraph))
		}
		fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimPrefix(command.Example, "  "), "\n  ", "\n"))
		own, connection := cli.SplitFlags(command)
		flagTable(&page, own)
		if connection.HasFlags() {
			shared = connection
			page.WriteString("\nIt also takes the [connection flags](#connection-flags).\n")
		}
	}
	page.WriteString("\n## Connection flags\n\nThese mean what they do in kubectl.\n")
	flagTable(&page, shared)
	return page.String()
}

// documented returns the commands that get a section, which leaves out those that only group other commands.
func documented(command *cobra.Command) []*cobra.Command {
	var found []*cobra.Command
	if command.Example != "" {
		found = append(found, command)
	}
	for _, child := range command.Commands() {
		found = append(found, documented(child)...)
	}
	return found
}

// markdown turns the indented "term  meaning" lines of a help text into a list.
func markdown(paragraph string) string {
	lines := strings.Split(paragraph, "\n")
	for i, line := range lines {
		if entry, isEntry := strings.CutPrefix(line, "  "); isEntry {
			term, meaning, _ := strings.Cut(entry, "  ")
			lines[i] = "- " + code(term) + ": " + cell(meaning)
		}
	}
	return strings.Join(lines, "\n")
}

func flagTable(page *strings.Builder, flags *pflag.FlagSet) {
	header(page, "Flag", "Default", "Meaning")
	flags.VisitAll(func(flag *pflag.Flag) {
		name, value := "--"+flag.Name, flag.DefValue
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if slices.Contains([]string{"[]", "false"}, value) {
			value = ""
		}
		row(page, code(name), code(value), cell(flag.Usage))
	})
}
