package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func apiReference(dir string) (string, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(paths) == 0 {
		return "", cmp.Or(err, fmt.Errorf("%s holds no CRD", dir))
	}
	var index, kinds strings.Builder
	index.WriteString("# API reference\n\nAll kinds are cluster-scoped, and `kubectl get posture` lists them together.\n")
	header(&index, "Kind", "API version", "Short name")
	for _, path := range paths {
		text, err := os.ReadFile(path) //nolint:gosec // It is in the source tree.
		if err != nil {
			return "", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		names, version := crd.Spec.Names, crd.Spec.Versions[0]
		row(&index, link(names.Kind), code(crd.Spec.Group+"/"+version.Name), code(strings.Join(names.ShortNames, ", ")))
		root := version.Schema.OpenAPIV3Schema
		fmt.Fprintf(&kinds, "\n## %s\n\n%s\n", names.Kind, cell(root.Description))
		for _, part := range []string{"spec", "status"} {
			fmt.Fprintf(&kinds, "\n### %s %s\n", names.Kind, part)
			for _, rule := range root.Properties[part].XValidations {
				fmt.Fprintf(&kinds, "\n%s.\n", cell(rule.Message))
			}
			header(&kinds, "Field", "Type", "Default", "Meaning")
			fields(&kinds, "", root.Properties[part])
		}
	}
	return index.String() + kinds.String(), nil
}

func fields(page *strings.Builder, prefix string, object schema) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, value := object.Properties[name], ""
		if field.Default != nil {
			value = code(strings.Trim(string(field.Default.Raw), `"`))
		} else if slices.Contains(object.Required, name) {
			value = "required"
		}
		meaning := append([]string{cell(field.Description)}, limits(field)...)
		row(page, code(prefix+name), typeOf(field), value, strings.Join(meaning, " "))
		if field.Items != nil {
			field, name = *field.Items.Schema, name+"[]"
		}
		if standardType(field) == "" {
			fields(page, prefix+name+".", field)
		}
	}
}

// standardType names the types that Kubernetes itself documents.
func standardType(field schema) string {
	for property, name := range map[string]string{"matchExpressions": "LabelSelector", "lastTransitionTime": "Condition"} {
		if _, has := field.Properties[property]; has {
			return name
		}
	}
	return ""
}

func typeOf(field schema) string {
	var values []string
	for _, value := range field.Enum {
		values = append(values, code(strings.Trim(string(value.Raw), `"`)))
	}
	switch {
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.Format == "date-time":
		return "time"
	default:
		return cmp.Or(strings.Join(values, ", "), standardType(field), field.Type)
	}
}

// limits describes what the API server checks beyond the type, such as a maximum length.
func limits(field schema) []string {
	var checks []string
	if field.Minimum != nil {
		checks = append(checks, fmt.Sprintf("at least %g", *field.Minimum))
	}
	if field.Maximum != nil {
		checks = append(checks, fmt.Sprintf("at most %g", *field.Maximum))
	}
	if field.MaxItems != nil {
		checks = append(checks, fmt.Sprintf("at most %d items", *field.MaxItems))
	}
	if field.MaxLength != nil {
		checks = append(checks, fmt.Sprintf("at most %d characters", *field.MaxLength))
	}
	for _, rule := range field.XValidations {
		checks = append(checks, cell(cmp.Or(rule.Message, rule.Rule)))
	}
	if len(checks) == 0 {
		return nil
	}
	return []string{"*Checked: " + strings.Join(checks, "; ") + ".*"}
}
