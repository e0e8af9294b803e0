package overview

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// Earlier is what a comparison needs of an earlier report's JSON.
type Earlier struct {
	About             About              `json:"about"`
	Namespaces        []earlierNamespace `json:"namespaces"`
	NotJudged         []notJudgedKey     `json:"notJudged"`
	AcceptedNotJudged []notJudgedKey     `json:"acceptedNotJudged"`
}

type notJudgedKey struct{ File, Kind, Name string }

type earlierNamespace struct {
	Name, Destination, Group string
	Present, Needed, Target  podsecurity.Level
	Blockers                 []struct {
		Kind, Name, Owner string
		Failures          []struct{ Check string }
	}
}

// ParseEarlier refuses the answer of another command, against which everything would look new.
func ParseEarlier(encoded []byte) (*Earlier, error) {
	var earlier Earlier
	if err := json.Unmarshal(encoded, &earlier); err != nil {
		return nil, err
	}
	if earlier.Namespaces == nil {
		return nil, errors.New("it lists no namespaces")
	}
	return &earlier, nil
}

func (n earlierNamespace) title() string { return Title(n.Name, n.Destination) }

// failing has the failed checks of each workload. A pod counts for its owner, so a restart changes nothing.
type failing map[string][]string

func (n earlierNamespace) failing() failing {
	checks := failing{}
	for _, blocker := range n.Blockers {
		top := blocker.Owner
		if top == "" || strings.HasPrefix(top, kinds.Node.Kind+" ") {
			top = blocker.Kind + " " + blocker.Name
		}
		for _, failure := range blocker.Failures {
			checks[top] = words.AppendNew(checks[top], failure.Check)
		}
	}
	return checks
}

func (n Namespace) failing() failing {
	checks := failing{}
	for _, blocker := range n.Blockers {
		top := blocker.Top().String()
		for _, failure := range blocker.Failures {
			checks[top] = words.AppendNew(checks[top], failure.Check)
		}
	}
	return checks
}

// beyond returns what fails here and not in another, as changes that are otherwise like a given one.
func (f failing) beyond(other failing, like Change) []Change {
	var changes []Change
	for workload, checks := range f {
		like.Workload = workload
		like.Checks = slices.DeleteFunc(slices.Clone(checks), func(check string) bool {
			return slices.Contains(other[workload], check)
		})
		if len(like.Checks) > 0 {
			changes = append(changes, like)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Workload, b.Workload) })
	return changes
}

// Progress is what has changed since an earlier report.
type Progress struct {
	Time time.Time `json:"time,omitzero"`
	// Fixed takes in the workloads that were removed.
	Fixed []Change `json:"fixed"`
	New   []Change `json:"new"`
	// Unconfirmed no longer show, but may fail as before.
	Unconfirmed []Change `json:"unconfirmed"`
	Moved       []Move   `json:"moved"`
}

// Change is some checks of one workload.
type Change struct {
	Namespace string   `json:"namespace"`
	Team      string   `json:"group,omitempty"`
	Workload  string   `json:"workload"`
	Checks    []string `json:"checks"`
	// Why is set for one that is unconfirmed.
	Why string `json:"why,omitempty"`
}

// Move is a change in one of a namespace's levels. An empty level is none.
type Move struct {
	Namespace string `json:"namespace"`
	Team      string `json:"group,omitempty"`
	// Level is present, needed or target.
	Level string            `json:"level"`
	From  podsecurity.Level `json:"from"`
	To    podsecurity.Level `json:"to"`
}

// Compare sets Since.
func (o *Overview) Compare(earlier *Earlier) {
	p := &Progress{Time: earlier.About.Time, Fixed: []Change{}, New: []Change{}, Unconfirmed: []Change{}, Moved: []Move{}}
	before := map[string]earlierNamespace{}
	for _, n := range earlier.Namespaces {
		before[n.title()] = n
	}
	doubt, accepted := o.doubt(earlier), o.acceptedChecks()
	for _, n := range o.Namespaces {
		p.add(before[n.Title()], n, accepted[n.Title()], doubt)
		delete(before, n.Title())
	}
	for _, n := range earlier.Namespaces {
		if _, isGone := before[n.title()]; isGone {
			gone := Change{Namespace: n.title(), Team: n.Group, Why: "its namespace is not in this report"}
			p.Unconfirmed = append(p.Unconfirmed, n.failing().beyond(nil, gone)...)
		}
	}
	o.Since = p
}

