package tlsprofile

import (
	"crypto/tls"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/openshift/library-go/pkg/crypto"
)

func openSSLNames(list []Suite) []string {
	var names []string
	for _, suite := range list {
		names = append(names, suite.OpenSSL)
	}
	return names
}

func TestUsableSuitesAreThoseThatThePlatformMaps(t *testing.T) {
	for _, suite := range suites().byUpperName {
		if mapped := crypto.OpenSSLToIANACipherSuites([]string{suite.OpenSSL}); slices.Equal(mapped, []string{suite.IANA}) != suite.Usable {
			t.Errorf("the platform maps %+v to %v", suite, mapped)
		}
	}
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		if _, found := LookUpSuite(suite.Name); !found {
			t.Errorf("Go's %s would be called no suite", suite.Name)
		}
	}
}

func TestParseCiphers(t *testing.T) {
	const a, b = "ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-ECDSA-CHACHA20-POLY1305"
	for name, entries := range map[string][]string{
		"OpenSSL's names":          {a, b},
		"IANA's names":             {"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"},
		"Go's first name":          {a, "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"},
		"any letter case":          {strings.ToLower(a), "Ecdhe-Ecdsa-ChaCha20-Poly1305"},
		"stray spaces and commas":  {" " + a + ",", "", ",\t" + b + "\u00a0\r\n"},
		"a colon-separated string": {a + ":" + b + ":"},
		"repeats":                  {a, b, strings.ToLower(a), b},
		"suites that Go lacks":     {"DHE-RSA-AES128-GCM-SHA256", a, "tls_dh_anon_with_rc4_128_md5", b, "RC4-SHA", "TLS_AES_128_CCM_SHA256"},
	} {
		t.Run(name, func(t *testing.T) {
			parsed, err := ParseCiphers(entries)
			if got := openSSLNames(parsed.Usable); err != nil || !slices.Equal(got, []string{a, b}) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestAnUnknownNameIsQuotedWithTheNearest(t *testing.T) {
	for typed, want := range map[string]string{
		"ECDHE-RSA-AES128-GCM-SHA265":           `"ECDHE-RSA-AES128-GCM-SHA265" is no cipher suite (the nearest is ECDHE-RSA-AES128-GCM-SHA256)`,
		"ecdhe_rsa_aes256_gcm_sha384":           "the nearest is ECDHE-RSA-AES256-GCM-SHA384",
		"TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA348": "the nearest is TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
		"HIGH:!aNULL":                           `"!aNULL" is no cipher suite (OpenSSL's keywords and operators are not expanded`,
		"HIGH":                                  "name suites, such as ECDHE-ECDSA-AES128-GCM-SHA256",
		"aes128sha":                             "the nearest is AES128-SHA",
		"a b c d e f g":                         "nor are 2 more",
		"\x1b[2J":                               `"\x1b[2J"`,
		strings.Repeat("x", 4096):               `"` + strings.Repeat("x", maxUnknownRunes) + `"`,
	} {
		if _, err := ParseCiphers([]string{"AES128-SHA", typed}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %v, want %s", typed, err, want)
		}
	}
}

func FuzzParseCiphers(f *testing.F) {
	for _, seed := range []string{
		"", "AES128-SHA", " aes128-sha, AES128-SHA:DHE-RSA-AES128-SHA\n", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "HIGH:!aNULL", "\xff:ſ",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseCiphers([]string{text})
		if unknown, ok := errors.AsType[*UnknownCipherError](err); ok {
			for _, name := range unknown.Names {
				if _, found := LookUpSuite(name.Nearest); !found && name.Nearest != "" {
					t.Errorf("the nearest name %q is no suite", name.Nearest)
				}
			}
			return
		}
		names := openSSLNames(parsed.Usable)
		if mapped := crypto.OpenSSLToIANACipherSuites(names); err != nil || len(mapped) != len(names) {
			t.Errorf("of %v the platform would keep %v (%v)", names, mapped, err)
		}
		if again, err := ParseCiphers(names); err != nil || !reflect.DeepEqual(again, Ciphers{Usable: parsed.Usable}) {
			t.Errorf("%v parses to %+v, %v", names, again, err)
		}
	})
}
