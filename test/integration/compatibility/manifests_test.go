package compatibility_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func releasedManifests() {
	It("accepts manifests with every field, and fills in the same defaults", func() {
		accepted := readObjects("policies-accepted.yaml")
		for i, policy := range readObjects("policies.yaml") {
			Expect(cluster.Client.Create(ctx, policy, client.DryRunAll, client.FieldValidation("Strict"))).To(Succeed())
			Expect(comparison{}.differences(policy.GetName(), accepted[i].Object, policy.Object)).To(BeEmpty())
		}
	})

	It("keeps every short name, field, type and allowed value, those of status too", func() {
		Expect(missingLines("schema.txt", schemaLines())).To(BeEmpty())
	})
}

func schemaLines() (lines []string) {
	GinkgoHelper()
	var crds apiextensionsv1.CustomResourceDefinitionList
	Expect(cluster.Client.List(ctx, &crds)).To(Succeed())
	for _, crd := range crds.Items {
		if crd.Spec.Group != "posture-operator.io" {
			continue
		}
		for _, version := range crd.Spec.Versions {
			names := crd.Spec.Names
			kind := version.Name + " " + names.Kind
			for _, name := range slices.Concat([]string{names.Plural, names.Singular}, names.ShortNames, names.Categories) {
				lines = append(lines, kind+" is listed by "+name)
			}
			lines = append(lines, fieldLines(kind, version.Schema.OpenAPIV3Schema)...)
		}
	}
	return lines
}

func fieldLines(path string, schema *apiextensionsv1.JSONSchemaProps) []string {
	lines := []string{path + " " + schema.Type}
	for _, value := range schema.Enum {
		lines = append(lines, fmt.Sprintf("%s may be %s", path, value.Raw))
	}
	for name, field := range schema.Properties {
		lines = append(lines, fieldLines(path+"."+name, &field)...)
	}
	if schema.Items != nil {
		lines = append(lines, fieldLines(path+"[]", schema.Items.Schema)...)
	}
	return lines
}
