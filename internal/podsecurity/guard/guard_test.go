package guard

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/pod-security-admission/policy"

	"github.com/posture-operator/posture/internal/podsecurity"
)

func TestEveryVersionOfEveryCheckInTheLibraryHasItsExpression(t *testing.T) {
	inLibrary, written := map[podsecurity.CheckID][]int{}, map[podsecurity.CheckID][]int{}
	for _, check := range policy.DefaultChecks() {
		for _, version := range check.Versions {
			inLibrary[check.ID] = append(inLibrary[check.ID], version.MinimumVersion.Minor())
		}
	}
	for id, check := range checks {
		for _, rule := range check.rules {
			written[id] = append(written[id], rule.since)
		}
	}
	NewWithT(t).Expect(written).To(Equal(inLibrary), "write the new rule in checks.go")
}

func TestAGuardIsReadBackFromValidLabels(t *testing.T) {
	g := NewWithT(t)
	long := podsecurity.Images{"*/_s__n/" + strings.Repeat("/", 90), "a.b/c@sha256:" + strings.Repeat("0", 64), "any"}
	written := &Guard{
		Level: podsecurity.Baseline, Version: "v1.30",
		Allowances: podsecurity.Allowances{
			"a.b":                    {"hostPorts": {"*"}, "capabilities_baseline": long},
			strings.Repeat("n", 227): {"privileged": {"any"}},
		},
		ExemptUsers: []string{"https://idp#Ann_1@example.com", "system:admin"}, ExemptClasses: []string{"kata"},
	}
	labels := written.Labels()
	g.Expect(validation.ValidateLabels(labels, nil)).To(BeEmpty())
	g.Expect(slices.Collect(maps.Keys(labels))).To(HaveEach(Satisfy(IsLabel)))
	g.Expect(Of(labels)).To(Equal(written))
	g.Expect(written.Patch(labels)).To(BeEmpty())
}

func TestAPatchRemovesOnlyTheGuardsOtherLabels(t *testing.T) {
	g := NewWithT(t)
	present := map[string]string{"team": "a", "x.guard.posture-operator.io/privileged": "any"}
	g.Expect(Of(present)).To(BeNil())
	g.Expect((&Guard{Level: podsecurity.Restricted, Version: "v1.34"}).Patch(present)).To(Equal(map[string]*string{
		Label: new("restricted.v1.34"), "x.guard.posture-operator.io/privileged": nil,
	}))
}

func TestTooManyImagesAreRefused(t *testing.T) {
	g := NewWithT(t)
	fitting := strings.Repeat("i", maxParts*partLength)
	g.Expect(CheckSize(podsecurity.Allowances{"a": {"privileged": {fitting}}})).To(Succeed())
	g.Expect(CheckSize(podsecurity.Allowances{"a": {"privileged": {fitting, "i"}}})).
		To(MatchError(ContainSubstring("account a has 2 images for privileged")))
}
