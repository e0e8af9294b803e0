package main

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

const widget = "urn:alm:descriptor:com.tectonic.ui:"

// describe tells OpenShift's console what each field of a kind is. It reads the CRD's schema, so that no field is
// forgotten and each is described once, in its Go comment.
func describe(d *operatorsv1alpha1.CRDDescription, crd apiextensionsv1.CustomResourceDefinition) {
	served := crd.Spec.Versions[0]
	root := served.Schema.OpenAPIV3Schema
	d.Name, d.Version, d.Description = crd.Name, served.Name, oneLine(root.Description)
	d.SpecDescriptors = specDescriptors("", root.Properties["spec"])

	status := root.Properties["status"]
	for _, name := range fieldNames(status) {
		descriptor := operatorsv1alpha1.StatusDescriptor{
			Path: name, DisplayName: displayName(name), Description: oneLine(status.Properties[name].Description),
		}
		if name == "conditions" {
			descriptor.XDescriptors = []string{"urn:alm:descriptor:io.kubernetes.conditions"}
		}
		// The console's details page shows plain values and conditions, and calls anything else unsupported.
		if name == "conditions" || (isPlain(status.Properties[name]) && name != "observedGeneration") {
			d.StatusDescriptors = append(d.StatusDescriptors, descriptor)
		}
	}
}

func specDescriptors(prefix string, parent schema) []operatorsv1alpha1.SpecDescriptor {
	var descriptors []operatorsv1alpha1.SpecDescriptor
	for _, name := range fieldNames(parent) {
		field := parent.Properties[name]
		descriptors = append(descriptors, operatorsv1alpha1.SpecDescriptor{
			Path: prefix + name, DisplayName: displayName(name), Description: oneLine(field.Description),
			XDescriptors: widgets(name, field),
		})
		if !strings.HasSuffix(name, "Selector") {
			descriptors = append(descriptors, specDescriptors(prefix+name+".", field)...)
		}
	}
	return descriptors
}

func widgets(name string, field schema) []string {
	switch {
	case name == "namespaceSelector":
		return []string{widget + "selector:Namespace"}
	case name == "machineConfigPoolSelector":
		return []string{widget + "selector:machineconfiguration.openshift.io:v1:MachineConfigPool"}
	case len(field.Enum) > 0:
		choices := make([]string, len(field.Enum))
		for i, value := range field.Enum {
			choices[i] = widget + "select:" + strings.Trim(string(value.Raw), `"`)
		}
		return choices
	case field.Type == "boolean":
		return []string{widget + "booleanSwitch"}
	case field.Type == "integer":
		return []string{widget + "number"}
	case field.Type == "string":
		return []string{widget + "text"}
	default:
		return nil
	}
}

func isPlain(field schema) bool { return field.Type != "object" && field.Type != "array" }

// fieldNames puts the required fields first, which is the order of the console's form.
func fieldNames(parent schema) []string {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(parent.Properties)), func(name string) bool {
		return slices.Contains(parent.Required, name)
	})
	return slices.Concat(parent.Required, optional)
}

var (
	// A capital starts a word if it follows a small letter, or ends a run of capitals before one.
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	acronyms  = map[string]string{"tls": "TLS", "ldap": "LDAP", "url": "URL", "ca": "CA", "ttl": "TTL", "dn": "DN"}
)

// displayName turns tlsMinVersion into "TLS Min Version".
func displayName(field string) string {
	words := strings.Fields(wordStart.ReplaceAllString(field, "$1$3 $2$4"))
	for i, word := range words {
		words[i] = cmp.Or(acronyms[word], strings.ToUpper(word[:1])+word[1:])
	}
	return strings.ReplaceAll(strings.Join(words, " "), "Open Shift", "OpenShift")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
