package output

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// TerminalWidth is the number of columns that a report fits.
const TerminalWidth = 120

const (
	columnGap = 2
	// leastWidth is how short a cell may be cut.
	leastWidth = 12
)

func length(s string) int { return utf8.RuneCountInString(s) }

// wrapLine breaks a line at spaces, and indents the rest further. A longer word stays whole, so that a path can still
// be opened.
func wrapLine(line string, width int) string {
	if width == 0 || length(line) <= width {
		return line
	}
	text := strings.TrimLeft(line, " ")
	indent := line[:len(line)-len(text)]
	hanging := indent + "    "
	return indent + strings.Join(wrap(strings.Split(text, " "), width-len(indent), width-len(hanging)), "\n"+hanging)
}

// wrap fills lines with words. The first line has a width of its own.
func wrap(words []string, first, others int) []string {
	lines, width := []string{words[0]}, first
	for _, word := range words[1:] {
		last := &lines[len(lines)-1]
		if length(*last)+1+length(word) <= width {
			*last += " " + word
		} else {
			lines, width = append(lines, word), others
		}
	}
	return lines
}

func wrapCell(cell string, width int) []string {
	var words []string
	for word := range strings.SplitSeq(cell, " ") {
		for piece := range slices.Chunk([]rune(word), width) {
			words = append(words, string(piece))
		}
	}
	if length(cell) <= width || len(words) == 0 {
		return []string{strings.TrimRight(cell, " ")}
	}
	return wrap(words, width, width)
}

// measure returns the longest cell and the longest word of each column, and by how much the table exceeds a width.
func measure(rows [][]string, width int) (cells, words []int, excess int) {
	cells, words = make([]int, len(rows[0])), make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			cells[i] = max(cells[i], length(cell))
			for word := range strings.SplitSeq(cell, " ") {
				words[i] = max(words[i], length(word))
			}
		}
	}
	excess = columnGap*(len(cells)-1) - width
	for _, w := range cells {
		excess += w
	}
	return cells, words, excess
}

// columnWidths narrows the widest columns, and breaks a word only if nothing else is left.
func columnWidths(rows [][]string, width int) []int {
	widths, words, excess := measure(rows, width)
	for range excess {
		chosen := -1
		for i, w := range widths {
			if w > words[i] && (chosen < 0 || w > widths[chosen]) {
				chosen = i
			}
		}
		if chosen < 0 {
			chosen = slices.Index(widths, slices.Max(widths))
		}
		widths[chosen] = max(widths[chosen]-1, 1)
	}
	return widths
}

// wrapRows continues a cell that is too wide in rows below.
func wrapRows(rows [][]string, width int) [][]string {
	widths := columnWidths(rows, width)
	var wrapped [][]string
	for _, row := range rows {
		start := len(wrapped)
		for column, cell := range row {
			for i, line := range wrapCell(cell, widths[column]) {
				if start+i == len(wrapped) {
					wrapped = append(wrapped, make([]string, len(row)))
				}
				wrapped[start+i][column] = line
			}
		}
	}
	for i, row := range wrapped {
		for len(row) > 1 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		wrapped[i] = row
	}
	return wrapped
}

// fitTable adds rows whose cells are safe already.
func (t *Text) fitTable(indent string, rows [][]string) {
	rows = wrapRows(rows, t.Width-len(indent))
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], length(cell))
		}
	}
	for _, row := range rows {
		t.text.WriteString(indent)
		for i, cell := range row[:len(row)-1] {
			t.text.WriteString(cell + strings.Repeat(" ", widths[i]-length(cell)+columnGap))
		}
		t.text.WriteString(row[len(row)-1] + "\n")
	}
}

// CutLastColumn shortens the last cell of each row, so that a table of some width keeps one line for each.
func CutLastColumn(rows [][]string, width int) [][]string {
	const mark = "..."
	rows = shownCells(rows)
	last := len(rows[0]) - 1
	widths, _, excess := measure(rows, width)
	room := max(widths[last]-excess, leastWidth)
	for _, row := range rows {
		if length(row[last]) > room {
			row[last] = string([]rune(row[last])[:room-len(mark)]) + mark
		}
	}
	return rows
}

// shownCells returns a copy that is safe to print. An empty cell shows as "-", so that awk counts it.
func shownCells(rows [][]string) [][]string {
	shown := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			shown[i] = append(shown[i], cmp.Or(Safe(cell), "-"))
		}
	}
	return shown
}
