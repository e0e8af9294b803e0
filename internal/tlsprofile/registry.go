package tlsprofile

import (
	"crypto/tls"
	_ "embed" // For rare_suites.txt.
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
)

// VersionSSL30 is the number of SSLv3 in a handshake.
const VersionSSL30 = 0x0300

// KnownVersions are those that a server is asked for, oldest first.
var KnownVersions = []uint16{VersionSSL30, tls.VersionTLS10, tls.VersionTLS11, tls.VersionTLS12, tls.VersionTLS13}

// ProfileVersion names one of KnownVersions in the manner of a profile.
func ProfileVersion(version uint16) configv1.TLSProtocolVersion {
	if version == VersionSSL30 {
		return "VersionSSL30"
	}
	return Versions[version-tls.VersionTLS10]
}

//go:embed rare_suites.txt
var rareSuites string

// suiteTable yields each suite's number and names.
func suiteTable(text string) iter.Seq2[uint16, []string] {
	return func(yield func(uint16, []string) bool) {
		for line := range strings.Lines(text) {
			fields := strings.Fields(line)
			number, err := strconv.ParseUint(fields[0], 16, 16)
			isComment := err != nil
			if !isComment && !yield(uint16(number), fields[1:]) {
				return
			}
		}
	}
}

var suiteNamesByNumber = sync.OnceValue(func() map[uint16]string {
	byNumber := map[uint16]string{}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		byNumber[suite.ID] = suite.Name
	}
	for number, names := range suiteTable(unusableSuites + rareSuites) {
		byNumber[number] = names[0]
	}
	return byNumber
})

// SuiteName returns the IANA name of one of KnownSuites.
func SuiteName(number uint16) string { return suiteNamesByNumber()[number] }

// SuiteNames returns the IANA names of suites.
func SuiteNames(numbers []uint16) []string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = SuiteName(number)
	}
	return names
}

// KnownSuites returns every suite that a server could have at a version, in order of their numbers. The versions before
// TLS 1.3 share one list, since some servers take a suite at a version that it is not meant for.
func KnownSuites(version uint16) []uint16 {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(suiteNamesByNumber())), func(number uint16) bool {
		name := SuiteName(number)
		isTLS13 := !strings.Contains(name, "_WITH_") || strings.Contains(name, "_MGM_")
		return isTLS13 != (version == tls.VersionTLS13)
	})
}

// KnownGroups are those that a server is asked for: Go's, and then the rest of IANA's registry.
var KnownGroups = slices.Concat(Groups, []Group{
	{"X448", 30},
	{"MLKEM512", 512}, {"MLKEM768", 513}, {"MLKEM1024", 514},
	{"SecP256r1MLKEM512", 4585}, {"MLKEM512X25519", 4586}, {"curveSM2MLKEM768", 4590},
	{"X25519Kyber768Draft00", 25497}, {"SecP256r1Kyber768Draft00", 25498},
	{"ffdhe2048", 256}, {"ffdhe3072", 257}, {"ffdhe4096", 258}, {"ffdhe6144", 259}, {"ffdhe8192", 260},
	{"brainpoolP256r1", 26}, {"brainpoolP384r1", 27}, {"brainpoolP512r1", 28},
	{"brainpoolP256r1tls13", 31}, {"brainpoolP384r1tls13", 32}, {"brainpoolP512r1tls13", 33},
	{"GC256A", 34}, {"GC256B", 35}, {"GC256C", 36}, {"GC256D", 37}, {"GC512A", 38}, {"GC512B", 39}, {"GC512C", 40},
	{"curveSM2", 41},
}, obsoleteGroups)

// obsoleteGroups are those that RFC 8422 deprecates. No profile can list one.
var obsoleteGroups = []Group{
	{"sect163k1", 1}, {"sect163r1", 2}, {"sect163r2", 3}, {"sect193r1", 4}, {"sect193r2", 5}, {"sect233k1", 6},
	{"sect233r1", 7}, {"sect239k1", 8}, {"sect283k1", 9}, {"sect283r1", 10}, {"sect409k1", 11}, {"sect409r1", 12},
	{"sect571k1", 13}, {"sect571r1", 14}, {"secp160k1", 15}, {"secp160r1", 16}, {"secp160r2", 17}, {"secp192k1", 18},
	{"secp192r1", 19}, {"secp224k1", 20}, {"secp224r1", 21}, {"secp256k1", 22},
	{"arbitrary_explicit_prime_curves", 0xFF01}, {"arbitrary_explicit_char2_curves", 0xFF02},
}

func (g Group) obsolete() bool { return slices.Contains(obsoleteGroups, g) }
