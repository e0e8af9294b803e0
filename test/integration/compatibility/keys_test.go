package compatibility_test

import (
	"crypto/tls"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

func renewedCertificate() {
	It("renews the stored certificate, which is then due, and keeps the seal key", func() {
		stored := readObjects("0.1.0/stored.yaml")
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene := &stamping.Scene{Cluster: cluster, Namespace: "lab"}
		Eventually(func(g Gomega) time.Time {
			connection, err := tls.Dial("tcp", operator.WebhookAddress, manifests.Must(scene.Trust(ctx)))
			g.Expect(err).NotTo(HaveOccurred())
			defer connection.Close()
			return connection.ConnectionState().PeerCertificates[0].NotAfter
		}).Should(BeTemporally("<", time.Now().AddDate(20, 0, 0)))
		expectSealKeyKept(stored)
		Eventually(stampOfNewPod).WithArguments(stored, "ReplicaSet/train").Should(Equal(aliceStamp))
	})
}

func expectSealKeyKept(stored manifests.Objects) {
	GinkgoHelper()
	recorded := manifests.Must(manifests.Get[corev1.Secret](stored, "Secret/"))
	Expect(recorded.Data["seal.key"]).NotTo(BeEmpty())
	var secret corev1.Secret
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(recorded), &secret)).To(Succeed())
	Expect(secret.Data).To(HaveKeyWithValue("seal.key", recorded.Data["seal.key"]))
}

// stampOfNewPod creates a pod of a recorded ReplicaSet in a dry run, as its controller would.
func stampOfNewPod(stored manifests.Objects, name string) (string, error) {
	set := manifests.Must(manifests.Get[appsv1.ReplicaSet](stored, name))
	scene := &stamping.Scene{Cluster: cluster, Namespace: set.Namespace}
	controller := scene.As("system:serviceaccount:kube-system:replicaset-controller")
	return controller.Try(ctx, scene.PodOf("apps/v1", "ReplicaSet", set))
}
