package cli_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type whoCanJSON struct {
	Request       struct{ Group, Resource, Subresource, Namespace string }
	Users, Groups []string
	LimitedGrants []struct {
		Users, Names []string
		Namespace    string
	}
	OtherWays []struct {
		Users  []string
		Reason string
		Path   []stepJSON
	}
	NearMisses []struct {
		Users    []string
		Problems []struct{ Reason string }
	}
	Members map[string][]string
}

func ask(question string) whoCanJSON {
	GinkgoHelper()
	r := posture("who-can -o json " + question)
	Expect(r.Code).To(BeZero(), r.Err)
	return decode[whoCanJSON](r.Out)
}

func whoCan() {
	BeforeAll(func(ctx SpecContext) { applyFile(ctx, "rbac.yaml") })

	DescribeTable("resolves a resource as kubectl does",
		func(typed, want string) {
			request := ask("get " + typed).Request
			Expect(request.Group + " " + request.Resource + " " + request.Subresource).To(Equal(want))
		},
		Entry("a singular", "deployment", "apps deployments "),
		Entry("a kind", "NetworkPolicy", "networking.k8s.io networkpolicies "),
		Entry("a short name with a subresource", "deploy/scale", "apps deployments scale"),
		Entry("a name that two groups have", "events", " events "),
		Entry("that name with its group", "events.events.k8s.io", "events.k8s.io events "),
		Entry("a version and group", "cronjobs.v1.batch --subresource status", "batch cronjobs status"),
		Entry("a resource that only rules name", "widgets.example.com", "example.com widgets "),
	)

	It("refuses a mistyped resource, rather than list the admins", func() {
		expectRefusal(posture("who-can get secretz"), `no resource type "secretz"`)
	})

	It("takes the namespace of a request as the API server would", func() {
		Expect(ask("get pods").Request.Namespace).To(Equal("default"))
		Expect(ask("get nodes").Request.Namespace).To(BeEmpty())
		Expect(ask("delete namespace team").Users).To(ContainElement("owner"))
		Expect(ask("delete namespace default").Users).NotTo(ContainElement("owner"))
		Expect(posture("who-can get nodes -n team").Err).To(ContainSubstring("nodes are not namespaced"))
	})

	It("answers for URLs and for impersonation", func() {
		Expect(ask("get /healthz").Groups).To(ContainElement("system:unauthenticated"))
		Expect(ask("impersonate users").Groups).To(ConsistOf("system:masters"))
	})

	It("shows a grant in one namespace as a near miss of all", func() {
		all := ask("delete secrets -A")
		Expect(all.Users).NotTo(ContainElement("owner"))
		Expect(all.NearMisses).To(ContainElement(And(
			HaveField("Users", ContainElement("owner")), HaveField("Problems", ConsistOf(HaveField("Reason", "OneNamespace"))))))
	})

	It("lists the grants of single namespaces under those of all", func() {
		Expect(answer("who-can delete secrets -A")).To(MatchRegexp(
			`(?s)And in one namespace only:.*\nUser owner +delete secrets +RoleBinding → Role team/owner, rules\[0\]\n`))
	})

	It("keeps a subject's name from acting on the terminal", func() {
		Expect(answer("who-can delete secrets -n team")).To(And(ContainSubstring(`User \x1b[2Jmallory\nUser root`), Not(ContainSubstring("\x1b"))))
	})

	Describe("beside real requests", whoCanBesideRealRequests)
	Describe("other ways in", otherWaysIn)
	Describe("ways to become an account", waysToAnAccount)
	Describe("in a review", accessReview)
	Describe("report access", reportAccess)
	Describe("can, about oneself", canAboutOneself)
	Describe("with SCCs and Groups", accessOnOpenShift)
}

// randomRBAC makes roles, bindings and questions from few names, so that rules and questions often meet.
type randomRBAC struct{ *rand.Rand }

func pick[T any](d randomRBAC, from ...T) T { return from[d.IntN(len(from))] }

func some[T any](d randomRBAC, least, most int, next func() T) []T {
	var made []T
	for range least + d.IntN(most-least+1) {
		made = append(made, next())
	}
	return made
}

func (d randomRBAC) rules(isCluster bool) []rbacv1.PolicyRule {
	words := func(least int, from ...string) []string {
		return some(d, least, 2, func() string { return pick(d, from...) })
	}
	return some(d, 1, 3, func() rbacv1.PolicyRule {
		rule := rbacv1.PolicyRule{Verbs: words(1, "get", "update", "*", "get,update", "GET")}
		if isCluster && d.IntN(5) == 0 {
			rule.NonResourceURLs = words(1, "/a", "/a/*", "/a*", "*", "/b")
			return rule
		}
		rule.APIGroups = words(1, "", "apps", "*")
		rule.Resources = words(1, "pods", "pods/status", "pods/*", "*/status", "*", "deployments", "deployments/status", "nodes", "pod")
		if d.IntN(2) == 0 {
			rule.ResourceNames = words(1, "a", "b", "*")
		}
		return rule
	})
}

