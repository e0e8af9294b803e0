package apply

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/splice"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// proposeInSources puts a workload's edits into the text that it was read from: its own, or that of a patch.
func (w *workload) proposeInSources() *proposal {
	p := &proposal{}
	for _, edit := range w.wanted() {
		through, err := w.placeInSources(edit)
		if err != nil {
			w.giveUp([]fix.Edit{edit}, notEditable(err))
			continue
		}
		p.edits = append(p.edits, through)
		p.claims = append(p.claims, claim{workload: w, edit: edit, through: through})
	}
	return p
}

// A layer is the text of an object, or of a patch to it.
type layer struct {
	file     *File
	document splice.Document
	root     fieldpath.Path
}

func (u *unit) layerAt(origin files.Origin) (layer, error) {
	if origin.Document.File == "" {
		return layer{}, errors.New("no file holds its text")
	}
	file, err := u.file(origin.Document.File)
	return layer{file, splice.Document{Line: origin.Document.Line, Column: origin.Document.Column}, origin.Path}, err
}

// lookup takes a document that cannot be parsed for one without the field. An edit to it is rejected with the cause.
func (l layer) lookup(path fieldpath.Path) splice.Field {
	field, err := l.file.source.Lookup(l.document, l.root+path)
	if err != nil {
		return splice.Field{Missing: len(path.Steps())}
	}
	return field
}

func (l layer) edit(path fieldpath.Path, value string) fileEdit {
	return fileEdit{l, splice.Edit{Document: l.document, Path: l.root + path, Value: value}}
}

// placeInSources picks the layer that has the most of the field's path. Of equals that is the earliest, since all
// overlays then share the edit, unless a later one replaces what the earlier has.
func (w *workload) placeInSources(edit fix.Edit) (fileEdit, error) {
	source := w.unit.objects[w.index].Source
	own, refusal := w.unit.layerAt(source.Origin())
	if w.unit.Kind == files.PlainFile {
		return own.edit(w.plan.SpecPath+edit.Path(), edit.Value), refusal
	}
	var best fileEdit
	field := "/securityContext" + fieldpath.Path(edit.Setting)
	// Until a layer does better, the edit needs a patch of its own. One that only mentions the container is no better.
	missing := len(field.Steps())
	if refusal == nil {
		if holder, found := own.findHolder(w.plan.SpecPath, edit.Holder); found {
			best, missing = own.edit(holder+field, edit.Value), own.lookup(holder+field).Missing
		}
	}
	for _, origin := range source.Patches() {
		patch, err := w.unit.layerAt(origin)
		if err != nil {
			continue
		}
		if path, found := patch.findInOperations(w.plan.SpecPath, edit, field); found {
			best, missing = patch.edit(path, edit.Value), patch.lookup(path).Missing
		} else if holder, found := patch.findHolder(w.plan.SpecPath, edit.Holder); found {
			definesIt := best.in.file == nil && refusal == nil
			lacks := patch.lookup(holder + field).Missing
			if lacks < missing || lacks == 0 || definesIt {
				best, missing = patch.edit(holder+field, edit.Value), lacks
			}
		}
	}
	if best.in.file == nil {
		return best, cmp.Or(refusal, errors.New("no file that may be edited holds the container"))
	}
	return best, nil
}

// findHolder finds a pod, or a container by its name: patches change the order of a list.
func (l layer) findHolder(specPath fieldpath.Path, holder fix.Holder) (fieldpath.Path, bool) {
	if holder.IsPod() {
		return specPath, l.lookup(specPath).Missing == 0
	}
	list := specPath.Child(holder.List)
	for i := range l.lookup(list).Length {
		if l.lookup(list.Index(i).Child("name")).Text == holder.Name {
			return list.Index(i), true
		}
	}
	return "", false
}

// findInOperations finds the last operation of a JSON patch whose value holds a field, or would.
func (l layer) findInOperations(specPath fieldpath.Path, edit fix.Edit, field fieldpath.Path) (fieldpath.Path, bool) {
	for i := l.lookup("").Length - 1; i >= 0; i-- {
		operation := fieldpath.Path("").Index(i)
		if !slices.Contains([]string{"add", "replace"}, l.lookup(operation.Child("op")).Text) {
			continue
		}
		target, value := fieldpath.Path(l.lookup(operation.Child("path")).Text), operation.Child("value")
		if !edit.Holder.IsPod() && target.Parent() == specPath.Child(edit.Holder.List) {
			if l.lookup(value.Child("name")).Text == edit.Holder.Name {
				return value + field, true
			}
		} else if target.Holds(specPath + edit.Path()) {
			return value + fieldpath.Path(strings.TrimPrefix(string(specPath+edit.Path()), string(target))), true
		}
	}
	return "", false
}
