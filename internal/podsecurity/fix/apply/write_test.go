package apply

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/splice"
)

func TestNothingIsWrittenIfOneFileHasChanged(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	set, result := newFileSet(files.Input{Paths: []string{"."}}), Result{}
	for _, name := range []string{"a.yaml", "b.yaml"} {
		g.Expect(os.WriteFile(name, []byte("a: 1\n"), 0o600)).To(Succeed())
		file := set.get(name)
		source, err := file.open()
		g.Expect(err).NotTo(HaveOccurred())
		file.edited, err = source.Apply([]splice.Edit{{Path: "/b", Value: "2"}})
		g.Expect(err).NotTo(HaveOccurred())
		result.Files = append(result.Files, file)
	}

	g.Expect(os.WriteFile("b.yaml", []byte("a: 1 # mine\n"), 0o600)).To(Succeed())
	g.Expect(result.Write()).To(
		MatchError("b.yaml has changed since it was read, so no file was written: run fix again"),
	)
	g.Expect(os.ReadFile("a.yaml")).To(BeEquivalentTo("a: 1\n"))
	g.Expect(os.ReadFile("b.yaml")).To(BeEquivalentTo("a: 1 # mine\n"))
	g.Expect(os.ReadDir(".")).To(HaveLen(2))

	g.Expect(os.WriteFile("b.yaml", []byte("a: 1\n"), 0o600)).To(Succeed())
	g.Expect(result.Write()).To(Succeed())
	g.Expect(os.ReadFile("b.yaml")).To(BeEquivalentTo("a: 1\nb: 2\n"))
}
