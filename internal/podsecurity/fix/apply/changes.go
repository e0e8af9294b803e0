package apply

import (
	"encoding/json"
	"slices"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// An origin is an edit of the pod spec at some place in the files, from which several units may get a workload.
type origin struct {
	spec fieldpath.Position
	edit fix.Edit
}

// sharedClaims has the claims of edits that were made apart from their pod spec's own file: in a patch or in values.
func (g *group) sharedClaims() map[origin][]*claim {
	shared := map[origin][]*claim{}
	if len(g.units) == 1 {
		return shared
	}
	for _, u := range g.units {
		for _, w := range u.workloads {
			if len(w.claims) == 0 {
				continue
			}
			spec := w.judged.Source.Locate(w.plan.SpecPath)
			for _, c := range w.claims {
				if c.through.in.file.Name != spec.File {
					shared[origin{spec, c.edit}] = append(shared[origin{spec, c.edit}], c)
				}
			}
		}
	}
	return shared
}

// claimOf returns the claim through which an edit has reached the workload, which may be another unit's. It is nil if
// the edit was made in the workload's source for another unit.
func (w *workload) claimOf(edit fix.Edit, shared map[origin][]*claim) *claim {
	if i := slices.IndexFunc(w.claims, func(c *claim) bool { return c.edit == edit }); i >= 0 {
		return w.claims[i]
	}
	if len(shared) == 0 {
		return nil
	}
	for _, c := range shared[origin{w.judged.Source.Locate(w.plan.SpecPath), edit}] {
		if slices.Contains(c.through.in.file.readers, w.unit) {
			return c
		}
	}
	return nil
}

func (w *workload) changes(shared map[origin][]*claim) []Change {
	var changes []Change
	for _, edit := range w.made {
		field := w.plan.SpecPath + edit.Path()
		change := Change{Value: json.RawMessage(edit.Value), Evidence: w.plan.EvidenceFor(edit), Setting: edit.Setting}
		change.Notes = w.plan.Notes(edit)
		var at fieldpath.Position
		if c := w.claimOf(edit, shared); c != nil {
			line := c.through.in.lookup(c.through.Path[len(c.through.in.root):]).Line
			at = fieldpath.Position{File: c.through.in.file.Name, Line: max(line, 1)}
			change.ChartValue = c.value.String()
			if c.note != "" {
				change.Notes = append(change.Notes, c.note)
			}
		} else {
			at = w.judged.Source.Locate(field)
		}
		change.Subject = w.subject(at, edit.Holder.Name, field)
		changes = append(changes, change)
	}
	return changes
}
