package report

import (
	"slices"

	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

const gateUnenforced gate = "unenforced"

// checkEnforced goes by the label alone, since an empty namespace admits whatever that does.
func (k *gatekeeper) checkEnforced(namespaces []overview.Namespace) {
	var failing []string
	for _, n := range namespaces {
		if n.IsUnenforced(k.About.Filter.Level) {
			failing = append(failing, n.Title())
		}
	}
	k.fail(gateUnenforced, failing)
	if len(namespaces) == 0 {
		k.nothingToCheck(gateUnenforced, "no namespace was found, other than the platform's own")
	}
}

// unreadFor returns what could not be read and keeps some gates from passing. A team may not read the cluster's
// policies and SCCs. Its own work and labels can be held against a target without them, so those gates only warn.
func (k *gatekeeper) unreadFor(gates []gate) []string {
	needsMore := func(g gate) bool { return g != gateBlockers && g != gateUnenforced }
	unread := k.Unread()
	if slices.ContainsFunc(gates, needsMore) {
		return unread
	}
	var work []string
	for _, n := range k.Namespaces {
		work = append(work, n.UnreadWork()...)
	}
	if len(work) == 0 && len(unread) > 0 {
		k.warnings = append(k.warnings, "judged by the namespace's own work and labels, since "+words.Some(unread, 5))
	}
	return words.SortedSet(work)
}

// hasUnadmitted reports whether no SCC admits one of a namespace's templates. The SCCs' level does not cover it.
func hasUnadmitted(n overview.Namespace) bool {
	isRefusal := func(f podsecurity.Failure) bool { return f.ID == podsecurity.NoSCCAdmits }
	return slices.ContainsFunc(n.Blockers, func(b overview.Blocker) bool {
		return slices.ContainsFunc(b.Failures, isRefusal)
	})
}
