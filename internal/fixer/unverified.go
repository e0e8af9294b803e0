package fixer

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/words"
)

// guardUnverified deals with the kustomizations that were not built, and so cannot show what an edit does to them.
//
// One under the given paths, which failed to build or is excluded, keeps the files that it uses from being edited: the
// other overlays get patches instead. For one elsewhere in the same Git repository, the files are only marked, since
// whoever names a base alone means it to be edited.
func (f *Fixer) guardUnverified() {
	if !slices.ContainsFunc(f.units, func(u *unit) bool { return u.Kind != files.Chart && u.fails() }) {
		return
	}
	graph := kustomize.NewGraph(readIfRegular)
	for _, path := range f.files.kustomizationsAround() {
		if built := f.files.byPath[path]; built != nil && slices.ContainsFunc(built.readers, func(u *unit) bool { return u.Kind == files.Kustomization }) {
			continue
		}
		name, isInside := f.files.withoutLinks("", filepath.Dir(path)), f.files.isUnderRoots(path)
		for _, part := range graph.Load(filepath.Dir(path)).All() {
			for _, used := range part.Files {
				switch file := f.files.byPath[used]; {
				case file == nil || file.refusal != nil:
				case isInside:
					file.refusal = fmt.Errorf("%s is also used by %s, which was not built and so cannot be checked", file.Name, name)
				default:
					file.outsideUsers = append(file.outsideUsers, name)
				}
			}
		}
	}
}

// warnOfOtherValues names the values files beside an edited values.yaml. They were not rendered, and one of them may
// choose an image or a user that the new defaults would stop.
func (u *unit) warnOfOtherValues() []string {
	if u.Kind != files.Chart || len(u.Values) > 0 {
		return nil
	}
	isEdited := slices.ContainsFunc(u.files, func(file namedFile) bool { return file.name == u.valuesFile() && file.edited.Changed() })
	if !isEdited {
		return nil
	}
	var others []string
	entries, _ := os.ReadDir(u.Path) // The reader has just listed it.
	for _, entry := range entries {
		if name := entry.Name(); name != "values.yaml" && valuesName.MatchString(name) {
			others = append(others, filepath.Join(u.Path, name))
		}
	}
	if len(others) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the edit of %s was not checked with %s: give such a file with --values, to have it checked and edited instead",
		u.valuesFile(), words.Some(others, 3))}
}

var valuesName = regexp.MustCompile(`values.*\.ya?ml$`)

// readIfRegular does not wait for a pipe or a device that a kustomization names.
func readIfRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !kustomize.IsFileName(filepath.Base(path)) && info.Size() > 1<<20 {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(path) //nolint:gosec // The user's kustomization names the file.
}

// kustomizationsAround lists those under the roots, and under the tops of the Git repositories that hold them.
func (s *fileSet) kustomizationsAround() []string {
	var tops []string
	for _, root := range s.roots {
		tops = append(tops, repositoryOf(root))
	}
	slices.Sort(tops)
	var found []string
	for _, top := range slices.Compact(tops) {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // What cannot be listed, the reader has named.
			if err == nil && entry.IsDir() && entry.Name() == ".git" {
				return fs.SkipDir
			}
			if err == nil && kustomize.IsFileName(entry.Name()) {
				resolved, _ := files.RealPath(path) // A link that leads nowhere uses no file.
				found = append(found, resolved)
			}
			return nil
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// repositoryOf returns the path itself if it is in none.
func repositoryOf(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return path
}
