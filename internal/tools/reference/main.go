// Command reference writes the command reference from the cobra commands, and the API reference from the CRDs. Run it
// from the top of the source tree, as `make docs` does.
package main

import (
	"fmt"
	"os"
	"strings"
)

const notice = "<!-- Written by `make docs`. Edit the source, not this file. -->\n\n"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run() error {
	api, err := apiReference("config/crd/bases")
	if err != nil {
		return err
	}
	pages := map[string]string{"docs/command-reference.md": commandReference(), "docs/api-reference.md": api}
	for path, text := range pages {
		if err := os.WriteFile(path, []byte(notice+text), 0o644); err != nil { //nolint:gosec // They are public pages.
			return err
		}
	}
	return nil
}

// prose puts text on one line, and escapes what Markdown would take for markup.
func prose(text string) string {
	return strings.NewReplacer("<", "&lt;", "*", `\*`).Replace(strings.Join(strings.Fields(text), " "))
}

func code(text string) string { return "`" + text + "`" }

// link points to a heading on the same page.
func link(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ToLower(strings.ReplaceAll(heading, " ", "-")))
}
