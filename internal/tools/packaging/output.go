package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"
)

const header = "# Written by `make bundle` from config/. Do not edit.\n"

// output collects files and errors in memory. write stores the files only if there was no error.
type output struct {
	files map[string]string
	// generatedDirs hold nothing but generated files, and are emptied before writing.
	generatedDirs []string
	err           error
}

func newOutput() *output { return &output{files: map[string]string{}} }

// check records an error about a file, if there is one.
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

// A YAML parser keeps comments but drops blank lines, so each is turned into this comment while a file is edited.
const blankLineComment = "# (blank line)"

var (
	blankLines        = regexp.MustCompile(`(?m)^\n`)
	blankLineComments = regexp.MustCompile(`(?m)^ *` + regexp.QuoteMeta(blankLineComment) + `$`)
)

// setField sets one field, such as image.tag, of a YAML file that people also edit. Its comments and blank lines stay.
func (o *output) setField(path, field string, value any) {
	text, edited := o.files[path]
	if !edited {
		content, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			o.check(path, err)
			return
		}
		text = string(content)
	}
	text, err := withField(blankLines.ReplaceAllString(text, blankLineComment+"\n"), field, value)
	if err != nil {
		o.check(path, fmt.Errorf("setting %s: %w", field, err))
		return
	}
	o.files[path] = blankLineComments.ReplaceAllString(text, "")
}

func withField(text, field string, value any) (string, error) {
	document, err := kyaml.Parse(text)
	if err != nil {
		return "", err
	}
	node, err := document.Pipe(kyaml.Lookup(strings.Split(field, ".")...))
	if err != nil {
		return "", err
	}
	if node == nil {
		return "", errors.New("the file has no such field")
	}
	// Kubernetes' types have JSON tags, which only sigs.k8s.io/yaml follows.
	encoded, err := yaml.Marshal(value)
	if err != nil {
		return "", err
	}
	replacement, err := kyaml.Parse(string(encoded))
	if err != nil {
		return "", err
	}
	replacement.YNode().LineComment = node.YNode().LineComment
	node.SetYNode(replacement.YNode())
	return document.String()
}

func (o *output) write() error {
	if o.err != nil {
		return o.err
	}
	for _, dir := range o.generatedDirs {
		o.check(dir, os.RemoveAll(dir))
	}
	for path, text := range o.files {
		//nolint:gosec // Any user in an image must be able to read these.
		o.check(path, os.MkdirAll(filepath.Dir(path), 0o755))
		o.check(path, os.WriteFile(path, []byte(text), 0o644)) //nolint:gosec // Likewise.
	}
	return o.err
}
