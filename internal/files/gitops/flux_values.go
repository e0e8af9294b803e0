package gitops

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
)

type valuesReference struct {
	Kind, Name, ValuesKey, TargetPath string
	Optional, Literal                 bool
}

// releaseValues returns the layers in Flux's order: those of valuesFrom, the release's own, and then again those with a
// targetPath that outlast them.
func (f *Follower) releaseValues(d deployer, spec releaseSpec) ([]helm.ValuesLayer, error) {
	var layers []helm.ValuesLayer
	hasTargetPath := false
	for _, from := range spec.ValuesFrom {
		source, isFound, err := f.findData(from.Kind, d.Namespace, from.Name, from.Optional)
		if err != nil {
			return nil, err
		}
		var found entry
		if isFound {
			found, isFound, err = from.entryIn(source)
		}
		switch {
		case err != nil:
			return nil, err
		case !isFound:
		case from.TargetPath == "":
			layers = append(layers, f.textValues(source.Source.Find(found.field), found.text))
		default:
			layers = append(layers, from.singleValue(source.Source.Find(found.field), found.text))
			hasTargetPath = true
		}
	}
	own := d.inlineValues("/spec/values", spec.Values)
	if !hasTargetPath {
		return append(layers, own), nil
	}
	lasting, err := lastingValues(layers, own)
	return append(append(layers, own), lasting...), err
}

// lastingValues returns the single values that a release ends up with.
//
// Flux merges the release's own values before each single value, and again at the end. A merge shares the maps that it
// need not copy, so a single value that lands in such a map changes the release's own, and wins. Any other loses to
// them. Only the same steps on the same maps tell which.
func lastingValues(layers []helm.ValuesLayer, own helm.ValuesLayer) ([]helm.ValuesLayer, error) {
	inline, err := own.Parse()
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, layer := range layers {
		if layer.Syntax != helm.YAML {
			values = loader.MergeMaps(values, inline)
		}
		values, err = layer.MergeInto(values)
		if err != nil {
			return nil, err
		}
	}
	values = loader.MergeMaps(values, inline)
	var lasting []helm.ValuesLayer
	for _, layer := range layers {
		if layer.Syntax == helm.YAML {
			continue
		}
		again, err := layer.MergeInto(runtime.DeepCopyJSON(values))
		if err == nil && reflect.DeepEqual(again, values) {
			lasting = append(lasting, layer)
		}
	}
	return lasting, nil
}

// placeholderLine matches a value that is nothing but a variable.
var placeholderLine = regexp.MustCompile(`(?m)(?:^|: |- )["']?(\$\{\w+\})["']?\s*$`)

// entryIn returns false for an optional key that is absent.
func (r valuesReference) entryIn(source object.Object) (entry, bool, error) {
	entries, err := entriesOf(source)
	if err != nil {
		return entry{}, false, err
	}
	key := cmp.Or(r.ValuesKey, "values.yaml")
	found, hasKey := entries[key]
	placeholder := placeholderLine.FindStringSubmatch(found.text)
	switch {
	case !hasKey && !r.Optional:
		err = fmt.Errorf("%s %s has no key %s", r.Kind, r.Name, key)
	case found.isEncrypted():
		err = &object.Gap{What: r.Kind + " " + r.Name, Cause: isEncrypted}
	case placeholder != nil:
		err = fmt.Errorf("%s %s holds %s, whose value is not known", r.Kind, r.Name, placeholder[1])
	}
	return found, hasKey, err
}

// setSyntax matches what --set would not take as it is. Helm's own --set-literal allows no escaped dot in a path.
var setSyntax = regexp.MustCompile(`[\\,\[\]{}]`)

// singleValue takes a value in quotes for a string.
func (r valuesReference) singleValue(at object.Place, text string) helm.ValuesLayer {
	if r.Literal {
		return setValue(at, helm.SetString, r.TargetPath, setSyntax.ReplaceAllString(text, `\$0`))
	}
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return setValue(at, helm.SetString, r.TargetPath, strings.Trim(text, `"'`))
		}
	}
	return setValue(at, helm.Set, r.TargetPath, text)
}
