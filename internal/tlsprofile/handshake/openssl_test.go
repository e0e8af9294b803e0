package handshake_test

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
	"github.com/posture-operator/posture/test/openssl"
)

const (
	p256Key = "ec -pkeyopt ec_paramgen_curve:P-256"
	// strong is within Intermediate, for either kind of key.
	strong = "ECDHE-RSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES128-GCM-SHA256"
)

func TestEverySuiteOfOpenSSLIsAskedForUnderItsName(t *testing.T) {
	g, suites := NewWithT(t), openssl.Suites(t)
	g.Expect(len(suites)).To(BeNumerically(">", 100))
	for _, suite := range suites {
		version := uint16(tls.VersionTLS12)
		if suite.TLS13 {
			version = tls.VersionTLS13
		}
		g.Expect(tlsprofile.KnownSuites(version)).To(ContainElement(suite.Number), suite.IANA)
		g.Expect(tlsprofile.SuiteName(suite.Number)).To(Equal(suite.IANA))
	}
}

func TestProbeFindsTheSuitesThatOpenSSLsClientDoes(t *testing.T) {
	rsa, ecdsa := openssl.Certificate(t, "rsa:2048"), openssl.Certificate(t, p256Key)
	for name, options := range map[string]string{
		"all that it has": "-cert " + rsa + " -dcert " + ecdsa + " -cipher " + openssl.Everything +
			" -ciphersuites " + openssl.TLS13Suites,
		"a hole among its versions": "-cert " + ecdsa + " -no_tls1_1 -cipher ECDHE-ECDSA-AES128-SHA:@SECLEVEL=0",
		"its own preference":        "-cert " + ecdsa + " -serverpref -cipher " + strong + ":ECDHE-ECDSA-NULL-SHA:@SECLEVEL=0",
		"an RSA-PSS key":            "-cert " + openssl.Certificate(t, "rsa-pss") + " -cipher ECDHE+AESGCM",
		"an Ed448 key":              "-cert " + openssl.Certificate(t, "ed448") + " -cipher ECDHE+AESGCM",
	} {
		t.Run(name, func(t *testing.T) {
			address := openssl.Serve(t, strings.Fields(options)...)
			want := openssl.Accepted(t, address)
			NewWithT(t).Expect(probeAddress(t, address).Suites).To(And(Not(BeEmpty()), Equal(want)))
		})
	}
}

func TestProbeFindsTheGroupsThatOpenSSLsClientDoes(t *testing.T) {
	tried := []string{
		"X25519", "secp256r1", "secp384r1", "secp521r1", "X448", "ffdhe2048",
		"brainpoolP256r1", "secp192r1", "secp256k1",
	}
	rsa, ecdsa := openssl.Certificate(t, "rsa:2048"), openssl.Certificate(t, p256Key)
	for name, c := range map[string]struct {
		options, keyCurve string
		groups            []string
	}{
		"some that only one version has": {
			"-cert " + rsa, "", []string{"X448", "ffdhe2048", "brainpoolP256r1", "secp192r1"},
		},
		"beside the curve of its key, which must be offered too": {
			"-no_tls1_3 -cert " + ecdsa, ":secp256r1", []string{"secp256r1", "secp384r1", "secp256k1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			const ciphers = strong + ":@SECLEVEL=0"
			options := append(strings.Fields(c.options), "-cipher", ciphers, "-groups", strings.Join(c.groups, ":"))
			g, address := NewWithT(t), openssl.Serve(t, options...)
			g.Expect(tlsprofile.GroupNames(probeAddress(t, address).Groups)).To(ConsistOf(c.groups))
			if c.keyCurve != "" {
				alone := openssl.Connect(t, address, "-tls1_2", "-cipher", ciphers, "-groups", "secp256k1")
				g.Expect(alone).To(BeEmpty(), "it takes a group without the curve of its key")
				return
			}
			refused := func(group string) bool {
				return openssl.Connect(t, address, "-tls1_2", "-cipher", ciphers, "-groups", group) == "" &&
					openssl.Connect(t, address, "-tls1_3", "-cipher", ciphers, "-groups", group) == ""
			}
			g.Expect(slices.DeleteFunc(slices.Clone(tried), refused)).To(ConsistOf(c.groups))
		})
	}
}

