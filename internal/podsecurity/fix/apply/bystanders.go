package apply

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
	"github.com/posture-operator/posture/internal/words"
)

// FindBystanders finds what else an edit would reach, though the user did not give it: the other kustomizations of the
// same Git repository, and a chart with each of the values files beside its own. One of them may choose an image or a
// user that the edit would stop. They are checked like any unit, but are never fixed or reported.
func (f *Fixer) FindBystanders(ctx context.Context, coverage *files.Coverage) error {
	for _, u := range f.units {
		f.linkFiles(u, u.fileNames())
		for _, file := range u.files {
			if coverage.Excludes(file.name) {
				file.refusal = fmt.Errorf("%s is excluded", file.Name)
			} else if err := coverage.Unchecked(file.name); err != nil && file.refusal == nil {
				file.refusal = err
			} else if u.Kind != files.Chart && u.fails() {
				f.files.refuseIfIgnored(file.File)
			}
		}
	}
	for _, u := range slices.Clone(f.units) {
		if err := f.addOtherValues(ctx, u); err != nil {
			return err
		}
	}
	mayEditSources := func(u *unit) bool { return u.Kind != files.Chart && u.fails() }
	if !slices.ContainsFunc(f.units, mayEditSources) {
		return nil
	}
	graph := kustomize.NewGraph(readIfRegular)
	around := f.files.kustomizationsAround()
	if err := f.addOutsideOverlays(ctx, graph, around); err != nil {
		return err
	}
	// One that failed to build or is excluded cannot show what an edit does to it. The overlays get patches instead.
	// The outermost come first, since a base may be unbuilt only because its overlay is.
	parts := func(path string) int { return len(graph.Load(filepath.Dir(path)).All()) }
	slices.SortStableFunc(around, func(a, b string) int { return cmp.Compare(parts(b), parts(a)) })
	for _, path := range around {
		for _, file := range f.sharedWithUnbuilt(graph, path) {
			file.refusal = fmt.Errorf("%s is also used by %s, which was not built and so cannot be checked",
				file.Name, f.files.withoutLinks("", filepath.Dir(path)))
		}
	}
	return nil
}

// sharedWithUnbuilt returns the editable files that a kustomization uses, unless it has been built.
func (f *Fixer) sharedWithUnbuilt(graph *kustomize.Graph, path string) []*File {
	isOverlay := func(u *unit) bool { return u.Kind == files.Kustomization }
	own := f.files.byPath[path]
	if own != nil && slices.ContainsFunc(own.readers, isOverlay) {
		return nil
	}
	var shared []*File
	for _, part := range graph.Load(filepath.Dir(path)).All() {
		for _, used := range part.Files {
			file := f.files.byPath[used]
			if file != nil && file.refusal == nil {
				shared = append(shared, file)
			}
		}
	}
	return shared
}

// addOutsideOverlays builds the kustomizations outside the given paths that use a file under them.
func (f *Fixer) addOutsideOverlays(ctx context.Context, graph *kustomize.Graph, around []string) error {
	input := files.Input{Workers: f.workers}
	for _, path := range around {
		if !f.files.isUnderRoots(path) && len(f.sharedWithUnbuilt(graph, path)) > 0 {
			input.Paths = append(input.Paths, f.files.withoutLinks("", path))
		}
	}
	known := len(f.units)
	_, err := files.Read(ctx, input, func(object files.Object) error {
		f.Add(object)
		return nil
	})
	for _, u := range f.units[known:] {
		f.linkFiles(u, u.Files)
		f.judgeBystander(u)
	}
	return err
}

// addOtherValues renders a chart with each values file beside the values.yaml that may be edited.
func (f *Fixer) addOtherValues(ctx context.Context, u *unit) error {
	if u.Kind != files.Chart || len(u.Values) > 0 || !u.fails() {
		return nil
	}
	entries, _ := os.ReadDir(u.Path) // The reader has just listed it, unless it is an archive.
	for _, entry := range entries {
		if entry.Name() == "values.yaml" || !valuesName.MatchString(entry.Name()) {
			continue
		}
		name := filepath.Join(u.Path, entry.Name())
		text, unreadable := readIfRegular(name)
		variant := *u.Unit
		variant.Values = []files.ValuesLayer{{File: name, Text: text}}
		objects, faults, err := variant.Read(ctx, f.workers)
		if err != nil {
			return err
		}
		if unreadable != nil || len(objects) == 0 && len(faults) > 0 {
			u.uncheckedValues = append(u.uncheckedValues, name)
			continue
		}
		bystander := &unit{Unit: &variant, workers: f.workers, objects: objects}
		f.units = append(f.units, bystander)
		f.linkFiles(bystander, u.fileNames())
		f.judgeBystander(bystander)
	}
	return nil
}

// judgeBystander holds its workloads to restricted, so that their plans allow every edit that is safe for them. A pod
// spec that cannot be read gets no plan, and so any change to it is rejected.
func (f *Fixer) judgeBystander(u *unit) {
	u.isBystander = true
	for i, object := range u.objects {
		kind := object.GroupVersionKind()
		content, err := object.Content()
		if err != nil || !podspecs.MayMakePods(kind.GroupKind()) {
			continue
		}
		named := podsecurity.ObjectOf(kind, content)
		named.Namespace = cmp.Or(object.Namespace, f.namespace)
		strictest := &standard{judge: f.judge, level: podsecurity.Restricted, sccs: f.sccs[named.Namespace]}
		found, _ := podspecs.Search(content)
		for _, spec := range found {
			judged := podsecurity.NewWorkloadAt(named, spec.Path, spec.Template)
			w := &workload{standard: strictest, judged: judged, unit: u, index: i}
			for _, blocker := range f.judge.Blockers(strictest.level, []podsecurity.Workload{judged}) {
				w.failures = blocker.Failures
			}
			u.workloads = append(u.workloads, w)
		}
	}
}

// warnOfUncheckedValues names the files beside an edited values.yaml with which the chart does not render. Such a file
// is no set of values, or is only one of several that go together.
func (u *unit) warnOfUncheckedValues() []string {
	isEditedValues := func(file namedFile) bool { return file.name == u.valuesFile() && file.edited.Changed() }
	if len(u.uncheckedValues) == 0 || !slices.ContainsFunc(u.files, isEditedValues) {
		return nil
	}
	const warning = "the edit of %s was not checked with %s, with which alone the chart does not render: " +
		"give all the files of a release with --values"
	return []string{fmt.Sprintf(warning, u.valuesFile(), words.Some(u.uncheckedValues, 3))}
}

var valuesName = regexp.MustCompile(`values.*\.ya?ml$`)

// readIfRegular does not wait for a pipe or a device that a kustomization names.
func readIfRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	if info.Size() > 1<<20 && !kustomize.IsFileName(filepath.Base(path)) {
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
		// What cannot be listed, the reader has named.
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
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