// acceptedChecks has what the settings accept in each namespace. That fails as before.
func (o Overview) acceptedChecks() map[string]failing {
	blockers := map[string][]Blocker{}
	for _, one := range o.Accepted {
		blockers[one.In().Title()] = append(blockers[one.In().Title()], one.Workload)
	}
	checks := map[string]failing{}
	for title, list := range blockers {
		checks[title] = Namespace{Blockers: list}.failing()
	}
	return checks
}

// doubt says why a finding that is gone may merely be out of sight, or is empty.
func (o Overview) doubt(earlier *Earlier) string {
	isNew := func(n files.NotJudged) bool {
		key := notJudgedKey{n.File, n.Kind, n.Name}
		return !slices.Contains(earlier.NotJudged, key) && !slices.Contains(earlier.AcceptedNotJudged, key)
	}
	isNewlyAccepted := func(a AcceptedNotJudged) bool { return isNew(a.NotJudged) }
	isNewlyExcluded := func(pattern string) bool { return !slices.Contains(earlier.About.Filter.Exclude, pattern) }
	switch {
	case slices.ContainsFunc(o.NotJudged, isNew), slices.ContainsFunc(o.AcceptedNotJudged, isNewlyAccepted):
		return "more is not judged now"
	case slices.ContainsFunc(o.About.Filter.Exclude, isNewlyExcluded):
		return "more is excluded now"
	case o.About.Filter.Version != earlier.About.Filter.Version:
		return "--version differs"
	default:
		return ""
	}
}

func (p *Progress) add(old earlierNamespace, n Namespace, accepted failing, doubt string) {
	change := Change{Namespace: n.Title(), Team: n.Team}
	then, now := old.failing(), n.failing()
	p.New = append(p.New, now.beyond(then, change)...)
	for workload, checks := range accepted {
		now[workload] = append(now[workload], checks...)
	}
	switch {
	case n.Target != "" && podsecurity.Looser(n.Target, old.Target):
		change.Why = "the target is now " + string(n.Target)
	case len(n.UnreadWork()) > 0:
		change.Why = "not everything could be read"
	default:
		change.Why = doubt
	}
	if change.Why == "" {
		p.Fixed = append(p.Fixed, then.beyond(now, change)...)
	} else {
		p.Unconfirmed = append(p.Unconfirmed, then.beyond(now, change)...)
	}
	for _, move := range []Move{
		{n.Title(), n.Team, "present", old.Present, n.Present},
		{n.Title(), n.Team, "needed", old.Needed, n.Needed},
		{n.Title(), n.Team, "target", old.Target, n.Target},
	} {
		if move.From != move.To && old.Name != "" {
			p.Moved = append(p.Moved, move)
		}
	}
}

// Summary is one sentence, which counts workloads.
func (p Progress) Summary() string {
	since := "the earlier report"
	if !p.Time.IsZero() {
		since = words.Time(p.Time)
	}
	unconfirmed := ""
	if len(p.Unconfirmed) > 0 {
		unconfirmed = fmt.Sprintf(", %d unconfirmed", len(p.Unconfirmed))
	}
	return fmt.Sprintf("Since %s: %d fixed, %d new%s, %s moved.",
		since, len(p.Fixed), len(p.New), unconfirmed, words.Count(len(p.Moved), "level"))
}

// ProgressRow is one change in words.
type ProgressRow struct{ Change, Team, Namespace, Subject, Detail string }

// Rows lists the changes, a team's together and the worst first.
func (p Progress) Rows() []ProgressRow {
	var rows []ProgressRow
	add := func(kind string, changes []Change) {
		for _, c := range changes {
			detail := strings.Join(c.Checks, ", ")
			if c.Why != "" {
				detail += " (" + c.Why + ")"
			}
			rows = append(rows, ProgressRow{kind, c.Team, c.Namespace, c.Workload, detail})
		}
	}
	add("new", p.New)
	add("unconfirmed", p.Unconfirmed)
	add("fixed", p.Fixed)
	headings := map[string]string{"present": "enforced", "needed": "passes", "target": "target"}
	for _, m := range p.Moved {
		detail := fmt.Sprintf("%s → %s", cmp.Or(m.From, "none"), cmp.Or(m.To, "none"))
		rows = append(rows, ProgressRow{"moved", m.Team, m.Namespace, headings[m.Level], detail})
	}
	slices.SortStableFunc(rows, func(a, b ProgressRow) int { return cmp.Compare(a.Team, b.Team) })
	return rows
}
