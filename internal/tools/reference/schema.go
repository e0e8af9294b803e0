package main

import (
	"cmp"
	"fmt"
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

// values are those that an enum allows, as code.
func (f field) values() []string {
	var values []string
	for _, value := range f.element().Enum {
		values = append(values, literal(value))
	}
	return values
}

func literal(value apiextensionsv1.JSON) string { return code(strings.Trim(string(value.Raw), `"`)) }
