package fix

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// ChartTemplate is the text of one of a chart's templates.
type ChartTemplate struct {
	Text string
	// Values is where the template's .Values is among those of the outermost chart.
	Values fieldpath.Path
}

var (
	aboutContext = regexp.MustCompile(`(?i)security_?context|seccomp|capabilities`)
	contextWords = regexp.MustCompile(`[sS]ecurityContext`)
	settingWords = regexp.MustCompile(`runAs(NonRoot|User|Group)|seccompProfile|allowPrivilegeEscalation|drop:|add:`)
	// valueReference matches .Values.a.b, and contextField the end of a reference such as $app.podSecurityContext.
	valueReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
	contextField   = regexp.MustCompile(`\.(\w*[sS]ecurityContext\w*)`)
)

// nearLines is how far from a field's name a template's reference to a value may be, and still be likely to fill it.
const nearLines = 2

// ValuesToProbe lists the maps among a chart's values that might end up in a security context, whether they are set or
// only referred to. Nothing is concluded from this: rendering with markers shows which of them do. The unlikely ones
// are for when the likely ones are not enough.
func ValuesToProbe(values map[string]any, templates []ChartTemplate) (likely, unlikely []fieldpath.Path) {
	found, fieldNames := map[fieldpath.Path]bool{}, map[string]bool{}
	for _, template := range templates {
		for _, path := range referencesNear(template, contextWords) {
			if canHoldFields(values, path) {
				found[path] = true
			}
		}
		for _, match := range contextField.FindAllStringSubmatch(template.Text, -1) {
			fieldNames[match[1]] = true
		}
	}
	eachMap(values, "", func(path fieldpath.Path, fields map[string]any) {
		_, hasImage := fields["image"]
		hasSetting := slices.ContainsFunc(Settings(), func(s Setting) bool {
			return fields[fieldpath.Path(s).Steps()[0]] != nil
		})
		if path != "" && (hasSetting || aboutContext.MatchString(string(path))) {
			found[path] = true
		} else if len(fields) == 0 && !found[path] {
			unlikely = append(unlikely, path)
		}
		// What has an image is a container, or has one. Its template may read a field that the defaults leave out.
		for name := range fieldNames {
			if hasImage && fields[name] == nil {
				found[path.Child(name)] = true
			}
		}
		if hasImage && fields["name"] != nil && fields["securityContext"] == nil {
			found[path.Child("securityContext")] = true
		}
	})
	return slices.Sorted(maps.Keys(found)), unlikely
}

// FieldsToProbe lists the values that a template might copy into a single field: those that it refers to near a
// setting's name, and those that have a setting's place in one of some maps.
func FieldsToProbe(
	values map[string]any, templates []ChartTemplate, contexts []fieldpath.Path,
) (referred, inContexts []fieldpath.Path) {
	for _, template := range templates {
		referred = append(referred, referencesNear(template, settingWords)...)
	}
	for _, context := range contexts {
		for _, setting := range Settings() {
			inContexts = append(inContexts, context+fieldpath.Path(setting))
		}
	}
	return openFields(values, referred), openFields(values, inContexts)
}

// openFields keeps the values that are unset or lists. Any other was chosen by someone.
func openFields(values map[string]any, paths []fieldpath.Path) []fieldpath.Path {
	slices.Sort(paths)
	paths = slices.Compact(paths)
	var fields []fieldpath.Path
	for i, path := range paths {
		value, _, notInMaps := unstructured.NestedFieldNoCopy(values, path.Steps()...)
		_, isList := value.([]any)
		holdsAnother := i+1 < len(paths) && path.Holds(paths[i+1])
		if notInMaps == nil && !holdsAnother && (value == nil || value == "" || isList) {
			fields = append(fields, path)
		}
	}
	return fields
}

func referencesNear(template ChartTemplate, words *regexp.Regexp) []fieldpath.Path {
	var paths []fieldpath.Path
	lines := strings.Split(template.Text, "\n")
	for i, line := range lines {
		if !words.MatchString(line) {
			continue
		}
		near := strings.Join(lines[max(i-nearLines, 0):min(i+nearLines+1, len(lines))], "\n")
		for _, match := range valueReference.FindAllStringSubmatch(near, -1) {
			paths = append(paths, template.Values.Child(strings.Split(match[1][1:], ".")...))
		}
	}
	return paths
}

// canHoldFields is true for a map, and for what is not set unless its name says that it is a single value.
func canHoldFields(values map[string]any, path fieldpath.Path) bool {
	for _, step := range path.Steps() {
		if values[step] == nil {
			last := path[len(path.Parent()):]
			return aboutContext.MatchString(string(last)) || !aboutContext.MatchString(string(path))
		}
		var isMap bool
		values, isMap = values[step].(map[string]any)
		if !isMap {
			return false
		}
	}
	return true
}

// eachMap visits the maps in a value in order, and the nulls that could become maps.
func eachMap(value any, at fieldpath.Path, visit func(fieldpath.Path, map[string]any)) {
	switch value := value.(type) {
	case nil:
		last := string(at[len(at.Parent()):])
		if aboutContext.MatchString(last) || !aboutContext.MatchString(string(at)) {
			visit(at, nil)
		}
	case map[string]any:
		visit(at, value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			eachMap(value[key], at.Child(key), visit)
		}
	case []any:
		for i, element := range value {
			eachMap(element, at.Index(i), visit)
		}
	}
}
