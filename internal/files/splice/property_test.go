package splice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// A writer makes up a YAML document in a mixture of styles.
type writer struct {
	*rand.Rand

	indent, listIndent int
	comments           int
	// anchors are those of the mappings written so far.
	anchors     []string
	withAnchors bool
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *writer) comment() string {
	if w.IntN(4) > 0 {
		return ""
	}
	w.comments++
	return fmt.Sprintf(" # note-%d: {a, 'b", w.comments)
}

func (w *writer) scalar() string {
	return w.pick(
		"1", "true", "yes", "0755", "word", "two words", "é😀", `"a \" # }"`, "'it''s ]'", "~", "null", "{}", "[]",
		"!!str 12", `""`,
	)
}

func (w *writer) anchor(value func() string) string {
	if !w.withAnchors || w.IntN(3) > 0 {
		return value()
	}
	text := value()
	name := fmt.Sprintf("a%d", len(w.anchors))
	w.anchors = append(w.anchors, name)
	return " &" + name + text
}

func (w *writer) flow(depth, column int) string {
	if len(w.anchors) > 0 && w.IntN(6) == 0 {
		return "*" + w.pick(w.anchors...)
	}
	if depth == 0 || w.IntN(3) == 0 {
		return w.scalar()
	}
	isMap, multiline := w.IntN(2) == 0, w.IntN(2) == 0
	var text string
	for i := range 1 + w.IntN(3) {
		if i > 0 {
			text += ","
		}
		if multiline {
			text += w.comment() + "\n" + strings.Repeat(" ", column+1)
		}
		text += " "
		if isMap {
			text += fmt.Sprintf(w.pick("k%d: ", `"k%d": `), i)
		}
		text += w.flow(depth-1, column+2)
	}
	text += w.pick("", " ", ",", "\n"+strings.Repeat(" ", column+1))
	if isMap {
		return "{" + text + "}"
	}
	return "[" + text + "]"
}

