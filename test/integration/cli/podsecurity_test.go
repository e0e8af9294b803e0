package cli_test

import (
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/cli/report/overview"
)

type assessment struct {
	Name, Present, Needed, Source, Version string
	Sync                                   struct {
		Synced bool
		Reason string
	}
	Blockers []struct{ Kind, Name string }
	Stricter struct{ Changes []string }
}

type reportJSON struct {
	Namespaces []assessment
	Pools      []struct {
		Name, Policy, State string
		Present, Wanted     struct{ TLSMinVersion string }
	}
}

func explain(arguments string) assessment {
	GinkgoHelper()
	return decode[assessment](answer("explain namespace -o json " + arguments))
}

func podSecurityByWorkloads() {
	BeforeAll(func(ctx SpecContext) {
		applyFile(ctx, "plain.yaml")
		awaitPods(ctx, "plain", 2)
	})

	It("explains a namespace by its workloads", func() {
		expectGolden("explain-workloads", answer("explain namespace plain"))
	})

	It("judges latest at the server's version, and previews any other", func() {
		server := explain("probes").Version
		Expect(server).To(MatchRegexp(`^v1\.\d+$`))
		Expect(explain("probes --version latest").Version).To(Equal(server))
		Expect(explain("probes --version v1.33").Needed).To(Equal("baseline"))
		Expect(explain("probes --version v1.99")).To(And(HaveField("Needed", "privileged"), HaveField("Version", "v1.99")))
	})

	It("reports the same of the cluster and of its dump", func(ctx SpecContext) {
		dump := GinkgoT().TempDir() + "/dump.yaml"
		Expect(os.WriteFile(dump, []byte(kubectl(ctx, "get namespaces,pods,deployments,replicasets,cronjobs -A -o yaml --show-managed-fields")), 0o600)).To(Succeed())
		const flags = "report --level restricted --version v1.33 -o json"
		Expect(decode[reportJSON](answer(flags + " -f " + dump))).To(Equal(decode[reportJSON](answer(flags))))
	})

	It("says when, of which cluster and under which filter a report was made", func() {
		about := decode[struct{ About overview.About }](answer("report -n plain --level baseline -o json")).About
		Expect(about.Time).To(BeTemporally("~", time.Now(), time.Hour))
		Expect(about.PostureVersion).NotTo(BeEmpty())
		Expect(about.Cluster).To(HaveValue(And(HaveField("Server", HavePrefix("https://")), HaveField("Version", HavePrefix("v1.")))))
		Expect(about.Filter).To(Equal(overview.Filter{Namespace: "plain", Level: "baseline"}))
	})

	It("passes no gate that had nothing to check", func() {
		Expect(posture("report --fail-on tls")).To(And(HaveField("Code", 4), HaveField("Err", ContainSubstring("has no MachineConfigPool"))))
		Expect(posture("report -n probes --fail-on blockers")).To(And(HaveField("Code", 4), HaveField("Err", ContainSubstring("give one with --level"))))
	})

	It("spares all of OpenShift's namespaces at the gate, but for one that was opted in", func(ctx SpecContext) {
		const name = "openshift-ovn-kubernetes"
		kubectl(ctx, "create namespace "+name)
		kubectl(ctx, "create deployment node -n "+name+" --image ovn --replicas 0")
		DeferCleanup(func(ctx SpecContext) { kubectl(ctx, "delete namespace "+name) })
		kubectl(ctx, `patch deployment node -n `+name+` -p {"spec":{"template":{"spec":{"hostNetwork":true}}}}`)
		const gate = "report --version v1.33 --fail-on privileged"
		Expect(posture(gate)).To(And(HaveField("Code", 0), HaveField("Out", MatchRegexp(name+` +no +- +privileged`))))
		kubectl(ctx, "label namespace "+name+" security.openshift.io/scc.podSecurityLabelSync=true")
		Expect(posture(gate)).To(And(HaveField("Code", 3), HaveField("Err", "failed: privileged in "+name+"\n")))
	})

	It("spares the platform's own pods at the gate, unless it is asked about them", func() {
		const gate = "report --level baseline --version v1.33 --fail-on blockers"
		Expect(posture(gate)).To(And(HaveField("Code", 0), HaveField("Out", ContainSubstring("In kube-system, these would fail"))))
		Expect(posture(gate + " -n kube-system")).To(And(HaveField("Code", 3), HaveField("Err", "failed: blockers in kube-system\n")))
	})

	It("explains a namespace to someone who can see only that one", func(ctx SpecContext) {
		kubectl(ctx, "create rolebinding dev -n plain --clusterrole admin --user dev")
		Eventually(func() result { return posture("explain namespace plain --as dev") }).Should(And(HaveField("Code", 0), HaveField("Out", And(
			ContainSubstring("This answer is partial"), ContainSubstring("you may not list podtemplates"), ContainSubstring("It needs "+explain("plain").Needed)))))
		const gate = "report -n plain --level privileged --fail-on blockers --as "
		Expect(posture(gate + "dev")).To(And(HaveField("Code", 0), HaveField("Err", ContainSubstring("you may not list podtemplates"))))
		Expect(posture("report -n plain --as dev --level restricted --fail-on blockers")).To(HaveField("Code", 3))

		kubectl(ctx, "create role pods -n plain --verb get,list --resource pods,namespaces")
		kubectl(ctx, "create rolebinding guest -n plain --role pods --user guest")
		Eventually(func() result { return posture(gate + "guest") }).Should(And(HaveField("Code", 4), HaveField("Err", ContainSubstring("deployments"))))
	})
}

