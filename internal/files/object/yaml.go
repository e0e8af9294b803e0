package object

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// fromYAML converts as kubectl does, but lets nothing get lost on the way.
func (p *parser) fromYAML(source Span) (value, error) {
	if len(source.Text) > maxObjectBytes {
		return value{}, errObjectTooLarge(source)
	}
	v := value{document: &Document{Span: source}}
	var err error
	// kubectl's parser expands aliases without limit, and stops silently after a value that is indented or in brackets.
	if !hasAnchor(source.Text) && bytes.IndexAny(source.Text, " \t{[") != 0 {
		v.json, err = yaml.YAMLToJSONStrict(source.Text)
		if err == nil {
			return v, nil
		}
	}
	// The newer parser differs from kubectl's on values, but gives a tree with positions and words errors better.
	top, linesRead, err := parseTree(source.Text)
	if err != nil {
		return v, syntaxError(source, linesRead, err)
	}
	if err := p.aliases.charge(source, top); err != nil {
		return v, err
	}
	v.repeats, err = FindRepeats(source, top)
	if err != nil {
		return v, err
	}
	v.json, err = yaml.YAMLToJSON(source.Text)
	if err != nil {
		line, message := splitYAMLError(err)
		return v, source.errorf(line, "invalid YAML: %.200s%s", message, likelyCause(source.Text, len(source.Text)))
	}
	return v, nil
}

// FindSyntaxError looks for the cause of a library's failure in one of its files, to name the line and the likely slip.
func FindSyntaxError(name string, raw []byte) error {
	text, err := ToText(name, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for source := range Documents(text) {
		if _, linesRead, err := parseTree(source.Text); err != nil {
			return syntaxError(source, linesRead, err)
		}
	}
	return nil
}

func errObjectTooLarge(source Span) error {
	return source.errorf(1, "the object is larger than the limit of %d MiB", maxObjectBytes>>20)
}

// lineReader hands out a line at a time, and so knows how far a parser has come.
type lineReader struct {
	rest  []byte
	lines int
}

func (r *lineReader) Read(into []byte) (int, error) {
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	next := r.rest[:min(len(into), len(r.rest))]
	end := bytes.IndexByte(next, '\n')
	if end >= 0 {
		next = next[:end+1]
	}
	r.rest = r.rest[len(next):]
	if len(r.rest) == 0 || next[len(next)-1] == '\n' {
		r.lines++
	}
	return copy(into, next), nil
}

// parseTree parses one document, and expands no alias.
func parseTree(text []byte) (top *yamlv3.Node, linesRead int, err error) {
	reader := &lineReader{rest: text}
	decoder := yamlv3.NewDecoder(reader)
	var parsed yamlv3.Node
	if err := decoder.Decode(&parsed); err != nil {
		return nil, reader.lines, err
	}
	err = decoder.Decode(new(yamlv3.Node))
	if !errors.Is(err, io.EOF) {
		return nil, reader.lines, cmp.Or(err, errors.New("did not find expected <document start>"))
	}
	return parsed.Content[0], reader.lines, nil
}

var linePrefix = regexp.MustCompile(`^line (\d+): (.*)`)

func splitYAMLError(err error) (line int, message string) {
	message = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:"))
	message, _, _ = strings.Cut(message, "\n")
	match := linePrefix.FindStringSubmatch(message)
	if match != nil {
		line, _ = strconv.Atoi(match[1])
		return line, match[2]
	}
	return 1, message
}

// syntaxError restates a parser's error with the file's own line numbers.
func syntaxError(source Span, linesRead int, err error) error {
	ends := []int{0}
	for line := range bytes.Lines(source.Text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	named, message := splitYAMLError(err)
	line := firstBrokenLine(source.Text, ends, named, linesRead+1, err)
	if strings.Contains(message, "<document start>") {
		message = "text follows the end of the object: check the indentation, or put --- between objects"
	}
	fault := source.errorf(line, "invalid YAML: %.200s%s", message, likelyCause(source.Text, ends[line]))
	fault.isSyntax = true
	return fault
}

// firstBrokenLine finds the shortest start of a text that fails in the same way. The parser often names the line on
// which the enclosing block began, or none. It reads little past the fault, so the search goes back from where it
// stopped, and in a long text it gives up early. ends holds the offset at which each line ends.
func firstBrokenLine(text []byte, ends []int, named, stopped int, failure error) int {
	high := max(min(stopped, len(ends)-1), 1)
	low := min(named, high)
	for tries, stride := max(2, (1<<20)/len(text)), 2; low < high && tries > 0; tries-- {
		middle := max(high-stride, (low+high)/2)
		_, _, err := parseTree(text[:ends[middle]])
		if err != nil && err.Error() == failure.Error() {
			high, stride = middle, min(stride*2, high)
		} else {
			low = middle + 1
		}
	}
	if high-low > 3 {
		return max(low, 1)
	}
	return high
}

var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "remove the ``` lines around it"},
	{regexp.MustCompile(`(?m)^ *(//|/\*)`), "a comment starts with # in YAML, and JSON has none"},
	{
		regexp.MustCompile(`\x{A0}.*\n?.*\n?\z`),
		"there is a non-breaking space here, as pasting leaves them: use a plain one",
	},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`\{\{|\{%`), "if this is a template, render it first, or give its chart's directory"},
}

// likelyCause names a common slip in the text shortly before an offset. The parser's own words seldom do.
func likelyCause(text []byte, end int) string {
	for _, slip := range slips {
		if slip.pattern.Match(text[max(end-4096, 0):end]) {
			return " (" + slip.advice + ")"
		}
	}
	return ""
}
