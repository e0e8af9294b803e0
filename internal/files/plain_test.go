package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
)

// read returns "kind name hostPID" for each object.
func read(text string, paths ...string) ([]string, error) {
	var found []string
	_, err := Read(context.Background(), Input{
		Paths: append(paths, "-"), Stdin: strings.NewReader(text),
	}, func(object Object) error {
		var pod corev1.Pod
		_, err := object.Decode(&pod)
		found = append(found, fmt.Sprint(object.Kind, " ", object.Name, " ", pod.Spec.HostPID))
		return err
	})
	return found, err
}

func indent(text, first string) string {
	return first + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+strings.Repeat(" ", len(first))) + "\n"
}

const (
	yamlA = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: é\nspec:\n  hostPID: true\n"
	yamlB = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"
	jsonA = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "é"}, "spec": {"hostPID": true}}`
	jsonB = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}`
)

// padding makes a List long enough to be parsed item by item.
var padding = "# " + strings.Repeat("x", 1<<20) + "\n"

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	forms := map[string]string{
		"documents": yamlA + "---\n" + yamlB,
		"markers and comments": "%YAML 1.1\n--- # one\n" + yamlA + "...\n---\n# none\n---\nnull\n---\n\n" + yamlB +
			"---",
		"an indented file": indent(yamlA, "  ") + "---\n" + indent(yamlB, "    "),
		"files joined":     yamlA + "\uFEFF---\n\uFEFF" + yamlB,
		"a List":           "apiVersion: v1\nitems:\n" + indent(yamlA, "- ") + indent(yamlB, "- ") + "kind: List\n",
		"a long List": "apiVersion: v1\nitems:\n" + indent(yamlA, "- ") + padding + indent(yamlB, "- ") +
			"kind: List\n",
		"a long indented List": "kind: List\nitems:\n" + padding + indent(yamlA, "  - ") + "\n" + indent(yamlB, "  - "),
		"anchors":              "kind: List\nitems:\n- &a " + jsonA + "\n- <<: *a\n  metadata: {name: b}\n  spec: {}\n",
		"JSON values":          jsonA + "\n" + jsonB,
		"a JSON array":         "[" + jsonA + ",\n" + jsonB + "]",
		"a JSON List":          "{\n\t\"items\": [" + jsonA + ", " + jsonB + `], "kind": "List"}`,
		"a trailing comma":     `{"kind": "List", "items": [` + jsonA + ", " + jsonB + ",]}",
		"JSON among YAML":      "--- " + jsonA + "\n---\n" + yamlB,
		"a PodList": `{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "é"}, ` +
			`"spec": {"hostPID": true}}, {"metadata": {"name": "b"}}]}`,
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(
				strings.ReplaceAll(text, "\n", "\r\n"),
			)
			return encoded
		}
	}
	for saved, save := range map[string]func(string) string{
		"clean":    func(text string) string { return text },
		"CRLF":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":      func(text string) string { return "\uFEFF" + text },
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	} {
		for form, text := range forms {
			t.Run(form+" "+saved, func(t *testing.T) {
				NewWithT(t).Expect(read(save(text))).To(Equal([]string{"Pod é true", "Pod b false"}))
			})
		}
	}
}

