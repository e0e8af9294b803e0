package accept

import (
	"slices"

	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// A replacement is a check of restricted that is made in the place of one of baseline.
type replacement struct {
	by podsecurity.CheckID
	// covers says that to accept it is to accept baseline's too. That is not so for the checks which most workloads fail
	// by leaving a field out: leave to keep the default capabilities would be leave to add SYS_ADMIN.
	covers bool
}

// replacements are by the check of baseline.
var replacements = map[podsecurity.CheckID]replacement{
	"capabilities_baseline":   {"capabilities_restricted", false},
	"seccompProfile_baseline": {"seccompProfile_restricted", false},
	"hostPathVolumes":         {"restrictedVolumes", true},
	"procMount":               {"procMount_restricted", true},
}

// withReplaced adds the checks of baseline that a blocker fails behind those of restricted, and returns which they are.
func withReplaced(n overview.Namespace, b overview.Blocker) (overview.Blocker, map[podsecurity.CheckID]replacement) {
	judge, err := podsecurity.Server{}.Judge(n.Version)
	if err != nil || n.Target != podsecurity.Restricted {
		return b, nil // The namespace was judged by that version, so it is valid.
	}
	failed := b.CheckIDs()
	hidden := map[podsecurity.CheckID]replacement{}
	for _, baseline := range judge.Blockers(podsecurity.Baseline, []podsecurity.Workload{b.Workload}) {
		for _, failure := range baseline.Failures {
			r, isReplaced := replacements[failure.ID]
			if isReplaced && slices.Contains(failed, string(r.by)) && !slices.Contains(failed, string(failure.ID)) {
				hidden[failure.ID] = r
			}
		}
		b = b.With(baseline, func(id podsecurity.CheckID) bool { return hidden[id].by != "" })
	}
	return b, hidden
}
