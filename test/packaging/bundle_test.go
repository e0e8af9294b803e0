package packaging_test

import (
	"encoding/json"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	olmmanifests "github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/api/pkg/validation"
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

// findings leaves out the deprecated validators, and the one for multiple architectures, which pulls the images.
func findings(bundle *olmmanifests.Bundle) []string {
	validators := append(slices.Clone(validation.DefaultBundleValidators), interfaces.Validators{
		validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator, validation.StandardCategoriesValidator,
		validation.GoodPracticesValidator, validation.AlphaDeprecatedAPIsValidator, validation.ObjectValidator,
	}...)
	var found []string
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		for _, finding := range append(result.Errors, result.Warnings...) {
			found = append(found, finding.Error())
		}
	}
	return found
}

func readCSV() *operatorsv1alpha1.ClusterServiceVersion {
	return Must(Get[operatorsv1alpha1.ClusterServiceVersion](Must(Bundle()), "ClusterServiceVersion/"))
}

var _ = Describe("The bundle", func() {
	var bundle *olmmanifests.Bundle
	BeforeEach(func() { bundle = Must(olmmanifests.GetBundleFromDir(controlplane.Path("bundle"))) })

	It("passes OLM's validators with no error and no warning", func() {
		Expect(findings(bundle)).To(BeEmpty())
	})

	DescribeTable("would not pass", func(spoil func(), finding string) {
		spoil()
		Expect(findings(bundle)).To(ContainElement(ContainSubstring(finding)))
	},
		Entry("the CSV validator with no install mode", func() { bundle.CSV.Spec.InstallModes = nil }, "install modes"),
		Entry("the CRD validator with no plural", func() { bundle.V1CRDs[0].Spec.Names.Plural = "" }, "plural"),
		Entry("the bundle validator with a CRD left out", func() { bundle.V1CRDs = bundle.V1CRDs[1:] }, "not found in bundle"),
		Entry("OperatorHub's with no icon", func() { bundle.CSV.Spec.Icon = nil }, "Icon"),
		Entry("the categories' with a made-up one", func() { bundle.CSV.Annotations["categories"] = "Safety" }, "Safety"),
		Entry("the capabilities' with a made-up one", func() { bundle.CSV.Annotations["capabilities"] = "Magic" }, "Magic"),
		Entry("good practices with no requests", func() {
			bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers[0].Resources.Requests = nil
		}, "resource requests"),
		Entry("the object validator with a budget that blocks drains", func() {
			budget := Objects(bundle.Objects).OfKind("PodDisruptionBudget")[0]
			Expect(unstructured.SetNestedField(budget.Object, int64(0), "spec", "maxUnavailable")).To(Succeed())
		}, "maxUnavailable"),
	)

	It("holds only what both OLM v0 and v1 can install on any cluster", func() {
		Expect(Must(Bundle()).Without("ClusterServiceVersion", "CustomResourceDefinition", "Service", "Role", "RoleBinding",
			"ClusterRole", "PodDisruptionBudget").Names()).To(BeEmpty())
		spec := bundle.CSV.Spec
		Expect(spec.InstallModes).To(ContainElement(operatorsv1alpha1.InstallMode{Type: "AllNamespaces", Supported: true}))
		Expect(spec.WebhookDefinitions).To(BeEmpty())
		Expect(spec.CustomResourceDefinitions.Required).To(BeEmpty())
		Expect(controlplane.Path("bundle", "metadata", "dependencies.yaml")).NotTo(BeAnExistingFile())
	})

	It("works in any namespace", func() {
		for _, object := range Must(Bundle()) {
			Expect(object.GetNamespace()).To(BeEmpty(), object.GetName())
		}
		Expect(Must(Bundle()).Without("CustomResourceDefinition").JSON()).NotTo(ContainSubstring(controlplane.Namespace))
		binding := Must(Get[rbacv1.RoleBinding](Must(Bundle()), "RoleBinding/"))
		Expect(binding.Subjects).To(ConsistOf(rbacv1.Subject{Kind: "ServiceAccount", Name: "posture-operator"}))
	})

	It("lists the image that it runs", func() {
		image := bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers[0].Image
		Expect(bundle.CSV.Spec.RelatedImages).To(ConsistOf(HaveField("Image", image)))
		Expect(bundle.CSV.Annotations).To(HaveKeyWithValue("containerImage", image))
	})

	It("describes each kind's fields to the console", func() {
		for _, owned := range bundle.CSV.Spec.CustomResourceDefinitions.Owned {
			Expect(owned.SpecDescriptors[0].Path).To(HaveSuffix("Selector"), "the required field comes first")
			Expect(owned.SpecDescriptors).To(HaveEach(HaveField("Description", Not(BeEmpty()))))
			Expect(owned.StatusDescriptors).To(ContainElement(HaveField("XDescriptors", ConsistOf(HaveSuffix(".conditions")))))
		}
	})

	It("offers no example that reboots nodes", func() {
		var examples []*unstructured.Unstructured
		Expect(json.Unmarshal([]byte(bundle.CSV.Annotations["alm-examples"]), &examples)).To(Succeed())
		Expect(Must(Get[v1alpha1.TLSProfilePolicy](examples, "TLSProfilePolicy/")).Spec.DryRun).To(BeTrue())
	})
})

// field reads an object whose Go type is not at hand.
func field(object *unstructured.Unstructured, path ...string) any {
	GinkgoHelper()
	value, found, err := unstructured.NestedFieldNoCopy(object.Object, path...)
	Expect(found, err).To(BeTrue(), "%s has no %v", object.GetKind(), path)
	return value
}
