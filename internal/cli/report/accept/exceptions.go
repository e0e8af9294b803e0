package accept

import (
	"slices"

	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// maxReason is the length of the longest reason that a PodSecurityPolicySync takes.
const maxReason = 256

// exceptions gathers one workload exception for each account and end.
type exceptions struct {
	all    []overview.WorkloadException
	places map[exceptionKey]int
}

type exceptionKey struct{ destination, namespace, account, until string }

// add leaves out what no exception can help: a refusal by SCCs, and a part of a pod spec, whose account is not known.
func (e *exceptions) add(n overview.Namespace, p part) {
	checks := slices.DeleteFunc(p.CheckIDs(), func(id string) bool { return id == string(podsecurity.NoSCCAdmits) })
	if len(checks) == 0 || p.Partial {
		return
	}
	key := exceptionKey{n.Destination, n.Name, p.Account(), p.by.Until}
	if e.places == nil {
		e.places = map[exceptionKey]int{}
	}
	if _, isKnown := e.places[key]; !isKnown {
		e.places[key] = len(e.all)
		e.all = append(e.all, overview.WorkloadException{
			Destination: key.destination, Namespace: key.namespace, ServiceAccount: key.account, Until: key.until,
			Reason: words.Shorten(p.by.Reason, maxReason),
		})
	}
	exception := &e.all[e.places[key]]
	exception.Checks = words.SortedSet(slices.Concat(exception.Checks, checks, p.covered))
}
