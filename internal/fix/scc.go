package fix

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// SCCs is what holds whichever of its account's SCCs admits a pod. The zero value is for a pod without any.
type SCCs struct {
	// AssignUser says that none of them lets it run as root.
	AssignUser bool
	// RefuseSeccomp says that none of them admits a pod that names a seccomp profile.
	RefuseSeccomp bool
}

// SCCsOf takes the judged grants of a pod's namespace.
func SCCsOf(pod *corev1.PodSpec, grants []podsecurity.Grant) SCCs {
	account := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	all, found := SCCs{true, true}, false
	for _, grant := range grants {
		if grant.Account != "" && grant.Account != account {
			continue
		}
		found = true
		causes := grant.Need.Causes
		all.AssignUser = all.AssignUser && !slices.ContainsFunc(causes, func(cause podsecurity.Cause) bool {
			return strings.HasPrefix(cause.Field, "runAsUser.")
		})
		all.RefuseSeccomp = all.RefuseSeccomp && slices.ContainsFunc(causes, func(cause podsecurity.Cause) bool {
			return cause.Field == "seccompProfiles" && cause.Value == "(not set)"
		})
	}
	if !found {
		return SCCs{}
	}
	return all
}
