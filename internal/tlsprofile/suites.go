package tlsprofile

import (
	_ "embed" // For unusable_suites.txt.
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/posture-operator/posture/internal/words"
)

// Suite is a cipher suite.
type Suite struct {
	// OpenSSL is its name in a profile, and IANA its name in kubelet.conf.
	OpenSSL, IANA string
	// Usable means that Go implements it and the Machine Config Operator passes it on.
	Usable bool
}

// TLS13 reports whether the suite belongs to TLS 1.3, where Go ignores the list of suites.
func (s Suite) TLS13() bool { return !strings.Contains(s.IANA, "_WITH_") }

// http2Suite is the suite without which a kubelet exits below TLS 1.3. Its RSA twin satisfies Go's check too, but
// cannot be negotiated with the ECDSA key that a kubelet serves on OpenShift.
var http2Suite = Suite{"ECDHE-ECDSA-AES128-GCM-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", true}

// usableSuites are those that the Machine Config Operator maps. A test holds them to the platform's own table.
var usableSuites = []Suite{
	{"TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256", true},
	{"TLS_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384", true},
	{"TLS_CHACHA20_POLY1305_SHA256", "TLS_CHACHA20_POLY1305_SHA256", true},
	http2Suite,
	{"ECDHE-RSA-AES128-GCM-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", true},
	{"ECDHE-ECDSA-AES256-GCM-SHA384", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", true},
	{"ECDHE-RSA-AES256-GCM-SHA384", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", true},
	{"ECDHE-ECDSA-CHACHA20-POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", true},
	{"ECDHE-RSA-CHACHA20-POLY1305", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256", true},
	{"ECDHE-ECDSA-AES128-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256", true},
	{"ECDHE-RSA-AES128-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256", true},
	{"ECDHE-ECDSA-AES128-SHA", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA", true},
	{"ECDHE-RSA-AES128-SHA", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA", true},
	{"ECDHE-ECDSA-AES256-SHA", "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA", true},
	{"ECDHE-RSA-AES256-SHA", "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA", true},
	{"AES128-GCM-SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256", true},
	{"AES256-GCM-SHA384", "TLS_RSA_WITH_AES_256_GCM_SHA384", true},
	{"AES128-SHA256", "TLS_RSA_WITH_AES_128_CBC_SHA256", true},
	{"AES128-SHA", "TLS_RSA_WITH_AES_128_CBC_SHA", true},
	{"AES256-SHA", "TLS_RSA_WITH_AES_256_CBC_SHA", true},
	{"DES-CBC3-SHA", "TLS_RSA_WITH_3DES_EDE_CBC_SHA", true},
	{"ECDHE-RSA-DES-CBC3-SHA", "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA", true},
}

//go:embed unusable_suites.txt
var unusableSuites string

// catalog knows every real suite by each of its names.
type catalog struct {
	byUpperName map[string]Suite
	// names has the usable suites first, so that they win a tie for the nearest name.
	names []string
}

var suites = sync.OnceValue(func() catalog {
	c := catalog{byUpperName: map[string]Suite{}}
	add := func(suite Suite, names ...string) {
		for _, name := range names {
			c.byUpperName[strings.ToUpper(name)] = suite
		}
		c.names = append(c.names, names...)
	}
	for _, suite := range usableSuites {
		add(suite, suite.OpenSSL, suite.IANA)
		// Go's first names for these two had no hash, and many a kubelet.conf still holds them.
		if strings.HasSuffix(suite.OpenSSL, "-POLY1305") {
			add(suite, strings.TrimSuffix(suite.IANA, "_SHA256"))
		}
	}
	for _, names := range suiteTable(unusableSuites) {
		add(Suite{IANA: names[0], OpenSSL: names[min(1, len(names)-1)]}, names...)
	}
	return c
})

// LookUpSuite finds a real suite by its OpenSSL or IANA name, in any letter case.
func LookUpSuite(name string) (Suite, bool) {
	suite, found := suites().byUpperName[strings.ToUpper(name)]
	return suite, found
}

// Ciphers is a list of cipher names, sorted out. Each part keeps the order given.
type Ciphers struct {
	// Usable are the suites that a kubelet can be given, once each.
	Usable []Suite
	// Respelled are the names, as typed, that stand for a usable suite but are not its OpenSSL name.
	Respelled []string
	// Repeated and Dropped are the OpenSSL names of the suites that came more than once, or are not usable.
	Repeated, Dropped []string
}

// ParseCiphers reads cipher names as people type them. A name that is no suite gives an *UnknownCipherError.
func ParseCiphers(entries []string) (Ciphers, error) {
	var (
		parsed  Ciphers
		unknown UnknownCipherError
	)
	for _, name := range splitCipherNames(entries) {
		suite, found := LookUpSuite(name)
		switch {
		case !found:
			unknown.add(name)
		case !suite.Usable:
			parsed.Dropped = words.AppendNew(parsed.Dropped, suite.OpenSSL)
		case slices.Contains(parsed.Usable, suite):
			parsed.Repeated = words.AppendNew(parsed.Repeated, suite.OpenSSL)
		default:
			parsed.Usable = append(parsed.Usable, suite)
			if name != suite.OpenSSL {
				parsed.Respelled = append(parsed.Respelled, name)
			}
		}
	}
	if len(unknown.Names) > 0 {
		return Ciphers{}, &unknown
	}
	return parsed, nil
}

func splitCipherNames(entries []string) []string {
	isSeparator := func(r rune) bool { return r == ':' || r == ',' || unicode.IsSpace(r) }
	return strings.FieldsFunc(strings.Join(entries, " "), isSeparator)
}

// These bound the work and the message for a list that is mostly noise.
const (
	maxUnknownNames = 5
	maxUnknownRunes = 64
)

// UnknownCipher is a name that is no suite.
type UnknownCipher struct {
	// Nearest is empty for what looks like one of OpenSSL's keywords: the suite nearest to HIGH is RC4-SHA.
	Name, Nearest string
}

// UnknownCipherError lists the first names that are no suite, and counts the rest.
type UnknownCipherError struct {
	Names   []UnknownCipher
	Omitted int
}

func (e *UnknownCipherError) add(name string) {
	if len(e.Names) == maxUnknownNames {
		e.Omitted++
		return
	}
	name = fmt.Sprintf("%.*s", maxUnknownRunes, name)
	e.Names = words.AppendNew(e.Names, UnknownCipher{Name: name, Nearest: nearest(name)})
}

func (e *UnknownCipherError) Error() string {
	var parts []string
	for _, unknown := range e.Names {
		hint := "the nearest is " + unknown.Nearest
		if unknown.Nearest == "" {
			hint = "OpenSSL's keywords and operators are not expanded: name suites, such as " + http2Suite.OpenSSL
		}
		parts = append(parts, fmt.Sprintf("%q is no cipher suite (%s)", unknown.Name, hint))
	}
	if e.Omitted > 0 {
		parts = append(parts, fmt.Sprintf("nor are %d more", e.Omitted))
	}
	return strings.Join(parts, ", ")
}

func nearest(name string) string {
	name = strings.ToUpper(name)
	best, least := "", 0
	for _, candidate := range suites().names {
		d := editDistance(name, strings.ToUpper(candidate))
		if best == "" || d < least {
			best, least = candidate, d
		}
	}
	if strings.ContainsAny(name, "!+@") || !strings.ContainsAny(name, "-_") && least > len(name)/2 {
		return ""
	}
	return best
}

// editDistance is Levenshtein's, by bytes, but for a dash typed as an underscore or the reverse, which is free.
func editDistance(a, b string) int {
	a, b = strings.ReplaceAll(a, "_", "-"), strings.ReplaceAll(b, "_", "-")
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
