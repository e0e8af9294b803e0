package helm

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// siteTable holds what pieces refer to. They do so by index, so that each text is sent between processes only once.
type siteTable struct {
	Sources []Template
	Sites   []site
}

// site is a place in a template that writes to the output: a literal text, or an action.
type site struct {
	Source, Offset int
	IsText         bool
	// Values are the paths of the values that an action names.
	Values [][]string

	// text is a literal's. Only the run needs it.
	text string
}

func (t *siteTable) addSource(source Template) (id int) {
	t.Sources = append(t.Sources, source)
	return len(t.Sources) - 1
}

func (t *siteTable) addSite(s site) (id int) {
	t.Sites = append(t.Sites, s)
	return len(t.Sites) - 1
}

// piece is what one site wrote at one time.
type piece struct {
	Site int
	Text string
	// Included are the pieces of the templates that an action called.
	Included []piece
}

// Output is the text that one file of a chart gave.
type Output struct {
	// Template is the file's name as it was in the Request. It is empty for a file from an archive.
	Template string
	Text     string
	Pieces   []piece
	// Ends holds the offset at which each piece ends.
	Ends []int
}

func newOutput(template, text string, pieces []piece) *Output {
	o := &Output{Template: template, Text: text, Pieces: pieces}
	end := 0
	for _, p := range pieces {
		end += len(p.Text)
		o.Ends = append(o.Ends, end)
	}
	return o
}

// trace says who wrote a byte of the output.
type trace struct {
	// Template is the file that holds the text or the action, with the line and the column. It is empty if unknown.
	Template     string
	Line, Column int
	// IsLiteral means that the byte stands in the template as it is.
	IsLiteral bool
	// Values are the paths of the values that the actions on the way name, the innermost first.
	Values [][]string
}

// trace follows a byte of an output back, through the templates that were included.
func (t *siteTable) trace(o *Output, offset int) trace {
	i := sort.SearchInts(o.Ends, offset+1)
	if i == len(o.Ends) || o.Ends[len(o.Ends)-1] != len(o.Text) {
		return trace{}
	}
	p := o.Pieces[i]
	writer := t.Sites[p.Site]
	source := t.Sources[writer.Source]
	within := offset - (o.Ends[i] - len(p.Text))
	if writer.IsText {
		found := source.trace(writer.Offset + within)
		found.IsLiteral = true
		return found
	}
	found := source.trace(writer.Offset)
	inner := t.traceIncluded(p, within)
	if inner.Template != "" {
		found = inner
	}
	found.Values = slices.Concat(inner.Values, writer.Values)
	return found
}

// traceIncluded finds a byte of a piece in what its action included. That was mostly indented on the way, so it looks
// for the rest of the byte's line.
func (t *siteTable) traceIncluded(p piece, offset int) trace {
	var text strings.Builder
	for _, included := range p.Included {
		text.WriteString(included.Text)
	}
	wanted, _, _ := strings.Cut(p.Text[offset:], "\n")
	wanted = strings.TrimSpace(wanted)
	if wanted == "" {
		return trace{}
	}
	at := -1
	for range strings.Count(p.Text[:offset], wanted) + 1 {
		next := strings.Index(text.String()[at+1:], wanted)
		if next < 0 {
			return trace{}
		}
		at += 1 + next
	}
	return t.trace(newOutput("", text.String(), p.Included), at)
}

func (t Template) trace(offset int) trace {
	if t.Name == "" {
		return trace{}
	}
	before := t.Text[:min(offset, len(t.Text))]
	return trace{
		Template: t.Name,
		Line:     1 + strings.Count(before, "\n"),
		Column:   1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
	}
}
