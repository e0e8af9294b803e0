package operator_test

import (
	"context"
	"fmt"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/test/controlplane"
)

func startFeed(source feed.Source) *feed.Feed[string] {
	f := feed.New(source, func(o client.Object) (string, bool) { return o.GetName(), o.GetLabels()["skip"] == "" })
	ctx, cancel := context.WithCancel(context.Background())
	DeferCleanup(cancel)
	controlplane.Follow(ctx, f)
	return f
}

var _ = Describe("A feed", func() {
	It("reads every page, reports only changes to what it keeps, and empties when disabled", func(ctx context.Context) {
		configMap := func(name string) *corev1.ConfigMap {
			return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-public", Name: name}}
		}
		for i := range 510 {
			Expect(cluster.Client.Create(ctx, configMap(fmt.Sprint("page-", i)))).To(Succeed())
		}
		f := startFeed(feed.Source{Client: cluster.Client, Resource: "configmaps", List: &corev1.ConfigMapList{},
			Options: []client.ListOption{client.InNamespace("kube-public")}})
		var changes atomic.Int32
		f.OnChange(func(feed.Change[string]) { changes.Add(1) })
		Eventually(f.Err).Should(Succeed())
		Expect(f.In("kube-public")).To(HaveLen(510))
		Expect(f.Namespaces()).To(Equal([]string{"kube-public"}))

		edited, skipped := configMap("page-1"), configMap("page-2")
		edited.Data, skipped.Labels = map[string]string{"a": "b"}, map[string]string{"skip": "true"}
		Expect(cluster.Client.Update(ctx, edited)).To(Succeed())
		Expect(cluster.Client.Update(ctx, skipped)).To(Succeed())
		Expect(cluster.Client.Delete(ctx, configMap("page-3"))).To(Succeed())
		Eventually(f.In).WithArguments("kube-public").Should(HaveLen(508))
		Eventually(changes.Load).Should(BeEquivalentTo(2))

		f.Enable(false)
		Eventually(f.Namespaces).Should(BeEmpty())
		Expect(f.Err()).To(MatchError(feed.ErrLoading))
	})

	It("says when its API is missing, and follows it as it comes and goes", func(ctx context.Context) {
		f := startFeed(feed.Source{Client: cluster.Client, Resource: controlplane.SCCs.Name,
			List: &securityv1.SecurityContextConstraintsList{}})
		for range 2 {
			Eventually(f.Err).Should(MatchError(kube.ErrAPIMissing))
			Expect(cluster.InstallCRDs(controlplane.SCCs)).To(Succeed())
			Expect(cluster.InstallSCCs(ctx)).To(Succeed())
			Eventually(f.Err).Should(Succeed())
			Eventually(f.In).WithArguments("").Should(Equal([]string{"anyuid", "privileged", "restricted-v2"}))
			Expect(cluster.RemoveCRD(ctx, controlplane.SCCs)).To(Succeed())
		}
	})

	It("is not trusted while it may list but not watch", func(ctx context.Context) {
		reader, err := cluster.AddUser("reader")
		Expect(err).NotTo(HaveOccurred())
		allow := func(verb string) {
			Expect(cluster.Kubectl(ctx, "create", "clusterrole", verb, "--verb", verb, "--resource=namespaces")).Error().To(Succeed())
			Expect(cluster.Kubectl(ctx, "create", "clusterrolebinding", verb, "--clusterrole", verb, "--user=reader")).Error().To(Succeed())
		}
		allow("list")
		f := startFeed(feed.Source{Client: reader.Client, Resource: "namespaces", List: &corev1.NamespaceList{}})
		Eventually(f.Err).Should(Satisfy(apierrors.IsForbidden))
		Consistently(f.Err, pastRetry).ShouldNot(Succeed())
		allow("watch")
		Eventually(f.Err).Should(Succeed())
		Expect(f.In("")).To(ContainElement("default"))
	})
})
