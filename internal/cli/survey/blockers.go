package survey

import (
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// BlockerGroup is the blockers that one edit mends: a Deployment with its ReplicaSet and pods, say.
type BlockerGroup struct {
	// Name is that of their topmost owner, such as "Deployment web".
	Name string
	// Pods are the names of the pods among them, but for a pod that is the group itself.
	Pods     []string
	Failures []podsecurity.Failure
}

// GroupBlockers groups blockers by their topmost known owner, in the order given.
func GroupBlockers(blockers []podsecurity.Blocker) []BlockerGroup {
	owners := make(map[string]string, len(blockers))
	for _, blocker := range blockers {
		owners[blocker.Kind+" "+blocker.Name] = blocker.Owner
	}
	var groups []BlockerGroup
	places := map[string]int{}
	for _, blocker := range blockers {
		top := blocker.Kind + " " + blocker.Name
		// Anyone can write ownerReferences, so they may form a circle.
		for depth := 0; owners[top] != "" && depth < 8; depth++ {
			top = owners[top]
		}
		if _, known := places[top]; !known {
			places[top] = len(groups)
			groups = append(groups, BlockerGroup{Name: top})
		}
		group := &groups[places[top]]
		if blocker.Kind == podsecurity.KindPod && blocker.Owner != "" {
			group.Pods = append(group.Pods, blocker.Name)
		}
		for _, failure := range blocker.Failures {
			if !slices.Contains(group.Failures, failure) {
				group.Failures = append(group.Failures, failure)
			}
		}
	}
	return groups
}

// Checks returns the names of the failed checks, once each.
func (g BlockerGroup) Checks() []string {
	var checks []string
	for _, failure := range g.Failures {
		if !slices.Contains(checks, failure.Check) {
			checks = append(checks, failure.Check)
		}
	}
	return checks
}
