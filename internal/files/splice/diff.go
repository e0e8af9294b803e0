package splice

import (
	"bytes"
	"fmt"
	"slices"
)

const contextLines = 3

// A lineChange replaces the original's lines from one index up to another.
type lineChange struct {
	from, to int
	lines    [][]byte
}

// Hunks returns the changes as the hunks of a unified diff. They come from the edits themselves: a diff algorithm would
// give up on a large file with many changes, and show lines as changed that are not.
func (r Result) Hunks() []byte {
	lines := slices.Collect(bytes.Lines(r.original))
	changes := r.lineChanges(lines)
	var diff bytes.Buffer
	for shift := 0; len(changes) > 0; {
		count := 1
		for count < len(changes) && changes[count].from-changes[count-1].to <= 2*contextLines {
			count++
		}
		shift += writeHunk(&diff, lines, changes[:count], shift)
		changes = changes[count:]
	}
	return diff.Bytes()
}

// lineChanges widens the changes to whole lines, and leaves out the lines that come out as they were.
func (r Result) lineChanges(lines [][]byte) []lineChange {
	starts := make([]int, len(lines)+1)
	for i, line := range lines {
		starts[i+1] = starts[i] + len(line)
	}
	// The end of the file counts to its last line.
	lineOf := func(offset int) int {
		after, _ := slices.BinarySearch(starts, offset+1)
		return max(min(after, len(lines))-1, 0)
	}
	var found []lineChange
	for rest := r.changes; len(rest) > 0; {
		count := 1
		for count < len(rest) && lineOf(rest[count].start) == lineOf(rest[count-1].end) {
			count++
		}
		c := lineChange{from: lineOf(rest[0].start), to: min(lineOf(rest[count-1].end)+1, len(lines))}
		c.lines = slices.Collect(bytes.Lines(spliced(r.original, starts[c.from], starts[c.to], rest[:count])))
		for c.from < c.to && len(c.lines) > 0 && bytes.Equal(lines[c.from], c.lines[0]) {
			c.from, c.lines = c.from+1, c.lines[1:]
		}
		for c.from < c.to && len(c.lines) > 0 && bytes.Equal(lines[c.to-1], c.lines[len(c.lines)-1]) {
			c.to, c.lines = c.to-1, c.lines[:len(c.lines)-1]
		}
		found = append(found, c)
		rest = rest[count:]
	}
	return found
}

// writeHunk returns by how many lines the hunk makes the file longer. shift is the same for the hunks before it.
func writeHunk(diff *bytes.Buffer, lines [][]byte, changes []lineChange, shift int) (growth int) {
	from, to := max(changes[0].from-contextLines, 0), min(changes[len(changes)-1].to+contextLines, len(lines))
	for _, c := range changes {
		growth += len(c.lines) - (c.to - c.from)
	}
	fmt.Fprintf(diff, "@@ -%d,%d +%d,%d @@\n", min(from+1, to), to-from, from+1+shift, to-from+growth)
	write := func(sign byte, lines [][]byte) {
		for _, line := range lines {
			diff.WriteByte(sign)
			diff.Write(line)
			if !bytes.HasSuffix(line, []byte("\n")) {
				diff.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for _, c := range changes {
		write(' ', lines[from:c.from])
		write('-', lines[c.from:c.to])
		write('+', c.lines)
		from = c.to
	}
	write(' ', lines[from:to])
	return growth
}
