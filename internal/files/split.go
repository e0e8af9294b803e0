package files

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/posture-operator/posture/internal/fieldpath"
)

// span is a stretch of a file.
type span struct {
	file string
	// The text starts on this line of the file, after so many characters of that line and so many bytes of the file.
	line, indent, offset int
	text                 []byte
}

// position turns a line and a column of the span, both counted from 1, into those of the file.
func (s span) position(line, column int) fieldpath.Position {
	if line == 1 {
		column += s.indent
	}
	return fieldpath.Position{File: s.file, Line: s.line + line - 1, Column: column}
}

// errorf reports a fault on one of the span's own lines.
func (s span) errorf(line int, format string, args ...any) invalid {
	return invalid{NotJudged: notJudgedAt(s.position(line, 1), fmt.Sprintf(format, args...)), isInText: true}
}

// cut returns what comes before an offset, and the rest.
func (s span) cut(offset int) (before, rest span) {
	before, rest = s, s
	before.text, rest.text = s.text[:offset], s.text[offset:]
	rest.offset += offset
	if lines := bytes.Count(before.text, []byte("\n")); lines > 0 {
		rest.line, rest.indent = rest.line+lines, 0
	}
	rest.indent += utf8.RuneCount(before.text[bytes.LastIndexByte(before.text, '\n')+1:])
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
	return found && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

// byteOrderMark is left between documents when files are joined.
const byteOrderMark = "\uFEFF"

// skipMark drops a byte-order mark that only line ends come before.
func (s span) skipMark() span {
	if text := bytes.TrimLeft(s.text, "\n"); bytes.HasPrefix(text, []byte(byteOrderMark)) {
		_, s = s.cut(len(s.text) - len(text) + len(byteOrderMark))
		s.indent--
	}
	return s
}

// documents splits a file at YAML's markers, which mean the same wherever they stand, and leaves out empty parts.
func documents(file span) iter.Seq[span] {
	isMarker := func(line []byte) bool {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		return startsWith(line, "---") || startsWith(line, "...")
	}
	return func(yield func(span) bool) {
		for rest := file; len(rest.text) > 0; {
			var document span
			document, rest = rest.cutAt(isMarker)
			if document = document.skipMark().trim(); len(document.text) > 0 && !yield(document) {
				return
			}
			if rest = rest.skipMark(); len(rest.text) > 0 {
				_, rest = rest.cut(len("---"))
			}
		}
	}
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
