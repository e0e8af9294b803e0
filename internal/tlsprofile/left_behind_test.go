package tlsprofile

import (
	"fmt"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
)

func TestWhenAnObjectThatIsLeftBehindIsStale(t *testing.T) {
	source := func(s *scene) *mcfgv1.KubeletConfig { return &s.Configs[1] }
	edit := func(settings string) func(*scene) {
		return func(s *scene) { source(s).Spec.KubeletConfig = raw(settings) }
	}
	for _, test := range []struct {
		name, want string
		change     func(*scene)
	}{
		{"what others have added is no difference", "Harmless [] It outranks KubeletConfig other", func(*scene) {}},
		{"an edited setting is one", "Stale [maxPods]", edit(`{"maxPods":600}`)},
		{"so is a new one", "Stale [evictionHard.memory.available]", edit(`{"maxPods":500,"evictionHard":{"memory.available":"1Gi"}}`)},
		{"and a removed one", "Stale [maxPods]", edit(`{}`)},
		{"and one that collides with an addition", "Stale [eventRecordQPS]", edit(`{"maxPods":500,"eventRecordQPS":9}`)},
		{"and a raw TLS key", "Stale [tlsMinVersion]", edit(`{"maxPods":500,"tlsMinVersion":"VersionTLS13"}`)},
		{"and another profile", "Stale [tlsSecurityProfile]", func(s *scene) { source(s).Spec.TLSSecurityProfile = ofType("Modern") }},
		{"but not the same profile", "Harmless", func(s *scene) { source(s).Spec.TLSSecurityProfile = ofType("Intermediate") }},
		{"nor a log level, which has a file of its own", "Harmless", func(s *scene) { source(s).Spec.LogLevel = new(int32(4)) }},
		{"unless ours has another", "Stale [logLevel]", func(s *scene) {
			source(s).Spec.LogLevel, s.ours().Spec.LogLevel = new(int32(4)), new(int32(2))
		}},
		{"a deleted source lives on in it", "Stale [maxPods] It still carries", func(s *scene) { s.Configs = s.Configs[:1] }},
		{"an edit that awaits its verdict is none yet", "Harmless", func(s *scene) { edit(`{}`)(s); source(s).Generation++ }},
		{"one that outranks ours loses nothing", "Harmless [] KubeletConfig other outranks it", func(s *scene) {
			edit(`{}`)(s)
			accept(source(s), "2")
		}},
		{"a pool that has lost its label is named", "no longer matches the pool", func(s *scene) { s.worker().Labels = nil }},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := carrying(`{"maxPods":500}`)
			s.ours().Spec.KubeletConfig = raw(`{"eventRecordQPS":5,"maxPods":500}`)
			if left := s.LeftBehind(); len(left) > 0 {
				t.Fatalf("an object with a policy is left behind: %+v", left)
			}
			s.Policies = nil
			test.change(s)
			left := s.LeftBehind()[0]
			got := fmt.Sprintln(left.State, left.StaleSettings, left.Message)
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
