package main

import (
	"cmp"
	"fmt"
	"maps"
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
	shared := sharedFlags(commands)
	var connection []flagRow
	for _, command := range commands {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", command.CommandPath(), "`"+command.UseLine()+"`")
		for paragraph := range strings.SplitSeq(cmp.Or(command.Long, command.Short+"."), "\n\n") {
			fmt.Fprintf(&page, "\n%s\n", markdown(paragraph))
		}
		example := strings.ReplaceAll(strings.TrimPrefix(command.Example, "  "), "\n  ", "\n")
		fmt.Fprintf(&page, "\n```sh\n%s\n```\n", example)
		own, connecting := cli.SplitFlags(command)
		writeFlags(&page, flagRows(own), shared)
		if connecting.HasFlags() {
			connection = flagRows(connecting)
			page.WriteString("\nIt takes the [connection flags](#connection-flags).\n")
		}
	}
	page.WriteString("\n## Shared flags\n")
	flagTable(&page, shared)
	fmt.Fprintf(&page, "\n## Connection flags\n\nThese mean what they do in kubectl: %s.\n", flagNames(connection))
	flagTable(&page, slices.DeleteFunc(connection, func(flag flagRow) bool { return flag.value == "" }))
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

// flagRow is a flag as the page shows it. Two commands share a flag if their rows are equal.
type flagRow struct{ name, shorthand, value, usage string }

func flagRows(flags *pflag.FlagSet) []flagRow {
	var rows []flagRow
	flags.VisitAll(func(flag *pflag.Flag) {
		value := flag.DefValue
		if value == "[]" || value == "false" {
			value = ""
		}
		rows = append(rows, flagRow{name: flag.Name, shorthand: flag.Shorthand, value: value, usage: flag.Usage})
	})
	return rows
}

// sharedFlags returns the flags that several commands have. A name stands once, with its most common meaning.
func sharedFlags(commands []*cobra.Command) []flagRow {
	uses := map[flagRow]int{}
	commonest := map[string]flagRow{}
	for _, command := range commands {
		own, _ := cli.SplitFlags(command)
		for _, flag := range flagRows(own) {
			uses[flag]++
			if uses[flag] > max(1, uses[commonest[flag.name]]) {
				commonest[flag.name] = flag
			}
		}
	}
	return slices.SortedFunc(maps.Values(commonest), func(a, b flagRow) int { return cmp.Compare(a.name, b.name) })
}

// writeFlags describes a command's own flags, and names its shared ones.
func writeFlags(page *strings.Builder, flags, shared []flagRow) {
	var described, named []flagRow
	for _, flag := range flags {
		if slices.Contains(shared, flag) {
			named = append(named, flag)
		} else {
			described = append(described, flag)
		}
	}
	flagTable(page, described)
	if len(named) > 0 {
		fmt.Fprintf(page, "\n[Shared flags](#shared-flags): %s.\n", flagNames(named))
	}
}

func flagNames(flags []flagRow) string {
	var names []string
	for _, flag := range flags {
		names = append(names, code("--"+flag.name))
	}
	return strings.Join(names, ", ")
}

func flagTable(page *strings.Builder, flags []flagRow) {
	if len(flags) == 0 {
		return
	}
	header(page, "Flag", "Meaning")
	for _, flag := range flags {
		name, usage := "--"+flag.name, cell(flag.usage)
		if flag.shorthand != "" {
			name = "-" + flag.shorthand + ", " + name
		}
		if flag.value != "" {
			usage = strings.TrimSuffix(usage, ".") + ". Default " + code(flag.value) + "."
		}
		row(page, code(name), usage)
	}
}
