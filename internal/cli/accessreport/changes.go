package accessreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/words"
)

// changes is the difference from an earlier review. Each subject has only the risks that it has gained or lost.
type changes struct {
	Since time.Time `json:"since"`
	New   []subject `json:"new"`
	Gone  []subject `json:"gone"`
	// Joined has the users who are new in a Group object that has a risk, and Left those who are in it no more.
	Joined []membership `json:"joined"`
	Left   []membership `json:"left"`
}

type membership struct {
	Group string   `json:"group"`
	Users []string `json:"users"`
}

// readEarlier refuses a review of other namespaces than this one's, since the difference would be no change.
func readEarlier(path, namespace string) (*answer, error) {
	raw, err := os.ReadFile(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	text, err := object.ToText(path, raw)
	if err != nil {
		return nil, fmt.Errorf("--since %s: %w", path, err)
	}
	const wanted = "--since %s is not the output of posture report access -o json"
	var earlier answer
	if err := json.Unmarshal(text.Text, &earlier); err != nil {
		return nil, fmt.Errorf(wanted+": %w", path, err)
	}
	if earlier.Subjects == nil {
		return nil, fmt.Errorf(wanted+": it has no subjects", path)
	}
	if earlier.About.Namespace != namespace {
		scope := cmp.Or(earlier.About.Namespace, "all namespaces")
		return nil, exit.Errorf(exit.Usage, "--since %s is a review of %s: give the same -n as then", path, scope)
	}
	return &earlier, nil
}

// in returns the part of an earlier review that is about one destination.
func (a *answer) in(destination string) *answer {
	isElsewhere := func(s subject) bool { return s.Destination != destination }
	return &answer{About: a.About, Subjects: slices.DeleteFunc(a.everyone(), isElsewhere)}
}

// compare also marks the new risks in the current answer.
func compare(earlier, current *answer) *changes {
	before, now := earlier.everyone(), current.everyone()
	c := &changes{
		Since: earlier.About.Time, Joined: membersNotIn(now, before), Left: membersNotIn(before, now),
		Gone: risksNotIn(before, now, func(*risk) {}),
	}
	c.New = risksNotIn(now, before, func(r *risk) { r.isNew = true })
	return c
}

func (s subject) exposure(r risk) access.Exposure {
	limit := access.Limit{Namespace: r.Namespace, Names: r.Names}
	return access.Exposure{Subject: s.asSubject(), Risk: r.Risk, On: r.On, Limit: limit, IsIndirect: r.Indirect}
}

// risksNotIn returns the subjects with those of their risks that the others do not cover, and marks each.
func risksNotIn(subjects, others []subject, mark func(*risk)) []subject {
	var exposures []access.Exposure
	for _, s := range others {
		for _, r := range s.Risks {
			exposures = append(exposures, s.exposure(r))
		}
	}
	baseline := access.NewBaseline(exposures)
	differing := []subject{}
	for _, s := range subjects {
		var risks []risk
		for i, r := range s.Risks {
			if !baseline.Covers(s.exposure(r)) {
				mark(&s.Risks[i])
				risks = append(risks, s.Risks[i])
			}
		}
		if len(risks) > 0 {
			s.Risks = risks
			differing = append(differing, s)
		}
	}
	return differing
}

// membersNotIn compares the groups that are in both lists.
func membersNotIn(subjects, others []subject) []membership {
	members := map[string][]string{}
	for _, s := range others {
		if s.Kind == "Group" {
			members[s.Name] = s.Members
		}
	}
	differing := []membership{}
	for _, s := range subjects {
		theirs, isInBoth := members[s.Name]
		users := slices.DeleteFunc(slices.Clone(s.Members), func(user string) bool { return slices.Contains(theirs, user) })
		if isInBoth && len(users) > 0 {
			differing = append(differing, membership{s.Name, users})
		}
	}
	return differing
}

// Verdict is the error of --fail-on new, or nil.
func (a *answer) Verdict() error {
	if !a.failsOnNew {
		return nil
	}
	var names []string
	for _, s := range a.Changes.New {
		names = append(names, s.String())
	}
	for _, joined := range a.Changes.Joined {
		names = append(names, "new members of Group "+joined.Group)
	}
	if len(names) == 0 {
		return nil
	}
	return exit.Errorf(exit.Findings, "failed: new risks for %s", words.Some(names, 3))
}
