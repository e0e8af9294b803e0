//go:build unix

package controlplane

import "syscall"

// ownGroup keeps Ctrl-C from a program, so that it is stopped in order by whoever started it.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
