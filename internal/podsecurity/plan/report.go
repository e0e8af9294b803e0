package plan

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// TeamFindings returns what a namespace's own people can mend: the fields that fail the strictest level which it has,
// is warned at or is to get. A field that a template shares with its pods is given once, for the object that people
// edit.
func (s *Situation) TeamFindings(plan Plan) (podsecurity.Level, []podsecurity.Finding) {
	level := podsecurity.Strictest(plan.Level, s.Policy.WarnLevel, s.Enforced(plan))
	if level == "" || s.Admission.ExemptNamespace {
		return level, nil
	}
	blockers := s.Policy.Judge(s.Server).Blockers(level, s.Workloads)
	// Owners go before what they own.
	slices.SortStableFunc(blockers, func(a, b podsecurity.Blocker) int { return cmp.Compare(depthOf(a), depthOf(b)) })
	type field struct {
		workload  podsecurity.Ref
		container string
		check     podsecurity.CheckID
		detail    string
	}
	var findings []podsecurity.Finding
	seen, shapes := map[field]bool{}, map[podsecurity.Ref][]*podsecurity.Shape{}
	for _, blocker := range blockers {
		top := cmp.Or(blocker.Owner, blocker.Ref())
		if slices.Contains(shapes[top], blocker.Shape()) {
			continue // Replicas are alike, and finding the fields is the costly part.
		}
		shapes[top] = append(shapes[top], blocker.Shape())
		for _, finding := range blocker.Findings() {
			if key := (field{top, finding.Container, finding.ID, finding.Detail}); !seen[key] {
				seen[key], findings = true, append(findings, finding)
			}
		}
	}
	return level, findings
}

func depthOf(b podsecurity.Blocker) int {
	switch {
	case b.Owner.IsZero():
		return 0
	case b.Kind != podsecurity.KindPod:
		return 1
	default:
		return 2
	}
}
