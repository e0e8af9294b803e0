// Package realpath gives a file one name, whichever links lead to it.
package realpath

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Of returns the absolute path without links. If the path leads nowhere, it is only made absolute.
func Of(path string) (string, error) {
	// Links come first, since making a path absolute takes ".." for a step back in its text.
	resolved, linkErr := filepath.EvalSymlinks(path)
	if linkErr != nil {
		resolved = path
	}
	resolved, err := absolute(resolved)
	return resolved, cmp.Or(linkErr, err)
}

// absolute is filepath.Abs, but resolves the links in the working directory first, so that ".." leads where it
// really does.
func absolute(path string) (string, error) {
	// On Windows, \deploy and C:deploy are not absolute, but do not start from the working directory either.
	if filepath.VolumeName(path) != "" || strings.HasPrefix(path, string(filepath.Separator)) {
		return filepath.Abs(path)
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}
