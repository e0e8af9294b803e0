package compatibility_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	userv1 "github.com/openshift/api/user/v1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
)

// releasedEnv fills only the released fields, and imports nothing from internal, just as another module would.
func releasedEnv() controllers.Env {
	GinkgoHelper()
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme, configv1.Install, mcfgv1.Install,
		securityv1.Install, userv1.Install, operatorsv2.AddToScheme)
	Expect(kinds.AddToScheme(scheme)).To(Succeed())
	account, err := cluster.OperatorAccount()
	Expect(err).NotTo(HaveOccurred())
	account.Config.UserAgent = controllers.FieldManager

	env := controllers.Env{Namespace: controlplane.Namespace}
	env.Live, err = client.NewWithWatch(account.Config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	env.Manager, err = ctrl.NewManager(account.Config, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	Expect(err).NotTo(HaveOccurred())
	env.Reporter.Client, env.Reporter.Recorder = env.Live, env.Manager.GetEventRecorder(controllers.FieldManager)
	return env
}

func embeddedControllers() {
	var identity controllers.Identity
	BeforeAll(func() {
		// The specs before these have moved things on.
		restore(readObjects("stored.yaml"))
		address, err := controlplane.FreeAddress()
		Expect(err).NotTo(HaveOccurred())

		env := releasedEnv()
		Expect(controllers.SetupPodSecurity(env)).To(Succeed())
		Expect(controllers.SetupTLSProfiles(env)).To(Succeed())
		Expect(controllers.SetupPolicyMetrics(env)).To(Succeed())
		identity, err = controllers.SetupIdentity(env, controllers.IdentityOptions{
			URL: &url.URL{Scheme: "https", Host: address}, CertValidity: time.Hour, CAValidity: 24 * time.Hour,
		})
		Expect(err).NotTo(HaveOccurred())

		running, stop := context.WithCancel(ctx)
		ended := make(chan error, 1)
		go func() { ended <- env.Manager.Start(running) }()
		DeferCleanup(func() error {
			stop()
			return <-ended
		})
	})

	It("moves labels", func() {
		kubectl("delete rolebinding anyuid -n mixed")
		Eventually(levelsOf).WithArguments("mixed").Should(Equal("enforce=restricted audit=privileged warn=restricted"))
	})

	It("updates KubeletConfigs", func() {
		kubectl(`patch tlspolicy workers --type merge -p {"spec":{"tlsSecurityProfile":{"custom":{"minTLSVersion":"VersionTLS12"}}}}`)
		Eventually(workerSettings).Should(Equal("VersionTLS12 500"))
	})

	It("renews the stored certificate, which is due at these validities, and keeps the seal key", func() {
		Eventually(identity.Keyring.Certificate).Should(HaveField("Leaf.NotAfter", BeTemporally("<", time.Now().Add(24*time.Hour))))
		Expect(identity.Keyring.Reload(ctx)).To(Succeed())
		key, _, err := identity.Keyring.SealKeys()
		Expect(err).NotTo(HaveOccurred())
		block, _ := pem.Decode(manifests.Must(manifests.Get[corev1.Secret](readObjects("stored.yaml"), "Secret/")).Data["seal.key"])
		Expect(x509.ParsePKCS8PrivateKey(block.Bytes)).To(Equal(key))
	})

	It("counts the policies", func() {
		Eventually(metrics.Registry.Gather).Should(ContainElement(HaveField("GetName()", "posture_policies")))
	})
}
