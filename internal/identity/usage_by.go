package identity

import (
	"slices"

	"github.com/posture-operator/posture/internal/words"
)

// Accounts say whom a pod is charged to.
type Accounts struct {
	// By is ByUser, ByGroup, ByNamespace or the key of a label.
	By       string
	Policies Policies
	// Namespaces has the labels of each.
	Namespaces map[string]map[string]string
}

// groupLabelIn returns the key and the groups of the groupLabel that holds in a namespace, or none.
func (a Accounts) groupLabelIn(namespace string) (key string, groups []string) {
	policy := a.Policies.Acting(a.Namespaces[namespace])
	if policy == nil || policy.Spec.GroupLabel == nil {
		return "", nil
	}
	return policy.Spec.GroupLabel.Key, policy.Spec.GroupLabel.Groups
}

// HasLabel reports whether By is the key of a namespace's label, or of a policy's groupLabel.
func (a Accounts) HasLabel() bool {
	for _, labels := range a.Namespaces {
		if _, found := labels[a.By]; found {
			return true
		}
	}
	return slices.ContainsFunc(a.Policies, func(p *Policy) bool {
		return p.Spec.GroupLabel != nil && p.Spec.GroupLabel.Key == a.By
	})
}

// overlap reports whether a pod counts in each of its groups, since no groupLabel chooses one.
func (a Accounts) overlap(pods []PodUsage) bool {
	return a.By == ByGroup && !slices.ContainsFunc(pods, func(pod PodUsage) bool {
		key, _ := a.groupLabelIn(pod.Namespace)
		return key != ""
	})
}

// namesOf goes by the stamp, and never by the pod's own labels, which anyone can write where the webhook does not run.
func (a Accounts) namesOf(namespace, stampText string, overlap bool) []string {
	stamp, err := ParseStamp(stampText)
	if err != nil {
		stamp = Stamp{}
	}
	if overlap {
		return words.SortedSet(stamp.Groups)
	}
	name := a.nameOf(namespace, stamp)
	if name == "" {
		return nil
	}
	return []string{name}
}

func (a Accounts) nameOf(namespace string, stamp Stamp) string {
	switch a.By {
	case ByUser:
		return stamp.User
	case ByNamespace:
		return namespace
	}
	key, groups := a.groupLabelIn(namespace)
	if a.By != ByGroup && a.By != key {
		return a.Namespaces[namespace][a.By]
	}
	for _, group := range groups {
		if slices.Contains(stamp.Groups, group) {
			return group
		}
	}
	return ""
}
