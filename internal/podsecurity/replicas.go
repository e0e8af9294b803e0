package podsecurity

import (
	"cmp"
	"iter"
	"slices"
)

// likeness is all that a plan can tell of a pod that has an owner.
type likeness struct {
	owner                 Ref
	account, runtimeClass string
	images                PodImages
	shape                 *Shape
	ended, isBuild        bool
}

func (w Workload) likeness() likeness {
	return likeness{w.Owner, w.account, w.runtimeClass, w.images, w.shape, w.Ended != 0, w.IsBuild}
}

// IsReplicaOf reports whether two running pods are so alike that a plan is the same with one of them as with both.
func (w Workload) IsReplicaOf(other Workload) bool {
	return w.shape == other.shape && w.Name != other.Name && w.Ended == 0 && w.Top() == w.Owner &&
		w.likeness() == other.likeness()
}

// FoldPods returns one pod for all replicas that no plan can tell apart, sorted by name. A plan then costs the same for
// a thousand replicas as for one, and its notes are the same as with every pod. It must not be used where a Refusal is
// to be judged, which looks at the age of each pod.
func FoldPods(pods iter.Seq[Workload]) []Workload {
	var folded []Workload
	places := map[likeness]int{}
	for pod := range pods {
		key := pod.likeness()
		i, known := places[key]
		if !known || pod.Top() != pod.Owner {
			places[key] = len(folded)
			folded = append(folded, pod)
			continue
		}
		// Notes name the first running pod, and the record holds the last one that ended.
		if kept := folded[i]; pod.Ended > kept.Ended || pod.Ended == kept.Ended && pod.Name < kept.Name {
			folded[i] = pod
		}
	}
	slices.SortFunc(folded, func(a, b Workload) int { return cmp.Compare(a.Name, b.Name) })
	return folded
}

// CountTops is how many workloads someone would have to edit to fix some blockers.
func CountTops(blockers []Blocker) int {
	tops := map[Ref]bool{}
	for _, blocker := range blockers {
		tops[blocker.Top()] = true
	}
	return len(tops)
}
