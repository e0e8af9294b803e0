package tlsprofile

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

func raw(text string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(text)} }

// settle sends the first pool's writes to our one object, and returns that object's settings.
func (s *scene) settle() string {
	pool := s.Plan(s.policy(), s.now).Pools[0]
	for _, write := range pool.Writes {
		*s.ours() = *write.Object
		pool.Sent(write)
	}
	*s.record() = pool.Record
	if settings := s.ours().Spec.KubeletConfig; settings != nil {
		return string(settings.Raw)
	}
	return ""
}

// carrying is a scene in which ours carries the settings of a lower object.
func carrying(settings string) *scene {
	s := newScene()
	accept(s.addOther(), "")
	accept(s.ours(), "1")
	s.Configs[1].Spec.KubeletConfig = raw(settings)
	s.settle()
	return s
}

func TestWhatIsOursAndWhatIsKept(t *testing.T) {
	const carried = `{"evictionHard":{"memory.available":"1Gi"},"maxPods":500}`
	const patched = `{"evictionHard":{"imagefs.available":"9%","memory.available":"1Gi"},"maxPods":500}`
	setByAnother := []metav1.ManagedFieldsEntry{{
		Manager: "another", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:kubeletConfig":{"f:evictionHard":{"f:imagefs.available":{}}}}}`),
	}}
	for _, test := range []struct {
		name, ours, source, want string
		repairs                  int
		change                   func(*scene)
	}{
		{name: "an entry that is added to a carried map is kept", ours: patched, source: carried, want: patched},
		{name: "also when the carried ones go", ours: patched, source: `{}`, want: `{"evictionHard":{"imagefs.available":"9%"}}`},
		{name: "a carried setting that is edited is put back", ours: strings.Replace(patched, "500", "1", 1), source: carried, want: patched, repairs: 1},
		{name: "so is one that is overruled in another letter case", ours: `{"MAXPODS":1,` + carried[1:], source: carried, want: carried, repairs: 1},
		{name: "a raw TLS key is removed", ours: `{"TLSMinVersion":"VersionTLS10",` + patched[1:], source: carried, want: patched, repairs: 1},
		{name: "the source wins when it comes to set the same", ours: `{"podPidsLimit":1}`, source: `{"podPidsLimit":2}`, want: `{"podPidsLimit":2}`},
		{
			name: "with no labels, as from an earlier release, managedFields tell", ours: patched, source: `{}`,
			want:   `{"evictionHard":{"imagefs.available":"9%"}}`,
			change: func(s *scene) { s.ours().ManagedFields = setByAnother; s.stripLabels() },
		},
		{
			name: "after a restore, the labels do", ours: patched, source: `{}`, want: "",
			change: func(s *scene) {
				s.ours().Labels[ownedLabelPrefix+"evictionHard.imagefs.available"], s.ours().ManagedFields = "", setByAnother
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := carrying(carried)
			s.ours().Spec.KubeletConfig, s.Configs[1].Spec.KubeletConfig = raw(test.ours), raw(test.source)
			if test.change != nil {
				test.change(s)
			}
			if got := s.settle(); got != test.want || len(s.record().Repairs) != test.repairs {
				t.Errorf("got %s after %d repairs, want %s after %d", got, len(s.record().Repairs), test.want, test.repairs)
			}
			if again := s.Plan(s.policy(), s.now).Pools[0].Writes; len(again) > 0 {
				t.Errorf("the next pass writes again: %s", again[0].Action)
			}
		})
	}
}

func TestEveryFieldHasAValidLabel(t *testing.T) {
	for _, one := range fieldsOf(raw(`{"maxPods":1,"nodeLabels":{"example.com/a b":"","` + strings.Repeat("k", 80) + `":""},"":0}`)) {
		if problems := validation.IsQualifiedName(one.label()); len(problems) > 0 {
			t.Errorf("%s: %v", one.label(), problems)
		}
	}
}

func TestACustomPoolsFirstObjectKeepsWhatWasAddedToOursOnWorker(t *testing.T) {
	s := carrying(`{"maxPods":500}`)
	s.ours().Spec.KubeletConfig = raw(`{"eventRecordQPS":5,"maxPods":500}`)
	infra := s.addPool("infra", map[string]string{"tls": "managed", "kind": "infra"})
	infra.Spec.MachineConfigSelector = &metav1.LabelSelector{MatchLabels: map[string]string{RoleLabel: "worker"}}
	infra.Spec.Configuration.Source = []corev1.ObjectReference{{Name: "99-worker-generated-kubelet"}, {Name: "99-worker-generated-kubelet-1"}}
	if got := string(s.Plan(s.policy(), s.now).Pools[1].Writes[0].Object.Spec.KubeletConfig.Raw); got != `{"eventRecordQPS":5,"maxPods":500}` {
		t.Errorf("got %s", got)
	}
}

func TestAnEarlierReleasesObjectGoesOnInheritingAfterARestartOfMCO(t *testing.T) {
	s := newScene()
	accept(s.addOther(), "1")
	infra := s.addPool("infra", map[string]string{"tls": "managed", "kind": "infra"})
	infra.Spec.Configuration.Source = []corev1.ObjectReference{{Name: "99-worker-generated-kubelet-1"}}
	ours := s.Plan(s.policy(), s.now).Pools[1].Writes[0].Object
	content{}.applyLabels(ours)
	accept(ours, "")
	s.Configs = append(s.Configs, *ours)
	infra.Spec.Configuration.Source = append(infra.Spec.Configuration.Source, corev1.ObjectReference{Name: "97-infra-generated-kubelet"})
	pool := s.Plan(s.policy(), s.now).Pools[1]
	if pool.MergedFrom != "other" || len(pool.Writes) != 1 || pool.Writes[0].Action != ActionAdopt {
		t.Errorf("merged from %q, with the writes %+v", pool.MergedFrom, pool.Writes)
	}
}

func TestADeletedObjectComesBackWithWhatItInheritedBeforeARestartOfMCO(t *testing.T) {
	s := newScene()
	accept(s.addOther(), "1")
	infra := s.addPool("infra", map[string]string{"tls": "managed", "kind": "infra"})
	infra.Spec.Configuration.Source = []corev1.ObjectReference{{Name: "99-worker-generated-kubelet-1"}}
	pool := s.Plan(s.policy(), s.now).Pools[1]
	pool.Sent(pool.Writes[0])
	s.policy().Status.Records = append(s.policy().Status.Records, pool.Record)
	infra.Spec.Configuration.Source = append(infra.Spec.Configuration.Source, corev1.ObjectReference{Name: "97-infra-generated-kubelet"})
	repair := s.Plan(s.policy(), s.now).Pools[1].Writes[0]
	if got := fieldsOf(repair.Object.Spec.KubeletConfig); repair.Action != ActionRepair || !got.equal(fieldsOf(raw(`{"maxPods":500}`))) {
		t.Errorf("%s with %v", repair.Action, got)
	}
}
