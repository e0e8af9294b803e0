package operator

import (
	"strings"
	"testing"
)

func TestABadTLSFlagIsRefusedByName(t *testing.T) {
	for want, flags := range map[string]ServingFlags{
		`--tls-min-version: "TLS13" is no TLS version`:                  {MinVersion: "TLS13"},
		`--tls-cipher-suites: "AES128-SHAA" is no cipher suite`:         {CipherSuites: []string{"AES128-SHAA"}},
		"--tls-cipher-suites: DHE-RSA-AES128-SHA cannot be served":      {CipherSuites: []string{"DHE-RSA-AES128-SHA"}},
		`--tls-curve-preferences: "brainpool" is no key exchange group`: {CurvePreferences: []string{"X25519", "brainpool"}},
	} {
		if err := (Options{TLS: flags}).Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
