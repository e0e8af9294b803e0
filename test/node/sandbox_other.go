//go:build !linux

package node

import "errors"

// Enter fails: the sandbox is made of Linux namespaces.
func Enter() error { return errors.New("the node runs only on Linux") }
