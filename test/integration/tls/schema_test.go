package tls_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
)

var _ = Describe("The API server", func() {
	DescribeTable("refuses, naming the field,",
		func(spec, message string) {
			Expect(create(policyManifest("bad", spec))).To(MatchError(MatchRegexp(message)))
		},
		Entry("Old with a modern member", "tlsSecurityProfile: {type: Old, modern: {}}", `tlsSecurityProfile.modern: .*only when type is Modern`),
		Entry("Modern with an old member", "tlsSecurityProfile: {type: Modern, old: {}}", `tlsSecurityProfile.old: .*only when type is Old`),
		Entry("Old with an intermediate member", "tlsSecurityProfile: {type: Old, intermediate: {}}", `tlsSecurityProfile.intermediate: `),
		Entry("Intermediate with a custom member", "tlsSecurityProfile: {type: Intermediate, custom: {minTLSVersion: VersionTLS12}}",
			`tlsSecurityProfile.custom: .*and only then`),
		Entry("Custom with no member", "tlsSecurityProfile: {type: Custom}", `tlsSecurityProfile.custom: .*must be set when type is Custom`),
		Entry("a member with no type", "tlsSecurityProfile: {old: {}}", `tlsSecurityProfile.type: Required`),
		Entry("Custom with no version", "tlsSecurityProfile: {type: Custom, custom: {ciphers: [AES128-SHA]}}", `custom.minTLSVersion: Required`),
		Entry("too many ciphers", "tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: VersionTLS12, ciphers: ["+
			strings.Repeat("AES128-SHA, ", 129)+"]}}", `custom.ciphers: Too many`),
		Entry("a minimum above the maximum", "clamp: {minVersion: VersionTLS12, maxVersion: VersionTLS11}", `clamp.minVersion: .*must not exceed maxVersion`),
		Entry("a minimum above the default maximum", "clamp: {minVersion: VersionTLS13}", `clamp.minVersion: .*VersionTLS12 unless it is set`),
		Entry("a version that does not exist", "clamp: {maxVersion: TLSv1.3}", `clamp.maxVersion: Unsupported value`),
		Entry("an unknown otherConfigs", "otherConfigs: Overwrite", `otherConfigs: Unsupported value`),
	)

	It("requires a selector that can be read", func() {
		const start = "{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, metadata: {name: bad}, spec: "
		Expect(create(start + "{}}")).To(MatchError(ContainSubstring("machineConfigPoolSelector: Required")))
		Expect(create(start + "{machineConfigPoolSelector: {matchExpressions: [{key: a, operator: In}]}}}")).
			To(MatchError(MatchRegexp("machineConfigPoolSelector: .*In or NotIn with values")))
	})

	It("fills in the defaults", func() {
		spec := get[v1alpha1.TLSProfilePolicy](string(addPolicy(""))).Spec
		Expect(spec.Clamp).To(Equal(v1alpha1.TLSClamp{MinVersion: "VersionTLS11", MaxVersion: "VersionTLS12"}))
		Expect(spec.OtherConfigs).To(Equal(v1alpha1.OtherConfigsMerge))
	})

	It("takes the sample, and prints its columns under the short name", func() {
		Expect(mco.CreateBuiltInPools(ctx, cluster.Client)).To(Succeed())
		Expect(cluster.Kubectl(ctx, "apply", "-f", controlplane.Path("config", "samples", "tlsprofilepolicy.yaml"))).Error().NotTo(HaveOccurred())
		policy("workers").becomesReady()
		Expect(cluster.Kubectl(ctx, "get", "tlspolicy")).To(MatchRegexp(
			`NAME +REQUESTED +EFFECTIVE +MIN-TLS +POOLS +DONE +READY +REASON +AGE\nworkers +Intermediate +Intermediate +VersionTLS12 +1 +1 +True +Synced`))
		Expect(ours()).To(ConsistOf("posture-worker Intermediate"))
	})
})
