package files

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/files/fetch"
)

// Coverage says how much of the input has an answer.
type Coverage struct {
	NotJudged []NotJudged
	// Objects is how many were visited.
	Objects  int
	Files    FileCounts
	Warnings []string
	// Resolved says which versions the ranges and branches of fetched sources came to.
	Resolved []Resolved

	exclusions *exclusions
	listed     map[NotJudged]bool
	reach      *reach
}

// Resolved says which version a range, a branch or a tag came to.
type Resolved = fetch.Resolved

// FileCounts accounts for every file under the given paths.
type FileCounts struct {
	// Read are manifests, and the files of charts and kustomizations.
	Read int `json:"read"`
	// Skipped are no manifests.
	Skipped int `json:"skipped"`
	// Excluded are the files and directories that a pattern matched, and what an excluded chart or kustomization holds.
	Excluded int `json:"excluded"`
}

// Add lists something as not judged, unless its file is excluded. What several overlays share is listed once.
func (c *Coverage) Add(n NotJudged) {
	if !c.listed[n] && !c.exclusions.cover(n.File) {
		c.listed[n] = true
		c.NotJudged = append(c.NotJudged, n)
	}
}

// Excludes reports whether a file, or a directory above it, is left out by a pattern.
func (c *Coverage) Excludes(name string) bool { return c.exclusions.cover(name) }

// Sort puts what is not judged in the order of its places.
func (c *Coverage) Sort() {
	slices.SortStableFunc(c.NotJudged, func(a, b NotJudged) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}

// Of returns a copy that lists only what is not judged in one destination.
func (c *Coverage) Of(destination string) *Coverage {
	own := *c
	own.NotJudged, own.listed = []NotJudged{}, map[NotJudged]bool{}
	for _, n := range c.NotJudged {
		if n.Destination == destination {
			own.Add(n)
		}
	}
	return &own
}
