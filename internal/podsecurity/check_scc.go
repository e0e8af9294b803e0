package podsecurity

import (
	"slices"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// NoSCCAdmits is the ID of the one failure that is no check of the standards: OpenShift refuses the template's pods
// before Pod Security sees them.
const NoSCCAdmits CheckID = "noSCCAdmits"

// RefusedField is a field of a workload for which an SCC refuses its pods.
type RefusedField struct {
	// Path leads from the top of the object.
	Path   fieldpath.Path
	Detail string
}

// Unadmitted returns a workload that no SCC admits as a blocker of a level. That failure comes first, and then the
// checks that it fails, if any.
func (j Judge) Unadmitted(level Level, workload Workload, detail string, fields []RefusedField) Blocker {
	const check = "no SCC admits it"
	blocker := Blocker{Workload: workload, standard: standard{j, level}}
	if failing := j.Blockers(level, []Workload{workload}); len(failing) > 0 {
		blocker = failing[0]
	}
	var refused []failingField
	for _, field := range fields {
		refused = append(refused, failingField{failure: Failure{NoSCCAdmits, check, field.Detail}, path: field.Path})
	}
	search := fieldSearch{blocker.standard, blocker.SpecPath}
	all := slices.Concat(refused, Once(blocker.shape, search, blocker.failingFields))
	// These fields depend on its account, so it stops sharing its shape, with which they are kept.
	blocker.shape = &Shape{encoded: blocker.shape.encoded}
	blocker.shape.results.Store(search, all)
	blocker.Failures = slices.Concat([]Failure{{NoSCCAdmits, check, detail}}, blocker.Failures)
	return blocker
}
