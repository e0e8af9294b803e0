package files

import (
	"context"
	"iter"
	"path/filepath"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/gitops/jsonnet"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// UnitKind is the way in which files become objects.
type UnitKind string

// The kinds of unit.
const (
	PlainFile     UnitKind = "File"
	Kustomization UnitKind = "Kustomization"
	Chart         UnitKind = "Chart"
	Jsonnet       UnitKind = "Jsonnet"
)

// ValuesLayer is some values for a chart, with the file that holds them.
type ValuesLayer = helm.ValuesLayer

// Unit is what is read or rendered in one piece, with all that decides the result. To see the effect of another input,
// change a copy and read that. Its paths are as answers name them.
type Unit struct {
	// Kind and Path are the source: a file, a kustomization's directory, or a chart's directory or archive.
	Kind UnitKind
	Path string
	// Edited takes the place of the disk for some files, which need not exist there. It holds them by name.
	Edited map[string][]byte
	// Seed decides what its charts make up by chance or from the clock.
	Seed uint8

	// Deployment says where its objects go. A unit that nothing deploys may have a destination too.
	Deployment
	// plan is set for a unit that is deployed, and tree if its files must stay in one.
	plan *gitops.Deployment
	tree string
	// place is where a person would change what comes from files that they cannot edit. It may be nil.
	place func() Place

	// Release is the name and the namespace that a chart is rendered for.
	Release helm.Release
	// Values override a chart's own, the last one most.
	Values []ValuesLayer
	// keys are those that a chart generated when it was first rendered. Each later render gets the same.
	keys helm.Keys
	// release has the rest of a chart's settings.
	release gitops.Release
	// lastPatches are applied after the release's own post-renderers.
	lastPatches []Patch
	// mounts holds the names of the dependencies that are not in a chart's charts/, by the paths that they get there.
	mounts map[string]string

	// inflatesCharts is set for a kustomization that has helmCharts, or builds on one that has.
	inflatesCharts bool

	// jsonnet has the settings of a Jsonnet file.
	jsonnet *jsonnet.Request
	// overridden are its objects that a later source of its Application replaces.
	overridden []identity

	// Files are all that it read.
	Files []string

	// uses are the real paths of those which are not to be judged on their own because of it.
	uses []string

	run *run
	// real is Path without links, and main is the file that stands for the unit, such as Chart.yaml.
	real, main string
	// piped is the content of a file that cannot be read twice.
	piped []byte
}

// results yields objects, and faults that object.AsNotJudged understands.
type results = iter.Seq2[Object, error]

// A render is a unit whose files have been read, and whose work is left for a worker. It may run beside others. Its
// error is never a fault of the input.
type render func(ctx context.Context, workers *worker.Pool) (results, error)

// HasCharts reports whether any of its objects may come from a chart.
func (u *Unit) HasCharts() bool { return u.Kind == Chart || u.inflatesCharts }

// WithEdits returns the unit as it would be if some files had another content.
func (u *Unit) WithEdits(edited map[string][]byte) *Unit {
	changed := *u
	changed.Edited = edited
	return &changed
}

// Read reads or renders the unit afresh. An error is never a fault of the input.
func (u *Unit) Read(ctx context.Context, workers *worker.Pool) ([]Object, []NotJudged, error) {
	again := *u // Reading notes the files and the keys.
	all, err := again.prepare(ctx, newOverlayReader())(ctx, workers)
	if err != nil {
		return nil, nil, err
	}
	var (
		objects []Object
		faults  []NotJudged
	)
	for one, err := range all {
		r := again.deliver(result{one, err})
		if r.fault == nil {
			if !u.run.follows(r.object) && !u.skips(r) && !slices.Contains(u.overridden, identityOf(r.object)) {
				objects = append(objects, r.object)
			}
			continue
		}
		fault, isFault := object.AsNotJudged(r.fault)
		if !isFault {
			return nil, nil, r.fault
		}
		faults = append(faults, fault)
	}
	return objects, faults, nil
}

func (u *Unit) prepare(ctx context.Context, overlays *overlayReader) render {
	switch u.Kind {
	case Chart:
		return u.prepareChart(u.chartFiles(ctx))
	case Kustomization:
		return u.prepareOverlay(ctx, overlays)
	case Jsonnet:
		return u.prepareJsonnet()
	default:
		u.uses = []string{u.real}
		return func(context.Context, *worker.Pool) (results, error) { return u.plainObjects(), nil }
	}
}

// finished is the render of a unit that needs no worker.
func finished(all results) render {
	return func(context.Context, *worker.Pool) (results, error) { return all, nil }
}

func failure(fault NotJudged) results {
	return func(yield func(Object, error) bool) { yield(Object{}, unitFault{fault}) }
}

func (u *Unit) plainObjects() results {
	raw, err := u.readFile(u.Path)
	if err != nil {
		return failure(u.notJudged(err.Error()))
	}
	text, err := object.ToText(u.Path, raw)
	if err != nil {
		return failure(u.notJudged(err.Error()))
	}
	return u.parse(text)
}

// readFile returns the content of a regular file, as it is edited.
func (u *Unit) readFile(name string) ([]byte, error) {
	if raw, isEdited := u.Edited[name]; isEdited {
		return raw, nil
	}
	if name == u.Path && u.piped != nil {
		return u.piped, nil
	}
	return readRegularFile(name)
}

func (u *Unit) objectReader() object.Reader {
	return object.Reader{Unit: u, WithoutKind: u.run.withoutKind}
}

func (u *Unit) parse(text object.Span) results {
	return u.objectReader().Parse(object.Documents(text))
}

// Location is the unit's file or directory.
func (u *Unit) Location() string { return u.Path }

// UnitOf returns the unit that an object was read from.
func UnitOf(source *Source) *Unit {
	unit, _ := source.Unit.(*Unit)
	return unit
}

// notJudged speaks of the unit as a whole.
func (u *Unit) notJudged(reason string) NotJudged {
	n := object.NotJudgedAt(fieldpath.Position{File: u.main}, reason)
	n.Deployment = u.Deployment
	if u.Kind != PlainFile {
		n.Kind, n.Name = string(u.Kind), u.Path
	}
	return n
}

// nameOf returns the name in answers of a file that the unit leads to.
func (u *Unit) nameOf(resolved string) string {
	if u.plan != nil || u.run.sources.Cache.Holds(resolved) {
		return u.run.nameOf(resolved)
	}
	relative, err := filepath.Rel(u.real, resolved)
	if err != nil {
		return resolved
	}
	name := filepath.Join(u.Path, relative)
	// Going up from a link does not lead back to where the link is.
	if !filepath.IsLocal(relative) {
		dir, err := RealPath(filepath.Dir(name))
		if err != nil || dir != filepath.Dir(resolved) {
			return resolved
		}
	}
	return name
}
