// Package openssl runs the real OpenSSL on loopback: as a server, and as the client that judges what a server accepts.
package openssl

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
)

// Everything is a list of ciphers that leaves none out, and allows the old versions.
const Everything = "ALL:COMPLEMENTOFALL:@SECLEVEL=0"

func command(t testing.TB, args ...string) *exec.Cmd {
	program, err := controlplane.SelfContainedProgram("openssl")
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), "OPENSSL_CONF="+os.DevNull) // A system's own may forbid what is tested.
	return cmd
}

func run(t testing.TB, args ...string) string {
	out, err := command(t, args...).CombinedOutput()
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred(), string(out))
	return string(out)
}

// Certificate makes a file with a key and a certificate that is valid for 30 days. The key is what `openssl req` takes
// after -newkey, and may go on with more of its options.
func Certificate(t testing.TB, key string) string {
	file := filepath.Join(t.TempDir(), "server.pem")
	args := []string{"req", "-x509", "-nodes", "-subj", "/CN=test", "-days", "30", "-keyout", file, "-out", file}
	args = append(args, "-newkey")
	run(t, append(args, strings.Fields(key)...)...)
	return file
}

// CertificateValid makes a file with an ECDSA key and a certificate with these dates.
func CertificateValid(t testing.TB, from, until time.Time) string {
	g := gomega.NewWithT(t)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	private, err := x509.MarshalPKCS8PrivateKey(key)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	template := &x509.Certificate{NotBefore: from, NotAfter: until}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	text := slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	file := filepath.Join(t.TempDir(), "server.pem")
	g.Expect(os.WriteFile(file, text, 0o600)).To(gomega.Succeed())
	return file
}

// Serve runs `openssl s_server` with some options until the test ends, and returns its address.
func Serve(t testing.TB, options ...string) string {
	g := gomega.NewWithT(t)
	server := command(t, append([]string{"s_server", "-accept", "127.0.0.1:0", "-www"}, options...)...)
	out, err := server.StdoutPipe()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	server.Stderr = server.Stdout
	g.Expect(server.Start()).To(gomega.Succeed())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	var said []string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "ACCEPT "); found {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return address
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("openssl s_server did not start: %s", strings.Join(said, "\n"))
	return ""
}

// Suite is a cipher suite, as OpenSSL lists it.
type Suite struct {
	Number        uint16
	IANA, OpenSSL string
	TLS13         bool
}

var suiteLine = regexp.MustCompile(`0x(..),0x(..) - (\S+) +- (\S+) +(\S+)`)

// TLS13Suites is a list of those that every OpenSSL 3 has for that version.
const TLS13Suites = "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:" +
	"TLS_AES_128_CCM_SHA256:TLS_AES_128_CCM_8_SHA256"

// Suites returns all that OpenSSL has.
func Suites(t testing.TB) (all []Suite) {
	listed := run(t, "ciphers", "-V", "-stdname", "-ciphersuites", TLS13Suites, Everything)
	for _, match := range suiteLine.FindAllStringSubmatch(listed, -1) {
		number, err := strconv.ParseUint(match[1]+match[2], 16, 16)
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		all = append(all, Suite{uint16(number), match[3], match[4], match[5] == "TLSv1.3"})
	}
	return all
}

var chosenSuite = regexp.MustCompile(`Ciphersuite: (\S+)`)

// Connect returns OpenSSL's name of the suite with which `openssl s_client` finished a handshake, or "".
func Connect(t testing.TB, address string, options ...string) string {
	args := append([]string{"s_client", "-brief", "-connect", address}, options...)
	out, _ := command(t, args...).CombinedOutput() // It fails on a refusal.
	gomega.NewWithT(t).Expect(string(out)).NotTo(gomega.MatchRegexp("Use -help|Call to SSL_CONF_cmd"))
	if match := chosenSuite.FindSubmatch(out); match != nil {
		return string(match[1])
	}
	return ""
}

// Accepted returns the numbers of the suites with which `openssl s_client` can finish a handshake, by version.
func Accepted(t testing.TB, address string) map[uint16][]uint16 {
	all := Suites(t)
	accepted := map[uint16][]uint16{}
	for version, flag := range map[uint16]string{
		tls.VersionTLS10: "-tls1", tls.VersionTLS11: "-tls1_1",
		tls.VersionTLS12: "-tls1_2", tls.VersionTLS13: "-tls1_3",
	} {
		left := slices.DeleteFunc(slices.Clone(all), func(s Suite) bool {
			return s.TLS13 != (version == tls.VersionTLS13)
		})
		for len(left) > 0 {
			chosen := Connect(t, address, append(offer(left), flag)...)
			at := slices.IndexFunc(left, func(s Suite) bool { return s.OpenSSL == chosen })
			if at < 0 {
				break
			}
			accepted[version] = append(accepted[version], left[at].Number)
			left = slices.Delete(left, at, at+1)
		}
		slices.Sort(accepted[version])
	}
	return accepted
}

func offer(suites []Suite) []string {
	var names []string
	for _, suite := range suites {
		names = append(names, suite.OpenSSL)
	}
	if suites[0].TLS13 {
		return []string{"-cipher", Everything, "-ciphersuites", strings.Join(names, ":")}
	}
	return []string{"-cipher", strings.Join(names, ":") + ":@SECLEVEL=0"}
}
