package podsecurity_test

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/pods"
	"github.com/posture-operator/posture/test/scenery"
)

// asTenant edits a namespace under a manager's name, and checks that the edit leaves every label alone.
func (n namespace) asTenant(manager string, edit func(*corev1.Namespace)) {
	GinkgoHelper()
	Eventually(func() error {
		before := n.get()
		edited := before.DeepCopy()
		edit(edited)
		Expect(edited.Labels).To(Equal(before.Labels))
		return cluster.Client.Update(ctx, edited, client.FieldOwner(manager))
	}).Should(Succeed())
}

func (n namespace) record() string { return n.get().Annotations[v1alpha1.RecordAnnotation] }

// forge sets some fields of the record.
func (n namespace) forge(manager, fields string) {
	GinkgoHelper()
	n.asTenant(manager, func(object *corev1.Namespace) {
		record := map[string]json.RawMessage{}
		if stored := object.Annotations[v1alpha1.RecordAnnotation]; stored != "" {
			Expect(json.Unmarshal([]byte(stored), &record)).To(Succeed())
		}
		Expect(json.Unmarshal([]byte(fields), &record)).To(Succeed())
		forged, err := json.Marshal(record)
		Expect(err).NotTo(HaveOccurred())
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, v1alpha1.RecordAnnotation, string(forged))
	})
}

// giveAllLabelsTo rewrites managedFields, so that one manager seems to have applied every label and the record.
func (n namespace) giveAllLabelsTo(manager string) {
	GinkgoHelper()
	n.asTenant("tenant", func(object *corev1.Namespace) {
		var labels []string
		for key := range object.Labels {
			if key != v1alpha1.ReceiptLabel || manager == plan.Manager {
				labels = append(labels, fmt.Sprintf(`"f:%s":{}`, key))
			}
		}
		fields := fmt.Sprintf(`{"f:metadata":{"f:annotations":{"f:%s":{}},"f:labels":{%s}}}`,
			v1alpha1.RecordAnnotation, strings.Join(labels, ","))
		object.ManagedFields = []metav1.ManagedFieldsEntry{{
			Manager: manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: "v1",
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
		}}
	})
}

const claimsEnforce = `{"restoredBy":["admin"],"modes":["enforce","warn"],"labels":{"enforce":"restricted"}}`

