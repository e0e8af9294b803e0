package splice

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A stretch is what is parsed in one piece: the text between two markers, or one item of a long list.
type stretch struct{ start, end int }

// longText is the size beyond which trees cost too much memory, at some fifty times their text. A list is then parsed
// item by item, as the reader of files does, and trees are not kept.
const longText = 1 << 20

// stretchAt returns the one that holds a place, and the offset of the place's first content.
func (f *File) stretchAt(place Document) (stretch, int, error) {
	at, err := f.offsetOf(place)
	if err != nil {
		return stretch{}, 0, err
	}
	start, end := f.partAt(at)
	at = f.skipSpace(at)
	part := stretch{start, end}
	if end-start <= longText {
		return part, at, nil
	}
	if _, known := f.items[at]; !known {
		f.items[at] = f.itemAt(at, part)
	}
	return f.items[at], at, nil
}

// itemAt returns the whole part unless a JSON object starts at an offset, or an element of a list inside the part.
func (f *File) itemAt(at int, part stretch) stretch {
	if at >= part.end {
		return part
	}
	if f.text[at] == '{' {
		decoder := json.NewDecoder(strings.NewReader(f.text[at:part.end]))
		if decoder.Decode(&struct{}{}) == nil {
			return stretch{at, at + int(decoder.InputOffset())}
		}
	}
	isDash := f.text[at] == '-' && isSpace(f.byteAt(at+1)) && f.startsLine(at)
	if !isDash || at == f.contentOf(part) {
		return part
	}
	for _, line := range f.lines[f.lineOf(at):] {
		first := f.skipBlanks(line)
		hasContent := first < len(f.text) && !isSpace(f.text[first]) && f.text[first] != '#'
		if line >= part.end || hasContent && first-line <= f.column(at) {
			return stretch{f.lineStart(at), line}
		}
	}
	return stretch{f.lineStart(at), part.end}
}

// contentOf passes over a stretch's marker and its first comments.
func (f *File) contentOf(s stretch) int {
	if isMarker(f.text[s.start:s.end]) {
		return f.skipSpace(s.start + len("---"))
	}
	return f.skipSpace(s.start)
}

// makeRoomFor forgets the trees of a long file before another is parsed.
func (f *File) makeRoomFor(s stretch) {
	if f.parsed[s] == nil && f.parsedSize > longText {
		clear(f.parsed)
		f.parsedSize = 0
	}
}

// columnsPerStep is how far apart the known offsets in a line are, so that no search starts at the head of a long one.
const columnsPerStep = 256

func (f *File) offsetOf(place Document) (int, error) {
	if place.Line > len(f.lines) {
		return 0, fmt.Errorf("the file has no line %d", place.Line)
	}
	if place.Line < 1 {
		return f.firstContent(), nil
	}
	at, columns := f.afterMark(f.lines[place.Line-1]), max(place.Column-1, 0)
	if columns < columnsPerStep {
		return f.advance(at, columns), nil
	}
	steps := f.steps[place.Line]
	if steps == nil {
		steps = []int{at}
	}
	for len(steps) <= columns/columnsPerStep {
		steps = append(steps, f.advance(steps[len(steps)-1], columnsPerStep))
	}
	f.steps[place.Line] = steps
	return f.advance(steps[columns/columnsPerStep], columns%columnsPerStep), nil
}

// advance goes on by some characters, and stops at the end of the line.
func (f *File) advance(at, columns int) int {
	for ; columns > 0 && at < len(f.text) && f.text[at] != '\n' && f.text[at] != '\r'; columns-- {
		_, size := utf8.DecodeRuneInString(f.text[at:])
		at += size
	}
	return at
}
