package files

// Coverage says how much of the input has an answer.
type Coverage struct {
	NotJudged []NotJudged
	// Objects is how many were visited.
	Objects  int
	Files    FileCounts
	Warnings []string

	exclusions *exclusions
	listed     map[NotJudged]bool
}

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
