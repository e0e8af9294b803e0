package files

import (
	"iter"
	"path/filepath"

	"github.com/posture-operator/posture/internal/fieldpath"
	"github.com/posture-operator/posture/internal/files/object"
)

// UnitKind is the way in which files become objects.
type UnitKind string

// The kinds of unit.
const (
	PlainFile     UnitKind = "File"
	Kustomization UnitKind = "Kustomization"
	Chart         UnitKind = "Chart"
)

// Unit is what is read or rendered in one piece. Its paths are as answers name them.
type Unit struct {
	Kind UnitKind
	// Path is the file or the directory.
	Path string
	// Files are all that it read.
	Files []string
	// Values are the files that override a chart's own values.
	Values []string

	input *input
	// real is Path without links, and main is the file that stands for the unit, such as Chart.yaml.
	real, main string
	// piped is the content of a file that cannot be read twice.
	piped []byte
}

// input is what all units of one read share.
type input struct {
	namespace   string
	withoutKind bool
	exclusions  *exclusions
	// values holds the content of each of the --values files, which may be pipes.
	values map[string][]byte
}

// Changes are edits that are tried in memory.
type Changes struct {
	// Files holds the new content of files, or that of new files, by their names in answers.
	Files map[string][]byte
	// Values override all other values of a chart.
	Values map[string]any
}

// read returns the content of a regular file, as changed.
func (c Changes) read(name string) ([]byte, error) {
	if raw, isChanged := c.Files[name]; isChanged {
		return raw, nil
	}
	return readRegularFile(name)
}

// ReadAgain returns the unit's objects as they would be after some changes. An error must end the program: see
// ErrRunaway.
func (u *Unit) ReadAgain(changes Changes) ([]Object, []NotJudged, error) {
	var (
		again   = *u
		objects []Object
		faults  []NotJudged
	)
	for one, err := range again.objects(changes) {
		if err == nil {
			objects = append(objects, one)
		} else if fault, ok := object.AsNotJudged(err); ok {
			faults = append(faults, fault)
		} else {
			return nil, nil, err
		}
	}
	return objects, faults, nil
}

func (u *Unit) objects(changes Changes) iter.Seq2[Object, error] {
	switch u.Kind {
	case Chart:
		return u.renderChart(changes)
	case Kustomization:
		return u.buildOverlay(newOverlayReader(changes))
	}
	raw, isChanged := changes.Files[u.Path]
	var err error
	if !isChanged {
		if raw = u.piped; raw == nil {
			raw, err = readRegularFile(u.Path)
		}
	}
	var text object.Span
	if err == nil {
		text, err = object.ToText(u.Path, raw)
	}
	if err != nil {
		return failure(u.notJudged(err.Error()))
	}
	return u.parse(text)
}

func (u *Unit) parse(text object.Span) iter.Seq2[Object, error] {
	return object.Reader{Unit: u, WithoutKind: u.input.withoutKind}.Parse(object.Documents(text))
}

// Location is the unit's file or directory.
func (u *Unit) Location() string { return u.Path }

// UnitOf returns the unit that an object was read from.
func UnitOf(source *Source) *Unit {
	unit, _ := source.Unit.(*Unit)
	return unit
}

func failure(err error) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) { yield(Object{}, err) }
}

// notJudged speaks of the unit as a whole.
func (u *Unit) notJudged(reason string) NotJudged {
	n := object.NotJudgedAt(fieldpath.Position{File: u.main}, reason)
	if u.Kind != PlainFile {
		n.Kind, n.Name = string(u.Kind), u.Path
	}
	return n
}

// nameOf returns the name in answers of a file that the unit leads to.
func (u *Unit) nameOf(resolved string) string {
	relative, err := filepath.Rel(u.real, resolved)
	if err != nil {
		return resolved
	}
	name := filepath.Join(u.Path, relative)
	// Going up from a link does not lead back to where the link is.
	if !filepath.IsLocal(relative) {
		if dir, err := realPath(filepath.Dir(name)); err != nil || dir != filepath.Dir(resolved) {
			return resolved
		}
	}
	return name
}
