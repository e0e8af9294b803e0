package handshake_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
	"github.com/posture-operator/posture/test/tlsserver"
)

const (
	ecdsaGCM = tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
	ecdsaCBC = tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA
	rsaGCM   = tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
	rsa3DES  = tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA
)

func probe(t *testing.T, key x509.PublicKeyAlgorithm, config *tls.Config) tlsprofile.Server {
	return probeAddress(t, tlsserver.Start(t, key, config))
}

func probeAddress(t *testing.T, address string) tlsprofile.Server {
	server, err := handshake.Probe(t.Context(), handshake.Target{Address: address}, time.Minute)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return server
}

// intermediate is that profile as a floor.
func intermediate(t *testing.T) tlsprofile.Expectation {
	floor, err := tlsprofile.Floor(tlsprofile.Origin{}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return *floor
}

func TestAKubeletTakesFewHandshakes(t *testing.T) {
	var handshakes atomic.Int32
	config := tlsserver.Intermediate()
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		handshakes.Add(1)
		return nil, nil
	}
	g, server := NewWithT(t), probe(t, x509.ECDSA, config)
	g.Expect(server.Groups).To(Equal(tlsprofile.Groups))
	g.Expect(server.Suites[tls.VersionTLS13]).To(ConsistOf(tlsprofile.GoSuites(tls.VersionTLS13)))
	g.Expect(handshakes.Load()).To(BeEquivalentTo(19))
}

func TestTheCertificateIsReadFromAServerWithOnlyAHybridGroup(t *testing.T) {
	for _, group := range []tls.CurveID{tls.X25519MLKEM768, tls.SecP256r1MLKEM768, tls.SecP384r1MLKEM1024} {
		config := &tls.Config{MinVersion: tls.VersionTLS13, CurvePreferences: []tls.CurveID{group}}
		server := probe(t, x509.ECDSA, config)
		NewWithT(t).Expect(server.Expires()).To(Equal(tlsserver.Expires))
	}
}

func TestProbeFindsEveryVersionAndSuite(t *testing.T) {
	g, all := NewWithT(t), []uint16{ecdsaGCM, ecdsaCBC, rsaGCM, rsa3DES}
	g.Expect(probe(t, x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS11, MaxVersion: tls.VersionTLS12, CipherSuites: all}).Suites).To(Equal(
		map[uint16][]uint16{tls.VersionTLS11: {ecdsaCBC}, tls.VersionTLS12: {ecdsaCBC, ecdsaGCM}}))
	g.Expect(probe(t, x509.RSA, &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS12, CipherSuites: all}).Suites).To(Equal(
		map[uint16][]uint16{tls.VersionTLS10: {rsa3DES}, tls.VersionTLS11: {rsa3DES}, tls.VersionTLS12: {rsa3DES, rsaGCM}}))
}

func TestAServerThatDemandsAClientCertificateIsStillSeen(t *testing.T) {
	server := probe(t, x509.ECDSA, &tls.Config{ClientAuth: tls.RequireAnyClientCert, CipherSuites: []uint16{ecdsaGCM}})
	NewWithT(t).Expect(server.Suites).To(And(HaveLen(2), HaveKeyWithValue(uint16(tls.VersionTLS12), []uint16{ecdsaGCM})))
}

func TestDifferences(t *testing.T) {
	for name, c := range map[string]struct {
		server   *tls.Config
		expected tlsprofile.Settings
		want     []string
	}{
		"a suite for another key is not missed": {
			&tls.Config{CipherSuites: []uint16{ecdsaGCM}}, expect(tls.VersionTLS12, ecdsaGCM, rsaGCM), nil,
		},
		"a version with no suite is not missed": {
			&tls.Config{MinVersion: tls.VersionTLS11, CipherSuites: []uint16{ecdsaGCM}}, expect(tls.VersionTLS11, ecdsaGCM), nil,
		},
		"a version below the minimum": {
			&tls.Config{MinVersion: tls.VersionTLS11, CipherSuites: []uint16{ecdsaCBC}}, expect(tls.VersionTLS12, ecdsaCBC),
			[]string{"accepts TLS 1.1, below the minimum of TLS 1.2"},
		},
		"a server that is stricter": {
			&tls.Config{MinVersion: tls.VersionTLS13}, expect(tls.VersionTLS12, ecdsaGCM), []string{"refuses TLS 1.2"},
		},
		"no TLS 1.3": {
			&tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{ecdsaGCM}}, expect(tls.VersionTLS12, ecdsaGCM), []string{"refuses TLS 1.3"},
		},
		"another suite": {
			&tls.Config{CipherSuites: []uint16{ecdsaCBC}}, expect(tls.VersionTLS12, ecdsaGCM), []string{
				"accepts TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, which is not in the profile",
				"refuses TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, which is in the profile",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(probe(t, x509.ECDSA, c.server).Differences(tlsprofile.Expectation{Settings: c.expected})).To(Equal(c.want))
		})
	}
}

