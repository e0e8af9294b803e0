//go:build e2e

package ldap_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/go-ldap/ldap/v3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/identity/pki"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
)

const (
	suffix   = "dc=example,dc=com"
	people   = "ou=people," + suffix
	teams    = "ou=teams," + suffix
	posix    = "ou=posix," + suffix
	rootDN   = "cn=root," + suffix
	password = "s3cret pass"

	// reader may page past the server's limit of 500 entries, and limited may not.
	reader, limited = "cn=reader," + suffix, "cn=limited," + suffix
)

// slapdConf uses Debian's paths. It takes no password in the clear, and shows nothing to the anonymous. Its two
// attributes are a stand-in for those of Active Directory.
const slapdConf = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
attributetype ( 1.2.840.113556.1.4.146 NAME 'objectSid' EQUALITY octetStringMatch SYNTAX 1.3.6.1.4.1.1466.115.121.1.40 )
attributetype ( 1.2.840.113556.1.4.98 NAME 'primaryGroupID' EQUALITY integerMatch SYNTAX 1.3.6.1.4.1.1466.115.121.1.27 )
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
TLSCertificateFile DIR/tls.crt
TLSCertificateKeyFile DIR/tls.key
security simple_bind=128
database mdb
directory DIR
dbnosync
maxsize 268435456
suffix "` + suffix + `"
rootdn "` + rootDN + `"
rootpw "` + password + `"
limits dn.exact="` + reader + `" size.prtotal=unlimited
access to * by users read by anonymous auth
overlay memberof
`

// slapd is a real OpenLDAP server on loopback.
type slapd struct {
	*controlplane.Process

	// plain takes StartTLS, and secure is ldaps. Both are host:port.
	plain, secure string
	ca            string
	root          *ldap.Conn
}

func startSlapd() *slapd {
	dir := GinkgoT().TempDir()
	ca := manifests.Must(pki.NewCA(time.Now(), time.Hour))
	pair := manifests.Must(ca.Issue(time.Now(), time.Hour, []string{"127.0.0.1"}))
	for name, content := range map[string][]byte{
		"slapd.conf": []byte(strings.ReplaceAll(slapdConf, "DIR", dir)), "tls.crt": pair.CertificatePEM(), "tls.key": manifests.Must(pair.KeyPEM()),
	} {
		Expect(os.WriteFile(filepath.Join(dir, name), content, 0o600)).To(Succeed())
	}
	s := &slapd{plain: manifests.Must(controlplane.FreeAddress()), secure: manifests.Must(controlplane.FreeAddress()), ca: string(ca.CertificatePEM())}
	var err error
	s.Process, err = controlplane.StartProcess(dir, exec.Command("/usr/sbin/slapd", "-d", "stats",
		"-f", filepath.Join(dir, "slapd.conf"), "-h", "ldap://"+s.plain+" ldaps://"+s.secure))
	Expect(err).NotTo(HaveOccurred(), "install Debian's slapd, as .ci/packages does")
	DeferCleanup(s.Kill)

	Eventually(func() (err error) {
		s.root, err = ldap.DialURL("ldaps://"+s.secure, ldap.DialWithTLSConfig(trusting(ca)))
		return err
	}).Should(Succeed(), s.Log)
	DeferCleanup(s.root.Close)
	Expect(s.root.Bind(rootDN, password)).To(Succeed())

	s.add(suffix, "domain", nil)
	for _, unit := range []string{people, teams, posix} {
		s.add(unit, "organizationalUnit", nil)
	}
	s.addAccount(reader)
	s.addAccount(limited)
	return s
}

func trusting(ca *pki.Pair) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(ca.Certificate)
	return &tls.Config{RootCAs: roots}
}

type attributes map[string][]string

func (s *slapd) add(dn, classes string, more attributes) string {
	GinkgoHelper()
	request := ldap.NewAddRequest(dn, nil)
	request.Attribute("objectClass", strings.Fields(classes))
	for name, values := range more {
		request.Attribute(name, values)
	}
	Expect(s.root.Add(request)).To(Succeed(), dn)
	return dn
}

func (s *slapd) replace(dn, attribute string, values ...string) {
	GinkgoHelper()
	request := ldap.NewModifyRequest(dn, nil)
	request.Replace(attribute, values)
	Expect(s.root.Modify(request)).To(Succeed())
}

func (s *slapd) addAccount(dn string) string {
	GinkgoHelper()
	return s.add(dn, "person", attributes{"sn": {"service"}, "userPassword": {password}})
}

// addUser lists a user in new groups of both schemas, and returns the user's DN.
func (s *slapd) addUser(name string, groups ...string) string {
	GinkgoHelper()
	dn := s.add("uid="+ldap.EscapeDN(name)+","+people, "account", nil)
	for _, group := range groups {
		s.addTeam(group, dn)
		// memberUid holds only ASCII.
		if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			s.add("cn="+ldap.EscapeDN(group)+","+posix, "posixGroup", attributes{"gidNumber": {"100"}, "memberUid": {name}})
		}
	}
	return dn
}

func (s *slapd) addTeam(name string, members ...string) string {
	GinkgoHelper()
	return s.add("cn="+ldap.EscapeDN(name)+","+teams, "groupOfNames", attributes{"member": members})
}

// searchesFor counts, in the server's own log, the searches for the users whose names start with a prefix.
func (s *slapd) searchesFor(prefix string) int {
	return strings.Count(s.Log(), "(|(uid="+prefix)
}

// bindsAs counts, in the server's own log, the tries to bind as an account.
func (s *slapd) bindsAs(dn string) int { return strings.Count(s.Log(), `BIND dn="`+dn+`" method=`) }

// hang stops the server until resume is called or the spec ends. The kernel goes on accepting its connections.
func (s *slapd) hang() (resume func()) {
	GinkgoHelper()
	Expect(syscall.Kill(s.PID(), syscall.SIGSTOP)).To(Succeed())
	resume = func() { Expect(syscall.Kill(s.PID(), syscall.SIGCONT)).To(Succeed()) }
	DeferCleanup(resume)
	return resume
}
