//go:build e2e

// Package kubelet_test gives clamped profiles to a real kubelet, and shakes hands with it.
package kubelet_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/client-go/util/keyutil"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
	"github.com/posture-operator/posture/internal/words"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/node"
	"github.com/posture-operator/posture/test/suite"
)

// address is in the sandbox's own network.
const address = node.Address + ":10250"

var (
	dir   string
	roots = x509.NewCertPool()
)

func TestMain(m *testing.M) {
	if err := node.Enter(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestKubelet(t *testing.T) { suite.Run(t, "Kubelet") }

var _ = BeforeSuite(func() {
	dir = GinkgoT().TempDir()
	containerd, err := node.StartRuntime(context.Background(), dir)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(containerd.Kill)
	writeServingKey()
})

// writeServingKey makes an ECDSA key, as on OpenShift. Left to itself, a kubelet makes an RSA one.
func writeServingKey() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Expect(err).NotTo(HaveOccurred())
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.ParseIP(node.Address)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Expect(err).NotTo(HaveOccurred())
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	Expect(err).NotTo(HaveOccurred())
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	Expect(roots.AppendCertsFromPEM(certPEM)).To(BeTrue())
	Expect(os.WriteFile(filepath.Join(dir, "serving.crt"), certPEM, 0o600)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, "serving.key"), keyPEM, 0o600)).To(Succeed())
}

// startKubelet gives a kubelet what the Machine Config Operator's stand-in makes of a profile.
func startKubelet(profile *configv1.TLSSecurityProfile) *controlplane.Process {
	GinkgoHelper()
	settings, err := mco.KubeletConf(mcfgv1.KubeletConfigSpec{TLSSecurityProfile: profile}, nil)
	Expect(err).NotTo(HaveOccurred())
	kubelet, err := node.StartKubelet(dir, settings,
		"--tls-cert-file", filepath.Join(dir, "serving.crt"), "--tls-private-key-file", filepath.Join(dir, "serving.key"))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		kubelet.Kill()
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Printf("The kubelet's log ends:\n%s\n", kubelet.Tail(15))
		}
	})
	return kubelet
}

func health() (string, error) {
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport, Timeout: 30 * time.Second}).Get("https://" + address + "/healthz")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Proto + " " + string(body), err
}

// acceptedSuites offers every suite that Go has for a version, one at a time. Only the kubelet's own alert counts as
// a refusal.
func acceptedSuites(version uint16) (names []string) {
	GinkgoHelper()
	for _, offered := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		if !slices.Contains(offered.SupportedVersions, version) {
			continue
		}
		connection, err := tls.DialWithDialer(&net.Dialer{Timeout: 30 * time.Second}, "tcp", address,
			&tls.Config{RootCAs: roots, MinVersion: version, MaxVersion: version, CipherSuites: []uint16{offered.ID}})
		if err != nil {
			Expect(err).To(MatchError(HavePrefix("remote error: tls: ")))
			continue
		}
		names = append(names, tls.CipherSuiteName(connection.ConnectionState().CipherSuite))
		Expect(connection.Close()).To(Succeed())
	}
	return names
}

const tls10, tls11, tls12, tls13 = tls.VersionTLS10, tls.VersionTLS11, tls.VersionTLS12, tls.VersionTLS13

var _ = DescribeTable("A kubelet stays up, and accepts just the versions and suites that were promised, with",
	func(profile *configv1.TLSSecurityProfile, bounds v1alpha1.TLSClamp, wanted ...int) {
		result, err := tlsprofile.Clamp(profile, bounds)
		Expect(err).NotTo(HaveOccurred())
		kubelet := startKubelet(result.Profile())
		Eventually(health).Should(Equal("HTTP/2.0 ok"))

		probed, err := handshake.Probe(context.Background(), handshake.Target{Address: address}, time.Minute)
		Expect(err).NotTo(HaveOccurred())
		Expect(probed.Differences(*result.Expect(tlsprofile.Origin{}))).To(BeEmpty())

		var spoken []int
		for _, version := range []int{tls10, tls11, tls12, tls13} {
			accepted := acceptedSuites(uint16(version))
			GinkgoWriter.Printf("%s: %v\n", tls.VersionName(uint16(version)), accepted)
			// At TLS 1.3, Go's client offers all its suites at once, and so sees only one.
			if version == tls13 {
				Expect(tlsprofile.SuiteNames(probed.Suites[tls13])).To(ContainElements(words.SortedSet(accepted)))
			} else {
				Expect(tlsprofile.SuiteNames(probed.Suites[uint16(version)])).To(ConsistOf(accepted))
			}
			if len(accepted) > 0 {
				spoken = append(spoken, version)
			}
			if version == tls12 && len(accepted) > 0 {
				Expect(accepted).To(ConsistOf(slices.DeleteFunc(slices.Clone(result.Kubelet.CipherSuites), func(name string) bool {
					return !strings.Contains(name, "_ECDSA_")
				})))
			}
		}
		Expect(spoken).To(Equal(wanted))
		Consistently(kubelet.Exited).Should(BeFalse())
		Expect(health()).To(Equal("HTTP/2.0 ok"))
	},
	Entry("Old", ofType("Old"), usual, tls11, tls12, tls13),
	Entry("Old, let through", ofType("Old"), v1alpha1.TLSClamp{MinVersion: configv1.VersionTLS10}, tls10, tls11, tls12, tls13),
	Entry("Intermediate", ofType("Intermediate"), usual, tls12, tls13),
	Entry("Modern", ofType("Modern"), usual, tls12, tls13),
	Entry("Modern, let through", ofType("Modern"), v1alpha1.TLSClamp{MaxVersion: configv1.VersionTLS13}, tls13),
	Entry("Custom 1.0", tlsprofile.Custom(configv1.VersionTLS10, "ECDHE-ECDSA-AES128-SHA", "DHE-RSA-AES128-SHA"), usual, tls11, tls12, tls13),
	Entry("Custom 1.0 with no suite for 1.1", tlsprofile.Custom(configv1.VersionTLS10, "ECDHE-RSA-AES128-GCM-SHA256"), usual, tls12, tls13),
	Entry("Custom 1.3", tlsprofile.Custom(configv1.VersionTLS13, "TLS_AES_128_GCM_SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384"), usual, tls12, tls13),
	Entry("Custom 1.3 with only TLS 1.3 suites", tlsprofile.Custom(configv1.VersionTLS13, "TLS_AES_128_GCM_SHA256"), usual, tls12, tls13),
)

var _ = It("A kubelet exits when Custom 1.3 is lowered and its suites are left as they were", func() {
	kubelet := startKubelet(tlsprofile.Custom(configv1.VersionTLS12, "TLS_AES_128_GCM_SHA256"))
	Eventually(kubelet.Exited).Should(BeTrue())
	Expect(kubelet.Log()).To(ContainSubstring("HTTP/2-required"))
})

var usual v1alpha1.TLSClamp

func ofType(kind configv1.TLSProfileType) *configv1.TLSSecurityProfile {
	return &configv1.TLSSecurityProfile{Type: kind}
}
