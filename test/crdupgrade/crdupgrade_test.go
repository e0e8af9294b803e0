// Package crdupgrade_test holds the CRDs to the check that OLM v1 makes before it upgrades an operator.
package crdupgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/crdify/pkg/config"
	"sigs.k8s.io/crdify/pkg/runner"
	"sigs.k8s.io/crdify/pkg/validations"
	"sigs.k8s.io/crdify/pkg/validations/property"
	"sigs.k8s.io/yaml"
)

const (
	today = "../../config/crd/bases"
	// released has a copy of that folder for each release from which OLM v1 must be able to upgrade.
	released = "testdata/released"
)

// crds are by name.
type crds map[string]*apiextensionsv1.CustomResourceDefinition

func read(g Gomega, folder string) crds {
	files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	g.Expect(files, err).NotTo(BeEmpty(), "%s holds no CRD", folder)
	all := crds{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		crd := &apiextensionsv1.CustomResourceDefinition{}
		g.Expect(yaml.UnmarshalStrict(text, crd)).To(Succeed())
		all[crd.Name] = crd
	}
	return all
}

// olmConfig is that of the preflight check crdupgradesafety in operator-framework/operator-controller. Every other
// validation is on, and a change that none of them knows is refused.
func olmConfig() *config.Config {
	return &config.Config{
		Conversion:           config.ConversionPolicyIgnore,
		UnhandledEnforcement: config.EnforcementPolicyError,
		Validations: []config.ValidationConfig{
			{Name: "description", Enforcement: config.EnforcementPolicyNone},
			{
				Name:          "enum",
				Enforcement:   config.EnforcementPolicyError,
				Configuration: map[string]any{"additionPolicy": property.AdditionPolicyAllow},
			},
		},
	}
}

// objections returns why OLM v1 would refuse an upgrade. It also objects to a CRD that is gone, which OLM would delete
// with all its objects.
func objections(g Gomega, installed, next crds) []string {
	check, err := runner.New(olmConfig(), runner.DefaultRegistry())
	g.Expect(err).NotTo(HaveOccurred())
	var found []string
	add := func(place string, results []validations.ComparisonResult) {
		for _, result := range results {
			for _, message := range result.Errors {
				found = append(found, fmt.Sprintf("%s: %s: %s", place, result.Name, message))
			}
		}
	}
	for name, old := range installed {
		if next[name] == nil {
			found = append(found, name+": the CRD is gone")
			continue
		}
		// OLM reads the old CRD from the API server, which has filled in its defaults and its stored versions.
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(old)
		results := check.Run(old, next[name])
		add(name, results.CRDValidation)
		for _, version := range append(results.SameVersionValidation, results.ServedVersionValidation...) {
			for _, field := range version.PropertyComparisons {
				add(name+" "+field.Property, field.ComparisonResults)
			}
		}
	}
	return found
}

func TestOLMUpgradesEveryReleaseToTodaysCRDs(t *testing.T) {
	releases, err := os.ReadDir(released)
	NewWithT(t).Expect(releases, err).NotTo(BeEmpty())
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			g := NewWithT(t)
			installed := read(g, filepath.Join(released, release.Name()))
			for _, objection := range objections(g, installed, read(g, today)) {
				t.Error(objection)
			}
		})
	}
}

func TestTheCheckRefusesTheUpgradeThatOLMRefused(t *testing.T) {
	g := NewWithT(t)
	found := objections(g, read(g, "testdata/0.1.0"), read(g, released+"/0.2.0"))
	g.Expect(found).To(ContainElement(And(ContainSubstring("unhandled"), ContainSubstring("XValidations"))))
}

func TestWhichChangesPass(t *testing.T) {
	const name = "tlsprofilepolicies.posture-operator.io"
	type schema = apiextensionsv1.JSONSchemaProps
	inSpec := func(change func(spec *schema)) func(crds) {
		return func(all crds) {
			fields := all[name].Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
			spec := fields["spec"]
			change(&spec)
			fields["spec"] = spec
		}
	}
	for title, c := range map[string]struct {
		change func(crds)
		// objection is empty for a change that passes.
		objection string
	}{
		"a new optional field": {inSpec(func(s *schema) { s.Properties["more"] = schema{Type: "string"} }), ""},
		"another description":  {inSpec(func(s *schema) { s.Description = "Reworded." }), ""},
		"a field that is gone": {inSpec(func(s *schema) { delete(s.Properties, "dryRun") }), "existingFieldRemoval"},
		"a field that becomes required": {
			inSpec(func(s *schema) { s.Required = append(s.Required, "dryRun") }), "required",
		},
		"a new rule on an old object": {
			inSpec(func(s *schema) { s.XValidations = apiextensionsv1.ValidationRules{{Rule: "true"}} }), "unhandled",
		},
		"a stored version that is gone": {
			func(all crds) { all[name].Spec.Versions[0].Name = "v1" }, "storedVersionRemoval",
		},
		"a CRD that is gone": {func(all crds) { delete(all, name) }, "the CRD is gone"},
	} {
		t.Run(title, func(t *testing.T) {
			g := NewWithT(t)
			next := read(g, today)
			c.change(next)
			found := objections(g, read(g, today), next)
			if c.objection == "" {
				g.Expect(found).To(BeEmpty())
			} else {
				g.Expect(found).To(ContainElement(ContainSubstring(c.objection)))
			}
		})
	}
}
