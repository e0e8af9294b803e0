package files

import (
	"bytes"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
)

func isKustomizationFile(name string) bool { return kustomize.IsFileName(filepath.Base(name)) }

// overlayReader reads the files of kustomizations, which may share them.
type overlayReader struct {
	graph   *kustomize.Graph
	changes Changes
	// unit gives files their names, for changes to be found by.
	unit *Unit
	// raw holds what has been read, by real path.
	raw sync.Map
	// objects holds the resources or the patches of each file that has been looked into.
	objects sync.Map
}

func newOverlayReader(changes Changes) *overlayReader {
	r := &overlayReader{changes: changes}
	r.graph = kustomize.NewGraph(r.read)
	return r
}

func (r *overlayReader) read(path string) ([]byte, error) {
	name := r.unit.nameOf(path)
	raw, err := r.changes.read(name)
	if err != nil {
		return nil, err
	}
	r.raw.Store(path, raw)
	if err := object.CheckForKustomize(name, raw, isKustomizationFile(name)); err != nil {
		fault, _ := object.AsNotJudged(err)
		return nil, errors.New(fault.Reason)
	}
	if !hasManifestName(name) && !isKustomizationFile(name) {
		return raw, nil
	}
	raw, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return raw, err
}

func (r *overlayReader) load(unit *Unit) *kustomize.Kustomization {
	r.unit = unit
	return r.graph.Load(unit.real)
}

// text returns a file that the graph has read.
func (r *overlayReader) text(unit *Unit, path string) object.Span {
	stored, _ := r.raw.Load(path)
	raw, _ := stored.([]byte)
	text, _ := object.ToText(unit.nameOf(path), raw)
	return text
}

// readOverlays builds each kustomization that no other builds on.
func (r *reader) readOverlays(files []file) error {
	type overlay struct {
		*kustomize.Kustomization

		unit *Unit
	}
	var found []overlay
	source, isUsed := newOverlayReader(Changes{}), map[*kustomize.Kustomization]bool{}
	for _, f := range files {
		if !isKustomizationFile(f.name) || r.claimed[f.real] {
			continue
		}
		unit := r.newUnit(Kustomization, f)
		k := source.load(unit)
		if r.claim(f.real, !f.isExcluded); f.isExcluded {
			for _, path := range k.Files {
				r.claim(path, false)
			}
			continue
		}
		found = append(found, overlay{k, unit})
		for _, used := range k.All()[1:] {
			isUsed[used] = true
		}
	}
	// The outermost come first. What none of them reaches is in a cycle, and building it says so.
	outermost := slices.DeleteFunc(slices.Clone(found), func(o overlay) bool { return isUsed[o.Kustomization] })
	isReached := map[*kustomize.Kustomization]bool{}
	for _, o := range slices.Concat(outermost, found) {
		if isReached[o.Kustomization] {
			continue
		}
		for _, part := range o.All() {
			isReached[part] = true
			for _, path := range part.Files {
				r.claim(path, true)
			}
		}
		if err := r.visitRendered(o.unit.buildOverlay(source)); err != nil {
			return err
		}
	}
	return nil
}

func (u *Unit) buildOverlay(source *overlayReader) iter.Seq2[Object, error] {
	k := source.load(u)
	u.Files = nil
	for _, part := range k.All() {
		for _, path := range part.Files {
			u.Files = append(u.Files, u.nameOf(path))
		}
	}
	slices.Sort(u.Files)
	u.Files = slices.Compact(u.Files)

	var built []kustomize.Built
	size, err := k.Check()
	if err == nil {
		err = watch(u, size, func() (err error) {
			built, err = source.graph.Build(k)
			return err
		})
	}
	if errors.Is(err, ErrRunaway) {
		return failure(err)
	} else if err != nil {
		return failure(u.describeFailedBuild(source, k, err))
	}
	b := &build{unit: u, source: source, routes: sync.OnceValue(k.Routes)}
	withOrigins := func(yield func([]byte, object.Origins) bool) {
		for _, one := range built {
			if !yield(one.JSON, b.newObject(one)) {
				return
			}
		}
	}
	return func(yield func(Object, error) bool) {
		isUnused := k.IsComponent() && slices.ContainsFunc(k.All(), (*kustomize.Kustomization).Transforms)
		const reason = "it is a component that no overlay here uses, so what its patches do is not known"
		if isUnused && !yield(Object{}, u.notJudged(reason)) {
			return
		}
		object.Reader{Unit: u, WithoutKind: u.input.withoutKind}.ParseBuilt(u.main, withOrigins)(yield)
	}
}

func (u *Unit) describeFailedBuild(source *overlayReader, k *kustomize.Kustomization, err error) NotJudged {
	problem, ok := errors.AsType[*kustomize.Problem](err)
	for _, part := range k.All() {
		for _, path := range append([]string{part.File}, part.Resources...) {
			if !ok || path == problem.File && problem.Entry == "" {
				if cause := object.FindSyntaxError(u.nameOf(path), source.text(u, path).Text); cause != nil {
					return u.notJudged(cause.Error())
				}
			}
		}
	}
	if !ok {
		// kustomize names files by their absolute paths.
		message := err.Error()
		for dir := u.real; dir != filepath.Dir(dir) && filepath.Dir(dir) != filepath.Dir(filepath.Dir(dir)); dir = filepath.Dir(dir) {
			message = strings.ReplaceAll(message, dir+string(filepath.Separator), strings.TrimPrefix(u.nameOf(dir)+string(filepath.Separator), "./"))
		}
		return u.notJudged("kustomize cannot build it: " + oneLine(message))
	}
	if problem.File != k.File {
		return u.notJudged("in " + u.nameOf(problem.File) + ": " + oneLine(problem.Reason))
	}
	fault, text := u.notJudged(oneLine(problem.Reason)), source.text(u, k.File)
	for rest := text; problem.Entry != ""; {
		at := bytes.Index(rest.Text, []byte(problem.Entry))
		if at < 0 {
			break
		}
		before, from := text.Cut(rest.Offset + at)
		if line := before.Text[bytes.LastIndexByte(before.Text, '\n')+1:]; !bytes.Contains(line, []byte("#")) {
			fault.Line, fault.Column = from.Line, from.Indent+1
			break
		}
		_, rest = from.Cut(1)
	}
	return fault
}
