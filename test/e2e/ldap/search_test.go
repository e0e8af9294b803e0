//go:build e2e

package ldap_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity/ldap"
	"github.com/posture-operator/posture/internal/identity/pki"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
)

// The three ways to find groups.
var (
	byMemberOf *v1alpha1.LDAPGroupSearch
	byMember   = &v1alpha1.LDAPGroupSearch{BaseDN: teams, Schema: v1alpha1.SchemaRFC2307bis, NameAttribute: "cn"}
	byUID      = &v1alpha1.LDAPGroupSearch{BaseDN: posix, Schema: v1alpha1.SchemaRFC2307, NameAttribute: "cn"}
)

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

// stallAfter relays to an address, but passes on only so many bytes of what comes back.
func stallAfter(address string, bytes int64) string {
	listener := manifests.Must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	go func() {
		defer GinkgoRecover()
		front, err := listener.Accept()
		if err != nil {
			return
		}
		defer front.Close()
		back := manifests.Must(net.Dial("tcp", address))
		defer back.Close()
		go func() { _, _ = io.CopyN(front, back, bytes) }()
		_, _ = io.Copy(back, front)
	}()
	return listener.Addr().String()
}

var _ = Describe("A search", func() {
	var (
		spec v1alpha1.LDAPDirectory
		bind ldap.Credentials
	)
	BeforeEach(func() {
		bind = ldap.Credentials{DN: reader, Password: password}
		spec = v1alpha1.LDAPDirectory{
			URL: "ldaps://" + server.secure, CA: server.ca, BindSecretName: "bind", Timeout: duration(time.Minute),
			UserSearch: v1alpha1.LDAPUserSearch{BaseDN: people, NameAttribute: "uid", MemberOfAttribute: "memberOf"},
			Cache:      v1alpha1.LDAPCache{TTL: duration(0), NegativeTTL: duration(0), MaxStale: duration(0)},
		}
	})
	directory := func() *ldap.Directory {
		return manifests.Must(ldap.NewDirectories(func(context.Context, string) (ldap.Credentials, error) { return bind, nil }).For("policy", &spec))
	}
	groupsOf := func(user string) ([]string, error) { return directory().Groups(ctx, user) }

	It("finds odd names in every schema, over ldaps and StartTLS", func() {
		odd := map[string][]string{
			"Smith, John (ops)": {"R&D, Berlin", "ops (on call)"}, "star*": {"*", `back\slash`},
			`corp\ann+ci`: {"#1 = a+b"}, "José Müller": {"équipe données"}, "starling": {"birds"}, "loner": nil,
		}
		for user, memberships := range odd {
			server.addUser(user, memberships...)
		}
		for _, spec.URL = range []string{"ldaps://" + server.secure, "ldap://" + server.plain} {
			for _, spec.GroupSearch = range []*v1alpha1.LDAPGroupSearch{byMemberOf, byMember, byUID} {
				for user, memberships := range odd {
					if spec.GroupSearch == byUID && user == "José Müller" {
						memberships = nil
					}
					Expect(groupsOf(user)).To(ConsistOf(memberships), "%s by %v", user, spec.GroupSearch)
				}
				Expect(groupsOf("STARLING")).To(ConsistOf("birds"))
				for _, stranger := range []string{"*", "starl*", "x)(uid=starling", " starling", "ſtarling", "starling\x00"} {
					Expect(groupsOf(stranger)).To(BeEmpty(), stranger)
				}
			}
		}
	})

	It("follows nested groups to the stated depth, and through a cycle", func() {
		nina := server.addUser("nina")
		squad := server.addTeam("squad, the (first)", nina)
		company := server.addTeam("company", server.addTeam("tribé*", squad))
		server.replace(squad, "member", nina, company)
		nested := []string{"squad, the (first)", "tribé*", "company"}
		for _, spec.GroupSearch = range []*v1alpha1.LDAPGroupSearch{byMemberOf, byMember} {
			for _, spec.NestingDepth = range []int32{0, 1, 2, 16} {
				Expect(groupsOf("nina")).To(ConsistOf(nested[:min(spec.NestingDepth+1, 3)]))
			}
		}
	})

	It("counts the primary group, which lists nobody, and the groups that hold it", func() {
		server.add("uid=pat,"+people, "account extensibleObject", attributes{"gidNumber": {"7000"}})
		server.add("uid=colleague,"+people, "account extensibleObject", attributes{"gidNumber": {"7000"}, "cn": {"no group"}})
		server.add("cn=physics,"+posix, "posixGroup", attributes{"gidNumber": {"7000"}})
		server.add("cn=chess,"+posix, "posixGroup", attributes{"gidNumber": {"7001"}, "memberUid": {"pat"}})
		spec.GroupSearch = byUID
		Expect(groupsOf("pat")).To(ConsistOf("chess", "physics"))
		spec.GroupSearch = byMemberOf
		Expect(groupsOf("pat")).To(ConsistOf("physics"))

		By("as Active Directory points to it")
		const domain = "\x01\x05\x00\x00\x00\x00\x00\x05\x15\x00\x00\x00(*\\)\xff\xfe\x80\x7f\xc3\xa9\x0a\x20"
		server.add("uid=ada,"+people, "account extensibleObject", attributes{"objectSid": {domain + "\x51\x04\x00\x00"}, "primaryGroupID": {"513"}})
		server.addTeam("staff", server.add("cn=Domain Users,"+teams, "groupOfNames extensibleObject",
			attributes{"objectSid": {domain + "\x01\x02\x00\x00"}, "member": {rootDN}}))
		spec.NestingDepth = 1
		for _, spec.GroupSearch = range []*v1alpha1.LDAPGroupSearch{byMemberOf, byMember} {
			Expect(groupsOf("ada")).To(ConsistOf("Domain Users", "staff"))
		}
	})

	It("can keep groups of one name in different OUs apart", func() {
		olga, lab := server.addUser("olga", "admins"), server.add("ou=lab,"+teams, "organizationalUnit", nil)
		server.add("cn=admins,"+lab, "groupOfNames", attributes{"member": {olga}})
		for _, spec.GroupSearch = range []*v1alpha1.LDAPGroupSearch{byMemberOf, byMember} {
			spec.GroupNames = ""
			Expect(groupsOf("olga")).To(ConsistOf("admins", "admins"))
			spec.GroupNames = v1alpha1.GroupNamesDN
			Expect(groupsOf("olga")).To(ConsistOf("cn=admins,"+teams, "cn=admins,"+lab))
		}
		spec.GroupNames, spec.GroupSearch = "", &v1alpha1.LDAPGroupSearch{BaseDN: teams, NameAttribute: "dn"}
		Expect(groupsOf("olga")).To(ConsistOf("cn=admins,"+teams, "cn=admins,"+lab))
	})

	It("applies the filters, and takes attribute names in any case", func() {
		server.addUser("fiona", "kept", "dropped")
		spec.UserSearch.NameAttribute, spec.UserSearch.MemberOfAttribute = "UID", "MEMBEROF"
		Expect(groupsOf("fiona")).To(ConsistOf("kept", "dropped"))
		spec.GroupSearch = &v1alpha1.LDAPGroupSearch{BaseDN: teams, Filter: "(cn=k*)", NameAttribute: "CN", MemberAttribute: "Member"}
		Expect(groupsOf("fiona")).To(ConsistOf("kept"))
		spec.UserSearch.Filter = "(objectClass=person)"
		Expect(groupsOf("fiona")).To(BeEmpty())
	})

	It("pages through more groups than the server sends at once, and never takes a part for the whole", func() {
		many := make([]string, 1200)
		for i := range many {
			many[i] = fmt.Sprintf("project-%04d", i)
		}
		server.addUser("joiner", many...)
		for _, spec.GroupSearch = range []*v1alpha1.LDAPGroupSearch{byMemberOf, byMember, byUID} {
			Expect(groupsOf("joiner")).To(Equal(many))
		}
		spec.NestingDepth = 1
		for _, spec.GroupSearch = range []*v1alpha1.LDAPGroupSearch{byMemberOf, byMember} {
			Expect(groupsOf("joiner")).To(Equal(many))
		}
		bind.DN = limited
		Expect(groupsOf("joiner")).Error().To(MatchError(ContainSubstring("the server's size limit")))
	})

	It("refuses a name that several entries have", func() {
		server.addUser("twin")
		for _, other := range []string{"second", "third"} {
			server.add("uid="+other+","+people, "account", attributes{"uid": {other, "twin"}})
			Expect(groupsOf("twin")).Error().To(MatchError(ContainSubstring(`more than one entry has the uid "twin"`)))
		}
	})

	DescribeTable("says what is wrong, and never that the user has no groups",
		func(cause string, breakIt func()) {
			Expect(directory().Check(ctx)).To(Succeed())
			breakIt()
			Expect(groupsOf("anyone")).Error().To(MatchError(ContainSubstring(cause)))
			Expect(directory().Check(ctx)).To(MatchError(ContainSubstring(cause)))
		},
		Entry("with a wrong password", "Invalid Credentials", func() { bind.Password = "wrong" }),
		Entry("with no account, where one is needed", "Insufficient Access", func() { spec.BindSecretName = "" }),
		Entry("with a wrong base", "ou=nobody", func() { spec.UserSearch.BaseDN = "ou=nobody," + suffix }),
		Entry("with no CA", "unknown authority", func() { spec.CA = "" }),
		Entry("with another CA under StartTLS", "unknown authority", func() {
			spec.URL, spec.CA = "ldap://"+server.plain, string(manifests.Must(pki.NewCA(time.Now(), time.Hour)).CertificatePEM())
		}),
		Entry("with ldaps on the plain port", "starting TLS", func() { spec.URL = "ldaps://" + server.plain }),
		Entry("with a server that is down", "connection refused", func() { spec.URL = "ldaps://" + manifests.Must(controlplane.FreeAddress()) }),
	)

	It("ends at the timeout wherever in the conversation the server falls silent", func() {
		server.addTeam("outer", server.addTeam("inner", server.addUser("sam")))
		spec.NestingDepth, spec.Timeout = 2, duration(200*time.Millisecond)
		for scheme, address := range map[string]string{"ldaps://": server.secure, "ldap://": server.plain} {
			for bytes := int64(0); ; bytes += 70 {
				Expect(bytes).To(BeNumerically("<", 20000), "no lookup succeeds")
				spec.URL = scheme + stallAfter(address, bytes)
				patience, cancel := context.WithTimeout(ctx, 30*time.Second)
				found, err := directory().Groups(patience, "sam")
				cancel()
				if err == nil {
					Expect(found).To(ConsistOf("inner", "outer"))
					break
				}
				Expect(err).To(MatchError(HaveSuffix("no answer within 200ms")), "%s after %d bytes", scheme, bytes)
			}
		}
	})
})
