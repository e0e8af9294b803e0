package overview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// Blocker is a workload that fails its namespace's target.
type Blocker struct {
	podsecurity.Blocker

	// source is nil in a cluster.
	source *files.Source
	// findings are worked out when a format shows them, since that takes far longer than the judgment.
	findings func() []Finding
}

// Finding is one field that fails one check, with the place at which a person would edit it.
type Finding struct {
	ID podsecurity.CheckID `json:"id"`
	podsecurity.Failure
	Container string `json:"container,omitempty"`
	Field     string `json:"field"`
	files.Place
}

func newBlockers(blockers []podsecurity.Blocker) []Blocker {
	all := make([]Blocker, len(blockers))
	for i, blocker := range blockers {
		all[i].Blocker = blocker
		if source, ok := blocker.Source.(*files.Source); ok {
			all[i].source, all[i].findings = source, sync.OnceValue(func() []Finding { return locate(blocker, source) })
		}
	}
	return all
}

// WithoutPlaces returns blockers as the decisions take them.
func WithoutPlaces(blockers []Blocker) []podsecurity.Blocker {
	all := make([]podsecurity.Blocker, len(blockers))
	for i, blocker := range blockers {
		all[i] = blocker.Blocker
	}
	return all
}

func locate(blocker podsecurity.Blocker, source *files.Source) []Finding {
	var findings []Finding
	for _, f := range blocker.Findings() {
		findings = append(findings, Finding{f.ID, f.Failure, f.Container, f.Field.String(), source.Find(f.Field)})
	}
	// The worst comes first. Under restricted, a check of its own stands in for that on hostPath volumes.
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.severity(), a.severity()) })
	return findings
}

func (f Finding) severity() int {
	if f.ID == "restrictedVolumes" {
		return podsecurity.Looseness(podsecurity.Baseline)
	}
	return podsecurity.Looseness(podsecurity.HelpFor(f.ID).Level)
}

// Findings returns the worst first. A blocker in a cluster has none, as it has no place.
func (b Blocker) Findings() []Finding {
	if b.source == nil {
		return nil
	}
	return b.findings()
}

// Position is that of the worst finding.
func (b Blocker) Position() fieldpath.Position {
	findings := b.Findings()
	if len(findings) > 0 {
		return findings[0].Position
	}
	return fieldpath.Position{}
}

// RenderedFrom is the directory of its chart or its outermost kustomization, or empty. A fetched one has none.
func (b Blocker) RenderedFrom() string {
	if b.source == nil || files.UnitOf(b.source).Kind == files.PlainFile || files.UnitOf(b.source).IsFetched() {
		return ""
	}
	return b.source.Unit.Location()
}

// Deployment says where it goes, and what takes it there. It is zero in a cluster.
func (b Blocker) Deployment() files.Deployment {
	if b.source == nil {
		return files.Deployment{}
	}
	deployment := b.source.Deployed()
	deployment.Destination = files.Cluster(deployment)
	return deployment
}

// Where names its place in words. It is empty in a cluster.
func (b Blocker) Where() string {
	switch {
	case b.source == nil:
		return ""
	case b.Deployment().DeployedBy != nil:
		return fmt.Sprintf("%s, as deployed by %s", Describe(b.Position()), b.Deployment().DeployedBy)
	case b.RenderedFrom() == "":
		return Describe(b.Position())
	default:
		return fmt.Sprintf("%s, as rendered from %s", Describe(b.Position()), b.RenderedFrom())
	}
}

// Describe writes a position as editors and terminals follow it.
func Describe(at fieldpath.Position) string {
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}

// MarshalJSON adds the places to what a blocker in a cluster has.
func (b Blocker) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		podsecurity.Blocker
		fieldpath.Position
		files.Deployment

		RenderedFrom string    `json:"renderedFrom,omitempty"`
		Findings     []Finding `json:"findings,omitempty"`
	}{b.Blocker, b.Position(), b.Deployment(), b.RenderedFrom(), b.Findings()})
}

// Group is the blockers that one edit fixes.
type Group struct {
	podsecurity.BlockerGroup

	Blockers []Blocker
}

// Groups keeps objects of one name apart, as two overlays or two files give them.
func (n Namespace) Groups() []Group {
	type key struct {
		name   podsecurity.Ref
		source *files.Source
	}
	var (
		groups []Group
		places = map[key]int{}
		// first holds the source of the first object of each name, which is taken for the owner of that name.
		first = map[podsecurity.Ref]*files.Source{}
	)
	for _, blocker := range slices.Backward(n.Blockers) {
		first[blocker.Ref()] = blocker.source
	}
	for _, blocker := range n.Blockers {
		k := key{blocker.Top(), blocker.source}
		if k.name == blocker.Owner {
			k.source = first[k.name]
		}
		if _, isKnown := places[k]; !isKnown {
			places[k], groups = len(groups), append(groups, Group{})
		}
		groups[places[k]].Blockers = append(groups[places[k]].Blockers, blocker)
	}
	for i, group := range groups {
		groups[i].BlockerGroup = podsecurity.GroupBlockers(WithoutPlaces(group.Blockers))[0]
	}
	return groups
}

// Main is the group's owner if that is among its blockers, and otherwise the first.
func (g Group) Main() Blocker {
	return g.Blockers[max(slices.IndexFunc(g.Blockers, func(b Blocker) bool { return b.Kind+" "+b.Name == g.Name }), 0)]
}
