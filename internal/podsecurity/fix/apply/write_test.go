package apply

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/splice"
)

const before, after = "a: 1\n", "a: 1\nb: 2\n"

// threeEdits is a result that edits a.yaml and c.yaml, and makes b.yaml.
func threeEdits(t *testing.T) (*WithT, *Result) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	g.Expect(os.WriteFile("a.yaml", []byte(before), 0o600)).To(Succeed())
	g.Expect(os.WriteFile("c.yaml", []byte(before), 0o600)).To(Succeed())
	set, result := newFileSet(files.Input{Paths: []string{"."}}, true), &Result{}
	for _, name := range []string{"a.yaml", "b.yaml", "c.yaml"} {
		file := set.get(name)
		source, err := file.open()
		g.Expect(err).NotTo(HaveOccurred())
		file.edited, err = source.Apply([]splice.Edit{{Path: "/b", Value: "2"}})
		g.Expect(err).NotTo(HaveOccurred())
		result.Files = append(result.Files, file)
	}
	return g, result
}

// contents are those of the working directory and the temporary one, by name.
func contents(g *WithT) map[string]string {
	all := map[string]string{}
	for _, dir := range []string{".", os.TempDir()} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			g.Expect(err).NotTo(HaveOccurred())
			all[entry.Name()] = string(content)
		}
	}
	return all
}

// betweenWrites runs a function once b.yaml has been written. Write asks its context before each file.
type betweenWrites struct {
	context.Context

	run func() error
}

func (b betweenWrites) Err() error {
	if _, err := os.Stat("b.yaml"); err == nil {
		return b.run()
	}
	return nil
}

func save(name string) error { return os.WriteFile(name, []byte("mine\n"), 0o600) }

func TestAFileIsWrittenInPlace(t *testing.T) {
	g, result := threeEdits(t)
	g.Expect(os.Link("a.yaml", "link")).To(Succeed())
	g.Expect(result.Write(t.Context())).To(Succeed())
	g.Expect(contents(g)).To(Equal(map[string]string{"a.yaml": after, "link": after, "b.yaml": "b: 2\n", "c.yaml": after}))
}

func TestAFileIsWrittenWithoutATemporaryDirectory(t *testing.T) {
	g, result := threeEdits(t)
	g.Expect(os.Remove(os.TempDir())).To(Succeed())
	g.Expect(result.Write(t.Context())).To(Succeed())
	g.Expect(contents(g)).To(Equal(map[string]string{"a.yaml": after, "b.yaml": "b: 2\n", "c.yaml": after}))
}

func TestAFailureUndoesEveryWrite(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile     func() error
		message, a, c string
	}{
		"a file is saved before its turn": {
			func() error { return save("c.yaml") },
			"c.yaml cannot be written: it has changed since it was read (run fix again); no file was changed",
			before, "mine\n",
		},
		"a file is made read-only": {
			func() error { return os.Chmod("c.yaml", 0o400) }, "c.yaml cannot be written: it is read-only", before, before,
		},
		"the run is interrupted": {func() error { return context.Canceled }, "no file was changed", before, before},
		"but not a save that came after the write": {
			func() error { return errors.Join(save("a.yaml"), context.Canceled) },
			"a.yaml was edited, and cannot be put back: it has changed", "mine\n", before,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, result := threeEdits(t)
			g.Expect(result.Write(betweenWrites{t.Context(), c.meanwhile})).To(MatchError(ContainSubstring(c.message)))
			g.Expect(contents(g)).To(Equal(map[string]string{"a.yaml": c.a, "c.yaml": c.c}))
		})
	}
}

func TestABackupIsNeverReadAsAManifest(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	_, err := backUp("pod.yaml", []byte("apiVersion: v1\nkind: Pod\nmetadata: {name: p}\n"))
	g.Expect(err).NotTo(HaveOccurred())
	coverage, err := files.Read(t.Context(), files.Input{Paths: []string{dir}}, func(files.Object) error { return nil })
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(coverage.Files).To(Equal(files.FileCounts{Skipped: 1}))
	g.Expect(coverage.NotJudged).To(BeEmpty())
}