// mapping starts in the middle of a line, at a column.
func (w *writer) mapping(depth, column int) string {
	var lines []string
	if len(w.anchors) > 0 && w.IntN(3) == 0 {
		lines = append(
			lines, "<<: "+w.pick("*"+w.pick(w.anchors...), "[*"+w.pick(w.anchors...)+", *"+w.pick(w.anchors...)+"]"),
		)
	}
	for i, first := 0, w.IntN(3); i <= w.IntN(4); i++ {
		lines = append(lines, fmt.Sprintf(w.pick("k%d:", "k%d:", "'k%d' :"), first+i)+w.value(depth, column))
		comment := w.comment()
		if comment != "" && !strings.Contains(lines[len(lines)-1], "text") {
			lines[len(lines)-1] += w.pick("\n", "\n\n") + strings.Repeat(" ", w.IntN(column+3)) + comment
		}
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", column))
}

// value follows the colon of a key at a column.
func (w *writer) value(depth, column int) string {
	below := "\n" + strings.Repeat(" ", column+w.indent)
	choice := w.IntN(10)
	switch {
	case choice == 0:
		return w.comment()
	case choice == 1:
		return " " + w.pick("|", "|-", "|+", ">", ">+") + w.comment() + below + "text: 1" + below +
			w.pick("# text", "  more\n", "x"+below+"  ")
	case choice == 2:
		return w.pick(" plain"+below+"goes on", ` "quoted`+below+`# goes on"`)
	case choice < 5 || depth == 0:
		return " " + w.flow(depth, column) + w.comment()
	case choice < 8:
		return w.anchor(func() string { return w.comment() + below + w.mapping(depth-1, column+w.indent) })
	}
	var text string
	for range 1 + w.IntN(3) {
		dash := w.pick("- ", "- ", "-   ")
		text += "\n" + strings.Repeat(" ", column+w.listIndent) + dash
		if w.IntN(2) == 0 {
			text += w.mapping(depth-1, column+w.listIndent+len(dash))
		} else {
			text += w.flow(depth-1, column+w.listIndent) + w.comment()
		}
	}
	return text
}

func randomDocument(random *rand.Rand) []byte {
	w := writer{Rand: random, indent: 1 + random.IntN(4), listIndent: random.IntN(5), withAnchors: random.IntN(2) == 0}
	text := w.pick("", "---\n", "# top\n\n", "%YAML 1.1\n---\n") + w.mapping(4, 0) +
		w.pick("\n", "\n", "", "\n...\n", "\n---\nother: 1\n")
	value, err := decode([]byte(text))
	if err == nil && w.IntN(5) == 0 {
		encoded, _ := json.Marshal(value)
		if w.IntN(3) > 0 {
			encoded, _ = json.MarshalIndent(value, "", w.pick("  ", "    ", "\t"))
		}
		text = string(encoded) + w.pick("", "\n")
	}
	return []byte(w.pick("", "", byteOrderMark) + strings.ReplaceAll(text, "\n", w.pick("\n", "\n", "\r\n")))
}

// decode reads the first document with kubectl's parser, which is not the one that the splicer uses.
func decode(text []byte) (any, error) {
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	var value any
	return value, json.Unmarshal(converted, &value)
}

// randomEdit changes a decoded document, and returns the edit that should do the same.
func randomEdit(random *rand.Rand, root map[string]any) Edit {
	values := []string{"false", "1000", `"RuntimeDefault"`, `["ALL"]`, `{"type":"no","list":[{"a":1}]}`}
	edit := Edit{Value: values[random.IntN(len(values))]}
	var value any
	_ = json.Unmarshal([]byte(edit.Value), &value)
	var change func(any) any
	change = func(at any) any {
		switch at := at.(type) {
		case map[string]any:
			keys := append(slices.Sorted(maps.Keys(at)), "new")
			key := keys[random.IntN(len(keys))]
			edit.Path = edit.Path.Child(key)
			at[key] = change(at[key])
			return at
		case []any:
			i := random.IntN(len(at) + 1)
			if i == len(at) {
				edit.Path = edit.Path.Child("-")
				return append(at, value)
			}
			edit.Path = edit.Path.Index(i)
			at[i] = change(at[i])
			return at
		case nil:
			if random.IntN(2) == 0 {
				return change(map[string]any{})
			}
		}
		return value
	}
	change(root)
	return edit
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+),(\d+) \+(\d+),\d+ @@\n$`)

// patched applies hunks as strictly as git does.
func patched(t *testing.T, original, hunks []byte) []byte {
	t.Helper()
	lines := slices.Collect(bytes.Lines(original))
	diff := slices.Collect(strings.Lines(string(hunks)))
	var result [][]byte
	next := 0
	for i, line := range diff {
		if i+1 < len(diff) && diff[i+1][0] == '\\' {
			line = strings.TrimSuffix(line, "\n")
		}
		switch line[0] {
		case '@':
			numbers := hunkHeader.FindStringSubmatch(line)
			from, _ := strconv.Atoi(numbers[1])
			result, next = append(result, lines[next:max(from-1, 0)]...), max(from-1, 0)
			if numbers[3] != strconv.Itoa(len(result)+1) {
				t.Fatalf("the hunk %q starts at line %d of the result", line, len(result)+1)
			}
		case ' ', '-':
			if string(lines[next]) != line[1:] {
				t.Fatalf("the diff has %q where the file has %q", line, lines[next])
			}
			next++
		}
		if line[0] == ' ' || line[0] == '+' {
			result = append(result, []byte(line[1:]))
		}
	}
	return bytes.Join(append(result, lines[next:]...), nil)
}

// checkEdits makes random edits, and checks the value that results. It returns an error if they are refused.
func checkEdits(
	t *testing.T, random *rand.Rand, before []byte, want map[string]any,
) (after []byte, made []Edit, err error) {
	t.Helper()
	for range 1 + random.IntN(4) {
		made = append(made, randomEdit(random, want))
	}
	result, err := New(before).Apply(made)
	if err != nil {
		return nil, nil, err
	}
	after = result.Bytes()
	got, err := decode(after)
	if err != nil || !reflect.DeepEqual(got, any(want)) {
		t.Fatalf("%v on\n%s\ngave\n%s\nwhich reads as %v (%v), not as %v", made, before, after, got, err, want)
	}
	applied := patched(t, before, result.Hunks())
	if !bytes.Equal(applied, after) {
		t.Fatalf("the diff\n%s\ngives\n%q\nand not\n%q", result.Hunks(), applied, after)
	}
	return after, made, nil
}

func TestEditsHoldInEveryStyle(t *testing.T) {
	comment := regexp.MustCompile(`# note-\d+`)
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		before := randomDocument(random)
		want, err := decode(before)
		if err != nil {
			t.Fatalf("seed %d makes no YAML: %v\n%s", seed, err, before)
		}
		after, made, err := checkEdits(t, random, before, want.(map[string]any))
		if err != nil {
			if !strings.Contains(err.Error(), "the file ends inside a block of text") {
				t.Fatalf("seed %d: %v\n%s", seed, err, before)
			}
			continue
		}
		// The comment on the first line of a block of text goes if the text is replaced.
		kept := regexp.MustCompile(`[|>][-+]? # note-\d+`).ReplaceAll(before, nil)
		for _, note := range comment.FindAll(kept, -1) {
			if !bytes.Contains(after, append(slices.Clone(note), ':')) {
				t.Fatalf("seed %d: %v lost %s:\n%s\ngave\n%s", seed, made, note, before, after)
			}
		}
		if bytes.Contains(before, []byte("\r")) &&
			bytes.Count(after, []byte("\n")) != bytes.Count(after, []byte("\r\n")) {
			t.Fatalf("seed %d mixes line ends: %q", seed, after)
		}
		if bytes.HasPrefix(before, []byte(byteOrderMark)) != bytes.HasPrefix(after, []byte(byteOrderMark)) {
			t.Fatalf("seed %d changes the byte-order mark", seed)
		}
		strip := func(text []byte) []byte { return bytes.TrimPrefix(text, []byte(byteOrderMark)) }
		if json.Valid(strip(before)) && !json.Valid(strip(after)) {
			t.Fatalf("seed %d is no longer JSON:\n%s", seed, after)
		}
		last := made[len(made)-1]
		if !slices.Contains(last.Path.Steps(), "-") {
			again, err := New(after).Apply([]Edit{last})
			if err != nil || again.Changed() {
				t.Fatalf("seed %d: %v changes its own result (%v):\n%s\n%s", seed, last, err, after, again.Hunks())
			}
		}
	}
}