func TestWhatDiffersFromIntermediate(t *testing.T) {
	rsa := "-cert " + openssl.Certificate(t, "rsa:2048")
	past, future := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), time.Date(2090, 1, 2, 3, 4, 5, 0, time.UTC)
	expired := openssl.CertificateValid(t, past.AddDate(-1, 0, 0), past)
	early := openssl.CertificateValid(t, future, future.AddDate(1, 0, 0))
	pss, negative := openssl.Certificate(t, "rsa-pss"), openssl.Certificate(t, p256Key+" -set_serial -5")
	also := func(suite string) string {
		return rsa + " -cipher " + strong + ":" + suite + ":@SECLEVEL=0 -no_tls1 -no_tls1_1"
	}
	const hasExpired = "shows a certificate that expired at 2020-01-02T03:04:05Z"
	for name, c := range map[string]struct{ options, want string }{
		"nothing":           {rsa, ""},
		"no encryption":     {also("NULL-SHA256"), "accepts TLS_RSA_WITH_NULL_SHA256, which is not in the profile"},
		"no authentication": {also("ADH-AES128-GCM-SHA256"), "accepts TLS_DH_anon_WITH_AES_128_GCM_SHA256,"},
		"DHE with CBC":      {also("DHE-RSA-AES128-SHA"), "accepts TLS_DHE_RSA_WITH_AES_128_CBC_SHA,"},
		"Camellia":          {also("CAMELLIA128-SHA"), "accepts TLS_RSA_WITH_CAMELLIA_128_CBC_SHA,"},
		"a short tag in TLS 1.3": {
			also(strong) + " -ciphersuites TLS_AES_128_GCM_SHA256:TLS_AES_128_CCM_8_SHA256",
			"accepts TLS_AES_128_CCM_8_SHA256,",
		},
		"an obsolete curve": {
			also(strong) + " -groups X25519:secp160r1", "accepts the group secp160r1,",
		},
		"an expired certificate":            {"-no_tls1_3 -cert " + expired, hasExpired},
		"an expired certificate in TLS 1.3": {"-tls1_3 -cert " + expired, hasExpired},
		"the second of two certificates": {
			"-tls1_3 " + rsa + " -sigalgs rsa_pss_rsae_sha256:ECDSA+SHA256 -serverpref -dcert " + expired, hasExpired,
		},
		"a certificate that is not yet valid": {
			"-cert " + early, "shows a certificate that is not valid before 2090-01-02T03:04:05Z",
		},
		"nothing, with an RSA-PSS key":            {"-cert " + pss, ""},
		"nothing, with one in TLS 1.3 alone":      {"-tls1_3 -cert " + pss, ""},
		"nothing, with a negative serial":         {"-cert " + negative, ""},
		"nothing, with that in TLS 1.3 alone":     {"-tls1_3 -cert " + negative, ""},
		"nothing, if it asks for a certificate":   {rsa + " -Verify 1", ""},
		"nothing, if it splits its records small": {rsa + " -max_send_frag 512 -record_padding 256", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, address := NewWithT(t), openssl.Serve(t, strings.Fields("-cipher "+strong+" "+c.options)...)
			server := probeAddress(t, address)
			g.Expect(server.Expires()).NotTo(BeZero())
			if c.want == "" {
				g.Expect(server.Differences(intermediate(t))).To(BeEmpty())
			} else {
				g.Expect(server.Differences(intermediate(t))).To(ConsistOf(HavePrefix(c.want)))
			}
		})
	}
}

func TestTheCertificateOfTLS13IsReadWithEachSuiteAndGroup(t *testing.T) {
	until := time.Date(2080, 1, 1, 0, 0, 0, 0, time.UTC)
	certificate := openssl.CertificateValid(t, until.AddDate(-60, 0, 0), until)
	for _, only := range []string{
		"-ciphersuites TLS_AES_128_GCM_SHA256", "-ciphersuites TLS_AES_256_GCM_SHA384",
		"-ciphersuites TLS_CHACHA20_POLY1305_SHA256",
		"-groups X25519", "-groups X448", "-groups P-256", "-groups P-384", "-groups P-521",
		"-groups ffdhe2048", "-groups ffdhe3072",
	} {
		t.Run(only, func(t *testing.T) {
			address := openssl.Serve(t, append(strings.Fields(only), "-tls1_3", "-cert", certificate)...)
			NewWithT(t).Expect(probeAddress(t, address).Expires()).To(Equal(until))
		})
	}

	address := openssl.Serve(t, "-tls1_3", "-cert", certificate, "-ciphersuites", "TLS_AES_128_CCM_SHA256")
	_, err := handshake.Probe(t.Context(), handshake.Target{Address: address}, time.Minute)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("its certificate is encrypted with a suite or group that")))
}
