package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

// Format is a value of -o.
type Format string

// The formats. Every command has the first three.
const (
	Table   Format = "table"
	JSON    Format = "json"
	YAML    Format = "yaml"
	CSV     Format = "csv"
	HTML    Format = "html"
	Kubelet Format = "kubelet"
)

// An Answer is a command's result. Its JSON form is the one that programs read.
type Answer interface {
	// Describe words it for a terminal.
	Describe(*Text)
}

// Write writes an answer as a table, JSON or YAML.
func Write(w io.Writer, format Format, answer Answer) error {
	if format != Table {
		return WriteData(w, format, answer)
	}
	var text Text
	answer.Describe(&text)
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteData writes a value as JSON or YAML.
func WriteData(w io.Writer, format Format, value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if format == YAML {
		// The YAML parser refuses the control characters that JSON lets through, and the emitter escapes them itself.
		encoded, err = yaml.JSONToYAML(escapeHidden(encoded))
	} else {
		encoded = append(escapeHidden(encoded), '\n')
	}
	if err != nil {
		return err
	}
	_, err = w.Write(encoded)
	return err
}

// escapeHidden escapes what encoding/json leaves raw, such as the one-character form of ESC [. The value is the same.
func escapeHidden(encoded []byte) []byte {
	needsEscape := func(r rune) bool { return r >= 0x7F && r <= 0xFFFF && isHidden(r) }
	if !bytes.ContainsFunc(encoded, needsEscape) {
		return encoded
	}
	var escaped bytes.Buffer
	for _, r := range string(encoded) {
		if needsEscape(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.Bytes()
}

// formulaStart finds where a spreadsheet would start a formula. In many locales it splits a line at semicolons, even
// inside our quotes, so a cell may start after each of those too, and there it takes quotes for its own.
var formulaStart = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[-=+@－＝＋＠])`)

// WriteCSV writes rows for a spreadsheet. Text that one would run as a formula gets a leading apostrophe.
func WriteCSV(w io.Writer, rows [][]string) error {
	safe := make([][]string, len(rows))
	for i, row := range rows {
		safe[i] = make([]string, len(row))
		for j, cell := range row {
			cell = Safe(cell)
			if strings.ContainsAny(cell, "-=+@－＝＋＠") {
				cell = formulaStart.ReplaceAllString(cell, "$1'$2")
			}
			safe[i][j] = cell
		}
	}
	return csv.NewWriter(w).WriteAll(safe)
}
