// Package compatibility_test holds today's code to what release 0.1.0 accepted, answered and stored, and to what
// 0.2.0 stored.
// testdata/README.md says how that was recorded.
package compatibility_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/suite"
)

var (
	ctx     = context.Background()
	cluster *controlplane.ControlPlane
)

func TestCompatibility(t *testing.T) { suite.Run(t, "Compatibility") }

var _ = Describe("A cluster that the release left behind", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		startControlPlane()
		goBackTo(releases[0], byHelm)
	})
	// All that follows runs under the CRDs and the rules that this upgrade leaves.
	Describe("when Helm upgrades it", helmUpgrade)
	Describe("under today's CRDs", releasedManifests)
	Describe("under today's commands", releasedCommands)
	Describe("under today's operator", upgradedOperator)
	Describe("at the default validities", renewedCertificate)
	Describe("with what 0.2.0 stored", secondRelease)
})

func readFile(name string) string {
	GinkgoHelper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func readObjects(name string) manifests.Objects {
	GinkgoHelper()
	objects, err := manifests.Parse(readFile(name))
	Expect(err).NotTo(HaveOccurred())
	Expect(objects).NotTo(BeEmpty())
	return objects
}

func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed(), text)
	return value
}

// missingLines returns the lines of a recorded file that are not among today's.
func missingLines(name string, today []string) (missing []string) {
	GinkgoHelper()
	present := map[string]bool{}
	for _, line := range today {
		present[line] = true
	}
	for line := range strings.SplitSeq(strings.TrimSpace(readFile(name)), "\n") {
		if !present[line] {
			missing = append(missing, line)
		}
	}
	return missing
}

func kubectl(line string) string {
	GinkgoHelper()
	out, err := cluster.Kubectl(ctx, strings.Fields(line)...)
	Expect(err).NotTo(HaveOccurred())
	return out
}
