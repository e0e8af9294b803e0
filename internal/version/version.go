// Package version says which build of posture this is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the Makefile through the linker.
var release string

// String is the release, else the module version that `go install` recorded, else "devel".
func String() string {
	if release != "" {
		return "v" + strings.TrimPrefix(release, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
