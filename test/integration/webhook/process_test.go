package webhook_test

import (
	"net/http"
	"os/exec"
	"slices"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

// withdraw leaves the operator only some verbs on a resource.
func withdraw(resource string, but ...string) {
	GinkgoHelper()
	role := clusterRole(shippedRole)
	var kept []rbacv1.PolicyRule
	for _, rule := range role.Rules {
		if slices.Contains(rule.Resources, resource) && len(but) > 0 {
			kept = append(kept, rbacv1.PolicyRule{APIGroups: rule.APIGroups, Resources: []string{resource}, Verbs: but})
		}
		rule.Resources = slices.DeleteFunc(rule.Resources, func(name string) bool { return name == resource })
		if len(rule.Resources) > 0 {
			kept = append(kept, rule)
		}
	}
	role.Rules = kept
	Expect(cluster.Client.Update(ctx, role)).To(Succeed())
}

var _ = Describe("The operator", func() {
	It("refuses bad flags, and names them", func() {
		program, err := controlplane.Binary()
		Expect(err).NotTo(HaveOccurred())
		for flag, message := range map[string]string{
			"--cert-validity=19s":                 "--cert-validity is 19s, but must be at least 20s",
			"--ca-validity=-1h":                   "--ca-validity is -1h0m0s, but must be at least 60s",
			"--webhook-bind-address=9443":         "--webhook-bind-address",
			"--webhook-url=http://127.0.0.1:9443": "--webhook-url must be https://",
			"--webhook-url=127.0.0.1:9443":        "--webhook-url must be https://",
			"--webhook-url=https://127.0.0.1?a=b": "--webhook-url must be https://",
		} {
			out, err := exec.Command(program, "run", "--kubeconfig", cluster.Kubeconfig, flag).CombinedOutput()
			Expect(err).To(HaveOccurred())
			Expect(string(out)).To(ContainSubstring(message))
		}
	})

	It("is not ready until it has a certificate", func() {
		kubectl("delete", "rolebinding", "posture-operator", "-n", controlplane.Namespace)
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{NoWait: true})
		scene.Store(ctx)
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonPermissionDenied, "posture-webhook-cert"))
		Expect(operator.Probe("/healthz")).To(BeTrue())
		Expect(operator.Probe("/readyz")).To(BeFalse())
		Expect(alice.TryPod(ctx)).To(BeEmpty(), "a webhook that cannot be served is not registered")
		install()
		Expect(operator.WaitUntilReady(ctx)).To(Succeed())
		scene.Cover(ctx)
	})

	It("writes no wrong stamp while its caches are empty, or an owner cannot be read", func() {
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		heir := scene.Heir(ctx, alice)
		operator.Kill()

		By("with no list, the caches never fill")
		withdraw("replicasets", "get")
		suite.StartOperator(cluster, controlplane.OperatorOptions{NoWait: true})
		var first string
		Eventually(func() (err error) {
			first, err = heir()
			return err
		}).Should(Succeed())
		Expect(first).To(Equal(aliceStamp))
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonPermissionDenied, "replicasets"))

		By("with no get either, the child is refused, or under Ignore left unstamped")
		withdraw("replicasets")
		Eventually(func() error {
			stamp, err := heir()
			Expect(stamp).To(BeElementOf(aliceStamp, ""))
			return err
		}).Should(MatchError(ContainSubstring(`cannot get resource "replicasets"`)))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
		scene.Policy.Spec.FailurePolicy = v1alpha1.FailureIgnore
		scene.Store(ctx)
		Eventually(heir).Should(BeEmpty())

		install()
		scene.Cover(ctx)
		Expect(heir()).To(Equal(aliceStamp))
	})

	It("says when it may no longer keep its configuration, and goes on stamping", func() {
		suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		withdraw("mutatingwebhookconfigurations")
		Eventually(scene.Outcome).WithContext(ctx).Should(stamping.BeStalled(v1alpha1.ReasonPermissionDenied, "mutatingwebhookconfigurations"))
		Expect(alice.TryPod(ctx)).To(Equal(aliceStamp))
		install()
		scene.Cover(ctx)
	})

	It("refuses with the cause while it cannot read the policies", func() {
		operator := suite.StartOperator(cluster, controlplane.OperatorOptions{})
		scene.Cover(ctx)
		operator.Kill()
		withdraw("usergroupresolutions")
		suite.StartOperator(cluster, controlplane.OperatorOptions{NoWait: true, Args: []string{
			"--webhook-bind-address", operator.WebhookAddress, "--webhook-url", "https://" + operator.WebhookAddress,
		}})
		Eventually(func() error {
			_, err := alice.TryPod(ctx)
			return err
		}).Should(MatchError(ContainSubstring("the creator cannot be recorded: reading usergroupresolutions")))
	})

	It("behind a Service goes on answering after it is told to stop, and ends each connection", func() {
		createService(shippedService())
		operator := startBehindService()
		Eventually(scene.Configuration).WithContext(ctx).Should(HaveField("Webhooks", ConsistOf(
			HaveField("ClientConfig.Service", And(
				HaveField("Namespace", controlplane.Namespace), HaveField("Name", "posture-webhook"),
				HaveField("Path", HaveValue(MatchRegexp("^/key-[a-z2-7]{26}/stamp/"+scene.Policy.Name+"$"))),
				HaveField("Port", HaveValue(BeEquivalentTo(443))))))))
		trust, err := scene.Trust(ctx)
		Expect(err).NotTo(HaveOccurred())
		trust.ServerName = "posture-webhook." + controlplane.Namespace + ".svc"
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
		closes := func() bool {
			response, err := caller.Get("https://" + operator.WebhookAddress)
			Expect(err).NotTo(HaveOccurred())
			defer response.Body.Close()
			return response.Close
		}
		Expect(closes()).To(BeFalse())

		Expect(syscall.Kill(operator.PID(), syscall.SIGTERM)).To(Succeed())
		Eventually(closes).Should(BeTrue())
		Expect(operator.Probe("/readyz")).To(BeFalse())
		Expect(closes()).To(BeTrue(), "a new connection is still taken")
		Expect(operator.ExitCode()).To(BeZero())
	})
})
