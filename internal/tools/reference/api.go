package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// kind is a CRD, with its root object.
type kind struct {
	names apiextensionsv1.CustomResourceDefinitionNames
	root  field
}

func readKinds(dir string) ([]kind, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(paths) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s holds no CRD", dir))
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	goTypes := scheme.KnownTypes(v1alpha1.GroupVersion)
	var kinds []kind
	for _, path := range paths {
		text, err := os.ReadFile(path) //nolint:gosec // It is in the source tree.
		if err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		root := field{schema: *crd.Spec.Versions[0].Schema.OpenAPIV3Schema, goType: goTypes[crd.Spec.Names.Kind]}
		kinds = append(kinds, kind{names: crd.Spec.Names, root: root})
	}
	return kinds, nil
}

// field joins a field's schema to its Go type, which has the name that a CRD leaves out.
type field struct {
	name, goName string
	required     bool
	inStatus     bool
	schema       apiextensionsv1.JSONSchemaProps
	// goType is that of the items, for a list.
	goType reflect.Type
}

// element is the schema of a list's items, or else the field's own.
func (f field) element() apiextensionsv1.JSONSchemaProps {
	if f.schema.Items != nil {
		return *f.schema.Items.Schema
	}
	return f.schema
}

// isStandard reports whether Kubernetes itself documents the type, as it does a LabelSelector.
func (f field) isStandard() bool {
	return f.goType.PkgPath() == reflect.TypeFor[metav1.LabelSelector]().PkgPath()
}

// children returns the fields of an object, by name.
func (f field) children() []field {
	if f.goType.Kind() != reflect.Struct || f.isStandard() {
		return nil
	}
	object := f.element()
	var children []field
	for _, member := range reflect.VisibleFields(f.goType) {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		schema, has := object.Properties[name]
		if !has {
			continue
		}
		goType := member.Type
		for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
			goType = goType.Elem()
		}
		children = append(children, field{
			name: name, goName: member.Name, schema: schema, goType: goType,
			required: slices.Contains(object.Required, name),
			inStatus: f.inStatus || name == "status",
		})
	}
	slices.SortFunc(children, func(a, b field) int { return cmp.Compare(a.name, b.name) })
	return children
}

// apiPage gives a type that several fields have one section, and spells every other out under its field.
type apiPage struct {
	strings.Builder
	uses map[reflect.Type]int
	// shared has one field of each such type, by the type's name.
	shared map[string]field
}

func apiReference(dir string) (string, error) {
	kinds, err := readKinds(dir)
	if err != nil {
		return "", err
	}
	page := &apiPage{uses: map[reflect.Type]int{}, shared: map[string]field{}}
	fmt.Fprintf(page, "# API reference\n\nAll kinds are cluster-scoped, in `%s`, and `kubectl get posture` lists them "+
		"together. [The CRDs](../%s) also bound the length of each text.\n", v1alpha1.GroupVersion, dir)
	header(&page.Builder, "Kind", "Short name")
	for _, k := range kinds {
		row(&page.Builder, link(k.names.Kind), code(strings.Join(k.names.ShortNames, ", ")))
		page.count(k.root)
	}
	for _, k := range kinds {
		page.writeKind(k)
	}
	fmt.Fprint(page, "\n## Shared types\n")
	for _, name := range slices.Sorted(maps.Keys(page.shared)) {
		fmt.Fprintf(page, "\n### %s\n", name)
		page.writeTable(page.shared[name])
	}
	return page.String(), nil
}

// count looks inside each type once, so that a type which only a shared one uses is not taken for shared.
func (p *apiPage) count(object field) {
	for _, child := range object.children() {
		if len(child.children()) == 0 {
			continue
		}
		p.uses[child.goType]++
		if p.uses[child.goType] == 1 {
			p.count(child)
		} else {
			p.shared[child.goType.Name()] = child
		}
	}
}

