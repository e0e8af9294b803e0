package podsecurity

import (
	"cmp"
	"slices"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// TeamFindings returns what a namespace's own people can mend: the fields that fail the strictest level which it has, is
// warned at or is to get. A field that a template shares with its pods is given once, for the object that people edit.
func (s *Situation) TeamFindings(plan Plan) (Level, []Finding) {
	level := Strictest(plan.Level, s.Policy.WarnLevel, s.Namespace.Level(v1alpha1.ModeEnforce))
	if level == "" || s.Admission.ExemptNamespace {
		return level, nil
	}
	blockers := s.Policy.Judge(s.Server).Blockers(level, s.Workloads)
	// Owners go before what they own.
	slices.SortStableFunc(blockers, func(a, b Blocker) int { return cmp.Compare(depthOf(a), depthOf(b)) })
	type field struct {
		workload  Ref
		container string
		check     CheckID
		detail    string
	}
	var findings []Finding
	seen, shapes := map[field]bool{}, map[Ref][]*Shape{}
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

func depthOf(b Blocker) int {
	switch {
	case b.Owner.IsZero():
		return 0
	case b.Kind != KindPod:
		return 1
	default:
		return 2
	}
}