func beforeInstalling() {
	BeforeAll(func(ctx SpecContext) { applyFile(ctx, "rbac.yaml") })

	It("explains a namespace by its SCCs", func() {
		Expect(explain("shop")).To(And(HaveField("Source", "SCC"), HaveField("Needed", "baseline"), HaveField("Sync.Reason", "NoPolicy")))
		Expect(explain("shop --source workloads").Source).To(Equal("Workloads"))
	})

	It("asks for nothing namespace by namespace", func() {
		for _, command := range []string{"report", "report usage", "who-can use scc anyuid -A"} {
			Expect(requestsOf(command)).To(And(ContainElement(MatchRegexp("/(pods|rolebindings)$")), Not(ContainElement(ContainSubstring("/namespaces/")))))
		}
	})

	It("finds who may use an SCC in a namespace", func() {
		Expect(ask("use scc anyuid -n shop").Users).To(ContainElement("system:serviceaccount:shop:legacy"))
	})

	It("shows why an operator cannot update its condition's status, in both forms", func() {
		slash := answer("who-can update operatorcondition/status my-operator.v1 -n team")
		Expect(answer("who-can update operatorcondition my-operator.v1 --subresource status -n team")).To(Equal(slash))
		expectGolden("who-can-status", slash)
	})

	It("names the object that a rule covers, when the question names none", func() {
		Expect(answer("who-can update operatorconditions -n team")).To(ContainSubstring(`covers only the objects named "my-operator.v1"`))
	})
}

