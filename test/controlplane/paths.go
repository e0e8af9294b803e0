package controlplane

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var root = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "PROJECT")); missing == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	panic("run this from inside posture's source tree")
})

// Path joins elements to the top of the source tree.
func Path(elements ...string) string { return filepath.Join(append([]string{root()}, elements...)...) }

// Program finds a program in KUBEBUILDER_ASSETS, else where the Makefile installs it.
func Program(name string) (string, error) {
	// go test cannot see which of our files a program reads, so it must not reuse the result of a test that runs one. It
	// reuses none that read a variable which has since changed, and `make test` gives this one a new value each time.
	_ = os.Getenv("TEST_RUN")
	return SelfContainedProgram(name)
}

// SelfContainedProgram is Program for one that reads nothing but what its test has made.
func SelfContainedProgram(name string) (string, error) {
	for _, dir := range []string{os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("TOOLS"), Path("bin", "tools")} {
		if dir == "" {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is in neither KUBEBUILDER_ASSETS nor bin/tools: run test/install-tools.sh %[1]s", name)
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("POSTURE_BIN"); path != "" {
		return path, nil
	}
	path := Path("bin", "test", "posture")
	_, err := goCommand("build", "-ldflags", "-s -w", "-o", path, ".")
	return path, err
})

// Binary is the posture program that POSTURE_BIN names, else one that it builds from the source tree.
func Binary() (string, error) { return binary() }

// ModuleDir is where a dependency's source is. One that is not in go.mod is given as path@version, and is downloaded to
// the module cache if it is not there yet.
func ModuleDir(module string) (string, error) {
	if !strings.Contains(module, "@") {
		return goCommand("list", "-m", "-f", "{{.Dir}}", module)
	}
	// Outside the source tree, so that go.sum stays as it is.
	out, err := goCommand("-C", "/", "mod", "download", "-json", module)
	if err != nil {
		return "", err
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal([]byte(out), &downloaded)
	return downloaded.Dir, err
}

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = root(), &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w: %s%s", strings.Join(args, " "), err, &stderr, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// RaceOptions go into the environment of a command. With them, a build with the race detector stops at the first race,
// whatever exit code it would have had, and does not sleep before it exits.
const RaceOptions = "GORACE=halt_on_error=1 atexit_sleep_ms=0"
