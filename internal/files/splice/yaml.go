package splice

import (
	"slices"
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
)

// A measurer finds where each node of a YAML document starts and ends. The parser gives only a line and a column for
// the start.
type measurer struct {
	*source

	// limit is the end of the document.
	limit int
	// line, column and offset are of one place, which moves forward with the nodes.
	line, column, offset int
	anchors              map[*yamlv3.Node]*node
	hasAliases           bool
	// inValues counts the otherBreaks inside scalars.
	inValues int
	err      error
}

func (s *source) parseYAML(start, end int) (*document, error) {
	var parsed yamlv3.Node
	if err := yamlv3.Unmarshal([]byte(s.text[start:end]), &parsed); err != nil {
		return nil, s.errorAt(start, "the document that starts here cannot be parsed: %v", err)
	}
	if len(parsed.Content) == 0 {
		return nil, s.errorAt(start, "no document starts here")
	}
	m := measurer{
		source: s, limit: end, line: 1, column: 1, offset: s.afterMark(start), anchors: map[*yamlv3.Node]*node{},
	}
	root := m.measure(parsed.Content[0], false)
	if countOtherBreaks(s.text[start:end]) != m.inValues {
		m.fail(start, "the document has a Unicode line separator outside its values: remove it")
	}
	// The parser stops without a word after a value that is indented or in brackets.
	next := s.skipSpace(root.end)
	if next < end && (s.text[next] != '%' || s.column(next) > 0) {
		m.fail(next, "more follows where the document has ended")
	}
	return &document{root: root, hasAliases: m.hasAliases}, m.err
}

// otherBreaks are line breaks to YAML 1.1 and to the parser, but not to YAML 1.2, editors or git.
const otherBreaks = "\u0085\u2028\u2029"

func isOtherBreak(r rune) bool { return r >= utf8.RuneSelf && strings.ContainsRune(otherBreaks, r) }

func countOtherBreaks(text string) (count int) {
	for _, r := range otherBreaks {
		count += strings.Count(text, string(r))
	}
	return count
}

func (m *measurer) fail(at int, message string) {
	if m.err == nil {
		m.err = m.errorAt(min(at, len(m.text)), "%s", message)
	}
}

// startOf turns a node's line and column into an offset.
func (m *measurer) startOf(y *yamlv3.Node) int {
	for ; m.line < y.Line && m.offset < m.limit; m.line++ {
		end := m.lineEnd(m.offset)
		next := end + len(m.breakAt(end))
		at := m.offset + strings.IndexFunc(m.text[m.offset:end], isOtherBreak)
		if at >= m.offset {
			_, size := utf8.DecodeRuneInString(m.text[at:])
			next = at + size
		}
		m.offset, m.column = next, 1
	}
	for ; m.column < y.Column && m.offset < m.limit; m.column++ {
		_, size := utf8.DecodeRuneInString(m.text[m.offset:])
		m.offset += size
	}
	return m.offset
}

func (m *measurer) measure(y *yamlv3.Node, inFlow bool) *node {
	n := &node{start: m.startOf(y), anchor: y.Anchor, flow: inFlow || y.Style&yamlv3.FlowStyle != 0}
	switch y.Kind {
	case yamlv3.AliasNode:
		n.kind = alias
		n.content = n.start
		n.end = n.start + len("*") + len(y.Value)
		m.hasAliases = true
		n.target = m.anchors[y.Alias]
		if n.target == nil {
			m.fail(n.start, "the anchor holds an alias of itself")
			n.target = &node{tag: nullTag}
		}
	case yamlv3.ScalarNode:
		m.measureScalar(y, n)
		if n.content < n.end && strings.ContainsFunc(m.text[n.content:n.end], isOtherBreak) {
			m.inValues, n.written = m.inValues+countOtherBreaks(m.text[n.content:n.end]), ""
		}
	case yamlv3.SequenceNode:
		n.kind = sequence
		n.content = m.skipProperties(n.start)
		n.end = n.start
		for _, element := range y.Content {
			n.children = append(n.children, m.measure(element, n.flow))
		}
		m.measureEnd(n)
	default:
		m.measureMapping(y, n)
	}
	if y.Anchor != "" {
		m.anchors[y] = n
	}
	return n
}

// propertyEnd passes over the anchor or the tag at an offset.
func (m *measurer) propertyEnd(at int) int {
	ends := " \t\r\n"
	if m.byteAt(at) == '&' {
		ends += ",]}:?%@`"
	}
	length := strings.IndexAny(m.text[at:], ends)
	if length >= 0 {
		return at + length
	}
	return len(m.text)
}

// skipProperties passes over the anchors and tags before some content.
func (m *measurer) skipProperties(at int) int {
	for m.byteAt(at) == '&' || m.byteAt(at) == '!' {
		at = m.skipSpace(m.propertyEnd(at))
	}
	return at
}

