package helm

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// piece is what one site wrote at one time.
type piece struct {
	site *site
	text string
	// included are the pieces of the templates that an action called.
	included []piece
}

// Output is the text that one file of a chart gave.
type Output struct {
	// Template is the file's name as it was given to Load. It is empty for a file from an archive.
	Template string
	Text     string

	pieces []piece
	// ends holds the offset at which each piece ends.
	ends []int
}

func newOutput(template, text string, pieces []piece) *Output {
	o := &Output{Template: template, Text: text, pieces: pieces}
	end := 0
	for _, p := range pieces {
		end += len(p.text)
		o.ends = append(o.ends, end)
	}
	return o
}

// Trace says who wrote a byte of the output.
type Trace struct {
	// Template is the file that holds the text or the action, with the line and the column. It is empty if unknown.
	Template     string
	Line, Column int
	// IsLiteral means that the byte stands in the template as it is.
	IsLiteral bool
	// Values are the paths of the values that the actions on the way name, the innermost first.
	Values [][]string
}

// Trace follows a byte back, through the templates that were included.
func (o *Output) Trace(offset int) Trace {
	i := sort.SearchInts(o.ends, offset+1)
	if i == len(o.ends) || o.ends[len(o.ends)-1] != len(o.Text) {
		return Trace{}
	}
	p := o.pieces[i]
	within := offset - (o.ends[i] - len(p.text))
	if p.site.isText {
		trace := p.site.source.trace(p.site.offset + within)
		trace.IsLiteral = true
		return trace
	}
	trace := p.site.source.trace(p.site.offset)
	inner := p.traceIncluded(within)
	if inner.Template != "" {
		trace = inner
	}
	trace.Values = append(inner.Values, p.site.values...) //nolint:gocritic // The inner ones come first.
	return trace
}

// traceIncluded finds a byte of a piece in what its action included. That was mostly indented on the way, so it looks
// for the rest of the byte's line.
func (p piece) traceIncluded(offset int) Trace {
	var text strings.Builder
	for _, included := range p.included {
		text.WriteString(included.text)
	}
	wanted, _, _ := strings.Cut(p.text[offset:], "\n")
	if wanted = strings.TrimSpace(wanted); wanted == "" {
		return Trace{}
	}
	at := -1
	for range strings.Count(p.text[:offset], wanted) + 1 {
		next := strings.Index(text.String()[at+1:], wanted)
		if next < 0 {
			return Trace{}
		}
		at += 1 + next
	}
	return newOutput("", text.String(), p.included).Trace(at)
}

func (s *source) trace(offset int) Trace {
	if s.name == "" {
		return Trace{}
	}
	before := s.text[:min(offset, len(s.text))]
	return Trace{
		Template: s.name, Line: 1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
	}
}
