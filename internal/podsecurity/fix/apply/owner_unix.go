//go:build unix

package apply

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters when root, as in a container, edits a user's files.
func keepOwner(file *os.File, original fs.FileInfo) {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		// Others may not give files away, and become the owner as in any editor.
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
