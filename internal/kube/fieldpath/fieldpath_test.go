package fieldpath_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

func TestAKeyStaysOneStepWhateverItHolds(t *testing.T) {
	g := NewWithT(t)
	path := fieldpath.New("spec", "steps").Index(2).Child("annotations", "example.com/a~1")
	g.Expect(path.Steps()).To(Equal([]string{"spec", "steps", "2", "annotations", "example.com/a~1"}))
	g.Expect(path.String()).To(Equal("spec.steps[2].annotations[example.com/a~1]"))
	g.Expect(path.Parent().String()).To(Equal("spec.steps[2].annotations"))
	g.Expect(fieldpath.New("spec").Parent().Parent().Steps()).To(BeEmpty())
}