func TestABrokenFileGetsItsLineAndCause(t *testing.T) {
	const before = yamlB + "---\n" // Five lines.
	for name, c := range map[string]struct{ text, says string }{
		"a tab": {
			before + "kind: Pod\nspec:\n\thostPID: true\n",
			":8: invalid YAML: found character that cannot start any token (indent with spaces",
		},
		"a line out of line": {
			before + "kind: Pod\nspec:\n  a:\n    b: 1\n    c: 2\n   d: 3\n  e: 4\n", ":11: invalid YAML",
		},
		"a missing marker":   {yamlB + yamlB, `:5: mapping key "apiVersion" is repeated`},
		"text after the end": {indent(yamlB, "  ") + yamlB, "text follows the end of the object"},
		"two flow objects":   {"{kind: Pod}\n{kind: Pod}\n", ":1: invalid JSON"},
		"a template":         {before + "kind: Pod\n{{- if .Values.x }}\na: b\n", "render it first"},
		"a wrong type": {
			before + yamlB + "spec:\n  containers:\n  - name: a\n  - name: 7\n",
			":13: Pod b: spec.containers[1].name: expected a string (put it in quotes), found a number",
		},
		"a wrong type in a List": {
			"kind: List\nitems:\n- " + jsonB + "\n" + indent(yamlB+"spec:\n  hostPID: sure", "- "),
			":9: Pod b: spec.hostPID: expected true or false, found a string",
		},
		"a fault in a long List": {
			"kind: List\nitems:\n" + padding + indent(yamlB, "- ") + indent(yamlB+"spec: 1", "- "),
			":12: Pod b: spec: expected a map",
		},
		"a fault after one": {
			"items:\n" + padding + indent(yamlB, "- ") + "kind: List\nkind: List\n",
			`:8: mapping key "kind" is repeated`,
		},
		"a fault in a JSON List": {
			`{"kind": "List", "items": [` + "\n" + jsonA + ",\n\n" + strings.Replace(jsonA, "true", "\n[]", 1) + "]}",
			":4: Pod é: spec.hostPID",
		},
		"a missing comma": {jsonA + "\n{\n  \"kind\": \"Pod\"\n  \"spec\": {}\n}", ":4: invalid JSON"},
		"JSON cut short":  {"{\n  \"kind\": \"Pod\",\n  \"spec\": {\n", ":3: the JSON ends too early"},
		"a repeated JSON key": {
			strings.Replace(jsonA, "true", `true, "hostPID": false`, 1), "spec.hostPID is repeated",
		},
		"a Markdown fence": {
			"```yaml\n" + yamlB + "```\n",
			":1: invalid YAML: found character that cannot start any token (remove the ```",
		},
		"a non-breaking space":  {"apiVersion:\u00a0v1\nkind: Pod\n", "non-breaking space"},
		"a comment above JSON":  {"// a pod\n{\n  \"kind\": \"Pod\"\n}\n", "JSON has none"},
		"a stop after the kind": {"apiVersion: v1\nkind: Pod.\n", `:2: "Pod." is no kind`},
		"lists within lists": {
			strings.Repeat("[", 5000) + strings.Repeat("]", 5000), ":1: lists are nested more than 8 deep",
		},
		"no kind":                {before + "apiVersion: v1\n", ":6: the object has no kind"},
		"no apiVersion":          {"kind: Pod\n", ":1: Pod: it has no apiVersion"},
		"items that are no list": {"kind: List\nitems: {a: b}\n", ":2: List: items: expected a list"},
		"prose":                  {"NAME READY\nweb 1/1\n", ":1: this is not a Kubernetes object"},
		"UTF-16 with no mark":    {"k\x00i\x00", "save it as UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.text)
			NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("standard input"), ContainSubstring(c.says))))
		})
	}
}

func TestADirectoryIsReadAtAnyDepth(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	for name, text := range map[string]string{
		"a.yaml": yamlA, "sub/b.JSON": jsonB, "README.md": "text", ".git/x.yaml": "text",
	} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
	}
	g.Expect(read("", dir)).To(Equal([]string{"Pod é true", "Pod b false"}))
}

func TestTheSizeLimit(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "huge.yaml")
	g.Expect(os.WriteFile(path, nil, 0o600)).To(Succeed())
	g.Expect(os.Truncate(path, MaxBytes+1)).To(Succeed())
	_, err := read("", path)
	g.Expect(err).To(MatchError(ContainSubstring("huge.yaml: it is larger than the limit of 512 MiB")))

	g.Expect(readPipe(strings.NewReader("four"), 4)).To(BeEquivalentTo("four"))
	_, err = readPipe(strings.NewReader("five!"), 4)
	g.Expect(err).To(MatchError(errPipeTooLarge))
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		yamlA + "---\n" + yamlB, jsonA + jsonB, "[" + jsonA + "]", "kind: List\nitems:\n" + indent(yamlA, "- "),
		"--- \uFEFF\n...", "\u00a0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := read(text)
		if err != nil && !strings.HasPrefix(err.Error(), "standard input:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
