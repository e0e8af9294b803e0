package identity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/words"
)

// How YuniKorn tells which application a pod is in.
const (
	yuniKornScheduler = "yunikorn"
	applicationKey    = "yunikorn.apache.org/app-id"
	placeholderKey    = "yunikorn.apache.org/placeholder"
	// uniqueSuffix ends the IDs that its admission controller writes under generateUniqueAppId. It stands for the pod's UID.
	uniqueSuffix = "-uniqueautogen"
	// nobody is whom it charges for a pod with no stamp.
	nobody = "nobody"
)

// sharedApplication returns the ID of a pod's application, or "" if the pod cannot share one with another user's. A pod
// with no ID is taken to be in its namespace's, as it is by default.
func sharedApplication(pod *corev1.Pod) string {
	id := cmp.Or(pod.Labels[applicationKey], pod.Annotations[applicationKey], pod.Labels["applicationId"], pod.Labels["spark-app-selector"])
	switch {
	case pod.Spec.SchedulerName != yuniKornScheduler, strings.HasSuffix(id, uniqueSuffix):
		return ""
	case pod.Annotations[placeholderKey] == "true":
		return "" // The scheduler makes these under its own account, to hold room for a gang.
	case id == "":
		return fmt.Sprintf("%.63s", "yunikorn-"+cmp.Or(pod.Namespace, corev1.NamespaceDefault)+"-autogen")
	default:
		return id
	}
}

// MixedApplication is a YuniKorn application with the pods of several users. YuniKorn charges them all to the user of
// its first pod.
type MixedApplication struct {
	ID         string   `json:"id"`
	Namespaces []string `json:"namespaces"`
	Pods       int      `json:"pods"`
	Users      []string `json:"users"`
	// OldestUser is the user of its oldest unfinished pod, who pays unless an earlier pod has finished.
	OldestUser string `json:"oldestUser"`
}

func mixedApplications(pods []PodUsage) []MixedApplication {
	byID := map[string][]PodUsage{}
	for _, pod := range pods {
		if pod.Application != "" {
			byID[pod.Application] = append(byID[pod.Application], pod)
		}
	}
	userOf := func(pod PodUsage) string {
		stamp, _ := ParseStamp(pod.Stamp)
		return cmp.Or(stamp.User, nobody)
	}
	mixed := []MixedApplication{}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		var users, namespaces []string
		for _, pod := range byID[id] {
			users, namespaces = append(users, userOf(pod)), append(namespaces, cmp.Or(pod.Namespace, corev1.NamespaceDefault))
		}
		if users = words.SortedSet(users); len(users) > 1 {
			oldest := slices.MinFunc(byID[id], func(a, b PodUsage) int { return cmp.Compare(a.Created, b.Created) })
			mixed = append(mixed, MixedApplication{id, words.SortedSet(namespaces), len(byID[id]), users, userOf(oldest)})
		}
	}
	return mixed
}
