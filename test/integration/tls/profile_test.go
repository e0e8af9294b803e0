package tls_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

func custom(version, ciphers string) string {
	return "tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: " + version + ", ciphers: [" + ciphers + "]}}"
}

func addAPIServer(spec string) {
	GinkgoHelper()
	Expect(create("{apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {" + spec + "}}")).To(Succeed())
}

var _ = Describe("The profile", func() {
	BeforeEach(func() { addPool("worker") })

	DescribeTable("reaches the machines just as status says",
		func(spec, requested, written string) {
			p := addPolicy(spec)
			p.becomesReady()
			Expect(ours()).To(ConsistOf("posture-worker " + written))

			status := p.status()
			Expect(status.Requested.MinTLSVersion).To(BeEquivalentTo(requested))
			Expect(status.Effective.MinTLSVersion).To(Equal(status.TLSMinVersion))
			text, err := onMachines("worker")()
			Expect(err).NotTo(HaveOccurred())
			var has tlsprofile.Settings
			Expect(yaml.Unmarshal([]byte(text), &has)).To(Succeed())
			Expect(has).To(Equal(tlsprofile.Settings{MinVersion: status.TLSMinVersion, CipherSuites: status.TLSCipherSuites}))
		},
		Entry("Old, raised", old, "VersionTLS10", "VersionTLS11"),
		Entry("Old, let through", old+", clamp: {minVersion: VersionTLS10}", "VersionTLS10", "Old"),
		Entry("Modern, lowered", modern, "VersionTLS13", "Intermediate"),
		Entry("Modern, let through", modern+", clamp: {maxVersion: VersionTLS13}", "VersionTLS13", "Modern"),
		Entry("Custom 1.0", custom("VersionTLS10", "ECDHE-ECDSA-AES128-SHA, DHE-RSA-AES128-SHA"), "VersionTLS10", "VersionTLS11"),
		Entry("Custom 1.3", custom("VersionTLS13", "TLS_AES_128_GCM_SHA256"), "VersionTLS13", "VersionTLS12"),
	)

	It("warns of a lowered version, and not of a raised one", func() {
		p := addPolicy(old)
		p.becomesReady()
		Expect(p.events()).NotTo(ContainElement(HavePrefix("Warning")))
		p.set(modern)
		Eventually(p.events).Should(ContainElement(MatchRegexp(`^Warning VersionLowered: .*clamp\.maxVersion`)))
		Expect(p.status().Adjustments).To(ContainElement(HaveField("Reason", v1alpha1.ReasonVersionLowered)))
	})

	It("stalls on a name that is no suite, and leaves the KubeletConfig", func() {
		p := addPolicy(old)
		p.becomesReady()
		writes := recordWrites()
		p.set(custom("VersionTLS12", "ECDHE-RSA-AES128-GCM-SHA265"))
		p.becomes("Stalled UnknownCipher", `"ECDHE-RSA-AES128-GCM-SHA265"`, "nearest is ECDHE-RSA-AES128-GCM-SHA256")

		p.set(custom("VersionTLS12", "ECDHE-RSA-AES128-GCM-SHA256"))
		p.becomesReady()
		Eventually(writes).Should(Equal([]string{"changed posture-worker VersionTLS12"}))
	})

	It("writes nothing for an equivalent spec, or after a restart", func() {
		p := addPolicy(custom("VersionTLS11", "ECDHE-ECDSA-AES128-GCM-SHA256, AES128-SHA"))
		p.becomesReady()
		before := get[mcfgv1.KubeletConfig]("posture-worker").ResourceVersion

		p.set(custom("VersionTLS10", `" tls_ecdhe_ecdsa_with_aes_128_gcm_sha256,", "aes128-sha:DHE-RSA-AES128-SHA:AES128-SHA"`))
		p.becomesReady()
		settled := get[v1alpha1.TLSProfilePolicy](string(p)).ResourceVersion
		restartOperator()
		Eventually(metrics).Should(ContainSubstring(`posture_tls_pools{state="Done"} 1`))
		Expect(get[mcfgv1.KubeletConfig]("posture-worker").ResourceVersion).To(Equal(before))
		Expect(get[v1alpha1.TLSProfilePolicy](string(p)).ResourceVersion).To(Equal(settled))
	})

	It("follows the APIServer's, raising it but never lowering it", func() {
		p := addPolicy("")
		p.becomesReady()
		Expect(p.status().Source).To(Equal(v1alpha1.ProfileFromDefault))
		writes := recordWrites()

		addAPIServer("tlsSecurityProfile: {type: Old, old: {}}")
		Eventually(ours).Should(ConsistOf("posture-worker VersionTLS11"))
		patch(named[configv1.APIServer]("cluster"), "spec: {tlsSecurityProfile: {type: Modern, old: null, modern: {}}}")
		Eventually(onMachines("worker")).Should(haveSettings("tlsMinVersion: VersionTLS13"))

		remove(named[configv1.APIServer]("cluster"))
		p.becomes("Stalled NoAPIServer")
		Expect(writes()).To(Equal([]string{"changed posture-worker VersionTLS11", "changed posture-worker Modern"}))
	})
})
