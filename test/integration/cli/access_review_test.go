package cli_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	userv1 "github.com/openshift/api/user/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/test/controlplane"
)

func accessReview() {
	It("shows who may read one named Secret among all namespaces", func(ctx SpecContext) {
		s := newScene(ctx, people{"narrow": "get secrets db"})
		all := ask("get secrets -A")
		Expect(all.Users).NotTo(ContainElement("narrow"))
		Expect(all.LimitedGrants).To(ContainElement(And(
			HaveField("Users", ConsistOf("narrow")), HaveField("Namespace", s.namespace), HaveField("Names", ConsistOf("db")))))
		Expect(answer("who-can get secrets -A")).To(MatchRegexp(`\nUser narrow .*"db"\n`))
	})

	It("shows every grant in the table and in the sheet", func(ctx SpecContext) {
		s := newScene(ctx, nil)
		for i := range 25 {
			s.give(rbacv1.Subject{Kind: "User", Name: fmt.Sprint("many-", i)}, fmt.Sprint("many-", i), "watch leases.coordination.k8s.io")
		}
		Expect(strings.Count(answer("who-can watch leases -A"), "\nUser many-")).To(Equal(25))
		before := answer("who-can watch leases -A -o csv")
		rows, err := csv.NewReader(strings.NewReader(before)).ReadAll()
		Expect(err).NotTo(HaveOccurred())
		Expect(slices.IsSortedFunc(rows[1:], slices.Compare)).To(BeTrue())
		Expect(strings.Count(before, "\nUser,many-")).To(Equal(25))

		By("differing in one line after one more grant, though a role's rules have moved")
		kubectl(ctx, s.fill(`patch role many-0 -n NS --type json -p [{"op":"add","path":"/rules/0","value":{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}}]`))
		s.give(rbacv1.Subject{Kind: "User", Name: "late;=1+1"}, "late", "watch leases.coordination.k8s.io")
		added := s.fill("User,late;'=1+1,NS,watch,leases.coordination.k8s.io,,RoleBinding late,Role late,,,,\n")
		after := answer("who-can watch leases -A -o csv")
		Expect(after).To(ContainSubstring(added))
		Expect(strings.Replace(after, added, "", 1)).To(Equal(before))
	})

	It("has the other ways in the sheet", func(ctx SpecContext) {
		s := newScene(ctx, nil)
		before := answer("who-can get secrets -A -o csv")
		s.give(rbacv1.Subject{Kind: "User", Name: "contractor"}, "contractor", "cluster list secrets")
		added := s.fill("User,contractor,,list,secrets,,ClusterRoleBinding NS-contractor,ClusterRole NS-contractor,,ListOrWatch,,\n")
		after := answer("who-can get secrets -A -o csv")
		Expect(after).To(ContainSubstring(added))
		Expect(strings.Replace(after, added, "", 1)).To(Equal(before))
	})

	It("knows, for files, each resource as the cluster does", func(ctx SpecContext) {
		s := newScene(ctx, people{"anyone": "get pods"})
		dump := writeFile(kubectl(ctx, "get clusterroles,clusterrolebindings,roles,rolebindings -A -o yaml"))
		for _, question := range []string{"get deploy/scale -n NS", "create pods/eviction -n NS", "list no -A", "delete ns NS", "get Secret db -n NS", "approve signers a/b -A", "get /metrics"} {
			line := s.fill("who-can -o json " + question)
			Expect(answer(line+" -f "+dump)).To(Equal(answer(line)), question)
		}
		known := readFile(controlplane.Path("internal", "cli", "whocan", "known_resources.txt"))
		for row := range strings.Lines(kubectl(ctx, "api-resources --no-headers")) {
			fields := strings.Fields(row)
			version, scope, kind := fields[len(fields)-3], map[string]string{"true": "namespaced", "false": "cluster"}[fields[len(fields)-2]], fields[len(fields)-1]
			name := fields[0]
			if group, _, hasGroup := strings.Cut(version, "/"); hasGroup {
				name += "." + group
			}
			if strings.Contains(known, "\n"+name+" ") || cluster.Server.Minor <= 34 {
				Expect(known).To(ContainSubstring("\n" + name + " " + kind + " " + scope + " "))
			}
		}
	})

	It("warns of a subject that was probably mistyped", func(ctx SpecContext) {
		s := newScene(ctx, nil)
		s.give(rbacv1.Subject{Kind: "Group", Name: "testers"}, "testers", "get pods")
		Expect(posture(s.fill("can testers -n NS")).Err).To(ContainSubstring("did you mean group/testers?"))
		Expect(posture(s.fill("can sa/nobody -n NS")).Err).To(ContainSubstring(s.fill("there is no service account NS/nobody")))
		expectRefusal(posture("can ann --as nobody"), `permission denied: User "nobody" cannot`)
	})
}