func podSecurityUnderPolicies() {
	labelOf := func(ctx SpecContext, name, mode string) string {
		var namespace corev1.Namespace
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &namespace)).To(Succeed())
		return namespace.Labels["pod-security.kubernetes.io/"+mode]
	}
	BeforeAll(func(ctx SpecContext) {
		applyFile(ctx, "sync.yaml")
		// The operator may write enforce a moment after the other modes.
		for _, want := range [][3]string{
			{"shop", "warn", "baseline"}, {"shop", "enforce", "baseline"}, {"debug", "warn", "restricted"},
			{"agents", "warn", "baseline"}, {"agents", "enforce", "baseline"},
		} {
			Eventually(func() string { return labelOf(ctx, want[0], want[1]) }).Should(Equal(want[2]))
		}
	})

	It("explains a level from account to field", func() {
		expectGolden("explain-scc", answer("explain namespace shop"))
		expectGolden("explain-scc-json", answer("explain namespace shop -o json"))
	})

	It("explains a hold, and a label that is someone else's", func() {
		expectGolden("explain-held", answer("explain namespace debug"))
	})

	It("tells a namespace's admin what it can, and names the policies and grants that they may not read", func(ctx SpecContext) {
		kubectl(ctx, "create rolebinding dev -n debug --clusterrole admin --user dev")
		Eventually(func() result { return posture("explain namespace debug --as dev") }).Should(HaveField("Code", 0))
		expectGolden("explain-partial", answer("explain namespace debug --as dev --version v1.30"))
	})

	It("explains a cap", func() {
		expectGolden("explain-capped", answer("explain namespace agents"))
	})

	It("says why a namespace is not synced", func() {
		for name, reason := range map[string]string{"kube-system": "Payload", "plain": "NotSelected", "probes": "DryRun", "openshift-operators": "NotOptedIn"} {
			Expect(explain(name).Sync).To(And(HaveField("Synced", false), HaveField("Reason", reason)), name)
		}
	})

	It("reports every namespace", func() {
		expectGolden("report", answer("report -l sync=true --level restricted"))
	})

	It("shows a namespace's admin their target and their exception, and lets them pass", func(ctx SpecContext) {
		const gate = "report -n debug --as dev --fail-on blockers"
		Expect(posture(gate)).To(And(HaveField("Code", 3), HaveField("Out", ContainSubstring("these would fail restricted (v1.30)"))))

		const patch = "patch podsecuritypolicysync preview --type merge -p "
		kubectl(ctx, "create namespace storage")
		kubectl(ctx, "create rolebinding dev -n storage --clusterrole admin --user dev")
		kubectl(ctx, "create deployment driver -n storage --image csi --replicas 0")
		kubectl(ctx, patch+`{"spec":{"dryRun":false,"modes":["enforce","warn"],"warnLevel":"restricted",`+
			`"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"storage"}}}}`)
		own := func() result { return posture("report -n storage --as dev --fail-on blockers") }
		Eventually(own).Should(And(HaveField("Code", 3), HaveField("Out", ContainSubstring("would fail restricted"))))
		until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
		kubectl(ctx, patch+`{"spec":{"exceptions":[{"namespace":"storage","level":"privileged","reason":"SEC-7","until":"`+until+`"}]}}`)
		Eventually(own).Should(And(HaveField("Code", 0), HaveField("Out", ContainSubstring("allows privileged until "+until+" (SEC-7)"))))
		Expect(posture("report -n storage --as dev --fail-on drift").Code).NotTo(BeZero())

		kubectl(ctx, patch+`{"spec":{"handBack":true}}`)
		Expect(explain("storage").Sync).To(And(HaveField("Synced", false), HaveField("Reason", "HandedBack")))
	})

	It("gives changes that are enough for the operator to enforce the stricter level", func(ctx SpecContext) {
		changes := strings.Join(explain("shop").Stricter.Changes, "\n")
		Expect(changes).To(Equal("remove account legacy from RoleBinding legacy-anyuid\nfix Deployment web (runAsNonRoot != true)"))
		kubectl(ctx, "delete rolebinding legacy-anyuid -n shop")
		kubectl(ctx, `patch deployment web -n shop -p {"spec":{"strategy":{"$retainKeys":["type"],"type":"Recreate"},"template":{"spec":{"securityContext":{"runAsNonRoot":true}}}}}`)
		Eventually(func() string { return labelOf(ctx, "shop", "enforce") }).Should(Equal("restricted"))
		Expect(explain("shop")).To(And(HaveField("Present", "restricted"), HaveField("Needed", "restricted"), HaveField("Stricter.Changes", BeEmpty())))
	})
}
