package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/splice"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// A group is units that share files, so that an edit for one may reach the others.
type group struct {
	workers *worker.Pool
	units   []*unit
	files   []*File
}

// A proposal is edits to files that stand or fall together.
type proposal struct {
	edits []fileEdit
	// claims are what it must bring about.
	claims []claim
	// route is the chart's value that it sets, if any.
	route *fix.Route
	// sharesEdits means that one which another proposal has made is not made again.
	sharesEdits bool
}

type fileEdit struct {
	in layer
	splice.Edit
}

// A claim is that one edit of a workload follows from one edit of a file.
type claim struct {
	workload *workload
	edit     fix.Edit
	through  fileEdit
	// value is the path among a chart's values, if that is what is edited.
	value fieldpath.Path
	// note is what a person has to know of this way to make the edit.
	note string
}

// errStartOver says that a workload has been given up after it got some of its edits.
var errStartOver = errors.New("edits have to be taken back")

func (g *group) run(ctx context.Context, evidence fix.Evidence, willWrite bool) (Result, error) {
	for _, u := range g.units {
		for _, w := range u.workloads {
			described, err := w.describe()
			if err != nil {
				return Result{}, err
			}
			w.plan = fix.NewPlan(described, evidence)
		}
	}
	// Each round gives up at least one more workload, so this ends.
	err := g.edit(ctx)
	for errors.Is(err, errStartOver) {
		g.takeBack()
		err = g.edit(ctx)
	}
	if err == nil {
		err = g.suggestPatches(ctx, evidence)
	}
	if err != nil {
		return Result{}, err
	}
	return g.result(willWrite), nil
}

// edit tries the sources first, and then each overlay's patches, and each chart's values and post-renderers.
func (g *group) edit(ctx context.Context) error {
	given := slices.DeleteFunc(slices.Clone(g.units), func(u *unit) bool { return u.isBystander })
	var inSources []*proposal
	for _, u := range given {
		for _, w := range u.workloads {
			if u.Kind != files.Chart {
				inSources = append(inSources, w.proposeInSources())
			}
		}
	}
	if len(g.units) > 1 {
		inSources = joinEqual(inSources)
	}
	if err := g.settle(ctx, inSources); err != nil {
		return err
	}
	for _, u := range given {
		var err error
		switch u.Kind {
		case files.Kustomization:
			err = g.patchOverlay(ctx, u)
		case files.Chart:
			err = g.fixChart(ctx, u)
		default:
		}
		if err != nil {
			return err
		}
	}
	var err error
	for _, u := range given {
		for _, w := range u.workloads {
			if w.withdrawIfNoGain(w.made) && len(w.made) > 0 {
				err = errStartOver
			}
		}
	}
	return err
}

// takeBack forgets all edits. The plans stay as they have become.
func (g *group) takeBack() {
	for _, u := range g.units {
		for _, w := range u.workloads {
			w.reading, w.claims = reading{}, nil
		}
	}
	for _, file := range g.files {
		file.edits, file.edited = nil, splice.Result{}
	}
}

// release drops what only the trials needed, so that memory does not grow with the number of files.
func (g *group) release() {
	for _, u := range g.units {
		u.contents, u.objects, u.search = nil, nil, nil
		for _, w := range u.workloads {
			w.plan, w.reading, w.claims = nil, reading{}, nil
		}
	}
	for _, file := range g.files {
		file.source, file.edits = nil, nil
	}
}

// isNeedless is true if its workloads want nothing more, as when another overlay has had their base edited.
func (p *proposal) isNeedless() bool {
	return !slices.ContainsFunc(p.claims, func(c claim) bool { return len(c.workload.wanted()) > 0 })
}

func (p *proposal) giveUp(cause error) {
	reason := notEditable(cause)
	if p.route != nil {
		p.route.Refusal = cause
		reason = unusable(p.route.Value, cause)
	}
	for _, c := range p.claims {
		c.workload.giveUp([]fix.Edit{c.edit}, reason)
	}
}

