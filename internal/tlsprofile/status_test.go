package tlsprofile

import (
	"errors"
	"strings"
	"testing"
)

func TestOutcome(t *testing.T) {
	for _, test := range []struct {
		name, want string
		change     func(*scene)
	}{
		{"every machine has the profile", "Ready Synced Pool worker: Every machine has", func(*scene) {}},
		{"the pool that is furthest behind speaks", "Reconciling Pending Pool gpu: Waiting", func(s *scene) {
			s.addPool("gpu", map[string]string{"tls": "managed", "kind": "gpu"})
		}},
		{"no pool is selected", "Stalled NoPools", func(s *scene) { s.Pools = nil }},
		{"a name is no suite", "Stalled UnknownCipher", func(s *scene) { s.askForCustom("typo") }},
		{"a dry run that changes nothing", "Ready DryRun", func(s *scene) { s.policy().Spec.DryRun = true }},
		{"a dry run that would reboot", "Stalled DryRun", func(s *scene) { s.policy().Spec.DryRun = true; s.beforeThePolicy() }},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene()
			test.change(s)
			plan := s.Plan(s.policy(), s.now)
			o := plan.Outcome(s.policy())
			if got := o.Condition + " " + o.Reason + " " + o.Message; !strings.HasPrefix(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAPoolsReport(t *testing.T) {
	s := newScene()
	report, err := s.Report(s.worker(), MachineConfig{KubeletFile: &KubeletFile{Settings: Settings{MinVersion: tls10}}}, s.now)
	if err != nil || report.State != "Done" || report.Policy != "policy" || report.Present.MinVersion != tls10 || report.Wanted.MinVersion != tls12 {
		t.Errorf("got %+v and %v", report, err)
	}
	if report, _ := s.Report(s.addPool("master", nil), MachineConfig{}, s.now); report.State != "NoPolicy" {
		t.Errorf("a pool with no policy is %s", report.State)
	}
	s.worker().Err = errors.New("unread")
	if _, err := s.Report(s.worker(), MachineConfig{}, s.now); err == nil {
		t.Error("a pool whose MachineConfigs could not be read has a report")
	}
}
