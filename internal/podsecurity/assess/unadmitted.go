package assess

import (
	"cmp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// A templateKey tells the pod specs of a namespace apart, whatever has been filled into them.
type templateKey struct {
	object podsecurity.Object
	spec   fieldpath.Path
}

func keyOf(workload podsecurity.Workload) templateKey {
	workload.Owner = podsecurity.Ref{}
	return templateKey{workload.Object, workload.SpecPath}
}

// unadmitted returns the templates that no SCC admits. It leaves out a Job that has ended, and a mere part of a pod
// spec, whose account is not known.
func unadmitted(all []scc.Refused) map[templateKey][]scc.Refusal {
	refusals := map[templateKey][]scc.Refusal{}
	for _, refused := range all {
		if refused.Ended == 0 && !refused.Partial {
			refusals[keyOf(refused.Workload)] = refused.Refusals
		}
	}
	return refusals
}

// withUnadmitted adds the templates that no SCC admits to the blockers of a level. No level lets those in.
func (a Assessment) withUnadmitted(level podsecurity.Level, blockers []podsecurity.Blocker) []podsecurity.Blocker {
	if len(a.unadmitted) == 0 {
		return blockers
	}
	var first []podsecurity.Blocker
	for _, workload := range a.situation.Workloads {
		refusals, isRefused := a.unadmitted[keyOf(workload)]
		if isRefused {
			detail, fields := describeRefusals(workload, refusals)
			first = append(first, a.judge().Unadmitted(level, workload, detail, fields))
		}
	}
	isAmongFirst := func(blocker podsecurity.Blocker) bool {
		_, isRefused := a.unadmitted[keyOf(blocker.Workload)]
		return isRefused
	}
	return append(first, slices.DeleteFunc(blockers, isAmongFirst)...)
}

// describeRefusals gives every SCC's reasons, and the fields that the nearest of them refuses.
func describeRefusals(workload podsecurity.Workload, refusals []scc.Refusal) (string, []podsecurity.RefusedField) {
	if len(refusals) == 0 {
		detail := "account " + workload.Account() + " may use no SCC"
		return detail, []podsecurity.RefusedField{{Path: workload.SpecPath, Detail: detail}}
	}
	refusals = slices.Clone(refusals)
	slices.SortStableFunc(refusals, func(a, b scc.Refusal) int { return cmp.Compare(a.Distance(), b.Distance()) })
	var reasons []string
	for _, refusal := range refusals {
		reasons = append(reasons, refusal.String())
	}
	var fields []podsecurity.RefusedField
	for _, fault := range refusals[0].Faults {
		field := podsecurity.RefusedField{Path: workload.SpecPath, Detail: refusals[0].SCC + ": " + fault.String()}
		if fault.Field != "" {
			field.Path = fault.In(workload.SpecPath)
		}
		fields = append(fields, field)
	}
	return strings.Join(reasons, "; "), fields
}
