package assess

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Obstacle is a check or an SCC that keeps namespaces from a level.
type Obstacle struct {
	// Check is a check's ID, and SCC an SCC's name. Other describes what is neither. One of them is set.
	Check podsecurity.CheckID `json:"check,omitempty"`
	SCC   string              `json:"scc,omitempty"`
	Other string              `json:"other,omitempty"`
}

func obstacleOf(blocker podsecurity.Blocker, failure podsecurity.Failure) Obstacle {
	switch {
	case failure.ID != "":
		return Obstacle{Check: failure.ID}
	case blocker.Remembered() != nil:
		return Obstacle{Other: "Recent work that has ended"}
	default:
		return Obstacle{Other: "Pods that a controller or admission changes"}
	}
}

func (o Obstacle) String() string {
	if o.SCC != "" {
		return "May use SCC " + o.SCC
	}
	return cmp.Or(o.Other, podsecurity.HelpFor(o.Check).Title)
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
			add(obstacleOf(blocker, failure))
		}
	}
	for _, grant := range a.situation.Granted.GrantsAbove(cmp.Or(level, podsecurity.Privileged)) {
		add(Obstacle{SCC: grant.SCC})
	}
	return obstacles
}
