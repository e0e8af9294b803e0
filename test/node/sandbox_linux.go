package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// insideVariable tells the second run of the program that it is in the sandbox.
const insideVariable = "POSTURE_SANDBOX"

const prepareSandbox = `
mount --make-rprivate /
mount -t proc proc /proc
for dir in /run /var/lib /var/log; do mount -t tmpfs tmpfs $dir; done
mount --make-rshared /
ip link set lo up
ip link add ` + bridge + ` type bridge
ip address add ` + Address + `/24 dev ` + bridge + `
ip link set ` + bridge + ` up
ip route add default dev ` + bridge + `
echo 1 >/proc/sys/net/ipv4/ip_forward
`

// Enter starts this program again in user, mount, network and PID namespaces of its own, and exits with that run's
// code. It returns nil only in the second run. Whatever is started there reaches no network, leaves nothing in /run,
// /var or the temporary directory, and ends with the program. Call it first in TestMain.
func Enter() error {
	if os.Getenv(insideVariable) != "" {
		return nil
	}
	if err := checkHost(); err != nil {
		return err
	}
	code, err := runInSandbox()
	if err != nil {
		return fmt.Errorf("starting the sandbox: %w", err)
	}
	os.Exit(code)
	return nil
}

func checkHost() error {
	if os.Geteuid() != 0 {
		return errors.New("the node needs root, since its pods run as many users")
	}
	_, noPlugins := pluginDir()
	missing := []error{noPlugins}
	for _, program := range []string{"containerd", "ctr", "runc", "ip", "nft", "conntrack"} {
		_, err := exec.LookPath(program)
		missing = append(missing, err)
	}
	if err := errors.Join(missing...); err != nil {
		return fmt.Errorf("%w\nOn Debian, .ci/packages installs what the node needs", err)
	}
	return nil
}

func runInSandbox() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	temp, err := os.MkdirTemp("", "posture-node-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(temp)

	// The shell stays as process 1, to reap what containerd leaves to it.
	script := prepareSandbox + `"$@"; exit`
	command := exec.Command("bash", append([]string{"-ec", script, "sandbox", self}, os.Args[1:]...)...)
	command.Env = append(os.Environ(), insideVariable+"=1", "TMPDIR="+temp)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	ids := []syscall.SysProcIDMap{{Size: 1 << 16}}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true,
		Pdeathsig: syscall.SIGKILL,
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	runtime.LockOSThread() // Pdeathsig follows the thread.
	if err := command.Start(); err != nil {
		return 0, err
	}
	go func() {
		<-stop
		_ = command.Process.Kill() // The kernel ends the rest of the namespace with it.
	}()
	_ = command.Wait() // The exit code tells.
	return command.ProcessState.ExitCode(), nil
}