func expect(minVersion uint16, suites ...uint16) tlsprofile.Settings {
	return tlsprofile.Settings{MinVersion: tlsprofile.Versions[minVersion-tls.VersionTLS10], CipherSuites: tlsprofile.SuiteNames(suites)}
}

func TestOnlyAnAlertIsARefusal(t *testing.T) {
	g := NewWithT(t)
	_, err := handshake.Probe(t.Context(), handshake.Target{Address: tlsserver.Serve(t, func(net.Conn) {})}, time.Minute)
	g.Expect(err).To(MatchError(ContainSubstring("it hung up without an answer")))

	silent := tlsserver.Serve(t, func(net.Conn) { <-t.Context().Done() })
	_, err = handshake.Probe(t.Context(), handshake.Target{Address: silent}, 50*time.Millisecond)
	g.Expect(err).To(MatchError("no answer within 50ms"))
}

func TestAnInternalErrorIsARefusalOnlyOfTheOldVersions(t *testing.T) {
	failUpTo := func(version uint16) *tls.Config {
		return &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if !slices.ContainsFunc(hello.SupportedVersions, func(offered uint16) bool { return offered > version }) {
				return nil, errors.New("no suitable signature algorithm")
			}
			return nil, nil
		}}
	}
	g := NewWithT(t)
	g.Expect(probe(t, x509.ECDSA, failUpTo(tls.VersionTLS11)).Suites).To(HaveLen(2))
	_, err := handshake.Probe(t.Context(), handshake.Target{Address: tlsserver.Start(t, x509.ECDSA, failUpTo(tls.VersionTLS12))}, time.Minute)
	g.Expect(err).To(MatchError("handshake at TLS 1.2: remote error: tls: internal error"))
}

func TestProbeFindsTheGroupsAndTheExpiry(t *testing.T) {
	g, groups := NewWithT(t), []tls.CurveID{tls.CurveP384, tls.X25519MLKEM768}
	server := probe(t, x509.ECDSA, &tls.Config{CurvePreferences: groups})
	g.Expect(tlsprofile.GroupNames(server.Groups)).To(Equal([]string{"X25519MLKEM768", "secp384r1"}))
	g.Expect(server.Expires()).To(Equal(tlsserver.Expires))

	below13 := probe(t, x509.RSA, &tls.Config{CurvePreferences: groups, MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{rsaGCM, rsa3DES}})
	g.Expect(tlsprofile.GroupNames(below13.Groups)).To(Equal([]string{"secp384r1"}))
	g.Expect(probe(t, x509.RSA, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{rsa3DES}}).Groups).To(BeEmpty())
}

// The test runs itself again, since FIPS mode is set for a whole process. That run serves until its input closes.
func TestAServerInFIPSModeMatchesTheProfileThatItWasGiven(t *testing.T) {
	g := NewWithT(t)
	old, err := tlsprofile.Clamp(&configv1.TLSSecurityProfile{Type: configv1.TLSProfileOldType}, v1alpha1.TLSClamp{})
	g.Expect(err).NotTo(HaveOccurred())
	if os.Getenv("SERVE_IN_FIPS_MODE") != "" {
		var config tls.Config
		old.Kubelet.Configure(&config)
		fmt.Println(tlsserver.Start(t, x509.ECDSA, &config))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "SERVE_IN_FIPS_MODE=1", "GODEBUG=fips140=on")
	input, noInput := child.StdinPipe()
	out, noOutput := child.StdoutPipe()
	g.Expect(errors.Join(noInput, noOutput, child.Start())).To(Succeed())
	defer func() { g.Expect(errors.Join(input.Close(), child.Wait())).To(Succeed()) }()
	var address string
	g.Expect(fmt.Fscanln(out, &address)).To(Equal(1))

	server, err := handshake.Probe(t.Context(), handshake.Target{Address: address}, time.Minute)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Suites).NotTo(HaveKey(uint16(tls.VersionTLS11)))
	g.Expect(server.Differences(*old.Expect(tlsprofile.Origin{}))).To(BeEmpty())
	g.Expect(server.Differences(tlsprofile.Expectation{Settings: expect(tls.VersionTLS13)})).To(ConsistOf(HavePrefix("accepts TLS 1.2")))
}
