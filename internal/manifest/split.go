package manifest

import (
	"bytes"
	"fmt"
	"slices"
)

// span is a stretch of a file.
type span struct {
	file string
	// line is the file's line on which text starts.
	line int
	text []byte
}

// errorf reports a fault on one of the span's own lines, counted from 1.
func (s span) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", s.file, s.line+line-1, fmt.Sprintf(format, args...))
}

// cut returns what comes before an offset, and the rest.
func (s span) cut(offset int) (before, rest span) {
	before, rest = s, s
	before.text, rest.text = s.text[:offset], s.text[offset:]
	rest.line += bytes.Count(before.text, []byte("\n"))
	return before, rest
}

// cutAt cuts before the first line that matches. With no such line, the rest is empty.
func (s span) cutAt(matches func(line []byte) bool) (before, rest span) {
	offset := 0
	for line := range bytes.Lines(s.text) {
		if matches(line) {
			break
		}
		offset += len(line)
	}
	return s.cut(offset)
}

// trim drops the blank lines, comments and directives that a span starts with.
func (s span) trim() span {
	_, rest := s.cutAt(func(line []byte) bool { return hasContent(line) && line[0] != '%' })
	return rest
}

func hasContent(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && line[0] != '#'
}

// startsWith reports whether a line opens with an indicator that stands alone.
func startsWith(line []byte, indicator string) bool {
	rest, found := bytes.CutPrefix(line, []byte(indicator))
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}

// documents splits a file at YAML's markers, which mean the same wherever they stand, and leaves out empty parts.
func documents(file span) []span {
	// Joining files leaves their byte-order marks between documents.
	const mark = "\uFEFF"
	isMarker := func(line []byte) bool { return startsWith(line, "---") || startsWith(line, "...") }
	var found []span
	for len(file.text) > 0 {
		var document span
		document, file = file.cutAt(func(line []byte) bool { return isMarker(bytes.TrimPrefix(line, []byte(mark))) })
		document.text = bytes.TrimPrefix(bytes.TrimLeft(document.text, "\n"), []byte(mark))
		document.line = file.line - bytes.Count(document.text, []byte("\n"))
		if document = document.trim(); len(document.text) > 0 {
			found = append(found, document)
		}
		if file.text = bytes.TrimPrefix(file.text, []byte(mark)); len(file.text) > 0 {
			_, file = file.cut(len("---"))
		}
	}
	return found
}

// blockItems takes the entries of a top-level `items:` out of a YAML document, and returns what is left too. A YAML
// parser needs some thirty times its input in memory, so a cluster's dump has to be parsed item by item.
func blockItems(document span) (items []span, header span) {
	before, rest := document.cutAt(func(line []byte) bool { return string(bytes.TrimSpace(line)) == "items:" && line[0] == 'i' })
	_, rest = rest.cut(min(len("items:"), len(rest.text)))
	rest = rest.trim()
	indent := len(rest.text) - len(bytes.TrimLeft(rest.text, " "))
	for len(rest.text) > indent && len(bytes.TrimLeft(rest.text[:indent], " ")) == 0 && startsWith(rest.text[indent:], "-") {
		var item span
		isFirst := true
		item, rest = rest.cutAt(func(line []byte) bool {
			ends := !isFirst && hasContent(line) && len(line)-len(bytes.TrimLeft(line, " ")) <= indent
			isFirst = false
			return ends
		})
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, document
	}
	// Blank lines in place of the items keep the numbers of the lines after them.
	header = before
	blanks := rest.line - before.line - bytes.Count(before.text, []byte("\n"))
	header.text = slices.Concat(before.text, []byte("items: []"), bytes.Repeat([]byte("\n"), blanks), rest.text)
	return items, header
}
