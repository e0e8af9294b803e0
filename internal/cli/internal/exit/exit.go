// Package exit holds the exit codes, and the errors that carry them.
package exit

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/words"
)

// The exit codes, which docs/commands.md promises.
const (
	OK = 0
	// Failed means that there is no answer, and that standard output is empty.
	Failed = 1
	Usage  = 2
	// Findings and Unknown come with a whole answer.
	Findings    = 3
	Unknown     = 4
	Interrupted = 130
)

// Error is an error with an exit code of its own.
type Error struct {
	error

	Code int
}

// Errorf returns an error that ends the program with a code.
func Errorf(code int, format string, args ...any) error {
	return Error{fmt.Errorf(format, args...), code}
}

// IfNotJudged returns the error of a check that could not be made on all of the files, or nil.
func IfNotJudged(all []files.NotJudged) error {
	if len(all) == 0 {
		return nil
	}
	var files []string
	for _, n := range all {
		files = append(files, n.File)
	}
	const message = `unknown: %s could not be fully checked (see "Not judged"). Fix it, or skip it with --exclude.`
	return Errorf(Unknown, message, words.Some(words.SortedSet(files), 3))
}

// Describe puts an error in one line. The server's refusal says all of it, so what was being read is left out.
func Describe(err error) string {
	message := err.Error()
	_, refusal, found := strings.Cut(message, " is forbidden: ")
	if found && apierrors.IsForbidden(err) {
		message = "permission denied: " + refusal
	}
	return strings.Join(strings.Fields(message), " ")
}
