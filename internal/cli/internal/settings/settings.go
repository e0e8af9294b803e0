// Package settings is .posture.yaml: the flags that every run on a repository repeats, and what it accepts.
package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/helm"
)

// FileName is the name of the file at the top of a repository.
const FileName = ".posture.yaml"

// File is a repository's settings. With no file it is empty, and its Path is where one would be.
type File struct {
	// Path leads from the working directory, unless it is absolute.
	Path string
	// Flags holds the values of each key, as the file has them.
	Flags  map[string][]Value
	Accept []Entry
}

// Value is one value of a setting.
type Value struct {
	Text string
	Line int
}

// A setting is a key that stands for a flag.
type setting struct {
	key, flag string
	isList    bool
	// narrows marks one that leaves part of a repository out.
	narrows bool
	// check may be nil.
	check func(string) error
}

// all lists what a file may set. A pull request can edit the file, so nothing here may use the network, reach a cluster
// or write.
var all = []setting{
	{key: "level", flag: "level", check: checkAsFlag("level")},
	{key: "version", flag: "version", check: checkAsFlag("version")},
	{key: "source", flag: "source", check: checkAsFlag("source")},
	{key: "failOn", flag: "fail-on", isList: true},
	{key: "groupBy", flag: "group-by", check: checkLabel},
	{key: "namespace", flag: "namespace", narrows: true},
	{key: "selector", flag: "selector", narrows: true, check: checkSelector},
	{key: "destination", flag: "destination", narrows: true},
	{key: "exclude", flag: "exclude", isList: true, check: files.CheckPattern},
	{key: "values", flag: "values", isList: true},
	{key: "set", flag: "set", isList: true},
	{key: "kubeVersion", flag: "kube-version", check: checkKubeVersion},
	{key: "apiVersions", flag: "api-versions", isList: true},
	{key: "repo", flag: "repo", isList: true},
}

// checkAsFlag asks a spare flag, so that a value is checked even in a run whose own flag overrules it.
func checkAsFlag(name string) func(string) error {
	return func(text string) error {
		var spare cobra.Command
		new(flags.Judging).AddFlags(&spare, "")
		return spare.Flags().Lookup(name).Value.Set(text)
	}
}

func checkLabel(text string) error {
	if len(validation.IsQualifiedName(text)) > 0 {
		return errors.New("give the key of a label, such as example.com/team")
	}
	return nil
}

func checkSelector(text string) error {
	_, err := labels.Parse(text)
	return err
}

func checkKubeVersion(text string) error {
	if (helm.Capabilities{KubeVersion: text}).Check() != nil {
		return errors.New("give one such as 1.34")
	}
	return nil
}

// splitPath parts a value into the path that it ends with, and what stands before. The path is empty if it has none.
func (s setting) splitPath(text string) (before, path string) {
	address, dir, hasDir := strings.Cut(text, "=")
	switch {
	case s.key == "values":
		return "", text
	case s.key == "repo" && hasDir:
		return address + "=", dir
	default:
		return text, ""
	}
}

// IsEmpty is true if there is no file, or if it says nothing.
func (f *File) IsEmpty() bool { return len(f.Flags)+len(f.Accept) == 0 }

// Dir is the directory from which the file's paths lead.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Spell returns a path of this run as the file would have it, and whether it is in the file's directory.
func (f *File) Spell(path string) (spelled string, isInside bool) {
	below, err := filepath.Rel(absolute(f.Dir()), absolute(path))
	if err != nil || !filepath.IsLocal(below) || path == files.StandardInput {
		return filepath.ToSlash(path), false
	}
	return filepath.ToSlash(below), true
}

func (f *File) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.Path, line, fmt.Errorf(format, args...))
}

// absolute leaves a path as it is if the working directory is gone. Nothing can be read from there anyway.
func absolute(path string) string {
	whole, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return whole
}
