package tlsprofile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// field is one value in a KubeletConfig's spec.kubeletConfig. Each entry of a map such as evictionHard is a field of
// its own, since different writers set them. A list is one value.
type field struct {
	path  []string
	value any
}

// fields are some of spec.kubeletConfig.
type fields []field

// fieldsOf returns them all, sorted.
func fieldsOf(raw *runtime.RawExtension) fields {
	var object map[string]any
	if raw == nil || utiljson.Unmarshal(raw.Raw, &object) != nil {
		return nil // The schema admits only an object.
	}
	return flatten(nil, object)
}

func flatten(path []string, object map[string]any) (all fields) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		at := append(slices.Clone(path), key)
		if nested, _ := object[key].(map[string]any); len(nested) > 0 {
			all = append(all, flatten(at, nested)...)
		} else {
			all = append(all, field{at, object[key]})
		}
	}
	return all
}

// raw is the fields as a KubeletConfig holds them, or nil for none. Equal fields give equal bytes.
func (f fields) raw() *runtime.RawExtension {
	if len(f) == 0 {
		return nil
	}
	object := map[string]any{}
	for _, one := range f {
		_ = unstructured.SetNestedField(object, one.value, one.path...) // It fails only for fields that overlap.
	}
	text, _ := json.Marshal(object) // Each value came from JSON.
	return &runtime.RawExtension{Raw: text}
}

func (f fields) equal(other fields) bool { return f.raw().String() == other.raw().String() }

func (f fields) where(keep func(field) bool) fields {
	return slices.DeleteFunc(slices.Clone(f), func(one field) bool { return !keep(one) })
}

// without leaves out whatever would collide with some other fields.
func (f fields) without(others fields) fields {
	return f.where(func(one field) bool { return !slices.ContainsFunc(others, one.overlaps) })
}

// over returns these fields, and those of a lower layer that do not collide with them.
func (f fields) over(lower fields) fields { return slices.Concat(f, lower.without(f)) }

// overlaps reports whether two fields are one, or one is inside the other. The Machine Config Operator reads keys in
// any letter case.
func (f field) overlaps(other field) bool {
	shared := min(len(f.path), len(other.path))
	return slices.EqualFunc(f.path[:shared], other.path[:shared], strings.EqualFold)
}

func (f field) name() string { return strings.Join(f.path, ".") }

// rawTLSKeys would overrule any profile, so they are neither carried nor kept.
var rawTLSKeys = fields{{path: []string{"tlsMinVersion"}}, {path: []string{"tlsCipherSuites"}}}

// groupFields is how groups reach a kubelet: the Machine Config Operator maps none from a profile.
func groupFields(s Settings) fields {
	if len(s.CurvePreferences) == 0 {
		return nil
	}
	text, _ := json.Marshal(Settings{CurvePreferences: s.CurvePreferences}) // These are numbers.
	return fieldsOf(&runtime.RawExtension{Raw: text})
}

// otherSettings is spec.kubeletConfig without the raw TLS keys.
func (k config) otherSettings() fields { return fieldsOf(k.Spec.KubeletConfig).without(rawTLSKeys) }
