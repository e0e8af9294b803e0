package assess

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Obstacle is a check or an SCC that keeps namespaces from a level.
type Obstacle struct {
	// Check is a check's ID, and SCC an SCC's name. One of them is set.
	Check podsecurity.CheckID `json:"check,omitempty"`
	SCC   string              `json:"scc,omitempty"`
}

func (o Obstacle) String() string {
	if o.SCC != "" {
		return "May use SCC " + o.SCC
	}
	return podsecurity.HelpFor(o.Check).Title
}

// Obstacles returns what keeps the namespace from its target. If nothing does and lookFurther is set, it returns what
// keeps it from the next stricter level.
func (a Assessment) Obstacles(lookFurther bool) []Obstacle {
	verdict, level, blockers := a.situation.Verdict, a.Target, a.Blockers
	if lookFurther && len(blockers) == 0 && !podsecurity.Looser(a.Needed, level) {
		level, blockers = podsecurity.Stricter(a.Needed), verdict.Blockers
	}
	var obstacles []Obstacle
	add := func(obstacle Obstacle) {
		if !slices.Contains(obstacles, obstacle) {
			obstacles = append(obstacles, obstacle)
		}
	}
	for _, blocker := range blockers {
		for _, failure := range blocker.Failures {
			add(Obstacle{Check: failure.ID})
		}
	}
	for _, grant := range a.situation.Granted.GrantsAbove(cmp.Or(level, podsecurity.Privileged)) {
		add(Obstacle{SCC: grant.SCC})
	}
	return obstacles
}
