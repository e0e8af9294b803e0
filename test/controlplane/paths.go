package controlplane

import (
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

// ModuleDir is where a dependency's source is.
func ModuleDir(module string) (string, error) {
	return goCommand("list", "-m", "-f", "{{.Dir}}", module)
}

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = root(), &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