func notEditable(err error) fix.Reason {
	return fix.Reason{Cause: fix.NotEditable, Reason: err.Error(), Remedy: "Add the field by hand."}
}

// try makes some proposals in memory, beside those that were accepted before, and accepts them if they pass.
func (g *group) try(ctx context.Context, proposals []*proposal) error {
	t, err := newTrial(proposals)
	if err != nil {
		return err
	}
	readings, err := g.verify(ctx, t)
	if err != nil {
		return err
	}
	var unmet []fault
	for _, p := range proposals {
		for _, c := range p.claims {
			if !slices.Contains(readings[c.workload].made, c.edit) {
				err := fmt.Errorf("an edit to %s would not reach %s", c.through.in.file.Name, c.edit.Path())
				unmet = append(unmet, fault{err, c.workload.unit, c.workload.index})
			}
		}
	}
	if len(unmet) > 0 {
		return rejectFor(unmet)
	}
	for _, file := range t.files {
		file.edits, file.edited = t.edits[file], t.results[file]
	}
	for w, now := range readings {
		w.reading = now
	}
	for _, p := range proposals {
		for i, c := range p.claims {
			c.workload.claims = append(c.workload.claims, &p.claims[i])
		}
	}
	return nil
}

// verify reads the units that a trial reaches, as many at once as there are workers. Their faults come in the order of
// the units, whichever ends first.
func (g *group) verify(ctx context.Context, t *trial) (map[*workload]reading, error) {
	units := t.readers()
	readings := make([]map[*workload]reading, len(units))
	errs := make([]error, len(units))
	var running errgroup.Group
	running.SetLimit(g.workers.Size())
	for i, u := range units {
		running.Go(func() error {
			readings[i] = map[*workload]reading{}
			errs[i] = u.verify(ctx, t.editedFilesOf(u), readings[i])
			return ctx.Err()
		})
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}
	all := map[*workload]reading{}
	var faults []fault
	for i, err := range errs {
		rejected, _ := errors.AsType[rejection](err)
		if err != nil && len(rejected.faults) == 0 {
			return nil, err
		}
		faults = append(faults, rejected.faults...)
		maps.Copy(all, readings[i])
	}
	return all, rejectFor(faults)
}

// A trial is files as they would be with more edits.
type trial struct {
	files   []*File
	edits   map[*File][]splice.Edit
	results map[*File]splice.Result
}

func newTrial(proposals []*proposal) (*trial, error) {
	t := &trial{edits: map[*File][]splice.Edit{}, results: map[*File]splice.Result{}}
	for _, p := range proposals {
		for _, edit := range p.edits {
			file := edit.in.file
			if t.edits[file] == nil {
				t.files = append(t.files, file)
				t.edits[file] = slices.Clone(file.edits)
			}
			if !p.sharesEdits || !slices.Contains(t.edits[file], edit.Edit) {
				t.edits[file] = append(t.edits[file], edit.Edit)
			}
		}
	}
	for _, file := range t.files {
		source, err := file.open()
		if err != nil {
			return nil, reject(err)
		}
		t.results[file], err = source.Apply(t.edits[file])
		if err != nil {
			return nil, rejectf("%s cannot be edited: %w", file.Name, err)
		}
	}
	return t, nil
}

// readers are the units that the trial's edits can reach.
func (t *trial) readers() []*unit {
	var units []*unit
	for _, file := range t.files {
		for _, u := range file.readers {
			if !slices.Contains(units, u) {
				units = append(units, u)
			}
		}
	}
	return units
}

// editedFilesOf has a unit's edited files, whether the trial edits them or an earlier one did.
func (t *trial) editedFilesOf(u *unit) map[string][]byte {
	edited := map[string][]byte{}
	for _, file := range u.files {
		if result, inTrial := t.results[file.File]; inTrial {
			edited[file.name] = result.Bytes()
		} else if file.edited.Changed() {
			edited[file.name] = file.edited.Bytes()
		}
	}
	return edited
}
