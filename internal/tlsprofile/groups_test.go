package tlsprofile

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"

	"github.com/posture-operator/posture/api/v1alpha1"
)

func TestTheGroupsAreThePlatforms(t *testing.T) {
	for _, name := range crypto.ValidTLSGroups() {
		want, _ := crypto.TLSGroupToCurveID(name)
		if got, _ := LookUpGroup(string(name)); got.CurveID() != want {
			t.Errorf("%s is %d, want %d", name, got.Number, want)
		}
	}
}

func TestGroupsArePassedOnWhereKubeletsTakeThem(t *testing.T) {
	nodes := func(versions ...string) func(*scene) {
		return func(s *scene) {
			for _, version := range versions {
				node := nodeWith("n", "worker")
				node.KubeletVersion = version
				s.Nodes = append(s.Nodes, node)
			}
		}
	}
	only := func(s *scene, version configv1.TLSProtocolVersion, group configv1.TLSGroup) {
		nodes("v1.36.0")(s)
		s.policy().Spec.Clamp = between(version, version)
		s.policy().Spec.TLSSecurityProfile.Custom.Groups = []configv1.TLSGroup{group}
	}
	released := func(s *scene) {
		nodes("v1.36.0")(s)
		s.ours().Spec.TLSSecurityProfile = Custom(tls12, http2Suite.OpenSSL)
		delete(s.ours().Labels, groupsLabel)
	}
	upgraded := func(s *scene) {
		nodes("v1.35.0")(s)
		s.settle()
		s.Nodes[0].KubeletVersion = "v1.36.0"
	}
	const passed, dropped = `Pending {"tlsCurvePreferences":[4588,23]}`, "Pending  GroupsDropped"
	for _, test := range []struct {
		name, want string
		change     func(*scene)
	}{
		{"every kubelet is new enough", passed, nodes("v1.36.0", "v1.37.1+abc")},
		{"one is not", dropped, nodes("v1.36.0", "v1.35.9")},
		{"there is no node", dropped, nodes()},
		{"an old node of another pool does not count", passed, func(s *scene) { nodes("v1.36.0", "v1.30.0")(s); s.Nodes[1].Labels = nil }},
		{"an empty pool goes by the other nodes", passed, func(s *scene) { nodes("v1.36.0")(s); s.Nodes[0].Labels = nil }},
		{"an old node that joins takes nothing back", passed, func(s *scene) { nodes("v1.36.0")(s); s.settle(); nodes("v1.35.0")(s) }},
		{"an upgrade of the cluster adds none", dropped, func(s *scene) { upgraded(s); s.settle() }},
		{"nor to an object that 0.2.0 had ready for them", dropped, func(s *scene) {
			released(s)
			s.ours().Labels[groupsLabel], s.Nodes = groupsAllowed, nil
			upgraded(s)
		}},
		{"until the admin consents", passed, func(s *scene) { upgraded(s); s.ours().Labels[groupsLabel] = groupsAllowed }},
		{"or asks for other groups", `Pending {"tlsCurvePreferences":[23]}`, func(s *scene) {
			upgraded(s)
			s.policy().Spec.TLSSecurityProfile.Custom.Groups = []configv1.TLSGroup{configv1.TLSGroupSecP256r1}
		}},
		{"consent that is given one pool at a time adds up", passed, func(s *scene) {
			upgraded(s)
			s.addPool("gpu", map[string]string{"tls": "managed", "kind": "gpu"})
			its := s.ours().DeepCopy()
			its.Name, its.Labels[v1alpha1.PoolLabel] = "posture-gpu", "gpu"
			s.Configs = append(s.Configs, *its)
			s.ours().Labels[groupsLabel] = groupsAllowed
			s.settle()
			its.Labels[groupsLabel] = groupsAllowed
		}},
		{"an earlier release's object gets none", dropped, func(s *scene) { released(s); s.settle() }},
		{"until it is labelled", passed, func(s *scene) { released(s); s.ours().Labels[groupsLabel] = groupsAllowed }},
		{"or its profile changes", passed, func(s *scene) { released(s); s.ours().Spec.TLSSecurityProfile.Custom.MinTLSVersion = tls11 }},
		{"they stay when the labels are removed", passed, func(s *scene) { nodes("v1.36.0")(s); s.settle(); s.stripLabels() }},
		{"those of another policy's pool do not count", dropped, func(s *scene) {
			nodes("v1.35.0")(s)
			s.addPool("gpu", map[string]string{"tls": "managed", "kind": "gpu"})
			first, its := s.policy().DeepCopy(), s.ours().DeepCopy()
			first.Name, first.UID, first.Spec.Priority, first.Spec.MachineConfigPoolSelector.MatchLabels["kind"] = "first", "first", 1, "gpu"
			its.Name, its.Labels = "posture-gpu", map[string]string{v1alpha1.PoolLabel: "gpu", groupsLabel: groupsWritten}
			its.Spec.MachineConfigPoolSelector = &first.Spec.MachineConfigPoolSelector
			s.Policies, s.Configs = append(s.Policies, *first), append(s.Configs, *its)
		}},
		{"they go when the profile loses them", "Pending ", func(s *scene) {
			nodes("v1.36.0")(s)
			s.settle()
			s.policy().Spec.TLSSecurityProfile.Custom.Groups = nil
		}},
		{"TLS 1.2 needs a group without ML-KEM", passed + " GroupAdded", func(s *scene) { only(s, tls12, configv1.TLSGroupX25519MLKEM768) }},
		{"TLS 1.3 does not", `Pending {"tlsCurvePreferences":[4588]} VersionRaised`, func(s *scene) { only(s, tls13, configv1.TLSGroupX25519MLKEM768) }},
		{"a kubelet in FIPS mode is not left with none", "Held ", func(s *scene) { only(s, tls12, configv1.TLSGroupX25519); s.worker().FIPS = true }},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene()
			selectRole(s.worker())
			s.askForCustom(http2Suite.OpenSSL)
			s.policy().Spec.TLSSecurityProfile.Custom.Groups = []configv1.TLSGroup{configv1.TLSGroupX25519MLKEM768, configv1.TLSGroupSecP256r1}
			test.change(s)
			plan := s.Plan(s.policy(), s.now)
			got := fmt.Sprint(plan.Pools[0].State, " ", s.settle())
			for _, adjustment := range plan.Profile.Adjustments {
				got += " " + adjustment.Reason
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestNodesThatCannotBeReadDecideNothing(t *testing.T) {
	s := newScene()
	s.NodesErr = errors.New("unread")
	if plan := s.Plan(s.policy(), s.now); plan.Err != nil || s.NeedsNodes() {
		t.Errorf("a profile with no groups needs the nodes: %v", plan.Err)
	}
	s.policy().Spec.TLSSecurityProfile = &v1alpha1.TLSSecurityProfile{
		Type: "Custom", Custom: &v1alpha1.CustomTLSProfile{MinTLSVersion: tls12, Groups: []configv1.TLSGroup{configv1.TLSGroupX25519}},
	}
	if plan := s.Plan(s.policy(), s.now); plan.Err == nil || len(plan.Pools) > 0 || !s.NeedsNodes() {
		t.Errorf("got %d pools and %v", len(plan.Pools), plan.Err)
	}
}

func TestAServerNeverFallsBackOnGosSuites(t *testing.T) {
	for name, test := range map[string]struct {
		profile *configv1.TLSSecurityProfile
		version uint16
		suites  int
	}{
		"no profile is Intermediate":         {nil, tls.VersionTLS12, 6},
		"a list with nothing that Go has":    {Custom(tls12, "DHE-RSA-AES128-GCM-SHA256", "typo"), tls.VersionTLS13, 0},
		"a list with only TLS 1.3's suites":  {Custom(tls10, "TLS_AES_128_GCM_SHA256"), tls.VersionTLS13, 0},
		"a list with one suite that is real": {Custom(tls11, "typo", "ECDHE-ECDSA-AES128-SHA"), tls.VersionTLS11, 1},
	} {
		settings, err := Serving(test.profile)
		var config tls.Config
		if settings.Configure(&config); err != nil || config.MinVersion != test.version || len(config.CipherSuites) != test.suites ||
			slices.Contains(config.CurvePreferences, tls.CurveP521) {
			t.Errorf("%s: got %x, %v, %v and %v", name, config.MinVersion, config.CipherSuites, config.CurvePreferences, err)
		}
	}
}
