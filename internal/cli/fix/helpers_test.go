package fix_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/cli"
)

// tree is files by their names.
type tree map[string]string

// enter writes the files to a new directory, and makes that the working directory.
func (files tree) enter(t *testing.T) *WithT {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "none")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	g := NewWithT(t)
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(name, []byte(content), 0o644)).To(Succeed())
	}
	return g
}

// onDisk reads the working directory's regular files.
func onDisk(t *testing.T) tree {
	files := tree{}
	NewWithT(t).Expect(filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		files[name] = string(content)
		return err
	})).To(Succeed())
	return files
}

// changedFrom lists the files on disk that are not as given.
func changedFrom(t *testing.T, before tree) []string {
	var names []string
	for name, content := range onDisk(t) {
		was, existed := before[name]
		if !existed || was != content {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

type result struct {
	out, err string
	code     int
}

func postureWithInput(t *testing.T, input, line string) result {
	var out, err strings.Builder
	code := cli.Execute(
		t.Context(), strings.Fields("posture "+line),
		cli.Streams{In: strings.NewReader(input), Out: &out, ErrOut: &err},
	)
	return result{out.String(), err.String(), code}
}

func posture(t *testing.T, line string) result { return postureWithInput(t, "", line) }

type entry struct {
	File, Name, Container, Field, Cause, Reason, ChartValue string
	Notes                                                   []string
	Line                                                    int
}

type answer struct{ Changes, Left, NotJudged []entry }

// fixAndApply runs fix, gives its diff to git apply, and returns the answer. It checks what holds for every run: that
// report agrees with the exit code, and that a second run changes nothing.
func fixAndApply(t *testing.T, paths, flags string) answer {
	t.Helper()
	g, line := NewWithT(t), " "+paths+" --level restricted "
	var a answer
	asJSON := posture(t, "fix"+line+flags+" -o json")
	g.Expect(json.Unmarshal([]byte(asJSON.out), &a)).To(Succeed(), asJSON.err)
	first := posture(t, "fix"+line+flags)
	t.Log(first.out, first.err)
	if first.out != "" {
		git := exec.Command("git", "apply", "--whitespace=nowarn")
		git.Stdin, git.Env = strings.NewReader(first.out), []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := git.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(out))
	}
	g.Expect(posture(t, "report"+line+"--fail-on blockers").code).To(Equal(first.code))
	second := posture(t, "fix"+line+flags)
	g.Expect(second.out).To(BeEmpty())
	g.Expect(second.code).To(Equal(first.code))
	return a
}

const assume = "--assume-non-root"

// deployment is in block style. Its pod spec is indented by six.
func deployment(name, spec string) string {
	return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ` + name + `
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:` + strings.ReplaceAll("\n"+spec, "\n", "\n      ") + "\n"
}

const bare = "containers:\n- name: app\n  image: app:1"
