package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

const header = "# Written by `make bundle` from config/. Do not edit.\n"

// output gathers files, and the errors met on the way, until write.
type output struct {
	files map[string]string
	// owned are directories that hold nothing but generated files.
	owned []string
	err   error
}

func newOutput() *output { return &output{files: map[string]string{}} }

func (o *output) check(path string, err error) {
	if err != nil {
		o.err = errors.Join(o.err, fmt.Errorf("%s: %w", path, err))
	}
}

func (o *output) addText(path, text string) { o.files[path] = header + text }

// addYAML adds a file with one document for each value.
func (o *output) addYAML(path string, values ...any) {
	documents := make([]string, len(values))
	for i, value := range values {
		text, err := yaml.Marshal(value)
		o.check(path, err)
		documents[i] = string(text)
	}
	o.addText(path, strings.Join(documents, "---\n"))
}

// addObject leaves out the status, which a typed object always has and Argo CD would see as drift.
func (o *output) addObject(path string, object runtime.Object) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	o.check(path, err)
	delete(fields, "status")
	o.addYAML(path, fields)
}

// setField replaces the value of a key that occurs once in a YAML file which people edit, and keeps the rest of the
// file as it is.
func (o *output) setField(path, key string, value any) {
	text, edited := o.files[path]
	if !edited {
		content, err := os.ReadFile(filepath.Clean(path))
		o.check(path, err)
		text = string(content)
	}
	keys := regexp.MustCompile(`(?m)^( *)`+key+`:`).FindAllStringSubmatch(text, -1)
	if len(keys) != 1 {
		o.check(path, fmt.Errorf("the key %s must occur once, and occurs %d times", key, len(keys)))
		return
	}
	field, err := yaml.Marshal(map[string]any{key: value})
	o.check(path, err)
	indent := keys[0][1]
	var replacement strings.Builder
	for line := range strings.Lines(string(field)) {
		replacement.WriteString(indent + line)
	}
	withItsLines := regexp.MustCompile(`(?m)^` + indent + key + `:.*\n?(` + indent + ` .*\n?)*`)
	o.files[path] = withItsLines.ReplaceAllLiteralString(text, replacement.String())
}

func (o *output) write() error {
	if o.err != nil {
		return o.err
	}
	for _, dir := range o.owned {
		o.check(dir, os.RemoveAll(dir))
	}
	for path, text := range o.files {
		o.check(path, os.MkdirAll(filepath.Dir(path), 0o755))  //nolint:gosec // Any user in an image must be able to read these.
		o.check(path, os.WriteFile(path, []byte(text), 0o644)) //nolint:gosec // Likewise.
	}
	return o.err
}
