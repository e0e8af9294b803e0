package overview

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Team sums up the namespaces that have one value of the label of --group-by.
type Team struct {
	// Name is empty for those that lack the label.
	Name       string   `json:"name"`
	Namespaces []string `json:"namespaces"`
	Counts     Counts   `json:"counts"`
	// Blockers counts a workload with its pods once.
	Blockers int     `json:"blockers"`
	Causes   []Cause `json:"causes"`
}

// GroupBy gives each namespace to the team that one of its labels names.
func (o *Overview) GroupBy(label string, valueOf func(Namespace) string) {
	o.TeamLabel = label
	members := map[string][]Namespace{}
	for i := range o.Namespaces {
		n := &o.Namespaces[i]
		n.Team = valueOf(*n)
		members[n.Team] = append(members[n.Team], *n)
	}
	for name, namespaces := range members {
		o.Teams = append(o.Teams, newTeam(name, namespaces, o.Causes))
	}
	slices.SortFunc(o.Teams, func(a, b Team) int { return cmp.Compare(a.Name, b.Name) })
	if len(o.Teams) > 0 && o.Teams[0].Name == "" {
		o.Teams = slices.Concat(o.Teams[1:], o.Teams[:1])
	}
}

func newTeam(name string, namespaces []Namespace, causes []Cause) Team {
	team := Team{Name: name, Namespaces: Names(namespaces), Causes: []Cause{}}
	isOwn := map[string]bool{}
	for _, n := range namespaces {
		isOwn[n.Title()] = true
		*team.Counts.Present.Of(n.Present)++
		*team.Counts.Needed.Of(n.Needed)++
		team.Blockers += len(n.Groups())
	}
	for _, cause := range causes {
		cause.Namespaces = slices.DeleteFunc(slices.Clone(cause.Namespaces), func(n string) bool { return !isOwn[n] })
		cause.Count = len(cause.Namespaces)
		if cause.Count > 0 {
			team.Causes = append(team.Causes, cause)
		}
	}
	slices.SortStableFunc(team.Causes, func(a, b Cause) int { return cmp.Compare(b.Count, a.Count) })
	return team
}

// Part is one team's share of an overview.
type Part struct {
	Overview

	// Title is empty if the overview is not grouped.
	Title string
}

// TeamTitle is the label with a team's value.
func (o Overview) TeamTitle(name string) string {
	if name == "" {
		return "no label " + o.TeamLabel
	}
	return o.TeamLabel + "=" + name
}

// Parts returns one for each team, or else the whole.
func (o Overview) Parts() []Part {
	if len(o.Teams) == 0 {
		return []Part{{Overview: o}}
	}
	var parts []Part
	for _, team := range o.Teams {
		part := o
		part.Namespaces = o.Where(func(n Namespace) bool { return n.Team == team.Name })
		part.Counts, part.Causes, part.Files = team.Counts, team.Causes, nil
		part.NeededExceptions = ExceptionsToAdmit(part.Namespaces)
		parts = append(parts, Part{part, o.TeamTitle(team.Name)})
	}
	return parts
}

// Release names the Helm release or Argo CD application that marked the group's objects, or is empty.
func (g Group) Release() string {
	release := g.Main().Release
	for _, blocker := range g.Blockers {
		release = cmp.Or(release, blocker.Release)
	}
	return release.Describe()
}

// Findings returns each failing field once, for the object that people edit. Those of a cluster have no place, and work
// that is only remembered has no field.
func (g Group) Findings() []Finding {
	type key struct {
		container string
		failure   podsecurity.Failure
	}
	var all []Finding
	seen, shapes := map[key]bool{}, map[*podsecurity.Shape]bool{}
	for _, blocker := range slices.Concat([]Blocker{g.Main()}, g.Blockers) {
		if shapes[blocker.Shape()] {
			continue // Replicas are alike, and finding the fields is the costly part.
		}
		shapes[blocker.Shape()] = true
		// One object may fail alike in two fields, so only what another object has shown is left out.
		fresh := slices.DeleteFunc(blocker.fields(), func(f Finding) bool { return seen[key{f.Container, f.Failure}] })
		for _, f := range fresh {
			seen[key{f.Container, f.Failure}] = true
		}
		all = append(all, fresh...)
	}
	return all
}

func (b Blocker) fields() []Finding {
	if b.source != nil {
		return slices.Clone(b.Findings())
	}
	var fields []Finding
	for _, f := range b.Blocker.Findings() {
		fields = append(fields, Finding{ID: f.ID, Failure: f.Failure, Container: f.Container, Field: f.Field.String()})
	}
	if len(fields) == 0 {
		for _, failure := range b.Failures {
			fields = append(fields, Finding{ID: failure.ID, Failure: failure})
		}
	}
	return fields
}
