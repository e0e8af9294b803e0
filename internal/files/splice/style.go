package splice

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A style is how the text around an edit is written, so that new text can match it.
type style struct {
	// indent is how far a nested block mapping stands from its key, and listIndent how far a list's dashes do.
	indent, listIndent int
	// flowIndent is one level of indentation within brackets.
	flowIndent   string
	colon, comma string
	quoteKeys    bool
	// quote is the mark around new strings, or 0 where they go without if they can.
	quote byte
}

// literalHeader starts a block of text that ends in no line break.
const literalHeader = "|-"

// styleOf starts from the first nested mapping and list of a document.
func (s *source) styleOf(root *node) style {
	found := style{indent: 2, flowIndent: "  ", colon: ": ", comma: ", "}
	if root.flow {
		// With no key to go by, {} may be JSON, and JSON is YAML too.
		found.quoteKeys, found.quote = true, '"'
		return found
	}
	// The search goes backwards, so that the first in the document is the last to count.
	var search func(*node)
	search = func(n *node) {
		for _, child := range slices.Backward(n.children) {
			if !child.flow && len(child.children) > 0 {
				search(child)
			}
		}
		if n.kind == mapping {
			found = s.indentedLike(n, found)
		}
	}
	search(root)
	return found
}

func (s *source) indentedLike(n *node, outer style) style {
	for i := len(n.children) - 1; i > 0 && !n.flow; i -= 2 {
		value := n.children[i]
		switch {
		case value.flow || len(value.children) == 0:
		case value.kind == mapping:
			outer.indent = max(s.column(value.content)-s.column(n.content), 1)
		default:
			outer.listIndent = max(s.column(value.content)-s.column(n.content), 0)
		}
	}
	return outer
}

// styleIn refines a style by what a mapping itself shows.
func (s *source) styleIn(n *node, outer style) style {
	inner := s.indentedLike(n, outer)
	entries := n.ownEntries()
	hasBareKey := func(e entry) bool { return !strings.HasPrefix(e.key.written, `"`) }
	hasBareValue := func(e entry) bool { return !strings.HasPrefix(e.value.written, `"`) }
	inner.quoteKeys = !slices.ContainsFunc(entries, hasBareKey)
	texts := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.value.tag != stringTag })
	inner.quote = 0
	if inner.quoteKeys || n.flow && len(texts) > 0 && !slices.ContainsFunc(texts, hasBareValue) {
		inner.quote = '"'
	}
	if !n.flow {
		return inner
	}
	first := entries[0]
	inner.colon, inner.comma = ": ", ", "
	if inner.quoteKeys && first.value.start == first.key.end+1 {
		inner.colon, inner.comma = ":", ","
	}
	if s.startsLine(first.key.start) {
		step, found := strings.CutPrefix(s.indentation(first.key.start), s.indentation(n.content))
		if found && step != "" {
			inner.flowIndent = step
		}
	}
	return inner
}

// quotingLike gives new strings the quotes of one that is there.
func (s style) quotingLike(n *node) style {
	if n.kind == scalar && n.tag == stringTag && n.written != "" {
		s.quote = n.written[0]
		if s.quote != '"' && s.quote != '\'' {
			s.quote = 0
		}
	}
	return s
}

// shownEntries are the entries to write for a mapping. An alias inside a copy is written out, since its anchor may
// have changed.
func shownEntries(n *node) []entry {
	if n.verbatim {
		return n.ownEntries()
	}
	return n.entries()
}

