package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const apiPreface = "# API reference\n\n" +
	"All kinds are cluster-scoped, in `%s`. A field is a string, or an object with the fields below it,\n" +
	"unless it says otherwise. `[]` marks a list. `kubectl explain` describes the inner fields of status, and\n" +
	"[the CRDs](../%s) hold every validation rule.\n"

// apiPage describes a type that several fields have once, and spells every other out under its field.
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
	fmt.Fprintf(page, apiPreface, v1alpha1.GroupVersion, dir)
	for _, k := range kinds {
		page.count(k.root)
	}
	for _, k := range kinds {
		page.writeKind(k)
	}
	fmt.Fprint(page, "\n## Shared types\n")
	for _, name := range slices.Sorted(maps.Keys(page.shared)) {
		page.writeShared(name, page.shared[name])
	}
	return page.String(), nil
}

// count looks inside each type once, so that a type which only a shared one uses is not taken for shared.
func (p *apiPage) count(object field) {
	for _, child := range object.children() {
		if len(child.children()) == 0 && len(child.values()) == 0 {
			continue
		}
		p.uses[child.goType]++
		if p.isShared(child) {
			p.shared[child.goType.Name()] = child
		} else {
			p.count(child)
		}
	}
}

// isShared is false for plain strings, whose enums have nothing in common.
func (p *apiPage) isShared(f field) bool { return p.uses[f.goType] > 1 && f.goType.PkgPath() != "" }

func (p *apiPage) writeKind(k kind) {
	fmt.Fprintf(p, "\n## %s\n\nShort name: %s.\n", k.names.Kind, code(strings.Join(k.names.ShortNames, ", ")))
	for _, part := range k.root.children() {
		if part.name == "spec" || part.name == "status" {
			fmt.Fprintf(p, "\n### %s %s\n\n", k.names.Kind, part.name)
			p.writeFields("", part)
		}
	}
}

func (p *apiPage) writeShared(name string, f field) {
	fmt.Fprintf(p, "\n### %s\n\n", name)
	if len(f.values()) > 0 {
		fmt.Fprintf(p, "%s.\n", strings.Join(f.values(), ", "))
	}
	p.writeFields("", f)
}

func (p *apiPage) writeFields(indent string, object field) {
	for _, f := range object.children() {
		fmt.Fprintf(p, "%s- %s%s: %s%s\n", indent, nameOf(f), p.traits(f), meaning(f), p.innerStatus(f))
		if !f.inStatus && !p.isShared(f) {
			p.writeFields(indent+"  ", f)
		}
	}
}

func nameOf(f field) string {
	if f.schema.Items != nil {
		return code(f.name + "[]")
	}
	return code(f.name)
}

// innerStatus names the fields of an object in status. Those of records are the operator's own, and nothing to rely on.
func (p *apiPage) innerStatus(object field) string {
	if !object.inStatus || p.isShared(object) || object.name == "records" || len(object.children()) == 0 {
		return ""
	}
	var names []string
	for _, f := range object.children() {
		name := nameOf(f)
		if p.isShared(f) {
			name += p.traits(f)
		}
		names = append(names, name)
	}
	return " Fields: " + strings.Join(names, ", ") + "."
}

// traits are a field's type, default and bounds, in parentheses. An object's default is left to its fields.
func (p *apiPage) traits(f field) string {
	var traits []string
	if name := p.typeOf(f); name != "" {
		traits = append(traits, name)
	}
	switch {
	case f.inStatus:
	case f.schema.Default != nil && f.schema.Type != "object":
		traits = append(traits, "default "+literal(*f.schema.Default))
	case f.required:
		traits = append(traits, "required")
	}
	if f.schema.Maximum != nil {
		traits = append(traits, fmt.Sprintf("at most %g", *f.schema.Maximum))
	}
	if f.schema.MaxItems != nil && !f.inStatus && len(f.values()) == 0 {
		traits = append(traits, fmt.Sprintf("at most %d", *f.schema.MaxItems))
	}
	if len(traits) == 0 {
		return ""
	}
	return " (" + strings.Join(traits, "; ") + ")"
}

// typeOf is empty for a string, for an object whose fields follow, and for an enum whose meaning names every value.
func (p *apiPage) typeOf(f field) string {
	element := f.element()
	isUnnamed := func(value string) bool { return !strings.Contains(f.schema.Description, strings.Trim(value, "`")) }
	switch {
	case p.isShared(f):
		return link(f.goType.Name())
	case slices.ContainsFunc(f.values(), isUnnamed):
		return strings.Join(f.values(), ", ")
	case element.Format == "date-time":
		return "time"
	case f.isStandard() && element.Type == "object":
		return f.goType.Name()
	case element.Type == "string", element.Type == "object":
		return ""
	default:
		return element.Type
	}
}

// meaning is a field's comment, without the Go name that it starts with.
func meaning(f field) string {
	text := prose(f.schema.Description)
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
