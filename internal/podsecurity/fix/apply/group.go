package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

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
}

type fileEdit struct {
	file *File
	splice.Edit
}

// A claim is that one edit of a workload follows from one edit of a file.
type claim struct {
	workload *workload
	edit     fix.Edit
	through  fileEdit
	// value is the path among a chart's values, if that is what is edited.
	value fieldpath.Path
}

// A rejection is why a proposal failed its trial. Any other error ends the run.
type rejection struct{ error }

func rejectf(format string, args ...any) error { return rejection{fmt.Errorf(format, args...)} }

func isRejection(err error) bool {
	_, ok := errors.AsType[rejection](err)
	return ok
}

func (g *group) run(ctx context.Context, options Options) (Result, error) {
	var inSources []proposal
	for _, u := range g.units {
		for _, w := range u.workloads {
			described, err := w.describe()
			if err != nil {
				return Result{}, err
			}
			w.plan = fix.NewPlan(described, options.Evidence)
			if u.Kind != files.Chart && !u.isBystander {
				inSources = append(inSources, w.proposeInSources())
			}
		}
	}
	if err := g.settle(ctx, inSources); err != nil {
		return Result{}, err
	}
	for _, u := range g.units {
		var err error
		switch {
		case u.isBystander:
		case u.Kind == files.Kustomization:
			err = g.patchOverlay(ctx, u)
		case u.Kind == files.Chart:
			err = g.setValues(ctx, u)
		}
		if err != nil {
			return Result{}, err
		}
	}
	return g.result(options.WillWrite), nil
}

// release drops what only the trials needed, so that memory does not grow with the number of files.
func (g *group) release() {
	for _, u := range g.units {
		u.contents, u.objects = nil, nil
		for _, w := range u.workloads {
			w.plan, w.reading, w.claims = nil, reading{}, nil
		}
	}
	for _, file := range g.files {
		file.source, file.edits = nil, nil
	}
}

// settle accepts as many proposals as pass. Most do, so they are tried all at once, and halved if that fails.
func (g *group) settle(ctx context.Context, proposals []proposal) error {
	proposals = slices.DeleteFunc(slices.Clone(proposals), proposal.isNeedless)
	if len(proposals) == 0 {
		return nil
	}
	err := g.try(ctx, proposals...)
	switch {
	case !isRejection(err):
		return err
	case len(proposals) == 1:
		proposals[0].giveUp(notEditable(err))
		return nil
	}
	if err := g.settle(ctx, proposals[:len(proposals)/2]); err != nil {
		return err
	}
	return g.settle(ctx, proposals[len(proposals)/2:])
}

// isNeedless is true if its workloads want nothing more, as when another overlay has had their base edited.
func (p proposal) isNeedless() bool {
	return !slices.ContainsFunc(p.claims, func(c claim) bool { return len(c.workload.wanted()) > 0 })
}

func (p proposal) giveUp(reason fix.Reason) {
	for _, c := range p.claims {
		c.workload.giveUp([]fix.Edit{c.edit}, reason)
	}
}

func notEditable(err error) fix.Reason {
	return fix.Reason{Cause: fix.NotEditable, Reason: err.Error(), Remedy: "Add the field by hand."}
}

// try makes some proposals in memory, beside those that were accepted before, and accepts them if they pass.
func (g *group) try(ctx context.Context, proposals ...proposal) error {
	t, err := newTrial(proposals)
	if err != nil {
		return err
	}
	readings, err := g.verify(ctx, t)
	if err != nil {
		return err
	}
	for _, p := range proposals {
		for _, c := range p.claims {
			if !slices.Contains(readings[c.workload].made, c.edit) {
				return rejectf("an edit to %s would not reach %s", c.through.file.Name, c.edit.Path())
			}
		}
	}
	for _, file := range t.files {
		file.edits, file.edited = t.edits[file], t.results[file]
	}
	for w, now := range readings {
		w.reading = now
	}
	for _, p := range proposals {
		for _, c := range p.claims {
			c.workload.claims = append(c.workload.claims, c)
		}
	}
	return nil
}

// verify reads the units that a trial reaches, as many at once as there are workers. The error is that of the first
// unit that has one, whichever ends first.
func (g *group) verify(ctx context.Context, t *trial) (map[*workload]reading, error) {
	all := map[*workload]reading{}
	for batch := range slices.Chunk(t.readers(), g.workers.Size()) {
		readings := make([]map[*workload]reading, len(batch))
		errs := make([]error, len(batch))
		var running sync.WaitGroup
		for i, u := range batch {
			readings[i] = map[*workload]reading{}
			running.Go(func() { errs[i] = u.verify(ctx, t.editedFilesOf(u), readings[i]) })
		}
		running.Wait()
		if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
			return nil, err
		}
		for _, some := range readings {
			maps.Copy(all, some)
		}
	}
	return all, nil
}

// A trial is files as they would be with more edits.
type trial struct {
	files   []*File
	edits   map[*File][]splice.Edit
	results map[*File]splice.Result
}

func newTrial(proposals []proposal) (*trial, error) {
	t := &trial{edits: map[*File][]splice.Edit{}, results: map[*File]splice.Result{}}
	for _, p := range proposals {
		for _, edit := range p.edits {
			if t.edits[edit.file] == nil {
				t.files = append(t.files, edit.file)
				t.edits[edit.file] = slices.Clone(edit.file.edits)
			}
			t.edits[edit.file] = append(t.edits[edit.file], edit.Edit)
		}
	}
	for _, file := range t.files {
		source, err := file.open()
		if err != nil {
			return nil, rejection{err}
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
