package fleet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/words"
)

// answer is what the command came to in one cluster.
type answer struct {
	Context string
	// Message says why there is no answer, or which check failed or could not be made.
	Message string
	Summary Summary

	// code is the exit code that the command would have had by itself.
	code int
	// text and warnings are its standard output and error.
	text     []byte
	warnings string
}

func newAnswer(name string, err error) answer {
	if err == nil {
		return answer{Context: name}
	}
	if coded, ok := errors.AsType[exit.Error](err); ok {
		return answer{Context: name, Message: err.Error(), code: coded.Code}
	}
	return answer{Context: name, Message: exit.Describe(err), code: exit.Failed}
}

// IsMissing reports whether the cluster gave no answer at all.
func (a answer) IsMissing() bool { return a.code == exit.Failed }

// Result is the outcome in a word or two.
func (a answer) Result() string {
	switch a.code {
	case exit.OK:
		return "answered"
	case exit.Findings:
		return "failed"
	case exit.Unknown:
		return "unknown"
	default:
		return "no answer"
	}
}

// Reason is the message without the result that it starts with.
func (a answer) Reason() string { return strings.TrimPrefix(a.Message, a.Result()+": ") }

// answers has one for each context.
type answers []answer

func (all answers) contextsWith(code int) []string {
	var names []string
	for _, a := range all {
		if a.code == code {
			names = append(names, a.Context)
		}
	}
	return names
}

// Missing returns the contexts that gave no answer.
func (all answers) Missing() []string { return all.contextsWith(exit.Failed) }

// Tally says how many answered.
func (all answers) Tally() string {
	return fmt.Sprintf("%d of %s answered.", len(all)-len(all.Missing()), words.Count(len(all), "cluster"))
}

// writeRemarks writes what each command would have written to standard error, after its context.
func (all answers) writeRemarks(w io.Writer) {
	for _, a := range all {
		remarks := strings.FieldsFunc(a.warnings, func(r rune) bool { return r == '\n' })
		if a.code != exit.OK {
			remarks = append(remarks, a.Result()+": "+a.Reason())
		}
		for _, remark := range remarks {
			_, _ = fmt.Fprintln(w, output.Safe(a.Context+": "+remark))
		}
	}
}

// verdict lets a check that failed win over one that could not be made.
func (all answers) verdict() error {
	var parts []string
	add := func(what string, names []string) {
		if len(names) > 0 {
			parts = append(parts, what+" "+words.Some(names, 5))
		}
	}
	failed := all.contextsWith(exit.Findings)
	add("a check failed in", failed)
	add("no answer from", all.Missing())
	add("not everything could be checked in", all.contextsWith(exit.Unknown))
	switch {
	case len(failed) > 0:
		return exit.Errorf(exit.Findings, "failed: %s", strings.Join(parts, "; "))
	case len(parts) > 0:
		return exit.Errorf(exit.Unknown, "unknown: %s", strings.Join(parts, "; "))
	default:
		return nil
	}
}
