package podsecurity

import (
	"cmp"
	"iter"
	"slices"
)

// FoldPods returns one pod for all that no plan can tell apart, sorted by name. A plan then costs the same for a
// thousand replicas as for one, and its notes are the same as with every pod. It must not be used where a Refusal is
// to be judged, which looks at the name and age of each pod. keepUnowned is for a report, which lists every pod that has
// no owner.
func FoldPods(pods iter.Seq[Workload], keepUnowned bool) []Workload {
	type likeness struct {
		owner        Ref
		runtimeClass string
		shape        *Shape
		ended        bool
	}
	var folded []Workload
	places := map[likeness]int{}
	for pod := range pods {
		key := likeness{pod.Owner, pod.runtimeClass, pod.shape, pod.Ended != 0}
		i, known := places[key]
		if !known || keepUnowned && pod.Owner.IsZero() {
			places[key], folded = len(folded), append(folded, pod)
			continue
		}
		// Notes name the first running pod, and the record holds the last one that ended.
		kept, alike := &folded[i], folded[i].alike+1
		if pod.Ended > kept.Ended || pod.Ended == kept.Ended && pod.Name < kept.Name {
			*kept = pod
		}
		kept.alike = alike
	}
	slices.SortFunc(folded, func(a, b Workload) int { return cmp.Compare(a.Name, b.Name) })
	return folded
}

// CountUnfolded is how many workloads some blockers stand for.
func CountUnfolded(blockers []Blocker) int {
	count := len(blockers)
	for _, blocker := range blockers {
		count += blocker.alike
	}
	return count
}