func TestANewKeyInABlockChangesNoLine(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := writer{Rand: random, indent: 1 + random.IntN(4), listIndent: random.IntN(5)}
		before := w.mapping(4, 0) + "\n"
		result, err := New([]byte(before)).Apply([]Edit{{Path: fieldpath.New("new", "key"), Value: `["ALL"]`}})
		if err != nil || !result.Changed() || bytes.Contains(result.Hunks(), []byte("\n-")) {
			t.Fatalf("seed %d: %v\n%s", seed, err, result.Hunks())
		}
	}
}

// FuzzApply holds that whatever both parsers read alike is edited rightly or refused, and that nothing else panics.
func FuzzApply(f *testing.F) {
	for seed := range uint64(40) {
		text := randomDocument(rand.New(rand.NewPCG(seed, 2)))
		if len(text) < 600 {
			f.Add(text, seed)
		}
	}
	f.Fuzz(func(t *testing.T, before []byte, seed uint64) {
		value, _ := decode(before)
		var second map[string]any
		want, isMap := value.(map[string]any)
		if isMap && yamlv3.Unmarshal(before, &second) == nil && haveSameKeys(want, second) {
			_, _, _ = checkEdits(t, rand.New(rand.NewPCG(seed, 0)), before, want) // A refusal is allowed.
		} else if result, err := New(before).Apply(edits("/a/b", "1")); err == nil {
			result.Hunks()
		}
	})
}

// haveSameKeys is false where the parsers disagree, as on a key such as "on" or a merge key that comes late.
func haveSameKeys(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, b, haveSameKeys)
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, haveSameKeys)
	default:
		return (a == nil) == (b == nil) && reflect.ValueOf(b).Kind() != reflect.Map &&
			reflect.ValueOf(b).Kind() != reflect.Slice
	}
}
