//go:build !unix

package fixer

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}
