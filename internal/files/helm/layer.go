package helm

import (
	"bytes"
	"cmp"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/posture-operator/posture/internal/files/object"
)

// ValuesLayer is some values as a person wrote them.
type ValuesLayer struct {
	// File is where they are, as answers name it. It is empty for those of a flag.
	File string
	Text []byte
	// Syntax is that of the text.
	Syntax Syntax
	// Find is set if the values are only a part of their file, as those of a HelmRelease are. It returns the place of a
	// value, or of its nearest parent.
	Find func(path []string) object.Place `json:"-"`
	// Origins are where such a part is written as a map: in its object, and then in the patches to that.
	Origins []object.Origin
}

// Syntax is a way to write values.
type Syntax int

// YAML is the syntax of a values file. The others are those of Helm's --set and --set-string.
const (
	YAML Syntax = iota
	Set
	SetString
)

// Parse returns the values. An error starts with the file's name.
func (l ValuesLayer) Parse() (map[string]any, error) { return l.MergeInto(map[string]any{}) }

// MergeInto returns some values with the layer's on top. It may change those that it is given.
func (l ValuesLayer) MergeInto(values map[string]any) (map[string]any, error) {
	if l.Syntax != YAML {
		parsers := map[Syntax]func(string, map[string]any) error{Set: strvals.ParseInto, SetString: strvals.ParseIntoString}
		return values, parsers[l.Syntax](string(l.Text), values)
	}
	text, err := object.ToText(l.File, l.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.File, err)
	}
	if err := object.CheckAliases(l.File, l.Text); err != nil {
		return nil, err
	}
	more, err := loader.LoadValues(bytes.NewReader(text.Text))
	if err != nil {
		return nil, cmp.Or(object.FindSyntaxError(l.File, l.Text), fmt.Errorf("%s: %w", l.File, err))
	}
	return loader.MergeMaps(values, more), nil
}

// Merge returns the values of some layers, of which the last wins.
func Merge(layers []ValuesLayer) (map[string]any, error) {
	values := map[string]any{}
	for _, layer := range layers {
		var err error
		values, err = layer.MergeInto(values)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
