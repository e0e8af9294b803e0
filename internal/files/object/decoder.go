package object

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// maxWarnings bounds both the noise and the work of finding lines, for a dump of a cluster that is newer than posture.
const maxWarnings = 20

// Decoder decodes objects, and keeps warnings about their blemishes.
type Decoder struct {
	// seen holds what has been warned of.
	seen     []string
	warnings []string
}

// Warn keeps a warning about a field, unless one with the same message is there already.
func (d *Decoder) Warn(object Object, field fieldpath.Path, message string) {
	d.warn(message, func() error { return object.NotJudged(field, message) })
}

func (d *Decoder) warn(key string, warning func() error) {
	if len(d.seen) > maxWarnings || slices.Contains(d.seen, key) {
		return
	}
	d.seen = append(d.seen, key)
	if len(d.seen) > maxWarnings {
		d.warnings = append(d.warnings, fmt.Sprintf("only the first %d warnings about fields are shown", maxWarnings))
	} else {
		d.warnings = append(d.warnings, warning().Error())
	}
}

// Warnings returns them in the order of the files.
func (d *Decoder) Warnings() []string { return d.warnings }

var status = fieldpath.New("status")

// Decode is Object.Decode, with a warning about the first of each unknown field.
func (d *Decoder) Decode(object Object, into any) error {
	unknown, err := object.Decode(into)
	for _, field := range unknown {
		if !strings.HasPrefix(field, "status.") {
			d.warn(field, func() error { return object.Errorf(field, "ignoring the unknown field %s", field) })
		}
	}
	return err
}

// DecodeWhatMatters is Decode, but a field that is repeated or does not fit earns only a warning, unless it matters.
// If the error is a NotJudged, the value has been filled all the same.
func (d *Decoder) DecodeWhatMatters(object Object, into any, matters func(fieldpath.Path) bool) error {
	content, err := object.Content()
	if err != nil {
		return err
	}
	for _, fault := range fieldpath.Check(content.Object, into, "") {
		if !fault.Unknown && matters(fault.Path) {
			return object.Invalid(fault.Path, fault.String())
		}
		d.warnOf(object, fault)
		if !fault.Unknown {
			setNull(content.Object, fault.Path.Steps())
		}
	}
	text, err := json.Marshal(content.Object)
	if err == nil {
		err = strictjson.UnmarshalCaseSensitivePreserveInts(text, into)
	}
	if err != nil {
		return object.Errorf("", "%v", err)
	}
	return d.CheckRepeats(object, matters)
}

// WarnOfFields warns of the fields below a path that do not fit a Go type.
func (d *Decoder) WarnOfFields(object Object, content *unstructured.Unstructured, at fieldpath.Path, goType any) {
	value, _ := fieldpath.ValueAt(content.Object, at.Steps())
	for _, fault := range fieldpath.Check(value, goType, at) {
		d.warnOf(object, fault)
	}
}

func (d *Decoder) warnOf(object Object, fault fieldpath.Fault) {
	if !fault.Unknown {
		d.Warn(object, fault.Path, fault.String())
	} else if !status.Holds(fault.Path) {
		d.Warn(object, fault.Path, "ignoring the "+fault.String())
	}
}

func setNull(content any, steps []string) {
	last := steps[len(steps)-1]
	holder, _ := fieldpath.ValueAt(content, steps[:len(steps)-1])
	switch holder := holder.(type) {
	case map[string]any:
		holder[last] = nil
	case []any:
		i, _ := strconv.Atoi(last)
		holder[i] = nil
	}
}

// CheckRepeats returns a NotJudged if a key that matters is repeated, or one that holds a field which matters. It warns
// of the others. With nil for matters, none does.
func (d *Decoder) CheckRepeats(object Object, matters func(fieldpath.Path) bool) error {
	repeats, err := object.Repeats()
	made, isRendered := object.Source.origins.(rendered)
	if isRendered && matters != nil {
		repeats = made.Repeats(repeats, matters)
	}
	for _, r := range repeats {
		if matters != nil && r.touches(matters) {
			return object.NotJudged(r.Path, r.reason())
		}
		d.Warn(object, r.Path, r.Path.String()+" is repeated: the last one counts")
	}
	return err
}
