package podsecurity

import (
	"cmp"
	"slices"
	"strings"
)

// BlockerGroup is the blockers that one edit mends: a Deployment with its ReplicaSet and pods, say.
type BlockerGroup struct {
	// Name is that of their topmost owner, such as "Deployment web".
	Name string
	// Pods are the names of the pods among them, but for a pod that is the group itself.
	Pods     []string
	Failures []Failure
}

// maxDepth ends a chain of owners. Anyone can write ownerReferences, so they may form a circle.
const maxDepth = 8

func nameOf(workload Workload) string { return workload.Kind + " " + workload.Name }

// withTopOwners returns a copy in which each workload's owner is the topmost that is known.
func withTopOwners(workloads []Workload) []Workload {
	owners := map[string]string{}
	for _, workload := range workloads {
		if workload.Kind != KindPod && workload.Owner != "" {
			owners[nameOf(workload)] = workload.Owner
		}
	}
	workloads = slices.Clone(workloads)
	for i := range workloads {
		for range maxDepth {
			workloads[i].Owner = cmp.Or(owners[workloads[i].Owner], workloads[i].Owner)
		}
	}
	return workloads
}

// GroupBlockers groups blockers by their owner, in the order given.
func GroupBlockers(blockers []Blocker) []BlockerGroup {
	var groups []BlockerGroup
	places := map[string]int{}
	for _, blocker := range blockers {
		top := cmp.Or(blocker.Owner, nameOf(blocker.Workload))
		// A static pod's owner is its node, which is not what anyone would fix.
		if strings.HasPrefix(top, "Node ") {
			top, blocker.Owner = nameOf(blocker.Workload), ""
		}
		if _, known := places[top]; !known {
			places[top] = len(groups)
			groups = append(groups, BlockerGroup{Name: top})
		}
		group := &groups[places[top]]
		if blocker.Kind == KindPod && blocker.Owner != "" {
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
