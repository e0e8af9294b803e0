package tlsprofile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// scene is a cluster whose one pool has the content of its one policy on every machine.
type scene struct {
	Cluster

	now time.Time
}

func (s *scene) policy() *v1alpha1.TLSProfilePolicy { return &s.Policies[0] }
func (s *scene) worker() *Pool                      { return &s.Pools[0] }
func (s *scene) ours() *mcfgv1.KubeletConfig        { return &s.Configs[0] }
func (s *scene) record() *v1alpha1.PoolRecord       { return &s.policy().Status.Records[0] }

func accept(object *mcfgv1.KubeletConfig, suffix string) {
	object.Generation, object.Annotations = 1, map[string]string{suffixAnnotation: suffix}
	object.Status = mcfgv1.KubeletConfigStatus{ObservedGeneration: 1, Conditions: []mcfgv1.KubeletConfigCondition{{Type: "Success"}}}
}

func newScene() *scene {
	s := &scene{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.Policies = []v1alpha1.TLSProfilePolicy{{ObjectMeta: metav1.ObjectMeta{Name: "policy", UID: "policy"}, Spec: v1alpha1.TLSProfilePolicySpec{
		MachineConfigPoolSelector: metav1.LabelSelector{MatchLabels: map[string]string{"tls": "managed"}},
		TLSSecurityProfile:        &v1alpha1.TLSSecurityProfile{Type: "Intermediate"},
	}}}
	s.addPool("worker", map[string]string{"tls": "managed", poolLabelPrefix + "worker": ""})
	plan := s.Plan(s.policy(), s.now)
	s.Configs = []mcfgv1.KubeletConfig{*plan.Pools[0].Writes[0].Object}
	accept(s.ours(), "")
	file := KubeletFile{Settings: plan.Profile.Kubelet, Digest: "ours"}
	s.worker().Generated, s.worker().Rendered = new(file), new(file)
	s.policy().Status.Records = []v1alpha1.PoolRecord{s.Plan(s.policy(), s.now).Pools[0].Record}
	return s
}

func (s *scene) addPool(name string, labels map[string]string) *Pool {
	var pool Pool
	pool.Name, pool.Labels = name, labels
	pool.Status = mcfgv1.MachineConfigPoolStatus{MachineCount: 3, UpdatedMachineCount: 3,
		Conditions: []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolUpdated, Status: corev1.ConditionTrue}}}
	s.Pools = append(s.Pools, pool)
	return &s.Pools[len(s.Pools)-1]
}

// addOther adds an object that the Machine Config Operator has not seen yet.
func (s *scene) addOther() *mcfgv1.KubeletConfig {
	s.Configs = append(s.Configs, mcfgv1.KubeletConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "other", Generation: 1, CreationTimestamp: metav1.NewTime(s.now)},
		Spec: mcfgv1.KubeletConfigSpec{
			MachineConfigPoolSelector: &metav1.LabelSelector{MatchLabels: map[string]string{poolLabelPrefix + "worker": ""}},
			KubeletConfig:             &runtime.RawExtension{Raw: []byte(`{"maxPods":500}`)},
		},
	})
	return &s.Configs[len(s.Configs)-1]
}

func (s *scene) addSetAside() *mcfgv1.KubeletConfig {
	object := s.ours().DeepCopy()
	object.Name, object.Spec.MachineConfigPoolSelector.MatchLabels = "posture-worker.2", map[string]string{setAsideLabel: "true"}
	s.Configs = append(s.Configs, *object)
	return &s.Configs[len(s.Configs)-1]
}

// stripLabels leaves only managedFields to say whose our object is.
func (s *scene) stripLabels() {
	s.ours().Labels = nil
	s.ours().ManagedFields = append(s.ours().ManagedFields, metav1.ManagedFieldsEntry{
		Manager: managerName, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:tlsSecurityProfile":{}}}`),
	})
}

func (s *scene) startRollout() {
	s.worker().Spec.Configuration.Name, s.worker().Status.UpdatedMachineCount, s.worker().Status.Conditions = "next", 1, nil
}

func (s *scene) askForCustom(ciphers ...string) {
	s.policy().Spec.TLSSecurityProfile = &v1alpha1.TLSSecurityProfile{
		Type: "Custom", Custom: &v1alpha1.CustomTLSProfile{MinTLSVersion: tls12, Ciphers: ciphers},
	}
}

