package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// exclusions are the patterns of --exclude. One matches a path as answers name it, or from a given directory on. With
// no slash, it matches a name at any depth.
type exclusions struct {
	patterns []string
	// roots are the given paths.
	roots []string
	// from is Input.ExcludeFrom.
	from string
	// used holds the patterns that have matched.
	used sync.Map
}

// CheckPattern returns an error for a malformed pattern.
func CheckPattern(pattern string) error {
	if strings.TrimSpace(pattern) == "" || !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
		return fmt.Errorf("%q is no pattern: write one such as vendor, '*.json' or 'charts/**/tests'", pattern)
	}
	return nil
}

// match reports whether a pattern matches this very path.
func (e *exclusions) match(path string) bool {
	if len(e.patterns) == 0 {
		return false
	}
	spellings := []string{filepath.Clean(path), filepath.Base(path)}
	for _, root := range e.roots {
		below, err := filepath.Rel(root, path)
		if err == nil && filepath.IsLocal(below) && below != "." {
			spellings = append(spellings, below)
		}
	}
	if e.from != "" {
		whole, _ := filepath.Abs(path) // Without one, Rel fails.
		if below, err := filepath.Rel(e.from, whole); err == nil && filepath.IsLocal(below) {
			spellings = append(spellings, below)
		}
	}
	matched := false
	for _, pattern := range e.patterns {
		cleaned := filepath.ToSlash(filepath.Clean(pattern))
		if slices.ContainsFunc(spellings, func(spelling string) bool {
			// A file whose name holds brackets can be given as it is.
			spelling = filepath.ToSlash(spelling)
			return spelling != "." && (spelling == cleaned || doublestar.MatchUnvalidated(cleaned, spelling))
		}) {
			e.used.Store(pattern, true)
			matched = true
		}
	}
	return matched
}

// cover reports whether a pattern matches a file, or one of its directories up to the given path.
func (e *exclusions) cover(file string) bool {
	if len(e.patterns) == 0 {
		return false
	}
	for path := filepath.Clean(file); path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.ContainsFunc(e.roots, func(root string) bool { return filepath.Clean(root) == path }) {
			return path == filepath.Clean(file) && e.match(path)
		}
		if e.match(path) {
			return true
		}
	}
	return false
}

func (e *exclusions) warnings() []string {
	var warnings []string
	for _, pattern := range e.patterns {
		if _, isUsed := e.used.Load(pattern); !isUsed {
			warnings = append(warnings, fmt.Sprintf("--exclude %s matches nothing", pattern))
		}
	}
	return warnings
}
