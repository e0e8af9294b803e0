package tlsprofile

import (
	"crypto/tls"
	"math/rand/v2"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	tls10, tls11, tls12, tls13 = configv1.VersionTLS10, configv1.VersionTLS11, configv1.VersionTLS12, configv1.VersionTLS13

	// These are spelled out on purpose. If a newer OpenShift module changes one, an upgrade of the operator would
	// rewrite the Custom profiles made from it, and reboot every pool that has one.
	suites13 = "TLS_AES_128_GCM_SHA256 TLS_AES_256_GCM_SHA384 TLS_CHACHA20_POLY1305_SHA256"
	suites12 = "ECDHE-ECDSA-AES128-GCM-SHA256 ECDHE-RSA-AES128-GCM-SHA256 ECDHE-ECDSA-AES256-GCM-SHA384 " +
		"ECDHE-RSA-AES256-GCM-SHA384 ECDHE-ECDSA-CHACHA20-POLY1305 ECDHE-RSA-CHACHA20-POLY1305"
	intermediateList = suites13 + " " + suites12
	oldList          = intermediateList + " ECDHE-ECDSA-AES128-SHA256 ECDHE-RSA-AES128-SHA256 ECDHE-ECDSA-AES128-SHA " +
		"ECDHE-RSA-AES128-SHA ECDHE-ECDSA-AES256-SHA ECDHE-RSA-AES256-SHA AES128-GCM-SHA256 AES256-GCM-SHA384 AES128-SHA256 " +
		"AES128-SHA AES256-SHA DES-CBC3-SHA"
)

func ofType(kind configv1.TLSProfileType) *configv1.TLSSecurityProfile {
	return &configv1.TLSSecurityProfile{Type: kind}
}

func between(lowest, highest configv1.TLSProtocolVersion) v1alpha1.TLSClamp {
	return v1alpha1.TLSClamp{MinVersion: lowest, MaxVersion: highest}
}

func TestClamp(t *testing.T) {
	needed, usual := http2Suite.OpenSSL, v1alpha1.TLSClamp{}
	withGroups := Custom(tls12, needed)
	withGroups.Custom.Groups = []configv1.TLSGroup{configv1.TLSGroupX25519}

	for _, test := range []struct {
		name                    string
		profile                 *configv1.TLSSecurityProfile
		bounds                  v1alpha1.TLSClamp
		effective, list, reason string
	}{
		{"Old is raised", ofType("Old"), usual, "Custom VersionTLS11", oldList, "VersionRaised CiphersDropped"},
		{"Old keeps its type within the clamp", ofType("Old"), between(tls10, tls12), "Old VersionTLS10", oldList, "CiphersDropped"},
		{"Intermediate needs no change", ofType("Intermediate"), usual, "Intermediate VersionTLS12", intermediateList, ""},
		{"Intermediate is raised", ofType("Intermediate"), between(tls13, tls13), "Custom VersionTLS13", intermediateList, "VersionRaised"},
		{"Modern becomes Intermediate", ofType("Modern"), usual, "Intermediate VersionTLS12", intermediateList, "VersionLowered CiphersFilled"},
		{"Modern is let through", ofType("Modern"), between(tls11, tls13), "Modern VersionTLS13", suites13, ""},
		{"Modern goes below Intermediate", ofType("Modern"), between(tls11, tls11), "Custom VersionTLS11", intermediateList, "VersionLowered CiphersFilled"},
		{"Custom 1.0 is raised", Custom(tls10, "AES128-SHA", needed), usual, "Custom VersionTLS11", "AES128-SHA " + needed, "VersionRaised"},
		{"Custom 1.3 is lowered", Custom(tls13, needed), usual, "Custom VersionTLS12", needed, "VersionLowered"},
		{"only TLS 1.3 suites get Intermediate's too", Custom(tls13, "TLS_AES_256_GCM_SHA384"), usual,
			"Custom VersionTLS12", "TLS_AES_256_GCM_SHA384 " + suites12, "VersionLowered CiphersFilled"},
		{"the RSA suite does not do for an ECDSA key", Custom(tls12, "ECDHE-RSA-AES128-GCM-SHA256"), usual,
			"Custom VersionTLS12", "ECDHE-RSA-AES128-GCM-SHA256 " + needed, "HTTP2CipherAdded"},
		{"a list that Go lacks does not become Go's defaults", Custom(tls12, "DHE-RSA-AES128-GCM-SHA256"), usual,
			"Custom VersionTLS12", suites12, "CiphersDropped CiphersFilled"},
		{"nor does an empty one at 1.3", Custom(tls13), between(tls11, tls13), "Custom VersionTLS13", suites13, "CiphersFilled"},
		{"spelling is mended", Custom(tls12, http2Suite.IANA, needed), usual, "Custom VersionTLS12", needed, "CiphersRespelled CiphersRepeated"},
		{"groups are dropped", withGroups, usual, "Custom VersionTLS12", needed, "GroupsDropped"},
		{"no profile is Intermediate", nil, usual, "Intermediate VersionTLS12", intermediateList, ""},
		{"no type is Intermediate", ofType(""), usual, "Intermediate VersionTLS12", intermediateList, "ProfileDefaulted"},
		{"Custom without custom is Intermediate", ofType("Custom"), usual, "Intermediate VersionTLS12", intermediateList, "ProfileDefaulted"},
		{"no version is 1.2", Custom("", needed), usual, "Custom VersionTLS12", needed, "ProfileDefaulted"},
	} {
		t.Run(test.name, func(t *testing.T) {
			result, err := Clamp(test.profile, test.bounds)
			var reasons []string
			for _, adjustment := range result.Adjustments {
				reasons = append(reasons, adjustment.Reason)
			}
			got := []string{string(result.Effective.Type) + " " + string(result.Effective.MinTLSVersion),
				strings.Join(result.Effective.Ciphers, " "), strings.Join(reasons, " ")}
			if want := []string{test.effective, test.list, test.reason}; err != nil || !slices.Equal(got, want) {
				t.Errorf("got  %q, %v\nwant %q", got, err, want)
			}
		})
	}
}

