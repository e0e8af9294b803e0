package splice

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// edits reads pairs of a path and a value, for the first document.
func edits(pairs ...string) []Edit {
	var all []Edit
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, Edit{Path: fieldpath.Path(pairs[i]), Value: pairs[i+1]})
	}
	return all
}

func TestEditsMatchTheTextAroundThem(t *testing.T) {
	for _, c := range []struct {
		name, before string
		edits        []Edit
		after        string
	}{
		{
			"a block takes the indentation of its document",
			"a:\n    l:\n      - 1\n    b: 1  # one\n\n# on z\nz: 1\n", edits("/a/c/d", `["ALL"]`),
			"a:\n    l:\n      - 1\n    b: 1  # one\n    c:\n        d:\n          - ALL\n\n# on z\nz: 1\n",
		},
		{
			"the inner of two additions at one place comes first",
			"l:\n- a: 1\n", edits("/z", "1", "/l/0/b", "2"), "l:\n- a: 1\n  b: 2\nz: 1\n",
		},
		{
			"a line that was commented out stays with its list",
			"a:\n  - 1\n  # - 2\n# end\n", edits("/b", "2"), "a:\n  - 1\n  # - 2\nb: 2\n# end\n",
		},
		{
			"empty braces become a block, and keep their comments",
			"a: {} # none\n  # b: 1\nc: 1\n", edits("/a/b", "2"), "a: # none\n  b: 2\n  # b: 1\nc: 1\n",
		},
		{"a comment with no space before it stays one", "a: {}# none\n", edits("/a/b", "2"), "a: # none\n  b: 2\n"},
		{
			"nulls become blocks", "a:\nb: ~\nc: null\n", edits("/a/x", "1", "/b/x", "1", "/c", "1"),
			"a:\n  x: 1\nb:\n  x: 1\nc: 1\n",
		},
		{
			"a block of text keeps its blank lines", "a: |+\n  # text\n\n\n# c\n", edits("/b", "1"),
			"a: |+\n  # text\n\n\nb: 1\n# c\n",
		},
		{
			"a missing last line break stays missing", "a: 1\n# on b\nb: |\n  x", edits("/c", "1"),
			"a: 1\nc: 1\n# on b\nb: |\n  x",
		},
		{"a block of text that ends the file keeps its value", "- |\n  x", edits("/-", "1"), "- |-\n  x\n- 1"},
		{
			"a Unicode line separator in a value moves nothing", "a: 'x\u2028 y'\nb: {}\n", edits("/b/c", "1"),
			"a: 'x\u2028 y'\nb:\n  c: 1\n",
		},
		{
			"Windows line ends and a mark stay", "\uFEFFa:\r\n  b: 1\r\n", edits("/a/c/d", "1"),
			"\uFEFFa:\r\n  b: 1\r\n  c:\r\n    d: 1\r\n",
		},
		{"a comment in Latin-1 stays", "a: {b: 1} # caf\xe9\n", edits("/a/c", "1"), "a: {b: 1, c: 1} # caf\xe9\n"},
		{
			"flow stays flow", "a: { é: [x], c: }\n", edits("/a/é", `["x","ALL"]`, "/a/d/e", `"no"`),
			"a: { é: [x, ALL], c: , d: {e: \"no\"} }\n",
		},
		{"a colon that is part of a key stays so", "a: {b:}\n", edits("/a/c", "1"), "a: {b:, c: 1}\n"},
		{
			"an element keeps its quotes", "a:\n- 'all'\nb: ['x']\n", edits("/a", `["ALL"]`, "/b/-", `"ALL"`),
			"a:\n- 'ALL'\nb: ['x', 'ALL']\n",
		},
		{
			"compact JSON stays compact", `{"a":"\ud83d\ude00"}`, edits("/b/c", `["x"]`),
			`{"a":"\ud83d\ude00","b":{"c":["x"]}}`,
		},
		{
			"indented JSON gains lines and changes none",
			"{\n\t\"a\": 1,\n\t\"z\": 2\n}\n", edits("/b/c", `["x"]`),
			"{\n\t\"a\": 1,\n\t\"b\": {\n\t\t\"c\": [\n\t\t\t\"x\"\n\t\t]\n\t},\n\t\"z\": 2\n}\n",
		},
		{"a file of comments gets its first key", "# nothing", edits("/a/b", "1"), "# nothing\na:\n  b: 1\n"},
		{
			"several lines become a block of text", "a: 1\n", edits("/l/-", `{"p":"x:\n  y: 1"}`),
			"a: 1\nl:\n- p: |-\n    x:\n      y: 1\n",
		},
		{
			"an anchor is edited once if all its aliases want the same",
			"a: &s\n  x: 1\nb: *s\nc:\n  <<: *s\n", edits("/a/w", "2", "/b/w", "2", "/c/w", "2"),
			"a: &s\n  x: 1\n  w: 2\nb: *s\nc:\n  <<: *s\n",
		},
		{
			"an alias that alone is edited becomes a merge", "a: &s {x: 1}\nb: *s\n", edits("/b/w", "2"),
			"a: &s {x: 1}\nb:\n  <<: *s\n  w: 2\n",
		},
		{
			"aliases keep their value when only the anchor is edited",
			"a: &s\n  x: 1\nb:\n- *s\nc: {<<: *s}\n", edits("/a/w", "2"),
			"a: &s\n  x: 1\n  w: 2\nb:\n- x: 1\nc: {<<: {x: 1}}\n",
		},
		{
			"a merged key is overridden",
			"a: &s\n  m: {x: 1}\nb:\n  <<: *s\n", edits("/b/m/w", "2"),
			"a: &s\n  m: {x: 1}\nb:\n  <<: *s\n  m:\n    x: 1\n    w: 2\n",
		},
		{
			"a document is chosen by its first line",
			"a: 1\n--- # two\na: 1\n...\n---\na: 1\n", []Edit{{Document{Line: 3}, "/b", "2"}},
			"a: 1\n--- # two\na: 1\nb: 2\n...\n---\na: 1\n",
		},
		{
			"a JSON value is chosen by its column", `{"a":1}{"a":1}`,
			[]Edit{{Document{Line: 1, Column: 8}, "/b", "2"}}, `{"a":1}{"a":1,"b":2}`,
		},
		{
			"so is one inside another", `{"l":[{"a":1},{"a":1}]}`, []Edit{{Document{Line: 1, Column: 15}, "/b", "2"}},
			`{"l":[{"a":1},{"a":1,"b":2}]}`,
		},
		{
			"a list can be counted from one of its dashes", "l:\n- a: 1\n- a: 1\n",
			[]Edit{{Document{Line: 3}, "/0/b", "2"}}, "l:\n- a: 1\n- a: 1\n  b: 2\n",
		},
		{
			"YAML inside a block of text is edited as a document",
			"l:\n- p: |-\n    a: 1\n", []Edit{{Document{}, "/l/-", "1"}, {Document{Line: 3}, "/b", "2"}},
			"l:\n- p: |-\n    a: 1\n    b: 2\n- 1\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, err := New([]byte(c.before)).Apply(c.edits)
			if err != nil {
				t.Fatal(err)
			}
			difference := cmp.Diff(c.after, string(result.Bytes()))
			if difference != "" {
				t.Error(difference)
			}
		})
	}
}

