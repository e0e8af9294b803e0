package gitops

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
)

// scan lists what Flux takes from a directory with no kustomization: the YAML files at any depth, and in place of
// those the directories that have one.
func (f *Follower) scan(source artifact, dir string) ([]string, error) {
	for _, included := range source.includes {
		if IsWithin(dir, filepath.Join(source.top, included.to())) {
			const cause = "another repository is included there: give that path a Kustomization of its own"
			return nil, &object.Gap{What: included.to(), Cause: cause}
		}
	}
	rules := f.ignoreRulesAbove(source, dir)
	var resources []string
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		below, _ := filepath.Rel(dir, path)
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if entry.IsDir() && !kustomize.HasFile(path) {
			rules.read(path)
			return source.checkFilled(path, below)
		}
		isYAML := filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml"
		if (entry.IsDir() || isYAML) && !rules.match(path, entry.IsDir()) {
			resources = append(resources, "./"+filepath.ToSlash(below))
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return resources, err
}

// checkFilled finds a submodule that is not checked out. Git makes no other empty directory.
func (a artifact) checkFilled(dir, name string) error {
	if !a.hasSubmodules {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		const cause = "it is an empty submodule: run git submodule update --init in a checkout"
		return &object.Gap{What: filepath.ToSlash(name), Cause: cause}
	}
	return err
}

// leavesOut reports whether a path holds files, and the source's artifact none of them.
func (f *Follower) leavesOut(source artifact, top string) bool {
	rules := f.ignoreRulesAbove(source, top)
	isLeftOut := false
	// What cannot be read is reported when it is rendered.
	_ = filepath.WalkDir(top, func(path string, entry os.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			rules.read(path)
		case rules.match(path, false):
			isLeftOut = true
		default:
			isLeftOut = false
			return fs.SkipAll
		}
		return nil
	})
	return isLeftOut
}

func leftOut(name string) error {
	return &object.Gap{What: name, Cause: "Flux cannot see it, since .sourceignore or its source's ignore leaves it out"}
}

// ignoreRules say which files a source leaves out.
type ignoreRules struct {
	// read adds those of a directory's .sourceignore.
	read  func(dir string)
	match func(path string, isDir bool) bool
}

func (f *Follower) ignoreRulesAbove(source artifact, dir string) ignoreRules {
	const separator = string(filepath.Separator)
	steps := func(path string) []string { return strings.Split(path, separator) }
	domain := steps(source.tree)
	own := sourceignore.ReadPatterns(strings.NewReader(source.ignore), domain)
	inFiles := own[:0:0]
	rules := ignoreRules{
		read: func(dir string) {
			raw, _ := f.ReadFile(filepath.Join(dir, sourceignore.IgnoreFile)) // Most directories have none.
			inFiles = append(inFiles, sourceignore.ReadPatterns(strings.NewReader(string(raw)), steps(dir))...)
		},
		match: func(path string, isDir bool) bool {
			patterns := slices.Concat(inFiles, own)
			// Any rule of the user's takes the place of all of Flux's.
			if len(patterns) == 0 {
				patterns = sourceignore.DefaultPatterns(domain)
			}
			return sourceignore.NewMatcher(append(sourceignore.VCSPatterns(domain), patterns...)).Match(steps(path), isDir)
		},
	}
	for depth := len(domain); depth < len(steps(dir)); depth++ {
		rules.read(strings.Join(steps(dir)[:depth], separator))
	}
	return rules
}
