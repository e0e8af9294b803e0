package podsecurity

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/words"
)

// BlockerGroup is the blockers that one edit mends: a Deployment with its ReplicaSet and pods, say.
type BlockerGroup struct {
	// Name is that of their topmost owner, such as "Deployment web".
	Name string
	// Pods are the names of the pods among them, but for a pod that is the group itself.
	Pods     []string
	Failures []Failure
	// Admission says what admission changes in their pods.
	Admission string
	// OnlyAsAdmitted says that their templates pass, and admission adds what fails.
	OnlyAsAdmitted bool
}

// MaxOwners ends a chain of owners. Anyone can write ownerReferences, so they may form a circle.
const MaxOwners = 8

// WithTopOwners returns a copy in which each workload's owner is the topmost that is known.
func WithTopOwners(workloads []Workload) []Workload {
	owners := map[Ref]Ref{}
	for _, workload := range workloads {
		if workload.Kind != KindPod && !workload.Owner.IsZero() {
			owners[workload.Ref()] = workload.Owner
		}
	}
	workloads = slices.Clone(workloads)
	for i := range workloads {
		for range MaxOwners {
			above, found := owners[workloads[i].Owner]
			if !found {
				break
			}
			workloads[i].Owner = above
		}
	}
	return workloads
}

// Top is what someone would edit to change a workload: its owner, or else the workload itself. A static pod's owner is
// its node, which is not what anyone would fix.
func (w Workload) Top() Ref {
	if w.Owner.IsZero() || w.Owner.GroupKind == kinds.Node {
		return w.Ref()
	}
	return w.Owner
}

// GroupBlockers groups blockers by their owner, in the order given.
func GroupBlockers(blockers []Blocker) []BlockerGroup {
	var groups []BlockerGroup
	places, failsAsWritten := map[Ref]int{}, map[Ref]bool{}
	for _, blocker := range blockers {
		top := blocker.Top()
		if _, known := places[top]; !known {
			places[top] = len(groups)
			groups = append(groups, BlockerGroup{Name: top.String()})
		}
		group := &groups[places[top]]
		if blocker.Kind == KindPod && top == blocker.Owner {
			group.Pods = append(group.Pods, blocker.Name)
		}
		if blocker.Ref() == top {
			failsAsWritten[top] = failsAsWritten[top] || !blocker.FailsOnlyAsAdmitted()
			group.OnlyAsAdmitted = !failsAsWritten[top]
		}
		group.Admission = cmp.Or(group.Admission, blocker.Admission)
		for _, failure := range blocker.Failures {
			group.Failures = words.AppendNew(group.Failures, failure)
		}
	}
	return groups
}

// Checks returns the names of the failed checks, once each.
func (g BlockerGroup) Checks() []string {
	var checks []string
	for _, failure := range g.Failures {
		checks = words.AppendNew(checks, failure.Check)
	}
	return checks
}
