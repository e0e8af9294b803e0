package compatibility_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

const (
	aliceStamp = stamping.AliceStamp
	// recordedValidity is that of the recorded certificates, which are valid from 2000 and not due for 125 years.
	recordedValidity = "2190000h"
)

func upgradedOperator() {
	var (
		stored   manifests.Objects
		policies manifests.Objects
		changes  func() []string
		operator *controlplane.Operator
		scene    *stamping.Scene
		scrape   func() (string, error)
	)
	BeforeAll(func() {
		stored = readObjects("0.1.0/stored.yaml")
		changes = watchForChanges(stored)
		policies = clearObservedGenerations(stored)
		address, err := controlplane.FreeAddress()
		Expect(err).NotTo(HaveOccurred())
		operator = suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{
			"--ca-validity", recordedValidity, "--cert-validity", recordedValidity, "--metrics-bind-address", address,
			"--leader-elect", "--context", "envtest", "--pprof-bind-address", "0", "-n", controlplane.Namespace, "--verbosity", "1", "-v", "0",
		}})
		scene = &stamping.Scene{Cluster: cluster, Namespace: "lab"}
		scrape = scene.Metrics(ctx, address)
	})
	AfterEach(func() { suite.ShowLogOnFailure(operator) })

	It("stamps as before, and hands an old stamp down to new pods", func() {
		Eventually(scene.As("alice", "dev").TryPod).WithContext(ctx).Should(Equal(aliceStamp))
		Expect(stampOfNewPod(stored, "ReplicaSet/train")).To(Equal(aliceStamp))
	})

	It("serves the stored certificate, under the stored bundle", func() {
		configuration := manifests.Must(manifests.Get[admissionregistrationv1.MutatingWebhookConfiguration](stored, "Mutating"))
		roots := x509.NewCertPool()
		Expect(roots.AppendCertsFromPEM(configuration.Webhooks[0].ClientConfig.CABundle)).To(BeTrue())
		connection, err := tls.Dial("tcp", operator.WebhookAddress, &tls.Config{RootCAs: roots})
		Expect(err).NotTo(HaveOccurred())
		Expect(connection.Close()).To(Succeed())

		secret := stored.OfKind("Secret")[0]
		Expect(comparison{}.differences("data", secret.Object["data"], current(secret).Object["data"])).To(BeEmpty())
		Expect(scene.Configuration(ctx)).To(HaveField("Webhooks", ContainElement(HaveField("Name", configuration.Webhooks[0].Name))))
		for name, value := range configuration.Annotations {
			Expect(scene.Configuration(ctx)).To(HaveField("Annotations", HaveKeyWithValue(name, value)))
		}
	})

	It("finds every policy Ready, and changes no label, KubeletConfig, stamp or seal", func() {
		for _, policy := range policies {
			Eventually(statusDifferences).WithArguments(policy).Should(BeEmpty())
		}
		Consistently(changes).WithTimeout(stamping.PastRetry).Should(BeEmpty())
	})

	It("takes the KubeletConfigs from the garbage collector, at the same generation", func() {
		Eventually(kubectl).WithArguments("get kubeletconfigs -l posture-operator.io/pool -o jsonpath={.items[*].metadata['generation','ownerReferences']}").
			Should(Equal("1 1"))
	})

	It("still moves its own labels, and leaves the one that an admin set", func() {
		kubectl("create rolebinding privileged -n shop --clusterrole system:openshift:scc:privileged --serviceaccount shop:default")
		Eventually(levelsOf).WithArguments("shop").Should(Equal("enforce=privileged audit=privileged warn=privileged"))
		kubectl("delete rolebinding anyuid -n mixed")
		Eventually(levelsOf).WithArguments("mixed").Should(Equal("enforce=restricted audit=privileged warn=restricted"))
	})

	It("still removes its own labels when a mode is taken out", func() {
		kubectl(`patch pssync by-workloads --type merge -p {"spec":{"modes":["enforce","audit"]}}`)
		Eventually(levelsOf).WithArguments("lab").Should(Equal("enforce=baseline audit=baseline warn="))
	})

	It("still updates its own KubeletConfig, under the same name and with the settings that it carried", func() {
		kubectl(`patch tlspolicy workers --type merge -p {"spec":{"tlsSecurityProfile":{"custom":{"minTLSVersion":"VersionTLS12"}}}}`)
		Eventually(workerSettings).Should(Equal("VersionTLS12 500"))
	})

	It("exports every metric with the same type and labels", func() {
		Eventually(func() ([]string, error) {
			text, err := scrape()
			return missingLines("metrics.txt", metricLines(text)), err
		}).Should(BeEmpty())
	})
}

// clearObservedGenerations returns the policies. Their stored status already says Ready, so only when this field is back
// has today's operator made a pass of its own.
func clearObservedGenerations(stored manifests.Objects) manifests.Objects {
	policies := stored.OfKind("PodSecurityPolicySync", "TLSProfilePolicy", "UserGroupResolution")
	for _, name := range policies.Names() {
		kubectl("patch " + name + ` --subresource status --type merge -p {"status":{"observedGeneration":null}}`)
	}
	return policies
}

// statusDifferences is empty once a policy is Ready, with the results that the release had stored.
func statusDifferences(policy *unstructured.Unstructured) []string {
	stored := policy.Object["status"].(map[string]any)
	want := map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}}
	for _, key := range []string{
		"observedGeneration", "namespaces", "coveredNamespaces",
		"poolCounts", "source", "requested", "effective", "tlsMinVersion", "tlsCipherSuites",
	} {
		if value, present := stored[key]; present {
			want[key] = value
		}
	}
	return comparison{listsMayGrow: true}.differences(policy.GetName()+".status", want, current(policy).Object["status"])
}

func levelsOf(name string) string {
	labels := decode[corev1.Namespace](kubectl("get namespace -o json " + name)).Labels
	const prefix = "pod-security.kubernetes.io/"
	return fmt.Sprintf("enforce=%s audit=%s warn=%s", labels[prefix+"enforce"], labels[prefix+"audit"], labels[prefix+"warn"])
}

// workerSettings returns the minimum version and the maxPods in posture's KubeletConfig for the workers.
func workerSettings() (string, error) {
	return cluster.Kubectl(ctx, "get", "kubeletconfig", "posture-worker", "-o",
		"jsonpath={.spec.tlsSecurityProfile.custom.minTLSVersion} {.spec.kubeletConfig.maxPods}")
}

var metricLine = regexp.MustCompile(`(?m)^(# TYPE posture_.*|posture_\S+)`)

// metricLines returns the type of each of posture's metrics, and each series without its value.
func metricLines(exposition string) (lines []string) {
	for _, line := range metricLine.FindAllString(exposition, -1) {
		if !strings.Contains(line, "_bucket{") {
			lines = append(lines, line)
		}
	}
	return lines
}
