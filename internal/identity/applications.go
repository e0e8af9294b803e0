package identity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/internal/words"
)

// How YuniKorn tells which application a pod is in.
const (
	yuniKornScheduler = "yunikorn"
	applicationKey    = "yunikorn.apache.org/app-id"
	// placeholderKey marks the pods that hold room for a gang. Before YuniKorn 1.6, oldPlaceholderKey did.
	placeholderKey    = "internal.yunikorn.apache.org/placeholder"
	oldPlaceholderKey = "yunikorn.apache.org/placeholder"
	// uniqueSuffix ends the IDs that its admission controller writes under generateUniqueAppId. It stands for the pod's
	// UID.
	uniqueSuffix = "-uniqueautogen"
	// nobody is whom it charges for a pod with no stamp.
	nobody = "nobody"
)

// DefaultYuniKornAccount is the user under which YuniKorn's scheduler runs if it is installed as its manual says.
const DefaultYuniKornAccount = "system:serviceaccount:yunikorn:yunikorn-admin"

// Membership is what a pod says of its place among YuniKorn's applications.
type Membership struct {
	// Applications has the ID of the pod's, or both that it may have. It is empty for another scheduler's pod.
	Applications []string
	// Marked means that it calls itself a placeholder, as any pod can.
	Marked bool
	// Owner is the first owner of a marked pod. A placeholder's is the pod that began its application.
	Owner types.UID
}

func membershipOf(pod *corev1.Pod) Membership {
	if pod.Spec.SchedulerName != yuniKornScheduler {
		return Membership{}
	}
	m := Membership{
		Applications: applicationsOf(pod),
		Marked:       pod.Annotations[placeholderKey] == "true" || pod.Annotations[oldPlaceholderKey] == "true",
	}
	if m.Marked && len(pod.OwnerReferences) > 0 {
		m.Owner = pod.OwnerReferences[0].UID
	}
	return m
}

// applicationsOf works out a generated ID as the scheduler does, since another pod may name it.
func applicationsOf(pod *corev1.Pod) []string {
	id := cmp.Or(pod.Labels[applicationKey], pod.Annotations[applicationKey],
		pod.Labels["applicationId"], pod.Labels["spark-app-selector"])
	prefix, isUnique := strings.CutSuffix(id, uniqueSuffix)
	switch {
	case isUnique && pod.UID == "":
		return nil // It is a manifest, whose ID does not exist yet.
	case isUnique:
		return []string{prefix + "-" + string(pod.UID)}
	case id != "":
		return []string{id}
	}
	// The pod does not show whether generateUniqueAppId is on. It counts under both IDs, so that neither hides the
	// other.
	namespace := namespaceOf(pod.Namespace)
	ids := []string{fmt.Sprintf("%.63s", "yunikorn-"+namespace+"-autogen")}
	if pod.UID != "" {
		ids = append(ids, fmt.Sprintf("%.26s-%s", namespace, pod.UID))
	}
	return ids
}

func namespaceOf(given string) string { return cmp.Or(given, corev1.NamespaceDefault) }

func (p PodUsage) user() string {
	stamp, _ := ParseStamp(p.Stamp)
	return cmp.Or(stamp.User, nobody)
}

// applications are the pods that users have in each of YuniKorn's applications.
type applications struct {
	// account is the user of YuniKorn's scheduler.
	account string
	// gangOwners are the pods that a marked pod names as its owner.
	gangOwners map[types.UID]*PodUsage
	byID       map[string][]*PodUsage
}

func newApplications(pods []PodUsage, account string) applications {
	a := applications{account: account, gangOwners: map[types.UID]*PodUsage{}, byID: map[string][]*PodUsage{}}
	named := map[types.UID]bool{}
	for _, pod := range pods {
		named[pod.Owner] = pod.Owner != ""
	}
	for i, pod := range pods {
		if named[pod.UID] && !pod.Marked {
			a.gangOwners[pod.UID] = &pods[i]
		}
	}
	for i, pod := range pods {
		if a.isPlaceholder(pod) {
			continue
		}
		for _, id := range pod.Applications {
			a.byID[id] = append(a.byID[id], &pods[i])
		}
	}
	return a
}

// isPlaceholder does not go by the mark alone, which a tenant can write. The stamp must name the scheduler. Where
// nothing stamps pods, the owner must be as the scheduler would set it; whoever forges that there could forge a stamp
// too.
func (a applications) isPlaceholder(pod PodUsage) bool {
	if pod.Stamp == "" {
		return pod.Marked && a.ownerOf(pod) != nil
	}
	return pod.Marked && pod.user() == a.account
}

// ownerOf returns a marked pod's owner, if that is an unfinished pod in its namespace and its application.
func (a applications) ownerOf(pod PodUsage) *PodUsage {
	owner := a.gangOwners[pod.Owner]
	if owner == nil || owner.Namespace != pod.Namespace || len(pod.Applications) == 0 {
		return nil
	}
	if !slices.Contains(owner.Applications, pod.Applications[0]) {
		return nil
	}
	return owner
}

// payerFor returns the pod for whose user a placeholder holds room. It is nil for any other pod, and if no user has a
// pod left in the application.
func (a applications) payerFor(pod PodUsage) *PodUsage {
	if !a.isPlaceholder(pod) || len(pod.Applications) == 0 {
		return nil
	}
	if owner := a.ownerOf(pod); owner != nil {
		return owner
	}
	// A tenant can relabel the placeholders in its namespace, and must not move them to another namespace's user so.
	first := oldest(a.byID[pod.Applications[0]])
	if first == nil || first.Namespace != pod.Namespace {
		return nil
	}
	return first
}

func oldest(pods []*PodUsage) *PodUsage {
	if len(pods) == 0 {
		return nil
	}
	return slices.MinFunc(pods, func(a, b *PodUsage) int { return cmp.Compare(a.Created, b.Created) })
}

// MixedApplication is a YuniKorn application with the pods of several users. YuniKorn charges them all to the user of
// its first pod.
type MixedApplication struct {
	ID         string   `json:"id"`
	Namespaces []string `json:"namespaces"`
	// Pods leaves out placeholders.
	Pods  int      `json:"pods"`
	Users []string `json:"users"`
	// OldestUser is the user of its oldest unfinished pod, who pays unless an earlier pod has finished.
	OldestUser string `json:"oldestUser"`
}

func (a applications) mixed() []MixedApplication {
	mixed := []MixedApplication{}
	for _, id := range slices.Sorted(maps.Keys(a.byID)) {
		pods := a.byID[id]
		if len(pods) == 1 {
			continue
		}
		var users, namespaces []string
		for _, pod := range pods {
			users = append(users, pod.user())
			namespaces = append(namespaces, namespaceOf(pod.Namespace))
		}
		users = words.SortedSet(users)
		if len(users) > 1 {
			namespaces = words.SortedSet(namespaces)
			mixed = append(mixed, MixedApplication{id, namespaces, len(pods), users, oldest(pods).user()})
		}
	}
	return mixed
}
