// Package output writes answers for people and for programs. Names come from the cluster and from files, so each
// writer keeps them text: never a terminal escape, a new row or a spreadsheet formula.
package output

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// Safe returns s with everything that a terminal would act on, rather than show, spelled out as in a Go string.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isHidden) {
		return s
	}
	var safe strings.Builder
	for _, r := range s {
		if isHidden(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// isHidden covers control characters, line separators and the marks that reorder text.
func isHidden(r rune) bool { return !strconv.IsGraphic(r) }

// Text gathers an answer for a terminal. Everything given to it passes through Safe.
type Text struct {
	// Width is where lines and the cells of tables wrap. With 0, they do not.
	Width int

	text strings.Builder
}

// Line adds one line.
func (t *Text) Line(format string, args ...any) {
	t.text.WriteString(wrapLine(Safe(fmt.Sprintf(format, args...)), t.Width))
	t.text.WriteByte('\n')
}

// Section starts a paragraph with a line.
func (t *Text) Section(format string, args ...any) {
	t.Gap()
	t.Line(format, args...)
}

// Gap ends a paragraph.
func (t *Text) Gap() {
	if t.text.Len() > 0 {
		t.text.WriteByte('\n')
	}
}

// Table adds rows in aligned columns, each after indent.
func (t *Text) Table(indent string, rows [][]string) {
	rows = shownCells(rows)
	if t.Width > 0 && len(rows) > 0 {
		t.fitTable(indent, rows)
		return
	}
	columns := tabwriter.NewWriter(&t.text, 0, 0, columnGap, ' ', 0)
	for _, cells := range rows {
		_, _ = io.WriteString(columns, indent+strings.Join(cells, "\t")+"\n") // A strings.Builder cannot fail.
	}
	_ = columns.Flush()
}

// WithoutEmptyColumns drops the columns that hold nothing below their header.
func WithoutEmptyColumns(rows [][]string) [][]string {
	kept := make([][]string, len(rows))
	for column := range rows[0] {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i, row := range rows {
				kept[i] = append(kept[i], row[column])
			}
		}
	}
	return kept
}

// Tree is a line with the lines that hang from it.
type Tree struct {
	Label    string
	Children []*Tree
}

// Add hangs a chain of labels from the tree, sharing the start of it that is there already.
func (t *Tree) Add(labels ...string) {
	if len(labels) == 0 {
		return
	}
	for _, child := range t.Children {
		if child.Label == labels[0] {
			child.Add(labels[1:]...)
			return
		}
	}
	child := &Tree{Label: labels[0]}
	t.Children = append(t.Children, child)
	child.Add(labels[1:]...)
}

// Branches adds what hangs from a tree, each line after indent.
func (t *Text) Branches(indent string, tree *Tree) {
	for i, child := range tree.Children {
		fork, stem := "├─ ", "│  "
		if i == len(tree.Children)-1 {
			fork, stem = "└─ ", "   "
		}
		t.Line("%s%s%s", indent, fork, child.Label)
		t.Branches(indent+stem, child)
	}
}

func (t *Text) String() string { return t.text.String() }
