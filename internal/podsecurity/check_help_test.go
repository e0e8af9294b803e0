package podsecurity_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/pod-security-admission/policy"

	"github.com/posture-operator/posture/internal/podsecurity"
)

func TestEveryCheckHasItsHelp(t *testing.T) {
	upstream, ours := map[policy.CheckID]string{}, map[policy.CheckID]string{}
	for _, check := range policy.DefaultChecks() {
		upstream[check.ID] = string(check.Level)
	}
	for _, help := range podsecurity.AllCheckHelp() {
		ours[help.ID] = string(help.Level)
	}
	NewWithT(t).Expect(ours).To(Equal(upstream))
}
