package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/posture-operator/posture/internal/files/realpath"
)

// file is one of the files under the given paths.
type file struct {
	// name is how answers name it. real has no link in it, and tells whether two names mean one file.
	name, real string
	// isNamed means that the user gave this very file, and isTop that they gave it or its directory.
	isNamed, isTop bool
	isExcluded     bool
	// problem is why it cannot be read, if that is known already.
	problem error
}

// StandardInput is the name that it has in answers.
const StandardInput = "standard input"

// RealPath is realpath.Of, with an error that does not repeat the path.
func RealPath(path string) (string, error) {
	resolved, err := realpath.Of(path)
	return resolved, Cause(err)
}

func isWithin(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

// walker lists the files under the given paths, each once.
type walker struct {
	coverage *Coverage
	files    []file
	// index finds a file by its real path.
	index map[string]int
	// directories are the real paths of those that were given.
	directories []string
	links       []file
}

func walk(paths []string, coverage *Coverage) ([]file, error) {
	w := walker{coverage: coverage, index: map[string]int{}}
	for _, path := range paths {
		if path == "-" {
			w.add(file{name: StandardInput, real: "-", isNamed: true})
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, Cause(err))
		}
		resolved, err := RealPath(path)
		if err != nil {
			resolved = path // It is a pipe, as the shell makes of <(command).
		}
		if !info.IsDir() {
			w.add(file{
				name: path, real: resolved, isNamed: true, isTop: true, isExcluded: coverage.exclusions.match(path),
			})
			continue
		}
		w.directories = append(w.directories, resolved)
		// The shell may have made several paths of a star. With one path, a pattern can only mean what is below it.
		if len(paths) > 1 && coverage.exclusions.match(path) {
			coverage.Files.Excluded++
			continue
		}
		if err := w.directory(path, resolved, true); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	// Links come last, so that a file is known by its own name.
	for _, link := range w.links {
		w.follow(link)
	}
	return w.files, nil
}

func (w *walker) add(f file) {
	if i, isKnown := w.index[f.real]; isKnown {
		w.files[i].isNamed = w.files[i].isNamed || f.isNamed
		w.files[i].isTop = w.files[i].isTop || f.isTop
		return
	}
	w.index[f.real] = len(w.files)
	w.files = append(w.files, f)
}

func (w *walker) directory(name, resolved string, isTop bool) error {
	children, err := os.ReadDir(resolved)
	for _, child := range children {
		f := file{name: filepath.Join(name, child.Name()), real: filepath.Join(resolved, child.Name()), isTop: isTop}
		f.isExcluded = w.coverage.exclusions.match(f.name)
		isLink := child.Type()&fs.ModeSymlink != 0
		switch {
		case f.isExcluded && (child.IsDir() || isLink):
			w.coverage.Files.Excluded++
		case child.IsDir() && slices.Contains([]string{".git", ".hg", ".svn", ".jj"}, child.Name()):
			w.coverage.Files.Skipped++
		case child.IsDir():
			f.problem = w.directory(f.name, f.real, false)
			if f.problem != nil {
				w.add(f)
			}
		case isLink && !isKustomizationFile(f.name) && !isChartFile(f.name):
			w.links = append(w.links, f)
		default:
			w.add(f)
		}
	}
	return Cause(err)
}

func (w *walker) follow(link file) {
	target, err := RealPath(link.real)
	info, _ := os.Stat(target)
	switch {
	case err != nil || info == nil:
		// Reading it gives the error, if its name is that of a manifest.
	case !info.IsDir():
		i, isKnown := w.index[target]
		if isKnown && hasManifestName(link.name) && !hasManifestName(w.files[i].name) {
			w.files[i].name = link.name
		}
		link.real = target
	case slices.ContainsFunc(w.directories, func(dir string) bool { return isWithin(dir, target) }):
		return
	default:
		link.problem = errLinkToOutside
		link.real = target
	}
	w.add(link)
}

var errLinkToOutside = errors.New("it is a link to a directory outside the given paths: give that one with -f too")