func (m *measurer) measureMapping(y *yamlv3.Node, n *node) {
	n.kind, n.end = mapping, n.start
	for pair := range slices.Chunk(y.Content, 2) {
		key := m.measure(pair[0], n.flow)
		if !isBare(pair[1]) {
			n.children = append(n.children, key, m.measure(pair[1], n.flow))
			continue
		}
		// The parser puts a missing value wherever it noticed that there is none. It belongs after the colon.
		at := key.end
		colon := m.skipSpace(at)
		if m.byteAt(colon) == ':' {
			at = colon + 1
		}
		n.children = append(n.children, key, &node{tag: nullTag, start: at, content: at, end: at, flow: n.flow})
	}
	n.content = m.skipProperties(n.start)
	if len(n.children) > 0 {
		// An anchor on the line of the first key is the key's own.
		n.content = min(n.content, n.children[0].start)
	}
	for _, e := range n.ownEntries() {
		if e.key.resolved().kind != scalar {
			m.fail(e.key.start, "a key is a map or a list")
		}
		isNoMap := func(from *node) bool { return from.resolved().kind != mapping }
		if e.key.isMergeKey() && slices.ContainsFunc(mergeSources(e.value), isNoMap) {
			m.fail(e.key.start, "what is merged is not a map")
		}
	}
	m.measureEnd(n)
}

func isEmptyScalar(y *yamlv3.Node) bool {
	return y.Kind == yamlv3.ScalarNode && y.Value == "" && y.Style&^yamlv3.TaggedStyle == 0
}

// isBare is true for a value of which nothing at all is written.
func isBare(y *yamlv3.Node) bool { return isEmptyScalar(y) && y.Style == 0 && y.Anchor == "" }

// hasBrackets is false for a block collection, and for the map of one pair in [a: b].
func (s *source) hasBrackets(n *node) bool {
	return n.flow && (s.byteAt(n.content) == '{' || n.kind == sequence) &&
		(len(n.children) == 0 || n.children[0].start > n.content)
}

func (m *measurer) measureEnd(n *node) {
	n.end = n.content + 1
	if len(n.children) > 0 {
		last := n.children[len(n.children)-1]
		n.end, n.keepsNewline = last.end, last.keepsNewline
	}
	if !m.hasBrackets(n) {
		return
	}
	n.end = m.skipSpace(n.end)
	if m.byteAt(n.end) == ',' {
		n.end = m.skipSpace(n.end + 1)
	}
	b := m.byteAt(n.end)
	if b != '}' && b != ']' {
		m.fail(n.start, "cannot tell where these brackets close")
		return
	}
	n.end++
}

func (m *measurer) measureScalar(y *yamlv3.Node, n *node) {
	n.tag, n.value = y.ShortTag(), y.Value
	if isEmptyScalar(y) {
		n.content = n.start
		for range min(len(y.Anchor), 1) + int(y.Style&yamlv3.TaggedStyle) {
			n.content = m.propertyEnd(m.skipSpace(n.content))
		}
		n.end = n.content
		return
	}
	n.content = m.skipProperties(n.start)
	switch {
	case y.Style&(yamlv3.DoubleQuotedStyle|yamlv3.SingleQuotedStyle) != 0:
		n.end = m.quotedEnd(n.content)
	case y.Style&(yamlv3.LiteralStyle|yamlv3.FoldedStyle) != 0:
		m.measureBlockScalar(n)
		return
	default:
		n.end = m.unescapedEnd(n.content, n.value)
	}
	written := m.text[n.content:n.end]
	if y.Style&yamlv3.TaggedStyle == 0 && !strings.ContainsAny(written, "\r\n") {
		n.written = written
	}
}

func (m *measurer) quotedEnd(start int) int {
	quote := m.byteAt(start)
	for at := start + 1; at < m.limit; at++ {
		b := m.text[at]
		switch {
		case b == '\\' && quote == '"', b == '\'' && quote == '\'' && m.byteAt(at+1) == '\'':
			at++
		case b == quote:
			return at + 1
		}
	}
	m.fail(start, "cannot tell where these quotes close")
	return start
}

// unescapedEnd follows a value through the text. Without escapes, the two differ only in white space.
func (m *measurer) unescapedEnd(at int, value string) int {
	start := at
	for i := range len(value) {
		if isSpace(value[i]) {
			continue
		}
		for isSpace(m.byteAt(at)) {
			at++
		}
		if m.byteAt(at) != value[i] {
			m.fail(start, "cannot tell where this value ends")
			return start
		}
		at++
	}
	return at
}

func (m *measurer) measureBlockScalar(n *node) {
	header, _, _ := strings.Cut(m.text[n.content:m.lineEnd(n.content)], "#")
	n.end, n.keepsNewline = m.lineEnd(m.unescapedEnd(m.lineEnd(n.content), n.value)), !strings.Contains(header, "-")
	// Blank lines at its end are part of it under |+, and so are those that are indented further than its text.
	tail := n.value[len(strings.TrimRight(n.value, " \t\n")):]
	endsInBlankLines := strings.Contains(strings.TrimSuffix(tail, "\n"), "\n") || tail == n.value
	if strings.Contains(header, "+") || endsInBlankLines {
		for next := n.end; next < m.limit; n.end = next {
			line := next + len(m.breakAt(next))
			next = m.skipBlanks(line)
			if line == m.limit || next != m.lineEnd(next) {
				break
			}
		}
	}
}
