package cli_test

import (
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type riskJSON struct {
	Risk, Namespace string
	Binding         refJSON
	Path            []stepJSON
	Controls        []string
}

type accessJSON struct {
	Subjects, Platform []struct {
		Kind, Namespace, Name string
		Risks                 []riskJSON
	}
}

func (a accessJSON) risksOf(name string) []riskJSON {
	for _, subject := range a.Subjects {
		if subject.Name == name {
			return subject.Risks
		}
	}
	return nil
}

func reviewAccess() accessJSON {
	GinkgoHelper()
	return decode[accessJSON](answer("report access -o json"))
}

func reportAccess() {
	It("folds the platform's controllers into one line", func() {
		found := reviewAccess()
		Expect(found.Subjects[0]).To(HaveField("Name", "system:masters"))
		Expect(found.Subjects).NotTo(ContainElement(Or(HaveField("Namespace", "kube-system"), HaveField("Name", HavePrefix("system:kube-")), HaveField("Name", "system:authenticated"))))
		Expect(found.Platform).To(ContainElement(HaveField("Name", "clusterrole-aggregation-controller")))
		Expect(answer("report access")).To(And(MatchRegexp(`\nNot shown: \d+ controllers of the platform`), Not(ContainSubstring("\nServiceAccount kube-system/"))))
	})

	It("finds a way to cluster admin through a controller's account, which works", func(ctx SpecContext) {
		s := newScene(ctx, people{"minter": "cluster create serviceaccounts/token clusterrole-aggregation-controller"})
		risk := reviewAccess().risksOf("minter")[0]
		Expect(risk).To(And(HaveField("Risk", "BecomesClusterAdmin"), HaveField("Binding.Name", s.fill("NS-minter")), HaveField("Controls", ContainElements("5.1.1", "5.1.13"))))
		Expect(risk.Path).To(HaveExactElements(HaveField("Reason", "RequestToken"), HaveField("Reason", "Escalate")))

		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: risk.Path[1].Via.Name}}
		change := func(as client.Client, patch string) error {
			return as.Patch(ctx, role, client.RawPatch("application/json-patch+json", []byte(patch)))
		}
		controller := s.take(risk.Path[0], s.users["minter"])
		Expect(readingDB(s, "minter", controller)).NotTo(Succeed())
		Expect(change(controller.Client, `[{"op": "add", "path": "/rules/0", "value": {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}}]`)).To(Succeed())
		s.awaitAuthorizer()
		read := readingDB(s, "minter", controller)
		Expect(change(cluster.Client, `[{"op": "remove", "path": "/rules/0"}]`)).To(Succeed())
		Expect(read).To(Succeed())
	})

	It("lists those who can change a Pod Security label", func(ctx SpecContext) {
		s := newScene(ctx, people{"whole": "patch namespaces", "status": "patch namespaces/status", "finalize": "update namespaces/finalize", "reader": "get namespaces"})
		const label = `"labels": {"pod-security.kubernetes.io/enforce": "privileged"}`
		relabel := func(method, path string) attempt {
			return call{method: method, path: inScene + path + "?dryRun=All", body: `{"metadata": {"name": "NS", ` + label + `}}`, wants: `enforce":"privileged"`}.try
		}
		able := s.succeeding(either(relabel(http.MethodPatch, ""), relabel(http.MethodPatch, "/status"), relabel(http.MethodPut, "/finalize")))
		Expect(able).To(ConsistOf("whole", "status", "finalize"))
		found := reviewAccess()
		for name := range s.users {
			isListed := slices.ContainsFunc(found.risksOf(name), func(r riskJSON) bool { return r.Risk == "ChangesPodSecurityLabels" && r.Namespace == s.namespace })
			Expect(isListed).To(Equal(slices.Contains(able, name)), name)
		}
	})

	It("lists an account that does not exist, whose role goes to whoever makes it", func(ctx SpecContext) {
		s := newScene(ctx, people{"heir": "create serviceaccounts; create serviceaccounts/token"})
		s.give(rbacv1.Subject{Kind: "ServiceAccount", Name: "ghost"}, "ghost", "get secrets db")
		s.give(rbacv1.Subject{Kind: "Group", Name: "system:serviceaccounts:deleted"}, "deleted", "get pods")
		s.give(rbacv1.Subject{Kind: "Group", Name: "system:authenticated"}, "all", "get pods")
		s.awaitAuthorizer()
		found, isMissing := reviewAccess(), ContainElement(HaveField("Risk", "DoesNotExist"))
		Expect(found.risksOf("ghost")).To(isMissing)
		Expect(found.risksOf("system:serviceaccounts:deleted")).To(isMissing)
		Expect(found.risksOf("system:authenticated")).To(ConsistOf(And(HaveField("Risk", "Everyone"), HaveField("Binding.Name", "all"))))

		Expect(s.users["heir"].Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: s.meta("ghost")})).To(Succeed())
		Expect(readingWithTokenOf("ghost")(s, "heir", s.users["heir"])).To(Succeed())
		Expect(reviewAccess().risksOf("ghost")).NotTo(isMissing)
	})

	It("fails a nightly run once a contractor may list Secrets", func(ctx SpecContext) {
		s := newScene(ctx, nil)
		gate := "report access --fail-on new --since " + writeFile(answer("report access -o json"))
		Expect(answer(gate)).To(HavePrefix("Nothing has changed"))
		s.give(rbacv1.Subject{Kind: "User", Name: "contractor"}, "contractor", "cluster list secrets")
		Expect(posture(gate)).To(And(HaveField("Code", 3), HaveField("Out", ContainSubstring("New: User contractor\n  Reads Secrets (CIS 5.1.2)\n"))))
	})

	It("is no pass for someone who may not see which accounts exist", func(ctx SpecContext) {
		newScene(ctx, people{"reviewer": "cluster list *" + rbacGroup})
		Expect(posture("report access --as reviewer")).To(And(HaveField("Code", 4), HaveField("Out", ContainSubstring("accounts that do not exist are left out"))))
		expectRefusal(posture("report access --as nobody"), "permission denied")
	})
}

