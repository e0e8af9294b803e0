package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// enterFluxRepository makes one whose two clusters deploy the same pod and binding, and whose Namespaces differ.
func enterFluxRepository(t *testing.T) *WithT {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	const deployer = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, " +
		"spec: {sourceRef: {kind: GitRepository, name: flux-system}, path: apps, targetNamespace: shop}}\n"
	namespace := func(level string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: shop, " +
			"labels: {pod-security.kubernetes.io/enforce: " + level + "}}}\n"
	}
	for name, text := range map[string]string{
		"clusters/lab/apps.yaml":  deployer,
		"clusters/lab/shop.yaml":  namespace("privileged"),
		"clusters/prod/apps.yaml": deployer,
		"by-hand.yaml":            namespace("baseline"),
		"apps/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: web}, " +
			"spec: {hostPID: true, containers: [{name: c, image: x}]}}\n",
		"apps/rbac.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, " +
			"rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}\n---\n" +
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, " +
			"roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: ann}]}\n",
	} {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
	return g
}

func TestEachDestinationIsItsOwnWorld(t *testing.T) {
	g := enterFluxRepository(t)
	r := run(t, "", "posture report -f . --fail-on blockers -o json")
	g.Expect(r.code).To(Equal(3))
	g.Expect(r.err).To(Equal("failed: blockers in shop (clusters/prod)\n"))
	type deployer struct{ Kind, Name, File string }
	type blocker struct {
		Destination string
		DeployedBy  []deployer
	}
	var answer struct {
		Namespaces []struct{ Blockers []blocker }
	}
	g.Expect(json.Unmarshal([]byte(r.out), &answer)).To(Succeed())
	var blockers []blocker
	for _, namespace := range answer.Namespaces {
		blockers = append(blockers, namespace.Blockers...)
	}
	want := blocker{"clusters/prod", []deployer{{"Kustomization", "apps", "clusters/prod/apps.yaml"}}}
	g.Expect(blockers).To(ConsistOf(want))

	g.Expect(run(t, "", "posture report -f . --fail-on blockers --destination clusters/lab").code).To(BeZero())
	g.Expect(run(t, "", "posture report -f . --destination x").err).To(ContainSubstring("clusters/lab, clusters/prod"))
	for _, format := range []string{"csv", "html", "sarif"} {
		g.Expect(run(t, "", "posture report -f . -o "+format).out).To(ContainSubstring("clusters/prod"), format)
	}
}

func TestAnAccessReviewSeesWhatIsDeployed(t *testing.T) {
	g := enterFluxRepository(t)
	r := run(t, "", "posture who-can get pods -n shop -f .")
	g.Expect(r.code).To(BeZero(), r.err)
	g.Expect(r.out).To(ContainSubstring("User ann"))
}

// enterSplitRBAC makes a repository in which prod has a binding whose Role of that name may do much only in staging.
func enterSplitRBAC(t *testing.T) *WithT {
	g := enterFluxRepository(t)
	const rbac = "{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: %s, namespace: shop}, kind: %s}\n---\n"
	role := func(rule string) string { return fmt.Sprintf(rbac, "ops", "Role, rules: ["+rule+"]") }
	binding := func(subject string) string {
		return fmt.Sprintf(rbac, "ops", "RoleBinding, roleRef: {kind: Role, name: ops}, subjects: ["+subject+"]")
	}
	lab := role("{apiGroups: [''], resources: [secrets], verbs: [get]}, "+
		"{apiGroups: [example.com], resources: [widgets], verbs: [get]}, "+
		"{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], "+
		"resourceNames: [anyuid]}") + binding("{kind: User, name: lee}, {kind: ServiceAccount, name: job}")
	prod := role("{apiGroups: [''], resources: [services], verbs: [get]}") +
		binding("{kind: User, name: pat}, {kind: ServiceAccount, name: site}")
	g.Expect(os.WriteFile("clusters/lab/rbac.yaml", []byte(lab), 0o600)).To(Succeed())
	g.Expect(os.WriteFile("clusters/prod/rbac.yaml", []byte(prod), 0o600)).To(Succeed())
	return g
}

type inDestination struct{ Destination, Name string }

func TestARoleOfOneDestinationIsNotBoundInAnother(t *testing.T) {
	g := enterSplitRBAC(t)
	var answer struct {
		Users                      []string
		Grants, Accounts, Subjects []inDestination
	}
	ask := func(line string) {
		r := run(t, "", "posture "+line+" -f . -o json")
		g.Expect(r.code).To(BeZero(), r.err)
		g.Expect(json.Unmarshal([]byte(r.out), &answer)).To(Succeed())
	}
	ask("who-can get secrets")
	g.Expect(answer.Users).To(ConsistOf("lee", "system:serviceaccount:shop:job"))
	g.Expect(answer.Grants).To(ConsistOf(inDestination{Destination: "clusters/lab"}))
	ask("who-can get pods")
	g.Expect(answer.Users).To(ConsistOf("ann"))
	g.Expect(answer.Grants).To(HaveLen(2))
	ask("who-can get widgets")
	g.Expect(answer.Users).To(ContainElement("lee"))
	ask("report scc")
	g.Expect(answer.Accounts).To(ConsistOf(inDestination{"clusters/lab", "job"}))
	ask("report access")
	g.Expect(answer.Subjects).To(ContainElement(inDestination{"clusters/lab", "lee"}))
	g.Expect(answer.Subjects).NotTo(ContainElement(HaveField("Name", "pat")))

	g.Expect(run(t, "", "posture can pat -f .").out).To(
		And(ContainSubstring("=== clusters/prod ==="), ContainSubstring("services"), Not(ContainSubstring("secrets"))))
	g.Expect(run(t, "", "posture who-can get secrets -f . -o csv").out).To(MatchRegexp(`lee.*,clusters/lab\n`))
	g.Expect(run(t, "", "posture report access -f . -o html").out).To(ContainSubstring("Destination clusters/lab"))
	for _, command := range []string{"who-can get secrets", "can lee", "report scc", "report access"} {
		r := run(t, "", "posture "+command+" -f . --destination clusters/prod")
		g.Expect(r.out).To(And(ContainSubstring("clusters/prod"), Not(ContainSubstring("clusters/lab"))), r.err)
	}
}

func TestARiskIsNewInADestinationThatLackedIt(t *testing.T) {
	g := enterSplitRBAC(t)
	earlier := filepath.Join(t.TempDir(), "earlier.json")
	g.Expect(os.WriteFile(earlier, []byte(run(t, "", "posture report access -f . -o json").out), 0o600)).To(Succeed())
	gate := "posture report access -f . --fail-on new --since " + earlier
	g.Expect(run(t, "", gate).code).To(BeZero())

	lab, err := os.ReadFile("clusters/lab/rbac.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile("clusters/prod/rbac.yaml", lab, 0o600)).To(Succeed())
	r := run(t, "", gate)
	g.Expect(r.code).To(Equal(3))
	g.Expect(r.err).To(And(ContainSubstring("User lee"), ContainSubstring("(clusters/prod)")))
}
