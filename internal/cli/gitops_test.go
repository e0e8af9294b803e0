package cli_test

import (
	"encoding/json"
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
