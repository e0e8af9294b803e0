package fix

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// SCCs is what holds whichever of its account's SCCs admits a pod. The zero value is for a pod without any.
type SCCs struct {
	// AssignUser says that none of them lets it run as root.
	AssignUser bool
	// RefuseSeccomp says that none of them admits a pod that names a seccomp profile.
	RefuseSeccomp bool
	// SeccompChangesUser says that those which let it choose its user, such as anyuid, admit no seccomp profile. With
	// one, it would fall to an SCC that assigns another user.
	SeccompChangesUser bool
}

// SCCsOf takes the judged grants of a pod's namespace.
func SCCsOf(pod *corev1.PodSpec, grants []scc.Grant) SCCs {
	account := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	var usable, withSeccomp, withAnyUser, withBoth int
	for _, grant := range grants {
		if grant.Account != "" && grant.Account != account {
			continue
		}
		anyUser := slices.ContainsFunc(grant.Need.Causes, func(cause scc.Cause) bool {
			return strings.HasPrefix(cause.Field, "runAsUser.")
		})
		seccomp := !slices.ContainsFunc(grant.Need.Causes, func(cause scc.Cause) bool {
			return cause.Field == "seccompProfiles" && cause.Value == "(not set)"
		})
		usable++
		if seccomp {
			withSeccomp++
		}
		if anyUser {
			withAnyUser++
		}
		if seccomp && anyUser {
			withBoth++
		}
	}
	return SCCs{
		AssignUser: usable > 0 && withAnyUser == 0, RefuseSeccomp: usable > 0 && withSeccomp == 0,
		SeccompChangesUser: withAnyUser > 0 && withBoth == 0,
	}
}
