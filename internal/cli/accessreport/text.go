package accessreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/review"
	"github.com/posture-operator/posture/internal/words"
)

var titles = map[access.Risk]string{
	access.ClusterAdmin:        "Is cluster admin",
	access.BecomesClusterAdmin: "Can become cluster admin",
	access.Escalates:           "Escalates",
	access.Binds:               "Binds",
	access.EntersNodes:         "Enters nodes",
	access.ChangesAdmission:    "Changes admission",
	access.ChangesSCCs:         "Changes SCCs",
	access.ChangesPosture:      "Changes posture's policies",
	access.ChangesPodSecurity:  "Changes Pod Security labels",
	access.ReadsSecrets:        "Reads Secrets",
	access.Impersonates:        "Impersonates",
	access.EntersPods:          "Enters pods",
	access.Everyone:            "Is everyone",
	access.DoesNotExist:        "Does not exist",
	access.UnknownRole:         "Has a role that the files lack",
}

// An entry is a risk as people read it. One that a subject has alike in many namespaces is one entry.
type entry struct {
	first      risk
	namespaces []string
	// bindings counts those that give it.
	bindings int
}

// Entries is exported for the page.
func (s subject) Entries() []*entry {
	type likeness struct {
		risk                     access.Risk
		on, names, binding, step string
		isNew, isEverywhere      bool
	}
	var entries []*entry
	byLikeness := map[likeness]*entry{}
	for _, r := range s.Risks {
		key := likeness{
			r.Risk, r.On, strings.Join(r.Names, "\x00"), r.Binding.Kind + " " + r.Binding.Name, firstMay(r),
			r.isNew, r.Namespace == "",
		}
		e := byLikeness[key]
		if e == nil {
			e = &entry{first: r, bindings: 1}
			byLikeness[key] = e
			entries = append(entries, e)
		} else if r.Binding != e.first.Binding {
			e.bindings++
		}
		if r.Namespace != "" {
			e.namespaces = append(e.namespaces, r.Namespace)
		}
	}
	return entries
}

// firstMay allows for an empty path, which the file of --since may have.
func firstMay(r risk) string {
	if len(r.Path) == 0 {
		return ""
	}
	return r.Path[0].May
}

// Title says what the subject can do, and where.
func (e *entry) Title() string {
	r := e.first
	title, isKnown := titles[r.Risk]
	if !isKnown {
		title = string(r.Risk)
	}
	resource, _, _ := strings.Cut(r.On, ".")
	switch r.Risk {
	case access.Escalates, access.Binds, access.Impersonates:
		title += " " + resource
	case access.ChangesAdmission, access.ChangesPosture:
		title += ": " + resource
	case access.UnknownRole:
		title += ": " + r.On
	case access.DoesNotExist:
		title += ", so whoever creates it gets " + r.On
	case access.Everyone:
		title += ", and has " + r.On
	}
	if len(r.Names) > 0 {
		title += " named " + words.Some(r.Names, 3)
	}
	if len(e.namespaces) > 0 {
		title += " in " + words.Some(e.namespaces, 3)
	}
	return title
}

// Change names the binding to change, and its place in the files.
func (e *entry) Change() string {
	change := e.first.Binding.String()
	if e.first.File != "" {
		change += fmt.Sprintf(" at %s:%d", e.first.File, e.first.Line)
	}
	if e.bindings > 1 {
		change += fmt.Sprintf(", and %d more of that name", e.bindings-1)
	}
	return change
}

// Steps is empty for a risk that lies in the binding.
func (e *entry) Steps() []string {
	if e.first.Risk.IsAboutBinding() {
		return nil
	}
	return review.Lines(e.first.Path)
}

func (e *entry) Controls() string { return strings.Join(e.first.Controls, ", ") }

func (e *entry) IsNew() bool { return e.first.isNew }

// A count is how many subjects have a risk.
type count struct {
	Title    string
	Subjects int
}

// Counts leaves out the risks that nobody has.
func (a *answer) Counts() []count {
	var counts []count
	for _, kind := range access.Risks {
		c := count{Title: titles[kind]}
		for _, s := range a.Subjects {
			if slices.ContainsFunc(s.Risks, func(r risk) bool { return r.Risk == kind }) {
				c.Subjects++
			}
		}
		if c.Subjects > 0 {
			counts = append(counts, c)
		}
	}
	return counts
}

// Summary is the line that counts the subjects.
func (a *answer) Summary() string {
	where := ""
	if a.About.Namespace != "" {
		where = " in namespace " + a.About.Namespace
	}
	return words.Count(len(a.Subjects), "subject") + " with risks" + where + "."
}

// Limits says what the review has not looked at.
func (a *answer) Limits() []string {
	var lines []string
	if len(a.Platform) > 0 {
		lines = append(lines, fmt.Sprintf(
			"Not shown: %s of the platform itself; -o json lists them.", words.Count(len(a.Platform), "controller"),
		))
	}
	if a.About.Cluster == nil {
		lines = append(lines, "Files do not tell which accounts exist, or what else the cluster grants.")
	}
	return append(lines, "Only RBAC was consulted. A step through a pod works only if such a pod runs.")
}

func (a *answer) Describe(text *output.Text) {
	if a.Changes == nil {
		text.Line("%s", a.Summary())
		describeSubjects(text, "", a.Subjects)
	} else {
		a.Changes.describe(text)
		text.Section("%s Leave out --since to list them.", a.Summary())
	}
	a.DescribeOmissions(text)
	text.Gap()
	for _, line := range a.Limits() {
		text.Line("%s", line)
	}
}

func describeSubjects(text *output.Text, mark string, subjects []subject) {
	for _, s := range subjects {
		text.Section("%s%s", mark, s.ObjectRef)
		if len(s.Members) > 0 {
			text.Line("  members: %s", output.SortedWords(s.Members))
		}
		for _, e := range s.Entries() {
			text.Line("  %s (CIS %s)", e.Title(), e.Controls())
			for i, step := range e.Steps() {
				text.Line("    %d. %s", i+1, step)
			}
			text.Line("    change: %s", e.Change())
		}
	}
}

// Summary counts the changes.
func (c *changes) Summary() string {
	if len(c.New)+len(c.Gone)+len(c.Joined)+len(c.Left) == 0 {
		return "Nothing has changed since " + words.Time(c.Since) + "."
	}
	return fmt.Sprintf(
		"Since %s, %s gained risks and %d lost some.", words.Time(c.Since), words.Count(len(c.New), "subject"), len(c.Gone),
	)
}

// Memberships words who has joined or left a group.
func (c *changes) Memberships() []string {
	var lines []string
	for _, joined := range c.Joined {
		lines = append(lines, "Joined Group "+joined.Group+": "+output.SortedWords(joined.Users))
	}
	for _, left := range c.Left {
		lines = append(lines, "Left Group "+left.Group+": "+output.SortedWords(left.Users))
	}
	return lines
}

func (c *changes) describe(text *output.Text) {
	text.Line("%s", c.Summary())
	for _, line := range c.Memberships() {
		text.Line("%s", line)
	}
	describeSubjects(text, "New: ", c.New)
	describeSubjects(text, "Gone: ", c.Gone)
}
