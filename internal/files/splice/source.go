package splice

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// source is a file's bytes, and its text to search in. Offsets are those of the text.
type source struct {
	raw []byte
	// text is UTF-8. Unless the file is UTF-16, it has the same offsets as raw.
	text string
	// order is nil unless the file is UTF-16.
	order binary.AppendByteOrder
	// lines has the offset at which each line starts, and markers that of each line that is --- or ... to YAML.
	lines, markers []int
}

func newSource(raw []byte) source {
	s := source{raw: raw}
	switch {
	case bytes.HasPrefix(raw, []byte{0xFF, 0xFE}):
		s.text, s.order = fromUTF16(raw, binary.LittleEndian), binary.LittleEndian
	case bytes.HasPrefix(raw, []byte{0xFE, 0xFF}):
		s.text, s.order = fromUTF16(raw, binary.BigEndian), binary.BigEndian
	default:
		s.text = withoutInvalidBytes(raw)
	}
	for at := 0; ; {
		s.lines = append(s.lines, at)
		if isMarker(s.text[s.afterMark(at):]) {
			s.markers = append(s.markers, at)
		}
		at = s.lineEnd(at)
		if at == len(s.text) {
			return s
		}
		at += len(s.breakAt(at))
	}
}

func fromUTF16(raw []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}

// withoutInvalidBytes lets the parser past a comment in Latin-1, and moves nothing.
func withoutInvalidBytes(raw []byte) string {
	if utf8.Valid(raw) {
		return string(raw)
	}
	text := slices.Clone(raw)
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			text[at] = '_'
		}
		at += size
	}
	return string(text)
}

// encode turns changes of the text, in order, into changes of the file's bytes.
func (s *source) encode(changes []change) []change {
	if s.order == nil {
		return changes
	}
	inUTF16 := func(text string) (encoded []byte) {
		for _, unit := range utf16.Encode([]rune(text)) {
			encoded = s.order.AppendUint16(encoded, unit)
		}
		return encoded
	}
	inText, inRaw := 0, 0
	advance := func(to int) int {
		inRaw, inText = inRaw+len(inUTF16(s.text[inText:to])), to
		return inRaw
	}
	for i, c := range changes {
		changes[i] = change{advance(c.start), advance(c.end), string(inUTF16(c.text))}
	}
	return changes
}

func isMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || isSpace(line[3]))
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }

// afterMark skips a byte-order mark, which joined files have before each of their parts.
func (s *source) afterMark(at int) int {
	return len(s.text) - len(strings.TrimPrefix(s.text[at:], byteOrderMark))
}

// byteAt is 0 at the end of the text.
func (s *source) byteAt(at int) byte {
	if at < len(s.text) {
		return s.text[at]
	}
	return 0
}

// lineOf counts from 1.
func (s *source) lineOf(at int) int {
	line, _ := slices.BinarySearch(s.lines, at+1)
	return line
}

func (s *source) lineStart(at int) int { return min(s.afterMark(s.lines[s.lineOf(at)-1]), at) }

// lineEnd is the offset of the next line break, or the end of the text.
func (s *source) lineEnd(at int) int {
	for at < len(s.text) && s.text[at] != '\n' && s.text[at] != '\r' {
		at++
	}
	return at
}

// breakAt returns the line break at the end of a line. The last line may have none.
func (s *source) breakAt(at int) string {
	if strings.HasPrefix(s.text[at:], "\r\n") {
		return "\r\n"
	}
	return s.text[at:min(at+1, len(s.text))]
}

// newlineNear is the line break for new lines at an offset: that of its line, or else of the line before.
func (s *source) newlineNear(at int) string {
	line := s.lineOf(at)
	if line == len(s.lines) {
		line--
	}
	if line == 0 {
		return "\n"
	}
	end := s.lines[line]
	if strings.HasSuffix(s.text[:end], "\r\n") {
		return "\r\n"
	}
	return s.text[end-1 : end]
}

// column counts from 0. What stands before a block's key or dash is ASCII.
func (s *source) column(at int) int { return at - s.lineStart(at) }

// indentation is the white space that an offset's line starts with.
func (s *source) indentation(at int) string {
	start := s.lineStart(at)
	return s.text[start:s.skipBlanks(start)]
}

func (s *source) startsLine(at int) bool { return len(s.indentation(at)) == s.column(at) }

func (s *source) skipBlanks(at int) int {
	for s.byteAt(at) == ' ' || s.byteAt(at) == '\t' {
		at++
	}
	return at
}

// skipSpace passes over white space, line breaks and comments.
func (s *source) skipSpace(at int) int {
	for {
		b := s.byteAt(at)
		switch {
		case isSpace(b):
			at++
		case b == '#':
			at = s.lineEnd(at)
		default:
			return at
		}
	}
}

// partAt returns the stretch between the markers around an offset. It starts with its own ---, if it has one.
func (s *source) partAt(at int) (start, end int) {
	next, _ := slices.BinarySearch(s.markers, at+1)
	end = len(s.text)
	if next < len(s.markers) {
		end = s.markers[next]
	}
	if next > 0 {
		start = s.markers[next-1]
	}
	start = s.afterMark(start)
	if next > 0 && s.text[start] == '.' {
		start = s.lineEnd(start)
	}
	return start, end
}

func (s *source) errorAt(at int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", s.lineOf(at), fmt.Sprintf(format, args...))
}
