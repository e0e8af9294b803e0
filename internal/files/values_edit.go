package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// ValuesToEdit returns where a new value for a chart belongs: in the strongest values that are written as a map. A
// deployed chart always has some, so its own are never the answer. With an error, it still names the file if it can.
func (u *Unit) ValuesToEdit() (Origin, error) {
	wholeFile := func(name string) Origin { return Origin{Document: fieldpath.Position{File: name}} }
	for _, layer := range slices.Backward(u.Values) {
		switch {
		case layer.Syntax != helm.YAML:
			continue
		case layer.Find == nil:
			return wholeFile(layer.File), nil
		}
		if _, err := editedValues(layer, nil); err != nil {
			return wholeFile(layer.File), err
		}
		return layer.Origin, nil
	}
	if u.IsArchive() {
		return Origin{}, errors.New("the chart is an archive, and no --values file is given")
	}
	return wholeFile(filepath.Join(u.Path, "values.yaml")), nil
}

// editedLayer returns a layer as it is once the unit's files are edited.
func (u *Unit) editedLayer(layer ValuesLayer) (ValuesLayer, error) {
	text, isEdited := u.Edited[layer.File]
	switch {
	case layer.Find == nil && isEdited:
		layer.Text = text
	case layer.Find != nil && u.Edited[layer.Origin.Document.File] != nil:
		var err error
		layer.Text, err = editedValues(layer, u.Edited[layer.Origin.Document.File])
		return layer, err
	}
	return layer, nil
}

// editedValues returns the values of a deployer as they would be with another text for its file. It refuses those that
// a patch or a template has changed, since they may hide an edit.
func editedValues(layer ValuesLayer, edited []byte) ([]byte, error) {
	at := layer.Origin.Document
	if at.File == "" {
		return nil, fmt.Errorf("the values in %s are a string, and not a map", layer.File)
	}
	raw, err := readRegularFile(at.File)
	if err != nil {
		return nil, err
	}
	original := documentsIn(at.File, raw)
	index := slices.IndexFunc(original, func(document object.Span) bool { return document.Line == at.Line })
	written, isThere := valuesIn(original, index, layer.Origin.Path)
	var effective any
	_ = json.Unmarshal(layer.Text, &effective) // They are a part of the deployer's JSON.
	if !isThere || !isFilledIn(written, effective) {
		return nil, fmt.Errorf("a patch or a template changes the values in %s before they are deployed", at.File)
	}
	if edited == nil {
		return layer.Text, nil
	}
	changed, isThere := valuesIn(documentsIn(at.File, edited), index, layer.Origin.Path)
	if !isThere {
		return nil, fmt.Errorf("%s cannot be read with the edit", at.File)
	}
	return json.Marshal(keepFilledIn(changed, written, effective))
}

func documentsIn(name string, raw []byte) []object.Span {
	text, _ := object.ToText(name, raw) // What is not text has no documents.
	return slices.Collect(object.Documents(text))
}

// valuesIn returns an empty map for values that are absent, and false for a document that cannot be read.
func valuesIn(documents []object.Span, index int, path fieldpath.Path) (any, bool) {
	var content any
	if index < 0 || index >= len(documents) || object.CheckAliases("", documents[index].Text) != nil {
		return nil, false
	}
	if yaml.Unmarshal(documents[index].Text, &content) != nil {
		return nil, false
	}
	if values := path.In(content); values != nil {
		return values, true
	}
	return map[string]any{}, true
}

// isFilledIn reports whether two values differ only where the written one has a variable.
func isFilledIn(written, effective any) bool {
	switch w := written.(type) {
	case map[string]any:
		e, isMap := effective.(map[string]any)
		return isMap && maps.EqualFunc(w, e, isFilledIn)
	case []any:
		e, isList := effective.([]any)
		return isList && slices.EqualFunc(w, e, isFilledIn)
	case string:
		return w == effective || strings.Contains(w, "$") || strings.Contains(w, "{{")
	default:
		return written == effective
	}
}

// keepFilledIn returns edited values with the variables filled in as they were.
func keepFilledIn(edited, written, effective any) any {
	if reflect.DeepEqual(edited, written) {
		return effective
	}
	fields, isMap := edited.(map[string]any)
	if !isMap {
		return edited
	}
	before, _ := written.(map[string]any)
	filled, _ := effective.(map[string]any)
	for key, value := range fields {
		fields[key] = keepFilledIn(value, before[key], filled[key])
	}
	return fields
}
