//go:build !unix

package apply

import "io/fs"

// sharedInode knows no hard links here. A write to the second name of a file finds it changed, and undoes the run.
func sharedInode(fs.FileInfo) string { return "" }