func (d randomRBAC) subjects(isCluster bool) []rbacv1.Subject {
	return some(d, 1, 2, func() rbacv1.Subject {
		account := rbacv1.Subject{Kind: "ServiceAccount", Name: pick(d, "s1", "s2"), Namespace: pick(d, "r1", "r2", "")}
		if isCluster && account.Namespace == "" {
			account.Namespace = "r1"
		}
		return pick(d, account,
			rbacv1.Subject{Kind: "User", Name: pick(d, "u1", "u2", "u3", "g1", "system:serviceaccount:r2:s1")},
			rbacv1.Subject{Kind: "Group", Name: pick(d, "g1", "g2", "g3", "u1", "system:authenticated", "system:serviceaccounts", "system:serviceaccounts:r1")})
	})
}

// objects binds roles by the same names at both scopes, and some that do not exist.
func (d randomRBAC) objects() []client.Object {
	var objects []client.Object
	role := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{Kind: kind, Name: fmt.Sprint("random-", d.IntN(7))}
	}
	for i := range 6 {
		name := fmt.Sprint("random-", i)
		objects = append(objects, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: d.rules(true)},
			&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: role("ClusterRole"), Subjects: d.subjects(true)})
		for _, namespace := range []string{"r1", "r2"} {
			meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
			objects = append(objects, &rbacv1.Role{ObjectMeta: meta, Rules: d.rules(false)},
				&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: role(pick(d, "Role", "ClusterRole")), Subjects: d.subjects(false)})
		}
	}
	return objects
}

// question returns the same one for the command line and for a review.
func (d randomRBAC) question() (string, authorizationv1.SubjectAccessReviewSpec) {
	verb := pick(d, "get", "update")
	if d.IntN(6) == 0 {
		path := pick(d, "/a", "/a/b", "/ab", "/c")
		return verb + " " + path, authorizationv1.SubjectAccessReviewSpec{NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: verb, Path: path}}
	}
	a := &authorizationv1.ResourceAttributes{
		Verb: verb, Resource: pick(d, "pods", "deployments", "nodes"), Subresource: pick(d, "", "status"),
		Name: pick(d, "", "a", "*"), Namespace: pick(d, "r1", "r2", "r1", "r2", ""),
	}
	if a.Resource == "deployments" {
		a.Group = "apps"
	}
	scope := "-n " + a.Namespace
	if a.Namespace == "" {
		scope = "-A"
	}
	if a.Resource == "nodes" {
		a.Namespace = "" // A real request for a node is in none, whatever -n says.
	}
	return strings.Join([]string{verb, a.Resource, a.Name, "--subresource=" + a.Subresource, scope}, " "),
		authorizationv1.SubjectAccessReviewSpec{ResourceAttributes: a}
}

func whoCanOnRandomRBAC() {
	users := []string{"u1", "u2", "u3", "g1", "system:serviceaccount:r1:s1", "system:serviceaccount:r1:s2", "system:serviceaccount:r2:s1", "system:serviceaccount:r2:s2"}
	groups := []string{"g1", "g2", "g3", "u1"}

	// reviewed returns those of the names that the API server allows.
	reviewed := func(ctx SpecContext, spec authorizationv1.SubjectAccessReviewSpec, names []string, areGroups bool) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			review := authorizationv1.SubjectAccessReview{Spec: spec}
			if review.Spec.User = name; areGroups {
				review.Spec.User, review.Spec.Groups = "anyone", []string{name}
			}
			Expect(cluster.Client.Create(ctx, &review)).To(Succeed())
			return !review.Status.Allowed
		})
	}
	among := func(names, answered []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(answered, name) })
	}

	It("equals SubjectAccessReview", func(ctx SpecContext) {
		kubectl(ctx, "create namespace r1")
		kubectl(ctx, "create namespace r2")
		allowed, asked := 0, 0
		for seed := range uint64(4) {
			d := randomRBAC{rand.New(rand.NewPCG(seed, 7))}
			objects := d.objects()
			for _, object := range objects {
				Expect(cluster.Client.Create(ctx, object)).To(Succeed())
			}
			for range 12 {
				line, spec := d.question()
				ours := ask(line)
				want := [][]string{among(users, ours.Users), among(groups, ours.Groups)}
				// The authorizer reads a cache.
				Eventually(func() [][]string {
					return [][]string{reviewed(ctx, spec, users, false), reviewed(ctx, spec, groups, true)}
				}).Should(Equal(want), "seed %d: who-can %s", seed, line)
				allowed, asked = allowed+len(want[0])+len(want[1]), asked+len(users)+len(groups)
			}
			for _, object := range objects {
				Expect(cluster.Client.Delete(ctx, object)).To(Succeed())
			}
		}
		Expect(allowed).To(BeNumerically("~", asked/2, asked*2/5), "the questions should meet both answers often")
	})

	Describe("can", canOnRandomRBAC)
}
