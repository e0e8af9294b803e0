package object

import (
	"errors"
	"fmt"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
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
	// Cause is what it shares with others, and says what to do about them all. It may be the end of the reason.
	Cause string `json:"-"`
	// NeedsFetch says that --fetch would bring what is missing.
	NeedsFetch bool `json:"-"`
	// IsUnseen says that the object is sound, but of a kind whose pods, if it makes any, cannot be seen.
	IsUnseen bool `json:"-"`
	Deployment
}

// NotJudgedAt says that what is at a position has no answer.
func NotJudgedAt(at fieldpath.Position, reason string) NotJudged {
	return NotJudged{File: at.File, Line: max(at.Line, 1), Column: max(at.Column, 1), Reason: reason}
}

// Gap is something that the files lack. Its cause is the same words for every gap of its kind, so that they can be
// listed together.
type Gap struct {
	What, Cause string
	NeedsFetch  bool
}

func (g *Gap) Error() string { return g.What + ": " + g.Cause }

// Because returns the entry with the cause of an error, if that is a Gap.
func (n NotJudged) Because(err error) NotJudged {
	if gap, ok := errors.AsType[*Gap](err); ok {
		n.Cause, n.NeedsFetch = gap.Cause, gap.NeedsFetch
	}
	return n
}

// Subject is the kind and the name.
func (n NotJudged) Subject() string { return strings.TrimSpace(n.Kind + " " + n.Name) }

func (n NotJudged) Error() string {
	subject := n.Subject()
	if subject != "" {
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

// AsNotJudged returns what an error says about the input. It returns false for an error of any other kind.
func AsNotJudged(err error) (NotJudged, bool) {
	if fault, ok := errors.AsType[stray](err); ok {
		return fault.invalid().NotJudged, true
	}
	if fault, ok := errors.AsType[invalid](err); ok {
		return fault.NotJudged, true
	}
	return errors.AsType[NotJudged](err)
}

// IsStray reports whether a fault is only that a value is no Kubernetes object.
func IsStray(err error) bool {
	_, ok := errors.AsType[stray](err)
	return ok
}

// IsSyntaxError reports whether a fault is that the text is not YAML or JSON at all.
func IsSyntaxError(err error) bool {
	fault, _ := errors.AsType[invalid](err)
	return fault.isSyntax
}

// AsFaultInText returns a fault whose place is in the text that was parsed, which may be the output of a template.
func AsFaultInText(err error) (NotJudged, bool) {
	fault, _ := errors.AsType[invalid](err)
	return fault.NotJudged, fault.isInText
}
