package controlplane

import "syscall"

// ownGroup is here because pre-commit builds every package of the module, on Windows too.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
