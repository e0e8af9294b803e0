// Package object turns text into Kubernetes objects that know where a person would edit each of their fields.
package object

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Object is one object of the input, not yet decoded.
type Object struct {
	metav1.TypeMeta

	Namespace, Name string
	Source          *Source

	value    value
	hasItems bool
}

var kindPattern = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

// opening is the first byte of a field's JSON, which tells its type without copying the rest.
type opening byte

func (o *opening) UnmarshalJSON(text []byte) error {
	*o = opening(text[0])
	return nil
}

type head struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Items      opening `json:"items"`
	Metadata   struct {
		Namespace    string `json:"namespace"`
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
	} `json:"metadata"`
}

// newObject reads a value's type and name. The items of a PodList and the like inherit their type.
func (p *parser) newObject(v value, inherited metav1.TypeMeta) (Object, error) {
	object := Object{value: v, Source: &Source{Unit: p.Unit, origins: p.originsOf(v)}}
	if v.json[0] != '{' {
		return object, stray{object, "this is not a Kubernetes object: expected apiVersion, kind and so on"}
	}
	var h head
	repeated, err := strictjson.UnmarshalStrict(v.json, &h, strictjson.DisallowDuplicateFields)
	object.APIVersion = strings.TrimSpace(cmp.Or(h.APIVersion, inherited.APIVersion))
	object.Kind = strings.TrimSpace(cmp.Or(h.Kind, inherited.Kind))
	object.Namespace = h.Metadata.Namespace
	object.Name = cmp.Or(h.Metadata.Name, h.Metadata.GenerateName)
	object.hasItems = h.Items != 0
	isRepeated := func(key string) bool {
		return slices.ContainsFunc(v.repeats, func(r Repeat) bool { return r.Path == fieldpath.New(key) }) ||
			slices.ContainsFunc(repeated, func(err error) bool { return strings.HasSuffix(err.Error(), ` "`+key+`"`) })
	}
	switch {
	case (err != nil || object.Kind == "" || object.APIVersion == "") && !object.isList() && !hasShapeOfObject(v.json):
		return object, stray{object, object.missingField()}
	case len(v.json) > maxObjectBytes && !object.isList():
		return object, errObjectTooLarge(v.document.Span)
	case err != nil:
		return object, object.decodingError(&h, err)
	case object.Kind == "", object.APIVersion == "" && !object.isList():
		return object, object.Errorf("", "%s", object.missingField())
	case !kindPattern.MatchString(object.Kind):
		unnamed := Object{Source: object.Source}
		return object, unnamed.Errorf("kind", "%.60q is no kind: a kind holds only letters and digits", object.Kind)
	case object.isList() && h.Items != '[' && h.Items != 'n':
		return object, object.Errorf("items", "items: expected a list")
	}
	keys := []string{"apiVersion", "kind", "items"}
	if slices.ContainsFunc(keys, isRepeated) {
		key := keys[slices.IndexFunc(keys, isRepeated)]
		return object, object.Errorf(key, "%s is repeated: remove one", key)
	}
	return object, nil
}

func (o Object) missingField() string {
	if o.Kind == "" {
		return "the object has no kind"
	}
	return "it has no apiVersion"
}

// hasShapeOfObject tells a damaged object from the settings of some other program.
func hasShapeOfObject(text []byte) bool {
	var keys struct {
		APIVersion opening `json:"apiVersion"`
		Kind       opening `json:"kind"`
		Metadata   opening `json:"metadata"`
		Spec       opening `json:"spec"`
	}
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(text, &keys) // An opening takes any value.
	count := 0
	for _, key := range []opening{keys.APIVersion, keys.Kind, keys.Metadata, keys.Spec} {
		if key != 0 {
			count++
		}
	}
	return count >= 2
}

func (o Object) isList() bool { return o.hasItems && strings.HasSuffix(o.Kind, "List") }

func (o Object) itemType() metav1.TypeMeta {
	if o.Kind == "List" {
		return metav1.TypeMeta{}
	}
	return metav1.TypeMeta{APIVersion: o.APIVersion, Kind: strings.TrimSuffix(o.Kind, "List")}
}

// Type is the kind in lower case with its group, such as "pod" or "deployment.apps".
func (o Object) Type() string { return strings.ToLower(o.GroupVersionKind().GroupKind().String()) }

// File is the name of the object's file. For an object that was rendered, it is that of its chart or kustomization.
func (o Object) File() string { return o.Source.Unit.Location() }

// Written is where the object is in the text that was parsed.
func (o Object) Written() Written { return Written{o.value.document, o.value.path} }

// Locator finds the object's fields in the files.
func (o Object) Locator() fieldpath.Locator { return o.Source }

// JSON is the object as it would be applied. It must not be changed.
func (o Object) JSON() []byte { return o.value.json }

// NotJudged says that a field of the object, or with no field all of it, has no answer.
func (o Object) NotJudged(field fieldpath.Path, reason string) NotJudged {
	n := NotJudgedAt(o.Source.Locate(field), reason)
	n.Kind, n.Name = o.Kind, o.Name
	n.Deployment = o.Source.Deployed()
	return n
}

// Errorf returns an error that starts with the file, the line of a field such as "spec.containers[0].name", and the
// object. With no field, the line is the object's first.
func (o Object) Errorf(field, format string, args ...any) error {
	steps := strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	return o.Invalid(fieldpath.New(steps...), fmt.Sprintf(format, args...))
}

// Invalid is Errorf for a field whose path is at hand.
func (o Object) Invalid(field fieldpath.Path, reason string) error {
	return invalid{NotJudged: o.NotJudged(field, reason)}
}