func TestClampNamesWhatItCannotRead(t *testing.T) {
	for want, clamp := range map[string]func() (Result, error){
		`"Strict" is no profile type`: func() (Result, error) { return Clamp(ofType("Strict"), between("", "")) },
		`"TLSv1.2" is no TLS version`: func() (Result, error) { return Clamp(Custom("TLSv1.2"), between("", "")) },
		`"1.3" is no TLS version`:     func() (Result, error) { return Clamp(nil, between("", "1.3")) },
		"exceeds clamp.maxVersion":    func() (Result, error) { return Clamp(nil, between(tls13, "")) },
	} {
		if _, err := clamp(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// serveHTTP2 returns Go's refusal to serve with these settings, read as the platform and a kubelet read them.
func serveHTTP2(spec configv1.TLSProfileSpec) error {
	config := &tls.Config{
		MinVersion:     crypto.TLSVersionOrDie(string(spec.MinTLSVersion)),
		CipherSuites:   crypto.CipherSuitesOrDie(crypto.OpenSSLToIANACipherSuites(spec.Ciphers)),
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return nil, nil },
	}
	if err := (&http.Server{TLSConfig: config}).ServeTLS(closedListener{}, "", ""); err != net.ErrClosed { //nolint:errorlint // It is our own.
		return err
	}
	return nil
}

// closedListener ends a server at its first Accept, which comes after every check of its settings.
type closedListener struct{ net.Listener }

func (closedListener) Accept() (net.Conn, error) { return nil, net.ErrClosed }
func (closedListener) Close() error              { return nil }

func randomProfile(random *rand.Rand) *configv1.TLSSecurityProfile {
	if n := random.IntN(10); n < 3 {
		return ofType([]configv1.TLSProfileType{"Old", "Intermediate", "Modern"}[n])
	}
	var ciphers []string
	for range random.IntN(6) {
		// The usable suites come first among the names, and would otherwise be rare.
		names := suites().names[:[]int{6, 46, len(suites().names)}[random.IntN(3)]]
		name := names[random.IntN(len(names))]
		ciphers = append(ciphers, []string{name, strings.ToLower(name), " " + name + ",", name + ":" + name}[random.IntN(4)])
	}
	return Custom(Versions[random.IntN(4)], ciphers...)
}

func TestEveryResultIsWithinTheClampStableAndServable(t *testing.T) {
	naive := configv1.TLSProfileSpec{MinTLSVersion: tls12, Ciphers: strings.Fields(suites13)}
	if serveHTTP2(naive) == nil {
		t.Fatal("Go's server takes a naively lowered TLS 1.3 profile, so it proves nothing here")
	}

	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		profile, a, b := randomProfile(random), Versions[random.IntN(4)], Versions[random.IntN(4)]
		bounds := between(min(a, b), max(a, b))
		result, err := Clamp(profile, bounds)
		if err != nil {
			t.Fatalf("%+v: %v", result.Requested, err)
		}
		check := func(holds bool, property string) {
			if !holds {
				t.Fatalf("%s does not hold within %+v:\n%+v", property, bounds, result)
			}
		}
		version := result.Kubelet.MinVersion
		check(version == min(max(result.Requested.MinTLSVersion, bounds.MinVersion), bounds.MaxVersion), "the nearest version in the clamp")
		check(version == tls13 || slices.Contains(result.Kubelet.CipherSuites, http2Suite.IANA), "a suite for an ECDSA key")

		again, err := Clamp(result.Profile(), bounds)
		check(err == nil && reflect.DeepEqual(again.Profile(), result.Profile()) && again.Kubelet.Equal(result.Kubelet), "clamping twice")

		inherited, _, err := Request{Bounds: bounds}.Resolve(&configv1.APIServer{Spec: configv1.APIServerSpec{TLSSecurityProfile: profile}})
		check(err == nil && inherited.Kubelet.MinVersion == max(result.Requested.MinTLSVersion, bounds.MinVersion), "never lowering an inherited profile")

		written := configv1.TLSProfiles[result.Profile().Type]
		if written == nil {
			written = &result.Profile().Custom.TLSProfileSpec
		}
		onPlatform := Settings{MinVersion: written.MinTLSVersion, CipherSuites: crypto.OpenSSLToIANACipherSuites(written.Ciphers)}
		check(len(onPlatform.CipherSuites) > 0 && onPlatform.Equal(result.Kubelet), "the platform's reading of the profile")
		check(serveHTTP2(*written) == nil, "Go's HTTP/2 server accepting it")
	}
}