// useCustom changes the policy and our object, and leaves the MachineConfigs as they were.
func (s *scene) useCustom(ciphers ...string) {
	s.askForCustom(ciphers...)
	s.ours().Spec.TLSSecurityProfile = Custom(tls12, ciphers...)
}

func (s *scene) orphan() { delete(s.ours().Labels, policyLabel) }

func (s *scene) beforeThePolicy() { s.Configs, s.policy().Status.Records = nil, nil }

func (s *scene) editOursAfterThreeRepairs(ago time.Duration) {
	s.record().Repairs = slices.Repeat([]v1alpha1.PoolRepair{{Time: metav1.NewTime(s.now.Add(-ago))}}, 3)
	s.ours().Spec.TLSSecurityProfile = ofType("Old")
}

// TestPlan holds the cases that hang on time, or on a state which passes too quickly for the integration suite.
func TestPlan(t *testing.T) {
	for _, test := range []struct {
		name, want string
		change     func(*scene)
	}{
		{"a pool that has the content needs nothing", "Done", func(*scene) {}},
		{"a rollout after ours is someone else's", "Done", (*scene).startRollout},
		{"even before the release's new kubelet.conf is rendered", "Done", func(s *scene) { s.worker().Generated.Digest = "new release" }},
		{"but one that changes the TLS settings is noticed", "Pending", func(s *scene) { s.worker().Rendered = &KubeletFile{Settings: Settings{MinVersion: tls12}} }},
		{"a rollout that ours has not finished is ours", "RollingOut", func(s *scene) { s.record().Delivered = false; s.startRollout() }},
		{"a pool's stale status proves nothing", "RollingOut", func(s *scene) { s.record().Delivered = false; s.worker().Generation++ }},
		{"a paused pool that has the content is done", "Done", func(s *scene) {
			s.record().Delivered, s.worker().Spec.Paused, s.worker().Status.Conditions = false, true, nil
		}},
		{"a release with other suites in Intermediate is judged by its own file", "Done", func(s *scene) {
			s.record().Delivered, s.worker().Rendered.CipherSuites, s.worker().Generated.CipherSuites = false, nil, nil
		}},
		{"a success stamped on the suites of an earlier spec is not believed", "Pending", func(s *scene) {
			s.useCustom(http2Suite.OpenSSL)
		}},
		{"a release that passes on no TLS 1.3 suite has a Custom profile all the same", "Done", func(s *scene) {
			s.useCustom(strings.Fields(intermediateList)...)
			s.worker().Rendered.CipherSuites = s.worker().Rendered.CipherSuites[3:]
			s.worker().Generated.CipherSuites = s.worker().Rendered.CipherSuites
		}},
		{"the rendered file is enough", "Done", func(s *scene) { s.record().Delivered, s.worker().Generated = false, nil }},
		{"a verdict on an object that was never edited needs no generation", "Done", func(s *scene) { s.ours().Status.ObservedGeneration = 0 }},
		{"a verdict on an earlier spec is none", "Pending", func(s *scene) { s.ours().Generation++ }},
		{"a cordoned node does not keep the pool rolling out", "Done", func(s *scene) {
			s.startRollout()
			s.record().Delivered, s.worker().Status.UpdatedMachineCount = false, 3
		}},
		{"a pool with no machines says so", "NoMachines", func(s *scene) { s.worker().Status = mcfgv1.MachineConfigPoolStatus{} }},
		{"a drop-in that changes the version shadows ours", "Shadowed", func(s *scene) { s.worker().Overrides = []Override{{File: "a", MinVersion: new(tls10)}} }},
		{"so does one that brings back Go's suites", "Shadowed", func(s *scene) { s.worker().Overrides = []Override{{File: "a", CipherSuites: new([]string)}} }},
		{"but not one that a later one undoes", "Done", func(s *scene) {
			s.worker().Overrides = []Override{{File: "a", MinVersion: new(tls10)}, {File: "b", MinVersion: new(tls12)}}
		}},
		{"nor one that says the same in another order", "Done", func(s *scene) {
			s.worker().Overrides = []Override{{File: "a", CipherSuites: new(slices.Sorted(slices.Values(s.worker().Generated.CipherSuites[3:])))}}
		}},
		{"nor one with groups, where the profile has none", "Done", func(s *scene) { s.worker().Overrides = []Override{{File: "a", CurvePreferences: &[]int32{29}}} }},

		{"a paused policy repairs nothing", "Paused", func(s *scene) { s.policy().Spec.Paused, s.ours().Spec.TLSSecurityProfile = true, ofType("Old") }},
		{"and still knows when it is done", "Done", func(s *scene) { s.policy().Spec.Paused = true; s.orphan() }},
		{"an orphan is not adopted at once", "Pending", func(s *scene) { s.orphan(); s.policy().Status.Records = nil }},
		{"nor is another policy's object, whatever we wrote before", "Pending", func(s *scene) { s.ours().Labels[policyLabel] = "another" }},
		{"nor is one created on a pool that another policy had", "Pending", func(s *scene) {
			s.Configs, *s.record() = nil, v1alpha1.PoolRecord{Pool: "worker", Yielded: true}
		}},
		{"until the wait is over", "Done Adopted:posture-worker", func(s *scene) {
			s.orphan()
			*s.record() = v1alpha1.PoolRecord{Pool: "worker", TakeoverTime: new(metav1.NewTime(s.now))}
		}},

		{"a fourth repair in a day is refused", "Contested", func(s *scene) { s.editOursAfterThreeRepairs(repairWindow - time.Second) }},
		{"even along with a change of the policy", "Contested", func(s *scene) {
			s.editOursAfterThreeRepairs(time.Hour)
			s.policy().Spec.Clamp = between(tls13, tls13)
		}},
		{"a day later it is made", "Pending Repaired:posture-worker", func(s *scene) { s.editOursAfterThreeRepairs(repairWindow) }},
		{"a third that was counted but not sent is made", "Pending Repaired:posture-worker", func(s *scene) {
			s.editOursAfterThreeRepairs(time.Hour)
			s.record().Repairing = true
		}},
		{"an emptied selector is repaired", "Pending Repaired:posture-worker", func(s *scene) { s.ours().Spec.MachineConfigPoolSelector = nil }},
		{"a deleted object is replaced only when it is gone", "Pending", func(s *scene) { s.ours().DeletionTimestamp = new(metav1.NewTime(s.now)) }},
		{"a selector that still does is kept", "Done", func(s *scene) { s.ours().Spec.MachineConfigPoolSelector = &s.policy().Spec.MachineConfigPoolSelector }},

		{"a create waits for the verdict on a newcomer", "Pending", func(s *scene) { s.beforeThePolicy(); s.addOther() }},
		{"but not for ever", "Pending Created:posture-worker", func(s *scene) {
			s.beforeThePolicy()
			s.addOther()
			s.now = s.now.Add(acceptanceWait)
		}},
		{"settings in force that cannot be read are not wiped", "Held", func(s *scene) {
			s.beforeThePolicy()
			other := s.addOther()
			accept(other, "")
			other.Status.Conditions = append(other.Status.Conditions, mcfgv1.KubeletConfigCondition{Type: "Failure"})
		}},
		{"suffix 8 may be taken", "Pending Superseded:posture-worker.2", func(s *scene) { accept(s.addOther(), "7") }},
		{"a first object leaves suffix 9 too", "Shadowed", func(s *scene) { s.beforeThePolicy(); accept(s.addOther(), "8") }},
		{"a shadowed object takes nothing from the one above it", "Shadowed", func(s *scene) { accept(s.addOther(), "8") }},
		{"but follows the policy", "Shadowed Updated:posture-worker", func(s *scene) {
			accept(s.addOther(), "8")
			s.policy().Spec.TLSSecurityProfile.Type = "Old"
		}},
		{"a tie is lost", "Pending Superseded:posture-worker.2", func(s *scene) { accept(s.addOther(), "") }},
		{"an object that shares its MachineConfig is never edited", "Held", func(s *scene) {
			accept(s.addOther(), "")
			s.policy().Spec.OtherConfigs, s.policy().Spec.TLSSecurityProfile.Type = v1alpha1.OtherConfigsHold, "Old"
		}},
		{"a finalizer is enough to share one", "Pending Superseded:posture-worker.2", func(s *scene) {
			other := s.addOther()
			accept(other, "")
			other.Spec.MachineConfigPoolSelector, other.Finalizers = nil, []string{generatedPrefix("worker")}
			s.ours().Finalizers = other.Finalizers
		}},
		{"an object that 0.2.0 set aside loses the finalizer that it shares", "Done Released:posture-worker.2", func(s *scene) {
			s.addSetAside().Finalizers = []string{generatedPrefix("worker") + "-1"}
			other := s.addOther()
			other.Spec.MachineConfigPoolSelector, other.Finalizers = nil, s.Configs[1].Finalizers
		}},
		{"and is then deleted", "Done Retired:posture-worker.2", func(s *scene) { s.addSetAside() }},
		{"but not with the MachineConfig of its successor", "Done", func(s *scene) {
			s.addSetAside().Finalizers = []string{generatedPrefix("worker")}
		}},
		{"an admin's copy of ours is the admin's", "Pending Superseded:posture-worker.2", func(s *scene) {
			other := s.addOther()
			accept(other, "1")
			other.Labels = s.ours().Labels
		}},
		{"another's object with our name is left alone", "Pending Created:posture-worker.2", func(s *scene) {
			s.beforeThePolicy()
			other := s.addOther()
			accept(other, "")
			other.Name = "posture-worker"
		}},
		{"Hold does not even repair", "Held", func(s *scene) {
			s.policy().Spec.OtherConfigs, s.ours().Spec.TLSSecurityProfile = v1alpha1.OtherConfigsHold, nil
			s.addOther()
		}},
		{"a dry run sees no reboot in a new name for the same profile", "Done", func(s *scene) {
			s.policy().Spec.DryRun = true
			s.askForCustom(intermediateList)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene()
			test.change(s)
			pool := s.Plan(s.policy(), s.now).Pools[0]
			got := string(pool.State)
			for _, write := range pool.Writes {
				got += fmt.Sprintf(" %s:%s", write.Action, write.Object.Name)
			}
			if got != test.want || len(pool.Record.Repairs) > maxRepairs {
				t.Errorf("got %q with %d repairs, want %q: %s", got, len(pool.Record.Repairs), test.want, pool.Message)
			}
		})
	}
}