func TestUTF16StaysUTF16(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encode := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
		result, err := New([]byte(encode("a: 😀\r\nb: {}\r\n"))).Apply(edits("/b/c", "1"))
		want := encode("a: 😀\r\nb:\r\n  c: 1\r\n")
		if err != nil || string(result.Bytes()) != want {
			t.Errorf("got %q and %v, want %q", result.Bytes(), err, want)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	bomb := "a0: &a0 {k: 1}\n"
	for i := range 9 {
		bomb += strings.NewReplacer("N", string(rune('1'+i)), "P", string(rune('0'+i))).Replace(
			"aN: &aN [*aP, *aP, *aP, *aP, *aP]\n",
		)
	}
	for _, c := range []struct{ before, path, want string }{
		{"a: text\n", "/a/b", "a single value stands where a map or a list is expected"},
		{"a: [1]\n", "/a/1", "the list has no element 1"},
		{"a: [\n", "/b", "cannot be parsed"},
		{"  a: {\n}b", "/a/b", "line 2: more follows where the document has ended"},
		{"a: [b: 1]\n", "/a/0/c", "line 1: a map without braces"},
		{bomb + "z: *a9\n", "/z/-", "line 11: the value that an anchor shares here is too large"},
	} {
		_, err := New([]byte(c.before)).Apply(edits(c.path, "1"))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.before, err, c.want)
		}
	}
}

func TestLookupFollowsAliasesAndStopsAtTheNearestParent(t *testing.T) {
	file := New([]byte("a: &s\n  l: [x, y]\nb:\n  <<: *s\n  e:\n"))
	for path, want := range map[fieldpath.Path]Field{
		"/b/l":   {Line: 2, Length: 2},
		"/b/l/1": {Line: 2, Text: "y"},
		"/b/e":   {Line: 5, Missing: 1},
		"/b/x/y": {Line: 3, Missing: 2},
	} {
		got, err := file.Lookup(Document{}, path)
		if err != nil || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", path, got, err, want)
		}
	}
}

func TestHunksShowOnlyTheLinesThatChange(t *testing.T) {
	before := "a: {}\n" + "b: 1\nc: 1\nd: 1\ne: 1\nf: 1\ng: 1\nh: 1\n" + "i:\n  j: 1"
	result, err := New([]byte(before)).Apply(edits("/a/x", "1", "/i/k", "2"))
	want := "@@ -1,4 +1,5 @@\n-a: {}\n+a:\n+  x: 1\n b: 1\n c: 1\n d: 1\n" +
		"@@ -7,4 +8,5 @@\n g: 1\n h: 1\n i:\n+  k: 2\n   j: 1\n\\ No newline at end of file\n"
	difference := cmp.Diff(want, string(result.Hunks()))
	if err != nil || difference != "" {
		t.Error(err, difference)
	}
}
