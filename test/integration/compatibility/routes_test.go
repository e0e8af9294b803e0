package compatibility_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/olm"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

// release is one whose manifests and stored objects are in a folder of testdata.
type release struct {
	version string
	// crds is a pattern of files in the source tree.
	crds string
	// replicaSet is a stored one, whose pods must get stamp.
	replicaSet, stamp string
}

var releases = []release{
	{"0.1.0", "test/crdupgrade/testdata/0.1.0/*.yaml", "ReplicaSet/train", aliceStamp},
	{"0.2.0", "test/crdupgrade/testdata/released/0.2.0/*.yaml", "ReplicaSet/handed-over", `{"user":"bob","groups":["ops"]}`},
}

func (r release) chart() string {
	return fmt.Sprintf("testdata/%[1]s/posture-operator-%[1]s.tgz", r.version)
}

func (r release) withCRDs(file string) Objects {
	return slices.Concat(Must(Read(r.crds)), readObjects(r.version+"/"+file))
}

// A route installs a release, and returns the step that upgrades it to today's.
type route func(release) (upgrade func())

func byHelm(r release) func() {
	Must(helm("install", "posture", r.chart()))
	return func() { Expect(upgrade("--reset-then-reuse-values")).To(Succeed()) }
}

// byKubectl does not force, so a field that the upgrade could not take over would fail it.
func byKubectl(r release) func() {
	send(r.withCRDs("install.yaml"), "apply", "--server-side")
	return func() { send(Must(Kustomized(ctx)), "apply", "--server-side") }
}

// byArgoCD is a stand-in, which renders, applies and prunes as config/argocd/application.yaml has Argo CD do.
func byArgoCD(r release) func() {
	old := Must(Parse(Must(Run(ctx, "helm", "template", "posture", r.chart(), "--namespace", controlplane.Namespace))))
	replace(nil, old)
	return func() { replace(old, Must(Chart(ctx))) }
}

// byOLM takes the objects from the stand-in in test/olm. Each version has a ClusterRole of its own.
func byOLM(r release) func() {
	objects := func(install olm.Install) Objects {
		return slices.Concat(install.CRDs, install.Shared, install.ClusterRBAC, install.Deployment)
	}
	old := objects(Must(olm.PlanOf(r.withCRDs("bundle.yaml"), controlplane.Namespace, "posture-operator.v"+r.version, "image")))
	replace(nil, old)
	return func() {
		replace(old, objects(Must(olm.Plan(controlplane.Namespace, "posture-operator.today", "image"))))
	}
}

// replace applies some objects, and deletes those of the old ones that are not among them.
func replace(old, next Objects) {
	GinkgoHelper()
	send(next, "apply", "--server-side", "--force-conflicts")
	gone := slices.DeleteFunc(slices.Clone(old), func(object *unstructured.Unstructured) bool {
		return slices.Contains(next.Names(), object.GetKind()+"/"+object.GetName())
	})
	if len(gone) > 0 {
		send(gone, "delete")
	}
}

func send(objects Objects, args ...string) {
	GinkgoHelper()
	Expect(cluster.KubectlWithInput(ctx, objects.JSON(), append(args, "-f", "-")...)).Error().NotTo(HaveOccurred())
}

func startControlPlane() {
	cluster = suite.StartControlPlane(controlplane.Options{CRDs: slices.Concat(controlplane.Monitoring, controlplane.OpenShift)})
	Expect(cluster.InstallSCCs(ctx)).To(Succeed())
}

// goBackTo puts a release's CRDs and rules in the place of those that are installed, with what the release stored.
func goBackTo(r release, install route) (upgrade func()) {
	GinkgoHelper()
	kubectl("delete --all mutatingwebhookconfigurations,validatingadmissionpolicybindings,validatingadmissionpolicies")
	kubectl("delete --all deployments,services,serviceaccounts,roles,rolebindings,poddisruptionbudgets,secrets -n " + controlplane.Namespace)
	names := strings.Fields(kubectl("get -o name crds,clusterroles,clusterrolebindings"))
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "posture") })
	kubectl("delete " + strings.Join(names, " "))

	upgrade = install(r)
	kubectl("wait --for=condition=Established --timeout=3m crd --all")
	restore(readObjects(r.version + "/stored.yaml"))
	return upgrade
}

// The operator has only the rules that the upgrade leaves. Helm's upgrade from 0.1.0 has specs of its own.
var _ = Describe("An upgrade", Ordered, func() {
	BeforeAll(startControlPlane)

	DescribeTable("keeps every label, KubeletConfig, stamp and seal", func(r release, install route) {
		upgrade := goBackTo(r, install)
		stored := readObjects(r.version + "/stored.yaml")
		changes := watchForChanges(stored)
		upgrade()
		policies := clearObservedGenerations(stored)
		suite.StartOperator(cluster, controlplane.OperatorOptions{})

		for _, policy := range policies {
			Eventually(statusDifferences).WithArguments(policy).Should(BeEmpty())
		}
		Eventually(stampOfNewPod).WithArguments(stored, r.replicaSet).Should(Equal(r.stamp))
		expectSealKeyKept(stored)
		Consistently(changes).WithTimeout(stamping.PastRetry).Should(BeEmpty())
	},
		Entry("from 0.1.0 by kubectl", releases[0], byKubectl),
		Entry("from 0.1.0 by Argo CD", releases[0], byArgoCD),
		Entry("from 0.1.0 by OLM", releases[0], byOLM),
		Entry("from 0.2.0 by Helm", releases[1], byHelm),
		Entry("from 0.2.0 by kubectl", releases[1], byKubectl),
		Entry("from 0.2.0 by Argo CD", releases[1], byArgoCD),
		Entry("from 0.2.0 by OLM", releases[1], byOLM),
	)
})
