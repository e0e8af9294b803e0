package accept

import (
	"slices"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// maxReason is the length of the longest reason that a PodSecurityPolicySync takes.
const maxReason = 256

// exceptionsFor returns what a namespace's accepted parts need in a cluster, with the words of the entries that accept
// them. A part of a pod spec gets none, since its account is not known.
func exceptionsFor(n overview.Namespace, parts []part) []overview.WorkloadException {
	var all []overview.WorkloadException
	for _, p := range parts {
		if p.Partial {
			continue
		}
		isOpen := func(check v1alpha1.PodSecurityCheck) bool {
			return !slices.Contains(p.CheckIDs(), string(check)) && !slices.Contains(p.covered, string(check))
		}
		for _, e := range podsecurity.NeededExceptions([]podsecurity.Blocker{p.Blocker.Blocker}) {
			e.Checks = slices.DeleteFunc(e.Checks, isOpen)
			e.Reason, e.Until = words.Shorten(p.by.Reason, maxReason), p.by.Until
			if len(e.Checks) > 0 {
				all = withException(all, overview.WorkloadException{Destination: n.Destination, WorkloadException: e})
			}
		}
	}
	return all
}

// withException adds an entry to those of its namespace, or only its checks to one that is otherwise the same.
func withException(all []overview.WorkloadException, e overview.WorkloadException) []overview.WorkloadException {
	at := slices.IndexFunc(all, func(other overview.WorkloadException) bool {
		return other.ServiceAccount == e.ServiceAccount && other.Reason == e.Reason && other.Until == e.Until &&
			slices.Equal(other.Images, e.Images)
	})
	if at < 0 {
		return append(all, e)
	}
	all[at].Checks = words.SortedSet(slices.Concat(all[at].Checks, e.Checks))
	return all
}
