package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
	"github.com/posture-operator/posture/test/pods"
)

// namespaceWith reads labels such as "enforce=baseline@helm+posture sync=true".
func namespaceWith(t *testing.T, name, labels string) Namespace {
	t.Helper()
	object := &metav1.ObjectMeta{Name: name, Labels: map[string]string{}}
	for label := range strings.FieldsSeq(labels) {
		label, managers, _ := strings.Cut(label, "@")
		key, value, _ := strings.Cut(LabelPrefix+label, "=")
		key = strings.Replace(key, LabelPrefix+"sync", v1alpha1.SyncLabel, 1)
		object.Labels[key] = value
		for manager := range strings.FieldsFuncSeq(strings.Replace(managers, "syncer", Syncer, 1), func(r rune) bool { return r == '+' }) {
			entry := metav1.ManagedFieldsEntry{Manager: manager}
			if err := json.Unmarshal(fmt.Appendf(nil, `{"f:metadata":{"f:labels":{".":{},"f:%s":{}}}}`, key), &entry.FieldsV1); err != nil {
				t.Fatal(err)
			}
			object.ManagedFields = append(object.ManagedFields, entry)
		}
	}
	object.Labels[v1alpha1.ReceiptLabel] = ReceiptOfOwners(NewNamespace(object))
	object.ManagedFields = append(object.ManagedFields, metav1.ManagedFieldsEntry{
		Manager: Manager, FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{"f:` + v1alpha1.ReceiptLabel + `":{}}}}`),
	})
	return NewNamespace(object)
}

var now = fixtures.Now

func policyWith(t *testing.T, spec string) *Policy {
	t.Helper()
	object := &v1alpha1.PodSecurityPolicySync{Spec: v1alpha1.PodSecurityPolicySyncSpec{Modes: []v1alpha1.PodSecurityMode{"enforce"}}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &object.Spec); err != nil {
		t.Fatal(err)
	}
	policy, err := NewPolicy(object)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func summary(plan Plan) string {
	var words []string
	for _, c := range plan.Changes {
		words = append(words, fmt.Sprintf("%s:%s>%s", c.Key[strings.Index(c.Key, "/")+1:], c.Old, c.New))
	}
	for _, c := range plan.Conflicts {
		words = append(words, c.Reason)
	}
	if plan.Hold != nil {
		words = append(words, plan.Hold.Reason)
	}
	for _, flag := range []struct {
		word string
		set  bool
	}{{"Capped", plan.Capped}, {"KeptStricter", len(plan.KeptStricter) > 0}, {"NeedsWorkloads", plan.NeedsWorkloads}} {
		if flag.set {
			words = append(words, flag.word)
		}
	}
	return strings.Join(words, " ")
}

func TestPlan(t *testing.T) {
	const (
		workloads    = "source: Workloads, loosest: baseline"
		atRestricted = "enforce=restricted@posture enforce-version=v1.34@posture"
		atBaseline   = "enforce=baseline@posture enforce-version=v1.34@posture"
		atOldVersion = "enforce=restricted@posture enforce-version=v1.33@posture"
		bySyncer     = "enforce=baseline@syncer enforce-version=latest@syncer"
	)
	baseline, hooked, privileged := pods.Baseline("", "p"), pods.WithHookHost("", "p"), pods.Privileged("", "p")
	unread := func(s *Situation) { s.WorkloadsRead = false }
	onceEnforced := func(s *Situation) { s.Record.Modes = []v1alpha1.PodSecurityMode{"enforce"} }
	young := func(s *Situation) { s.LevelSince = s.Now.Add(-time.Minute) }
	for _, c := range []struct {
		name, spec, labels string
		need               podsecurity.Level
		pod                *corev1.Pod
		edit               func(*Situation)
		want               string
	}{
		{"a new namespace gets both labels", "", "", podsecurity.Restricted, nil, nil, "enforce:>restricted enforce-version:>v1.34"},
		{"right labels need no write and no pods", "", atRestricted, podsecurity.Restricted, nil, unread, ""},
		{"enforce waits for the pods to be read", "modes: [enforce, warn]", "", podsecurity.Baseline, nil, unread, "warn:>baseline warn-version:>latest NeedsWorkloads"},
		{"a failing pod holds enforce but not warn", "modes: [enforce, warn]", atBaseline, podsecurity.Restricted, baseline, nil, "warn:>restricted warn-version:>latest PodsWouldFail"},
		{"Always does not look at pods", "tighten: Always", atBaseline, podsecurity.Restricted, baseline, unread, "enforce:baseline>restricted"},
		{"a loosening needs no pods", "", atRestricted, podsecurity.Baseline, privileged, unread, "enforce:restricted>baseline"},
		{"a move to another version is held", "", atOldVersion, podsecurity.Restricted, hooked, nil, "PodsWouldFail"},
		{"and does not delay a loosening", "", atOldVersion, podsecurity.Baseline, hooked, nil, "enforce:restricted>baseline PodsWouldFail"},
		{"a latest of ours is pinned, which needs no pods", "", "enforce=baseline@posture enforce-version=latest@posture", podsecurity.Baseline, privileged, unread, "enforce-version:latest>v1.34"},
		{"a latest of another's stays", "", "enforce=baseline@posture enforce-version=latest@helm", podsecurity.Baseline, nil, nil, ""},
		{"a version label that is absent means latest", "", "enforce=baseline@posture", podsecurity.Baseline, privileged, nil, "enforce-version:>v1.34"},
		{"the cap is what is written", "loosest: baseline", atRestricted, podsecurity.Privileged, nil, nil, "enforce:restricted>baseline Capped"},
		{"no verdict changes nothing", "", atBaseline, "", nil, nil, ""},

		{"another's level is left, with no version beside it", "", "enforce=privileged@helm", podsecurity.Restricted, nil, nil, "Yielded"},
		{"another's level that agrees is no conflict", "", "enforce=restricted@helm", podsecurity.Restricted, nil, nil, ""},
		{"a label that we share is not ours to change", "", "enforce=restricted@helm+posture", podsecurity.Baseline, nil, nil, "Yielded"},
		{"another's version is the one that pods must pass", "", "enforce-version=v1.33@helm", podsecurity.Restricted, hooked, nil, "enforce:>restricted Yielded"},
		{"Overwrite takes a label", "conflicts: Overwrite", "enforce=privileged@helm", podsecurity.Baseline, nil, nil, "enforce:privileged>baseline enforce-version:>v1.34"},
		{"but not over a failing pod", "conflicts: Overwrite", "enforce=privileged@helm", podsecurity.Baseline, privileged, nil, "PodsWouldFail"},
		{"nor after giving up", "conflicts: Overwrite", "enforce=privileged@helm", podsecurity.Baseline, nil, GiveUp, "Contested"},
		{"giving up does not stop our own labels", "", atRestricted, podsecurity.Baseline, nil, GiveUp, "enforce:restricted>baseline"},
		{"the syncer's labels are claimed even while held", "", bySyncer, podsecurity.Restricted, baseline, nil, "enforce:baseline>baseline enforce-version:latest>v1.34 PodsWouldFail"},
		{"but only once", "", "enforce=baseline@syncer+posture enforce-version=v1.34@syncer+posture", podsecurity.Baseline, nil, nil, ""},
		{"so are those under its former name", "", "enforce=baseline@cluster-policy-controller", podsecurity.Restricted, nil, nil, "enforce:baseline>restricted enforce-version:>v1.34"},
		{"it keeps them where the sync label is true", "conflicts: Overwrite", bySyncer + " sync=true", podsecurity.Restricted, nil, nil, "OpenShiftSyncer"},
		{"which is no conflict while it agrees", "", bySyncer + " sync=true", podsecurity.Baseline, nil, nil, ""},
		{"its warnings are not claimed while it agrees", "modes: [warn]", "warn=baseline@syncer warn-version=latest@syncer", podsecurity.Baseline, nil, nil, ""},
		{"and a share in them is given up", "modes: [warn]", "warn=baseline@syncer+posture warn-version=latest@syncer", podsecurity.Baseline, nil, nil, "warn:baseline>baseline"},
		{"a label with no owner is someone else's", "", "enforce=privileged", podsecurity.Restricted, nil, nil, "Yielded"},

		{"warnLevel binds warn and not enforce", "modes: [enforce, warn], warnLevel: restricted", atBaseline, podsecurity.Baseline, nil, nil, "warn:>restricted warn-version:>latest"},
		{"and needs no verdict", workloads + ", modes: [warn], warnLevel: baseline", "", "", nil, nil, "warn:>baseline warn-version:>latest"},
		{"Stepwise enforces baseline meanwhile", "tighten: Stepwise", "enforce=privileged@posture", podsecurity.Restricted, baseline, nil, "enforce:privileged>baseline enforce-version:>v1.34 PodsWouldFail"},
		{"but never loosens", "tighten: Stepwise", atOldVersion, podsecurity.Restricted, baseline, nil, "PodsWouldFail"},

		{"a dropped mode loses our labels", "modes: [warn]", atBaseline, "", nil, onceEnforced, "enforce:baseline> enforce-version:v1.34>"},
		{"but not those of another policy", "modes: [warn]", atBaseline, "", nil, nil, ""},
		{"which handBack does remove", "modes: [warn], handBack: true", atBaseline + " audit=baseline@helm", "", nil, nil, "enforce:baseline> enforce-version:v1.34>"},
		{"but not another's, nor the version it relies on", "modes: [warn]", "enforce=baseline@helm enforce-version=v1.30@posture", "", nil, onceEnforced, ""},

		{"workloads wait to settle", workloads, "", podsecurity.Restricted, nil, young, "Settling"},
		{"even under Always", workloads + ", tighten: Always", atBaseline, podsecurity.Restricted, nil, young, "Settling"},
		{"workloads never loosen", workloads, atRestricted, podsecurity.Baseline, baseline, nil, "KeptStricter"},
		{"not even by Overwrite", workloads + ", conflicts: Overwrite", "enforce=restricted@helm", podsecurity.Baseline, baseline, nil, "enforce-version:>v1.34 KeptStricter"},
		{"workloads past the cap hold enforce", workloads, "", podsecurity.Privileged, privileged, nil, "PodsWouldFail Capped"},
		{"workloads never enforce privileged", "source: Workloads, loosest: privileged, modes: [enforce, warn]", "", podsecurity.Privileged, privileged, nil, "warn:>privileged warn-version:>latest"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := Situation{
				Policy: policyWith(t, c.spec), Server: podsecurity.Server{Minor: 34}, Namespace: namespaceWith(t, "shop", c.labels),
				Verdict: podsecurity.Verdict{Level: c.need}, Granted: scc.Verdict{Level: c.need}, WorkloadsRead: true, Now: now, LevelSince: now.Add(-time.Hour),
			}
			if c.pod != nil {
				s.Workloads = []podsecurity.Workload{fixtures.WorkloadOf(t, c.pod)}
			}
			if c.edit != nil {
				c.edit(&s)
			}
			plan := New(s)
			if got := summary(plan); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			// An apply removes what it does not name.
			for key := range s.Namespace.Labels {
				_, named := plan.Labels[key]
				removal := strings.Contains(c.want, strings.TrimPrefix(key, LabelPrefix)+":")
				if fmt.Sprint(s.Namespace.Owners(key)) == "[posture]" && !named && !removal && key != v1alpha1.ReceiptLabel {
					t.Errorf("a write would drop our label %s", key)
				}
			}
		})
	}
}

func TestAnOptInMustAlsoPassAtLatest(t *testing.T) {
	s := Situation{
		Policy: policyWith(t, "version: v1.24, tighten: Always"), Server: podsecurity.Server{Minor: 34},
		Namespace: namespaceWith(t, "openshift-logging", ""), Verdict: podsecurity.Verdict{Level: podsecurity.Restricted}, WorkloadsRead: true,
		SyncerVerdict: scc.Verdict{Level: podsecurity.Restricted},
	}
	if got, want := summary(New(s)), "scc.podSecurityLabelSync:>true"; got != want {
		t.Errorf("with no pod: got %q, want %q", got, want)
	}
	s.Workloads = []podsecurity.Workload{fixtures.WorkloadOf(t, pods.WithHookHost("", "p"))}
	if got, want := summary(New(s)), "OptInHeld"; got != want {
		t.Errorf("with a pod that only latest refuses: got %q, want %q", got, want)
	}
}

func TestTheLevelAdmitsTheSCCsAtTheVersionThatStays(t *testing.T) {
	// This type is allowed from v1.31.
	nested := fixtures.SCCWith(t, "nested", "{seLinuxContext: {type: MustRunAs, seLinuxOptions: {type: container_engine_t}}, groups: [system:authenticated]}")
	const ours = "enforce=restricted@posture enforce-version=v1.30@"
	for _, c := range []struct{ name, spec, labels, want string }{
		{"another's version", "", ours + "helm", "enforce:restricted>privileged Yielded"},
		{"which is no tightening to hold", "", "enforce=privileged@posture enforce-version=v1.30@helm", "Yielded"},
		{"a version that a pod holds", "", ours + "posture", "enforce:restricted>privileged PodsWouldFail"},
		{"within the cap", "loosest: baseline", ours + "helm", "enforce:restricted>baseline Yielded"},
		{"a version that moves", "tighten: Always", ours + "posture", "enforce-version:v1.30>v1.34"},
	} {
		s := Situation{
			Policy: policyWith(t, c.spec), Server: podsecurity.Server{Minor: 34}, Namespace: namespaceWith(t, "shop", c.labels),
			Workloads: []podsecurity.Workload{fixtures.WorkloadOf(t, pods.WithHookHost("", "p"))}, WorkloadsRead: true,
		}
		s.Granted = scc.NewAccess([]*scc.SCC{nested}, nil, nil).Verdict(s.Policy.Judge(s.Server), s.Namespace.ForSCCs(), scc.LocalAccess{}, now)
		s.Verdict.Level = s.Granted.Level
		if got := summary(New(s)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
