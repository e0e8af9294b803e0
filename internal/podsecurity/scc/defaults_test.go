package scc_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/posture-operator/posture/internal/podsecurity/scc"
)

func TestDefaultsAreOpenShifts(t *testing.T) {
	theirs := defaultSCCs(t)
	if theirs == nil {
		t.Skip("POSTURE_SCC_VERDICTS is not set")
	}
	ours := map[string]string{}
	for _, scc := range Defaults() {
		ours[scc.Name] = asYAML(t, scc)
	}
	if len(ours) != len(theirs) {
		t.Errorf("there are %d, want %d", len(ours), len(theirs))
	}
	for _, scc := range theirs {
		scc.TypeMeta, scc.ObjectMeta = metav1.TypeMeta{}, metav1.ObjectMeta{Name: scc.Name}
		scc.Users, scc.Groups = nil, nil
		if want := asYAML(t, scc); ours[scc.Name] != want {
			t.Errorf("got\n%s\nwant\n%s", ours[scc.Name], want)
		}
	}
}
