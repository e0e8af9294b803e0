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

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"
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
		parts, err := writtenValues(layer)
		if err != nil {
			return wholeFile(layer.File), err
		}
		return parts[len(parts)-1].Origin, nil
	}
	if u.IsArchive() {
		return Origin{}, errors.New("the chart is an archive, and no --values file is given")
	}
	return wholeFile(filepath.Join(u.Path, "values.yaml")), nil
}

// editedLayer returns a layer as it is once the unit's files are edited.
func (u *Unit) editedLayer(layer ValuesLayer) (ValuesLayer, error) {
	if text, isEdited := u.Edited[layer.File]; isEdited && layer.Find == nil {
		layer.Text = text
	}
	if !u.editsOneOf(layer.Origins) {
		return layer, nil
	}
	parts := readParts(layer.Origins)
	edited, err := u.editedParts(parts)
	if err != nil || reflect.DeepEqual(parts, edited) {
		return layer, err
	}
	if _, err := writtenValues(layer); err != nil {
		return layer, err
	}
	layer.Text, err = json.Marshal(keepFilledIn(mergeParts(edited), mergeParts(parts), decoded(layer.Text)))
	return layer, err
}

func (u *Unit) editsOneOf(origins []Origin) bool {
	return slices.ContainsFunc(origins, func(o Origin) bool { return u.Edited[o.Document.File] != nil })
}

// writtenPart is a field in a deployer, or in a merge patch to it.
type writtenPart struct {
	Origin

	// index is that of its document in its file. Unlike the line, an edit leaves it the same.
	index int
	value any
}

// readParts returns those that are documents of a file, whether they have the field or not. The strongest is last.
func readParts(origins []Origin) []writtenPart {
	var parts []writtenPart
	for _, origin := range origins {
		raw, _ := readRegularFile(origin.Document.File) // What cannot be read has no documents.
		documents := documentsIn(raw)
		index := slices.IndexFunc(documents, func(d object.Span) bool { return d.Line == origin.Document.Line })
		if content, isRead := documentAt(documents, index); isRead {
			parts = append(parts, writtenPart{origin, index, origin.Path.In(content)})
		}
	}
	return parts
}

func (u *Unit) editedParts(parts []writtenPart) ([]writtenPart, error) {
	parts = slices.Clone(parts)
	for i, part := range parts {
		text, isEdited := u.Edited[part.Document.File]
		if !isEdited {
			continue
		}
		content, isRead := documentAt(documentsIn(text), part.index)
		if !isRead {
			return nil, fmt.Errorf("%s cannot be read with the edit", part.Document.File)
		}
		parts[i].value = part.Path.In(content)
	}
	return parts, nil
}

// writtenValues returns the parts that make up a layer. It refuses values that something else has changed, since that
// may hide an edit.
func writtenValues(layer ValuesLayer) ([]writtenPart, error) {
	parts := slices.DeleteFunc(readParts(layer.Origins), func(part writtenPart) bool {
		_, hasValues := part.value.(map[string]any)
		return !hasValues && part.Origin != layer.Origins[0]
	})
	switch {
	case len(layer.Origins) == 0:
		return nil, fmt.Errorf("the values in %s are a string, and not a map", layer.File)
	case len(parts) == 0 || !isFilledIn(mergeParts(parts), decoded(layer.Text)):
		return nil, fmt.Errorf("a patch or a template changes the values in %s before they are deployed", layer.File)
	default:
		return parts, nil
	}
}

// decoded takes a part of a deployer's JSON, and is nil for none.
func decoded(text []byte) any {
	var value any
	_ = json.Unmarshal(text, &value)
	return value
}

func mergeParts(parts []writtenPart) map[string]any {
	merged := map[string]any{}
	for _, part := range parts {
		values, _ := part.value.(map[string]any)
		merged = loader.MergeMaps(merged, runtime.DeepCopyJSON(values))
	}
	return merged
}

func documentsIn(raw []byte) []object.Span {
	text, _ := object.ToText("", raw) // What is not text has no documents.
	return slices.Collect(object.Documents(text))
}

func documentAt(documents []object.Span, index int) (content any, isRead bool) {
	if index < 0 || index >= len(documents) || object.CheckAliases("", documents[index].Text) != nil {
		return nil, false
	}
	err := yaml.Unmarshal(documents[index].Text, &content)
	return content, err == nil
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
