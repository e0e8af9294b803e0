// Needy stands for programs that a security context can stop. It needs what its name says, fails without it, and
// otherwise listens on port 8080.
package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func main() {
	name := filepath.Base(os.Args[0])
	if err := need(name); err != nil {
		log.Fatal(err)
	}
	if name == "chown" || name == "helper" {
		return
	}
	listener, err := net.Listen("tcp", ":8080")
	for err == nil {
		_, err = listener.Accept()
	}
	log.Fatal(err)
}

func need(name string) error {
	switch name {
	case "dns":
		_, err := net.Listen("tcp", ":53")
		return err
	case "sudo", "helper":
		return syscall.Setuid(0)
	case "builder":
		return exec.Command("/helper").Run()
	case "chown":
		return os.Chown("/data", 101, 101)
	case "as":
		ids := fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
		if ids != os.Args[1] {
			return fmt.Errorf("it runs as %s", ids)
		}
	}
	return nil
}
