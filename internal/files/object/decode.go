package object

import (
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Content returns a copy of the object for a reader that does not know its type. Of a repeated key, the last counts.
func (o Object) Content() (*unstructured.Unstructured, error) {
	content := &unstructured.Unstructured{}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(o.value.json, &content.Object); err != nil {
		return nil, o.Errorf("", "%v", err)
	}
	content.SetAPIVersion(o.APIVersion)
	content.SetKind(o.Kind)
	return content, nil
}

// hugeNumber matches what may be a quantity that would take Kubernetes's parser minutes, such as 1e-99999999.
var hugeNumber = regexp.MustCompile(`[\d.][eE][-+]?\d{4,}(\s|\\.)*["},\]]|\d{200}`)

// Decode fills a Go value as the API server would. The fields that it does not know, which may be typing mistakes or
// just newer than posture, come back as paths for Errorf. A repeated field is an error.
func (o Object) Decode(into any) (unknown []string, err error) {
	if len(o.value.repeats) > 0 {
		path := o.value.repeats[0].Path
		return nil, o.Invalid(path, path.String()+" is repeated: remove one")
	}
	if err := o.checkNumbers(into); err != nil {
		return nil, err
	}
	complaints, err := strictjson.UnmarshalStrict(o.value.json, into)
	if err != nil {
		return nil, o.decodingError(into, err)
	}
	for _, complaint := range complaints {
		field, ok := errors.AsType[strictjson.FieldError](complaint)
		if !ok {
			return nil, o.Errorf("", "%v", complaint)
		}
		if field.Error() == fmt.Sprintf("duplicate field %q", field.FieldPath()) {
			return nil, o.Errorf(field.FieldPath(), "%s is repeated: remove one", field.FieldPath())
		}
		unknown = append(unknown, field.FieldPath())
	}
	return unknown, nil
}

// Fits fills a Go value, and reports whether the object has its shape.
func (o Object) Fits(into any) bool {
	return o.checkNumbers(into) == nil && strictjson.UnmarshalCaseSensitivePreserveInts(o.value.json, into) == nil
}

func (o Object) checkNumbers(into any) error {
	if !hugeNumber.Match(o.value.json) {
		return nil
	}
	// Of a repeated key, decoding would see every value, and the check only the last.
	repeats, err := o.Repeats()
	if err != nil || len(repeats) > 0 {
		return o.Errorf("", "it repeats a key: remove one")
	}
	return o.decodingError(into, nil)
}

// decodingError names the first field that does not fit. With none, it restates the decoder's error, which may be nil.
func (o Object) decodingError(into any, decoding error) error {
	content, err := o.Content()
	if err != nil {
		return err
	}
	for _, fault := range fieldpath.Check(content.Object, into, "") {
		if !fault.Unknown {
			return o.Invalid(fault.Path, fault.String())
		}
	}
	if decoding != nil {
		return o.Errorf("", "%v", decoding)
	}
	return nil
}

// Repeats returns the keys that are repeated in the object's text.
func (o Object) Repeats() ([]Repeat, error) {
	if !o.value.isJSON {
		return o.value.repeats, nil
	}
	complaints, err := strictjson.UnmarshalStrict(o.value.json, new(any), strictjson.DisallowDuplicateFields)
	if err != nil || len(complaints) == 0 {
		return nil, nil //nolint:nilerr // Whoever decodes the object reports that.
	}
	repeats, err := FindRepeats(o.value.document.Span, o.value.document.Top().Value)
	if err == nil && len(repeats) == 0 {
		err = o.Errorf("", "%v: remove one", complaints[0])
	}
	return repeats, err
}
