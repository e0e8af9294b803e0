package tlsprofile

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestWhatHandingBackLeaves(t *testing.T) {
	addFix := func(s *scene) { s.ours().Spec.KubeletConfig = raw(`{"eventRecordQPS":5,"maxPods":500}`) }
	for _, test := range []struct {
		name, want string
		change     func(*scene)
	}{
		{"carried settings work without it", "Removed posture-worker;", func(*scene) {}},
		{"unless their MachineConfig is gone", `HandedBack posture-worker {"maxPods":500};`, func(s *scene) {
			s.worker().Spec.Configuration.Source = nil
		}},
		{"the profile's groups are ours", "Removed posture-worker;", func(s *scene) {
			s.ours().Spec.KubeletConfig = raw(`{"maxPods":500,"tlsCurvePreferences":[23]}`)
			s.ours().Labels[groupsLabel], s.ours().Labels[ownedLabelPrefix+"tlsCurvePreferences"] = groupsWritten, ""
		}},
		{"an added log level stays", `HandedBack posture-worker {"maxPods":500};`, func(s *scene) { s.ours().Spec.LogLevel = new(int32(4)) }},
		{"the source gets its own profile back", `HandedBack posture-worker Modern {"eventRecordQPS":5,"maxPods":500};`, func(s *scene) {
			addFix(s)
			s.Configs[1].Spec.TLSSecurityProfile = ofType("Modern")
		}},
		{"an edit that awaits its verdict is not carried", `HandedBack posture-worker {"eventRecordQPS":5,"maxPods":500};`, func(s *scene) {
			addFix(s)
			s.Configs[1].Spec.KubeletConfig, s.Configs[1].Generation = raw(`{"maxPods":1}`), 2
		}},
		{"a predecessor goes first", "Removed posture-worker.2;Removed posture-worker;", func(s *scene) {
			older := s.ours().DeepCopy()
			older.Name = "posture-worker.2"
			accept(s.ours(), "2")
			s.Configs = append(s.Configs, *older)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := carrying(`{"maxPods":500}`)
			s.worker().Spec.Configuration.Source = []corev1.ObjectReference{{Name: generatedPrefix("worker")}}
			s.policy().Spec.HandBack = true
			test.change(s)
			var got string
			for _, write := range s.Plan(s.policy(), s.now).Pools[0].Writes {
				got += fmt.Sprint(write.Action, " ", write.Object.Name)
				if spec := write.Object.Spec; !write.Deletes() {
					if spec.TLSSecurityProfile != nil {
						got += " " + string(spec.TLSSecurityProfile.Type)
					}
					got += " " + string(spec.KubeletConfig.Raw)
				}
				got += ";"
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
