package cmdkit

import "fmt"

// The exit codes, which docs/commands.md promises.
const (
	ExitOK = 0
	// ExitFailed means that there is no answer, and that standard output is empty.
	ExitFailed = 1
	ExitUsage  = 2
	// ExitFindings and exitUnknown come with a whole answer.
	ExitFindings    = 3
	ExitUnknown     = 4
	ExitInterrupted = 130
)

// ExitError is an error with an exit code of its own.
type ExitError struct {
	error

	Code int
}

// Exitf returns an error that ends the program with a code.
func Exitf(code int, format string, args ...any) error {
	return ExitError{fmt.Errorf(format, args...), code}
}