func accessOnOpenShift() {
	// The Groups are a stand-in, and no SCC admission runs here, so these specs cannot make the real request.
	groups := controlplane.CRD{Name: "groups.user.openshift.io", File: "test/controlplane/fixtures/groups.yaml"}
	BeforeAll(func(ctx SpecContext) {
		Expect(cluster.InstallCRDs(controlplane.SCCs, groups)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			Expect(cluster.RemoveCRD(ctx, controlplane.SCCs)).To(Succeed())
			Expect(cluster.RemoveCRD(ctx, groups)).To(Succeed())
		})
		kubectl(ctx, "apply -l level -f "+controlplane.SCCFile())
		kubectl(ctx, `patch securitycontextconstraints anyuid --type merge -p {"users":["listed"],"groups":["legacy"]}`)
		Expect(cluster.Client.Create(ctx, &userv1.Group{ObjectMeta: metav1.ObjectMeta{Name: "legacy"}, Users: []string{"carol", "bob"}})).To(Succeed())
	})

	It("lists an SCC's own users and groups, with the members", func(ctx SpecContext) {
		s := newScene(ctx, people{
			"bound": "use securitycontextconstraints.security.openshift.io", "joiner": "cluster patch groups.user.openshift.io legacy",
			"editor": "cluster update securitycontextconstraints.security.openshift.io anyuid",
		})
		found := ask(s.fill("use scc anyuid -n NS"))
		Expect(found).To(And(HaveField("Users", ContainElements("listed", "bound")), HaveField("Groups", ContainElement("legacy"))))
		Expect(found.Members).To(Equal(map[string][]string{"legacy": {"bob", "carol"}}))
		Expect(s.withWay(found, "JoinGroup")).To(ConsistOf("joiner"))
		Expect(s.withWay(found, "EditSCC")).To(ConsistOf("editor"))
		Expect(ask(s.fill("use scc privileged -n NS")).Users).NotTo(ContainElement("listed"))
		Expect(ask("use scc -A").LimitedGrants).To(ContainElement(And(HaveField("Users", ConsistOf("listed")), HaveField("Names", ConsistOf("anyuid")))))
		Expect(answer("who-can use scc anyuid -A -o csv")).To(ContainSubstring(
			"\nGroup,legacy,,use,securitycontextconstraints.security.openshift.io,anyuid,,SecurityContextConstraints anyuid,bob carol,,,\n"))
	})

	It("gives a user what their Group objects have", func(ctx SpecContext) {
		s := newScene(ctx, nil)
		s.give(rbacv1.Subject{Kind: "Group", Name: "legacy"}, "legacy", "delete pods")
		s.awaitAuthorizer()
		carol := decode[canJSON](answer(s.fill("can carol -n NS -o json")))
		Expect(carol.rulesIn(s.namespace)).To(ContainElement(ContainSubstring("delete")))
		Expect(carol.rulesIn(s.namespace)).To(Equal(reviewedRules(ctx, "carol", []string{"legacy"}, s.namespace)))
		Expect(carol.SCCs).To(ConsistOf(HaveField("Role.Name", "anyuid")))
		Expect(answer(s.fill("can dave -n NS"))).NotTo(ContainSubstring("legacy"))
	})

	It("says what it could not read, and exits with 4 if grants may be missing", func(ctx SpecContext) {
		s := newScene(ctx, people{"reviewer": "cluster list *" + rbacGroup})
		for line, code := range map[string]int{"who-can get pods": 0, "who-can use scc anyuid": 4, "can carol": 4} {
			r := posture(s.fill(line + " -n NS --as reviewer"))
			Expect(r).To(And(HaveField("Code", code), HaveField("Out", ContainSubstring(`cannot list resource "groups"`))), line)
		}
	})
}