func (p *apiPage) writeKind(k kind) {
	fmt.Fprintf(p, "\n## %s\n\n%s\n", k.names.Kind, cell(k.root.schema.Description))
	for _, part := range k.root.children() {
		if part.name != "spec" && part.name != "status" {
			continue
		}
		fmt.Fprintf(p, "\n### %s %s\n", k.names.Kind, part.name)
		for _, rule := range rules(part.schema) {
			fmt.Fprintf(p, "\n%s.\n", rule)
		}
		p.writeTable(part)
	}
}

func (p *apiPage) writeTable(object field) {
	if object.inStatus {
		header(&p.Builder, "Field", "Type", "Meaning")
	} else {
		header(&p.Builder, "Field", "Type", "Default", "Meaning")
	}
	p.writeRows("", object)
}

func (p *apiPage) writeRows(prefix string, object field) {
	for _, f := range object.children() {
		path := prefix + f.name
		if f.inStatus {
			row(&p.Builder, code(path), p.typeOf(f), meaning(f))
		} else {
			row(&p.Builder, code(path), p.typeOf(f), defaultOf(f), meaning(f)+limits(f))
		}
		// status.records is the operator's own memory, and nothing to rely on.
		if p.uses[f.goType] > 1 || (f.inStatus && path == "records") {
			continue
		}
		if f.schema.Items != nil {
			path += "[]"
		}
		p.writeRows(path+".", f)
	}
}

func (p *apiPage) typeOf(f field) string {
	element := f.element()
	var values []string
	for _, value := range element.Enum {
		values = append(values, code(strings.Trim(string(value.Raw), `"`)))
	}
	name := cmp.Or(strings.Join(values, ", "), element.Type)
	switch {
	case element.Format == "date-time":
		name = "time"
	case p.uses[f.goType] > 1:
		name = link(f.goType.Name())
	case f.isStandard() && element.Type == "object":
		name = f.goType.Name()
	}
	if f.schema.Items != nil {
		return "list of " + name
	}
	return name
}

// defaultOf leaves out an object's default, which the rows of its fields give.
func defaultOf(f field) string {
	switch {
	case f.schema.Default != nil && f.schema.Type != "object":
		return code(strings.Trim(string(f.schema.Default.Raw), `"`))
	case f.required:
		return "required"
	default:
		return ""
	}
}

// meaning is a field's comment, without the Go name that it starts with.
func meaning(f field) string {
	text := cell(f.schema.Description)
	for _, verb := range []string{" is ", " are "} {
		if rest, has := strings.CutPrefix(text, f.goName+verb); has {
			return rest
		}
	}
	if strings.HasPrefix(text, f.goName+" of ") {
		return text
	}
	return strings.TrimPrefix(text, f.goName+" ")
}

// limits describes what the API server checks beyond the type and a text's length.
func limits(f field) string {
	var checks []string
	if f.schema.Minimum != nil {
		checks = append(checks, fmt.Sprintf("at least %g", *f.schema.Minimum))
	}
	if f.schema.Maximum != nil {
		checks = append(checks, fmt.Sprintf("at most %g", *f.schema.Maximum))
	}
	if f.schema.MaxItems != nil {
		checks = append(checks, fmt.Sprintf("at most %d", *f.schema.MaxItems))
	}
	if !f.isStandard() || f.schema.Type != "object" {
		checks = append(checks, rules(f.schema)...)
	}
	if len(checks) == 0 {
		return ""
	}
	return " *(" + strings.Join(checks, "; ") + ")*"
}

// rules returns the messages of a schema's CEL rules, each after the field that it is about.
func rules(schema apiextensionsv1.JSONSchemaProps) []string {
	var messages []string
	for _, rule := range schema.XValidations {
		message := cell(cmp.Or(rule.Message, rule.Rule))
		subject := strings.TrimPrefix(rule.FieldPath, ".")
		if subject != "" && (strings.HasPrefix(message, "must ") || strings.HasPrefix(message, "is ")) {
			message = code(subject) + " " + message
		}
		messages = append(messages, message)
	}
	return messages
}