var _ = Describe("A tenant who is kept from every label", func() {
	DescribeTable("cannot have an admin's label removed or loosened", func(modes string, attack func(namespace)) {
		shop := newNamespace("shop")
		shop.label("enforce", "restricted")
		p := newPolicy("modes: " + modes)
		Eventually(shop.labels).Should(Equal("enforce=restricted: warn=restricted:latest"))

		attack(shop)
		shop.grant("anyuid")
		Eventually(shop.labels).Should(HaveSuffix("warn=baseline:latest"))
		Expect(shop.labels()).To(Equal("enforce=restricted: warn=baseline:latest"))
		Expect(posture("explain", "namespace", shop.name())).NotTo(ContainSubstring("has yet to"))

		p.edit("handBack: true")
		Eventually(shop.labels).Should(Equal("enforce=restricted:"))
		Expect(shop.get().Labels).To(HaveKey("scene"))
	},
		Entry("by a record that claims it", "[warn]", func(n namespace) { n.forge("tenant", claimsEnforce) }),
		Entry("under the admin's name", "[enforce, warn]", func(n namespace) { n.forge("admin", claimsEnforce) }),
		Entry("by rewriting managedFields", "[enforce, warn]", func(n namespace) {
			n.giveAllLabelsTo(plan.Manager)
		}),
	)

	It("cannot pass an admin's label off as the syncer's", func() {
		shop := newNamespace("shop")
		shop.label("enforce", "restricted")
		p := newPolicy("modes: [enforce]")
		p.waitUntilReady()
		shop.giveAllLabelsTo(plan.Syncer)
		shop.grant("anyuid")
		Eventually(p.report).Should(list("Conflicting", shop, "Yielded", "enforce=restricted"))
		Expect(shop.labels()).To(Equal("enforce=restricted:"))
	})

	It("gains nothing where there is no receipt, before a first sync or after handBack", func() {
		shop := newNamespace("shop")
		shop.label("enforce", "restricted")
		shop.grant("anyuid")
		shop.forge("admin", claimsEnforce)
		p := newPolicy("modes: [enforce]")
		Eventually(p.report).Should(list("Conflicting", shop, "Yielded", "owned by admin"))

		p.edit("handBack: true")
		Eventually(p.outcome).Should(HaveField("Reason", "HandedBack"))
		shop.giveAllLabelsTo(plan.Manager)
		Eventually(p.report).Should(list("Conflicting", shop, "LeftBehind", "no receipt"))
		Expect(shop.labels()).To(Equal("enforce=restricted:"))
	})

	DescribeTable("has an edited record put right, while the commands go on", func(fields string) {
		shop := newNamespace("shop")
		create(deploymentAtZero(pods.Restricted(shop.name(), "web")))
		p := newPolicy(byWorkloads)
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned"))
		create(deploymentAtZero(pods.Baseline(shop.name(), "legacy")))
		p.edit("paused: true")
		Eventually(p.outcome).Should(HaveField("Reason", "Paused"))

		record := shop.record()
		shop.forge(plan.Manager, fields)
		Expect(posture("report", "-o", "json")).To(ContainSubstring(shop.name()))
		Expect(posture("explain", "namespace", shop.name())).NotTo(ContainSubstring("Would set"))
		p.edit("paused: false")
		Eventually(shop.record).Should(Equal(record))
		Expect(shop.labels()).To(Equal("enforce=restricted:pinned"))
	},
		Entry("with a level from before an exception", `{"beforeException":"baseline"}`),
		Entry("with a time that cannot be written", `{"changed":{"at":"2027-01-01T00:00:00+24:00","to":"restricted"}}`),
	)

	It("loosens nothing by the UID range", func() {
		shop := newNamespace("shop")
		p := newPolicy("modes: [enforce, warn]")
		const restricted = "enforce=restricted:pinned warn=restricted:latest"
		Eventually(shop.labels).Should(Equal(restricted))
		patch(shop.get(), "metadata: {annotations: {openshift.io/sa.scc.uid-range: 0/10000}}")
		Eventually(p.report).Should(list("Capped", shop, "KeptStricter", "uid-range never loosens"))
		Expect(shop.labels()).To(Equal(restricted))
		shop.grant("anyuid")
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned warn=baseline:latest"))
	})

	It("stops no label by leaving no room for the record", func() {
		shop := newNamespace("shop")
		grant := shop.grant("anyuid")
		p := newPolicy("modes: [enforce]")
		Eventually(shop.labels).Should(Equal("enforce=baseline:pinned"))
		shop.asTenant("tenant", func(object *corev1.Namespace) {
			object.Annotations = map[string]string{"a": strings.Repeat("x", validation.TotalAnnotationSizeLimitB-1)}
		})
		remove(grant)
		Eventually(shop.labels).Should(Equal("enforce=restricted:pinned"))
		p.waitUntilReady()
	})
})

var _ = It("A backup that release 0.2.0 had labelled is restored whole", func() {
	p := newPolicy("modes: [enforce]")
	const changed = `"changed":{"at":"2026-11-01T09:30:00Z","to":"restricted","policy":"old","why":"it was time"}`
	object := scenery.Namespace("shop-"+scene, map[string]string{
		"scene": scene, plan.LabelPrefix + "enforce": "restricted", plan.LabelPrefix + "enforce-version": "latest",
	})
	object.Annotations[v1alpha1.RecordAnnotation] = fmt.Sprintf(
		`{"policy":%q,"modes":["enforce"],"labels":{"enforce":"restricted","enforce-version":"latest"},%s}`, p.UID, changed)
	Expect(cluster.Client.Create(ctx, object, client.FieldOwner("velero"))).To(Succeed())
	shop := namespace(object.Name)

	Eventually(shop.owners).WithArguments("enforce").Should(Equal([]string{"posture"}))
	pinned := strings.Replace(object.Annotations[v1alpha1.RecordAnnotation], "latest", "v1.34", 1)
	Eventually(shop.record).Should(Equal(pinned))
	Expect(posture("explain", "namespace", shop.name())).To(ContainSubstring("it was time"))
	shop.grant("anyuid")
	Eventually(shop.labels).Should(Equal("enforce=baseline:pinned"))
	p.edit("handBack: true")
	Eventually(shop.labels).Should(BeEmpty())
})
