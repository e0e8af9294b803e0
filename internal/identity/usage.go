package identity

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/posture-operator/posture/internal/kinds"
	"github.com/posture-operator/posture/internal/words"
)

// What usage can be summed by.
const (
	ByUser  = "user"
	ByGroup = "group"
)

// PodUsage is a pod's stamp and what the scheduler sets aside for it.
type PodUsage struct {
	Object

	MilliCPU, MemoryBytes int64
}

// NewPodUsage returns false for a pod that has finished.
func NewPodUsage(pod *corev1.Pod) (PodUsage, bool) {
	requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{UseStatusResources: true})
	return PodUsage{ObjectOf(kinds.Pod, pod), requests.Cpu().MilliValue(), requests.Memory().Value()},
		pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// DefaultRequests does as the API server does with a limit that has no request.
func DefaultRequests(spec *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			resources := &containers[i].Resources
			for name, limit := range resources.Limits {
				if resources.Requests == nil {
					resources.Requests = corev1.ResourceList{}
				}
				if _, requested := resources.Requests[name]; !requested {
					resources.Requests[name] = limit
				}
			}
		}
	}
}

// Usage is the requests of pods, summed by the names in their stamps.
type Usage struct {
	By string `json:"by"`
	// Rows have the largest CPU request first.
	Rows []UsageRow `json:"usage"`
	// Unattributed is the pods with no stamp that can be read, or when summing by group, with no group.
	Unattributed UsageRow `json:"unattributed"`
	// Total counts each pod once.
	Total UsageRow `json:"total"`
}

// UsageRow is the sum for one name.
type UsageRow struct {
	Name           string `json:"name,omitempty"`
	Pods           int    `json:"pods"`
	UnverifiedPods int    `json:"unverifiedPods"`
	CPUMillicores  int64  `json:"cpuMillicores"`
	MemoryBytes    int64  `json:"memoryBytes"`
}

func (r *UsageRow) add(pod PodUsage, trust Trust) {
	r.Pods++
	r.CPUMillicores += pod.MilliCPU
	r.MemoryBytes += pod.MemoryBytes
	if trust != Verified && trust != Unstamped {
		r.UnverifiedPods++
	}
}

// SumUsage sums pods ByUser or ByGroup. The keys tell which stamps are verified.
func SumUsage(pods []PodUsage, keys Keys, by string) Usage {
	answer := Usage{By: by, Rows: []UsageRow{}}
	places := map[string]int{}
	for _, pod := range pods {
		trust := keys.Check(pod.Object)
		answer.Total.add(pod, trust)
		stamp, err := ParseStamp(pod.Stamp)
		names := []string{stamp.User}
		if by == ByGroup {
			names = words.SortedSet(stamp.Groups)
		}
		if err != nil || len(names) == 0 {
			answer.Unattributed.add(pod, trust)
			continue
		}
		for _, name := range names {
			if _, known := places[name]; !known {
				places[name] = len(answer.Rows)
				answer.Rows = append(answer.Rows, UsageRow{Name: name})
			}
			answer.Rows[places[name]].add(pod, trust)
		}
	}
	slices.SortFunc(answer.Rows, func(a, b UsageRow) int {
		return cmp.Or(cmp.Compare(b.CPUMillicores, a.CPUMillicores), cmp.Compare(a.Name, b.Name))
	})
	return answer
}
