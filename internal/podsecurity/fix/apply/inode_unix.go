//go:build unix

package apply

import (
	"fmt"
	"io/fs"
	"syscall"
)

// sharedInode is the same for all hard links to a file. It is empty for a file with one name.
func sharedInode(info fs.FileInfo) string {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink < 2 {
		return ""
	}
	return fmt.Sprint(stat.Dev, stat.Ino)
}
