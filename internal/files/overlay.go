package files

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/words"
)

func isKustomizationFile(name string) bool { return kustomize.IsFileName(filepath.Base(name)) }

// overlayReader reads the files of kustomizations, which may share them.
type overlayReader struct {
	graph *kustomize.Graph
	// unit is the one that is being loaded. It gives files their names, and may have edits for them.
	unit *Unit
	// raw holds what has been read, by real path.
	raw    sync.Map
	parsed kustomize.Parsed
}

func newOverlayReader() *overlayReader {
	r := &overlayReader{}
	r.graph = kustomize.NewGraph(r.read)
	return r
}

func (r *overlayReader) read(path string) ([]byte, error) {
	name := r.unit.nameOf(path)
	raw, err := r.unit.readFile(name)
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

func (r *overlayReader) load(ctx context.Context, unit *Unit) *kustomize.Kustomization {
	r.unit = unit
	r.graph.Remote = func(url string) (string, error) { return unit.run.sources.Remote(ctx, url) }
	if unit.plan != nil {
		return r.graph.LoadAmended(unit.real, unit.plan.Overlay)
	}
	return r.graph.Load(unit.real)
}

// text returns a file that the graph has read.
func (r *overlayReader) text(unit *Unit, path string) object.Span {
	stored, _ := r.raw.Load(path)
	raw, _ := stored.([]byte)
	text, _ := object.ToText(unit.nameOf(path), raw)
	return text
}

// planOverlays returns each kustomization that no other builds on, or that the user has named.
func (r *reader) planOverlays(ctx context.Context, files []file) []*standalone {
	type overlay struct {
		*kustomize.Kustomization

		unit *Unit
		file file
	}
	var found []overlay
	isUsed := map[*kustomize.Kustomization]bool{}
	for _, f := range files {
		if !isKustomizationFile(f.name) || r.claimed[f.real] {
			continue
		}
		unit := r.newUnit(Kustomization, f)
		k := r.overlays.load(ctx, unit)
		r.claim(f.real, !f.isExcluded)
		if f.isExcluded {
			for _, path := range k.Files {
				r.claim(path, false)
			}
			continue
		}
		found = append(found, overlay{k, unit, f})
		for _, used := range k.All()[1:] {
			isUsed[used] = true
		}
	}
	// The outermost come first. What none of them reaches is in a cycle, and building it says so.
	isNamed := func(o overlay) bool { return o.file.isTop && !o.IsComponent() }
	outermost := slices.DeleteFunc(slices.Clone(found), func(o overlay) bool {
		return isUsed[o.Kustomization] && !isNamed(o)
	})
	var overlays []*standalone
	isReached := map[*kustomize.Kustomization]bool{}
	for i, o := range slices.Concat(outermost, found) {
		if i >= len(outermost) && isReached[o.Kustomization] {
			continue
		}
		s := &standalone{Unit: o.unit, file: o.file}
		s.file.real = o.File
		for _, part := range o.All() {
			isReached[part] = true
			s.texts = append(s.texts, part.Files...)
			for _, chart := range part.Charts {
				s.isOpaque = true
				r.isInflated[filepath.Join(chart.Dir, "Chart.yaml")] = true
			}
		}
		for _, path := range s.texts {
			r.claim(path, true)
		}
		overlays = append(overlays, s)
	}
	return overlays
}

func (u *Unit) prepareOverlay(ctx context.Context, source *overlayReader) render {
	k := source.load(ctx, u)
	u.Files, u.uses = nil, nil
	for _, part := range k.All() {
		u.uses = append(u.uses, part.Files...)
	}
	// Finding a name may ask the disk, and each object needs several.
	names := map[string]string{}
	for _, path := range u.uses {
		if err := u.checkInTree(path); err != nil {
			return finished(failure(u.notJudged(err.Error())))
		}
		names[path] = u.nameOf(path)
		u.Files = append(u.Files, names[path])
	}
	nameOf := func(path string) string {
		if name, isKnown := names[path]; isKnown {
			return name
		}
		return u.nameOf(path)
	}
	charts, err := u.prepareCharts(ctx, source, k)
	u.Files = words.SortedSet(u.Files)
	u.inflatesCharts = len(charts) > 0
	if err != nil {
		return finished(failure(u.notJudged(oneLine(err.Error())).Because(err)))
	}
	request, err := source.graph.Request(k)
	if err != nil {
		return finished(failure(u.describeFailedBuild(source, k, err)))
	}
	return func(ctx context.Context, workers *worker.Pool) (results, error) {
		supplied, faults, err := u.inflate(ctx, workers, charts)
		if err != nil {
			return nil, err
		}
		for path, objects := range supplied {
			request.Supply(path, objects)
		}
		origin := kustomize.Origin{
			File:     u.main,
			NameOf:   nameOf,
			Text:     func(path string) object.Span { return source.text(u, path) },
			Parsed:   &source.parsed,
			Supplied: supplied,
		}
		built, err := u.build(ctx, workers, k, request, origin)
		if fault, isFault := errors.AsType[*worker.Failure](err); isFault {
			return replay(append(faults, result{fault: unitFault{u.describeFailedBuild(source, k, fault)}})), nil
		}
		if k.IsComponent() && slices.ContainsFunc(k.All(), (*kustomize.Kustomization).Transforms) {
			const reason = "it is a component that no overlay here uses, so what its patches do is not known"
			faults = append(faults, result{fault: u.notJudged(reason)})
		}
		return replay(append(faults, built...)), err
	}
}

// build returns the objects of a kustomization. A fault of the build is a *worker.Failure.
func (u *Unit) build(
	ctx context.Context, workers *worker.Pool, k *kustomize.Kustomization, request *kustomize.Request,
	origin kustomize.Origin,
) ([]result, error) {
	if lean := request.WithoutSchemas(k, u, origin); lean != nil {
		built, err := u.buildAsIs(ctx, workers, k, lean, origin)
		if _, isFault := errors.AsType[*worker.Failure](err); !isFault || isRunaway(err) {
			return built, err
		}
	}
	return u.buildAsIs(ctx, workers, k, request, origin)
}

func (u *Unit) buildAsIs(
	ctx context.Context, workers *worker.Pool, k *kustomize.Kustomization, request *kustomize.Request,
	origin kustomize.Origin,
) ([]result, error) {
	built, err := workers.BuildOverlay(ctx, request, worker.OverlayLimits(request))
	if err == nil && !k.Attribute(built, u, origin) {
		request, err = request.Traced(k)
		if err == nil {
			built, err = workers.BuildOverlay(ctx, request, worker.OverlayLimits(request))
		}
	}
	if err != nil {
		return nil, err
	}
	return collect(k.Objects(built, u.objectReader(), origin)), nil
}

// describeFailedBuild prefers a syntax error with its line to kustomize's own message.
func (u *Unit) describeFailedBuild(source *overlayReader, k *kustomize.Kustomization, err error) NotJudged {
	if isRunaway(err) {
		return u.notJudged(err.Error())
	}
	problem, wasRefused := errors.AsType[*kustomize.Problem](err)
	for _, part := range k.All() {
		for _, path := range append([]string{part.File}, part.Resources...) {
			isSuspect := !wasRefused || path == problem.File && problem.Entry == ""
			if !isSuspect {
				continue
			}
			if cause := object.FindSyntaxError(u.nameOf(path), source.text(u, path).Text); cause != nil {
				return u.notJudged(cause.Error())
			}
		}
	}
	if !wasRefused {
		return u.notJudged("kustomize cannot build it: " + oneLine(u.withNames(err.Error())))
	}
	if problem.File != k.File {
		return u.notJudged("in " + u.nameOf(problem.File) + ": " + oneLine(problem.Reason)).Because(err)
	}
	fault := u.notJudged(oneLine(problem.Reason)).Because(err)
	fault.Line, fault.Column = findEntry(source.text(u, k.File), problem.Entry)
	return fault
}

// withNames replaces the absolute paths in a message of kustomize's with the names that answers use.
func (u *Unit) withNames(message string) string {
	const separator = string(filepath.Separator)
	isRoot := func(dir string) bool { return dir == filepath.Dir(dir) }
	for dir := u.real; !isRoot(filepath.Dir(dir)); dir = filepath.Dir(dir) {
		name := strings.TrimPrefix(u.nameOf(dir)+separator, "./")
		message = strings.ReplaceAll(message, dir+separator, name)
	}
	return message
}

// findEntry returns where an entry first stands outside a comment, or else the start of the file.
func findEntry(text object.Span, entry string) (line, column int) {
	for rest := text; entry != ""; {
		at := bytes.Index(rest.Text, []byte(entry))
		if at < 0 {
			break
		}
		before, from := text.Cut(rest.Offset + at)
		startOfLine := before.Text[bytes.LastIndexByte(before.Text, '\n')+1:]
		if !bytes.Contains(startOfLine, []byte("#")) {
			return from.Line, from.Indent + 1
		}
		_, rest = from.Cut(1)
	}
	return 1, 1
}