func TestACustomPoolGetsOnlyTheTuningThatItWasTaking(t *testing.T) {
	for sources, want := range map[string]string{
		"99-worker-generated-kubelet-1":                            "other",
		"99-worker-generated-kubelet":                              "",
		"98-infra-generated-kubelet 99-worker-generated-kubelet-1": "",
		"": "",
	} {
		s := newScene()
		accept(s.addOther(), "1")
		infra := s.addPool("infra", map[string]string{"tls": "managed", "kind": "infra"})
		for _, name := range strings.Fields(sources) {
			infra.Spec.Configuration.Source = append(infra.Spec.Configuration.Source, corev1.ObjectReference{Name: name})
		}
		if got := s.Plan(s.policy(), s.now).Pools[1].MergedFrom; got != want {
			t.Errorf("with the sources %q, merged from %q, want %q", sources, got, want)
		}
	}
}

func TestAPoolIsSelectedByTheLabelThatNamesIt(t *testing.T) {
	for want, labels := range map[string]map[string]string{
		poolLabelPrefix + "gpu=": {"a": "gpu", poolLabelPrefix + "gpu": ""},
		"kind=gpu":               {"cost": "high", "kind": "gpu"},
		"example.com/gpu=":       {"cost": "high", "example.com/gpu": ""},
		"cost=high":              {"cost": "high", "tls": "managed"},
	} {
		s := newScene()
		if got := metav1.FormatLabelSelector(s.selectorFor(s.addPool("gpu", labels), nil)); got != want {
			t.Errorf("for %v got %s, want %s", labels, got, want)
		}
	}
}

func TestTooManyPoolsAreRefused(t *testing.T) {
	s := newScene()
	for i := range v1alpha1.MaxPools {
		s.addPool(fmt.Sprint("pool-", i), map[string]string{"tls": "managed"})
	}
	if plan := s.Plan(s.policy(), s.now); plan.Refusal == nil || plan.Refusal.Reason != v1alpha1.ReasonTooManyPools || len(plan.Pools) > 0 {
		t.Errorf("got %+v with %d pools", plan.Refusal, len(plan.Pools))
	}
}
