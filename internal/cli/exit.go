package cli

import "fmt"

// The exit codes, which docs/commands.md promises.
const (
	exitOK = 0
	// exitFailed means that there is no answer, and that standard output is empty.
	exitFailed = 1
	exitUsage  = 2
	// exitFindings and exitUnknown come with a whole answer.
	exitFindings    = 3
	exitUnknown     = 4
	exitInterrupted = 130
)

// exitError is an error with an exit code of its own.
type exitError struct {
	error

	code int
}

func exitf(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}
