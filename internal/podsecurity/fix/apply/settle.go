package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files"
)

// A rejection is why proposals failed their trial. Any other error ends the run.
type rejection struct {
	error

	// faults are all the objects that came out wrong. There are none if the files could not be edited or read.
	faults []fault
}

// A fault is what is wrong with one object of a unit.
type fault struct {
	error

	unit  *unit
	index int
}

func reject(err error) error { return rejection{error: err} }

func rejectf(format string, args ...any) error { return reject(fmt.Errorf(format, args...)) }

// rejectFor is nil if there are no faults.
func rejectFor(faults []fault) error {
	if len(faults) == 0 {
		return nil
	}
	return rejection{faults[0].error, faults}
}

func isRejection(err error) bool {
	_, ok := errors.AsType[rejection](err)
	return ok
}

// settle accepts as many proposals as pass. A trial renders all that they reach, so they are tried all at once, and the
// objects that come out wrong tell which to give up.
func (g *group) settle(ctx context.Context, proposals []*proposal) error {
	proposals = slices.DeleteFunc(slices.Clone(proposals), (*proposal).isNeedless)
	if len(proposals) == 0 {
		return nil
	}
	err := g.try(ctx, proposals)
	rejected, isRejected := errors.AsType[rejection](err)
	if !isRejected {
		return err
	}
	if len(proposals) == 1 {
		proposals[0].giveUp(rejected.error)
		return nil
	}
	for _, part := range narrowDown(proposals, rejected.faults) {
		if err := g.settle(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// narrowDown gives up each proposal that alone can have caused a fault, and returns the others to be tried again.
// Failing that, it parts them so that the suspects of every fault are halved at once.
func narrowDown(proposals []*proposal, faults []fault) [][]*proposal {
	byTarget := map[target][]*proposal{}
	for _, p := range proposals {
		for _, t := range p.targets() {
			byTarget[t] = append(byTarget[t], p)
		}
	}
	isGuilty, isLater := map[*proposal]bool{}, map[*proposal]bool{}
	for _, f := range faults {
		var suspects []*proposal
		for _, t := range f.targets() {
			suspects = append(suspects, byTarget[t]...)
		}
		suspects = withoutRepeats(suspects)
		if len(suspects) == 1 && !isGuilty[suspects[0]] {
			isGuilty[suspects[0]] = true
			suspects[0].giveUp(f.error)
		}
		for _, p := range suspects[(len(suspects)+1)/2:] {
			isLater[p] = true
		}
	}
	var first, later []*proposal
	for _, p := range proposals {
		switch {
		case isGuilty[p]:
		case isLater[p] && len(isGuilty) == 0:
			later = append(later, p)
		default:
			first = append(first, p)
		}
	}
	if len(first) == len(proposals) || len(later) == len(proposals) {
		return [][]*proposal{proposals[:len(proposals)/2], proposals[len(proposals)/2:]}
	}
	return [][]*proposal{first, later}
}

func withoutRepeats(proposals []*proposal) []*proposal {
	seen := map[*proposal]bool{}
	return slices.DeleteFunc(proposals, func(p *proposal) bool {
		isRepeat := seen[p]
		seen[p] = true
		return isRepeat
	})
}

// A target is what joins a proposal to an object: the text of the object or of a patch, or else the object's name. A
// chart gives the same names with other values.
type target struct {
	text                        layer
	unit, kind, namespace, name string
}

func (u *unit) targetOf(index int) target {
	object := u.objects[index]
	return target{unit: u.Path, kind: object.Kind, namespace: object.Namespace, name: object.Name}
}

func (p *proposal) targets() []target {
	var targets []target
	for _, c := range p.claims {
		targets = append(targets, c.workload.unit.targetOf(c.workload.index), target{text: c.through.in})
	}
	return targets
}

func (f fault) targets() []target {
	targets := []target{f.unit.targetOf(f.index)}
	if f.unit.Kind == files.Chart {
		return targets
	}
	source := f.unit.objects[f.index].Source
	for _, origin := range append([]files.Origin{source.Origin()}, source.Patches()...) {
		if text, err := f.unit.layerAt(origin); err == nil {
			targets = append(targets, target{text: text})
		}
	}
	return targets
}

// joinEqual makes one proposal of those that several overlays make for their base.
func joinEqual(proposals []*proposal) []*proposal {
	var joined []*proposal
	byEdits := map[string]*proposal{}
	for _, p := range proposals {
		var key strings.Builder
		for _, edit := range p.edits {
			fmt.Fprintln(&key, edit.in.file.Name, edit.Document, string(edit.Path), edit.Value)
		}
		first := byEdits[key.String()]
		if first == nil {
			byEdits[key.String()] = p
			joined = append(joined, p)
			continue
		}
		first.claims = append(first.claims, p.claims...)
	}
	return joined
}
