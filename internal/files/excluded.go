package files

// Excludes reports whether a file, or a directory above it, is left out by a pattern.
func (c *Coverage) Excludes(name string) bool { return c.exclusions.cover(name) }
