package files

import (
	"fmt"
	"strings"

	"github.com/posture-operator/posture/internal/fieldpath"
)

// NotJudged is a file, an object or a part of one that has no answer.
type NotJudged struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Kind and Name are empty for a file that could not be parsed.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

func notJudgedAt(at fieldpath.Position, reason string) NotJudged {
	return NotJudged{File: at.File, Line: max(at.Line, 1), Column: max(at.Column, 1), Reason: reason}
}

// Subject is the kind and the name.
func (n NotJudged) Subject() string { return strings.TrimSpace(n.Kind + " " + n.Name) }

func (n NotJudged) Error() string {
	if subject := n.Subject(); subject != "" {
		return fmt.Sprintf("%s:%d: %s: %s", n.File, n.Line, subject, n.Reason)
	}
	return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Reason)
}

// invalid is a fault in the input. It is an error in a file that the user named, and is not judged anywhere else.
type invalid struct {
	NotJudged

	// isSyntax means that the text is not YAML or JSON at all.
	isSyntax bool
	// isInText means that the place is in the text that was parsed, which may be the output of a template.
	isInText bool
}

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
