package fieldpath

import "strings"

// Holds reports whether another path is this one, or is below it.
func (p Path) Holds(other Path) bool {
	return p == other || strings.HasPrefix(string(other), string(p)+"/")
}
