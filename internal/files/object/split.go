package object

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Span is a stretch of a file.
type Span struct {
	File string
	// The text starts on this line of the file, after so many characters of that line and so many bytes of the file.
	Line, Indent, Offset int
	Text                 []byte
}

// position turns a line and a column of the span, both counted from 1, into those of the file.
func (s Span) position(line, column int) fieldpath.Position {
	if line == 1 {
		column += s.Indent
	}
	return fieldpath.Position{File: s.File, Line: s.Line + line - 1, Column: column}
}

// errorf reports a fault on one of the span's own lines.
func (s Span) errorf(line int, format string, args ...any) invalid {
	return invalid{NotJudged: NotJudgedAt(s.position(line, 1), fmt.Sprintf(format, args...)), isInText: true}
}

// Cut returns what comes before an offset, and the rest.
func (s Span) Cut(offset int) (before, rest Span) {
	before, rest = s, s
	before.Text, rest.Text = s.Text[:offset], s.Text[offset:]
	rest.Offset += offset
	lines := bytes.Count(before.Text, []byte("\n"))
	if lines > 0 {
		rest.Line, rest.Indent = rest.Line+lines, 0
	}
	rest.Indent += utf8.RuneCount(before.Text[bytes.LastIndexByte(before.Text, '\n')+1:])
	return before, rest
}

// cutAt cuts before the first line that matches. With no such line, the rest is empty.
func (s Span) cutAt(matches func(line []byte) bool) (before, rest Span) {
	offset := 0
	for line := range bytes.Lines(s.Text) {
		if matches(line) {
			break
		}
		offset += len(line)
	}
	return s.Cut(offset)
}

// trim drops the blank lines, comments and directives that a span starts with.
func (s Span) trim() Span {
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

// ByteOrderMark is left between documents when files are joined.
const ByteOrderMark = "\uFEFF"

// skipMark drops a byte-order mark that only line ends come before.
func (s Span) skipMark() Span {
	text := bytes.TrimLeft(s.Text, "\n")
	if bytes.HasPrefix(text, []byte(ByteOrderMark)) {
		_, s = s.Cut(len(s.Text) - len(text) + len(ByteOrderMark))
		s.Indent--
	}
	return s
}

// Documents splits a file at YAML's markers, which mean the same wherever they stand, and leaves out empty parts.
func Documents(file Span) iter.Seq[Span] {
	isMarker := func(line []byte) bool {
		line = bytes.TrimPrefix(line, []byte(ByteOrderMark))
		return startsWith(line, "---") || startsWith(line, "...")
	}
	return func(yield func(Span) bool) {
		for rest := file; len(rest.Text) > 0; {
			var document Span
			document, rest = rest.cutAt(isMarker)
			document = document.skipMark().trim()
			if len(document.Text) > 0 && !yield(document) {
				return
			}
			rest = rest.skipMark()
			if len(rest.Text) > 0 {
				_, rest = rest.Cut(len("---"))
			}
		}
	}
}

// blockItems takes the entries of a top-level `items:` out of a YAML document, and returns what is left too. A YAML
// parser needs some thirty times its input in memory, so a cluster's dump has to be parsed item by item.
func blockItems(document Span) (items []Span, header Span) {
	isItemsKey := func(line []byte) bool { return string(bytes.TrimSpace(line)) == "items:" && line[0] == 'i' }
	before, rest := document.cutAt(isItemsKey)
	_, rest = rest.Cut(min(len("items:"), len(rest.Text)))
	rest = rest.trim()
	indent := len(rest.Text) - len(bytes.TrimLeft(rest.Text, " "))
	startsItem := func(text []byte) bool {
		return len(text) > indent && len(bytes.TrimLeft(text[:indent], " ")) == 0 && startsWith(text[indent:], "-")
	}
	for startsItem(rest.Text) {
		var item Span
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
	blanks := rest.Line - before.Line - bytes.Count(before.Text, []byte("\n"))
	header.Text = slices.Concat(before.Text, []byte("items: []"), bytes.Repeat([]byte("\n"), blanks), rest.Text)
	return items, header
}

// ToText returns a whole file as UTF-8 with Unix line ends.
func ToText(name string, raw []byte) (Span, error) {
	var err error
	// Decoding makes a copy, which a dump of hundreds of megabytes is better without.
	text := bytes.TrimPrefix(raw, []byte(ByteOrderMark))
	if !utf8.Valid(text) {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	}
	switch {
	case err != nil:
		return Span{}, err
	case bytes.IndexByte(text, 0) >= 0:
		return Span{}, errors.New("it is not text in UTF-8, or in UTF-16 with a byte-order mark: save it as UTF-8")
	case bytes.IndexByte(text, '\r') >= 0:
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return Span{File: name, Line: 1, Text: text}, nil
}

// OffsetOf turns a line and a column of a span into an offset in its file.
func OffsetOf(s Span, line, column int) int {
	rest := s.Text
	for ; line > 1; line-- {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for ; column > 1 && len(rest) > 0; column-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return s.Offset + len(s.Text) - len(rest)
}
