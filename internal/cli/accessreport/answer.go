package accessreport

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/words"
)

type answer struct {
	About about `json:"about"`
	// Changes is set with --since.
	Changes  *changes  `json:"changes,omitempty"`
	Subjects []subject `json:"subjects"`
	// Platform has the risks that the platform's own controllers have through their own roles.
	Platform []subject `json:"platform"`
	review.Omissions

	failsOnNew bool
}

type about struct {
	Time           time.Time `json:"time"`
	PostureVersion string    `json:"postureVersion"`
	// Benchmark is the edition that the numbers of the controls are from.
	Benchmark string   `json:"benchmark"`
	Cluster   *cluster `json:"cluster,omitempty"`
	Paths     []string `json:"paths,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
}

type cluster struct {
	Server  string `json:"server"`
	Version string `json:"version"`
}

type subject struct {
	// Destination is read from an earlier review. In a new one, the writer adds it.
	Destination string `json:"destination,omitempty"`
	output.ObjectRef

	// Members has the users of a Group object.
	Members []string `json:"members,omitempty"`
	Risks   []risk   `json:"risks"`
}

type risk struct {
	Risk access.Risk `json:"risk"`
	// On is the resource, or for a risk in a binding the role.
	On string `json:"on,omitempty"`
	// Namespace and Names are set where it reaches no further.
	Namespace string   `json:"namespace,omitempty"`
	Names     []string `json:"names,omitempty"`
	Indirect  bool     `json:"indirect,omitempty"`
	// Binding is what to change. That is an SCC where one lists the subject itself.
	Binding output.ObjectRef `json:"binding"`
	fieldpath.Position
	Path     []review.Step `json:"path"`
	Controls []string      `json:"controls"`

	isNew bool
}

// add takes the findings of one subject one after another.
func (a *answer) add(finding access.Finding, members map[string][]string, files *accessfacts.Files) {
	steps := review.NewSteps(finding.Path)
	r := risk{
		Risk: finding.Risk, On: finding.On, Namespace: finding.Limit.Namespace, Names: finding.Limit.Names,
		Indirect: finding.IsIndirect, Binding: cmp.Or(steps[0].Binding, steps[0].Role), Path: steps,
		Controls: controlsOf(finding),
	}
	if files != nil {
		r.Position = files.Position(finding.Path.Binding)
	}
	list := &a.Subjects
	if finding.Path.IsPlatforms() {
		list = &a.Platform
	}
	if len(*list) == 0 || (*list)[len(*list)-1].ObjectRef != steps[0].Subject {
		s := subject{ObjectRef: steps[0].Subject}
		if finding.Subject.IsGroup && len(members[s.Name]) > 0 {
			s.Members = words.SortedSet(members[s.Name])
		}
		*list = append(*list, s)
	}
	last := &(*list)[len(*list)-1]
	last.Risks = append(last.Risks, r)
}

// everyone returns the subjects, the platform's included.
func (a *answer) everyone() []subject { return slices.Concat(a.Subjects, a.Platform) }

// Rows has one for each risk, worst first. It has no time and no line numbers, so that two sheets can be compared.
func (a *answer) Rows() [][]string {
	rows := [][]string{{
		"kind", "subject", "risk", "on", "namespace", "names", "binding", "path", "controls", "members", "platform", "change",
	}}
	addRows := func(subjects []subject, platform, change string) {
		for _, s := range subjects {
			for _, r := range s.Risks {
				change := change
				if r.isNew {
					change = "new"
				}
				rows = append(rows, []string{
					s.Kind, s.asSubject().Name, string(r.Risk), r.On, r.Namespace, output.SortedWords(r.Names),
					r.Binding.String(), strings.Join(review.Lines(r.Path), " | "), strings.Join(r.Controls, " "),
					output.SortedWords(s.Members), platform, change,
				})
			}
		}
	}
	addRows(a.Subjects, "", "")
	addRows(a.Platform, "yes", "")
	if a.Changes != nil {
		addRows(a.Changes.Gone, "", "gone")
	}
	return rows
}

func (s subject) asSubject() access.Subject {
	if s.Kind == "ServiceAccount" {
		return access.Subject{Name: access.AccountUser(s.Namespace, s.Name)}
	}
	return access.Subject{Name: s.Name, IsGroup: s.Kind == "Group"}
}