// block writes a value whose first line starts at a column. That line is not indented.
func (s style) block(n *node, column int) string {
	var lines []string
	n = n.resolved()
	switch {
	case len(n.children) == 0:
		return s.flow(n, "", false)
	case n.kind == sequence:
		for _, element := range n.children {
			lines = append(lines, "- "+s.block(element, column+len("- ")))
		}
	default:
		for _, e := range shownEntries(n) {
			lines = append(lines, s.key(e.key)+":"+s.nested(e.value, column))
		}
	}
	if len(lines) == 0 {
		return "{}"
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", column))
}

// textBlock matches several lines of printable ASCII that a literal block scalar holds exactly.
var textBlock = regexp.MustCompile(`^[!-~][ -~]*(\n *[!-~][ -~]*)+$`)

// nested writes what follows the colon of a key that stands at a column.
func (s style) nested(n *node, column int) string {
	n = n.resolved()
	switch {
	case n.isNew && n.kind == scalar && textBlock.MatchString(n.value):
		return " " + literalHeader + strings.ReplaceAll("\n"+n.value, "\n", "\n"+strings.Repeat(" ", column+s.indent))
	case len(n.children) == 0:
		return " " + s.flow(n, "", false)
	case n.kind == sequence:
		column += s.listIndent
	default:
		column += s.indent
	}
	return "\n" + strings.Repeat(" ", column) + s.block(n, column)
}

// flow writes a value in brackets: on one line, or with a line for each item below one that has some indentation.
func (s style) flow(n *node, indentation string, multiline bool) string {
	opening, closing := "{", "}"
	n = n.resolved()
	switch n.kind {
	case scalar:
		return s.scalar(n)
	case sequence:
		opening, closing = "[", "]"
	default:
	}
	if !multiline || len(n.children) == 0 {
		return opening + s.flowItems(n, "", false) + closing
	}
	inner := indentation + s.flowIndent
	return opening + "\n" + inner + s.flowItems(n, inner, true) + "\n" + indentation + closing
}

// flowItems writes what stands between a collection's brackets.
func (s style) flowItems(n *node, indentation string, multiline bool) string {
	var items []string
	if n.kind == sequence {
		for _, element := range n.children {
			items = append(items, s.flow(element, indentation, multiline))
		}
	} else {
		for _, e := range shownEntries(n) {
			key, colon := s.key(e.key), s.colon
			if !strings.HasPrefix(key, `"`) {
				colon = ": "
			}
			items = append(items, key+colon+s.flow(e.value, indentation, multiline))
		}
	}
	if multiline {
		return strings.Join(items, ",\n"+indentation)
	}
	return strings.Join(items, s.comma)
}

func (s style) key(n *node) string {
	s.quote = 0
	if s.quoteKeys {
		s.quote = '"'
	}
	return s.scalar(n.resolved())
}

var (
	// word matches strings that need no quotes, but for those that reserved matches too.
	word     = regexp.MustCompile(`^[A-Za-z][-\w./]*$`)
	reserved = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// scalar writes a value so that it means the same inside brackets and outside.
func (s style) scalar(n *node) string {
	isQuoted := strings.IndexAny(n.written, `"'`) == 0
	isSafeAnywhere := n.written != "" && n.written != "-" && !isMarker(n.written) &&
		!strings.ContainsAny(n.written, ",[]{}:?")
	switch {
	case n.isNew && n.tag == stringTag:
		return s.newString(n.value)
	case isQuoted, isSafeAnywhere:
		return n.written
	case n.isNull():
		return "null"
	case n.tag == stringTag, n.written != "":
		return strconv.Quote(n.value)
	default:
		return n.tag + " " + strconv.Quote(n.value)
	}
}

func (s style) newString(value string) string {
	isWord := word.MatchString(value)
	switch {
	case isWord && s.quote != 0:
		return string(s.quote) + value + string(s.quote)
	case isWord && !reserved.MatchString(value):
		return value
	default:
		return quoteAsJSON(value)
	}
}

// quoteAsJSON uses only the escapes that JSON and YAML share.
func quoteAsJSON(value string) string {
	var quoted strings.Builder
	for _, r := range value {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r == '\n':
			quoted.WriteString(`\n`)
		case r <= 0xFFFF && !strconv.IsPrint(r):
			quoted.WriteString(`\u` + strconv.FormatInt(int64(r)+0x10000, 16)[1:])
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
