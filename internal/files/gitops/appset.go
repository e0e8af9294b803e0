package gitops

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/object"
)

type applicationSetSpec struct {
	GoTemplate        bool
	GoTemplateOptions []string
	Generators        []fields
	Template          fields
	TemplatePatch     string
}

// fields is JSON whose strings may all be templates, or the parameters for those.
type fields = map[string]any

// applicationSet is one that is being followed.
type applicationSet struct {
	*Follower
	applicationSetSpec
}

func (f *Follower) followApplicationSet(ctx context.Context, d deployer) []Deployment {
	failed := f.newDeployment(d).failed
	spec, err := specOf[applicationSetSpec](d.json)
	if err != nil {
		return []Deployment{failed(err)}
	}
	set := applicationSet{f, spec}
	var all []Deployment
	for _, entry := range spec.Generators {
		for _, generator := range splitGenerators(entry) {
			applications, err := set.applications(ctx, generator)
			for _, text := range applications {
				name := metadataOf(text).Name
				named := &object.Deployer{Kind: "Application", Namespace: d.Namespace, Name: name, At: d.At, Parent: d.Deployer}
				generated := deployer{Deployer: named, json: text, source: d.source, root: "/spec/template"}
				all = append(all, f.followApplication(ctx, generated)...)
			}
			if err != nil {
				all = append(all, failed(err))
			}
		}
	}
	return all
}

// applications returns the JSON of those that a generator asks for, up to the first that fails.
func (s applicationSet) applications(ctx context.Context, generator fields) ([][]byte, error) {
	sets, err := s.generate(ctx, generator)
	if err != nil {
		return nil, err
	}
	var all [][]byte
	for _, parameters := range sets {
		text, err := s.application(ctx, s.templateFor(generator), parameters)
		if err != nil {
			return all, err
		}
		all = append(all, text)
	}
	return all, nil
}

// templateFor lays a generator's own template over that of the set.
func (s applicationSet) templateFor(generator fields) fields {
	for _, settings := range generator {
		settings, _ := settings.(fields)
		if own, hasOwn := settings["template"].(fields); hasOwn {
			return layOver(s.Template, withoutEmpty(own))
		}
	}
	return s.Template
}

// valuesObject is one value to Argo CD, whatever it holds.
const valuesObject = "valuesObject"

func layOver(base, own fields) fields {
	all := fields{}
	maps.Copy(all, base)
	for key, value := range own {
		all[key] = value
		if inner, isMap := value.(fields); isMap && key != valuesObject {
			below, _ := base[key].(fields)
			all[key] = layOver(below, inner)
		}
	}
	return all
}

// withoutEmpty drops the fields of an Application that Argo CD cannot tell from absent ones.
func withoutEmpty(written fields) fields {
	kept := fields{}
	for key, value := range written {
		isEmpty := false
		switch v := value.(type) {
		case fields:
			if key != valuesObject {
				inner := withoutEmpty(v)
				value, isEmpty = inner, len(inner) == 0
			}
		case []any:
			isEmpty = len(v) == 0
		default:
			isEmpty = v == nil || v == "" || v == false
		}
		if !isEmpty {
			kept[key] = value
		}
	}
	return kept
}

// application returns the JSON of one.
func (s applicationSet) application(ctx context.Context, template, parameters fields) ([]byte, error) {
	filled, err := s.fill(ctx, fields{"template": template, "patch": s.TemplatePatch}, parameters)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(filled["template"])
	patch, _ := filled["patch"].(string)
	if err != nil || strings.TrimSpace(patch) == "" {
		return text, err
	}
	text, err = applyTemplatePatch(text, []byte(patch))
	if err != nil {
		return nil, fmt.Errorf("templatePatch: %w", err)
	}
	return text, nil
}

// applyTemplatePatch merges maps and replaces lists, since no list of an Application's spec has a merge key. It may not
// change the project.
func applyTemplatePatch(application, patch []byte) ([]byte, error) {
	if err := object.CheckAliases("", patch); err != nil {
		return nil, err
	}
	patch, err := yaml.YAMLToJSON(patch)
	if err != nil || string(patch) == "null" {
		return application, err
	}
	patch, err = jsonpatch.MergePatch(patch, []byte(`{"spec": {"project": null}}`))
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(application, patch)
}

// fill returns a copy of some fields with the templates in their keys and strings filled in.
func (s applicationSet) fill(ctx context.Context, templates, parameters fields) (fields, error) {
	if !s.GoTemplate {
		filled, _ := mapStrings(templates, func(text string) string { return fillPlain(text, parameters) }).(fields)
		return filled, nil
	}
	request := &gotemplate.Request{Options: s.GoTemplateOptions}
	request.Parameters, _ = json.Marshal(parameters) // They came from JSON.
	mapStrings(templates, func(text string) string {
		request.Texts = append(request.Texts, text)
		return text
	})
	results, err := s.Fill(ctx, request)
	if err != nil {
		return nil, err
	}
	filled, _ := mapStrings(templates, func(string) string {
		next := results[0]
		results = results[1:]
		return next
	}).(fields)
	return filled, nil
}

var plainParameter = regexp.MustCompile(`\{\{(.*?)\}\}`)

// fillPlain leaves a parameter that has no value as it stands.
func fillPlain(text string, parameters fields) string {
	return plainParameter.ReplaceAllStringFunc(text, func(reference string) string {
		if value, isSet := parameters[strings.TrimSpace(reference[2:len(reference)-2])].(string); isSet {
			return value
		}
		return reference
	})
}

// mapStrings copies a value, and changes the keys and strings that hold a template, always in the same order. Like
// Argo CD it drops each field that is null, so a template cannot remove one of a chart's default values.
func mapStrings(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "{{") {
			return change(v)
		}
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = mapStrings(v[i], change)
		}
		return list
	case fields:
		copied := fields{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] == nil {
				continue
			}
			changed, _ := mapStrings(key, change).(string)
			copied[changed] = mapStrings(v[key], change)
		}
		return copied
	}
	return value
}
