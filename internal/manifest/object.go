package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/fieldpath"
)

// Object is one object of a file, not yet decoded.
type Object struct {
	metav1.TypeMeta

	Namespace, Name string

	value  value
	isList bool
}

var kindPattern = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

// opening is the first byte of a field's JSON, which tells its type without copying the rest.
type opening byte

func (o *opening) UnmarshalJSON(text []byte) error {
	*o = opening(text[0])
	return nil
}

// newObject reads a value's type and name. The items of a PodList and the like inherit their type.
func newObject(v value, inherited metav1.TypeMeta) (Object, error) {
	object := Object{value: v}
	if v.json[0] != '{' {
		return object, v.errorf(nil, nil, "this is not a Kubernetes object: expected apiVersion, kind and so on")
	}
	var head struct {
		APIVersion string  `json:"apiVersion"`
		Kind       string  `json:"kind"`
		Items      opening `json:"items"`
		Metadata   struct {
			Namespace    string `json:"namespace"`
			Name         string `json:"name"`
			GenerateName string `json:"generateName"`
		} `json:"metadata"`
	}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(v.json, &head); err != nil {
		return object, object.decodingError(err)
	}
	object.APIVersion = strings.TrimSpace(cmp.Or(head.APIVersion, inherited.APIVersion))
	object.Kind = strings.TrimSpace(cmp.Or(head.Kind, inherited.Kind))
	object.Namespace, object.Name = head.Metadata.Namespace, cmp.Or(head.Metadata.Name, head.Metadata.GenerateName)
	object.isList = head.Items != 0 && strings.HasSuffix(object.Kind, "List")
	switch {
	case object.Kind == "":
		return object, v.errorf(nil, nil, "the object has no kind (if this is part of a chart or a kustomization, render that first)")
	case !kindPattern.MatchString(object.Kind):
		return object, v.errorf([]string{"kind"}, nil, "%q is no kind: a kind holds only letters and digits", object.Kind)
	case object.isList && head.Items != '[' && head.Items != 'n':
		return object, object.Errorf("items", "items: expected a list")
	case object.APIVersion == "" && !object.isList:
		return object, object.Errorf("", "it has no apiVersion")
	}
	return object, nil
}

func (o Object) itemType() metav1.TypeMeta {
	if o.Kind == "List" {
		return metav1.TypeMeta{}
	}
	return metav1.TypeMeta{APIVersion: o.APIVersion, Kind: strings.TrimSuffix(o.Kind, "List")}
}

// Type is the kind in lower case with its group, such as "pod" or "deployment.apps".
func (o Object) Type() string { return strings.ToLower(o.GroupVersionKind().GroupKind().String()) }

// File is the name of the object's file.
func (o Object) File() string { return o.value.source.file }

// Locator finds the object's fields in its file.
func (o Object) Locator() fieldpath.Locator {
	return &value{source: o.value.source, path: o.value.path}
}

// Decode fills a Go value as the API server would. The fields that it does not know, which may be typing mistakes or
// just newer than posture, come back as paths for Errorf. A repeated field is an error.
func (o Object) Decode(into any) (unknown []string, err error) {
	complaints, err := strictjson.UnmarshalStrict(o.value.json, into)
	if err != nil {
		return nil, o.decodingError(err)
	}
	for _, complaint := range complaints {
		field, ok := errors.AsType[strictjson.FieldError](complaint)
		if !ok {
			return nil, o.Errorf("", "%v", complaint)
		}
		if strings.HasPrefix(field.Error(), "duplicate") {
			return nil, o.Errorf(field.FieldPath(), "%s is repeated: remove one", field.FieldPath())
		}
		unknown = append(unknown, field.FieldPath())
	}
	return unknown, nil
}

// Fits fills a Go value, and reports whether the object has its shape.
func (o Object) Fits(into any) bool {
	return strictjson.UnmarshalCaseSensitivePreserveInts(o.value.json, into) == nil
}

// Errorf returns an error that starts with the file, the line of a field such as "spec.containers[0].name", and the
// object. With no field, the line is the object's first.
func (o Object) Errorf(field, format string, args ...any) error {
	return o.errorAt(field, nil, fmt.Sprintf(format, args...))
}

func (o Object) errorAt(field string, fits func(*yamlv3.Node) bool, message string) error {
	if subject := strings.TrimSpace(o.Kind + " " + o.Name); subject != "" {
		message = subject + ": " + message
	}
	steps := strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	return o.value.errorf(steps, fits, "%s", message)
}

// decodingError words a mismatch of types for someone who writes YAML rather than Go.
func (o Object) decodingError(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return o.Errorf("", "%v", err)
	}
	found, _, _ := strings.Cut(mismatch.Value, " ")
	sort := map[string]struct{ words, tags string }{
		"string": {"a string", "!!str"}, "number": {"a number", "!!int !!float"}, "bool": {"true or false", "!!bool"},
		"array": {"a list", "!!seq"}, "object": {"a map", "!!map"},
	}[found]
	message := fmt.Sprintf("%s: expected %s, found %s", fieldNames(mismatch.Field), describeType(mismatch.Type), cmp.Or(sort.words, found))
	return o.errorAt(mismatch.Field, func(node *yamlv3.Node) bool { return strings.Contains(sort.tags, node.ShortTag()) }, message)
}

// fieldNames drops the names of embedded Go types from a path.
func fieldNames(path string) string {
	var names []string
	for name := range strings.SplitSeq(path, ".") {
		if name != "" && (name[0] < 'A' || name[0] > 'Z') {
			names = append(names, name)
		}
	}
	return strings.Join(names, ".")
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string (put it in quotes)"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a map"
	default:
		return "a whole number"
	}
}
