package podsecurity_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/posture-operator/posture/internal/podsecurity"
)

func TestLatestIsTheServersVersion(t *testing.T) {
	for label, want := range map[string]string{"latest": "v1.30", "v1.34": "v1.30", "v1.24": "v1.24"} {
		if judge, err := (Server{Minor: 30}).Judge(label); err != nil || judge.Version() != want {
			t.Errorf("%s is judged at %s (%v), want %s", label, judge.Version(), err, want)
		}
	}
}

func TestKnownMinorIsThatOfTheChecks(t *testing.T) {
	requirements, err := os.ReadFile("../../go.mod")
	if want := fmt.Sprintf("k8s.io/pod-security-admission v0.%d.", KnownMinor); err != nil || !strings.Contains(string(requirements), want) {
		t.Errorf("go.mod does not require %s (%v)", want, err)
	}
}
