package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// maxBytes is room for some 50,000 entries.
const maxBytes = 16 << 20

// entryKeys are those of an Entry.
var entryKeys = []string{
	"kind", "namespace", "name", "checks", "destination", "notJudged", "makesNoPods", "reason", "until",
}

// Read reads a file. It follows no link out of the file's directory, since a pull request can add one.
func Read(name string) (*File, error) {
	raw, err := readWithin(filepath.Dir(name), filepath.Base(name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, files.Cause(err))
	}
	return parse(name, raw)
}

func readWithin(dir, name string) ([]byte, error) {
	info, err := statWithin(dir, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	}
	return os.ReadFile(filepath.Join(dir, name)) //nolint:gosec // The user names the directory.
}

func statWithin(dir, name string) (fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(name)
}

func parse(name string, raw []byte) (*File, error) {
	f := &File{Path: name, Flags: map[string][]Value{}}
	top, err := f.parseYAML(raw)
	if err != nil || top == nil {
		return f, err
	}
	if top.Kind != yamlv3.MappingNode {
		return nil, f.errorf(top.Line, "expected keys such as level and accept")
	}
	for _, pair := range object.Entries(top) {
		if err := f.addKey(pair.Key, object.Resolve(pair.Value)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// parseYAML returns the file's one document, or nil.
func (f *File) parseYAML(raw []byte) (*yamlv3.Node, error) {
	if err := object.FindSyntaxError(f.Path, raw); err != nil {
		return nil, err
	}
	text, err := object.ToText(f.Path, raw)
	if err != nil {
		return nil, err
	}
	var top *yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(text.Text))
	for {
		var document yamlv3.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return top, nil
		}
		if err == nil {
			err = document.Decode(new(any)) // Only this finds repeated keys, and aliases without end.
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		case isNull(document.Content[0]):
		case top != nil:
			return nil, f.errorf(document.Line, "this is a second document: remove the --- and join the two")
		default:
			top = document.Content[0]
		}
	}
}

func isNull(node *yamlv3.Node) bool { return node.ShortTag() == "!!null" }

func (f *File) addKey(key, value *yamlv3.Node) error {
	switch key.Value {
	case "accept":
		return f.addEntries(value)
	case "fetch":
		return f.errorf(key.Line, "this file cannot turn on fetch, since a pull request can edit it: give --fetch")
	}
	at := slices.IndexFunc(all, func(s setting) bool { return s.key == key.Value })
	if at < 0 {
		return f.unknown(key.Line, "key", key.Value, topKeys())
	}
	s := all[at]
	values, err := f.values(s.key, value, s.isList)
	if err != nil {
		return err
	}
	for _, value := range values {
		if err := f.checkValue(s, value.Text); err != nil {
			return f.errorf(value.Line, "%s is %q: %w", s.key, value.Text, err)
		}
	}
	if !isNull(value) {
		f.Flags[s.key] = values
	}
	return nil
}

func topKeys() []string {
	var keys []string
	for _, s := range all {
		keys = append(keys, s.key)
	}
	return append(keys, "accept")
}

// checkValue keeps a pull request from having a file outside the repository read, and quoted in an answer.
func (f *File) checkValue(s setting, text string) error {
	if s.check != nil {
		return s.check(text)
	}
	_, path := s.splitPath(text)
	if path == "" {
		return nil
	}
	if _, err := statWithin(f.Dir(), filepath.Clean(path)); err != nil {
		return fmt.Errorf("%w: give a path that is in the directory of %s", files.Cause(err), filepath.Base(f.Path))
	}
	return nil
}

// values takes one value for a list of one.
func (f *File) values(key string, node *yamlv3.Node, isList bool) ([]Value, error) {
	if isNull(node) {
		return nil, nil
	}
	items := []*yamlv3.Node{node}
	if isList && node.Kind == yamlv3.SequenceNode {
		items = node.Content
	}
	var values []Value
	for _, item := range items {
		item = object.Resolve(item)
		text := strings.TrimSpace(item.Value)
		switch {
		case item.Kind != yamlv3.ScalarNode && isList:
			return nil, f.errorf(item.Line, "%s takes a list of plain values", key)
		case item.Kind != yamlv3.ScalarNode:
			return nil, f.errorf(item.Line, "%s takes one plain value", key)
		case text == "" || isNull(item):
			return nil, f.errorf(item.Line, "%s has an empty value", key)
		}
		values = append(values, Value{text, item.Line})
	}
	return values, nil
}

func (f *File) addEntries(list *yamlv3.Node) error {
	if list.Kind != yamlv3.SequenceNode && !isNull(list) {
		return f.errorf(list.Line, "accept takes a list: start each entry with a dash")
	}
	for _, item := range list.Content {
		entry := Entry{Line: item.Line}
		for _, pair := range object.Entries(object.Resolve(item)) {
			if err := f.setField(&entry, pair.Key, object.Resolve(pair.Value)); err != nil {
				return err
			}
		}
		if err := entry.check(); err != nil {
			return f.errorf(entry.Line, "%w", err)
		}
		f.Accept = append(f.Accept, entry)
	}
	return nil
}

func (f *File) setField(e *Entry, key, node *yamlv3.Node) error {
	if !slices.Contains(entryKeys, key.Value) {
		return f.unknown(key.Line, "key", key.Value, entryKeys)
	}
	values, err := f.values(key.Value, node, key.Value == "checks")
	if err != nil || len(values) == 0 {
		return err
	}
	text := values[0].Text
	switch key.Value {
	case "kind":
		e.Kind = text
	case "namespace":
		e.Namespace = text
	case "name":
		e.Name = text
	case "destination":
		e.Destination = text
	case "reason":
		e.Reason = text
	case "notJudged":
		e.NotJudged = path.Clean(filepath.ToSlash(text))
	case "checks":
		e.Checks, err = f.checks(values)
	case "makesNoPods":
		if node.Decode(&e.MakesNoPods) != nil {
			return f.errorf(node.Line, "makesNoPods is %q: use true", text)
		}
	case "until":
		e.Until = text
		if e.End, err = parseEnd(text); err != nil {
			return f.errorf(node.Line, "%w", err)
		}
	}
	return err
}

func (f *File) checks(values []Value) ([]podsecurity.CheckID, error) {
	var checks []podsecurity.CheckID
	known := checkIDs()
	for _, value := range values {
		if !slices.Contains(known, value.Text) {
			return nil, f.unknown(value.Line, "check", value.Text, known)
		}
		checks = append(checks, podsecurity.CheckID(value.Text))
	}
	return checks, nil
}

func (f *File) unknown(line int, what, word string, known []string) error {
	return f.errorf(line, "unknown %s %q: use one of %s", what, word, strings.Join(known, ", "))
}
