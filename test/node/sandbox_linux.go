package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/posture-operator/posture/test/controlplane"
)

// insideVariable tells the second run of the program that it is in the sandbox.
const insideVariable = "POSTURE_SANDBOX"

// privateDirs are empty and in memory in the sandbox. Nothing else is writable there.
const privateDirs = "/run /var/lib /var/log"

// The sandbox's root is the host's, so a kubelet could set the host's vm.overcommit_memory and kernel.panic. Only the
// settings under net belong to the sandbox.
const prepareScript = `
mount -t proc proc /proc
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for dir in ` + privateDirs + `; do mount -t tmpfs tmpfs $dir; done
mkdir "$TMPDIR"
mount --make-rshared /
ip link set lo up
ip link add ` + bridge + ` type bridge
ip address add ` + Address + `/24 dev ` + bridge + `
ip link set ` + bridge + ` up
ip route add default dev ` + bridge + `
echo 1 >/proc/sys/net/ipv4/ip_forward
`

// Enter starts this program again in namespaces of its own, and exits with that run's code. It returns nil only in the
// second run. Whatever is started there reaches no other network, sees the host's files and settings read-only, has a
// TMPDIR in memory, and ends with the program. Call it first in TestMain.
func Enter() error {
	// Process 1 is the parent only in the sandbox, so a stray variable cannot have the host prepared.
	if os.Getenv(insideVariable) != "" && os.Getppid() == 1 {
		return prepare()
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
	for dir := range strings.FieldsSeq(privateDirs) {
		if strings.HasPrefix(controlplane.Path(), dir+"/") {
			return fmt.Errorf("the node has a %s of its own, which would hide the source tree: move it elsewhere", dir)
		}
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
	// The shell stays as process 1, to reap what containerd leaves to it.
	command := exec.Command("bash", append([]string{"-c", `"$@"; exit`, "sandbox", self}, os.Args[1:]...)...)
	command.Env = append(os.Environ(), insideVariable+"=1", "TMPDIR=/run/tmp")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	ids := []syscall.SysProcIDMap{{Size: 1 << 16}}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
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

func prepare() error {
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, readOnly); err != nil {
		return fmt.Errorf("making the host's files read-only in the sandbox, which needs Linux 5.12: %w", err)
	}
	if out, err := exec.Command("bash", "-ec", prepareScript).CombinedOutput(); err != nil {
		return fmt.Errorf("preparing the sandbox: %w: %s", err, out)
	}
	return nil
}
