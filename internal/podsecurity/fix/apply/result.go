package apply

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// Result is the edits that passed their trial, and what still fails with them.
type Result struct {
	Changes []Change
	Left    []Left
	// Patches are for a person to add.
	Patches []Patch
	// Files are those that have edits.
	Files []*File
	// DiffDir is where their diff applies. It is empty for the working directory.
	DiffDir  string
	Warnings []string
	// Workloads counts all pod specs. Failing did not meet their level, and Fixed are those of them that now do.
	Workloads, Failing, Fixed int

	// assessments are by destination.
	assessments map[string][]assess.Assessment
	blockers    []blockerIn
	// written are the files that Undo would put back.
	written []*File
}

type blockerIn struct {
	destination string
	podsecurity.Blocker
}

// Subject is a field of a workload, and a place in a file.
type Subject struct {
	fieldpath.Position

	// Unit is the chart or the kustomization that gives the workload, if the files hold one.
	Unit      string `json:"renderedFrom,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Container string `json:"container,omitempty"`
	Field     string `json:"field"`
	// Destination is empty for the cluster that the files are applied to.
	Destination string `json:"destination,omitempty"`
}

// Change is one field that a workload gains. Its line is in the file as it was.
type Change struct {
	Subject

	Value json.RawMessage `json:"value"`
	// ChartValue is the value that is set, if the workload is a chart's.
	ChartValue string `json:"chartValue,omitempty"`
	// Evidence says why its containers are taken not to run as root, if the field depends on that.
	Evidence string `json:"evidence,omitempty"`
	// Notes are what a person has to know before deploying it.
	Notes []string `json:"notes,omitempty"`

	Setting fix.Setting `json:"-"`
}

// Left is one field that still fails.
type Left struct {
	Subject
	fix.Reason

	Check podsecurity.CheckID `json:"check"`
	// Level is the one that it fails, and Needs the strictest that its workload passes.
	Level podsecurity.Level `json:"level"`
	Needs podsecurity.Level `json:"needs"`
}

func (r *Result) add(more Result) {
	r.Changes = append(r.Changes, more.Changes...)
	r.Left = append(r.Left, more.Left...)
	for _, patch := range more.Patches {
		// One release may go to several destinations.
		if !slices.ContainsFunc(r.Patches, func(other Patch) bool { return reflect.DeepEqual(other, patch) }) {
			r.Patches = append(r.Patches, patch)
		}
	}
	r.Files = append(r.Files, more.Files...)
	r.Failing += more.Failing
	r.Fixed += more.Fixed
	r.blockers = append(r.blockers, more.blockers...)
}

func (g *group) result(inEditedFiles bool) Result {
	var r Result
	for _, file := range g.files {
		if file.edited.Changed() {
			r.Files = append(r.Files, file)
		}
	}
	r.Changes = make([]Change, 0, g.countEdits())
	shared := g.sharedClaims()
	for _, u := range g.units {
		if u.isBystander {
			continue
		}
		if len(u.suggested) > 0 {
			r.Patches = append(r.Patches, u.patch())
		}
		for i, w := range u.workloads {
			r.Changes = append(r.Changes, w.changes(shared)...)
			_, hasPatch := u.suggested[i]
			switch {
			case w.isBlocker:
				r.addBlocker(w, inEditedFiles, hasPatch)
			case len(w.made) > 0:
				r.Failing, r.Fixed = r.Failing+1, r.Fixed+1
			}
			w.plan, w.reading, w.claims = nil, reading{}, nil // The result takes their place in memory.
		}
	}
	return r
}

func (g *group) countEdits() (count int) {
	for _, u := range g.units {
		for _, w := range u.workloads {
			count += len(w.made)
		}
	}
	return count
}

func (w *workload) subject(at fieldpath.Position, container string, field fieldpath.Path) Subject {
	subject := Subject{
		at, w.unit.Path, w.plan.Kind, w.plan.Namespace, w.plan.Name, container, field.String(), w.unit.Destination,
	}
	if w.unit.Kind == files.PlainFile || w.unit.IsFetched() {
		subject.Unit = ""
	}
	return subject
}

// addBlocker judges a workload as it was read from the edited files.
func (r *Result) addBlocker(w *workload, inEditedFiles, hasPatch bool) {
	object := w.judged.Object
	if inEditedFiles && w.source != nil {
		object.Source = w.source
	}
	template := w.plan.With(w.made)
	now := []podsecurity.Workload{podsecurity.NewWorkloadAt(object, w.plan.SpecPath, template)}
	now[0].Part = w.judged.Part
	blockers := w.judge.Blockers(w.level, now)
	switch {
	case w.unadmitted != nil:
		blockers = []podsecurity.Blocker{*w.unadmitted}
	case w.asAdmitted && len(w.judge.Blockers(w.level, w.sccs.verdict.AsAdmitted(now))) == 0:
		blockers = nil
	}
	r.Failing++
	if len(blockers) == 0 {
		r.Fixed++
		return
	}
	for _, blocker := range blockers {
		r.blockers = append(r.blockers, blockerIn{w.unit.Destination, blocker})
	}
	needs := w.judge.Verdict(now).Level
	for _, finding := range blockers[0].Findings() {
		subject := w.subject(finding.Position(), finding.Container, finding.Field)
		reason := w.whyLeft(finding)
		if hasPatch && (reason.Cause == fix.NoValue || reason.Cause == fix.NotEditable) {
			reason.Remedy = "Add the patch that is given for " + w.unit.DeployedBy.Kind + " " + w.unit.DeployedBy.Name + "."
		}
		r.Left = append(r.Left, Left{subject, reason, finding.ID, w.level, needs})
	}
}

// Destinations are those that were judged.
func (r *Result) Destinations() []string { return slices.Sorted(maps.Keys(r.assessments)) }

// Assessments are those of a destination's namespaces, with only the blockers that are left.
func (r *Result) Assessments(destination string) []assess.Assessment {
	left := map[string][]podsecurity.Blocker{}
	for _, blocker := range r.blockers {
		if blocker.destination == destination {
			left[blocker.Namespace] = append(left[blocker.Namespace], blocker.Blocker)
		}
	}
	assessments := slices.Clone(r.assessments[destination])
	for i := range assessments {
		assessments[i].Blockers = left[assessments[i].Name]
	}
	return assessments
}

func (w *workload) whyLeft(finding podsecurity.Finding) fix.Reason {
	reason, wanted := w.plan.WhyLeft(finding)
	if wanted == "" {
		return reason
	}
	return w.obstacleTo(finding.Container, wanted)
}
