package tlsprofile

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// intermediateServer is a kubelet with that profile and an ECDSA key.
func intermediateServer() Server {
	certificates := []Certificate{{Key: KeyECDSA}}
	return Server{Certificates: certificates, Groups: slices.Clone(Groups), Suites: map[uint16][]uint16{
		tls.VersionTLS12: {
			tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
		},
		tls.VersionTLS13: {tls.TLS_AES_128_GCM_SHA256},
	}}
}

func TestFloorsFIPSAndGroups(t *testing.T) {
	noChaCha := func(s *Server) { s.Suites[tls.VersionTLS12] = s.Suites[tls.VersionTLS12][:2] }
	for _, test := range []struct {
		name, want string
		change     func(*Server, *Expectation)
	}{
		{"a stricter server passes a floor", "", func(s *Server, e *Expectation) { delete(s.Suites, tls.VersionTLS12); e.AtLeast = true }},
		{"a weaker suite does not", "accepts TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA", func(s *Server, e *Expectation) {
			s.Suites[tls.VersionTLS12], e.AtLeast = []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA}, true
		}},
		{"a missing ChaCha20 is a difference", "refuses TLS_ECDHE_ECDSA_WITH_CHACHA20", func(s *Server, _ *Expectation) { noChaCha(s) }},
		{"but not on a pool in FIPS mode", "", func(s *Server, e *Expectation) { noChaCha(s); e.FIPS = true }},
		{"nor on a server that refuses X25519 too", "", func(s *Server, _ *Expectation) { noChaCha(s); s.Groups = Groups[4:] }},
		{"FIPS mode does not excuse a missing AES-GCM", "refuses TLS_ECDHE_ECDSA_WITH_AES_256_GCM", func(s *Server, e *Expectation) {
			s.Suites[tls.VersionTLS12], e.FIPS = s.Suites[tls.VersionTLS12][:1], true
		}},
		{"a suite that Go lacks, with no list", "accepts TLS_RSA_WITH_NULL_SHA256", func(s *Server, e *Expectation) {
			s.AddSuite(tls.VersionTLS12, 0x003B)
			e.CipherSuites = nil
		}},
		{"a floor may list a suite that Go lacks", "", func(s *Server, e *Expectation) {
			s.Suites[tls.VersionTLS12] = []uint16{0x009E}
			profile := Custom("VersionTLS12", "ECDHE-RSA-AES128-GCM-SHA256", "DHE-RSA-AES128-GCM-SHA256")
			floor, _ := Floor(Origin{}, profile)
			*e = *floor
		}},
		{"a floor has a Custom profile's groups", "accepts the group X25519,", func(s *Server, e *Expectation) {
			profile := Custom("VersionTLS13")
			profile.Custom.Groups = append(profile.Custom.Groups, p256.Name)
			floor, _ := Floor(Origin{}, profile)
			*e, s.Groups = *floor, Groups[3:5]
			delete(s.Suites, tls.VersionTLS12)
		}},
		{"a group that is not listed", "accepts the group X25519,", func(s *Server, e *Expectation) { s.Groups, e.CurvePreferences = Groups[3:5], []int32{23} }},
		{"a listed one that is refused", "refuses the group X25519MLKEM768", func(s *Server, e *Expectation) {
			s.Groups, e.CurvePreferences = Groups[4:5], []int32{4588, 23}
		}},
		{"unless FIPS mode may forbid it", "", func(s *Server, e *Expectation) {
			s.Groups, e.CurvePreferences, e.FIPS = Groups[4:5], []int32{4588, 23}, true
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			settings, _ := Unclamped(nil)
			server, expected := intermediateServer(), Expectation{Settings: settings}
			test.change(&server, &expected)
			if got := strings.Join(server.Differences(expected), "; "); !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// checksOf gives the scene a node in worker, one in a pool that inherits from it, and one in a pool that does not.
func checksOf(s *scene) []Check {
	selectRole(s.worker())
	for _, name := range []string{"inherits", "own"} {
		pool := s.addPool(name, nil)
		pool.Spec.MachineConfigSelector = &metav1.LabelSelector{MatchLabels: map[string]string{RoleLabel: "worker"}}
		pool.Spec.Configuration.Source = []corev1.ObjectReference{{Name: "97-own-generated-kubelet"}}
		selectRole(pool)
	}
	s.Nodes = []Node{nodeWith("a", "worker"), nodeWith("b", "worker inherits"), nodeWith("c", "worker own"), nodeWith("d", "master")}
	return s.Checks(s.policy(), new(s.Plan(s.policy(), s.now)))
}

func namesOf(checks []Check) (names string) {
	for _, check := range checks {
		names += check.Node.Name
	}
	return names
}

func TestTheVerdict(t *testing.T) {
	s := newScene()
	checks := checksOf(s)
	if namesOf(checks) != "ab" || s.PolicyFor("inherits") == nil || s.PolicyFor("own") != nil {
		t.Fatalf("the nodes to check are %q", namesOf(checks))
	}
	right, wrong := checks[0].Answer(intermediateServer(), nil, s.now), checks[0].Answer(Server{}, nil, s.now)
	down := checks[0].Answer(Server{}, errors.New("down"), s.now)
	rolling := slices.Clone(checks)
	rolling[1].State = v1alpha1.PoolRollingOut
	for want, verdict := range map[string]Verdict{
		"True KubeletsMatch":          Answers{"a": right, "b": right}.Verdict(checks),
		"False KubeletsDiffer":        Answers{"a": down, "b": wrong}.Verdict(checks),
		"Unknown KubeletsUnreachable": Answers{"a": right, "b": down}.Verdict(checks),
		"Unknown Verifying":           Answers{"a": right}.Verdict(checks),
		"Unknown NoNodes":             Answers{}.Verdict(nil),
		"False RollingOut":            Answers{"a": right, "b": wrong}.Verdict(rolling),
	} {
		if got := fmt.Sprint(verdict.Status, " ", verdict.Reason); got != want {
			t.Errorf("got %q, want %q: %s", got, want, verdict.Message)
		}
	}
}

func TestWhenAKubeletIsAskedAgain(t *testing.T) {
	s := newScene()
	checks := checksOf(s)
	answers := Answers{"a": checks[0].Answer(intermediateServer(), nil, s.now), "b": checks[1].Answer(Server{}, errors.New("down"), s.now)}
	for after, want := range map[time.Duration]string{time.Minute: "", problemRecheck: "b", time.Hour: "ba"} {
		if due, wait := answers.For(checks).Due(checks, time.Hour, s.now.Add(after)); namesOf(due) != want || want == "" && wait != problemRecheck-after {
			t.Errorf("after %s, %q are due, and the next in %s; want %q", after, namesOf(due), wait, want)
		}
	}
	checks[0].Node.BootID = "after a reboot"
	if due, _ := answers.For(checks).Due(checks, time.Hour, s.now); namesOf(due) != "a" {
		t.Errorf("after a reboot, %q are due", namesOf(due))
	}
}

func TestAMatchEndsWithTheCertificate(t *testing.T) {
	s := newScene()
	checks := checksOf(s)[:1]
	server := intermediateServer()
	server.Time, server.Certificates[0].NotAfter = s.now, s.now.Add(time.Minute)
	answers := Answers{"a": checks[0].Answer(server, nil, s.now)}
	if _, wait := answers.Due(checks, time.Hour, s.now); answers["a"].Problem != "" || wait != 61*time.Second {
		t.Errorf("%+v is asked again after %s", answers["a"], wait)
	}
	server.Time = s.now.Add(61 * time.Second)
	if answer := checks[0].Answer(server, nil, server.Time); !strings.Contains(answer.Problem, "expired") {
		t.Errorf("got %+v", answer)
	}
}

func TestAKubeletThatBreaksOffMayDifferButNeverMatches(t *testing.T) {
	s := newScene()
	check, server, cut := checksOf(s)[0], intermediateServer(), errors.New("cut short")
	if answer := check.Answer(server, cut, s.now); !answer.Unreachable || answer.Problem != "cut short" {
		t.Errorf("got %+v", answer)
	}
	server.AddSuite(VersionSSL30, tls.TLS_RSA_WITH_RC4_128_SHA)
	answer := check.Answer(server, cut, s.now)
	if answer.Unreachable || !strings.HasPrefix(answer.Problem, "accepts SSLv3") {
		t.Errorf("got %+v", answer)
	}
}
