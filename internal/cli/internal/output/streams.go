package output

import (
	"fmt"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// Streams are a command's standard input, output and error.
type Streams = genericiooptions.IOStreams

// Warn writes a line that is no part of the answer.
func Warn(streams Streams, warnings ...string) {
	for _, warning := range warnings {
		_, _ = fmt.Fprintln(streams.ErrOut, "warning:", Safe(warning))
	}
}
