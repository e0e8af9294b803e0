package object

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// openShiftTemplate is what `oc process` reads of a Template.
type openShiftTemplate struct {
	Objects    []any             `json:"objects"`
	Labels     map[string]string `json:"labels"`
	Parameters []struct {
		Name     string `json:"name"`
		Value    any    `json:"value"`
		Generate string `json:"generate"`
		Required bool   `json:"required"`
	} `json:"parameters"`
}

var (
	// ${NAME} stands for a parameter's text, and ${{NAME}} for that text read as JSON.
	textParameter = regexp.MustCompile(`\$\{([a-zA-Z0-9_]+)\}`)
	jsonParameter = regexp.MustCompile(`^\$\{\{([a-zA-Z0-9_]+)\}\}$`)
	anyParameter  = regexp.MustCompile(`\$\{\{?([a-zA-Z0-9_]+)\}`)
)

func (o Object) isTemplate() bool {
	return o.Type() == "template.template.openshift.io" || o.Type() == "template"
}

// parameters are a Template's defaults. One that is generated, or required and empty, is left out: it stays a
// placeholder, and so is not judged where it decides the answer.
type parameters map[string]string

// template yields the objects of an OpenShift Template, as `oc process` makes them with no parameter given.
func (p *parser) template(outer Object) {
	var template openShiftTemplate
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(outer.value.json, &template); err != nil {
		p.emit(Object{}, outer.decodingError(&template, err))
		return
	}
	defaults := parameters{}
	for _, parameter := range template.Parameters {
		if parameter.Value != nil && parameter.Value != "" {
			defaults[parameter.Name] = fmt.Sprint(parameter.Value)
		} else if parameter.Generate == "" && !parameter.Required {
			defaults[parameter.Name] = ""
		}
	}
	repeats, err := outer.Repeats()
	if err == nil {
		err = p.checkTemplate(outer, template, defaults, repeats)
	}
	if err != nil {
		p.emit(Object{}, err)
		return
	}
	for i, content := range template.Objects {
		at := fieldpath.New("objects").Index(i)
		inner := parser{
			Reader: Reader{
				Unit: p.Unit, WithoutKind: p.WithoutKind,
				Origins: func(text Written) Origins { return inside{outer.Source.origins, at + text.Path} },
			},
			aliases: p.aliases,
			yield: func(object Object, err error) bool {
				if err == nil {
					object.Source.InTemplate = true
				}
				p.emit(object, err)
				return !p.isStopped
			},
		}
		text, _ := json.Marshal(defaults.process(content, template.Labels)) // All of it came from JSON.
		filled := value{
			json:     text,
			document: outer.value.document,
			repeats:  repeatsBelow(repeats, at),
			depth:    outer.value.depth + 1,
		}
		inner.walk(filled, metav1.TypeMeta{})
		p.aliases = inner.aliases
	}
}

func (p *parser) checkTemplate(outer Object, template openShiftTemplate, defaults parameters, repeats []Repeat) error {
	for _, r := range repeats {
		steps := r.Path.Steps()
		isDecisive := slices.Contains([]string{"parameters", "name", "value"}, steps[len(steps)-1])
		if r.Path == "/objects" || steps[0] == "parameters" && isDecisive {
			return outer.NotJudged(r.Path, r.reason())
		}
	}
	grownBy := func(text []byte) int {
		size := len(text)
		for _, reference := range anyParameter.FindAllSubmatch(text, -1) {
			size += len(defaults[string(reference[1])])
		}
		return size
	}
	labels, _ := json.Marshal(template.Labels)
	if !p.aliases.allows(len(outer.value.json), grownBy(outer.value.json)+len(template.Objects)*grownBy(labels)) {
		return outer.Errorf("parameters", "its parameters expand to more than the limit of %d MiB", maxExpansion>>20)
	}
	return nil
}

func (p parameters) process(content any, labels map[string]string) any {
	fields, ok := content.(map[string]any)
	if !ok {
		return content
	}
	// A namespace is kept only if a parameter gives it.
	object := unstructured.Unstructured{Object: fields}
	if !textParameter.MatchString(object.GetNamespace()) {
		object.SetNamespace("")
	}
	for key, label := range labels {
		// Malformed metadata is reported later.
		_ = unstructured.SetNestedField(fields, label, "metadata", "labels", key)
	}
	return p.fill(fields)
}

func (p parameters) fill(content any) any {
	switch v := content.(type) {
	case []any:
		for i := range v {
			v[i] = p.fill(v[i])
		}
	case map[string]any:
		filled := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			filled[p.fillText(key)] = p.fill(v[key])
		}
		return filled
	case string:
		reference := jsonParameter.FindStringSubmatch(v)
		if reference != nil {
			if text, isKnown := p[reference[1]]; isKnown {
				var parsed any
				if strictjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &parsed) != nil {
					return text
				}
				return parsed
			}
		}
		return p.fillText(v)
	}
	return content
}

func (p parameters) fillText(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return textParameter.ReplaceAllStringFunc(text, func(reference string) string {
		if filled, isKnown := p[reference[2:len(reference)-1]]; isKnown {
			return filled
		}
		return reference
	})
}
