package compatibility_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

func secondRelease() {
	var (
		stored, policies manifests.Objects
		changes          func() []string
	)
	scene := &stamping.Scene{Namespace: "ml"}
	BeforeAll(func() {
		scene.Cluster = cluster
		stored = readObjects("0.2.0/stored.yaml")
		restore(stored)
		changes = watchForChanges(stored)
		policies = clearObservedGenerations(stored)
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
	})

	It("finds every policy Ready, and changes no label, stamp, seal or seal key", func() {
		for _, policy := range policies {
			Eventually(statusDifferences).WithArguments(policy).Should(BeEmpty())
		}
		Consistently(changes).WithTimeout(stamping.PastRetry).Should(BeEmpty())
		expectSealKeyKept(stored)
		Expect(cluster.Kubectl(ctx, "get", "namespace", "ml", "--show-labels")).To(ContainSubstring("enforce-version=v1.34"))
	})

	It("puts a secret in the stored webhook's path, and adds the webhook for critical pods", func() {
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", And(
			HaveEach(HaveField("ClientConfig.URL", HaveValue(ContainSubstring("/key-")))),
			ContainElement(HaveField("Name", "ml.critical.posture-operator.io")))))
	})

	It("hands down a stamp that was handed over, and gives a group to one that has none", func() {
		Eventually(stampOfNewPod).WithArguments(stored, "ReplicaSet/handed-over").
			Should(Equal(`{"user":"bob","groups":["ops"]}`))
		Expect(stampOfNewPod(stored, "ReplicaSet/no-group")).To(Equal(`{"user":"carol","groups":["nogroup"]}`))
	})

	It("ends an exception that the namespace's record holds, and removes the labels that it says are posture's", func() {
		kubectl(`patch pssync ml --type merge -p {"spec":{"exceptions":null,"modes":["enforce","audit"]}}`)
		Eventually(levelsOf).WithArguments("ml").Should(Equal("enforce=baseline audit=baseline warn="))
	})
}
