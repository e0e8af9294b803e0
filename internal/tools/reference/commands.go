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

const commandsPreface = "# Command reference\n\n" +
	"`--help` on any command adds examples. A flag is shown with its default, and stands under\n" +
	"[Shared flags](#shared-flags) if several commands take it. [Commands](commands.md) covers exit codes and formats.\n" +
	"\nWhat `-f` takes: " + filenameForms + "\n"

// filenameForms ends the help of every -f, and stands once on the page.
const filenameForms = "A file, a directory, or - for standard input; may be repeated."

func commandReference() string {
	var page strings.Builder
	page.WriteString(commandsPreface)
	commands := documented(cli.NewRoot(cli.Streams{}))
	takenBy := commandsByFlag(commands)
	var connection []flagEntry
	for _, command := range commands {
		writeHelp(&page, command)
		own, connecting := cli.SplitFlags(command)
		isShared := func(flag flagEntry) bool { return len(takenBy[flag]) > 1 }
		writeFlags(&page, slices.DeleteFunc(flagEntries(own), isShared))
		if connecting.HasFlags() {
			connection = flagEntries(connecting)
		}
	}
	page.WriteString("\n## Shared flags\n")
	writeSharedFlags(&page, takenBy)
	page.WriteString("\nCommands that read a cluster take kubectl's connection flags, such as `--context`, and:\n")
	writeFlags(&page, slices.DeleteFunc(connection, func(flag flagEntry) bool { return flag.value == "" }))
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

// writeHelp gives a command's usage only if it has arguments, since the heading says the rest.
func writeHelp(page *strings.Builder, command *cobra.Command) {
	fmt.Fprintf(page, "\n## %s\n", command.CommandPath())
	usage := strings.TrimSuffix(command.UseLine(), " [flags]")
	if usage != command.CommandPath() {
		fmt.Fprintf(page, "\n%s\n", code(usage))
	}
	for paragraph := range strings.SplitSeq(cmp.Or(command.Long, command.Short+"."), "\n\n") {
		fmt.Fprintf(page, "\n%s\n", markdown(paragraph))
	}
}

// markdown turns the indented "term  meaning" lines of a help text into a list. A line that is indented further
// goes on with the meaning above it.
func markdown(paragraph string) string {
	lines := strings.Split(paragraph, "\n")
	inList := false
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "   "):
			lines[i] = "  " + prose(line)
		case strings.HasPrefix(line, "  "):
			term, meaning, _ := strings.Cut(strings.TrimSpace(line), "  ")
			lines[i], inList = "- "+code(term)+": "+prose(meaning), true
		case inList:
			lines[i], inList = "\n"+line, false
		}
	}
	return strings.Join(lines, "\n")
}

// flagEntry is a flag as the page shows it. Two commands share a flag if their entries are equal.
type flagEntry struct{ name, shorthand, value, usage string }

func flagEntries(flags *pflag.FlagSet) []flagEntry {
	var entries []flagEntry
	flags.VisitAll(func(flag *pflag.Flag) {
		value := flag.DefValue
		if value == "[]" || value == "false" || value == "0" {
			value = ""
		}
		entries = append(entries, flagEntry{name: flag.Name, shorthand: flag.Shorthand, value: value, usage: flag.Usage})
	})
	return entries
}

// commandsByFlag names the commands that take each flag.
func commandsByFlag(commands []*cobra.Command) map[flagEntry][]string {
	takenBy := map[flagEntry][]string{}
	for _, command := range commands {
		name := strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
		own, _ := cli.SplitFlags(command)
		for _, flag := range flagEntries(own) {
			takenBy[flag] = append(takenBy[flag], code(name))
		}
	}
	return takenBy
}

// writeSharedFlags puts the flags that the same commands take in one list.
func writeSharedFlags(page *strings.Builder, takenBy map[flagEntry][]string) {
	lists := map[string][]flagEntry{}
	for flag, commands := range takenBy {
		if len(commands) > 1 {
			title := strings.Join(commands, ", ")
			lists[title] = append(lists[title], flag)
		}
	}
	for _, title := range slices.Sorted(maps.Keys(lists)) {
		fmt.Fprintf(page, "\nFor %s:\n", title)
		slices.SortFunc(lists[title], func(a, b flagEntry) int { return cmp.Compare(a.name, b.name) })
		writeFlags(page, lists[title])
	}
}

func writeFlags(page *strings.Builder, flags []flagEntry) {
	if len(flags) > 0 {
		page.WriteString("\n")
	}
	for _, flag := range flags {
		name, usage := "--"+flag.name, prose(strings.TrimSuffix(flag.usage, filenameForms))
		if flag.value != "" {
			name += "=" + flag.value
		}
		if flag.shorthand != "" {
			name = "-" + flag.shorthand + ", " + name
		}
		fmt.Fprintf(page, "- %s: %s\n", code(name), usage)
	}
}
