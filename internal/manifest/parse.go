package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// wholeUpTo is the size up to which a YAML List is parsed in one piece, so that its items can share anchors.
const wholeUpTo = 1 << 20

func parse(file span, visit func(Object) error) error {
	for _, document := range documents(file) {
		if err := parseDocument(document, visit); err != nil {
			return err
		}
	}
	return nil
}

func parseDocument(document span, visit func(Object) error) error {
	if first := bytes.TrimSpace(document.text)[0]; first == '{' || first == '[' {
		values, err := jsonValues(document)
		if err == nil {
			return walkAll(values, metav1.TypeMeta{}, visit)
		}
		// It may be YAML in flow style. If it is not, JSON's complaint is the one to give.
		if value, notYAML := fromYAML(document); notYAML == nil {
			return walk(value, metav1.TypeMeta{}, visit)
		}
		return err
	}
	if len(document.text) > wholeUpTo {
		if items, header := blockItems(document); items != nil {
			return parseLongList(items, header, visit)
		}
	}
	value, err := fromYAML(document)
	if err != nil {
		return err
	}
	return walk(value, metav1.TypeMeta{}, visit)
}

func parseLongList(items []span, header span, visit func(Object) error) error {
	value, err := fromYAML(header)
	if err != nil {
		return err
	}
	list, err := newObject(value, metav1.TypeMeta{})
	if err != nil {
		return err
	}
	if !list.isList {
		return visit(list)
	}
	for _, item := range items {
		// With its dash, an item is a sequence of one.
		if value, err = fromYAML(item); err != nil {
			return err
		}
		if err := walk(value, list.itemType(), visit); err != nil {
			return err
		}
	}
	return nil
}

// jsonValues splits JSON values that follow one another, as jq prints them.
func jsonValues(document span) ([]value, error) {
	var values []value
	decoder := json.NewDecoder(bytes.NewReader(document.text))
	for rest := document; ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, jsonError(rest, err)
		}
		end := int(decoder.InputOffset()) - (len(document.text) - len(rest.text))
		_, rest = rest.cut(end - len(raw))
		var source span
		source, rest = rest.cut(len(raw))
		values = append(values, value{json: source.text, source: source, isJSON: true})
	}
}

// jsonError locates the fault in the value that rest starts with.
func jsonError(rest span, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return rest.errorf(bytes.Count(bytes.TrimRight(rest.text, " \n"), []byte("\n"))+1, "the JSON ends too early: is the file cut short?")
	}
	// A Decoder's offsets leave out white space, so ask again.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest.text, &struct{}{})); ok {
		_, rest = rest.cut(max(int(syntax.Offset)-1, 0))
	}
	return rest.errorf(1, "invalid JSON: %v", err)
}

// fromYAML converts as kubectl does, but lets nothing get lost on the way.
func fromYAML(source span) (value, error) {
	converted, err := yaml.YAMLToJSONStrict(source.text)
	// That call stops silently after a value that is indented or in brackets, and takes the override of a merged key
	// for a repeat. The newer parser, which differs from kubectl's on values, is right on both and words errors better.
	if err != nil || bytes.IndexAny(source.text, " \t{[") == 0 {
		if err = checkYAML(source.text); err == nil {
			converted, err = yaml.YAMLToJSON(source.text)
		}
	}
	if err != nil {
		return value{}, yamlError(source, err)
	}
	return value{json: converted, source: source}, nil
}

func checkYAML(text []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	var discarded any
	if err := decoder.Decode(&discarded); err != nil {
		return err
	}
	if err := decoder.Decode(&discarded); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("did not find expected <document start>"))
	}
	return nil
}

// yamlError restates a parser's error with the file's own line numbers.
func yamlError(source span, err error) error {
	message := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:"))
	message, _, _ = strings.Cut(message, "\n")
	line := 1
	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	if key, _, repeated := strings.Cut(message, " already defined at line"); repeated {
		return source.errorf(line, "%s is repeated: remove one, or put --- between objects", key)
	}
	line = firstBrokenLine(source.text, line, err)
	if strings.Contains(message, "<document start>") {
		message = "text follows the end of the object: check the indentation, or put --- between objects"
	}
	return source.errorf(line, "invalid YAML: %s%s", message, likelyCause(source.text, line))
}

// likelyCause names a common slip in the text up to a broken line. The parser's own words seldom do.
func likelyCause(text []byte, line int) string {
	lines := bytes.SplitAfter(text, []byte("\n"))
	upTo := bytes.Join(lines[:min(line, len(lines))], nil)
	for _, slip := range []struct{ pattern, advice string }{
		{"(?m)^```", "remove the ``` lines around it"},
		{`(?m)^\s*(//|/\*)`, "a comment starts with # in YAML, and JSON has none"},
		{`\x{A0}.*\n?.*\n?\z`, "there is a non-breaking space here, as pasting leaves them: use a plain one"},
		{`(?m)^ *\t`, "indent with spaces, not tabs"},
		{`\{\{`, "if this is a template, render it first"},
	} {
		if regexp.MustCompile(slip.pattern).Match(upTo) {
			return " (" + slip.advice + ")"
		}
	}
	return ""
}

// firstBrokenLine finds the shortest start of a text that fails in the same way. The parser often names the line on
// which the enclosing block began, or none.
func firstBrokenLine(text []byte, named int, failure error) int {
	lines := bytes.SplitAfter(text, []byte("\n"))
	low, high := min(named, len(lines)), len(lines)
	for low < high {
		middle := (low + high) / 2
		if err := checkYAML(bytes.Join(lines[:middle], nil)); err != nil && err.Error() == failure.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	if low == len(lines) && len(lines[low-1]) == 0 {
		return named
	}
	return low
}