func canAboutOneself() {
	It("is the API server's own review for someone who may not list roles", func(ctx SpecContext) {
		s := newScene(ctx, people{"dev": "get,patch deployments.apps web"})
		own := s.fill(" -n NS --kubeconfig " + s.users["dev"].Kubeconfig)
		want := decode[canJSON](answer(s.fill("can dev -n NS -o json"))).rulesIn(s.namespace)
		Expect(want).To(ContainElement(ContainSubstring("deployments")))
		for _, subject := range []string{"", "dev", "user/dev"} {
			Expect(decode[canJSON](answer("can -o json "+subject+own)).rulesIn(s.namespace)).To(Equal(want), subject)
		}
		Expect(answer("can" + own)).To(And(ContainSubstring("deployments.apps, named web"), ContainSubstring("the API server's own review")))
		Expect(answer("can -o csv" + own)).To(ContainSubstring(s.fill("\nUser,dev,NS,get patch,deployments.apps,web,,,\n")))

		expectRefusal(posture("can ann"+own), "permission denied")
		expectRefusal(posture("can dev --group admins"+own), "permission denied")
		expectRefusal(posture("can -A --kubeconfig "+s.users["dev"].Kubeconfig), "give -n in place of -A")
	})

	It("has the caller's groups and bindings for someone who may", func(ctx SpecContext) {
		s := newScene(ctx, people{"auditor": "cluster list *" + rbacGroup})
		s.give(rbacv1.Subject{Kind: "Group", Name: "ops"}, "ops", "delete pods")
		Expect(answer(s.fill("can -n NS --as auditor --as-group ops"))).To(ContainSubstring("through RoleBinding ops, as Group ops"))
	})
}
