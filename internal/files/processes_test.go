//go:build unix

package files_test

import (
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
)

func TestAProcessIsStartedOnlyToRender(t *testing.T) {
	g := NewWithT(t)
	// Any child that has run and ended adds to this count.
	pageFaultsOfChildren := func() int64 {
		var usage syscall.Rusage
		g.Expect(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)).To(Succeed())
		return usage.Minflt
	}
	all := tree{"a.yaml": pod("a"), "c/Chart.yaml": chartFile, "k/kustomization.yaml": "resources: [none.yaml]"}
	before := pageFaultsOfChildren()
	all.read(t, files.Input{Exclude: []string{"Chart.yaml"}})
	g.Expect(pageFaultsOfChildren()).To(Equal(before))
	all.read(t, files.Input{})
	g.Expect(pageFaultsOfChildren()).To(BeNumerically(">", before))
}
